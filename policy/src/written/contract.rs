//! A contract as it is written, in TOML or in Rust.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::effect::Effect;

/// How to read a result that is text. With none, text is JSON if it parses, and a string otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Parse {
    /// It must be JSON.
    Json,
    /// A list of its lines, less the blank ones.
    Lines,
    /// A string, even if it looks like JSON.
    Text,
}

/// The operator's description of a tool. Whatever it leaves out fails closed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Contract {
    pub(crate) effect: Effect,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) content: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) audience: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) discloses: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) ids: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) store: Option<Store>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) isolated: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) runs_code: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) labels: Vec<LabelRule>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) paths: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) returns_file: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) finds: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) idempotent: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) when: Vec<When>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) fixed: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) parse: Option<Parse>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) empty: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) returns: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) description: Option<String>,
}

fn strings<'a>(items: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    items.into_iter().map(str::to_owned).collect()
}

impl Contract {
    /// A tool that changes nothing. Its audience is still anyone until [`audience`](Self::audience) says otherwise.
    pub fn read() -> Self {
        Self { effect: Effect::Read, ..Self::default() }
    }

    /// A tool that changes or sends something.
    pub fn write() -> Self {
        Self::default()
    }

    /// A tool that touches money, deletion, credentials or access.
    pub fn critical() -> Self {
        Self { effect: Effect::Critical, ..Self::default() }
    }

    /// The arguments, or paths inside them, that may carry anyone's text: `args.body`.
    pub fn content<'a>(self, paths: impl IntoIterator<Item = &'a str>) -> Self {
        Self { content: strings(paths), ..self }
    }

    /// Who sees the call: `args.to`, `host(args.url)`, `readers(args.id)`, `anyone`. An empty list is nobody.
    pub fn audience<'a>(self, who: impl IntoIterator<Item = &'a str>) -> Self {
        Self { audience: Some(strings(who)), ..self }
    }

    /// What else the audience gets to read: an object by its id (`args.attach`), or `store(NAME)`.
    pub fn discloses<'a>(self, what: impl IntoIterator<Item = &'a str>) -> Self {
        Self { discloses: strings(what), ..self }
    }

    /// The [kind](LabelRule::kind) of id that each of these arguments takes: `("args.attach", "file")`.
    pub fn ids<'a>(self, kinds: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self { ids: kinds.into_iter().map(|(path, kind)| (path.to_owned(), kind.to_owned())).collect(), ..self }
    }

    /// The place that this tool writes or reads.
    pub fn store(self, store: impl Into<Store>) -> Self {
        Self { store: Some(store.into()), ..self }
    }

    /// Says that no other tool of its server gives back what this one is sent, or writes what it returns, except
    /// through its [`store`](Self::store).
    pub fn isolated(self) -> Self {
        Self { isolated: true, ..self }
    }

    /// Says that it runs code from files, as a test runner or a shell does. It then asks once someone untrusted has had a
    /// say in what was written to one.
    pub fn runs_code(self) -> Self {
        Self { runs_code: true, ..self }
    }

    /// The authors and readers of the result.
    pub fn labels(self, rules: impl IntoIterator<Item = LabelRule>) -> Self {
        Self { labels: rules.into_iter().collect(), ..self }
    }

    /// The arguments that are file paths, to be resolved before any rule sees them.
    pub fn paths<'a>(self, paths: impl IntoIterator<Item = &'a str>) -> Self {
        Self { paths: strings(paths), ..self }
    }

    /// Says that the result is the text of the file at its one path.
    pub fn returns_file(self) -> Self {
        Self { returns_file: true, ..self }
    }

    /// Says that the result lists the files under its one path that match the glob in this argument: `args.pattern`.
    pub fn finds(self, pattern: impl Into<String>) -> Self {
        Self { finds: Some(pattern.into()), ..self }
    }

    /// Says that doing any part of a call twice does no harm, as with staging a file.
    pub fn idempotent(self) -> Self {
        Self { idempotent: true, ..self }
    }

    /// Overrides by argument pattern. Every one that matches applies, in order.
    pub fn when(self, overrides: impl IntoIterator<Item = When>) -> Self {
        Self { when: overrides.into_iter().collect(), ..self }
    }

    /// Sets an argument, and hides it from the planner.
    pub fn fixed(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.fixed.insert(name.into(), value.into());
        self
    }

    /// How to read a result that is text.
    pub fn parse(self, parse: Parse) -> Self {
        Self { parse: Some(parse), ..self }
    }

    /// The text that means an empty list.
    pub fn empty(self, text: impl Into<String>) -> Self {
        Self { empty: Some(text.into()), ..self }
    }

    /// A schema of the result, in place of the tool's own.
    pub fn returns(self, schema: Value) -> Self {
        Self { returns: Some(schema), ..self }
    }

    /// A description, in place of the tool's own.
    pub fn description(self, text: impl Into<String>) -> Self {
        Self { description: Some(text.into()), ..self }
    }

    /// Whether the contract describes the result's text, so that a server's structured result should be passed over.
    pub fn reads_text(&self) -> bool {
        self.parse.is_some() || self.empty.is_some()
    }
}

