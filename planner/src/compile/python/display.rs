//! The text of a value in which the plan's own `__str__` or `__repr__` has a part.
//!
//! Each place that prints has its own loops over containers. With one function for all places, everything that is ever
//! printed would fall into one of the `Groups`, and every `__repr__` would seem to call every other.

use std::rc::Rc;

use bactrian_graph::{Function, Op, StepId, Var};
use ruff_python_ast::Stmt;
use ruff_text_size::TextRange;

use super::Compiler;
use super::arguments::Arg;
use super::class::{Member, NamedType};
use crate::compile::error::{CompileError, Result};

pub(super) const PRINTING: [&str; 2] = ["__repr__", "__str__"];
/// How many lists, tuples and dicts deep such an instance can lie. Printing a deeper one stops the run.
const DEEPEST: usize = 4;

/// The classes that a value could have, then those that its items could have, and so on.
type Levels<'a> = [Vec<Rc<NamedType<'a>>>];

/// Where a plan grows too large inside such a method, the usual advice to shorten it would not help.
pub(crate) fn with_fitting_help(error: CompileError, plan: &[Stmt]) -> CompileError {
    let members = plan.iter().filter_map(Stmt::as_class_def_stmt).flat_map(|class| &class.body);
    let mut printing = members.filter_map(Stmt::as_function_def_stmt).filter(|it| PRINTING.contains(&it.name.as_str()));
    match printing.find(|method| std::ops::Range::<usize>::from(method.range).contains(&error.span().start)) {
        Some(method) if error.is_of_size() => CompileError::new(
            method.name.range,
            "the plan's `__repr__` and `__str__` methods could call each other in too many ways",
            "In each class, give the method another name, such as `describe`, and call it by that.",
        ),
        _ => error,
    }
}

impl<'a> Compiler<'a> {
    /// The value, or its text if the plan's own methods have a part in that. With `is_repr` it is always text.
    pub(super) fn shown(&mut self, at: TextRange, value: StepId, is_repr: bool) -> Result<StepId> {
        if self.classes.iter().all(|class| !class.traits.has_str && !class.traits.has_repr) {
            return Ok(if is_repr { self.draft.compute(Function::Repr, [value]) } else { value });
        }
        let mut levels = vec![];
        for depth in 0..=DEEPEST {
            let ids = self.classes_at_depth(at, value, depth);
            levels.push(self.own_classes(&ids));
        }
        self.text_of(value, &levels, is_repr)
    }

    fn text_of(&mut self, value: StepId, levels: &Levels<'a>, is_repr: bool) -> Result<StepId> {
        let Some((classes, inner)) = levels.split_first() else { return Ok(value) };
        let mut steps = vec![];
        let value = self.draft.hold(value, &mut steps);
        let mut result = if is_repr { self.draft.compute(Function::Repr, [value]) } else { self.draft.step(value) };
        if inner.iter().flatten().any(|class| class.traits.has_repr) {
            let whole = self.guarded(|c| c.text_of_container(value, inner))?;
            self.draft.note_level(whole);
            let is_container = self.draft.is_instance(value, &["=list", "=tuple", "=dict"]);
            result = self.text_if(is_container, whole, result);
        }
        for class in classes {
            let method = class.members.get("__str__").filter(|_| !is_repr).or(class.members.get("__repr__"));
            let is_exception = class.error.is_some() && !is_repr && !class.traits.has_str;
            if let Some(&Member::Method(function)) = method.filter(|_| !is_exception) {
                let instance = self.draft.step(value);
                let (own, is_it) = (self.invoke_on(function, &[], instance)?, self.is_exactly(value.into(), class));
                result = self.text_if(is_it, own, result);
            }
        }
        Ok(self.draft.after(steps, result))
    }

    /// `otherwise` may be the value itself. The `str` keeps it out of the group of a function's results, which all places share.
    fn text_if(&mut self, test: StepId, text: StepId, otherwise: StepId) -> StepId {
        let text = self.draft.compute(Function::Str, [text]);
        self.draft.branch(test, text, otherwise)
    }

    fn text_of_container(&mut self, container: Var, inner: &Levels<'a>) -> Result<StepId> {
        let values = self.draft.apply(Op::Values, [container]);
        let keys = self.draft.step(container);
        let keys_and_values = self.draft.apply(Op::Chain, [keys, values]);
        let is_dict = self.draft.is_instance(container, &["#dict"]);
        let items = self.draft.branch(is_dict, keys_and_values, container);

        let items = self.each_of(items);
        let item = self.draft.step(items.item());
        let part = self.text_of(item, inner, true)?;
        let (kind, parts) = (self.draft.compute(Function::ClassName, [container]), self.gather(items, part.into()));

        let mut steps = vec![];
        let args = [kind, parts].map(|arg| Arg::Held(self.draft.hold(arg, &mut steps)));
        self.helper("_bracket", &args).map(|text| self.draft.after(steps, text))
    }
}
