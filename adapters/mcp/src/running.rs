//! A running server of either kind. All that comes before and after a call is the same for both.

use std::sync::Arc;

use bactrian::Output;
use rmcp::model::JsonObject;

use crate::{
    Error,
    call::Operation,
    config::Launch,
    connection::{Connection, Listing},
    consent::Agreed,
    elicit::User,
    failure::CallFailure,
    offer::Offer,
    page::OpenPage,
    restart::Supervisor,
};

pub(crate) enum RunningServer {
    Mcp(Supervisor),
    Page(Box<OpenPage>),
}

impl RunningServer {
    /// `pinned` is what the server is expected to offer, unless it is being pinned.
    pub async fn open(
        agreed: Agreed<'_>,
        user: Option<Arc<User>>,
        pinned: Option<&Offer>,
    ) -> Result<(Self, Listing), Error> {
        let mcp = |(connection, listing): (Connection, Listing)| {
            let supervisor =
                Supervisor::new(connection, agreed.server(), pinned.unwrap_or(&listing.offer), user.clone());
            (Self::Mcp(supervisor), listing)
        };
        match &agreed.server().launch {
            Launch::Program(program) => Connection::start(agreed, program, user.clone()).await.map(mcp),
            Launch::Remote(remote) => Connection::dial(agreed, remote, user.clone()).await.map(mcp),
            Launch::Page(page) => {
                let (page, offer) = OpenPage::open(agreed, page, pinned).await?;
                Ok((Self::Page(Box::new(page)), Listing { offer, tools: Vec::new() }))
            }
        }
    }

    pub async fn call(&self, operation: &Operation, args: JsonObject) -> Result<Output, CallFailure> {
        match self {
            Self::Mcp(server) => server.call(operation, args).await,
            Self::Page(page) => page.call(operation, args).await,
        }
    }

    /// Whether calls are timed here, and not by the agent.
    pub fn keeps_time(&self) -> bool {
        matches!(self, Self::Mcp(server) if server.keeps_time())
    }

    /// Whether it has stopped for good. An MCP server is started again.
    pub fn has_stopped(&self) -> bool {
        matches!(self, Self::Page(page) if page.has_stopped())
    }

    pub async fn close(&self) {
        match self {
            Self::Mcp(server) => server.close().await,
            Self::Page(page) => page.close().await,
        }
    }
}
