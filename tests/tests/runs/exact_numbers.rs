//! A number arrives with all its digits, or the run stops.

use std::sync::{Arc, Mutex};

use bactrian::model::Scripted;
use bactrian::{Agent, Contract, Journal, LabelRule, Outcome, Status, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::desk::execute;

const ID: u64 = 18_000_000_000_000_000_456;

#[derive(Deserialize, JsonSchema)]
struct Archive {
    id: u64,
}

#[derive(Deserialize, JsonSchema)]
struct Keep {
    value: serde_json::Value,
}

/// Runs a plan whose quarantine finds `found`, and gives the ids that were archived.
async fn run(plan: &str, found: &str) -> (Outcome, Vec<u64>) {
    let archived = Arc::new(Mutex::new(Vec::new()));
    let log = archived.clone();
    let archive = Tool::new("archive", "", move |Archive { id }| {
        log.lock().unwrap().push(id);
        async { Ok(()) }
    });
    let trusted = Contract::read().audience([]).labels([LabelRule::at("$").authors(["system"])]);
    let tools = [
        Tool::new("ids", "", |(): ()| async { Ok([ID, 7, ID - 1]) }).contract(trusted),
        archive.contract(Contract::write().audience([]).content(["args.id"])),
    ];
    let quarantine = Scripted::replies([format!("{{\"value\": {found}}}")]);
    let agent = Agent::builder().quarantine(quarantine).tools(tools).journal(Journal::in_memory()).build().unwrap();
    let outcome = execute(&agent, plan).await;
    let archived = archived.lock().unwrap().clone();
    (outcome, archived)
}

#[tokio::test]
async fn a_large_id_is_compared_printed_and_sent_exactly() {
    let plan = "import json\nall = ids()\nfor id in sorted(all):\n    archive(id=int(id))\n\
                print(f'{max(all)}', all[0] == all[2], len(set(all + ids())), json.dumps(all[:1], default=str))";
    let (outcome, archived) = run(plan, "null").await;
    assert_eq!(outcome.answer().as_str(), format!("{ID} False 3 [{ID}]"), "{outcome}");
    assert_eq!(archived, [7, ID - 1, ID]);
}

#[tokio::test]
async fn a_computed_integer_is_sent_exactly_or_not_at_all() {
    assert_eq!(run("archive(id=sum(ids()) // 2 - 2)", "null").await.1, [ID + 1]);
    let (outcome, archived) = run("try:\n    archive(id=sum(ids()))\nexcept Exception:\n    pass", "null").await;
    assert!(archived.is_empty() && outcome.error().is_some_and(|error| error.contains("would round it")), "{outcome}");
}

#[tokio::test]
async fn a_decimal_is_sent_as_a_number_and_a_path_as_a_string() {
    let sent = Arc::new(Mutex::new(Vec::new()));
    let log = sent.clone();
    let keep = Tool::new("keep", "", move |Keep { value }| {
        log.lock().unwrap().push(value.to_string());
        async { Ok(()) }
    });
    let keep = keep.contract(Contract::write().audience([]).content(["args.value"]));
    let agent = Agent::builder().tools([keep]).journal(Journal::in_memory()).build().unwrap();
    let plan = "from decimal import Decimal\nfrom pathlib import Path\n\
                keep(value=[Decimal('19.90'), Decimal('-3'), Decimal('1E-7'), Path('a') / 'b.txt'])\n\
                keep(value=Decimal(1) / 3)";
    let outcome = execute(&agent, plan).await;
    assert_eq!(*sent.lock().unwrap(), [r#"[19.9,-3,1e-7,"a/b.txt"]"#]);
    assert!(outcome.error().is_some_and(|error| error.contains("would round it")), "{outcome}");
}

#[tokio::test]
async fn an_extracted_integer_is_never_rounded() {
    let plan = "archive(id=extract('The id', 'text', list[int])[0])";
    assert_eq!(run(plan, &format!("[{ID}]")).await.1, [ID]);
    assert_eq!(run(plan, "[12.0]").await.1, [12]);
    for found in ["[18446744073709551617]", "[9007199254740993.0]", "[-9223372036854775809]"] {
        let (outcome, archived) = run(plan, found).await;
        assert_eq!((outcome.status(), archived), (Status::Failed, vec![]), "{found}");
    }
    assert_eq!(run("print(extract('The mass', 'text', float))", "6e24").await.0.answer().as_str(), "6e+24");
}
