//! Runs one plan of `benches/plans` at one size, and prints what that took as JSON.
//!
//!     workload NAME SIZE [JOURNAL]

mod endpoint;
mod tools;

use std::time::Instant;

use bactrian::{Agent, Decision, Journal, Limits, OpenAi, Outcome};
use bactrian_benches::{Invoices, Result, status_bytes};
use serde_json::json;

use self::tools::Laps;

#[tokio::main]
async fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [name, size, journal @ ..] = arguments.as_slice() else {
        return Err("usage: workload NAME SIZE [JOURNAL]".into());
    };
    let (size, laps, mut limits) = (size.parse()?, Laps::default(), Limits::default());
    limits.concurrency = 100;
    // The value that is aged gets its labels from the same few orders at any age.
    let orders = if name == "age" { 1000 } else { size };
    let builder = Agent::builder()
        .user("emma@corp.example")
        .tools(tools::all(size, orders, &laps))
        .limits(limits)
        .journal(journal.first().map_or_else(|| Ok(Journal::off()), Journal::open)?);
    let agent = match name.as_str() {
        "extractions" => builder.quarantine(OpenAi::new("mock", endpoint::start()?)?),
        _ => builder.quarantine(Invoices),
    }
    .build()?;
    let plan = agent.load(&std::fs::read_to_string(format!("{}/plans/{name}.py", env!("CARGO_MANIFEST_DIR")))?)?;

    let (level, began) = (status_bytes("VmRSS")?, Instant::now());
    let mut outcome = agent.execute(&plan).await?;
    let seconds = laps.span().unwrap_or_else(|| began.elapsed()).as_secs_f64();
    let began = Instant::now();
    match name.as_str() {
        "resume" => {
            let decisions = outcome.approvals().iter().map(|asked| Decision::approve(asked.id()));
            outcome = agent.resume(outcome.run(), decisions).await?;
        }
        // Now the agent has its connections.
        "extractions" if matches!(outcome, Outcome::Done(_)) => outcome = agent.execute(&plan).await?,
        _ => {}
    }
    let again = began.elapsed().as_secs_f64();
    if !matches!(outcome, Outcome::Done(_)) {
        return Err(outcome.to_string().into());
    }
    let (peak, answer) = (status_bytes("VmHWM")?, outcome.answer().as_str().trim());
    println!("{}", json!({ "seconds": seconds, "again": again, "level": level, "peak": peak, "answer": answer }));
    Ok(())
}
