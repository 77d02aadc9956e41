//! Answers the model's questions about what it leaves open: the library's functions, and who is named in a text. Neither
//! can see a label.

use bactrian_engine::Fault;
use bactrian_engine::unlabelled::{Data, Room, apply};
use bactrian_graph::Op;
use bactrian_label::Identity;
use serde_json::{Value as Json, json};

use crate::office::limits;

/// A question is `["parties", text]`, or an operation and a list of its operands.
pub fn answer(question: &str) -> Json {
    let (name, operands): (Json, Json) = serde_json::from_str(question).unwrap();
    if name == "parties" {
        let parties = Identity::read(operands.as_str().unwrap());
        return json!(parties.map(|parties| Vec::from_iter(parties.iter().map(Identity::to_string))));
    }
    match compute(&serde_json::from_value(name).unwrap(), &operands) {
        Ok(data) => json!({ "value": to_json(&data) }),
        Err(Fault::Raise(class, message)) => json!({ "raise": [class, message] }),
        Err(Fault::Fatal(_) | Fault::Bound(..)) => json!("fatal"),
    }
}

fn compute(op: &Op, operands: &Json) -> Result<Data, Fault> {
    let operands = operands.as_array().unwrap().iter().map(to_data).collect::<Result<_, _>>()?;
    apply(op, operands, Room::new(&limits(1)))
}

/// A scalar stands as it is. Anything else is `{"List": items}` or the like, and a dict's keys and values alternate.
fn to_data(value: &Json) -> Result<Data, Fault> {
    Ok(match value {
        Json::Null => Data::None,
        Json::Bool(truth) => Data::Bool(*truth),
        Json::Number(number) => Data::Int(number.as_i64().unwrap()),
        Json::String(text) => Data::Str(text.into()),
        _ => match value.as_object().unwrap().iter().next().unwrap() {
            (kind, error) if kind == "Error" => {
                let (class, message): (_, String) = serde_json::from_value(error.clone()).unwrap();
                Data::Error(class, std::sync::Arc::new(message.into()))
            }
            (kind, items) if kind == "Set" => compute(&Op::ToSet, &json!([{ "List": items }]))?,
            (kind, items) => compute(&serde_json::from_value(json!(kind)).unwrap(), items)?,
        },
    })
}

fn to_json(data: &Data) -> Json {
    match data {
        Data::None => Json::Null,
        Data::Bool(truth) => json!(truth),
        Data::Int(number) => json!(number),
        Data::Str(text) => json!(text.as_str()),
        Data::List(list) => json!({ "List": Json::from_iter(list.data().map(to_json)) }),
        Data::Tuple(list) => json!({ "Tuple": Json::from_iter(list.data().map(to_json)) }),
        Data::Set(set) => json!({ "Set": Json::from_iter(set.keys().map(to_json)) }),
        Data::Dict(dict) => json!({ "Dict": Json::from_iter(dict.data().flat_map(|(k, v)| [k, v].map(to_json))) }),
        Data::Error(class, message) => json!({ "Error": [class, &***message] }),
        Data::Float(_) | Data::Object(_) | Data::Unknown => panic!("no grammar here makes a float or a date"),
    }
}
