//! What one lowering of a plan tells the next: the classes that each expression's value could have.
//!
//! `cart.add(item)` could be a set's method or one of the plan's. So a plan with classes is lowered until no expression
//! gains a class, and each use then tests for the few classes that it could meet.

use std::collections::{BTreeSet, HashMap};

use bactrian_graph::{Family, Op, Step, StepId};
use ruff_python_ast::Expr;
use ruff_text_size::{Ranged, TextRange};

use super::Compiler;
use super::assignment::Target;
use crate::compile::error::{Result, refuse};
use crate::compile::groups::Groups;

/// An expression, whether it is in the prelude, and what is asked of it.
type Key = (TextRange, bool, Question);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    Class,
    Contents,
    /// As `Class`, of what lies so many containers down.
    AtDepth(usize),
    /// As `Class`, of a value that must be a function.
    Function,
}

#[derive(Default)]
pub(super) struct Learnt<'a> {
    /// Whether the plan makes any instance. Until it does, nothing is asked.
    pub has_classes: bool,
    classes: HashMap<Key, BTreeSet<String>>,
    /// The code that belongs to a class, by its id: a function, a `defaultdict`'s factory or a `deque`'s bound.
    pub code: HashMap<String, Code<'a>>,
    /// The classes that `isinstance` or `match` tests for.
    pub tested: BTreeSet<&'a str>,
    /// Whether this lowering has found anything new.
    pub has_grown: bool,
}

/// An expression, and the function in which it stands.
#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub expr: &'a Expr,
    pub function: Option<TextRange>,
}

/// A question about a step's value.
pub(super) struct Probe {
    key: Key,
    step: StepId,
}

impl<'a> Compiler<'a> {
    /// The ids of the classes that the expression's value could have, as far as is known. `step` gives that value.
    pub(super) fn classes_of(&mut self, expr: impl Ranged, step: StepId) -> Vec<String> {
        self.ask(expr.range(), step, Question::Class)
    }

    /// Likewise, for the value in a place.
    pub(super) fn classes_at(&mut self, expr: impl Ranged, place: &Target) -> Vec<String> {
        if !self.learnt.has_classes {
            return vec![];
        }
        let step = self.read(place);
        self.classes_of(expr, step)
    }

    /// Likewise, for all that the value could hold.
    pub(super) fn classes_below(&mut self, expr: impl Ranged, step: StepId) -> Vec<String> {
        self.ask(expr.range(), step, Question::Contents)
    }

    /// Likewise, for the value itself at depth 0, for its items at depth 1, and so on.
    pub(super) fn classes_at_depth(&mut self, expr: impl Ranged, step: StepId, depth: usize) -> Vec<String> {
        self.ask(expr.range(), step, Question::AtDepth(depth))
    }

    /// Likewise, for a value that is called.
    pub(super) fn functions_of(&mut self, expr: &Expr, step: StepId) -> Vec<String> {
        self.ask(expr.range(), step, Question::Function).into_iter().filter(|id| id.starts_with(FUNCTION)).collect()
    }

    fn ask(&mut self, range: TextRange, step: StepId, question: Question) -> Vec<String> {
        // A literal has no class, and may be taken out of the draft again.
        if self.draft.literal(step).is_some() {
            return vec![];
        }
        // The prelude's functions are lowered only once, for all their callers.
        let key = (range, self.draft.origin.is_prelude, question);
        self.probes.push(Probe { key, step });
        self.learnt.classes.get(&key).into_iter().flatten().cloned().collect()
    }

    /// Notes the code of a class, and gives the class's id.
    pub(super) fn note_code(&mut self, kind: &str, expr: &'a Expr) -> String {
        let id = format!("{kind} {:?}", expr.range());
        let function = self.enclosing_function();
        self.learnt.code.entry(id.clone()).or_insert(Code { expr, function });
        id
    }

    /// Lowers something with a class's code, where that stands.
    pub(super) fn with_code<T>(&mut self, id: &str, lower: impl FnOnce(&mut Self, &'a Expr) -> Result<T>) -> Result<T> {
        let code = self.learnt.code.get(id).copied();
        let Some((expr, frame)) = code.and_then(|code| Some((code.expr, self.frame_of(code.function)?))) else {
            return self.refuse("this uses a function's variables outside that function", OUTLIVES);
        };
        self.in_frame(frame, |c| lower(c, expr))
    }

    /// Answers the questions, and says whether the plan must be lowered again.
    pub(super) fn learn(&mut self, groups: &Groups) -> bool {
        self.learnt.has_grown |= groups.has_classes() && !std::mem::replace(&mut self.learnt.has_classes, true);
        for probe in &self.probes {
            let asked = match probe.key.2 {
                Question::Contents => {
                    groups.inside(groups.of(probe.step)).into_iter().flat_map(|it| groups.within(it)).collect()
                }
                Question::AtDepth(0) | Question::Class | Question::Function => vec![groups.of(probe.step)],
                // The groups of a tree lie inside each other for ever. This stops at the first that comes round again.
                Question::AtDepth(depth) => {
                    Vec::from_iter(groups.within(groups.of(probe.step)).nth(depth - 1).and_then(|it| groups.inside(it)))
                }
            };
            for class in asked.into_iter().flat_map(|group| groups.classes(group)) {
                self.learnt.has_grown |= self.learnt.classes.entry(probe.key).or_default().insert(class.clone());
            }
        }
        std::mem::take(&mut self.learnt.has_grown)
    }

    /// Refuses a call of what is no function, and a function that could outlive the variables that it uses.
    pub(super) fn check_functions(&mut self, groups: &Groups) -> Result<()> {
        for probe in self
            .probes
            .iter()
            .filter(|probe| probe.key.2 == Question::Function && !self.draft[probe.step].origin.is_guarded)
        {
            if !groups.classes(groups.of(probe.step)).any(|id| id.starts_with(FUNCTION)) {
                let help =
                    "Call a tool or a function by its name. If a variable hides one, give the variable another name.";
                return refuse(self.draft[probe.step].span, "this value is no function, and cannot be called", help);
            }
        }
        let is_function = |id: &StepId| matches!(&self.draft[*id].step, Step::Apply(Op::Mark(class), _) if class.traits.family == Family::Opaque);
        for node in &self.draft.nodes {
            if let step @ (Step::Apply(Op::Compute(_), _) | Step::Call { .. }) = &node.step
                && let Some(function) = step.children().into_iter().find(is_function)
            {
                return refuse(self.draft[function].span, "this function is not called", "Add `(...)` after it.");
            }
        }
        let globals: Vec<_> = self.locals().into_iter().map(|var| groups.of_variable(var)).collect();
        for (id, code) in self.learnt.code.iter().filter(|(_, code)| code.function.is_some()) {
            let scopes = self.scopes_of(code.function);
            let parameters = scopes.iter().flat_map(|&scope| self.parameters_of(scope));
            let outer =
                scopes.iter().map(|&scope| groups.of(scope)).chain(parameters.map(|var| groups.of_variable(var)));
            let mut reached = outer.chain(globals.iter().copied()).flat_map(|group| groups.within(group));
            if reached.any(|group| groups.classes(group).any(|class| class == id)) {
                return refuse(code.expr.range(), "this could outlive the function whose variables it uses", OUTLIVES);
            }
        }
        Ok(())
    }
}

/// How the id of a function's class starts.
pub(super) const FUNCTION: &str = "#function";
pub(crate) const OUTLIVES: &str = "Define it at the top of the plan, and give it what it needs as arguments.";
