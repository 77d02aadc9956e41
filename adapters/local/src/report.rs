//! What the user is told: errors, and bars of progress.

use std::io;
use std::path::Path;

use bactrian_model::Error;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// What candle says went wrong, without the backtrace that it may append.
pub(crate) fn candle_cause(error: candle_core::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

pub(crate) fn disk_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        let path = path.display();
        Error::Unavailable(format!("cannot write {path}: {error}; make room, or set BACTRIAN_HOME to another folder"))
    }
}

/// A bar on stderr, drawn only on a terminal and wiped when dropped.
pub(crate) fn progress(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}
