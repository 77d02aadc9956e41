//! The text files that the user names: configs, policies and plans.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::Error;

/// The most bytes in a config or a policy file.
pub const LIMIT: usize = 4 << 20;

/// A file's text, and its name for messages.
#[derive(Clone)]
pub struct TextFile {
    pub name: String,
    pub content: String,
}

/// Reads up to `limit` bytes of UTF-8, less a byte-order mark. `kind` says what the file is for.
pub fn read(kind: &str, path: &Path, limit: usize) -> Result<TextFile, Error> {
    let name = path.display().to_string();
    let refuse = |problem: &dyn std::fmt::Display| Error::invalid(format!("cannot read the {kind} {name}: {problem}"));
    let mut bytes = Vec::new();
    let reading = File::open(path).and_then(|file| file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes));
    if reading.map_err(|error| refuse(&error))? > limit {
        return Err(refuse(&format_args!("it is larger than the limit of {limit} bytes")));
    }
    let text = std::str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| refuse(&"it is not UTF-8 text").help("Save it as UTF-8."))?;
    Ok(TextFile { content: text.trim_start_matches('\u{feff}').to_owned(), name })
}
