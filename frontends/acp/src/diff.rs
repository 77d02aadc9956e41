//! What a call changes in a file, in the form that editors draw: the old text and the new.

use std::io::ErrorKind;
use std::path::Path;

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

/// The diff of a call that the policy has allowed, and that is about to be sent. Like a question's, it knows the two tools of the
/// filesystem server by their names. An old text is read only in `folder`, which the editor has open.
pub fn of_call(tool: &str, args: &Map<String, Value>, folder: &Path) -> Vec<ToolCallContent> {
    let Some(path) = text(args, "path") else { return Vec::new() };
    match (tool.rsplit('.').next(), text(args, "content"), args.get("edits").and_then(Value::as_array)) {
        (Some("write_file"), Some(new), _) if args.len() == 2 => {
            old_text(Path::new(path), folder).iter().map(|old| part(path, old.as_deref(), new)).collect()
        }
        (Some("edit_file"), _, Some(edits)) if args.get("dryRun") != Some(&Value::Bool(true)) => {
            let edits = edits.iter().filter_map(Value::as_object);
            edits.filter_map(|edit| Some(part(path, Some(text(edit, "oldText")?), text(edit, "newText")?))).collect()
        }
        _ => Vec::new(),
    }
}

/// `Some(None)` for a new file, and `None` if the old text is not known.
fn old_text(path: &Path, folder: &Path) -> Option<Option<String>> {
    match path.canonicalize() {
        Ok(real) => {
            let is_short = real.metadata().is_ok_and(|file| file.is_file() && file.len() <= MOST_BYTES);
            if is_short && path.is_absolute() && real.starts_with(folder) {
                std::fs::read_to_string(real).ok().map(Some)
            } else {
                None
            }
        }
        Err(error) => (error.kind() == ErrorKind::NotFound && path.starts_with(folder)).then_some(None),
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
