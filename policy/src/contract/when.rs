//! Overrides by argument pattern.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::When;
use crate::contract::compiled::{CompiledContract, ContractFault, Shapes, each};
use crate::contract::file::{Match, Patterns, ResolvedPath};
use crate::contract::party_spec::arg_path;
use crate::contract::path::{ArgPath, scalar_text};

#[derive(Debug)]
pub(crate) struct Override {
    pub(crate) conditions: Vec<Condition>,
    /// Says which keys of `compiled` were given.
    pub(crate) written: When,
    pub(crate) compiled: CompiledContract,
}

#[derive(Debug)]
pub(crate) struct Condition {
    pub(crate) argument: ArgPath,
    is_path: bool,
    pub(crate) patterns: Patterns,
}

impl Override {
    pub(crate) fn new(when: &When, shapes: Shapes, paths: &[ArgPath]) -> Result<Self, ContractFault> {
        if when.args.is_empty() || when.args.values().any(|globs| globs.as_slice().is_empty()) {
            return Err(("when".to_owned(), "give it a pattern, as in `args.path = \".env\"`".to_owned()));
        }
        let conditions = each("when", &when.args.iter().collect::<Vec<_>>(), |(name, globs)| {
            let argument = arg_path(&format!("args.{name}"), shapes.args)?;
            let is_path = paths.iter().any(|path| path.name == argument.name);
            let compile = if is_path { Patterns::for_path } else { Patterns::for_text };
            Ok(Condition { patterns: compile(globs.as_slice())?, is_path, argument })
        })?;
        Ok(Self { conditions, written: when.clone(), compiled: CompiledContract::of_override(when, shapes)? })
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

    pub(crate) fn replace(&self, compiled: &mut CompiledContract) {
        let (written, new) = (&self.written, self.compiled.clone());
        compiled.effect = written.effect.unwrap_or(compiled.effect);
        if written.content.is_some() {
            compiled.content = new.content;
        }
        if written.discloses.is_some() {
            compiled.discloses = new.discloses;
        }
        if written.labels.is_some() {
            compiled.labels = new.labels;
        }
        compiled.audience = new.audience.or(compiled.audience.take());
        compiled.store = new.store.or(compiled.store.take());
    }

    /// Makes `compiled` at least as strict as it would be with and without this override. Stores are left alone.
    pub(crate) fn tighten(&self, compiled: &mut CompiledContract) {
        let (written, new) = (&self.written, &self.compiled);
        compiled.effect = compiled.effect.max(written.effect.unwrap_or(compiled.effect));
        if written.content.is_some() {
            compiled.content.retain(|path| new.content.contains(path));
        }
        if written.labels.is_some() {
            compiled.labels.clear();
        }
        if let (Some(audience), Some(more)) = (&mut compiled.audience, &new.audience) {
            audience.extend_from_slice(more);
        }
        compiled.discloses.extend_from_slice(&new.discloses);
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
