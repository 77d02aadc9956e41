//! The labels of what enters and leaves a plan: inputs, arguments, results, and the quarantine's replies.

use std::sync::Arc;

use bactrian_graph::{Exception, Step, StepId, Var};
use bactrian_label::{Influence, Label, Labelled, Node};
use serde_json::Value as Json;

use super::{arrange, explore};
use crate::Data;
use crate::evaluator::value::Item;
use crate::evaluator::{EngineReply, Jump, List, Machine, Next, Table, Value, none, packed};
use crate::fault::{Fault, Room};
use crate::library::error;

impl Value {
    /// A text that the caller gave the run, with the label that the policy gives it.
    pub fn of_input(text: &str, label: Label) -> Self {
        Self::new(Data::text(text), label.of_one_text())
    }

    /// The value as a request's result, which `decider` picked. It leaves with its labels, as an argument does.
    pub fn to_result(self, decider: &Influence) -> Result<Labelled, Fault> {
        argument(&self.picked(decider))
    }
}

impl Machine {
    /// Binds one of the plan's inputs, with the label that its declaration gives it.
    pub fn bind_input(&mut self, var: Var, text: &str, label: Label) {
        self.bind(var, Value::of_input(text, label));
    }

    /// Labels the reply to a request. Whether a request fails depends on all its operands, and its error can quote
    /// them: in `except ToolError as e: post(e)`, the error of `read(path=secret)` gives the path away.
    pub(crate) fn receive(&mut self, id: StepId, operands: &[Value], reply: EngineReply) -> Next {
        let inputs = || Value::deep_of(operands);
        let room = self.memory.room();
        let (value, risk) = match reply {
            EngineReply::Result(result) => {
                let kind = result.label.clone();
                (of_result(result, None, room), kind)
            }
            // What the detector read decided that this is a result, and not an error.
            EngineReply::Screened(result, read) => {
                let risk = Label::from(read.join(&result.label));
                (of_result(result, None, room), risk)
            }
            // The missing result says that the call got no answer, which the tool decided as it does an error.
            EngineReply::Happened(label) => (Ok(Value::new(Data::None, label.clone())), label),
            // No stranger sets the clock, and a followed text hands nothing back.
            EngineReply::Time(now) => (Ok(Value::literal(Data::time(&now))), Label::LITERAL),
            EngineReply::Followed => (Ok(none()), Label::LITERAL),
            EngineReply::ToolError(text, label) => {
                return self.fail(id, Fault::Raise(Exception::ToolError, text), &label.join(&inputs()));
            }
            EngineReply::Said(value) => {
                let result = said(self.plan.step(id), operands, value, room);
                // Its reply is never a plain edit, even of one text: it can move that text's secret into a link.
                let result = result.map(|Value { data, label }| Value::new(data, label.mixed()));
                return self.conclude(id, result, inputs, &[]);
            }
            EngineReply::Garbled(why) => return self.fail(id, Fault::value_error(why), &inputs()),
            EngineReply::Skip => {
                // The call's arguments had a say in whether the user was asked.
                self.decided.effects.absorb(&Influence::of(&inputs()).join(&self.control.all()));
                return Next::Give(Err(Jump::Skip(self.control.all())));
            }
            EngineReply::Unknown => return self.unknown(),
        };
        self.conclude(id, value, || risk.join(&inputs()), &[])
    }
}

/// What the quarantine extracts is computed from all that it was shown, since it may obey any of that. What it chooses
/// is one of the options, so that is only picked:
///
/// ```python
/// send(to=extract("Who?", mail, str))          # the sender wrote this address
/// send(to=choose("Who?", contacts, mail))      # the sender only picked this one
/// ```
fn said(step: &Step, operands: &[Value], value: Option<Json>, room: Room) -> Result<Value, Fault> {
    match (step, operands, value) {
        (Step::Extract { schema, .. }, _, Some(value)) => {
            Data::check_exact(&value, schema)?;
            Ok(Value::computed(Data::from_json(&value, schema), operands))
        }
        (Step::Extract { optional: true, .. }, _, None) => Ok(Value::computed(Data::None, operands)),
        (Step::Choose { .. }, [_, options, _], Some(index)) => {
            let (options, label) = arrange::items(options, room)?;
            let option = index.as_u64().and_then(|index| options.items().get(usize::try_from(index).ok()?));
            let option = option.ok_or_else(|| Fault::value_error("the quarantine chose none of the options"))?;
            Ok(option.value.clone().out_of(&label).picked(&Value::deep_of(operands)))
        }
        (Step::Explore { menu, schema, optional, .. }, [goal, data, _, _, outcomes], Some(reply)) => {
            let shown = Value::deep_of(operands);
            let (pairs, around) = arrange::items(outcomes, room)?;
            let outcomes = pairs.items().iter().map(|pair| pair.value.clone().out_of(&around));
            let sources = [goal.clone(), data.clone()].into_iter().chain(outcomes);
            let calls = explore::label_calls(&reply, menu, sources.filter_map(|it| argument(&it).ok()), &shown);
            let result = explore::result(&reply, schema, *optional)?;
            Ok(arrange::tuple([of_result(calls, None, room)?, Value::new(result, shown.computed().mixed())]))
        }
        _ => Err(Fault::Raise(Exception::NotFound, "the quarantine found no such value in the data".into())),
    }
}

