//! What a call would change in a file, for its question.
//!
//! The old text is read from the disk, so no tool is called. It is only shown to the user: no plan or model gets it, and
//! the journal only its digest. Still, a stranger may have chosen the path, so it is read only where the run itself could
//! have read it unasked.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use bactrian_policy::{Call, Decision, Influence, Label, Labelled, Objects, Tool};
use serde_json::Value as Json;

use super::Run;
use crate::digest::digest;
use crate::journal::about::Diff;
use crate::journal::{Key, Ledger};
use crate::text_diff::{self, MOST_BYTES, PATIENCE, read};

/// The most old text that one pause reads.
const MOST_BYTES_IN_ALL: u64 = 16 << 20;

/// A diff, with the path and the digest of the file if that was read for it.
pub(super) struct Change {
    pub diff: Diff,
    pub old_file: Option<(String, String)>,
}

/// The digest of the file that a call replaces, if the user was first shown a diff against another text.
pub(super) fn changed_file(ledger: &Ledger, key: &Key, call: &Call) -> Option<String> {
    let [path] = call.resolved_paths() else { return None };
    let shown = ledger.old_files.get(&(key.clone(), ledger.attempts(key), path.real.path.clone()))?;
    // A file that has gone, or is no longer a short text, has changed too.
    let now = digest(&read(&path.real.path, MOST_BYTES));
    (now != *shown).then_some(now)
}

/// Makes the diffs of one pause, in the order of its calls.
pub(super) struct Differ<'r, 'a> {
    run: &'r Run<'a>,
    /// The files that the pause's earlier calls change. The disk does not yet have their old text.
    changed: HashSet<PathBuf>,
    /// The folders that each server has shown that it may reach, once they are needed.
    reached: Option<HashSet<(Option<&'r str>, &'r Path)>>,
    bytes_left: u64,
    deadline: Instant,
}

impl<'r, 'a> Differ<'r, 'a> {
    pub fn new(run: &'r Run<'a>) -> Self {
        let deadline = Instant::now() + PATIENCE;
        Self { run, changed: HashSet::new(), reached: None, bytes_left: MOST_BYTES_IN_ALL, deadline }
    }

    /// No contract says whether a write replaces or appends, so this knows two tools by their names and arguments.
    pub fn of(&mut self, call: &Call) -> Option<Change> {
        let tool = self.run.agent.policy.catalogue().get(call.tool()).filter(|_| call.is_effect())?;
        let mut is_untouched = true;
        for path in call.resolved_paths() {
            is_untouched &= !Path::new(&path.real.path).ancestors().any(|above| self.changed.contains(above));
            self.changed.insert(PathBuf::from(&path.real.path));
        }
        let [path] = call.resolved_paths() else { return None };
        let mut old_file = None;
        let (argument, lines) = match (tool.given_name(), call.args().get("content"), call.args().get("edits")) {
            ("write_file", Some(Json::String(new)), _) if call.args().len() == 2 && is_untouched => {
                let old = self.old_text(tool, call, &path.real.path)?;
                old_file = Some((path.real.path.clone(), digest(&old)));
                ("content", text_diff::of_file(&old, new, self.deadline))
            }
            ("edit_file", _, Some(Json::Array(edits))) if !edits.is_empty() => {
                ("edits", text_diff::of_edits(edits, self.deadline)?)
            }
            _ => return None,
        };
        Some(Change { diff: Diff { argument: argument.into(), lines }, old_file })
    }

    fn old_text(&mut self, tool: &'r Tool, write: &Call, path: &str) -> Option<String> {
        if !self.is_in_reach(tool, write, path) || !self.may_read(tool, path) {
            return None;
        }
        let text = read(path, MOST_BYTES.min(self.bytes_left))?;
        self.bytes_left -= text.len() as u64;
        Some(text)
    }

    /// A server keeps to folders that no contract lists. So the file must be in the project, or in a folder where a call
    /// to that server has worked.
    fn is_in_reach(&mut self, tool: &'r Tool, write: &Call, path: &str) -> bool {
        let run = self.run;
        let project = run.agent.tool(write).ok().and_then(|tool| crate::paths::real_path(&tool.folder, ".").ok());
        let reached = self.reached.get_or_insert_with(|| {
            let folder = |path: &'r Path| if path.is_dir() { Some(path) } else { path.parent() };
            let server = |tool: &str| Some(run.agent.policy.catalogue().get(tool)?.server());
            run.reached.iter().filter_map(|(tool, path)| Some((server(tool)?, folder(Path::new(path))?))).collect()
        });
        project.is_some_and(|project| Path::new(path).starts_with(project))
            || reached.iter().any(|(server, folder)| *server == tool.server() && Path::new(path).starts_with(folder))
    }

    /// Whether the policy would let the same server read this path, had a stranger written it. So `.env` has no diff.
    fn may_read(&self, writer: &Tool, path: &str) -> bool {
        let policy = &self.run.agent.policy;
        let is_reader = |tool: &&Tool| {
            tool.server() == writer.server() && ["read_text_file", "read_file"].contains(&tool.given_name())
        };
        let is_allowed = |reader: &Tool| {
            let args = vec![("path".to_owned(), Labelled::uniform(&Label::untrusted("a question"), path.into()))];
            let Ok(read) = policy.prepare(reader.name(), args, Influence::NONE, false) else { return false };
            let Ok(Ok(read)) = self.run.gate.resolve(&read) else { return false };
            match policy.decide(&read, &Objects::default()) {
                Decision::Allow(_) => true,
                // That rule is about sending a call, and says nothing of this file.
                Decision::Ask(pending) => pending.reasons().iter().all(|reason| reason.rule == "confirm-all"),
                Decision::Deny(_) => false,
            }
        };
        let mut readers = policy.catalogue().tools().iter().filter(is_reader).peekable();
        readers.peek().is_some() && readers.all(is_allowed)
    }
}
