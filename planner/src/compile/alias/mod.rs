//! Finds the changes by which a plan could tell that its values are immutable.
//!
//! A mutation rebinds one variable, where CPython would change the object under all its names. This follows which
//! variables and pending results could share an object. A mutation marks the others as outdated, and using an outdated
//! one is a *conflict*.

mod flow;
mod inert;
mod loops;
mod sharing;

use std::collections::{BTreeSet, HashMap, HashSet};

use bactrian_graph::{Handler, Mutation, Op, Step, StepId, Var};

use crate::compile::draft::Draft;
use crate::compile::error::{CompileError, Result, refuse};
use crate::compile::infer::Types;
pub(crate) use flow::changes_in_place;
pub(crate) use loops::view;
use sharing::{Holder, Sharing};

/// The name of the list that a generator function fills.
pub(crate) const YIELDED: &str = "yield";

/// The changes that have a conflict, other than the `settled` ones, whose objects are in a heap. It refuses a conflict
/// that a heap would not mend.
pub(crate) fn conflicts(
    draft: &Draft,
    root: StepId,
    types: &Types,
    settled: &HashSet<StepId>,
) -> Result<BTreeSet<StepId>> {
    let mut analysis = Analysis::new(draft, types, Some(settled));
    analysis.visit(root)?;
    Ok(&analysis.conflicts | &analysis.shared)
}

/// Refuses any conflict. Gives the variables that are outdated when the plan ends.
pub(crate) fn check(draft: &mut Draft, root: StepId, types: &Types) -> Result<BTreeSet<Var>> {
    if !could_change_a_shared_object(draft, types) {
        return Ok(BTreeSet::new());
    }
    let mut analysis = Analysis::new(draft, types, None);
    analysis.visit(root)?;
    let Analysis { now, shared, .. } = analysis;
    for id in shared {
        draft.amend(id, |node| {
            if let Step::Update { mutation: Mutation::AddAssign { shared }, .. } = &mut node.step {
                *shared = true;
            }
        });
    }
    Ok(now
        .outdated
        .into_keys()
        .filter_map(|holder| if let Holder::Var(var) = holder { Some(var) } else { None })
        .collect())
}

fn could_change_a_shared_object(draft: &Draft, types: &Types) -> bool {
    // What a comprehension fills has no other name until it is full.
    let mut own = HashSet::new();
    draft.nodes.iter().any(|node| match node.step {
        Step::Update { var, .. } => types.variable(var).height() > 0 && !own.contains(&var),
        Step::Assign(var, value) => {
            if draft.starts_a_list(var, value) {
                own.insert(var);
            }
            node.in_place && types.variable(var).height() > 0
        }
        _ => false,
    })
}

struct Analysis<'a> {
    draft: &'a Draft,
    types: &'a Types,
    now: Sharing,
    reachable: bool,
    exits: Exits,
    /// All that could be so at any point of the innermost `try`.
    raised: Option<Sharing>,
    /// Each loop in progress over keys or positions: the step that gives the container, and the key's variable.
    keyed_loops: Vec<(StepId, Var)>,
    /// The temporaries that hold what is being unpacked. Each of their items is taken just once.
    unpacked: HashSet<Var>,
    /// The variable that each temporary and parameter was read from, if any.
    copies: HashMap<Var, Option<Var>>,
    /// The `+=` steps that could meet a list with another name, where the types do not tell.
    shared: BTreeSet<StepId>,
    /// With these, conflicts are collected and not refused.
    settled: Option<&'a HashSet<StepId>>,
    conflicts: BTreeSet<StepId>,
    /// The [`inert`] functions, and those of them that have been followed.
    inert: HashSet<StepId>,
    followed: HashSet<StepId>,
    allowance: usize,
}

/// What could be so where the innermost loop and scope are left early.
#[derive(Default)]
struct Exits {
    breaks: Option<Sharing>,
    continues: Option<Sharing>,
    returns: Option<Sharing>,
    scope: Option<StepId>,
}

