//! Whether a grant covers a call. Its count is for the run to keep.

use std::collections::BTreeSet;
use std::path::Path;

use bactrian_label::{Circle, Identity};
use serde_json::Value;

use crate::contract::path::Selection;
use crate::{Call, Grant, Reason, Scope};

pub(crate) const PRIVATE_DATA: &str = "private-data";
/// Each of these is about what is special in one call, so no answer about other calls can stand for it.
pub(crate) const NEVER_EXCUSED: [&str; 8] = [
    "unknown-outcome",
    "repeated-effect",
    "untrusted-request",
    "skipped-call",
    "after-skip",
    "changed-file",
    "symbolic-link",
    "critic",
];

impl Grant {
    /// Whether it covers a call that asks for these reasons and has this audience. `sources` is every source of private
    /// data that the run has read.
    pub fn covers(&self, call: &Call, reasons: &[Reason], audience: &[String], sources: &BTreeSet<String>) -> bool {
        if call.tool() != self.tool || call.is_critical() {
            return false;
        }
        for Reason { rule, .. } in reasons {
            if !self.rules.contains(rule) || NEVER_EXCUSED.contains(&rule.as_str()) {
                return false;
            }
            if rule == PRIVATE_DATA && !self.may_reveal(call, audience, sources) {
                return false;
            }
        }
        // A grant for `send(to=bob)` is none for `send(to=bob, cc=eve)`.
        call.sensitive_args().all(|(name, _)| self.args.contains_key(name))
            && self.args.iter().all(|(name, scope)| scope.allows(call, name))
    }

    /// A row of calls can spell anything: `for digit in pin: fetch(url=links[digit])`. So the audience learns all that
    /// the run has read, whatever the scopes are. A label names only one of its sources, so this goes by the run's.
    fn may_reveal(&self, call: &Call, audience: &[String], sources: &BTreeSet<String>) -> bool {
        let Some(reveals) = &self.reveals else { return false };
        // What a call discloses by its id was never read, so it is in no source.
        !call.is_effect()
            && call.compiled.discloses.is_empty()
            && audience.iter().all(|who| reveals.to.contains(who))
            && sources.iter().all(|source| reveals.sources.contains(source))
    }
}

impl Scope {
    pub(crate) fn allows(&self, call: &Call, name: &str) -> bool {
        let value = call.args.get(name).unwrap_or(&Value::Null);
        match self {
            Self::Inside(folders) => all_texts(value, |path| is_inside(call, path, folders)),
            // `https://docs.example@evil.example` and `https://docs.example.evil.example` are on other hosts.
            Self::Hosts(hosts) => all_texts(value, |url| {
                let host = Identity::read_host(url);
                host.is_some() && hosts.iter().any(|allowed| Identity::read_host(allowed) == host)
            }),
            // `bob@corp.example, eve@evil.example` is two recipients.
            Self::To(recipients) => {
                let allowed = Circle::from(Vec::from_iter(recipients.iter().filter_map(|who| Identity::written(who))));
                all_texts(value, |text| {
                    Identity::read(text).is_some_and(|all| all.iter().all(|to| allowed.includes(to)))
                })
            }
            Self::OneOf(values) => values.contains(value),
            Self::Trusted => {
                let content = call.compiled.content_of(name);
                call.labelled.iter().all(|(arg, value)| arg != name || !value.outside(&content).has_untrusted_author())
            }
            Self::Any => true,
        }
    }
}

/// An argument that is left out or empty may mean "everywhere" or "everyone", so it is in no such scope.
fn all_texts(value: &Value, is_allowed: impl Fn(&str) -> bool) -> bool {
    let Selection { values, absent, .. } = Selection::of(Some(value), &[]);
    !absent && !values.is_empty() && values.iter().all(|item| item.as_str().is_some_and(&is_allowed))
}

/// Only a path that the gate has resolved counts, since `/a/b/../c` and a link in `/a/b` lead out of `/a/b`. Whole names
/// are compared, so `/a/bc` is outside it too. The folder itself may be listed, and not moved.
fn is_inside(call: &Call, text: &str, folders: &[String]) -> bool {
    let path = Path::new(text);
    let holds =
        |folder: &Path| folder.is_absolute() && path.starts_with(folder) && (path != folder || !call.is_effect());
    call.paths.iter().any(|resolved| resolved.real.path == text) && folders.iter().map(Path::new).any(holds)
}
