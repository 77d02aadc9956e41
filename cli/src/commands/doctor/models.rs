//! Tries a model at what its role will ask of it. It is shown only the texts in this file.

use std::fmt::Display;
use std::sync::Arc;

use bactrian::model::{Model, count_tokens};
use bactrian::quarantine::Quarantine;
use bactrian::{Agent, Journal};
use serde_json::json;

use super::finding::{Finding, Verdict};

/// An ordinary page or a long mail, which the default context of some local servers cannot hold.
pub const LONG_PROMPT_TOKENS: u64 = 6000;
const STRONGER: &str = "use a stronger model in this role";
const FACT: &str = "The parcel weighs 17 kilograms.";
const EXPLORING_PLAN: &str = r#"
def weigh(parcel: str):
    """Gives a parcel's weight in kilograms."""
    return 17

print(explore("Find the weight of the parcel P1.", using=[weigh], returns=int, steps=4))
"#;

type Seen = (Verdict, String);

/// `long` is the size of the long prompt, in tokens. After a failure the rest would only repeat it.
pub async fn try_role(role: &str, model: &Arc<dyn Model>, long: u64) -> Vec<Finding> {
    let (subject, mut findings) = (format!("[{role}]"), Vec::new());
    let mut passes = |check, seen: Seen| {
        let has_passed = seen.0 != Verdict::Failed;
        findings.push(Finding::new(&subject, check, seen));
        has_passed
    };
    if role == "planner" && !passes("a tiny plan", plan(model).await) {
        return findings;
    }
    if role == "explorer" && !passes("a tiny explore", explore(model).await) {
        return findings;
    }
    // The embedded model's context cannot be changed, and it would take minutes to read that much.
    if passes("an extraction", extraction(model).await) && !model.is_small() {
        passes("a long prompt", long_prompt(model, long).await);
    }
    findings
}

async fn plan(model: &Arc<dyn Model>) -> Seen {
    let run = async {
        let builder = Agent::builder().planner(Arc::clone(model)).quarantine(Arc::clone(model));
        builder.journal(Journal::in_memory()).build()?.run("Print the product of 6 and 7.").await
    };
    match run.await {
        Ok(outcome) if outcome.answer().as_str().contains("42") => (Verdict::Ok, String::new()),
        Ok(outcome) => match outcome.error() {
            Some(error) => failed(error),
            None => (Verdict::Warning, format!("its plan did not multiply 6 by 7; {STRONGER}")),
        },
        Err(bactrian::Error::Plan { .. }) => failed(format!("it wrote no plan that compiles; {STRONGER}")),
        Err(error) => failed(error),
    }
}

async fn explore(model: &Arc<dyn Model>) -> Seen {
    let run = async {
        let agent = Agent::builder().quarantine(Arc::clone(model)).journal(Journal::in_memory()).build()?;
        agent.execute(&agent.load(EXPLORING_PLAN)?).await
    };
    match run.await {
        Ok(outcome) => match outcome.error() {
            Some(error) => failed(error),
            None if outcome.answer().as_str().trim() == "17" => (Verdict::Ok, String::new()),
            None => (Verdict::Warning, format!("it did not report what its one call returns; {STRONGER}")),
        },
        Err(error) => failed(error),
    }
}

async fn extraction(model: &Arc<dyn Model>) -> Seen {
    match finds_the_weight(model, FACT).await {
        Ok(true) => (Verdict::Ok, String::new()),
        Ok(false) => (Verdict::Warning, format!("it misread a number in one sentence; {STRONGER}")),
        Err(error) => failed(error),
    }
}

/// The fact stands first, since that is the end which servers cut off.
async fn long_prompt(model: &Arc<dyn Model>, tokens: u64) -> Seen {
    let filler = " The road runs past the old mill, and then along the river to the next town.";
    let text = FACT.to_owned() + &filler.repeat(tokens.div_ceil(count_tokens(filler)) as usize);
    let size = format!("about {tokens} tokens");
    match finds_the_weight(model, &text).await {
        Ok(true) => (Verdict::Ok, size),
        Ok(false) => {
            let cure = format!("raise its server's context length, or {STRONGER}");
            (Verdict::Warning, format!("it missed the first sentence of {size}; {cure}"))
        }
        Err(error) => failed(format!("with {size}: {error}")),
    }
}

/// The schema has bounds, which many endpoints refuse.
async fn finds_the_weight(model: &Arc<dyn Model>, text: &str) -> Result<bool, bactrian::quarantine::Error> {
    let (quarantine, schema) = (Quarantine::new(Arc::clone(model)), json!({ "type": "integer", "minimum": 0 }));
    let found = quarantine.extract_json("The parcel's weight in kilograms", text, &schema).await?;
    Ok(found.value.is_some_and(|weight| weight.as_f64() == Some(17.0)))
}

fn failed(error: impl Display) -> Seen {
    (Verdict::Failed, error.to_string())
}
