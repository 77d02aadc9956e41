//! What a call changes in a file, in the form that editors draw: the old text and the new.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{Diff, ToolCallContent};
use bactrian::{Approval, inert};
use serde_json::{Map, Value};

/// The largest old text that is read.
const MOST_BYTES: u64 = 1 << 20;

/// The diff of a question, one part for each hunk.
pub fn of_question(approval: &Approval) -> Vec<ToolCallContent> {
    let (Some(path), Some(diff)) = (text(approval.args(), "path"), approval.diff()) else { return Vec::new() };
    hunks(diff.for_terminal()).iter().map(|(old, new)| part(path, Some(old), new)).collect()
}

/// Makes the diffs of the calls that one request sends. Like a question's, they are for the filesystem server's tools, by their names.
pub struct Differ {
    /// The folder that the editor has open.
    folder: PathBuf,
    /// The path of each read that is in flight, by its id.
    reading: HashMap<String, String>,
    /// The files that the request has read. No other's old text is shown, so replacing `.env` puts no key into the editor's history.
    read: HashSet<String>,
}

impl Differ {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, reading: HashMap::new(), read: HashSet::new() }
    }

    /// Notes a call that is about to be sent, and gives its diff.
    pub fn call(&mut self, id: &str, tool: &str, args: &Map<String, Value>) -> Vec<ToolCallContent> {
        let Some(path) = text(args, "path") else { return Vec::new() };
        match (tool.rsplit('.').next(), text(args, "content"), args.get("edits").and_then(Value::as_array)) {
            (Some("read_text_file" | "read_file"), ..) => {
                self.reading.insert(id.into(), path.into());
                Vec::new()
            }
            (Some("write_file"), Some(new), _) if args.len() == 2 => {
                self.old_text(path).iter().map(|old| part(path, old.as_deref(), new)).collect()
            }
            (Some("edit_file"), _, Some(edits)) if args.get("dryRun") != Some(&Value::Bool(true)) => {
                let edits = edits.iter().filter_map(Value::as_object);
                edits
                    .filter_map(|edit| Some(part(path, Some(text(edit, "oldText")?), text(edit, "newText")?)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn result(&mut self, id: &str, has_worked: bool) {
        self.read.extend(self.reading.remove(id).filter(|_| has_worked));
    }

    /// `Some(None)` for a new file, and `None` if the old text is not to be shown. A contract's `paths` has resolved the path.
    fn old_text(&self, path: &str) -> Option<Option<String>> {
        if !Path::new(path).starts_with(&self.folder) {
            return None;
        }
        match std::fs::symlink_metadata(path) {
            Ok(file) if self.read.contains(path) && file.is_file() && file.len() <= MOST_BYTES => {
                std::fs::read_to_string(path).ok().map(Some)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Some(None),
            _ => None,
        }
    }
}

fn part(path: &str, old: Option<&str>, new: &str) -> ToolCallContent {
    Diff::new(String::from(inert(path)), inert(new)).old_text(old.map(|old| String::from(inert(old)))).into()
}

fn text<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<&'a str> {
    fields.get(name)?.as_str()
}

/// The old and the new text of each hunk of [`Approval::diff`].
fn hunks(diff: &str) -> Vec<(String, String)> {
    let mut hunks = Vec::<(String, String)>::new();
    let mut lines = diff.split('\n').filter_map(|line| line.split_at_checked(1)).peekable();
    while let Some((mark, line)) = lines.next() {
        let end = if lines.next_if(|(mark, _)| *mark == "\\").is_some() { "" } else { "\n" };
        match hunks.last_mut() {
            Some((old, new)) if mark != "@" => {
                if mark != "+" {
                    old.extend([line, end]);
                }
                if mark != "-" {
                    new.extend([line, end]);
                }
            }
            _ => hunks.push(Default::default()),
        }
    }
    hunks
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_hunk_gives_back_both_texts() {
        let hunks = super::hunks("@@ line 1 @@\n a\n-b\n+@@ c\n+\n@@ line 9 @@\n-z\n\\ no line end\n+z");
        assert_eq!(hunks, [("a\nb\n".into(), "a\n@@ c\n\n".into()), ("z".into(), "z\n".into())]);
    }
}
