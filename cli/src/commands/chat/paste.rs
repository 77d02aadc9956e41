//! Telling a line break in a paste from the Enter that sends a request, on a terminal that does not mark pastes.
//!
//! Only what comes next can tell, and the editor has read ahead where nobody can look. So Enter does not end the editing.
//! It has the terminal give up after a tenth of a second's silence, which the editor takes for the end of input. The keys
//! that come before that are the rest of the paste.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::termios::SpecialCodeIndex;
use rustyline::{
    Cmd, ConditionalEventHandler, Event, EventContext, KeyCode, KeyEvent, Modifiers, Movement, RepeatCount,
};

use crate::tty;

/// Sees every key before the editor does.
#[derive(Clone, Default)]
pub struct PasteWatch(Arc<Mutex<Option<Entered>>>);

/// What the editor held at Enter, and what followed.
pub struct Entered {
    pub before_cursor: String,
    pub after_cursor: String,
    /// Starts with that Enter's own line break.
    pub pasted: String,
}

impl PasteWatch {
    /// What was entered since the last call, with `\n` for each line break.
    pub fn take(&self) -> Option<Entered> {
        let entered = self.lock().take()?;
        Some(Entered { pasted: entered.pasted.replace("\r\n", "\n").replace('\r', "\n"), ..entered })
    }

    fn lock(&self) -> MutexGuard<'_, Option<Entered>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ConditionalEventHandler for PasteWatch {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let key = *event.get(0)?;
        let character = match key {
            KeyEvent(KeyCode::Char('C'), Modifiers::CTRL) => return None,
            KeyEvent(KeyCode::Enter, Modifiers::NONE) => Some('\r'),
            KeyEvent(KeyCode::Char('J'), Modifiers::CTRL) => Some('\n'),
            KeyEvent(KeyCode::Tab, Modifiers::NONE) => Some('\t'),
            KeyEvent(KeyCode::Char(character), Modifiers::NONE) => Some(character),
            _ => None,
        };
        let mut entered = self.lock();
        if let Some(entered) = entered.as_mut() {
            entered.pasted.extend(character);
            return Some(Cmd::Noop);
        }
        match character {
            Some(line_break @ ('\r' | '\n')) => {
                let (before, after) = context.line().split_at_checked(context.pos())?;
                let give_up_on_silence = tty::change(|settings| {
                    settings.special_codes[SpecialCodeIndex::VMIN] = 0;
                    settings.special_codes[SpecialCodeIndex::VTIME] = tty::PASTE_GAP_TENTHS;
                });
                give_up_on_silence.ok()?;
                *entered = Some(Entered {
                    before_cursor: before.into(),
                    after_cursor: after.into(),
                    pasted: line_break.into(),
                });
                Some(Cmd::Move(Movement::EndOfBuffer))
            }
            // Only commands are completed, so that a pasted table keeps its tabs.
            Some('\t') if !context.line().starts_with('/') => Some(Cmd::Insert(1, "\t".into())),
            None if key == KeyEvent(KeyCode::Enter, Modifiers::ALT) => Some(Cmd::Newline),
            _ => None,
        }
    }
}
