//! Stopping to ask: what each question says and offers, and what the journal is told of it.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use bactrian_policy::{Asking, Call, Effect, Grant, Outlook};
use indexmap::IndexMap;

use super::Run;
use super::diff::Differ;
use super::frame::{Frame, Unlisted};
use crate::halt::Asked;
use crate::journal::about::About;
use crate::journal::{Entry, Question, rules};
use crate::report::Annotation;
use crate::{Approval, monitor};

/// The least room that an offered grant has for calls that are not known yet.
const LEAST_LATER: u32 = 100;

impl Unlisted {
    fn later_calls(&self, tool: &str) -> u32 {
        match self.passed.get(tool) {
            None if self.is_complete && !self.may_look => 0,
            // One step can be a whole loop.
            count => count.map_or(LEAST_LATER, |count| LEAST_LATER.max(*count)),
        }
    }
}

impl Run<'_> {
    /// Describes the questions that are not yet described. Those of one tool, with the same rules, offer one grant.
    pub(super) fn describe_questions(&self, frame: &Frame, asked: &mut [Asked], unlisted: &Unlisted) {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for Asked { question, call, .. } in asked.iter_mut().filter(|asked| asked.question.about.is_none()) {
            if let Some((call, audience)) = call.as_deref() {
                let rules = BTreeSet::from_iter(rules(&question.reasons).into_iter().map(String::from));
                let kind = (question.tool.clone(), rules, call.is_critical());
                groups.entry(kind).or_default().push((question, call, audience));
            }
        }
        for ((tool, _, _), group) in groups {
            let asking =
                group.iter().map(|(question, call, audience)| Asking { call, reasons: &question.reasons, audience });
            let grant = self.offer(frame, &asking.collect::<Vec<_>>(), unlisted.later_calls(&tool));
            for (question, call, audience) in group {
                question.about = Some(Box::new(self.about(call, audience, grant.clone())));
            }
        }
    }

    fn offer(&self, frame: &Frame, asking: &[Asking<'_>], later: u32) -> Option<Grant> {
        // For one call alone, a grant would only be an approval with more to read.
        if asking.len() == 1 && later == 0 {
            return None;
        }
        let call = asking.first()?.call;
        let folder = &self.agent.tool(call).ok()?.folder;
        let project =
            std::path::absolute(folder).ok().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let mut named = BTreeSet::new();
        if later > 0 && !call.resolved_paths().is_empty() {
            let target = call.resolved_paths().iter().skip(1).last().and_then(|to| Path::new(&to.real.path).parent());
            for text in frame.running.plan.literals() {
                // In a move to f"{kind}/{name}", the word "bug" is one kind, and the others may have no folder yet.
                let is_one_kind = |named: &PathBuf| !text.contains('/') && Some(named.as_path()) == target;
                named.extend(named_folder(folder, text).filter(|named| !is_one_kind(named)));
            }
        }
        let outlook =
            Outlook { later, sources: self.gate.sources(), named: &named, project: &project, home: home.as_deref() };
        Grant::offer(asking, &outlook)
    }

    fn about(&self, call: &Call, audience: &[String], grant: Option<Grant>) -> About {
        let has_contract = self.agent.policy.catalogue().get(call.tool()).is_some_and(|tool| tool.contract().is_some());
        let effect = match (call.is_critical(), call.is_effect()) {
            (true, _) => Effect::Critical,
            (false, true) => Effect::Write,
            (false, false) => Effect::Read,
        };
        let sensitive: HashSet<_> = call.sensitive_args().map(|(name, _)| name).collect();
        About {
            effect: has_contract.then_some(effect),
            audience: audience.iter().filter(|who| !self.agent.policy.is_user(who)).cloned().collect(),
            has_paths: !call.resolved_paths().is_empty(),
            content: call.args().keys().filter(|name| !sensitive.contains(name)).cloned().collect(),
            grant,
            diff: None,
            old_file: None,
        }
    }

    /// Journals a pause, with only those of its questions that are new.
    pub(super) fn note_pause(&mut self, asked: Vec<Asked>) -> io::Result<Vec<Approval>> {
        let (open, mut differ) = (&self.gate.ledger().open, Differ::new(self));
        let ids: HashSet<_> = asked.iter().map(|asked| &asked.question.id).collect();
        let withdrawn = Some(open.keys().filter(|id| !ids.contains(id)).cloned().collect());
        let (mut questions, mut trails, mut approvals) = (Vec::new(), Vec::new(), Vec::new());
        for Asked { mut question, trail, call } in asked {
            let stored = open.get(&question.id);
            if stored.is_none() {
                monitor::asked(&question.tool, &rules(&question.reasons));
            }
            let change = call.as_deref().and_then(|(call, _)| differ.of(call));
            let mut is_first_diff = false;
            if let (Some(about), Some(change)) = (&mut question.about, &change) {
                about.old_file.clone_from(&change.old_file);
                is_first_diff = change.old_file.as_ref().is_some_and(|(path, _)| {
                    !self.gate.ledger().old_files.contains_key(&(question.key.clone(), question.attempts, path.clone()))
                });
            }
            if !stored.is_some_and(|stored| keep(stored, &mut question)) || is_first_diff {
                questions.push(question.clone());
                trails.push(trail);
            }
            if let Some(about) = &mut question.about {
                about.diff = change.map(|change| change.diff);
            }
            approvals.push(Approval(question));
        }
        self.gate.log.write_with(Entry::Paused { questions, withdrawn }, Some(Annotation::Asked(trails)))?;
        Ok(approvals)
    }
}

/// Tells whether the stored form of a question still serves. Either way the question offers no other grant than before,
/// since the user may be looking at that one.
fn keep(stored: &Question, question: &mut Question) -> bool {
    let is_same = rules(&stored.reasons) == rules(&question.reasons);
    match (&stored.about, &mut question.about) {
        (Some(before), Some(now)) if is_same || (before.grant.is_some() && now.grant.is_some()) => {
            now.grant.clone_from(&before.grant);
            is_same
        }
        (None, None) => is_same,
        _ => false,
    }
}

/// The folder that a plan's literal names, as `inbox`, `sorted/` and `docs/draft-` do.
fn named_folder(start: &Path, literal: &str) -> Option<PathBuf> {
    // The dot in `name.split(".")` is no folder.
    if !literal.contains(char::is_alphanumeric) {
        return None;
    }
    let resolve = |text| crate::paths::real_path(start, text).ok().map(PathBuf::from);
    resolve(literal).filter(|path| path.is_dir() || literal.ends_with('/')).or_else(|| {
        let (folder, _) = literal.rsplit_once('/').filter(|(folder, _)| !folder.is_empty())?;
        resolve(folder).filter(|path| path.is_dir())
    })
}
