//! The open questions of a run.

use bactrian::journal::{ArgumentOrigin, Pause, Summary};
use bactrian::model::Media;
use bactrian::{Approval, Batch, Error, Inert, visible};
use bactrian_config::visible_json;
use serde_json::{Value, json};

use super::title;
use crate::state::Shared;

pub fn pause(shared: &Shared, run: &Summary) -> Result<Option<Value>, Error> {
    let Some(pause) = shared.journal().pause(&run.name)? else { return Ok(None) };
    let mut groups = Vec::new();
    for group in Batch::new(&pause.approvals).groups() {
        let question = |approval: &&Approval| question(approval, &pause, &choices(shared, run, approval));
        groups.push(json!({
            "summary": group.summary,
            "folder": group.folder.map(visible),
            "grant": group.approvals.first().and_then(|first| grant(first)),
            "questions": group.approvals.iter().map(question).collect::<Vec<_>>(),
        }));
    }
    Ok(Some(json!({
        "run": run.name,
        "title": title(run),
        "id": pause.id,
        "since": pause.since,
        "config": shared.agents.other_config(run).map(visible),
        "elsewhere": shared.agents.obstacle(run),
        "groups": groups,
    })))
}

/// The answers that the question has.
fn choices(shared: &Shared, run: &Summary, approval: &Approval) -> Vec<&'static str> {
    let choices = [
        ("approve", true),
        ("happened", approval.may_have_happened()),
        ("grant", approval.grant().is_some()),
        ("describe", shared.agents.can_describe() && approval.rules().contains(&"unreviewed-tool")),
        ("edit", approval.can_be_edited()),
        ("skip", true),
        ("words", run.request.is_some()),
        ("reject", true),
    ];
    choices.into_iter().filter(|(_, is_offered)| *is_offered).map(|(choice, _)| choice).collect()
}

fn grant(approval: &Approval) -> Option<Inert> {
    approval.grant().map(|grant| visible(&grant.to_string()))
}

fn question(approval: &Approval, pause: &Pause, choices: &[&str]) -> Value {
    let origin = |name: Option<&str>| {
        let name = name.map(bactrian::inert);
        pause.origins.get(approval.id())?.iter().find(|origin| origin.argument == name).map(origin)
    };
    let arguments = approval.args().iter().map(|(name, value)| argument(approval, name, value, origin(Some(name))));
    let reasons =
        approval.reasons().iter().map(|it| json!({ "rule": visible(&it.rule), "why": it.why.for_terminal() }));
    json!({
        "id": approval.id(),
        "tool": approval.tool(),
        "summary": approval.summary().for_terminal(),
        "arguments": arguments.collect::<Vec<_>>(),
        "control": origin(None),
        "reasons": reasons.collect::<Vec<_>>(),
        "grant": grant(approval),
        "choices": choices,
    })
}

/// Values are given as text, since JavaScript would round a long number.
fn argument(approval: &Approval, name: &str, value: &Value, origin: Option<Value>) -> Value {
    let exact = value.as_str().map_or_else(|| format!("{value:#}"), Into::into);
    let text = visible(&Media::shorten_in(&exact));
    let is_escaped = text.as_ref() != exact;
    let kind = match value {
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Array(_) => "list",
        Value::Object(_) => "object",
        Value::Null => "null",
    };
    // A text field would hide such characters, and change a carriage return.
    let editable = match (value.is_string(), is_escaped) {
        (true, false) => None,
        (false, false) => Some(exact),
        (_, true) => Some(visible_json(value)),
    };
    json!({
        "key": name,
        "name": visible(&name.escape_debug().to_string()),
        "type": kind,
        "text": text,
        "escaped": is_escaped,
        "json": editable,
        "content": approval.is_content(name),
        "diff": approval.diff_of(name).map(|lines| lines.iter().map(|line| visible(line)).collect::<Vec<_>>()),
        "origin": origin,
    })
}

fn origin(origin: &ArgumentOrigin) -> Value {
    let sources = origin.sources.iter().map(|text| {
        let (who, place) = (text.who.as_ref().map(Inert::for_terminal), text.place.for_terminal());
        json!({ "role": text.role, "who": who, "place": place, "source": text.call })
    });
    json!({ "trust": origin.trust, "private": origin.private, "sources": sources.collect::<Vec<_>>() })
}
