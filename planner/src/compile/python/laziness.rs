//! Refuses a plan that could tell that its generators are not lazy.
//!
//! A generator that is stored, passed on or written with `yield` runs to its end where it is made. CPython would run it
//! bit by bit, between the steps that use its items. The two agree unless one side changes what the other reads, or
//! both have effects. A view, such as `d.keys()`, is the same case with no code of its own.

use std::collections::{HashMap, HashSet};

use bactrian_graph::{Op, Step, StepId, Var};

use super::{Compiler, Proxy};
use crate::compile::alias::view;
use crate::compile::draft::Draft;
use crate::compile::error::{Result, refuse};
use crate::compile::groups::{Group, Groups};

#[derive(Default)]
pub(super) struct Laziness {
    /// The steps that stand for a generator: the loops of an expression, or the call of a function.
    pub generators: HashSet<StepId>,
    uses: Vec<Use>,
}

struct Use {
    made: StepId,
    user: User,
    /// Whether it stands in a loop, and so could be made again.
    repeats: bool,
}

/// What runs while CPython would still be making the items.
pub(super) enum User {
    /// A loop's body.
    Body(StepId),
    /// The function that is given it.
    Function(StepId),
    /// All from this assignment to the last use of its variable.
    Variable(StepId, Var),
}

/// What some code reads and changes.
#[derive(Default)]
struct Access {
    read: HashSet<Var>,
    assigned: HashSet<Var>,
    looked_into: HashSet<Group>,
    changed: HashSet<Group>,
    /// The stored iterators that it advances.
    advanced: HashSet<Var>,
    has_effects: bool,
    /// Whether it has code of the plan's own, which could raise.
    has_own_code: bool,
}

impl Access {
    fn disturbs(&self, other: &Self) -> bool {
        !self.assigned.is_disjoint(&other.read) || !self.changed.is_disjoint(&other.looked_into)
    }
}

/// What is known of the whole plan.
struct Survey {
    parents: HashMap<StepId, StepId>,
    /// The least of the steps within each step.
    firsts: Vec<StepId>,
    last_uses: HashMap<Var, StepId>,
    /// The variables that are given anything but a new container.
    borrowers: HashSet<Var>,
    under_try: HashSet<StepId>,
}

impl Survey {
    fn new(draft: &Draft) -> Self {
        let (parents, firsts, last_uses, borrowers, under_try) = Default::default();
        let mut survey = Self { parents, firsts, last_uses, borrowers, under_try };
        for id in draft.ids() {
            let children = draft[id].step.children();
            survey.parents.extend(children.iter().map(|&child| (child, id)));
            survey.firsts.push(children.iter().map(|&child| survey.first(child)).min().unwrap_or(id));
            match &draft[id].step {
                Step::Load(var) | Step::Update { var, .. } => _ = survey.last_uses.insert(*var, id),
                Step::Assign(var, value) if !is_new(draft, *value) => _ = survey.borrowers.insert(*var),
                Step::For { var, .. } => _ = survey.borrowers.insert(*var),
                Step::Scope { parameters, .. } => survey.borrowers.extend(parameters),
                _ => {}
            }
        }
        for id in draft.ids().rev() {
            match &draft[id].step {
                step if survey.under_try.contains(&id) => {
                    survey.under_try.extend(step.children().into_iter().chain(step.invoked()))
                }
                Step::Try { body, .. } => _ = survey.under_try.insert(*body),
                _ => {}
            }
        }
        survey
    }

    fn first(&self, id: StepId) -> StepId {
        self.firsts.get(id.index()).copied().unwrap_or(id)
    }

    /// The last step that can run between an assignment and a use of its variable.
    fn end(&self, assignment: StepId, var: Var) -> Option<StepId> {
        let mut end = *self.last_uses.get(&var)?;
        loop {
            // With no parent it is in another function, which could be called at any time.
            let Some(&parent) = self.parents.get(&end) else { return Some(StepId(self.firsts.len() as u32 - 1)) };
            if self.first(parent) <= assignment {
                return Some(end);
            }
            end = parent;
        }
    }
}