impl<'a> Analysis<'a> {
    fn new(draft: &'a Draft, types: &'a Types, settled: Option<&'a HashSet<StepId>>) -> Self {
        let (now, exits, raised, keyed_loops, unpacked, copies, shared, conflicts) = Default::default();
        let (reachable, allowance) = (true, 2_000_000 + 16 * draft.nodes.len());
        Self {
            draft,
            types,
            now,
            reachable,
            exits,
            raised,
            keyed_loops,
            unpacked,
            copies,
            shared,
            settled,
            conflicts,
            inert: inert::scopes(draft, types),
            followed: HashSet::new(),
            allowance,
        }
    }

    /// Runs a step. Its result stays in `Holder::Result` until it is released.
    fn visit(&mut self, id: StepId) -> Result<()> {
        self.spend(1);
        if self.allowance == 0 {
            return Err(CompileError::too_intricate(self.draft[id].span));
        }
        if !self.reachable {
            return Ok(());
        }
        self.now.forget(Holder::Result(id));
        match &self.draft[id].step {
            Step::Block(steps) if !self.draft[id].is_deep_copy => self.block(id, steps),
            Step::If { condition, then, otherwise } => {
                self.visit(*condition)?;
                self.release(*condition)?;
                let other = self.fork();
                self.pass_on(*then, id)?;
                let taken = self.leave();
                self.arrive(other);
                self.pass_on(*otherwise, id)?;
                self.arrive(taken);
                Ok(())
            }
            Step::For { var, items, body } => self.for_loop(id, *var, *items, *body),
            Step::Loop { body } => self.repeat(*body, false, |_| Ok(())),
            Step::Scope { .. } => self.scope(id, &[]),
            Step::Try { body, handlers } => self.attempt(id, *body, handlers),
            step => {
                let (operands, mut viewed) = (step.children(), vec![]);
                for &operand in &operands {
                    match loops::view(&self.draft[operand].step) {
                        Some(_) => self.watch(operand, &mut viewed)?,
                        None => self.visit(operand)?,
                    }
                }
                for container in viewed {
                    self.require_current(Holder::Iterated(container), id)?;
                    self.now.forget(Holder::Iterated(container));
                }
                operands.iter().try_for_each(|&operand| self.require_current(Holder::Result(operand), operand))?;
                if self.reachable {
                    self.simple(id, step)?;
                }
                operands.iter().for_each(|&operand| self.now.forget(Holder::Result(operand)));
                Ok(())
            }
        }
    }

    /// A step whose operands have run.
    fn simple(&mut self, id: StepId, step: &Step) -> Result<()> {
        let result = Holder::Result(id);
        match step {
            Step::Load(var) => {
                self.require_current(Holder::Var(*var), id)?;
                self.flow((Holder::Var(*var), 0), (result, 0));
            }
            Step::Assign(var, value) => {
                if changes_in_place(self.draft, self.types, id, *value) {
                    self.change(*var, 0, id);
                    self.require_current(Holder::Result(*value), *value)?;
                }
                self.now.forget(Holder::Var(*var));
                self.take((Holder::Result(*value), 0), (Holder::Var(*var), 0));
                if let Step::Apply(Op::Unpack { .. }, _) = self.draft[*value].step {
                    self.unpacked.insert(*var);
                }
                self.copies.insert(*var, self.variable_behind(*value).filter(|_| self.draft.name(*var).is_none()));
            }
            Step::Apply(op, operands) => self.operation(id, op, operands),
            Step::Update { var, path, mutation, args } => self.mutation(id, *var, path, *mutation, args)?,
            Step::Invoke { scope, .. } if self.inert.contains(scope) && !self.followed.insert(*scope) => {}
            Step::Invoke { scope, args, .. } if !self.draft[*scope].is_deep_level => {
                self.scope(*scope, args)?;
                self.take((Holder::Result(*scope), 0), (result, 0));
                self.now.forget(Holder::Result(*scope));
            }
            Step::Choose { options, .. } => self.flow((Holder::Result(*options), 1), (result, 0)),
            Step::Return(value) => {
                if let Some(scope) = self.exits.scope {
                    self.take((Holder::Result(*value), 0), (Holder::Result(scope), 0));
                }
                self.now.forget(Holder::Result(*value));
                self.exit(|exits| &mut exits.returns);
            }
            Step::Break => self.exit(|exits| &mut exits.breaks),
            Step::Continue => self.exit(|exits| &mut exits.continues),
            Step::Raise { value, .. } => {
                if let Step::Apply(Op::Exception(_), _) = self.draft[*value].step {
                    self.take((Holder::Result(*value), 0), (Holder::Raised, 0));
                }
                self.leave();
            }
            _ => {}
        }
        Ok(())
    }

