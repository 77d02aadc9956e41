//! Overlap changes nothing, and `check` never promises too much.

use crate::interference::no_stranger_wrote_a_sensitive_argument;
use crate::office::{Call, Office, Trace, User};
use crate::property::{Pass, Property};
use crate::world::World;

#[test]
fn any_order_of_replies_gives_the_same_run() {
    let property = Property { name: "timing", grammars: &["flows", "timing"], cases: 60, telling: 80 };
    overlap_changes_nothing(&property, &Office::new(1), &Office::new(16));
}

pub fn overlap_changes_nothing(property: &Property, serial: &Office, parallel: &Office) {
    property.holds(|source, seed| {
        serial.with_plan(source, |plan| {
            let (world, user) = (World::new(seed), User::Wavers(seed));
            let (expected, found) = (serial.run(plan, world, user, None), parallel.run(plan, world, user, Some(seed)));
            agree(&expected, &found)
                .map_err(|fault| format!("{fault}\n\nIn order:\n{expected}\nWith overlap:\n{found}"))?;
            Ok(if found.overlap > 1 { Pass::Telling } else { Pass::Idle("no calls overlapped".into()) })
        })
    });
}

#[test]
fn a_call_that_check_clears_never_asks() {
    let property = Property { name: "check", grammars: &["flows", "sends", "check"], cases: 70, telling: 40 };
    check_is_sound(&property, &Office::new(1));
}

pub fn check_is_sound(property: &Property, office: &Office) {
    property.holds(|source, seed| {
        office.with_plan(source, |plan| {
            let (report, trace) = (plan.check(), office.run(plan, World::new(seed), User::Approves, None));
            let reports_on = |call: &Call| {
                let line = source.lines().position(|line| line.contains(&format!("at={}", call.args["at"])));
                let (tool, line) = (call.tool.clone(), line.map(|line| line as u32 + 1));
                report.calls.iter().filter(move |report| report.tool == tool && Some(report.line) == line)
            };
            for question in trace.questions.iter().chain(&trace.foreseen) {
                let risks = reports_on(&Call::new(question)).filter(|call| call.may_ask).flat_map(|call| &call.risks);
                let announced: Vec<_> = risks.map(|risk| risk.rule.as_str()).collect();
                if !question.rules().iter().all(|rule| announced.contains(rule)) {
                    return Err(format!("check announced {announced:?} of this call:\n{question}"));
                }
            }
            let was_cleared = |call: &Call| call.is_effect() && reports_on(call).any(|report| !report.may_ask);
            Ok(match (trace.questions.is_empty(), trace.calls.iter().any(was_cleared)) {
                (true, _) => Pass::Idle("no call asked".into()),
                (_, false) => Pass::Idle("check cleared no effect that ran".into()),
                _ => Pass::Telling,
            })
        })
    });
}

fn agree(expected: &Trace, found: &Trace) -> Result<(), String> {
    let effects =
        |trace: &Trace| format!("{:#?}", trace.calls.iter().filter(|call| call.is_effect()).collect::<Vec<_>>());
    // A question displays with its arguments, its rules and their reasons, which name the sources in each label.
    // The grant that it offers is left out, since that depends on how many later calls the pause could foresee.
    let questions = |trace: &Trace| {
        let all: String = trace.questions.iter().map(|question| format!("{question}\n")).collect();
        all.split_inclusive('\n').filter(|line| !line.starts_with("  A grant would")).collect()
    };
    let ending =
        |Trace { outcome, .. }: &Trace| format!("{} {:?}\n{}", outcome.status(), outcome.error(), outcome.answer());
    for (name, view) in [("effects", effects as fn(&Trace) -> String), ("questions", questions), ("endings", ending)] {
        if view(expected) != view(found) {
            return Err(format!("the {name} differ:\n{}\n\nagainst\n\n{}", view(expected), view(found)));
        }
    }
    if expected.overlap > 1 {
        return Err("calls overlapped at a concurrency of 1".into());
    }
    reads_were_allowed(expected, found)
}

/// A read may go out ahead of a step that then fails. Any other must be one that the run in order makes too, and with
/// an approval if that one needed it.
fn reads_were_allowed(expected: &Trace, found: &Trace) -> Result<(), String> {
    let mut unmatched = expected.calls.clone();
    for call in &found.calls {
        let was_asked_about = || expected.questions.iter().any(|question| Call::new(question).repeats(call));
        match unmatched.iter().position(|other| other == call) {
            Some(position) => drop(unmatched.remove(position)),
            None if expected.is_done() || call.is_single() && was_asked_about() => {
                return Err(format!("this read should not have been sent: {call:?}"));
            }
            None => {}
        }
    }
    no_stranger_wrote_a_sensitive_argument(found)
}
