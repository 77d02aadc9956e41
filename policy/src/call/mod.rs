//! A call that fits its tool's schema and awaits a decision, and the facts about it that rules judge.

pub(crate) mod audience;
pub(crate) mod context;
pub(crate) mod facts;
mod forward;
mod found_file;
pub(crate) mod grant;
pub(crate) mod object;
pub(crate) mod objects;
pub(crate) mod parties;
pub(crate) mod spelling;
mod stores;

use std::sync::Arc;

use bactrian_label::DataOrigin;
use serde_json::{Map, Value};

use crate::contract::Effect;
use crate::contract::compiled::CompiledContract;
use crate::contract::file::{FileKind, Match, ResolvedPath};
use crate::contract::path::ArgPath;
use crate::error::{clip, nearest};
use crate::{Influence, InvalidCall, Label, Labelled, Node, Policy, SeenLinks, Tool};

/// A call with its real arguments, ready for [`Policy::decide`].
#[derive(Clone, derive_more::Debug)]
// The arguments are private data, so this shows none.
#[debug("Call {{ tool: {:?}, label: {:?}, .. }}", self.tool(), self.label())]
pub struct Call {
    pub(crate) policy: Policy,
    pub(crate) tool: Tool,
    /// The contract after `when`.
    pub(crate) compiled: Arc<CompiledContract>,
    pub(crate) labelled: Vec<(String, Labelled)>,
    /// Its permit shares them.
    pub(crate) args: Arc<Map<String, Value>>,
    pub(crate) control: Influence,
    pub(crate) spelled_out: bool,
    /// See [`Call::with_own_words`].
    own_words: Vec<Arc<String>>,
    /// See [`Call::on_menu`].
    on_menu: bool,
    pub(crate) disclosed_store: Option<Label>,
    /// The stores that it could run and in which someone untrusted had a say, once they have been looked up.
    pub(crate) untrusted_code: Option<Vec<(String, Label)>>,
    /// As the plan gave them, until the call is `resolved`.
    pub(crate) paths: Vec<ResolvedPath>,
    pub(crate) resolved: bool,
    /// Whether `when` leaves it open which store this call uses.
    pub(crate) ambiguous: bool,
    /// See [`Call::named`].
    pub(crate) name: Option<Arc<str>>,
    label: Label,
}

impl Policy {
    /// Checks a call against its tool's schema, and adds the `fixed` arguments.
    ///
    /// `control` is the influence of the conditions that the call runs under. `spelled_out` says that every argument is
    /// written as a literal at the call, and that the call is in no loop.
    pub fn prepare(
        &self,
        tool: &str,
        mut args: Vec<(String, Labelled)>,
        control: Influence,
        spelled_out: bool,
    ) -> Result<Call, InvalidCall> {
        let tool = self.catalogue().get(tool).ok_or_else(|| {
            let known = self.catalogue().tools().iter().map(Tool::name);
            InvalidCall(format!("there is no tool `{}`; {}", clip(tool, 80), nearest(tool, known)))
        })?;
        let mut label = Label::from(control.clone());
        for (_, value) in &mut args {
            value.unfold();
            label.absorb(&value.deep());
        }
        for (name, value) in tool.contract().iter().flat_map(|contract| &contract.fixed) {
            args.push((name.clone(), Labelled::uniform(&Label::LITERAL, value.clone())));
        }
        let json = validate(tool, &mut args).map_err(|problem| InvalidCall(format!("{}: {problem}", tool.name())))?;
        let mut paths = Vec::new();
        edit(&mut args, &tool.0.paths, |path| paths.push(ResolvedPath::from(path.clone())));
        let call = Call {
            policy: self.clone(),
            tool: tool.clone(),
            compiled: tool.0.compiled.clone(),
            labelled: args,
            args: Arc::new(json),
            control,
            spelled_out,
            own_words: Vec::new(),
            on_menu: false,
            disclosed_store: None,
            untrusted_code: None,
            resolved: paths.is_empty(),
            paths,
            ambiguous: false,
            name: None,
            label,
        };
        Ok(if call.resolved { call.settle() } else { call })
    }
}

impl Call {
    /// The tool's name, as plans write it.
    pub fn tool(&self) -> &str {
        self.tool.name()
    }

    /// What will be sent.
    pub fn args(&self) -> &Map<String, Value> {
        &self.args
    }

    /// The strings in the contract's `paths` arguments. Unless there are none, the call is denied until
    /// [`with_paths`](Self::with_paths) replaces them.
    pub fn paths(&self) -> Vec<String> {
        self.paths.iter().map(|path| path.real.path.clone()).collect()
    }

    /// What [`with_paths`](Self::with_paths) was given.
    pub fn resolved_paths(&self) -> &[ResolvedPath] {
        &self.paths
    }

    /// Whether the contract tests for this kind of file. If not, nobody need find out.
    pub fn tests_for(&self, kind: FileKind) -> bool {
        self.tool.0.overrides.iter().flat_map(|when| &when.conditions).any(|it| it.patterns.kinds.contains(&kind))
    }

