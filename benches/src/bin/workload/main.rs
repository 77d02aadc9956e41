//! Runs one plan of `benches/plans` at one size, and prints what that took as JSON.
//!
//!     workload NAME SIZE [JOURNAL]
//!
//! With `-typed` or `-untyped` after its name, a plan's tools are an MCP server's. That needs a journal.

mod endpoint;
mod shop;
mod tools;

use std::path::Path;
use std::time::Instant;

use bactrian::{Agent, Decision, Journal, Limits, OpenAi, Outcome};
use bactrian_benches::{Invoices, Result, status_bytes};
use serde_json::json;

use self::tools::Laps;

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
    let (name, mut host) = match (name.split_once('-'), journal.first().and_then(|file| Path::new(file).parent())) {
        (Some((name, kind)), Some(folder)) => (name, Some(shop::host(size, kind, folder).await?)),
        _ => (name.as_str(), None),
    };
    let tools = match &mut host {
        Some(host) => host.connect().await?,
        None => tools::all(size, orders, &laps).into(),
    };
    let builder = Agent::builder()
        .user("emma@corp.example")
        .tools(tools)
        .limits(limits)
        .journal(journal.first().map_or_else(|| Ok(Journal::off()), Journal::open)?);
    let agent = match name {
        "extractions" => builder.quarantine(OpenAi::new("mock", endpoint::start()?)?),
        _ => builder.quarantine(Invoices),
    }
    .build()?;
    let plan = agent.load(&std::fs::read_to_string(format!("{}/plans/{name}.py", env!("CARGO_MANIFEST_DIR")))?)?;

    let (level, began) = (status_bytes("VmRSS")?, Instant::now());
    let mut outcome = agent.execute(&plan).await?;
    let seconds = laps.span().unwrap_or_else(|| began.elapsed()).as_secs_f64();
    let began = Instant::now();
    match name {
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
    if let Some(host) = &mut host {
        host.close().await;
    }
    Ok(())
}
