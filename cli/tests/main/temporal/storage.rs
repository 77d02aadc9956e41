use std::io::ErrorKind;

use bactrian::journal::Storage;
use bactrian_temporal::{Keys, Settings, Temporal};
use futures::executor::block_on;
use serde_json::Value;

use super::cluster::{Cluster, KEY, Server, extracts, outcome, wait_until};
use crate::project::{assert_has, error};

fn connect(server: &Server) -> Temporal {
    block_on(Temporal::connect(&Settings::new(server.address()), Keys::parse(KEY).unwrap())).unwrap()
}

#[test]
#[ignore = "needs Temporal's server"]
fn each_position_of_a_log_is_written_once() {
    let server = Server::start();
    let write = |writer: usize| {
        let (storage, record) = (connect(&server), writer.to_string());
        let is_taken = |position: &u64| match storage.append("store/race", *position, &record, true) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
            result => result.map(|()| true).unwrap(),
        };
        (0..8).filter(is_taken).map(|position| (position, writer.to_string())).collect::<Vec<_>>()
    };
    let mut won: Vec<_> = std::thread::scope(|scope| {
        let writers = [0, 1, 2, 3].map(|writer| scope.spawn(move || write(writer)));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    won.sort();
    assert_eq!(won, (0..).zip(connect(&server).read("store/race").unwrap()).collect::<Vec<_>>());
    assert_eq!(won.len(), 8);
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_long_log_spans_workflows_and_is_never_read_short() {
    let server = Server::start();
    let storage = connect(&server);
    let records = ["é\n".repeat(3_000_000), String::new()];
    records.iter().zip(0..).for_each(|(record, position)| storage.append("run/long", position, record, true).unwrap());
    assert!(storage.read("run/long").unwrap() == records);

    let query = "WorkflowId STARTS_WITH 'bactrian/volume/'";
    let volumes = || server.ask(&["workflow", "list", "--query", query, "--output", "jsonl"]);
    wait_until("a second volume", || volumes().contains("workflowId"));
    let volume: Value = serde_json::from_str(&volumes()).unwrap();
    server.ask(&["workflow", "terminate", "--workflow-id", volume["execution"]["workflowId"].as_str().unwrap()]);
    assert_eq!(storage.read("run/long").err().unwrap().kind(), ErrorKind::InvalidData);

    // A name that was removed is free at once, and one that was ended by another hand is not.
    for record in ["old", "new"] {
        storage.remove("run/short").unwrap();
        storage.append("run/short", 0, record, true).unwrap();
        assert_eq!(storage.read("run/short").unwrap(), [record]);
    }
    server.ask(&["workflow", "terminate", "--workflow-id", "bactrian/log/run/short"]);
    assert_eq!(storage.append("run/short", 0, "again", true).unwrap_err().kind(), ErrorKind::InvalidData);
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_run_whose_log_is_removed_under_it_does_not_start_afresh() {
    let cluster = Cluster::new("", "");
    let (storage, _worker) = (connect(&cluster.server), cluster.worker());
    extracts(&cluster.project, move |_| storage.remove("run/first").is_ok().into());
    let plan = "office.pay(iban='A', amount=1)\nextract('Gone?', office.write_note(text='a'), bool)\noffice.pay(iban='A', amount=2)";
    assert_has(error(&outcome(cluster.begin(plan), "failed")), &["was ended or deleted"]);
    assert_eq!(cluster.project.office.amounts(), [1]);
}
