//! Lines from standard input.

use std::io::{self, BufRead, Read};
use std::sync::{Arc, OnceLock};

use bactrian_mcp::{Terminal, async_trait};
use tokio::sync::{Mutex, mpsc};

use crate::interrupt::Interrupt;
use crate::progress::ProgressPause;
use crate::{output, tty};

/// The most bytes in one line.
pub const LINE_LIMIT: usize = 1 << 20;

type Lines = Mutex<mpsc::UnboundedReceiver<io::Result<String>>>;

/// Reads nothing until it is first asked, so that a run in the background is not stopped for reading the terminal.
#[derive(Clone)]
pub struct Keyboard {
    lines: Arc<OnceLock<Lines>>,
    interrupt: Interrupt,
}

impl Keyboard {
    pub fn new(interrupt: Interrupt) -> Self {
        Self { lines: Arc::default(), interrupt }
    }

    /// The next line of a script, or `None` at the end of input and after Ctrl-C.
    pub async fn line(&self) -> Option<io::Result<String>> {
        let mut lines = self.lines.get_or_init(read_lines).lock().await;
        tokio::select! {
            biased;
            () = self.interrupt.wait() => None,
            line = lines.recv() => line,
        }
    }
}

#[async_trait]
impl Terminal for Keyboard {
    async fn ask(&self, prompt: &str) -> Option<String> {
        let _pause = ProgressPause::begin();
        let line = tokio::select! {
            biased;
            () = self.interrupt.wait() => None,
            line = answer(prompt) => line.ok().flatten(),
        };
        if line.is_none() {
            output::remark("");
        }
        line
    }
}

/// One line that was typed after the question was shown, and that is no part of a longer paste.
async fn answer(prompt: &str) -> io::Result<Option<String>> {
    tty::discard_input().await?;
    output::prompt(prompt);
    loop {
        let line = tty::read().await?;
        if line.is_empty() {
            return Ok(None);
        }
        if !tty::is_more_coming().await? {
            return Ok(Some(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned()));
        }
        tty::discard_input().await?;
        let last_line = prompt.rsplit('\n').next().unwrap_or_default();
        output::prompt(&format!("\nSeveral lines came at once, so they answer nothing.\n{last_line}"));
    }
}

/// A read cannot be cancelled, so a thread does them all.
fn read_lines() -> Lines {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        while let Some(line) = read_line().transpose() {
            let is_last = line.is_err();
            if sender.send(line).is_err() || is_last {
                break;
            }
        }
    });
    Mutex::new(receiver)
}

fn read_line() -> io::Result<Option<String>> {
    let mut line = String::new();
    match io::stdin().lock().take(LINE_LIMIT as u64 + 1).read_line(&mut line)? {
        0 => Ok(None),
        1..=LINE_LIMIT => Ok(Some(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())),
        _ => Err(io::Error::other(format!("a line is longer than the limit of {LINE_LIMIT} bytes"))),
    }
}
