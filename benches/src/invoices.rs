//! A scripted quarantine, which finds an invoice's number.

use bactrian::async_trait;
use bactrian::model::{Error, Model, Reply, Request, Usage};

/// Unlike `Scripted`, it keeps no request, so it adds nothing to the memory that is measured.
pub struct Invoices;

#[async_trait]
impl Model for Invoices {
    fn name(&self) -> &str {
        "invoices"
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Error> {
        // A real model makes the run wait, and so makes the lookahead run ahead.
        tokio::task::yield_now().await;
        let shown = request.messages.last().map_or("", |message| &message.content);
        Ok(Reply::new(Self::reply(shown), Usage::default()))
    }
}

impl Invoices {
    /// Its reply to a text.
    pub fn reply(shown: &str) -> String {
        let number = shown.split_once("Invoice ").and_then(|(_, rest)| rest.split(' ').next());
        format!(r#"{{"value": {}}}"#, number.unwrap_or("null"))
    }
}
