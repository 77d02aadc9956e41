//! The declared type of a result: checking the schema, a draft, and the value.

use std::collections::HashSet;

use bactrian_graph::Exception;
use bactrian_planner::{CompileError, CompiledPlan};
use bactrian_policy::{Output, inert};
use serde_json::Value as Json;

use crate::Error;
use crate::precheck::precheck;
use crate::terms::RESULT;

/// The planner reads all of a caller's schema.
const MOST_BYTES: usize = 200_000;
const ERROR_CHARACTERS: usize = 400;

/// Checks a schema that a caller gave.
pub(crate) fn check_schema(schema: &Json) -> Result<(), Error> {
    let problem = if Output::Json(schema.clone()).pack().is_none() || schema.to_string().len() > MOST_BYTES {
        format!("is nested too deeply, or has more than {MOST_BYTES} bytes; ask for a simpler result")
    } else if let Err(error) = jsonschema::validator_for(schema) {
        format!("is no JSON Schema that stands alone: {error}")
    } else {
        return Ok(());
    };
    Err(Error::Input(inert(&format!("the result's schema {problem}")).into()))
}

/// Checks a planner's draft.
pub(crate) fn check_draft(plan: &CompiledPlan) -> Result<(), CompileError> {
    // Only an operator may say what a caller can be given.
    if plan.output().is_some() {
        return Err(plan.refusal(plan.root(), "a request has no `Output`", "Remove that line."));
    }
    precheck(plan)
}

/// The same, for a request that is to give a result. A plan that forgets it would fail only after its effects.
pub(crate) fn check_draft_with_result(plan: &CompiledPlan) -> Result<(), CompileError> {
    check_draft(plan)?;
    let does = plan.footprint(plan.root());
    let may_not_finish = does.looks || does.raises.contains(&Some(Exception::GiveUp));
    if may_not_finish || plan.exports().iter().any(|(variable, _)| variable.name == RESULT) {
        return Ok(());
    }
    let help = format!("End with `{RESULT} = …`, and change that value through no other name.");
    Err(plan.refusal(plan.root(), format!("the plan leaves no variable `{RESULT}`"), help))
}

/// Says why a value does not fit, if it does not. The words may quote its keys.
pub(crate) fn check_value(schema: &Json, value: &Json) -> Result<(), String> {
    let validator = jsonschema::validator_for(schema).map_err(|error| format!("has an unusable type: {error}"))?;
    validator.validate(value).map_err(|error| {
        let why = format!("does not fit its type at `${}`: {}", error.instance_path(), error.masked());
        why.chars().take(ERROR_CHARACTERS).collect()
    })
}

/// Every key and string in a schema. They are the words of its author, such as the names of fields and the options
/// of a `Literal`.
pub(crate) fn words(schema: &Json) -> HashSet<&str> {
    let (mut words, mut pending) = (HashSet::new(), vec![schema]);
    while let Some(part) = pending.pop() {
        match part {
            Json::String(text) => _ = words.insert(text.as_str()),
            Json::Array(items) => pending.extend(items),
            Json::Object(fields) => {
                words.extend(fields.keys().map(String::as_str));
                pending.extend(fields.values());
            }
            _ => {}
        }
    }
    words
}