/// A place that tools both write and read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Store {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) key: Option<String>,
}

impl Store {
    /// The whole of the store with this name.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), key: None }
    }

    /// The one entry that an argument names: `args.name`.
    pub fn key(self, argument: impl Into<String>) -> Self {
        Self { key: Some(argument.into()), ..self }
    }
}

impl From<&str> for Store {
    fn from(name: &str) -> Self {
        Self::named(name)
    }
}

/// The authors and readers of one part of a result, and of everything below it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct LabelRule {
    pub(crate) at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) authors: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) readers: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) handle: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) kind: Option<String>,
}

impl LabelRule {
    /// A rule for what a JSONPath matches: `$.emails[*]`.
    pub fn at(path: impl Into<String>) -> Self {
        Self { at: path.into(), authors: None, readers: None, handle: false, kind: None }
    }

    /// Who could have written it: `@.sender`, `user`, `system`, `anyone`.
    pub fn authors<'a>(self, who: impl IntoIterator<Item = &'a str>) -> Self {
        Self { authors: Some(strings(who)), ..self }
    }

    /// Who may read it besides the user: `@.to[*]`, `keys(@.shared_with)`, `anyone`.
    pub fn readers<'a>(self, who: impl IntoIterator<Item = &'a str>) -> Self {
        Self { readers: Some(strings(who)), ..self }
    }

    /// Marks a value that nobody but the system can affect, such as an id.
    pub fn handle(self) -> Self {
        Self { handle: true, ..self }
    }

    /// What a [handle](Self::handle) is the id of: `file`. [`Contract::ids`] says which kind an argument takes.
    pub fn kind(self, kind: impl Into<String>) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }
}

/// Keys that replace a contract's own when every named argument matches one of its globs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct When {
    pub(crate) args: BTreeMap<String, Globs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) effect: Option<Effect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) content: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) audience: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) discloses: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) store: Option<Store>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) labels: Option<Vec<LabelRule>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a glob in quotes, or a list of them")]
pub(crate) enum Globs {
    One(String),
    Many(Vec<String>),
}

impl Globs {
    pub(crate) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(glob) => std::slice::from_ref(glob),
            Self::Many(globs) => globs,
        }
    }
}

impl When {
    /// Applies when the argument `name` matches one of `globs`.
    pub fn arg<'a>(name: &str, globs: impl IntoIterator<Item = &'a str>) -> Self {
        Self::default().and(name, globs)
    }

    /// A further argument that must match.
    pub fn and<'a>(mut self, name: &str, globs: impl IntoIterator<Item = &'a str>) -> Self {
        self.args.insert(name.to_owned(), Globs::Many(strings(globs)));
        self
    }

    /// Replaces the contract's effect.
    pub fn effect(self, effect: Effect) -> Self {
        Self { effect: Some(effect), ..self }
    }

    /// Replaces [`Contract::content`].
    pub fn content<'a>(self, paths: impl IntoIterator<Item = &'a str>) -> Self {
        Self { content: Some(strings(paths)), ..self }
    }

    /// Replaces [`Contract::audience`].
    pub fn audience<'a>(self, who: impl IntoIterator<Item = &'a str>) -> Self {
        Self { audience: Some(strings(who)), ..self }
    }

    /// Replaces [`Contract::discloses`].
    pub fn discloses<'a>(self, what: impl IntoIterator<Item = &'a str>) -> Self {
        Self { discloses: Some(strings(what)), ..self }
    }

    /// Replaces [`Contract::store`].
    pub fn store(self, store: impl Into<Store>) -> Self {
        Self { store: Some(store.into()), ..self }
    }

    /// Replaces [`Contract::labels`].
    pub fn labels(self, rules: impl IntoIterator<Item = LabelRule>) -> Self {
        Self { labels: Some(rules.into_iter().collect()), ..self }
    }
}