    fn block(&mut self, id: StepId, steps: &[StepId]) -> Result<()> {
        let Some((last, others)) = steps.split_last() else { return Ok(()) };
        for &step in others {
            self.visit(step)?;
            self.now.forget(Holder::Result(step));
        }
        self.pass_on(*last, id)?;
        for &step in others {
            if let Step::Assign(var, _) = self.draft[step].step
                && self.draft.name(var).is_none()
            {
                self.now.forget(Holder::Var(var));
            }
        }
        Ok(())
    }

    /// Runs a step whose result becomes another's.
    fn pass_on(&mut self, step: StepId, to: StepId) -> Result<()> {
        self.visit(step)?;
        self.take((Holder::Result(step), 0), (Holder::Result(to), 0));
        self.release(step)
    }

    fn release(&mut self, step: StepId) -> Result<()> {
        self.require_current(Holder::Result(step), step)?;
        self.now.forget(Holder::Result(step));
        Ok(())
    }

    fn scope(&mut self, id: StepId, args: &[StepId]) -> Result<()> {
        let Step::Scope { parameters, locals, body } = &self.draft[id].step else { return Ok(()) };
        self.spend(locals.len());
        locals
            .iter()
            .map(|&local| Holder::Var(local))
            .chain([Holder::Result(id)])
            .for_each(|holder| self.now.forget(holder));
        for (&parameter, &arg) in parameters.iter().zip(args) {
            self.take((Holder::Result(arg), 0), (Holder::Var(parameter), 0));
            self.now.forget(Holder::Result(arg));
            let kept = |&source: &Var| [parameter, source].iter().all(|var| !self.draft[*body].footprint.changes(*var));
            self.copies.insert(parameter, self.variable_behind(arg).filter(kept));
        }
        let outer = std::mem::replace(&mut self.exits, Exits { scope: Some(id), ..Exits::default() });
        self.pass_on(*body, id)?;
        let returned = std::mem::replace(&mut self.exits, outer).returns;
        self.arrive(returned);
        locals.iter().for_each(|&local| self.now.forget(Holder::Var(local)));
        Ok(())
    }

    fn attempt(&mut self, id: StepId, body: StepId, handlers: &[Handler]) -> Result<()> {
        let Some(start) = self.fork() else { return Ok(()) };
        let outer = self.raised.replace(start.clone());
        self.pass_on(body, id)?;
        let mut raised = std::mem::replace(&mut self.raised, outer).unwrap_or_default();
        raised.unwind_to(&start);
        if let Some(outer) = &mut self.raised {
            outer.join(&raised);
        }
        for handler in handlers {
            let so_far = self.leave();
            self.spend(raised.size() + 1);
            self.arrive(Some(raised.clone()));
            let caught = Holder::Var(handler.var);
            self.now.forget(caught);
            self.require_current(Holder::Raised, handler.body)?;
            self.take((Holder::Raised, 0), (caught, 0));
            self.now.forget(Holder::Raised);
            self.pass_on(handler.body, id)?;
            self.now.forget(caught);
            self.arrive(so_far);
        }
        Ok(())
    }

