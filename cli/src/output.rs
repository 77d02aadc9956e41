//! Standard output and standard error. Unlike `println!`, nothing here panics when a reader has gone.

use std::fmt::Display;
use std::io::{self, Write};

use bactrian::visible;

/// Writes a line of the result. A reader that has closed the pipe wants no more, which is no error.
pub fn result(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match writeln!(stdout, "{text}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Writes a line to standard error.
pub fn remark(text: impl Display) {
    prompt(&format!("{text}\n"));
}

/// Writes to standard error, with no line end.
pub fn prompt(text: &str) {
    // There is nowhere left to report a failure.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Text behind a bar, so that none of its lines can pass for one of Bactrian's own.
pub fn quoted(text: &str) -> String {
    let lines: Vec<_> = text.trim_end().lines().map(|line| format!("  | {}", visible(line))).collect();
    lines.join("\n")
}

/// A plan's source, with nothing invisible. Its line ends mean nothing, so they are not spelled out.
pub fn source(text: &str) -> String {
    visible(&text.trim_end().replace("\r\n", "\n")).into()
}
