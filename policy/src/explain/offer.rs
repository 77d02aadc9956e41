//! The grant that a question offers. It is only a proposal: the user reads it, and `call::grant` keeps to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bactrian_label::Identity;
use serde_json::Value;

use crate::call::grant::PRIVATE_DATA;
use crate::contract::path::Selection;
use crate::{Call, Grant, Policy, Reason, Reveals, Scope};

/// A longer list would not be read.
const MOST_LISTED: usize = 8;
const LONGEST_VALUE: usize = 200;

/// A call that asks.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    /// The call, with its paths resolved.
    pub call: &'a Call,
    /// Why it asks.
    pub reasons: &'a [Reason],
    /// Who would see it.
    pub audience: &'a [String],
}

/// What is known of a run besides the calls that ask.
pub struct Outlook<'a> {
    /// How many more calls of the tool to allow for, whose arguments are not known yet.
    pub later: u32,
    /// The sources of private data that the run has read.
    pub sources: &'a BTreeSet<String>,
    /// The folders that the plan names in its literals, resolved.
    pub named: &'a BTreeSet<PathBuf>,
    /// Where relative paths start, resolved.
    pub project: &'a Path,
    /// The user's home folder, resolved.
    pub home: Option<&'a Path>,
}

impl Policy {
    /// Whether a member of an [audience](crate::Permit::audience) is the user.
    pub fn is_user(&self, who: &str) -> bool {
        self.people().user().map_or(who == "user", |user| user.to_string() == who)
    }
}

impl Grant {
    /// A narrow grant that covers all these calls of one tool, which the same rules ask about. `None` if there is none
    /// that a person could judge.
    pub fn offer(asking: &[Asking<'_>], outlook: &Outlook<'_>) -> Option<Self> {
        let first = asking.first()?;
        let rules: BTreeSet<_> = first.reasons.iter().map(|reason| reason.rule.as_str()).collect();
        let count = u32::try_from(asking.len()).ok()?.saturating_add(outlook.later);
        let mut grant = Self::new(first.call.tool(), rules.iter().copied(), count);

        let calls: Vec<_> = asking.iter().map(|asking| asking.call).collect();
        let names: BTreeSet<_> = calls.iter().flat_map(|call| call.sensitive_args()).map(|(name, _)| name).collect();
        let mut folders = outlook.folders(&calls);
        for name in names {
            let likely = match folders.remove(name.as_str()) {
                Some(folders) => Some(Scope::Inside(folders)),
                None => hosts(&calls, name).or_else(|| recipients(&calls, name)),
            };
            let is_path = first.call.tool.0.paths.iter().any(|path| path.name == *name);
            let (listed, trusted) = (values(&calls, name), (!is_path).then_some(Scope::Trusted));
            // The values so far say little about those of later calls.
            let scopes = if outlook.later > 0 { [likely, trusted, listed] } else { [likely, listed, trusted] };
            let scope = scopes.into_iter().flatten().find(|scope| calls.iter().all(|call| scope.allows(call, name)))?;
            grant.args.insert(name.clone(), scope);
        }
        if rules.contains(PRIVATE_DATA) {
            // What the first call returns may decide the second.
            let mut sources = outlook.sources.clone();
            sources.insert(grant.tool.clone());
            let to = listed(asking.iter().flat_map(|asking| asking.audience).cloned())?;
            grant.reveals = Some(Reveals { sources: sources.into_iter().collect(), to });
        }
        asking.iter().all(|it| grant.covers(it.call, it.reasons, it.audience, outlook.sources)).then_some(grant)
    }
}

impl Outlook<'_> {
    /// The folders for each `paths` argument that has some.
    fn folders<'c>(&self, calls: &[&'c Call]) -> BTreeMap<&'c str, Vec<String>> {
        let arguments = calls.first().into_iter().flat_map(|call| &call.tool.0.paths);
        let mut own = Vec::new();
        for name in arguments.map(|path| path.name.as_str()) {
            let parents = texts(calls, name).filter_map(|path| Path::new(path).parent());
            own.extend(common_folder(parents).map(|folder| (name, folder)));
        }
        let mut found = BTreeMap::new();
        for (rank, (name, folder)) in own.iter().enumerate() {
            let others: Vec<_> = own.iter().filter(|(other, _)| other != name).map(|(_, folder)| *folder).collect();
            let is_target = rank + 1 == own.len() && calls.iter().all(|call| call.is_effect());
            let folders = if self.later > 0 { self.widen(folder, &others, is_target) } else { vec![*folder] };
            if !folders.iter().any(|folder| self.is_too_wide(folder)) {
                found.insert(*name, folders.iter().map(|folder| folder.to_string_lossy().into_owned()).collect());
            }
        }
        found
    }

    /// Where later calls are likely to go. The first ticket moves to `sorted/bug`, and the next to `sorted/billing`.
    /// Data may have chosen `folder`, so this widens it only within the project, or to what the plan names.
    fn widen<'p>(&'p self, folder: &'p Path, others: &[&'p Path], is_target: bool) -> Vec<&'p Path> {
        let named = || self.named.iter().map(PathBuf::as_path).filter(|named| !self.is_too_wide(named));
        // They are sorted, so a folder comes before those in it.
        let Some(outermost) = named().find(|named| folder.starts_with(named)) else {
            let shared = common_folder(others.iter().copied().chain([folder]));
            let shared = shared.filter(|shared| shared.starts_with(self.project) && !self.is_too_wide(shared));
            return vec![shared.unwrap_or(folder)];
        };
        if !is_target || outermost != folder {
            return vec![outermost];
        }
        // `if kind == "bug": move(…, "bugs/" + name) else: move(…, "other/" + name)`
        let is_beside = |named: &&Path| named.parent() == folder.parent() && *named != folder;
        let beside = named().filter(is_beside).filter(|named| !others.iter().any(|other| other.starts_with(named)));
        [folder].into_iter().chain(beside).take(MOST_LISTED).collect()
    }

    /// One stray path among the calls would otherwise have the user offered `/home` or `/`.
    fn is_too_wide(&self, folder: &Path) -> bool {
        let is_near_root = folder.components().count() <= 2 && folder != self.project;
        is_near_root || folder.parent().is_none() || self.home.is_some_and(|home| home.starts_with(folder))
    }
}

