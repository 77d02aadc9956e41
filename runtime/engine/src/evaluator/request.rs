//! What the engine asks of the outside, and how it labels each reply.

use std::sync::Arc;

use bactrian_planner::{Exception, Plan, Site, Step, StepId};
use bactrian_policy::{Label, Labelled};
use serde::Serialize;
use serde_json::Value as Json;

use super::{Jump, Machine, Next, Task, arrange, none};
use crate::fault::{Fault, Room};
use crate::library;
use crate::value::{Data, Value};

#[derive(Clone)]
pub struct Wanted {
    /// The turn of each loop and the site of each function call around the request, and then its own site. It is
    /// the same whenever the plan is run over the same results.
    pub address: String,
    pub line: u32,
    pub control: Label,
    pub request: EngineRequest,
}

#[derive(Clone)]
pub enum EngineRequest {
    Call(Invocation),
    Quarantine(Query),
    Follow(FollowedText),
    Now,
}

/// A text to follow. Its label is for the audit: whatever that says, the user is asked.
#[derive(Clone)]
pub struct FollowedText {
    pub words: Arc<String>,
    pub label: Label,
}

#[derive(Clone)]
pub struct Invocation {
    pub tool: String,
    pub args: Vec<(String, Labelled)>,
    pub spelled_out: bool,
}

/// All that the quarantine is shown.
#[derive(Clone, Serialize)]
pub enum Query {
    Extract { instruction: Arc<String>, data: Arc<String>, schema: Arc<Json> },
    Choose { instruction: Arc<String>, options: Vec<String>, data: Option<Arc<String>> },
}

pub enum EngineReply {
    Value(Value),
    /// A tool's result.
    Result(Labelled),
    /// The user says that a call with an unknown outcome took effect. The label is that of the call's errors.
    Happened(Label),
    /// The current time.
    Time(jiff::ZonedDateTime),
    /// The followed text was carried out.
    Followed,
    /// A tool's result that the detector let through, and the label of what it read to decide so.
    Screened(Labelled, Label),
    /// A tool's error text, and its label.
    ToolError(String, Label),
    /// The quarantine's value, which its schema admits. `None` says that it found none.
    Said(Option<Json>),
    /// The quarantine gave no value that its schema admits.
    Garbled(String),
    /// The user skipped the call.
    Skip,
    /// The scout has no result.
    Unknown,
}

impl Machine {
    pub(super) fn request(&mut self, plan: &Plan, id: StepId, site: Site, operands: Vec<Value>) -> Next {
        let step = plan.step(id);
        if operands.iter().any(Value::is_unknown) {
            if matches!(step, Step::Call { .. } | Step::Follow { .. }) {
                self.passed_over.push(id);
            }
            return self.unknown();
        }
        self.charge(operands.iter().map(|operand| operand.data.size()).fold(0, usize::saturating_add));
        match request(step, &operands, self.store.room()) {
            Ok(request) => {
                let address = self.path.iter().chain([&site.0]).map(u32::to_string).collect::<Vec<_>>().join(".");
                self.tasks.push(Task::Reply(id, operands));
                Next::Request(Box::new(Wanted { address, line: plan.line(id), control: self.control.label(), request }))
            }
            Err(fault) => self.fail(id, fault, &Value::deep_of(&operands)),
        }
    }

