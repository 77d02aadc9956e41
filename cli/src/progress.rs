//! What a command is doing, for someone who watches. It writes whole lines, so logs and questions can come between.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bactrian::Event;

use crate::output;

/// How many calls and extractions get a line each. Later ones are only counted.
const SHOWN_STEPS: u64 = 30;
/// The shortest and the longest silence. Between them it is a quarter of the time so far.
const TERMINAL_SILENCE: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];
const LOG_SILENCE: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(60)];

/// There is one of these, as there is one standard error.
static PROGRESS: LazyLock<Mutex<Progress>> = LazyLock::new(|| Mutex::new(Progress::new(io::stderr().is_terminal())));

struct Progress {
    on_terminal: bool,
    /// How many [`ProgressPause`]s there are.
    pauses: usize,
    doing: &'static str,
    /// This and the counts start again whenever the user has typed.
    began: Instant,
    last_line: Instant,
    calls: u64,
    extractions: u64,
}

fn progress() -> MutexGuard<'static, Progress> {
    PROGRESS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Counts an event, and tells of it if standard error is a terminal.
pub fn show(event: &Event<'_>) {
    let line = progress().note(event);
    line.into_iter().for_each(output::remark);
}

impl Progress {
    fn new(on_terminal: bool) -> Self {
        let now = Instant::now();
        Self { on_terminal, pauses: 0, doing: "working", began: now, last_line: now, calls: 0, extractions: 0 }
    }

    fn note(&mut self, event: &Event<'_>) -> Option<String> {
        match event {
            Event::Planning { .. } => self.doing = "planning",
            Event::Started { .. } | Event::Planned(_) => self.doing = "running",
            Event::Calling { .. } => self.calls += 1,
            Event::Extracting { .. } => self.extractions += 1,
            _ => {}
        }
        if !self.on_terminal || self.pauses > 0 {
            return None;
        }
        let steps = self.calls + self.extractions;
        let line = match event {
            Event::Planning { again: false, .. } => "Planning…".into(),
            Event::Planning { again: true, .. } => "Planning how to go on…".into(),
            Event::Failed { error, .. } => format!("The plan failed: {error}"),
            Event::Planned(plan) => {
                let heading = if plan.is_reused() { "The kept plan is reused" } else { "The plan is frozen" };
                format!("{heading}:\n{}", output::quoted(plan.source()))
            }
            Event::Calling { tool, args, effect, .. } if steps <= SHOWN_STEPS => {
                format!("{} {tool} {}", if *effect { "Sending" } else { "Reading" }, args.for_terminal())
            }
            Event::Extracting { line, .. } if steps <= SHOWN_STEPS => format!("Asking the quarantine, for line {line}"),
            Event::Calling { .. } | Event::Extracting { .. } if steps == SHOWN_STEPS + 1 => {
                "From here on, calls are only counted. `bactrian show` lists them all.".into()
            }
            _ => return None,
        };
        self.last_line = Instant::now();
        Some(line)
    }

    /// A sign of life, if it has been silent for long enough. It holds no data, since it may end up in a log.
    fn tick(&mut self, now: Instant) -> Option<String> {
        let ([shortest, longest], elapsed) =
            (if self.on_terminal { TERMINAL_SILENCE } else { LOG_SILENCE }, now - self.began);
        if self.pauses > 0 || now - self.last_line < (elapsed / 4).clamp(shortest, longest) {
            return None;
        }
        self.last_line = now;
        let mut line = match (elapsed.as_secs() / 60, elapsed.as_secs() % 60) {
            (0, seconds) => format!("Still {} after {seconds}s", self.doing),
            (minutes, seconds) => format!("Still {} after {minutes}m {seconds}s", self.doing),
        };
        for (count, name) in [(self.calls, "calls"), (self.extractions, "extractions")] {
            line.extend((count > 0).then(|| format!("; {name}: {count}")));
        }
        Some(line)
    }
}

/// Gives signs of life until it is dropped. It has a thread of its own, so that no long step of a run can silence it.
pub struct Ticker(Option<(Sender<()>, JoinHandle<()>)>);

impl Ticker {
    pub fn start() -> Self {
        LazyLock::force(&PROGRESS);
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            while stopped.recv_timeout(Duration::from_millis(250)) == Err(RecvTimeoutError::Timeout) {
                // With this held, a question that begins now comes after the line, and not before it.
                let stderr = io::stderr().lock();
                // A line would break the bar of a model's download.
                if !(stderr.is_terminal() && bactrian_local::is_preparing()) {
                    let line = progress().tick(Instant::now());
                    line.into_iter().for_each(output::remark);
                }
            }
        });
        Self(thread.ok().map(|thread| (stop, thread)))
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// While there is one, the user has the floor, and no progress is shown.
#[must_use]
pub struct ProgressPause(());

impl ProgressPause {
    pub fn begin() -> Self {
        progress().pauses += 1;
        Self(())
    }
}

impl Drop for ProgressPause {
    fn drop(&mut self) {
        let mut progress = progress();
        *progress =
            Progress { pauses: progress.pauses - 1, doing: progress.doing, ..Progress::new(progress.on_terminal) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines of an hour in which nothing else is said.
    fn hour(mut progress: Progress) -> Vec<String> {
        let began = progress.began;
        (1..=3600).filter_map(|second| progress.tick(began + Duration::from_secs(second))).collect()
    }

    #[test]
    fn signs_of_life_thin_out_and_never_interrupt_the_user() {
        let terminal = hour(Progress::new(true));
        assert_eq!((terminal[0].as_str(), terminal.len() / 10), ("Still working after 2s", 36));
        let log = hour(Progress { calls: 7, extractions: 2, ..Progress::new(false) });
        assert_eq!((log[0].as_str(), log.len() / 10), ("Still working after 10s; calls: 7; extractions: 2", 6));
        assert!(log[log.len() - 1].starts_with("Still working after 59m "));
        assert!(hour(Progress { pauses: 1, ..Progress::new(true) }).is_empty());
    }
}
