//! Outcomes, events, plans and pauses as the client gets them. Each comes with its text, so that no client words one itself.

use bactrian::journal::Pause;
use bactrian::{Approval, EventKind, Outcome, Plan, RunEvent};
use serde_json::{Value, json};

pub fn outcome(outcome: &Outcome) -> Value {
    let mut object = with_questions(json!(outcome), outcome.approvals());
    // That of a run that is done would only repeat the answer, which may be long.
    if !matches!(outcome, Outcome::Done(_)) {
        add(&mut object, "text", outcome.to_string());
    }
    object
}

pub fn event(event: &RunEvent) -> Value {
    let mut object = json!(event);
    if let (EventKind::Question { approval, .. }, Some(object)) = (&event.kind, object.get_mut("approval")) {
        add(object, "text", approval.to_string());
    }
    object
}

pub fn pause(pause: &Pause) -> Value {
    with_questions(json!(pause), &pause.approvals)
}

pub fn plan(plan: &Plan, handle: Option<String>) -> Value {
    let report = plan.check();
    let mut check = json!(report);
    add(&mut check, "text", report.to_string());
    add(&mut check, "never_asks", report.never_asks());
    json!({
        "handle": handle,
        "source": plan.source(),
        "text": plan.to_string(),
        "hash": plan.hash(),
        "frozen": plan.freeze(),
        "inputs": plan.inputs().collect::<Vec<_>>(),
        "result_schema": plan.result_schema(),
        "check": check,
        "mermaid": plan.to_mermaid(),
    })
}

fn with_questions(mut object: Value, approvals: &[Approval]) -> Value {
    let objects = object.get_mut("approvals").and_then(Value::as_array_mut).into_iter().flatten();
    objects.zip(approvals).for_each(|(object, approval)| add(object, "text", approval.to_string()));
    object
}

fn add(object: &mut Value, key: &str, value: impl Into<Value>) {
    if let Value::Object(object) = object {
        object.insert(key.into(), value.into());
    }
}
