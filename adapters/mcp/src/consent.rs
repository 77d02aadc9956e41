//! What this user agreed to. It is kept in their home folder, where a cloned project cannot put it.

use serde::{Deserialize, Serialize};

use crate::{
    Consent, Error, Review,
    config::Launch,
    offer::Offer,
    server::Server,
    stored::{self, Access},
};

/// The user's consent to one server in one folder.
#[derive(Serialize, Deserialize)]
pub(crate) struct ConsentRecord {
    pub launch: Launch,
    pub offer: Offer,
}

/// Proof that the user agreed to start this server as it is configured. A connection demands one.
#[derive(Clone, Copy)]
pub(crate) struct Agreed<'a>(&'a Server);

impl ConsentRecord {
    pub fn read(server: &Server) -> Result<Option<Self>, Error> {
        stored::read(&server.private_file("consent", "json"))
    }

    pub fn write(&self, server: &Server) -> Result<(), Error> {
        stored::write(&server.private_file("consent", "json"), self, Access::User)
    }
}

impl<'a> Agreed<'a> {
    /// Finds earlier consent to both the server's launch and its pinned tools.
    pub fn earlier(server: &'a Server, pinned: &Offer) -> Result<Self, Error> {
        let record = ConsentRecord::read(server)?;
        let record = record.ok_or_else(|| server.not_pinned("you have not consented to it in this folder"))?;
        if record.launch != server.launch {
            return Err(
                server.not_pinned("its command, address, environment, sandbox or browser changed since you consented")
            );
        }
        if record.offer != *pinned {
            return Err(server.not_pinned("bactrian.lock does not hold the tools that you consented to"));
        }
        Ok(Self(server))
    }

    /// Asks the user, unless `record` covers the launch already.
    pub fn ask(server: &'a Server, record: Option<&ConsentRecord>, consent: &mut impl Consent) -> Result<Self, Error> {
        let before = record.map(|record| &record.launch);
        if before != Some(&server.launch) {
            Review::of_launch(server, before).put_to(consent)?;
        }
        Ok(Self(server))
    }

    pub fn server(self) -> &'a Server {
        self.0
    }
}