fn common_folder<'p>(mut folders: impl Iterator<Item = &'p Path>) -> Option<&'p Path> {
    let first = folders.next()?;
    folders.try_fold(first, |common, folder| common.ancestors().find(|above| folder.starts_with(above)))
}

fn texts<'c>(calls: &[&'c Call], name: &str) -> impl Iterator<Item = &'c str> {
    calls.iter().flat_map(move |call| Selection::of(call.args.get(name), &[]).values).filter_map(Value::as_str)
}

fn hosts(calls: &[&Call], name: &str) -> Option<Scope> {
    let host = |url: &str| Identity::read_host(url).filter(|_| url.contains("://")).map(|host| host.to_string());
    let hosts: Option<Vec<_>> = texts(calls, name).map(host).collect();
    listed(hosts?).map(Scope::Hosts)
}

fn recipients(calls: &[&Call], name: &str) -> Option<Scope> {
    let mut addresses = Vec::new();
    for text in texts(calls, name) {
        for who in Identity::read(text)? {
            // As a scope, a stranger's `*@corp.example` would stand for everyone there.
            let Identity::Mail(address) = who else { return None };
            addresses.push(Some(address.to_string()).filter(|address| !address.contains('*'))?);
        }
    }
    listed(addresses).map(Scope::To)
}

fn values(calls: &[&Call], name: &str) -> Option<Scope> {
    let mut values = Vec::new();
    for value in calls.iter().map(|call| call.args.get(name).unwrap_or(&Value::Null)) {
        if values.contains(value) {
            continue;
        }
        if values.len() == MOST_LISTED || value.to_string().len() > LONGEST_VALUE {
            return None;
        }
        values.push(value.clone());
    }
    Some(Scope::OneOf(values))
}

/// The texts, each once, if they are few.
fn listed(texts: impl IntoIterator<Item = String>) -> Option<Vec<String>> {
    let texts: BTreeSet<_> = texts.into_iter().collect();
    (1..=MOST_LISTED).contains(&texts.len()).then(|| texts.into_iter().collect())
}
