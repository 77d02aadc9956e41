//! What the quarantine is shown of an `explore`. Its reply is labelled by all the operands, whatever is shown here.

use std::sync::Arc;

use bactrian_graph::Exception;
use serde_json::Value as Json;

use super::message::Exploration;
use super::rules;
use super::value::Value;
use crate::fault::{Fault, Room};
use crate::{Data, library};

pub(super) fn exploration(
    [goal, data, steps, rounds, outcomes]: &[Value; 5],
    menu: &Arc<Json>,
    schema: &Arc<Json>,
    room: Room,
) -> Result<Exploration, Fault> {
    let steps = steps.data.as_int().and_then(|steps| usize::try_from(steps).ok()).filter(|&steps| steps > 0);
    let steps = steps.ok_or_else(|| Fault::value_error("`steps` must be a whole number, and at least 1"))?;
    let Json::Array(rounds) = rules::argument(rounds)?.to_json() else { return Err(Fault::type_error("no rounds")) };
    if rounds.len() >= steps {
        let why = format!("`explore` took all of its {steps} steps, and did not reach its goal");
        return Err(Fault::Raise(Exception::RuntimeError, why));
    }
    let text = |data: &Data| library::text(data, room);
    let (goal, data) = (text(&goal.data)?.into(), (data.data != Data::None).then(|| text(&data.data)).transpose()?);
    let (menu, schema, data) = (menu.clone(), schema.clone(), data.map(Arc::new));
    let mut shown = Exploration { goal, data, menu, schema, steps, rounds, outcomes: Default::default() };
    for pair in rules::items(outcomes, room)?.0.data() {
        let Data::Tuple(pair) = pair else { continue };
        let (Some(Data::Int(number)), Some(outcome)) = (pair.at(0), pair.at(1)) else { continue };
        let outcome = if let Data::Error(_, why) = outcome { Err(why.to_string()) } else { Ok(text(outcome)?) };
        shown.outcomes.insert(number.unsigned_abs(), outcome);
    }
    Ok(shown)
}
