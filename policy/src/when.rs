//! Overrides by argument pattern.

use globset::{GlobBuilder, GlobSet};
use serde_json::{Map, Value};

use crate::contract::When;
use crate::path::{ArgPath, scalar_text};
use crate::source::arg_path;
use crate::terms::{Fault, Shapes, Terms, each};

/// How well a call's arguments match an override.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// Only some items of a list match, or the match ignores case. The stricter of the two readings applies.
    Partly,
    Fully,
}

#[derive(Debug)]
pub(crate) struct Override {
    pub(crate) conditions: Vec<Condition>,
    /// Says which keys of `terms` were given.
    pub(crate) written: When,
    pub(crate) terms: Terms,
}

#[derive(Debug)]
pub(crate) struct Condition {
    pub(crate) argument: ArgPath,
    exact: GlobSet,
    any_case: GlobSet,
}

impl Override {
    pub(crate) fn new(when: &When, shapes: Shapes, paths: &[ArgPath]) -> Result<Self, Fault> {
        if when.args.is_empty() || when.args.values().any(|globs| globs.as_slice().is_empty()) {
            return Err(("when".to_owned(), "give it a pattern, as in `args.path = \".env\"`".to_owned()));
        }
        let conditions = each("when", &when.args.iter().collect::<Vec<_>>(), |(name, globs)| {
            let argument = arg_path(&format!("args.{name}"), shapes.args)?;
            let is_path = paths.iter().any(|path| path.name == argument.name);
            let compile = |any_case| glob_set(globs.as_slice(), is_path, any_case).map_err(|error| error.to_string());
            Ok(Condition { exact: compile(false)?, any_case: compile(true)?, argument })
        })?;
        Ok(Self { conditions, written: when.clone(), terms: Terms::of_override(when, shapes)? })
    }

    pub(crate) fn matches(&self, args: &Map<String, Value>) -> Match {
        self.conditions.iter().map(|condition| condition.matches(args)).min().unwrap_or(Match::No)
    }

    pub(crate) fn replace(&self, terms: &mut Terms) {
        let (written, new) = (&self.written, self.terms.clone());
        terms.effect = written.effect.unwrap_or(terms.effect);
        if written.content.is_some() {
            terms.content = new.content;
        }
        if written.discloses.is_some() {
            terms.discloses = new.discloses;
        }
        if written.labels.is_some() {
            terms.labels = new.labels;
        }
        terms.audience = new.audience.or(terms.audience.take());
        terms.store = new.store.or(terms.store.take());
    }

    /// Makes `terms` at least as strict as they would be with and without this override. Stores are left alone.
    pub(crate) fn tighten(&self, terms: &mut Terms) {
        let (written, new) = (&self.written, &self.terms);
        terms.effect = terms.effect.max(written.effect.unwrap_or(terms.effect));
        if written.content.is_some() {
            terms.content.retain(|path| new.content.contains(path));
        }
        if written.labels.is_some() {
            terms.labels.clear();
        }
        if let (Some(audience), Some(more)) = (&mut terms.audience, &new.audience) {
            audience.extend_from_slice(more);
        }
        terms.discloses.extend_from_slice(&new.discloses);
    }
}

impl Condition {
    fn matches(&self, args: &Map<String, Value>) -> Match {
        let found = self.argument.select(args);
        let each = found.values.iter().map(|value| match scalar_text(value).unwrap_or_else(|| value.to_string()) {
            text if self.exact.is_match(&text) => Match::Fully,
            text if self.any_case.is_match(&text) => Match::Partly,
            _ => Match::No,
        });
        let each = each.chain(found.malformed.then_some(Match::Partly));
        each.reduce(|a, b| if a == b { a } else { Match::Partly }).unwrap_or(Match::No)
    }
}

/// A path's globs are read much as in `.gitignore`: a relative one matches in any folder, and `*` stops at a slash.
fn glob_set(globs: &[String], is_path: bool, any_case: bool) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSet::builder();
    for glob in globs {
        let glob = if is_path && !glob.starts_with('/') { format!("**/{glob}") } else { glob.clone() };
        let folder = glob.strip_suffix("/**").filter(|_| is_path);
        for glob in folder.into_iter().chain([glob.as_str()]) {
            set.add(GlobBuilder::new(glob).literal_separator(is_path).case_insensitive(any_case).build()?);
        }
    }
    set.build()
}