    /// Answers the request that the machine stopped with.
    pub fn reply(&mut self, reply: EngineReply) {
        let Some(Task::Reply(id, operands)) = self.tasks.pop_if(|task| matches!(task, Task::Reply(..))) else { return };
        let inputs = || Value::deep_of(&operands);
        let give = |machine: &mut Self, value: Value| {
            let risk = value.kind();
            machine.conclude(id, Ok(value), || risk.join(&inputs()), Label::default)
        };
        self.next = Some(match reply {
            EngineReply::Value(value) => give(self, value),
            EngineReply::Result(result) => give(self, result.into()),
            EngineReply::Happened(label) => give(self, Value::new(Data::None, label)),
            EngineReply::Time(now) => give(self, Value::plain(Data::Object(Arc::new(library::Object::now(&now))))),
            EngineReply::Followed => give(self, none()),
            EngineReply::Screened(result, decider) => {
                let value = Value::from(result);
                let risk = value.kind().join(&decider);
                self.conclude(id, Ok(value), || risk.join(&inputs()), Label::default)
            }
            EngineReply::ToolError(text, label) => {
                self.fail(id, Fault::Raise(Exception::ToolError, text), &label.join(&inputs()))
            }
            EngineReply::Said(value) => {
                let result = said(self.plan.step(id), &operands, value, self.store.room());
                // Its reply is never a plain edit, even of one text: it can move that text's secret into a link.
                let result = result.map(|Value { data, label }| Value::new(data, label.mixed()));
                self.conclude(id, result, inputs, Label::default)
            }
            EngineReply::Garbled(why) => self.fail(id, Fault::value_error(why), &inputs()),
            EngineReply::Skip => {
                // The call's arguments had a say in whether the user was asked.
                self.decided_effects.absorb_influence(&inputs().join(&self.control.label()));
                Next::Give(Err(Jump::Skip(self.control.label())))
            }
            EngineReply::Unknown => self.unknown(),
        });
    }
}

fn request(step: &Step, operands: &[Value], room: Room) -> Result<EngineRequest, Fault> {
    let shown = |data: &Data| match data {
        Data::Str(text) => Ok(text.clone()),
        other => library::text(other, room).map(Arc::new),
    };
    Ok(match (step, operands) {
        (Step::Call { tool, args, spelled_out, .. }, _) => {
            let args = args
                .iter()
                .zip(operands)
                .map(|((name, _), arg)| Ok((name.clone(), arg.to_labelled(&Label::default())?)));
            let args = args.collect::<Result<_, Fault>>()?;
            EngineRequest::Call(Invocation { tool: tool.clone(), args, spelled_out: *spelled_out })
        }
        (Step::Extract { schema, .. }, [instruction, data]) => EngineRequest::Quarantine(Query::Extract {
            instruction: shown(&instruction.data)?,
            data: shown(&data.data)?,
            schema: schema.clone(),
        }),
        (Step::Choose { .. }, [instruction, options, data]) => {
            let (options, _) = arrange::items(options, room)?;
            if options.len() == 0 {
                return Err(Fault::Raise(Exception::NotFound, "there is nothing to choose from".into()));
            }
            EngineRequest::Quarantine(Query::Choose {
                instruction: shown(&instruction.data)?,
                options: options.data().map(|option| library::text(option, room)).collect::<Result<_, _>>()?,
                data: (!matches!(data.data, Data::None)).then(|| shown(&data.data)).transpose()?,
            })
        }
        (Step::Follow { .. }, [text]) => {
            EngineRequest::Follow(FollowedText { words: shown(&text.data)?, label: Value::deep_of(operands) })
        }
        _ => EngineRequest::Now,
    })
}

/// What the quarantine extracts is computed from all that it was shown, and what it chooses is picked by that.
fn said(step: &Step, operands: &[Value], value: Option<Json>, room: Room) -> Result<Value, Fault> {
    match (step, operands, value) {
        (Step::Extract { schema, .. }, _, Some(value)) => {
            Data::check_exact(&value, schema)?;
            Ok(Value::computed(Data::from_json(&value, schema), operands))
        }
        (Step::Extract { optional: true, .. }, _, None) => Ok(Value::computed(none().data, operands)),
        (Step::Choose { .. }, [_, options, _], Some(index)) => {
            let (options, label) = arrange::items(options, room)?;
            let option = index.as_u64().and_then(|index| options.items().get(usize::try_from(index).ok()?));
            let option = option.ok_or_else(|| Fault::value_error("the quarantine chose none of the options"))?;
            Ok(option.value.clone().out_of(&label).picked(&Value::deep_of(operands)))
        }
        _ => Err(Fault::Raise(Exception::NotFound, "the quarantine found no such value in the data".into())),
    }
}
