//! Large results, under the default limits and under small ones.

use bactrian::journal::Fact;
use bactrian::{Agent, Contract, Journal, LabelRule, Limits, Outcome, Tool};
use serde_json::json;

use crate::desk::{Desk, USER, execute, rules};

fn agent(journal: &Journal, limits: Limits) -> Agent {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Count {
        count: usize,
    }
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    #[expect(dead_code, reason = "the mail goes nowhere")]
    struct Mail {
        to: String,
        body: String,
    }
    let read = || Contract::read().audience([]);
    let mail =
        |n| json!({ "sender": format!("p{n}@far.example"), "body": "The order was sent on Monday. ".repeat(50) });
    let mails = move |Count { count }| async move { Ok((0..count).map(mail).collect::<Vec<_>>()) };
    let csv =
        |Count { count }| async move { Ok("17,2026-03-01,Customer 17,1346,EUR,paid by card on time\n".repeat(count)) };
    let tools = [
        Tool::new("mails", "", mails)
            .contract(read().labels([LabelRule::at("$[*]").authors(["@.sender"]).readers(["@.sender"])])),
        Tool::new("csv", "", csv).contract(read()),
        Tool::new("send", "", |_: Mail| async { Ok(()) })
            .contract(Contract::write().audience(["args.to"]).content(["args.body"])),
    ];
    Agent::builder().user(USER).tools(tools).limits(limits).journal(journal.clone()).build().unwrap()
}

#[tokio::test]
async fn the_default_limits_hold_5000_mails_and_each_keeps_its_own_label() {
    let agent = agent(&Journal::in_memory(), Limits::default());
    let source = r#"
all = mails(5000)
print(len(all))
for mail in all:
    if mail["sender"] == "p4999@far.example":
        send(mail["sender"], mail["body"])
        send(mail["sender"], all[0]["body"])
"#;
    let outcome = execute(&agent, source).await;
    assert_eq!((outcome.answer().as_str(), rules(&outcome)), ("5000", vec!["private-data"]), "{outcome}");
    assert_eq!(outcome.approvals().iter().map(|asked| asked.line()).collect::<Vec<_>>(), [Some(7)]);
}

#[tokio::test]
async fn the_default_limits_hold_a_csv_of_20_mb() {
    let outcome = execute(&agent(&Journal::off(), Limits::default()), "print(len(csv(360_000)))").await;
    assert_eq!(outcome.answer().as_str(), "20160000", "{outcome}");
}

#[tokio::test]
async fn a_result_too_large_for_the_memory_stops_the_run_and_is_kept_for_the_resume() {
    let (journal, mut small) = (Journal::in_memory(), Limits::default());
    small.memory_bytes = 200_000;
    let source = "try:\n    print(len(mails(100)))\nexcept Exception:\n    print('caught')";
    let stopped = execute(&agent(&journal, small), source).await;
    assert!(stopped.error().unwrap().contains("`memory_bytes`") && stopped.answer().as_str().is_empty(), "{stopped}");
    let resumed = agent(&journal, Limits::default()).resume(stopped.run(), []).await.unwrap();
    assert!(matches!(resumed, Outcome::Done(_)) && resumed.answer().as_str() == "100", "{resumed}");
    let audit = journal.audit(stopped.run()).unwrap();
    assert_eq!(audit.records.iter().filter(|it| matches!(it.fact, Fact::Read(_))).count(), 1);
}

#[tokio::test(start_paused = true)]
async fn large_results_do_not_pile_up_ahead_of_the_plan() {
    let most_at_once = async |memory_bytes| {
        let (desk, mut limits) = (Desk::default(), Limits::default());
        limits.memory_bytes = memory_bytes;
        let page =
            Tool::new("page", "", |()| async { Ok("a".repeat(100_000)) }).contract(Contract::read().audience([]));
        let agent = desk.builder().tools([page]).limits(limits).build().unwrap();
        let outcome = execute(&agent, "page()\nfor n in range(len(page()) // 10_000):\n    sleep(n + 1)").await;
        assert!(matches!(outcome, Outcome::Done(_)), "{outcome}");
        desk.state().most_in_flight
    };
    assert_eq!((most_at_once(100_000_000).await, most_at_once(500_000).await), (10, 3));
}