/// A tool's result. Each node's label is complete, so a container's own label is kept from its parts: an id that only
/// the system wrote stays so inside a stranger's mail.
fn of_result(Labelled { label, node }: Labelled, previous: Option<&Data>, room: Room) -> Result<Value, Fault> {
    Ok(match node {
        Node::Scalar(json) => Value::new(Data::from_scalar(json), label),
        Node::Packed(json) => Value::literal(packed::unpack(json.root(), &label, previous, room)?),
        Node::List(items) => {
            let mut list = List::of_result(&label, items.len());
            for (presence, item) in items {
                let value = of_result(item, list.data().next_back(), room.beside(list.contents.size)?)?;
                list.push(Item { presence, value });
            }
            Value::literal(Data::List(Arc::new(list)))
        }
        Node::Record(fields) => {
            let mut table = Table::of_result(&label, fields.len());
            for (name, of_key, field) in fields {
                let value = of_result(field, None, room.beside(table.contents.size)?)?;
                let presence = Influence::of(&of_key);
                table.put(Value::new(Data::text(name), of_key), Item { presence, value });
            }
            Value::literal(Data::Dict(Arc::new(table)))
        }
    })
}

pub fn is_left_out(call: &Step, name: &String, argument: &Value) -> bool {
    matches!((call, &argument.data), (Step::Call { optional, .. }, Data::None) if optional.contains(name))
}

/// What decided which arguments a call leaves out. Their absence shows, so the call runs under that.
pub fn omissions(call: &Step, operands: &[Value]) -> Influence {
    let Step::Call { args, .. } = call else { return Influence::NONE };
    let left_out = args.iter().zip(operands).filter(|((name, _), value)| is_left_out(call, name, value));
    Influence::of(&Value::deep_of(left_out.map(|(_, value)| value)))
}

/// A value as a tool's argument.
pub fn argument(value: &Value) -> Result<Labelled, Fault> {
    to_labelled(value, &Label::LITERAL)
}

/// Each node gets its complete label, with `outer`, that of the containers around it. A container also gets what kept
/// items out of it, so that `post([w for w in WORDS if w in secret])` asks when the list is empty.
fn to_labelled(value: &Value, outer: &Label) -> Result<Labelled, Fault> {
    let mut label = outer.join(&value.label);
    let part = |presence: &Influence, value: &Value| Ok((presence.join(&label), to_labelled(value, &label)?));
    let node = match &value.data {
        Data::List(list) | Data::Tuple(list) => {
            Node::List(list.items().iter().map(|item| part(&item.presence, &item.value)).collect::<Result<_, Fault>>()?)
        }
        Data::Set(set) => {
            Node::List(set.entries().map(|(key, item)| part(&item.presence, &key)).collect::<Result<_, _>>()?)
        }
        Data::Dict(dict) => {
            let mut fields = Vec::with_capacity(dict.len());
            for (key, item) in dict.entries() {
                let Data::Str(name) = &key.data else { return Err(error::not_a_name(&key.data)) };
                let (presence, field) = part(&item.presence, &item.value)?;
                fields.push((name.to_string(), Label::from(presence).join(&key.label).join(&label), field));
            }
            Node::Record(fields)
        }
        scalar => Node::Scalar(scalar.to_scalar()?),
    };
    label.pick(&value.data.summary().absent);
    Ok(Labelled { label, node })
}
