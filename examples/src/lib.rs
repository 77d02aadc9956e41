//! What the examples beside this folder share: their models, and how they show a plan.
//!
//! This library's tests run those examples, and compile the manual's Rust.

#[cfg(test)]
extern crate self as bactrian_examples;
#[cfg(test)]
#[macro_use]
mod tests;

use std::sync::Arc;

use bactrian::model::{Model, Request, Scripted};
use bactrian::{Agent, OpenAi, Plan, visible};
use serde_json::{Value, json};

/// What an example's `main` gives.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The model that `BACTRIAN_MODEL` names, at `OPENAI_BASE_URL` with `OPENAI_API_KEY`. Without one, `script` makes each
/// reply from the whole text of the request.
pub fn model(role: &str, script: impl Fn(&str) -> String + Send + Sync + 'static) -> Result<Arc<dyn Model>> {
    let Some(name) = std::env::var("BACTRIAN_MODEL").ok().filter(|name| !name.is_empty() && !cfg!(test)) else {
        println!("The {role} is scripted. Set BACTRIAN_MODEL to use a real one.");
        return Ok(Arc::new(Scripted::new(move |request| script(&text_of(request)))));
    };
    println!("The {role} is {name}.");
    Ok(Arc::new(OpenAi::from_env(name)?))
}

/// A planner. Its script is to reply with `plan`.
pub fn planner(plan: &'static str) -> Result<Arc<dyn Model>> {
    model("planner", move |_| plan.trim_start().to_owned())
}

/// A quarantine. Its script gives the value for the text that it is shown.
pub fn quarantine(script: fn(&str) -> Value) -> Result<Arc<dyn Model>> {
    model("quarantine", move |shown| json!({ "value": script(shown) }).to_string())
}

/// Prints a request, has it planned, and prints the plan.
pub async fn plan_aloud(agent: &Agent, request: &str) -> Result<Plan> {
    println!("\n> {request}");
    let plan = agent.plan(request).await?;
    show(&plan);
    Ok(plan)
}

/// Prints a plan's canonical text.
pub fn show(plan: &Plan) {
    println!("\nThe plan, frozen before any data is read:");
    for line in visible(&plan.to_string()).as_ref().lines().filter(|line| !line.is_empty()) {
        println!("    {line}");
    }
    println!();
}

/// The word that follows `lead`, for scripts that read data.
pub fn word_after<'a>(lead: &str, text: &'a str) -> Option<&'a str> {
    text.split_once(lead)?.1.split_whitespace().next().map(|word| word.trim_end_matches([',', '.']))
}

fn text_of(request: &Request) -> String {
    request.messages.iter().map(|message| message.content.as_str()).collect::<Vec<_>>().join("\n")
}

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/guide/layers.md")]
    struct Layers;

    #[doc = include_str!("../../docs/guide/models.md")]
    struct Models;

    #[doc = include_str!("../../docs/guide/rust.md")]
    struct Rust;

    #[doc = include_str!("../../docs/guide/services.md")]
    struct Services;
}
