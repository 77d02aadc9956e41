//! What the product did with one plan: the replies that it got, and its trace. `spec/Driver/Print.lean` writes the
//! model's trace in the same form.
//!
//! ```text
//! call 3 send {eve|eve} to="bob"{||*} value=["hi"{eve|eve|eve}]{||*}    the line, the tool, the control, the arguments
//! asks private-data                                                    the rules that the user is asked about
//! print "Sent\n"{||*}
//! end done
//! ```
//!
//! A label is `{authors|influencers|readers}`, and an influence has no authors. An item's presence stands before it.

use std::collections::BTreeMap;
use std::fmt::Write;

use bactrian_engine::{EngineReply, EngineRequest, Stop, Wanted};
use bactrian_label::{Identity, Influence, Label, Labelled, Node, Parties};
use bactrian_planner::{CompiledPlan, EffectLine, Progress, StopReason, Task};
use serde_json::{Value as Json, json};

use super::setup::RULES;

pub struct Record {
    pub plan: CompiledPlan,
    pub replies: Vec<Json>,
    lines: Vec<String>,
    /// The rules that asked, by the count of lines before the question. A replay asks nothing, so these outlast it.
    asks: BTreeMap<usize, String>,
    /// Why the model cannot be expected to agree.
    pub beyond_model: Option<&'static str>,
}

impl Record {
    pub fn new(plan: CompiledPlan) -> Self {
        Self { plan, replies: Vec::new(), lines: Vec::new(), asks: BTreeMap::new(), beyond_model: None }
    }

    /// The plan is run again from its start.
    pub fn rewind(&mut self) {
        self.replies.clear();
        self.lines.clear();
    }

    pub fn trace(&self) -> impl Iterator<Item = &String> {
        self.lines.iter().zip(1..).flat_map(|(line, count)| [line].into_iter().chain(self.asks.get(&count)))
    }

    fn note(&mut self, line: String) {
        if line.contains(OTHERS) {
            self.beyond_model = Some("a label has more parties than it names");
        }
        self.lines.push(line);
    }

    /// Notes a question about the latest call, and tells whether the model has any of its rules.
    pub fn asked(&mut self, rules: &[&str]) -> bool {
        let rules: Vec<_> = RULES.into_iter().filter(|rule| rules.contains(rule)).collect();
        if !rules.is_empty() {
            self.asks.insert(self.lines.len(), format!("asks {}", rules.join(" ")));
        }
        !rules.is_empty()
    }

    /// Notes the label that the plan runs under, and what the planner was told of the request's plan before it.
    pub fn started(&mut self, task: &Task<'_>, under: &Influence) {
        let mut out = String::from("plan ");
        influence(&mut out, under);
        if let Some(Progress { stop, effects, seen, .. }) = task.attempts.last().and_then(|it| it.progress.as_ref()) {
            match stop {
                Some((StopReason::Raised(class), line)) => write!(out, " {class}@{line}").unwrap(),
                Some((why, line)) => write!(out, " {why:?}@{line}").unwrap(),
                None => {}
            }
            for EffectLine { line, sent, failed, skipped, .. } in effects {
                write!(out, " {line}:{sent:?},{failed},{skipped}").unwrap();
            }
            for seen in seen {
                write!(out, " {}={}", seen.name, json!(seen.value)).unwrap();
            }
        }
        self.note(out);
    }

    pub fn stopped(&mut self, stop: &Stop) {
        let line = match stop {
            Stop::Tired => return,
            Stop::Wants(wanted) => request(wanted),
            Stop::Printed(text, of_text) => {
                let mut line = format!("print {}", json!(text));
                label(&mut line, of_text);
                line
            }
            Stop::Done => "end done".into(),
            Stop::Skipped => "end skipped".into(),
            Stop::Looked(_) => "end looked".into(),
            Stop::Failed(failure) if failure.unbound => "end unbound".into(),
            Stop::Failed(failure) => {
                self.beyond_model = self.beyond_model.or(failure.limit.map(|_| "the run reached a limit"));
                failure.kind.map_or("end fatal".into(), |class| format!("end raised {class}"))
            }
        };
        self.note(line);
    }

    /// The model gets the reply without its labels, and works those out from the contract.
    pub fn replied(&mut self, reply: &EngineReply) {
        self.replies.push(match reply {
            EngineReply::Result(result) => Json::from_iter([("result", result.to_json())]),
            EngineReply::Said(value) => json!({ "result": value }),
            EngineReply::ToolError(text, _) | EngineReply::Garbled(text) => json!({ "error": text }),
            EngineReply::Skip => json!("skip"),
            _ => panic!("no grammar here leads to this kind of reply"),
        });
    }
}

fn request(Wanted { line, control, request, .. }: &Wanted) -> String {
    let (mut out, args) = match request {
        EngineRequest::Call(call) => (format!("call {line} {} ", call.tool), call.args.as_slice()),
        _ => (format!("quarantine {line} "), &[][..]),
    };
    influence(&mut out, control);
    for (name, value) in args {
        write!(out, " {name}=").unwrap();
        labelled(&mut out, value);
    }
    out
}

fn labelled(out: &mut String, value: &Labelled) {
    match &value.node {
        Node::Scalar(scalar) => write!(out, "{scalar}").unwrap(),
        Node::Packed(_) => return labelled(out, &Labelled::uniform(&value.label, value.to_json())),
        Node::List(items) => {
            out.push('[');
            for (presence, item) in items {
                influence(out, presence);
                labelled(out, item);
                out.push(',');
            }
            out.push(']');
        }
        Node::Record(fields) => {
            out.push('(');
            for (key, of_key, field) in fields {
                write!(out, "{}", json!(key)).unwrap();
                label(out, of_key);
                out.push(':');
                labelled(out, field);
                out.push(',');
            }
            out.push(')');
        }
    }
    label(out, &value.label);
}

/// Stands for the parties that a label does not name.
const OTHERS: &str = "…";

fn label(out: &mut String, label: &Label) {
    out.push('{');
    parties(out, label.authors());
    out.push('|');
    influencers_and_readers(out, label.as_ref());
}

fn influence(out: &mut String, influence: &Influence) {
    out.push('{');
    influencers_and_readers(out, influence);
}

fn influencers_and_readers(out: &mut String, influence: &Influence) {
    parties(out, influence.influencers());
    out.push('|');
    match influence.readers() {
        Some(readers) => names(out, readers.0.members().iter()),
        None => out.push('*'),
    }
    out.push('}');
}

fn parties(out: &mut String, parties: Option<&Parties>) {
    let Some(parties) = parties else { return };
    names(out, parties.named().map(|(who, _)| who));
    if parties.has_others() {
        out.push_str(OTHERS);
    }
}

fn names<'a>(out: &mut String, people: impl Iterator<Item = &'a Identity>) {
    let name = |who: &Identity| if *who == Identity::Unknown { "?".into() } else { who.to_string() };
    let mut names: Vec<_> = people.map(name).collect();
    names.sort();
    out.push_str(&names.join(","));
}
