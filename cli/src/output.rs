//! Standard output and standard error. Unlike `println!`, nothing here panics when a reader has gone.

use std::fmt::Display;
use std::io::{self, Write};

use bactrian::visible;
use serde_json::Value;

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

/// JSON on one line. Invisible characters are escaped, so it is both exact and safe on a terminal.
pub fn json(value: &Value) -> String {
    let hides = |text: &str| visible(text).as_ref() != text;
    let text = value.to_string();
    if !hides(&text) {
        return text;
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if !c.is_ascii_graphic() && hides(c.encode_utf8(&mut [0; 4])) {
            escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(c);
        }
    }
    escaped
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
