//! An integer arrives with all its digits, or the run stops.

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
async fn computing_with_a_large_integer_stops_the_run() {
    for value in ["ids()[0] + 1", "sum(ids())", "json.loads('18446744073709551616')", "f'{ids()[0]:,}'"] {
        let (outcome, _) =
            run(&format!("import json\ntry:\n    print({value})\nexcept Exception:\n    pass"), "null").await;
        assert!(outcome.error().is_some_and(|error| error.contains("64 bits")), "{value}: {outcome}");
    }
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