    fn spend(&mut self, amount: usize) {
        self.allowance = self.allowance.saturating_sub(amount);
    }

    /// A copy of what could be so here, unless control cannot be here.
    fn fork(&mut self) -> Option<Sharing> {
        self.spend(self.now.size());
        self.reachable.then(|| self.now.clone())
    }

    /// Control goes elsewhere.
    fn leave(&mut self) -> Option<Sharing> {
        let now = std::mem::take(&mut self.now);
        std::mem::take(&mut self.reachable).then_some(now)
    }

    /// Control also gets here from elsewhere.
    fn arrive(&mut self, from: Option<Sharing>) {
        let Some(from) = from else { return };
        if std::mem::replace(&mut self.reachable, true) {
            self.spend(from.size());
            self.now.join(&from);
        } else {
            self.now = from;
        }
    }

    fn exit(&mut self, by: fn(&mut Exits) -> &mut Option<Sharing>) {
        let earlier = by(&mut self.exits).take();
        self.arrive(earlier);
        *by(&mut self.exits) = self.leave();
    }

    /// Whether the plan has CPython's meaning if the holder has a reference to the object that is changed. An
    /// exception has only its text, and CPython would have handed on what a generator yields before the change.
    fn can_refer(&self, holder: Holder) -> bool {
        match holder {
            Holder::Raised => false,
            Holder::Var(var) => self.draft.name(var) != Some(YIELDED) && !self.types.variable(var).is("Exception"),
            Holder::Result(_) | Holder::Iterated(_) => true,
        }
    }

    fn require_current(&mut self, holder: Holder, user: StepId) -> Result<()> {
        let Some(&cause) = self.now.outdated.get(&holder) else { return Ok(()) };
        // A loop that plainly changes its own container is most likely a slip.
        let is_slip = match (holder, &self.draft[cause].step) {
            (Holder::Iterated(items), Step::Update { var, path, .. }) => {
                path.is_empty() && self.draft[items].step == Step::Load(*var) && !self.draft[cause].origin.is_guarded
            }
            _ => false,
        };
        if self.settled.is_some() && self.can_refer(holder) && !is_slip {
            self.conflicts.insert(cause);
            return Ok(());
        }
        let changed = match self.draft[cause].step {
            Step::Update { var, .. } | Step::Assign(var, _) => self.draft.name(var),
            _ => None,
        };
        let subject = changed.map_or("this value".to_owned(), |name| format!("`{name}`"));
        let read = if let Holder::Var(var) = holder { self.draft.name(var) } else { None };
        let copy = "Change a copy (`list(x)` or `dict(x)`), build a new value, or make the change through one name \
                    only, as in `rows[i][\"key\"] = value` or `d.setdefault(key, []).append(item)`. A function \
                    should return what it changes.";
        let (message, help) = match (holder, read) {
            (Holder::Iterated(_), _) => {
                (format!("{subject} is changed while a loop goes over it"), "Loop over a copy: wrap it in `list(...)`.")
            }
            (_, Some(YIELDED)) => (
                format!("{subject} is changed after it is yielded"),
                "Yield a copy, or start anew, as in `batch = []`.",
            ),
            (_, Some(read))
                if Some(read) == changed && matches!(self.draft[user].step, Step::Load(_) | Step::Update { .. }) =>
            {
                (
                    format!("{subject} could hold the changed value in more than one place"),
                    "Make each item anew, as in `[[] for _ in range(n)]`, or build a new value in place of changing this.",
                )
            }
            (_, Some(read)) => {
                (format!("changing {subject} could also change `{read}`, which is used afterwards"), copy)
            }
            (_, None) => (format!("changing {subject} could also change a value that is still in use"), copy),
        };
        refuse(self.draft[cause].span, message, help)
    }
}
