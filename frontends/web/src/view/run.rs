//! A run as a conversation.

use std::collections::BTreeMap;

use bactrian::journal::{Call, Fact, Returned};
use bactrian::{Error, Inert};
use bactrian_config::visible_json;
use serde::Serialize;
use serde_json::{Value, json};

use super::{ATTACHED, one_line, source, title};
use crate::state::Shared;

/// How many calls of a plan are listed, and the characters of each. The run's page has them all.
const MOST_CALLS: usize = 200;
const CALL_CHARACTERS: usize = 300;

#[derive(Default, Serialize)]
struct Turn {
    request: Option<String>,
    inputs: Vec<Value>,
    plans: Vec<Plan>,
    effects: Effects,
    end: Option<Value>,
}

#[derive(Default, Serialize)]
struct Plan {
    source: String,
    reads: usize,
    effects: usize,
    calls_by_line: BTreeMap<u32, usize>,
    failures_by_line: BTreeMap<u32, usize>,
    calls: Vec<Value>,
    decisions: Vec<Decisions>,
}

/// What became of the calls with an effect.
#[derive(Default, Serialize)]
struct Effects {
    sent: usize,
    failed: usize,
    unknown: usize,
}

/// Answers of one kind that came in a row.
#[derive(Serialize)]
struct Decisions {
    choice: &'static str,
    calls: usize,
    detail: Option<String>,
}

pub fn run(shared: &Shared, name: &str) -> Result<Value, Error> {
    // If the work ends after this, an event says so. The other order could show a run that has ended as cut short.
    let progress = shared.work.progress(name);
    let audit = shared.journal().audit(name)?;
    let (run, mut turns) = (&audit.summary, Vec::<Turn>::new());
    for record in &audit.records {
        if turns.is_empty() || matches!(record.fact, Fact::Request { .. }) {
            turns.push(Turn::default());
        }
        let number = turns.len() - 1;
        turns.last_mut().into_iter().for_each(|turn| turn.note(number, &record.fact));
    }
    let is_running = progress.is_some();
    if let Some(last) = turns.last_mut().filter(|_| is_running) {
        last.end = None;
    }
    let remarks = if is_running { Default::default() } else { shared.work.remarks(name) };
    let (progress, elsewhere) = (progress.unwrap_or_default(), shared.agents.obstacle(run).filter(|_| !is_running));
    Ok(json!({
        "name": run.name,
        "title": title(run),
        "status": if is_running { "running".into() } else { run.status.to_string() },
        "started": run.started,
        "can_resume": run.can_resume,
        "takes_requests": run.request.is_some() && elsewhere.is_none(),
        "elsewhere": elsewhere,
        "activity": progress.activity,
        "line": progress.line,
        "problem": remarks.problem.filter(|_| run.can_resume),
        "notices": remarks.notices,
        "turns": turns,
        "pause": if is_running { None } else { super::pause(shared, run)? },
    }))
}

impl Turn {
    fn note(&mut self, number: usize, fact: &Fact) {
        // Anything after an end belongs to a resumption.
        self.end = None;
        match fact {
            Fact::Request { text, .. } => self.request = Some(text.for_terminal().into()),
            Fact::Input { name, .. } => {
                let name = name.for_terminal();
                self.request = self.request.take().map(|text| text.replace(&format!("{ATTACHED}{name}`.)"), ""));
                self.inputs.push(json!({ "name": name, "source": source::input_id(number, name) }));
            }
            Fact::Plan { source, .. } => {
                self.plans.push(Plan { source: source.for_terminal().trim_end().into(), ..Plan::default() });
            }
            Fact::Read(call) => self.call(call, false),
            Fact::Effect(call) => self.call(call, true),
            Fact::Decision { choice, detail, .. } => self.decide(choice, detail.as_ref()),
            Fact::End { status, answer, error, result, .. } => {
                let (answer, error) = (answer.for_terminal(), error.as_ref().map(Inert::for_terminal));
                let answer = answer.strip_suffix('\n').unwrap_or(answer);
                // As text, since JavaScript would round a long number.
                let result = result.as_ref().map(visible_json);
                self.end = Some(json!({ "status": status, "answer": answer, "error": error, "result": result }));
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, is_effect: bool) {
        let Some(plan) = self.plans.last_mut() else { return };
        if is_effect {
            plan.effects += 1;
            match call.returned {
                Returned::Result => self.effects.sent += 1,
                Returned::Error => self.effects.failed += 1,
                _ => self.effects.unknown += 1,
            }
        } else {
            plan.reads += 1;
        }
        match call.returned {
            Returned::Result => *plan.calls_by_line.entry(call.line).or_default() += 1,
            Returned::Error => *plan.failures_by_line.entry(call.line).or_default() += 1,
            _ => {}
        }
        // Reads must not crowd out the effects, which the user most needs to see.
        if (if is_effect { plan.effects } else { plan.reads }) <= MOST_CALLS {
            plan.calls.push(json!({
                "tool": call.tool,
                "args": one_line(&call.args_for_terminal, CALL_CHARACTERS),
                "effect": is_effect,
                "returned": call.returned,
                "error": call.error.as_ref().map(|error| one_line(error.for_terminal(), CALL_CHARACTERS)),
            }));
        }
    }

    fn decide(&mut self, choice: &'static str, detail: Option<&Inert>) {
        let Some(Plan { decisions, .. }) = self.plans.last_mut() else { return };
        let detail = detail.map(|detail| one_line(detail.for_terminal(), CALL_CHARACTERS));
        match decisions.last_mut() {
            Some(last) if last.choice == choice && last.detail == detail => last.calls += 1,
            _ => decisions.push(Decisions { choice, calls: 1, detail }),
        }
    }
}
