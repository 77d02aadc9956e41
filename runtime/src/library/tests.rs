//! Compiles each expression of `cases.txt`, so that the signatures are tested with the functions.

use std::collections::HashMap;

use bactrian_planner::{Function, Op, Plan, SourceLimits, Step, StepId, Var};
use bactrian_policy::Catalogue;

use super::{Object, arithmetic, attribute, call, index, less, positions, repr, slice, text};
use crate::fault::{Fault, Room};
use crate::value::Data;

const ROOM: Room = Room { value_bytes: 1 << 20, value_depth: 64, memory_bytes: 1 << 30, held: 0 };

/// Just enough of an engine to reach the library.
fn evaluate(plan: &Plan, id: StepId, vars: &mut HashMap<Var, Data>) -> Result<Data, Fault> {
    let step = plan.step(id);
    let mut values = step.children().into_iter().map(|id| evaluate(plan, id, vars)).collect::<Result<Vec<_>, _>>()?;
    match (step, values.as_slice()) {
        (Step::Literal(literal), _) => Ok(literal.into()),
        (Step::Load(var), _) => Ok(vars[var].clone()),
        (Step::Assign(var, _), [value]) => Ok(vars.entry(*var).insert_entry(value.clone()).get().clone()),
        (Step::Block(_) | Step::Apply(Op::Chain, _), _) => Ok(values.pop().unwrap_or(Data::None)),
        (Step::Apply(op, _), operands) => match (op, operands) {
            (Op::Compute(function), _) => call(*function, &Vec::from_iter(operands), ROOM),
            (Op::List, _) => Ok(Data::list(values)),
            (Op::Tuple, _) => Ok(Data::tuple(values)),
            (Op::ToSet, [Data::List(list)]) => Data::set(list.data().cloned()),
            (Op::Dict, _) => Data::dict(operands.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone()))),
            (Op::Field(name), [value]) => attribute(value, name),
            (Op::Index, [value, key]) => index(value, key),
            (Op::Slice, [value, start, stop, step]) => slice(value, start, stop, step),
            (_, [a, b]) => arithmetic(op, a, b, ROOM),
            _ => panic!("{op:?} is the engine's"),
        },
        _ => panic!("{step:?} is the engine's"),
    }
}

fn shown(result: Result<Data, Fault>) -> String {
    match result.and_then(|value| repr(&value, ROOM)) {
        Ok(text) => text,
        Err(Fault::Raise(class, _)) => format!("raises {class}"),
        Err(Fault::Fatal(message)) => format!("stops {message}"),
    }
}

#[test]
fn every_case_gives_what_is_recorded() {
    let (cases, catalogue) = (include_str!("cases.txt").replace("\n  =>", " =>"), Catalogue::new(vec![]).unwrap());
    let mut wrong = Vec::new();
    for case in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (expression, expected) = case.split_once(" => ").unwrap();
        let source = format!(
            "import re\nfrom datetime import time, timezone\nfrom zoneinfo import ZoneInfo\nresult = {expression}"
        );
        let found = match Plan::compile(&source, &catalogue, &[], &SourceLimits::default()) {
            Ok(plan) => shown(evaluate(&plan, plan.root(), &mut HashMap::new())),
            Err(error) => format!("is refused: {error}"),
        };
        let stops_alike = expected.strip_prefix("stops ").zip(found.strip_prefix("stops "));
        if found != expected && !stops_alike.is_some_and(|(part, message)| message.contains(part)) {
            wrong.push(format!("{case}\n  but {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn dates_cross_to_and_from_json() {
    for (format, given, sent) in [
        ("date", "2027-01-15", Some("2027-01-15")),
        ("date-time", "2027-01-15t09:00:00.5z", Some("2027-01-15T09:00:00.500000+00:00")),
        ("time", "09:30:00+07:00", Some("09:30:00+07:00")),
        ("date", "2027-02-30", None),
        ("email", "2027-01-15", None),
    ] {
        assert_eq!(Object::from_iso(format, given).and_then(|object| object.iso()).as_deref(), sent);
    }
}

#[test]
fn now_keeps_its_instant_when_the_clock_repeats_an_hour() {
    let now = "2026-11-01T01:30:00.123456789-05:00[America/New_York]".parse().unwrap();
    let now = Data::Object(Object::now(&now).into());
    let utc = call(Function::Utc, &[], ROOM).ok().unwrap();
    for (zone, expected) in [(Data::None, "2026-11-01 01:30:00.123456"), (utc, "2026-11-01 06:30:00.123456+00:00")] {
        let shown = call(Function::NowIn, &[&now, &zone], ROOM).and_then(|now| text(&now, ROOM));
        assert_eq!(shown.ok().as_deref(), Some(expected));
    }
}

#[test]
fn the_engine_can_slice_sort_and_print() {
    let taken = positions(5, &Data::Int(i64::MAX), &Data::None, &Data::Int(-2)).ok().unwrap();
    assert_eq!(Vec::from_iter(taken), [4, 2, 0]);
    assert_eq!(less(&Data::Int(1), &Data::Float(1.5)).ok(), Some(true));
    let line = call(Function::Line, &[&Data::None, &Data::text("!"), &Data::text("a"), &Data::Int(1)], ROOM);
    assert_eq!(shown(line), "'a 1!'");
}

#[test]
fn a_method_of_another_class_raises() {
    let (number, word) = (Data::Int(1), Data::text("a"));
    for (method, receiver) in [(Function::Upper, &number), (Function::Search, &word), (Function::Weekday, &word)] {
        assert_eq!(shown(call(method, &[receiver, &word], ROOM)), "raises AttributeError");
    }
}
