use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::cluster::{Cluster, IMPATIENT, extracts, outcome, returns, wait_until};
use crate::project::{ASKS_THRICE, PAYS_TWICE, Printed, assert_has, error, finish, ids, signal};

#[test]
#[ignore = "needs Temporal's server"]
fn a_paused_run_is_resumed_after_every_process_has_been_replaced() {
    let mut cluster = Cluster::new("", "");
    let worker = cluster.worker();
    let paused = cluster.run("first", ASKS_THRICE, "needs_approval");
    drop(worker);
    cluster.server.restart();

    assert_eq!(cluster.json(&["show", "first"], "done")["summary"]["status"], "needs_approval");
    let _worker = cluster.worker();
    let [first, second, third] = ids(&paused)[..] else { panic!("{paused}") };
    let answers = ["resume", "first", "--approve", first, "--skip", second, "--approve", third];
    assert_eq!(cluster.json(&answers, "incomplete")["answer"], "finished");
    assert_eq!(cluster.project.office.amounts(), [1, 3]);
}

#[test]
#[ignore = "needs Temporal's server"]
fn an_effect_whose_worker_vanished_is_a_question_and_that_worker_sends_no_more() {
    let cluster = Cluster::new("", IMPATIENT);
    let (office, mut frozen) = (&cluster.project.office, cluster.worker());
    office.state().pay_delay = Duration::from_secs(3);
    let client = cluster.begin(PAYS_TWICE);
    office.wait_for_a_payment();
    signal(&frozen.0, "STOP");
    office.state().pay_delay = Duration::ZERO;

    let _worker = cluster.worker();
    let paused = outcome(client, "needs_approval");
    assert_eq!(paused["approvals"][0]["rules"], json!(["unknown-outcome"]));
    // It wakes with the first payment's result, and the second payment is its next step.
    signal(&frozen.0, "CONT");
    cluster.json(&["resume", "first", "--happened", ids(&paused)[0]], "done");
    signal(&frozen.0, "TERM");
    frozen.0.wait().unwrap();
    assert_eq!(office.amounts(), [1, 2]);
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_request_is_not_begun_again_when_its_worker_dies() {
    let cluster = Cluster::new("", IMPATIENT);
    let (office, worker) = (&cluster.project.office, cluster.worker());
    office.state().pay_delay = Duration::from_secs(600);
    cluster.project.will_plan(&[PAYS_TWICE, PAYS_TWICE]);
    std::thread::scope(|scope| {
        let chat = scope.spawn(|| finish(cluster.client(&["chat", "--json"]), "Pay\n").object("needs_approval"));
        office.wait_for_a_payment();
        drop(worker);
        office.state().pay_delay = Duration::ZERO;
        let _worker = cluster.worker();
        assert_eq!(chat.join().unwrap()["approvals"][0]["rules"], json!(["unknown-outcome"]));
    });
    assert_eq!(office.amounts(), [1]);
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_run_outlasts_its_client_and_a_worker_that_is_told_to_stop() {
    let cluster = Cluster::new("", "");
    let (office, mut leaving) = (&cluster.project.office, cluster.worker());
    office.state().pay_delay = Duration::from_secs(5);
    let client = cluster.begin(PAYS_TWICE);
    office.wait_for_a_payment();
    signal(&leaving.0, "TERM");
    signal(&client, "INT");
    office.state().pay_delay = Duration::ZERO;
    assert_has(
        error(&outcome(client, "failed")),
        &["The run goes on", "--address", "bactrian/run/first", "bactrian resume first"],
    );
    assert!(leaving.0.wait().unwrap().success());
    assert_eq!(office.amounts(), [1]);
    assert_has(error(&cluster.json(&["runs", "prune", "first"], "failed")), &["being worked on"]);

    let _worker = cluster.worker();
    wait_until("the second payment", || office.amounts() == [1, 2]);
    assert_eq!(cluster.json(&["resume", "first"], "done")["answer"], "paid");
    assert_eq!(office.amounts(), [1, 2]);
}

const MAP_REDUCE: &str = r#"
documents = office.read_page().documents
total = 0
for number in range(COUNT):
    total += extract("The amount", documents[number], int)
    if number % 100 == 0:
        office.pay(iban="A", amount=number)
print(total)
"#;

/// `BACTRIAN_DOCUMENTS` sets another count. Run it with `--nocapture` for the figures.
#[test]
#[ignore = "needs Temporal's server, and is slow: reads 20,000 documents"]
fn a_map_reduce_outlasts_its_workers_and_its_server() {
    let count: usize = std::env::var("BACTRIAN_DOCUMENTS").map_or(20_000, |count| count.parse().unwrap());
    let mut cluster = Cluster::new("[limits]\nconcurrency = 128\nresult_tokens = 100_000_000", IMPATIENT);
    let documents: Vec<_> = (0..count).map(|amount| format!("{}EUR {amount} EUR", "Filler. ".repeat(25))).collect();
    returns(&cluster.project, "read_page", json!({"documents": documents}));
    // The model holds back its reply at each fifth of the way, until something has been killed.
    let (requests, (hold, held)) = (Arc::new(AtomicUsize::new(0)), mpsc::sync_channel(0));
    let counted = Arc::clone(&requests);
    extracts(&cluster.project, move |message| {
        if (counted.fetch_add(1, Ordering::Relaxed) + 1).is_multiple_of(count / 5) {
            let _ = hold.send(()).and_then(|()| hold.send(()));
        }
        message.split("EUR").nth(1).unwrap().trim().parse::<u64>().unwrap().into()
    });

    let mut workers = vec![cluster.worker(), cluster.worker()];
    let (start, mut client) = (Instant::now(), cluster.begin(&MAP_REDUCE.replace("COUNT", &count.to_string())));
    let (mut held, mut blows, mut kills, mut questions) = (Some(held), 0, 0, 0);
    let done = loop {
        if let Some(hold) = held.as_ref().filter(|hold| hold.try_recv().is_ok()) {
            blows += 1;
            match blows {
                2 => cluster.server.kill(),
                3 => kills += workers.drain(..1).count(),
                _ => kills += workers.drain(..).count(),
            }
            hold.recv().unwrap();
            held.take_if(|_| blows == 4);
            if blows == 2 {
                cluster.server.restart();
            }
            workers.resize_with(2, || cluster.worker());
        }
        if client.try_wait().unwrap().is_none() {
            assert!(start.elapsed().as_secs() < 240 + count as u64 / 10, "the run is stuck");
            std::thread::sleep(Duration::from_millis(20));
            continue;
        }
        let printed = Printed::from(client.wait_with_output().unwrap());
        if printed.code == 0 {
            break printed.object("done");
        }
        // The user looks at the bank's statement, and says whether the payment went through.
        let asked: Value = printed.object("needs_approval")["approvals"][0].take();
        assert_eq!(asked["rules"], json!(["unknown-outcome"]));
        let is_paid = cluster.project.office.amounts().contains(&asked["args"]["amount"].as_i64().unwrap());
        let answer = if is_paid { "--happened" } else { "--approve" };
        client = cluster.client(&["resume", "first", answer, asked["id"].as_str().unwrap(), "--json"]).spawn().unwrap();
        questions += 1;
    };
    let (paid, requests) = (cluster.project.office.amounts(), requests.load(Ordering::Relaxed));
    println!(
        "{count} documents in {:.0?}, with {kills} workers and the server killed: {requests} requests to the model, {} \
         effects, {questions} unknown outcomes",
        start.elapsed(),
        paid.len()
    );
    assert_eq!(blows, 4);
    assert_eq!(done["answer"], (count * (count - 1) / 2).to_string());
    assert_eq!(paid, (0..count as i64).step_by(100).collect::<Vec<_>>());
}
