//! A contract, checked against its tool's schemas and ready to apply.

use std::sync::Arc;

use crate::contract::json_shape::JsonShape;
use crate::contract::party_spec::{PartySpec, arg_path};
use crate::contract::path::{self, ArgPath, Step};
use crate::{Contract, Effect, LabelRule, Store, When};

/// The contract's key that is at fault, and why.
pub(crate) type ContractFault = (String, String);

/// `None` is the kind of the ids whose handle rule gives none.
pub(crate) type IdKind = Option<Arc<str>>;

/// The keys of a contract that `when` can replace.
#[derive(Clone, Debug)]
pub(crate) struct CompiledContract {
    pub(crate) effect: Effect,
    pub(crate) content: Vec<ArgPath>,
    /// `None` if the contract does not say.
    pub(crate) audience: Option<Vec<PartySpec>>,
    pub(crate) discloses: Vec<Disclosure>,
    pub(crate) store: Option<(String, Option<ArgPath>)>,
    pub(crate) labels: Vec<CompiledLabelRule>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Disclosure {
    Object(ArgPath),
    Store(String),
}

#[derive(Clone, Debug)]
pub(crate) struct CompiledLabelRule {
    pub(crate) at: Vec<Step>,
    pub(crate) authors: Option<Vec<PartySpec>>,
    pub(crate) readers: Option<Vec<PartySpec>>,
    /// Whether `user` is among the authors.
    pub(crate) by_user: bool,
    pub(crate) handle: bool,
    pub(crate) kind: IdKind,
}

/// The shapes that a contract's paths must fit.
#[derive(Clone, Copy)]
pub(crate) struct Shapes<'a> {
    pub(crate) args: &'a JsonShape,
    pub(crate) result: &'a JsonShape,
}

/// Compiles each entry of the contract's `key`.
pub(crate) fn each<T, U>(
    key: &str,
    entries: &[T],
    compile: impl Fn(&T) -> Result<U, String>,
) -> Result<Vec<U>, ContractFault> {
    entries.iter().map(compile).collect::<Result<_, _>>().map_err(|problem| (key.to_owned(), problem))
}

impl CompiledContract {
    pub(crate) fn new(contract: &Contract, shapes: Shapes) -> Result<Self, ContractFault> {
        let audience =
            |entries: &Vec<String>| each("audience", entries, |text| PartySpec::parse(text, shapes.args, None));
        Ok(Self {
            effect: contract.effect,
            content: each("content", &contract.content, |text| arg_path(text, shapes.args))?,
            audience: contract.audience.as_ref().map(audience).transpose()?,
            discloses: each("discloses", &contract.discloses, |text| Disclosure::parse(text, shapes.args))?,
            store: each("store", contract.store.as_slice(), |store| place(store, shapes.args))?.pop(),
            labels: each("labels", &contract.labels, |rule| CompiledLabelRule::new(rule, shapes))?,
        })
    }

    /// The keys that `when` gives. Those that it leaves out get their defaults.
    pub(crate) fn of_override(when: &When, shapes: Shapes) -> Result<Self, ContractFault> {
        let When { args: _, effect, content, audience, discloses, store, labels } = when.clone();
        let contract = Contract {
            effect: effect.unwrap_or_default(),
            content: content.unwrap_or_default(),
            audience,
            discloses: discloses.unwrap_or_default(),
            store,
            labels: labels.unwrap_or_default(),
            ..Contract::default()
        };
        Self::new(&contract, shapes).map_err(|(key, problem)| (format!("when.{key}"), problem))
    }

    pub(crate) fn has_audience(&self) -> bool {
        self.audience.as_ref().is_none_or(|specs| !specs.is_empty())
    }

    /// The paths inside the argument `name` that are content.
    pub(crate) fn content_of(&self, name: &str) -> Vec<&[Step]> {
        self.content.iter().filter(|path| path.name == name).map(|path| path.inside.as_slice()).collect()
    }

    pub(crate) fn is_all_content(&self, name: &str) -> bool {
        self.content.iter().any(|path| path.name == name && path.inside.is_empty())
    }

    /// The arguments whose objects' readers are in the audience.
    pub(crate) fn audience_ids(&self) -> impl Iterator<Item = &ArgPath> {
        let specs = self.audience.iter().flatten();
        specs.filter_map(|spec| if let PartySpec::ReadersOf(path) = spec { Some(path) } else { None })
    }

    /// The arguments whose objects the audience gets to read.
    pub(crate) fn disclosed_ids(&self) -> impl Iterator<Item = &ArgPath> {
        self.discloses.iter().filter_map(|what| if let Disclosure::Object(path) = what { Some(path) } else { None })
    }

    pub(crate) fn disclosed_store(&self) -> Option<&str> {
        self.discloses.iter().find_map(|what| if let Disclosure::Store(name) = what { Some(&**name) } else { None })
    }
}

fn place(store: &Store, args: &JsonShape) -> Result<(String, Option<ArgPath>), String> {
    if store.name.is_empty() {
        return Err("give the store a name".to_owned());
    }
    Ok((store.name.clone(), store.key.as_ref().map(|key| arg_path(key, args)).transpose()?))
}

impl Disclosure {
    fn parse(text: &str, args: &JsonShape) -> Result<Self, String> {
        match text.strip_prefix("store(").and_then(|text| text.strip_suffix(')')) {
            Some(name) => Ok(Self::Store(name.to_owned())),
            None if text.starts_with("args") => arg_path(text, args).map(Self::Object),
            None => Err(format!("cannot read `{text}`; write an id such as `args.file_id`, or `store(NAME)`")),
        }
    }
}

impl CompiledLabelRule {
    fn new(rule: &LabelRule, shapes: Shapes) -> Result<Self, String> {
        let at = path::parse("$", &rule.at)?;
        let node = shapes.result.at(&at).map_err(|problem| format!("`{}`: {problem}", rule.at))?;
        if rule.authors.as_ref().is_some_and(Vec::is_empty) {
            return Err(format!("`{}` has an empty `authors`; write `system`, or leave the key out", rule.at));
        }
        if rule.kind.is_some() && !(rule.handle && matches!(at.last(), Some(Step::Field(_)))) {
            return Err(format!(
                "`{}` has a `kind`, so it needs `handle = true` and must end in a field's name",
                rule.at
            ));
        }
        let specs = |entries: &Vec<String>| -> Result<Vec<_>, _> {
            entries.iter().map(|text| PartySpec::parse(text, shapes.args, Some(node))).collect()
        };
        let authors = rule.authors.as_ref().map(specs).transpose()?;
        Ok(Self {
            at,
            authors: authors.or_else(|| rule.handle.then(|| vec![PartySpec::Trusted])),
            readers: rule.readers.as_ref().map(specs).transpose()?,
            by_user: rule.authors.iter().flatten().any(|who| who == "user"),
            handle: rule.handle,
            kind: rule.kind.as_deref().map(Into::into),
        })
    }
}
