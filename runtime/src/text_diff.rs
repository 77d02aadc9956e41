//! The lines of a diff, and reading the file that it is made against.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use similar::{Algorithm, ChangeTag};

/// The largest old text.
pub(crate) const MOST_BYTES: u64 = 1 << 20;
/// After this long, a pause's diffs are still right, but no longer the shortest.
pub(crate) const PATIENCE: Duration = Duration::from_secs(1);
const CONTEXT_LINES: usize = 3;

pub(crate) fn read(path: &str, most_bytes: u64) -> Option<String> {
    // Opening a pipe would wait for ever.
    let size = Path::new(path).metadata().ok().filter(|file| file.is_file() && file.len() <= most_bytes)?.len();
    let mut text = String::new();
    File::open(path).ok()?.take(size + 1).read_to_string(&mut text).ok().filter(|read| *read as u64 == size)?;
    Some(text)
}

/// The lines that change, with a few around them.
pub(crate) fn of_file(old: &str, new: &str, deadline: Instant) -> Vec<String> {
    compare(old, new, Some(CONTEXT_LINES), deadline)
}

/// Each edit has its old text with it, and every line of both is shown.
pub(crate) fn of_edits(edits: &[Json], deadline: Instant) -> Option<Vec<String>> {
    let mut lines = Vec::new();
    for (number, edit) in (1..).zip(edits) {
        let edit = edit.as_object().filter(|edit| edit.len() == 2)?;
        let (old, new) = (edit.get("oldText")?.as_str()?, edit.get("newText")?.as_str()?);
        lines.push(format!("@@ edit {number} @@"));
        lines.extend(compare(&format!("{old}\n"), &format!("{new}\n"), None, deadline));
    }
    Some(lines)
}

/// With no `context`, every line is shown.
fn compare(old: &str, new: &str, context: Option<usize>, deadline: Instant) -> Vec<String> {
    let (old, new): (Vec<_>, Vec<_>) = (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let hunks = match context {
        Some(context) => similar::group_diff_ops(steps, context),
        None => vec![steps],
    };
    let mut lines = Vec::new();
    for hunk in hunks {
        if let Some(first) = hunk.first().filter(|_| context.is_some()) {
            lines.push(format!("@@ line {} @@", first.old_range().start + 1));
        }
        for change in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            let mark = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            match change.value().strip_suffix('\n') {
                Some(line) => lines.push(format!("{mark}{line}")),
                None => lines.extend([format!("{mark}{}", change.value()), "\\ no line end".into()]),
            }
        }
    }
    lines
}
