//! The line editor, with its history and its completion.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use bactrian::visible;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Context, Event, EventHandler, Helper};

use super::command::COMMANDS;
use super::paste::{Entered, PasteWatch};
use crate::interrupt::Interrupt;
use crate::output;

pub const PROMPT: &str = "> ";

/// How many entries the history keeps, and the bytes in the longest.
const HISTORY_ENTRIES: usize = 1000;
const HISTORY_ENTRY_BYTES: usize = 16 << 10;

/// What the user did at the prompt.
pub enum Typed {
    Text(String),
    CtrlC,
    End,
}

pub struct Editor {
    editor: rustyline::Editor<Completion, FileHistory>,
    pastes: PasteWatch,
    /// The library lets only its owner read this file.
    history: PathBuf,
}

impl Editor {
    pub fn new(history: PathBuf) -> io::Result<Self> {
        let config = Config::builder().max_history_size(HISTORY_ENTRIES).map_err(io::Error::other)?;
        let config = config.history_ignore_space(true).completion_type(CompletionType::List).build();
        let (mut editor, pastes) =
            (rustyline::Editor::with_config(config).map_err(io::Error::other)?, PasteWatch::default());
        editor.set_helper(Some(Completion(FilenameCompleter::new())));
        editor.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(pastes.clone())));
        if history.exists()
            && let Err(error) = editor.load_history(&history)
        {
            output::remark(format_args!("Note: the history cannot be read: {error}. /forget deletes it."));
        }
        Ok(Self { editor, pastes, history })
    }

    /// Blocks the main thread, since the editor hears of a resized window only there.
    pub fn read(&mut self, interrupt: &Interrupt) -> io::Result<Typed> {
        // SIGINT is the only way to make the editor return, and to put the terminal back as it was.
        let interrupt = interrupt.clone();
        let waker = tokio::spawn(async move {
            interrupt.wait().await;
            let mut signal = Signal::SIGINT;
            // The editor looks for SIGINT only when its read is cut short, which a harmless signal does until it has.
            while kill(Pid::this(), signal).is_ok() {
                signal = Signal::SIGWINCH;
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        });
        let text = tokio::task::block_in_place(|| self.edit());
        waker.abort();
        match text {
            Ok(text) => {
                self.remember(&text);
                Ok(Typed::Text(text))
            }
            Err(ReadlineError::Interrupted) => Ok(Typed::CtrlC),
            Err(ReadlineError::Eof) => Ok(Typed::End),
            Err(error) => Err(io::Error::other(error)),
        }
    }

    fn edit(&mut self) -> Result<String, ReadlineError> {
        let (mut left, mut right) = (String::new(), String::new());
        loop {
            let result = self.editor.readline_with_initial(PROMPT, (&left, &right));
            let (Some(Entered { before_cursor, after_cursor, pasted }), Err(ReadlineError::Eof)) =
                (self.pastes.take(), &result)
            else {
                return result;
            };
            if pasted.trim().is_empty() {
                return Ok(before_cursor + &after_cursor);
            }
            if pasted.ends_with('\n') {
                output::remark(visible(pasted.trim_matches('\n')));
                return Ok(before_cursor + &pasted + &after_cursor);
            }
            // The paste ended in mid-line. All of it is edited on, drawn over its first line.
            output::prompt("\u{1b}[A");
            (left, right) = (before_cursor + &pasted, after_cursor);
        }
    }

    fn remember(&mut self, text: &str) {
        if text.len() <= HISTORY_ENTRY_BYTES
            && let Ok(true) = self.editor.add_history_entry(text.trim_end())
            && let Err(error) = self.editor.append_history(&self.history)
        {
            output::remark(format_args!("Note: the history cannot be saved: {error}"));
        }
    }

    /// Forgets the entries in memory.
    pub fn clear_history(&mut self) -> io::Result<()> {
        self.editor.clear_history().map_err(io::Error::other)
    }
}

/// Completes a command's name, and the file after `/attach`.
struct Completion(FilenameCompleter);

impl Completer for Completion {
    type Candidate = Pair;

    fn complete(&self, line: &str, position: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        if line.starts_with("/attach ") {
            let (start, mut files) = self.0.complete_path(line, position)?;
            // A stranger may have named a file so that it controls the terminal.
            files.retain(|file| {
                visible(&file.replacement).as_ref() == file.replacement && !file.replacement.contains('\n')
            });
            return Ok((start, files));
        }
        let typed = line.get(..position).unwrap_or(line);
        let names = COMMANDS.iter().map(|(name, ..)| *name).filter(|name| name.starts_with(typed));
        Ok((0, names.map(|name| Pair { display: name.into(), replacement: format!("{name} ") }).collect()))
    }
}

impl Hinter for Completion {
    type Hint = String;
}

impl Highlighter for Completion {}

impl Validator for Completion {}

impl Helper for Completion {}
