//! Overrides by argument pattern.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::contract::When;
use crate::file::{Patterns, ResolvedPath};
use crate::path::{ArgPath, scalar_text};
use crate::source::arg_path;
use crate::terms::{Fault, Shapes, Terms, each};

/// How well a call's arguments match an override.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// Only some items of a list match, the match ignores case, or only a link's name matches. The stricter of the two
    /// readings applies.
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
    is_path: bool,
    pub(crate) patterns: Patterns,
}

impl Override {
    pub(crate) fn new(when: &When, shapes: Shapes, paths: &[ArgPath]) -> Result<Self, Fault> {
        if when.args.is_empty() || when.args.values().any(|globs| globs.as_slice().is_empty()) {
            return Err(("when".to_owned(), "give it a pattern, as in `args.path = \".env\"`".to_owned()));
        }
        let conditions = each("when", &when.args.iter().collect::<Vec<_>>(), |(name, globs)| {
            let argument = arg_path(&format!("args.{name}"), shapes.args)?;
            let is_path = paths.iter().any(|path| path.name == argument.name);
            let compile = if is_path { Patterns::for_path } else { Patterns::for_text };
            Ok(Condition { patterns: compile(globs.as_slice())?, is_path, argument })
        })?;
        Ok(Self { conditions, written: when.clone(), terms: Terms::of_override(when, shapes)? })
    }

    /// `paths` says where the paths among `args` lead.
    pub(crate) fn matches(&self, args: &Map<String, Value>, paths: &[ResolvedPath]) -> Match {
        self.conditions.iter().map(|condition| condition.matches(args, paths)).min().unwrap_or(Match::No)
    }

    /// An argument, and a path in it, that this override applies to only because of where a symbolic link leads.
    pub(crate) fn reached_by_link<'a>(
        &'a self,
        args: &Map<String, Value>,
        paths: &'a [ResolvedPath],
    ) -> Option<(&'a str, &'a ResolvedPath)> {
        if paths.iter().all(|path| path.links.is_empty()) || self.matches(args, paths) == Match::No {
            return None;
        }
        for Condition { argument, patterns, .. } in self.conditions.iter().filter(|condition| condition.is_path) {
            let values = argument.select(args).values;
            for path in paths {
                let looks_ordinary = path.links.first().is_some_and(|given| patterns.match_name(given) == Match::No);
                if looks_ordinary && patterns.may_match(path) && values.iter().any(|value| **value == path.real.path) {
                    return Some((&argument.name, path));
                }
            }
        }
        None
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
    fn matches(&self, args: &Map<String, Value>, paths: &[ResolvedPath]) -> Match {
        let mut of_path = HashMap::new();
        for path in paths.iter().filter(|_| self.is_path) {
            let best = of_path.entry(path.real.path.as_str()).or_insert(Match::No);
            *best = self.patterns.match_path(path).max(*best);
        }
        let found = self.argument.select(args);
        let each = found.values.iter().map(|value| {
            let text = scalar_text(value).unwrap_or_else(|| value.to_string());
            of_path.get(text.as_str()).copied().unwrap_or_else(|| self.patterns.match_text(&text))
        });
        let each = each.chain(found.malformed.then_some(Match::Partly));
        each.reduce(|a, b| if a == b { a } else { Match::Partly }).unwrap_or(Match::No)
    }
}