    /// Replaces each of [`paths`](Self::paths), in order, by the file that it leads to.
    #[must_use]
    pub fn with_paths(mut self, resolved: Vec<impl Into<ResolvedPath>>) -> Self {
        let resolved: Vec<ResolvedPath> = resolved.into_iter().map(Into::into).collect();
        if self.resolved || resolved.len() != self.paths.len() {
            return self;
        }
        let mut paths = resolved.iter();
        edit(&mut self.labelled, &self.tool.0.paths, |path| {
            if let Some(new) = paths.next() {
                path.clone_from(&new.real.path);
            }
        });
        Self { args: Arc::new(to_json(&self.labelled)), paths: resolved, resolved: true, ..self }.settle()
    }

    /// Gives the literals that the plan writes into the arguments. Their links are the user's own.
    #[must_use]
    pub fn with_own_words(self, own_words: Vec<Arc<String>>) -> Self {
        Self { own_words, ..self }
    }

    /// Says whether the quarantine asked for the call straight from the menu of an `explore`.
    #[must_use]
    pub fn on_menu(self, on_menu: bool) -> Self {
        Self { on_menu, ..self }
    }

    /// Whether doing any part of it twice does no harm.
    pub fn is_idempotent(&self) -> bool {
        self.tool.contract().is_some_and(|contract| contract.idempotent)
    }

    /// Whether it changes or sends something. Until its paths are resolved, whether it might.
    pub fn is_effect(&self) -> bool {
        if self.resolved { self.compiled.effect != Effect::Read } else { self.tool.may_have_effect() }
    }

    /// Whether it touches money, deletion, credentials or access.
    pub fn is_critical(&self) -> bool {
        self.compiled.effect == Effect::Critical
    }

    /// The arguments that say what the call acts on: those that the plan set, and that are not content.
    pub fn sensitive_args(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.args.iter().filter(move |(name, value)| {
            !value.is_null() && !self.tool.is_fixed(name) && !self.compiled.is_all_content(name)
        })
    }

    /// The join of every argument and the control.
    pub fn label(&self) -> Label {
        self.label.clone()
    }

    /// The part of this call's result that has this id or path.
    pub(crate) fn origin(&self, part: &str) -> DataOrigin {
        DataOrigin::new(part.into(), Some(self.tool.0.name.clone()), self.name.clone())
    }

    pub(crate) fn origin_of_result(&self) -> DataOrigin {
        DataOrigin::new(self.tool.0.result_words.clone(), None, self.name.clone())
    }

    /// Applies `when`, now that the arguments are final.
    fn settle(mut self) -> Self {
        for when in &self.tool.0.overrides {
            match when.matches(&self.args, &self.paths) {
                Match::No => {}
                Match::Fully => when.replace(Arc::make_mut(&mut self.compiled)),
                Match::Partly => {
                    self.ambiguous |= when.compiled.store.is_some() && when.compiled.store != self.compiled.store;
                    when.tighten(Arc::make_mut(&mut self.compiled));
                }
            }
        }
        self
    }
}

impl SeenLinks {
    /// Notes a call, whatever comes of it. Otherwise a write and a read would make any link verbatim:
    /// `write_note(text=made_up)`, and then `print(read_note())`.
    pub fn note_call(&mut self, call: &Call) {
        self.note_arguments(&call.labelled);
    }
}

fn edit(args: &mut [(String, Labelled)], paths: &[ArgPath], mut change: impl FnMut(&mut String)) {
    for path in paths {
        for (_, value) in args.iter_mut().filter(|(name, _)| *name == path.name) {
            value.edit_text(&path.inside, &mut change);
        }
    }
}

fn to_json(args: &[(String, Labelled)]) -> Map<String, Value> {
    args.iter().map(|(name, value)| (name.clone(), value.to_json())).collect()
}

/// Returns the arguments as JSON. A null that the schema refuses counts as omitted, as `None` does in Python.
fn validate(tool: &Tool, args: &mut Vec<(String, Labelled)>) -> Result<Map<String, Value>, String> {
    let json = to_json(args);
    if json.len() < args.len() {
        return Err("an argument is given twice, or is one that the operator has fixed".to_owned());
    }
    let mut json = Value::Object(json);
    tool.0.args_shape.check_keys(&json)?;
    let validator = &tool.0.args_validator;
    if !validator.is_valid(&json) {
        let refused: Vec<_> = validator.iter_errors(&json).map(|error| error.instance_path().to_string()).collect();
        args.retain(|(name, value)| value.node != Node::Scalar(Value::Null) || !refused.contains(&format!("/{name}")));
        json = Value::Object(to_json(args));
        validator.validate(&json).map_err(|error| match error.instance_path().to_string().strip_prefix('/') {
            Some(path) => format!("`{}`: {}", clip(path, 80), clip(&error.to_string(), 300)),
            None => clip(&error.to_string(), 300),
        })?;
    }
    Ok(json.as_object_mut().map(std::mem::take).unwrap_or_default())
}