fn is_new(draft: &Draft, value: StepId) -> bool {
    match &draft[value].step {
        Step::Apply(op, _) => !matches!(op, Op::Index | Op::Field(_) | Op::Get | Op::Extreme { .. }),
        step => matches!(step, Step::Literal(_)),
    }
}

impl Compiler<'_> {
    pub(super) fn note_use(&mut self, made: StepId, user: User) {
        self.laziness.uses.push(Use { made, user, repeats: self.context.in_loop || self.is_in_comprehension() });
    }

    /// Notes a function's call, and the generators and views that it is given.
    pub(super) fn note_call(&mut self, call: StepId, scope: StepId, given: Vec<StepId>, is_lazy: bool) {
        given.into_iter().for_each(|made| self.note_use(made, User::Function(scope)));
        if is_lazy {
            self.laziness.generators.insert(call);
        }
    }

    pub(super) fn check_laziness(&mut self, groups: &Groups) -> Result<()> {
        if self.laziness.uses.is_empty() {
            return Ok(());
        }
        let survey = Survey::new(&self.draft);
        for Use { made, user, repeats } in std::mem::take(&mut self.laziness.uses) {
            let (mut late, mut viewed) = (vec![], Access::default());
            self.find_late_code(made, groups, &mut late, &mut viewed);
            let maker = self.access(late, viewed, groups, &survey)?;
            let (code, takes_all) = match user {
                User::Body(body) => {
                    (vec![body], !self.draft[body].footprint.breaks && !self.draft[body].footprint.returns)
                }
                User::Function(scope) => (vec![scope], self.takes_all(scope)),
                User::Variable(assignment, var) => {
                    let end = survey.end(assignment, var).unwrap_or(assignment);
                    ((assignment.0 + 1..=end.0).map(StepId).collect(), false)
                }
            };
            let user = self.access(code, Access::default(), groups, &survey)?;
            let is_used_again = |var: &Var| repeats || survey.last_uses.get(var).is_some_and(|&last| last > made);
            let changes = !maker.assigned.is_empty() || !maker.changed.is_empty();
            let is_seen = user.has_effects || !user.assigned.is_empty() || !user.changed.is_empty();
            let fault = if user.disturbs(&maker) {
                "what this reads could change before its items are all used"
            } else if maker.has_effects && (user.has_effects || !takes_all) {
                "this generator calls tools or prints, so its items must all be taken at once"
            } else if maker.disturbs(&user) || (changes && !takes_all) {
                "this generator changes something, so its items must all be taken at once"
            } else if !maker.advanced.is_disjoint(&user.advanced)
                || (!takes_all && maker.advanced.iter().any(is_used_again))
            {
                "this advances an iterator that is also used elsewhere"
            } else if maker.has_own_code && survey.under_try.contains(&made) && (is_seen || !takes_all) {
                "this generator could raise under `try`, so its items must all be taken at once"
            } else {
                continue;
            };
            return refuse(self.draft[made].span, fault, "Use a list: wrap it in `list(...)`, or write a plain loop.");
        }
        Ok(())
    }

    /// Whether a function goes through the whole of any iterator that it is given.
    fn takes_all(&mut self, scope: StepId) -> bool {
        !self.draft.finds(vec![scope], |_, step| matches!(step, Step::Break | Step::Loop { .. }))
    }

    /// Finds the code in `made` that CPython would run only as items are taken, and the containers that it would view.
    fn find_late_code(&self, made: StepId, groups: &Groups, late: &mut Vec<StepId>, viewed: &mut Access) {
        let mut pending = vec![made];
        while let Some(id) = pending.pop() {
            let (node, is_generator) = (&self.draft[id], self.laziness.generators.contains(&id));
            match &node.step {
                Step::Invoke { scope, args, .. } if is_generator => {
                    late.push(*scope);
                    viewed.advanced.extend(args.iter().filter_map(|&arg| self.iterator_in(arg)));
                    pending.extend(args);
                }
                Step::Scope { body, locals, .. } if is_generator => {
                    viewed.assigned.extend(locals);
                    pending.push(*body);
                }
                Step::For { items, body, .. } => {
                    viewed.looked_into.insert(groups.of(*items));
                    late.push(*body);
                    pending.push(*items);
                }
                Step::Loop { body } => late.push(*body),
                Step::Update { .. } => viewed.advanced.extend(self.iterator_in(id)),
                Step::Apply(_, operands) if view(&node.step).is_some() || node.signature.is_some_and(|it| it.lazy) => {
                    let viewed_operands = operands.iter().filter(|&&operand| self.iterator_in(operand).is_none());
                    viewed.looked_into.extend(viewed_operands.map(|&operand| groups.of(operand)));
                    pending.extend(operands);
                }
                Step::Block(_) | Step::Assign(..) | Step::If { .. } => pending.extend(node.step.children()),
                Step::Apply(Op::Chain, operands) => pending.extend(operands),
                _ if id == made => _ = viewed.looked_into.insert(groups.of(id)),
                _ => {}
            }
        }
    }

    /// The stored iterator that the step reads or changes.
    fn iterator_in(&self, id: StepId) -> Option<Var> {
        let (Step::Load(var) | Step::Update { var, .. }) = self.draft[id].step else { return None };
        matches!(self.holdings.at(var, id.index()), Some(Proxy::Stored | Proxy::Endless)).then_some(var)
    }

    /// Adds what the steps do to `all`. The variables that `all` says are assigned are the steps' own.
    fn access(
        &mut self,
        mut pending: Vec<StepId>,
        mut all: Access,
        groups: &Groups,
        survey: &Survey,
    ) -> Result<Access> {
        let (mut own, mut seen, mut changes) = (std::mem::take(&mut all.assigned), HashSet::new(), vec![]);
        own.extend([self.hidden.serial, self.hidden.raised]);
        while let Some(id) = pending.pop().filter(|_| self.draft.check_bounds().is_ok()) {
            if !seen.insert(id) {
                continue;
            }
            self.draft.spend(1);
            let (step, origin) = (&self.draft[id].step, self.draft[id].origin);
            let operands = step.children().into_iter().map(|operand| groups.of(operand));
            match step {
                _ if let Some(iterator) = self.iterator_in(id) => _ = all.advanced.insert(iterator),
                Step::Load(var) => _ = all.read.insert(*var),
                Step::Assign(var, _) => _ = all.assigned.insert(*var),
                Step::Update { var, path, .. } => {
                    all.read.insert(*var);
                    changes.push((*var, path.len()));
                }
                Step::Scope { locals, .. } => own.extend(locals),
                Step::For { var, items, .. } => {
                    all.assigned.insert(*var);
                    all.looked_into.insert(groups.of(*items));
                }
                Step::If { condition, .. } => _ = all.looked_into.insert(groups.of(*condition)),
                Step::Apply(Op::List | Op::Tuple | Op::Dict | Op::IsNone, _) => {}
                Step::Apply(Op::Compute(_) | Op::Sorted { .. } | Op::Extreme { .. } | Op::In, _)
                | Step::Call { .. }
                | Step::Extract { .. }
                | Step::Choose { .. } => all.looked_into.extend(operands.flat_map(|group| groups.within(group))),
                Step::Apply(..) => all.looked_into.extend(operands),
                _ => {}
            }
            all.has_effects |=
                matches!(step, Step::Call { .. } | Step::Print(_) | Step::Follow { .. } | Step::Look { .. });
            all.has_own_code |= !origin.is_prelude && matches!(step, Step::Apply(..) | Step::Raise { .. });
            pending.extend(step.children().into_iter().chain(step.invoked()));
        }
        let is_private = |&(var, depth): &(Var, usize)| {
            depth == 0 && (own.contains(&var) || self.draft.name(var).is_none()) && !survey.borrowers.contains(&var)
        };
        all.changed
            .extend(changes.iter().filter(|it| !is_private(it)).filter_map(|&(var, depth)| groups.target(var, depth)));
        for variables in [&mut all.read, &mut all.assigned, &mut all.advanced] {
            variables.retain(|var| !own.contains(var) && self.draft.name(*var).is_some());
        }
        self.draft.check_bounds().map(|()| all)
    }
}
