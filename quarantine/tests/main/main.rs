//! The quarantine around a scripted model, which says whatever a test needs.
#![cfg(test)]

mod prompts;
mod replies;
mod schemas;

use std::sync::Arc;

use bactrian_model::Scripted;
use bactrian_quarantine::Quarantine;

fn saying(reply: impl ToString) -> (Quarantine, Scripted) {
    let reply = reply.to_string();
    let model = Scripted::new(move |_| reply.clone());
    (Quarantine::new(Arc::new(model.clone())), model)
}
