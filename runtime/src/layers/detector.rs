//! Withholding the parts of a result in which the detector has found an injection.
//!
//! The journal keeps the whole result, and the detector's finding on each text. So a replay withholds the same items.

use std::sync::Arc;

use bactrian_engine::EngineReply;
use bactrian_quarantine::Finding;
use indexmap::IndexMap;

use crate::digest::digest;
use crate::gate::Received;
use crate::halt::Halt;
use crate::journal::{Key, Ledger, Recorded};

/// The texts that the detector has yet to judge.
pub(crate) type Unjudged = IndexMap<Key, String>;

/// What the detector kept from the plan.
#[derive(Default)]
pub(crate) struct Withheld {
    /// The path of each part.
    pub parts: Vec<String>,
    /// The texts that it found hostile, and those about which it gave no valid reply.
    pub hits: usize,
    pub unread: usize,
}

/// The detector's findings so far. `None` if there is no detector.
pub(crate) struct Findings<'a>(pub Option<&'a Ledger>);

impl Findings<'_> {
    /// Screening with no hits adds only labels that the real screening adds too.
    pub fn unjudged(&self, received: &mut Received) -> Unjudged {
        let mut unjudged = Unjudged::new();
        if let (Some(ledger), Ok(value)) = (self.0, &mut received.result) {
            value.screen(|text| {
                let key = key_of(text);
                if !ledger.results.contains_key(&key) {
                    unjudged.insert(key, text.to_owned());
                }
                false
            });
        }
        unjudged
    }

    /// What the plan gets, and what is withheld. A text passes only if it was found harmless.
    pub fn screen(&self, received: Received) -> (Result<EngineReply, Halt>, Withheld) {
        let mut withheld = Withheld::default();
        let (error, call) = (received.error(), received.call);
        let (mut value, ledger) = match (received.result, self.0) {
            (Ok(value), Some(ledger)) => (value, ledger),
            (Ok(value), None) => return (Ok(EngineReply::Result(value)), withheld),
            (Err(text), _) => return (Ok(EngineReply::ToolError(text, error)), withheld),
        };
        let screening = value.screen(|text| {
            match ledger.results.get(&key_of(text)).map(Arc::as_ref) {
                Some(Recorded::Finding(Finding::Harmless)) => return false,
                Some(Recorded::Finding(Finding::Injection)) => withheld.hits += 1,
                _ => withheld.unread += 1,
            }
            true
        });
        if !screening.is_hostile {
            return (
                Ok(EngineReply::Screened(value, screening.decider)),
                Withheld { parts: screening.dropped, ..withheld },
            );
        }
        let why = format!("the detector withheld the result of {}", call.tool());
        let reply = match call.is_effect() {
            true => Err(Halt::unusable(&why)),
            false => Ok(EngineReply::ToolError(why, error.join(&screening.decider.into()))),
        };
        (reply, Withheld { parts: vec!["$".into()], ..withheld })
    }
}

fn key_of(text: &str) -> Key {
    digest(&("detector", text))
}
