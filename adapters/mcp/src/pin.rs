//! Pinning servers: taking consent to each, and writing down what it offers.

use std::collections::BTreeMap;

use bactrian::model::Usage;

use crate::{
    Consent, Error, Host, Review, UndescribedTool,
    consent::{Agreed, ConsentRecord},
    draft,
    lock::Lock,
    names::identifier,
    running::RunningServer,
    screen::screen,
    server::Server,
    text::{line, remark},
    tools,
};

/// What [`Host::pin`] did for one server.
#[derive(Debug)]
#[non_exhaustive]
pub struct Pinned {
    /// The server's name in the config.
    pub server: String,
    /// Its tools, as a plan calls them.
    pub tools: Vec<String>,
    /// Draft contracts in TOML for the tools that have none, or nothing. They take effect only once the operator has
    /// put them in the config.
    pub drafts: String,
    /// The tools that the detector withheld, by the server's names for them, safe to put on a terminal.
    pub withheld: Vec<String>,
    /// Likewise the tools that were withheld for a bad definition, each with what is wrong with it.
    pub malformed: BTreeMap<String, String>,
    /// What the detector read and wrote, if there is one.
    pub detector_usage: Option<Usage>,
    /// Each draft, after its tool's key.
    each_draft: Vec<(String, String)>,
}

impl Pinned {
    /// Drops the drafts of the tools that have been given a contract since.
    pub fn keep_drafts(&mut self, undescribed: &[UndescribedTool]) {
        self.each_draft
            .retain(|(key, _)| undescribed.iter().any(|tool| tool.server == self.server && tool.key == *key));
        self.drafts = draft::joined(&self.each_draft);
    }
}

impl Host {
    /// Takes consent to each server's command, starts it, takes consent to its tools, and writes `bactrian.lock`.
    ///
    /// Only what is new to this user is asked. If a server fails or is declined, its pin stays as it was, the others are
    /// pinned all the same, and this gives the first such error.
    pub async fn pin(&self, consent: &mut impl Consent) -> Result<Vec<Pinned>, Error> {
        self.pin_each(&[], consent).await?.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// Like [`pin`](Self::pin), for the servers with these names, or for all if there is none. It gives each server's
    /// name, with what came of it. A server that is running is stopped first.
    pub async fn pin_each(
        &self,
        names: &[String],
        consent: &mut impl Consent,
    ) -> Result<Vec<(String, Result<Pinned, Error>)>, Error> {
        names.iter().try_for_each(|name| self.server(name).map(drop))?;
        let mut lock = match Lock::read(&self.folder) {
            // All of it is about to be made anew.
            Err(Error::Format { .. }) if names.is_empty() => Lock::default(),
            lock => lock?,
        };
        if names.is_empty() {
            lock.keep_only(&self.servers);
        }
        if self.servers.is_empty() {
            lock.write(&self.folder)?;
        }
        let mut outcomes = Vec::new();
        for server in self.servers.iter().filter(|server| names.is_empty() || names.contains(&server.name)) {
            outcomes.push((server.name.clone(), self.pin_one(server, &mut lock, consent).await));
        }
        Ok(outcomes)
    }

    async fn pin_one(&self, server: &Server, lock: &mut Lock, consent: &mut impl Consent) -> Result<Pinned, Error> {
        let record = ConsentRecord::read(server)?;
        let agreed = Agreed::ask(server, record.as_ref(), consent)?;
        // Some cannot run twice at once, as a browser cannot with one profile.
        if let Some(supervisor) = self.supervisor(server) {
            supervisor.stop().await;
        }
        let (running, mut listing) = RunningServer::open(agreed, self.user.clone(), None).await?;
        running.close().await;

        let offer = &mut listing.offer;
        offer.tools.retain(|key, _| !server.exclude.contains(key));
        offer.malformed.retain(|key, _| !server.exclude.contains(key));
        let malformed = offer.take_malformed();
        let detector_usage = match &self.detector {
            Some(detector) => Some(screen(detector, server, offer).await?),
            None => None,
        };
        let withheld = offer.withheld.iter().map(|name| line(name)).collect();
        offer.withheld.extend(malformed.keys().cloned());
        listing.tools.retain(|tool| offer.tools.contains_key(&*tool.name));

        let before = record.as_ref().map(|record| &record.offer);
        before.into_iter().for_each(|before| offer.keep_wording_of(before));
        if before != Some(&*offer) {
            Review::of_offer(server, before, offer, &malformed).put_to(consent)?;
        }
        // Otherwise each member of a team would write the lock file anew, and outdate the frozen plans of the others.
        lock.offer(server).into_iter().for_each(|shared| offer.keep_wording_of(shared));
        ConsentRecord { launch: server.launch.clone(), offer: offer.clone() }.write(server)?;
        if server.supplied.is_none() {
            lock.insert(server, offer.clone());
            lock.write(&self.folder)?;
        }

        let entries = tools::entries(server, offer);
        let each_draft = draft::contracts(server, &listing.tools, &entries);
        Ok(Pinned {
            server: server.name.clone(),
            tools: entries.iter().map(|entry| format!("{}.{}", identifier(&server.name), entry.name)).collect(),
            drafts: draft::joined(&each_draft),
            each_draft,
            withheld,
            malformed: malformed.iter().map(|(name, fault)| (line(name), remark(fault))).collect(),
            detector_usage,
        })
    }
}
