//! The values that a plan's steps have in every run, as far as its literals tell.

use std::collections::HashMap;

use bactrian_engine::unlabelled::{Data, Room, apply};
use bactrian_graph::{Step, StepId, Var};
use bactrian_planner::CompiledPlan;

/// Each value that a step could have. `None` stands for those that depend on data.
pub(crate) type Candidates = Vec<Option<Data>>;

const MOST_CANDIDATES: usize = 64;
const DEEPEST: usize = 48;
/// What an operation takes from the allowance, where looking at a step takes 1.
const OPERATION_COST: usize = 20;

pub(crate) struct Constants<'p> {
    plan: &'p CompiledPlan,
    room: Room,
    /// The arguments of each call of each function.
    calls: HashMap<StepId, Vec<&'p [StepId]>>,
    known: HashMap<StepId, Candidates>,
    depth: usize,
    /// Keeps the work linear in the plan. When it is spent, only literals are known.
    allowance: usize,
}

impl<'p> Constants<'p> {
    /// `steps` are all of the plan's.
    pub fn new(plan: &'p CompiledPlan, steps: &[StepId], room: Room) -> Self {
        let mut calls = HashMap::<_, Vec<_>>::new();
        for &id in steps {
            if let Step::Invoke { scope, args, .. } = plan.step(id) {
                calls.entry(*scope).or_default().push(args.as_slice());
            }
        }
        Self { plan, room, calls, known: HashMap::new(), depth: 0, allowance: 100_000 + 20 * steps.len() }
    }

    pub fn of(&mut self, id: StepId) -> Candidates {
        if let Step::Literal(literal) = self.plan.step(id) {
            return vec![Some(literal.into())];
        }
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        if self.depth == DEEPEST || !self.spend(1) {
            return vec![None];
        }
        // What a loop finds when it comes round.
        self.known.insert(id, vec![None]);
        self.depth += 1;
        let mut found = self.work_out(id);
        self.depth -= 1;
        if found.len() > MOST_CANDIDATES {
            found.truncate(MOST_CANDIDATES - 1);
            found.push(None);
        }
        self.known.insert(id, found.clone());
        found
    }

    /// Each way to take one candidate of every operand. Past a bound, one row of unknowns stands for the rest.
    pub fn combinations(&mut self, operands: &[Candidates]) -> Vec<Candidates> {
        let count = operands.iter().map(Vec::len).fold(1, usize::saturating_mul);
        let mut rows = vec![];
        for mut number in 0..count {
            if number == MOST_CANDIDATES || (number > 0 && !self.spend(OPERATION_COST + operands.len())) {
                rows.push(vec![None; operands.len()]);
                break;
            }
            let mut row = vec![];
            for candidates in operands {
                row.push(candidates.get(number % candidates.len()).cloned().flatten());
                number /= candidates.len();
            }
            rows.push(row);
        }
        rows
    }

    fn spend(&mut self, amount: usize) -> bool {
        self.allowance = self.allowance.saturating_sub(amount);
        self.allowance > 0
    }

    fn work_out(&mut self, id: StepId) -> Candidates {
        match self.plan.step(id) {
            Step::Load(var) => self.variable(id, *var),
            Step::Block(steps) if let Some(&last) = steps.last() => self.of(last),
            Step::If { then, otherwise, .. } => [self.of(*then), self.of(*otherwise)].concat(),
            Step::Apply(op, operands) => {
                let operands: Vec<_> = operands.iter().map(|&operand| self.of(operand)).collect();
                let mut results = vec![];
                for row in self.combinations(&operands) {
                    let args: Option<Vec<_>> = row.into_iter().collect();
                    let result = args.and_then(|args| apply(op, args, self.room).ok());
                    let size = result.as_ref().map_or(0, Data::size);
                    let is_kept = self.spend(OPERATION_COST + size / 64) && size <= self.room.value_bytes;
                    results.push(result.filter(|_| is_kept));
                }
                results
            }
            _ => vec![None],
        }
    }

    fn variable(&mut self, load: StepId, var: Var) -> Candidates {
        let definitions = self.plan.definitions(load);
        let given = self.plan.imports().iter().map(|(_, var)| *var).chain(self.plan.inputs().iter().map(|it| it.var));
        let mut found = vec![];
        if definitions.is_empty() || { given }.any(|given| given == var) {
            found.push(None);
        }
        for definition in definitions {
            if !self.spend(1 + found.len() / MOST_CANDIDATES) {
                return vec![None];
            }
            match self.plan.step(definition) {
                Step::Assign(_, value) => found.extend(self.of(*value)),
                Step::For { items, .. } => {
                    for items in self.of(*items) {
                        match items {
                            Some(Data::List(list) | Data::Tuple(list)) => found.extend(list.data().cloned().map(Some)),
                            Some(Data::Set(table) | Data::Dict(table)) => {
                                found.extend(table.data().map(|(key, _)| Some(key.clone())));
                            }
                            _ => found.push(None),
                        }
                    }
                }
                Step::Scope { parameters, .. } if let Some(position) = parameters.iter().position(|&it| it == var) => {
                    for args in self.calls.get(&definition).cloned().unwrap_or_default() {
                        self.spend(1);
                        found.extend(args.get(position).map_or(vec![None], |&arg| self.of(arg)));
                    }
                }
                _ => found.push(None),
            }
        }
        found
    }
}
