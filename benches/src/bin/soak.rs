//! Many short runs on one agent, a thousand at once. Each has a secret, which must come back to it alone.
//!
//!     soak RUNS JOURNAL

use std::alloc::System;
use std::sync::Arc;

use bactrian::{Agent, Contract, Journal, Outcome, Plan, Tool};
use bactrian_benches::{Invoices, Result, status_bytes};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tokio::sync::Barrier;
use tokio::task::JoinSet;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const MOST_AT_ONCE: usize = 1000;
const PLAN: &str = r#"
secret = Input()
print(extract("The invoice's number", read_invoice(number=secret), int))
"#;

#[derive(Deserialize, JsonSchema)]
struct Invoice {
    number: String,
}

#[tokio::main]
async fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [runs, journal] = arguments.as_slice() else { return Err("usage: soak RUNS JOURNAL".into()) };
    let runs: usize = runs.parse()?;
    let at_once = MOST_AT_ONCE.min(runs / 10).max(1);

    // No call returns until every run of its wave has made its own, so all of them are under way together.
    let everyone = Arc::new(Barrier::new(at_once));
    let read = move |Invoice { number }| {
        let everyone = everyone.clone();
        async move {
            everyone.wait().await;
            Ok(format!("Invoice {number} is due."))
        }
    };
    let tool = Tool::new("read_invoice", "An invoice.", read).contract(Contract::read().audience([]));
    let agent = Agent::builder().quarantine(Invoices).tools([tool]).journal(Journal::open(journal)?).build()?;
    let plan = agent.load(PLAN)?;

    let waves = runs / at_once;
    let (mut heap, mut resident) = (Vec::with_capacity(waves), Vec::with_capacity(waves));
    for wave in 0..waves {
        let mut all: JoinSet<_> = (0..at_once).map(|n| run(agent.clone(), plan.clone(), wave * at_once + n)).collect();
        while let Some(result) = all.join_next().await {
            result??;
        }
        heap.push(heap_in_use());
        resident.push(status_bytes("VmRSS")?);
    }
    println!("{}", json!({ "heap": heap, "resident": resident }));
    Ok(())
}

async fn run(agent: Agent, plan: Plan, secret: usize) -> Result {
    match agent.execute(&plan.with_inputs([("secret", secret.to_string())])).await? {
        Outcome::Done(answer) if answer.as_str() == secret.to_string() => Ok(()),
        outcome => Err(format!("the run with the secret {secret} ended with: {outcome}").into()),
    }
}

/// The bytes that Rust has allocated and not freed.
fn heap_in_use() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated.saturating_sub(stats.bytes_deallocated)
}
