//! Lines from standard input.

use std::io::{self, BufRead, Read};
use std::sync::{Arc, OnceLock};

use bactrian_mcp::{Terminal, async_trait};
use rustix::termios::{QueueSelector, tcflush};
use tokio::sync::{Mutex, mpsc};

use crate::interrupt::Interrupt;
use crate::output;
use crate::progress::ProgressPause;

/// The most bytes in one line.
const LINE_LIMIT: usize = 1 << 20;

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

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.has_come()
    }

    /// The next line, or `None` at the end of input and after Ctrl-C.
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
        // What was typed before a question was shown is no answer to it.
        tcflush(io::stdin(), QueueSelector::IFlush).ok()?;
        if let Some(lines) = self.lines.get() {
            let mut lines = lines.lock().await;
            while lines.try_recv().is_ok() {}
        }
        output::prompt(prompt);
        let line = self.line().await.and_then(Result::ok);
        if line.is_none() {
            output::remark("");
        }
        line
    }
}

/// A read cannot be cancelled, so one thread does them all, and no line is lost to a question that was given up.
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
