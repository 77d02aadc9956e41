//! What an agent remembers of its latest conversations, so that a request need not replay all the ones before it.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;

use crate::gate::Past;
use crate::journal::{Ledger, RunLog};

/// How many conversations are remembered. Any other is replayed once, from its journal.
const MOST_CHATS: usize = 64;

/// Each conversation as it stood when its last turn began, the least recently used first.
#[derive(Clone, Default)]
pub(crate) struct Chats(Arc<Mutex<IndexMap<String, Checkpoint>>>);

struct Checkpoint {
    ledger: Ledger,
    past: Past,
    /// When that last turn began, which tells the run from a deleted one of the same name.
    began: jiff::Timestamp,
}

impl Chats {
    /// Reads a run's journal, from where this agent last left it if it can.
    pub(super) async fn load(&self, run: &str, log: &mut RunLog) -> io::Result<Past> {
        let checkpoint = self.lock().shift_remove(run);
        if let Some(Checkpoint { ledger, past, began }) = checkpoint {
            log.replay(ledger).await?;
            if log.ledger.turns.get(past.turns).is_some_and(|turn| turn.began == began) {
                return Ok(past);
            }
        }
        log.replay(Ledger::default()).await?;
        Ok(Past::none())
    }

    pub(super) fn keep(&self, run: &str, (mut ledger, past): (Ledger, Past)) {
        if past.turns == 0 || past.turns + 1 != ledger.turns.len() {
            return;
        }
        let Some(began) = ledger.rewind() else { return };
        let mut chats = self.lock();
        if chats.len() >= MOST_CHATS {
            chats.shift_remove_index(0);
        }
        chats.insert(run.into(), Checkpoint { ledger, past, began });
    }

    fn lock(&self) -> MutexGuard<'_, IndexMap<String, Checkpoint>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
