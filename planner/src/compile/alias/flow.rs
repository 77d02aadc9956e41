//! How operations and mutations move objects from one holder to another.

use bactrian_graph::{Function, Mutation, Op, Step, StepId, Var};

use super::Analysis;
use super::sharing::{DEEPEST, Depth, Holder, Link};
use crate::compile::draft::Draft;
use crate::compile::error::Result;
use crate::compile::infer::Types;

/// The objects at one depth of a holder.
type Level = (Holder, Depth);

fn level(depth: usize) -> Depth {
    Depth::try_from(depth).unwrap_or(DEEPEST).min(DEEPEST)
}

/// Whether the step stores the result of an operator that CPython would have applied in place.
pub(crate) fn changes_in_place(draft: &Draft, types: &Types, id: StepId, value: StepId) -> bool {
    let containers = match draft[value].step {
        Step::Apply(Op::Multiply, _) => ["list"].as_slice(),
        Step::Apply(Op::Or | Op::And | Op::Xor | Op::Subtract, _) => &["set", "dict"],
        _ => &[],
    };
    draft[id].in_place && containers.iter().any(|class| types.of(value).could_be(class))
}

impl Analysis<'_> {
    /// Whether anything mutable could lie at this depth of the holder, or below it.
    fn could_matter(&self, (holder, depth): Level) -> bool {
        let ty = match holder {
            Holder::Var(var) => self.types.variable(var),
            Holder::Iterated(step) => return depth == 0 && self.types.of(step).height() > 0,
            Holder::Result(step) => match self.draft[step].step {
                Step::For { items, .. } => self.types.of(items),
                _ => self.types.of(step),
            },
            Holder::Raised => return true,
        };
        // An exception is immutable, but may hold its argument.
        depth < ty.height() || ty.kinds().iter().any(|kind| kind.class() == "Exception")
    }

    fn link(&mut self, (holder, depth): Level, (other, other_depth): Level) {
        self.spend(1);
        // Nothing holds itself, so a link between a value and its own parts says nothing.
        let circular = holder == other && (depth == 0 || other_depth == 0);
        if !circular && self.could_matter((holder, depth)) && self.could_matter((other, other_depth)) {
            let link = Link { holder, depth: depth.min(DEEPEST), other, other_depth: other_depth.min(DEEPEST) };
            self.now.link(link);
            self.raised.iter_mut().for_each(|raised| raised.link(link));
        }
    }

    /// The objects at one level come to be at another as well.
    pub(super) fn flow(&mut self, from: Level, to: Level) {
        self.take(from, to);
        self.link(from, to);
    }

    /// The objects at one level move to another, and their holder gives none of them out again.
    pub(super) fn take(&mut self, (source, from): Level, (target, to): Level) {
        if !self.could_matter((source, from)) {
            return;
        }
        // Where an object at this depth of the source ends up, and how far within it the moved ones lie.
        let moved = |depth: Depth| {
            let at = to + depth.saturating_sub(from);
            let depths = at.min(DEEPEST)..=if depth == DEEPEST { DEEPEST } else { at.min(DEEPEST) };
            depths.map(move |at| (at, from.saturating_sub(depth)))
        };
        for link in self.now.links(source).collect::<Vec<_>>() {
            for (depth, within) in moved(link.depth) {
                self.link((target, depth), (link.other, link.other_depth + within));
                if link.other == source {
                    moved(link.other_depth).for_each(|(other, _)| self.link((target, depth), (target, other)));
                }
            }
        }
    }

    pub(super) fn operation(&mut self, id: StepId, op: &Op, operands: &[StepId]) {
        let result = Holder::Result(id);
        for (position, &operand) in operands.iter().enumerate() {
            let source = Holder::Result(operand);
            // Each is a depth in the operand, and the depth in the result at which its objects could be.
            let moves: &[(Depth, Depth)] = match (op, position) {
                (Op::Index, 0) if let Some(parts) = self.unpacking(operand) => {
                    self.now.forget(source);
                    return self.take((Holder::Var(parts), 1), (result, 0));
                }
                (Op::List | Op::Tuple | Op::Dict | Op::Construct(_) | Op::Exception(_), _) => &[(0, 1)],
                (Op::Chain | Op::ToTuple | Op::Copy | Op::Mark(_) | Op::Add | Op::Or, _) => &[(1, 1)],
                (Op::Slice | Op::Values | Op::Reversed | Op::Sorted { keyed: false }, 0) => &[(1, 1)],
                (Op::Unpack { star: None, .. }, _) => &[(1, 1)],
                (Op::Unpack { .. }, _) => &[(1, 1), (1, 2)],
                // The second time finds the first, so the result is known to hold each object more than once.
                (Op::Multiply, _) => &[(1, 1), (1, 1)],
                (Op::ToDict, _) => self.entry_depths(operand),
                (Op::Index | Op::Field(_) | Op::Get | Op::Extreme { keyed: false, .. }, 0) => &[(1, 0)],
                (Op::Get, 2) | (Op::Extreme { .. }, 1) => &[(0, 0)],
                (Op::Extreme { .. }, 0) => &[(2, 0)],
                (Op::Sorted { .. }, 0) => &[(2, 1)],
                (Op::Items | Op::Enumerate | Op::Zip, _) => &[(1, 2)],
                (Op::Compute(Function::FromKeys), 1) => &[(0, 1), (0, 1)],
                (Op::Compute(Function::Sum), 0) => &[(2, 1)],
                (Op::Compute(Function::Sum), 1) => &[(0, 0)],
                (Op::Compute(Function::Groups | Function::GroupDict), 1) => &[(0, 1), (0, 1)],
                _ => &[],
            };
            let repeats = matches!(moves, [first, second] if first == second);
            for &(from, to) in moves {
                if repeats { self.flow((source, from), (result, to)) } else { self.take((source, from), (result, to)) }
            }
        }
    }

    fn unpacking(&self, step: StepId) -> Option<Var> {
        match self.draft[step].step {
            Step::Load(var) if self.unpacked.contains(&var) => Some(var),
            _ => None,
        }
    }

    /// Where the values lie in what a dict is made from: another dict, or pairs.
    fn entry_depths(&self, operand: StepId) -> &'static [(Depth, Depth)] {
        let ty = self.types.of(operand);
        match (ty.is("dict"), ty.could_be("dict")) {
            (true, _) => &[(1, 1)],
            (_, true) => &[(1, 1), (2, 1)],
            (_, false) => &[(2, 1)],
        }
    }

    /// Marks whatever else could hold the object at this depth of the variable.
    pub(super) fn change(&mut self, var: Var, depth: usize, cause: StepId) {
        for holder in self.others(var, depth) {
            self.outdate(holder, cause);
        }
    }

    fn outdate(&mut self, holder: Holder, cause: StepId) {
        if self.settled.is_some_and(|settled| settled.contains(&cause)) && self.can_refer(holder) {
            return;
        }
        for sharing in [&mut self.now].into_iter().chain(&mut self.raised) {
            sharing.outdated.entry(holder).or_insert(cause);
        }
    }

    fn others(&mut self, var: Var, depth: usize) -> Vec<Holder> {
        let depth = level(depth);
        let reaching = self.now.links(Holder::Var(var)).take_while(|link| link.depth <= depth);
        let affected = reaching.filter(|link| !matches!(link.other, Holder::Iterated(_)) || link.depth == depth);
        let others: Vec<_> = affected.map(|link| link.other).collect();
        self.spend(others.len());
        others
    }

    pub(super) fn mutation(
        &mut self,
        id: StepId,
        var: Var,
        path: &[StepId],
        mutation: Mutation,
        args: &[StepId],
    ) -> Result<()> {
        let (holder, depth) = (Holder::Var(var), path.len());
        self.require_current(holder, id)?;
        let Some(&value) = args.last() else {
            self.change(var, depth, id);
            self.take((holder, level(depth + 1)), (Holder::Result(id), 0));
            return Ok(());
        };
        match mutation {
            Mutation::AddAssign { .. } => self.add_assign(id, var, path, value),
            Mutation::SetItem | Mutation::SetDefault => {
                if changes_in_place(self.draft, self.types, id, value) {
                    self.change(var, depth + 1, id);
                }
                self.set_item(id, var, depth, args.first());
            }
            _ => self.change(var, depth, id),
        }
        let (source, inside) = (Holder::Result(value), (holder, level(depth + 1)));
        if matches!(mutation, Mutation::Extend | Mutation::AddAssign { .. } | Mutation::Update) {
            // Its items are copied first, so the argument may be the target, but it must not hold the target.
            let holds = |link: Link| link.other_depth <= level(depth) && link.depth + level(depth) > link.other_depth;
            if self.now.links(source).filter(|link| link.other == holder).any(holds) {
                self.outdate(source, id);
                self.require_current(source, value)?;
            }
        }
        match mutation {
            Mutation::Append | Mutation::Insert | Mutation::SetItem | Mutation::SetDefault => {
                self.require_current(source, value)?;
                self.take((source, 0), inside);
            }
            Mutation::Extend | Mutation::AddAssign { .. } => self.take((source, 1), inside),
            Mutation::Update => {
                self.entry_depths(value).iter().for_each(|&(from, _)| self.take((source, from), inside))
            }
            Mutation::Pop if args.len() == 2 => self.take((source, 0), (Holder::Result(id), 0)),
            _ => {}
        }
        if matches!(mutation, Mutation::Pop | Mutation::SetDefault) {
            self.flow(inside, (Holder::Result(id), 0));
        }
        Ok(())
    }

    fn set_item(&mut self, id: StepId, var: Var, depth: usize, key: Option<&StepId>) {
        for holder in self.others(var, depth) {
            if !key.is_some_and(|&key| depth == 0 && self.is_at_key(holder, var, key)) {
                self.outdate(holder, id);
            }
        }
    }

    fn add_assign(&mut self, id: StepId, var: Var, path: &[StepId], value: StepId) {
        let (target, added) = (self.types.target(var, path.len()), self.types.of(value));
        if target.could_be("list") && added.items().is_some() {
            if target.is("list") || added.is("list") {
                self.change(var, path.len(), id);
            } else if !self.settled.is_some_and(|settled| settled.contains(&id))
                && self.others(var, path.len()).iter().any(|&other| other != Holder::Result(value))
            {
                self.shared.insert(id);
            }
        }
        if let Some((key, outer)) = path.split_last() {
            self.set_item(id, var, outer.len(), Some(key));
        }
    }
}
