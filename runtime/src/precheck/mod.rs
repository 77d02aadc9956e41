//! Refuses a plan with a pattern, a format or a zone that the library is sure to fail on, before anything is sent.
//!
//! The compiler cannot name the library, so this is a pass of its own, in which the library itself tries each one.

mod constants;

use std::collections::{HashMap, HashSet};

use bactrian_engine::Fault;
use bactrian_engine::unlabelled::{Data, Room, field_pattern, probe, sample, spec_operands};
use bactrian_graph::{Constraint, Exception, FieldType, Function, Op, Step, StepId};
use bactrian_planner::{CompileError, CompiledPlan};

use self::constants::{Candidates, Constants};
use crate::Limits;

/// Enough for any pattern or format.
const LARGEST_VALUE: usize = 64 << 10;

pub(crate) fn precheck(plan: &CompiledPlan) -> Result<(), CompileError> {
    let steps = reachable(plan, vec![plan.root()]);
    let mut room = Room::new(&Limits::default());
    room.value_bytes = LARGEST_VALUE;
    let mut check = Precheck { plan, room, constants: Constants::new(plan, &steps, room) };
    let mut guarded = HashMap::new();
    for &id in &steps {
        let fault = match plan.step(id) {
            Step::Apply(Op::Compute(function), operands) => check.call(*function, operands),
            Step::Apply(Op::Construct(class), _) => class.fields.iter().find_map(|field| bad_pattern(&field.ty)),
            _ => None,
        };
        match fault {
            Some(Fault::Fatal(message)) => {
                let (what, instead) = message.rsplit_once("; ").unwrap_or((&message, "leave it out"));
                return Err(plan.refusal(id, what, format!("Instead, {instead}.")));
            }
            Some(Fault::Raise(kind, message))
                if !guarded.entry(kind).or_insert_with(|| caught(plan, &steps, kind)).contains(&id) =>
            {
                let help = "Correct the pattern, the format or the zone's name.";
                return Err(plan.refusal(id, format!("this always raises {kind}: {message}"), help));
            }
            _ => {}
        }
    }
    Ok(())
}

struct Precheck<'p> {
    plan: &'p CompiledPlan,
    room: Room,
    constants: Constants<'p>,
}

impl Precheck<'_> {
    /// What the library cannot run counts for any of an operand's candidates. An exception must come from all of them,
    /// since one may be a placeholder that an `if` keeps from the call.
    fn call(&mut self, function: Function, operands: &[StepId]) -> Option<Fault> {
        let specs = spec_operands(function);
        if specs.is_empty() || (function == Function::Modulo && !self.plan.could_be(*operands.first()?, "str")) {
            return None;
        }
        let mut candidates = vec![];
        for (position, &operand) in operands.iter().enumerate() {
            candidates.push(if specs.contains(&position) { self.constants.of(operand) } else { vec![None] });
        }
        let rows = self.constants.combinations(&candidates);
        let faults: Vec<_> = rows.into_iter().map(|row| self.try_samples(function, operands, row)).collect();
        faults.iter().flatten().find(|fault| matches!(fault, Fault::Fatal(_))).cloned().or_else(|| worst_of_all(faults))
    }

    /// A format must fail for every class that its value could have.
    fn try_samples(&self, function: Function, operands: &[StepId], mut row: Candidates) -> Option<Fault> {
        if !matches!(function, Function::Format | Function::FormatTemplate | Function::Modulo) {
            return probe(function, &row, self.room);
        }
        let (spec, mut faults) = (*spec_operands(function).first()?, vec![]);
        let Some(Some(Data::Str(format))) = row.get(spec).cloned() else { return None };
        let value = *operands.first()?;
        let could_be = |classes: &[&str]| classes.iter().any(|class| self.plan.could_be(value, class));
        for class in ["str", "int", "float", "Decimal", "datetime"] {
            let is_possible = match (function, class) {
                // Any text is a format for a date, so only one with a directive is taken for that.
                (Function::Format, "datetime") => {
                    could_be(&["date", "time", "datetime"]) && (format.contains('%') || !could_be(&["str"]))
                }
                (Function::Format, "int") => could_be(&["int", "bool"]),
                (Function::Format, _) => could_be(&[class]),
                (_, "Decimal") => false,
                (Function::FormatTemplate, "datetime") => format.contains('%'),
                _ => true,
            };
            if !is_possible {
                continue;
            }
            for (position, (arg, &operand)) in row.iter_mut().zip(operands).enumerate() {
                if position != spec {
                    *arg = Some(self.filled(operand, &sample(class), function != Function::Format));
                }
            }
            faults.push(probe(function, &row, self.room));
        }
        // A template takes several values, and one sample cannot stand for them all. So its exceptions prove nothing.
        worst_of_all(faults).filter(|fault| function == Function::Format || matches!(fault, Fault::Fatal(_)))
    }

    /// The sample, or with `is_spread` a written list, tuple or dict that has it for each value.
    fn filled(&self, id: StepId, sample: &Data, is_spread: bool) -> Data {
        match self.plan.step(id) {
            Step::Apply(Op::List | Op::Tuple, items) if is_spread => Data::tuple(items.iter().map(|_| sample.clone())),
            Step::Apply(Op::Dict, entries) if is_spread => {
                let keys = entries.iter().step_by(2).filter_map(|&key| match self.plan.step(key) {
                    Step::Literal(key) => Some((key.into(), sample.clone())),
                    _ => None,
                });
                Data::dict(keys).unwrap_or(Data::None)
            }
            _ => sample.clone(),
        }
    }
}

/// If every attempt failed, the fault that no plan can catch, or else the first.
fn worst_of_all(faults: Vec<Option<Fault>>) -> Option<Fault> {
    faults.into_iter().collect::<Option<Vec<_>>>()?.into_iter().min_by_key(|fault| !matches!(fault, Fault::Fatal(_)))
}

fn bad_pattern(ty: &FieldType) -> Option<Fault> {
    if let FieldType::Constrained(_, constraints) = ty {
        for constraint in constraints.iter() {
            if let Constraint::Pattern(pattern) = constraint
                && let Err(fault) = field_pattern(pattern)
            {
                return Some(fault);
            }
        }
    }
    ty.parts().into_iter().find_map(bad_pattern)
}

/// The steps that could run under a `try` that catches this class.
fn caught(plan: &CompiledPlan, steps: &[StepId], kind: Exception) -> HashSet<StepId> {
    let bodies = steps.iter().filter_map(|&id| match plan.step(id) {
        Step::Try { body, handlers } if handlers.iter().any(|handler| handler.catches(kind)) => Some(*body),
        _ => None,
    });
    reachable(plan, bodies.collect()).into_iter().collect()
}

/// These steps, with all that they contain or invoke, in the order of their making.
fn reachable(plan: &CompiledPlan, mut pending: Vec<StepId>) -> Vec<StepId> {
    let (mut steps, mut is_seen) = (vec![], vec![false; plan.step_count()]);
    while let Some(id) = pending.pop() {
        if is_seen.get_mut(id.index()).is_none_or(|is_seen| std::mem::replace(is_seen, true)) {
            continue;
        }
        steps.push(id);
        pending.extend(plan.step(id).children());
        if let Step::Invoke { scope, .. } = plan.step(id) {
            pending.push(*scope);
        }
    }
    steps.sort();
    steps
}
