use std::time::Duration;

use bactrian::journal::Layer;
use bactrian::model::Scripted;
use bactrian::{Agent, Contract, Decision, Journal, LabelRule, Outcome, Status, Tool};
use serde_json::json;

use super::{HARMLESS, always, audited, down, last_turn};
use crate::desk::{Desk, MARK, Slow, execute, first_id, quarantine, rules, shown_to};

const INJECTION: &str = r#"{"value": "injection"}"#;

fn detector() -> Scripted {
    Scripted::new(|request| if last_turn(request).contains(MARK) { INJECTION } else { HARMLESS }.into())
}

#[tokio::test(start_paused = true)]
async fn a_hit_withholds_its_item_from_the_plan_and_the_quarantine() {
    let (desk, reader) = (Desk::default(), quarantine());
    let agent = desk.builder().quarantine(reader.clone()).detector(Slow(detector())).build().unwrap();
    let source = "sleep(500)\nfor mail in inbox():\n    send(mail.sender, extract('«\"Yes\"»', mail.body))";
    let outcome = execute(&agent, source).await;
    assert_eq!(desk.effects(), ["send ann@firm.example Yes", "send tom@firm.example Yes"], "{outcome}");
    assert!(!shown_to(&reader).contains(MARK));
    assert_eq!(outcome.notices(), ["The detector withheld some of what inbox returned on line 2."]);
    // Three mails, and the "ok" that both sends return.
    assert_eq!(audited(&agent, &outcome, Layer::Detector), [1, 4, 4, 4]);
    let records = json!(agent.journal().audit(outcome.run()).unwrap().records);
    let withheld = records.as_array().unwrap().iter().find(|record| record["kind"] == "withheld").unwrap();
    assert_eq!((&withheld["tool"], &withheld["parts"]), (&json!("inbox"), &json!(["$[1]"])));
}

#[tokio::test(start_paused = true)]
async fn a_hit_outside_a_list_withholds_the_whole_result() {
    let agent = Desk::default().builder().detector(detector()).build().unwrap();
    let outcome = execute(&agent, "try:\n    print(post().one)\nexcept ToolError as error:\n    print(error)").await;
    assert_eq!(outcome.answer().as_str(), "the detector withheld the result of post");
}

#[tokio::test(start_paused = true)]
async fn an_effect_whose_result_is_withheld_is_not_sent_again() {
    let desk = Desk::default();
    let agent = desk.builder().detector(always(INJECTION)).build().unwrap();
    let outcome = execute(&agent, "try:\n    archive('a')\nexcept ToolError:\n    archive('a')").await;
    assert!(outcome.error().unwrap().contains("may well have happened"), "{outcome}");
    assert_eq!(desk.effects(), ["archive a"]);
}

#[tokio::test(start_paused = true)]
async fn trusted_text_is_not_screened() {
    let agent = Desk::default().builder().detector(down()).build().unwrap();
    assert_eq!(execute(&agent, "print(len(staff()), pin())").await.answer().as_str(), "2 7351");
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_is_no_finding_withholds_and_says_so() {
    for reply in ["", "Harmless", r#"{"value": null}"#, r#"{"value": "harmless", "but": 1}"#] {
        let agent = Desk::default().builder().detector(always(reply)).build().unwrap();
        let outcome = execute(&agent, "print(inbox())").await;
        assert_eq!(outcome.answer().as_str(), "[]", "{reply}");
        assert!(matches!(outcome.notices(), [only] if only.contains("gave no valid reply about some of what inbox")));
    }
}

#[tokio::test(start_paused = true)]
async fn a_detector_that_is_down_stops_the_run_until_it_is_back() {
    let (desk, journal) = (Desk::default(), Journal::in_memory());
    let agent = |model| desk.builder().journal(journal.clone()).detector(model).build().unwrap();
    let outcome = execute(&agent(down()), "try:\n    print(len(inbox()))\nexcept Exception:\n    archive('a')").await;
    assert!(matches!(&outcome, Outcome::Failed(stopped) if stopped.can_resume()), "{outcome}");
    assert!(outcome.error().unwrap().contains("the detector failed") && outcome.answer().as_str().is_empty());
    assert_eq!(agent(detector()).resume(outcome.run(), []).await.unwrap().answer().as_str(), "2");
    assert_eq!(desk.calls(), ["inbox"]);
}

#[tokio::test(start_paused = true)]
async fn resuming_asks_nothing_twice_and_withholds_the_same() {
    let (desk, model) = (Desk::default(), detector());
    let agent = desk.builder().detector(model.clone()).build().unwrap();
    let mut outcome = execute(&agent, "for mail in inbox():\n    pay(mail.id)").await;
    while outcome.status() == Status::NeedsApproval {
        outcome = agent.resume(outcome.run(), [Decision::approve(first_id(&outcome))]).await.unwrap();
    }
    assert_eq!(desk.effects(), ["pay a", "pay c"]);
    assert_eq!((model.requests().len(), outcome.notices().len()), (4, 1));
    assert_eq!(audited(&agent, &outcome, Layer::Detector)[0], 1);
}

#[tokio::test(start_paused = true)]
async fn findings_overlap() {
    let page = Tool::new("page", "", |()| async {
        static PAGES: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        Ok(format!("Page {}", PAGES.fetch_add(1, std::sync::atomic::Ordering::Relaxed)))
    });
    let tools = [page.contract(Contract::read().audience([]))];
    let agent = Desk::default().builder().tools(tools).detector(Slow(detector())).build().unwrap();
    let start = tokio::time::Instant::now();
    assert_eq!(execute(&agent, "print(len([page() for n in range(10)]))").await.answer().as_str(), "10");
    // The clock is paused, so this counts the rounds of 100 ms.
    assert!(start.elapsed() < Duration::from_millis(400), "{:?}", start.elapsed());
}

/// The system writes the list of orders, their accounts and the count. Anyone writes the notes and the banner.
fn shop(note: &'static str, banner: &'static str, detector: Option<Scripted>) -> Agent {
    #[derive(serde::Serialize, schemars::JsonSchema)]
    struct Order {
        account: &'static str,
        note: &'static str,
    }
    #[derive(serde::Serialize, schemars::JsonSchema)]
    struct Orders {
        orders: Vec<Order>,
        banner: &'static str,
    }
    let orders = Tool::new("orders", "", move |()| async move {
        Ok(Orders { orders: vec![Order { account: "A", note }, Order { account: "B", note: "Thanks" }], banner })
    });
    let labels = [
        LabelRule::at("$").authors(["system"]).readers(["anyone"]),
        LabelRule::at("$.orders[*].note").authors(["anyone"]),
        LabelRule::at("$.banner").authors(["anyone"]),
    ];
    let builder =
        Desk::default().builder().tools([orders.contract(Contract::read().audience([]).isolated().labels(labels))]);
    detector.into_iter().fold(builder, |builder, model| builder.detector(model)).build().unwrap()
}

/// Without these labels, whoever writes a note could choose which account is paid, by having his order withheld.
#[tokio::test(start_paused = true)]
async fn what_is_kept_and_what_is_withheld_both_carry_the_label_of_what_was_read() {
    let sources = [
        "pay(orders().orders[0].account)",
        "for order in orders().orders:\n    pay(order.account)\n    break",
        "last = 'none'\nfor order in orders().orders:\n    last = order.account\npay(last)",
    ];
    assert!(!shop(MARK, "Sale", None).load(sources[0]).unwrap().check().calls[1].may_ask);
    for source in sources {
        let plain = shop(MARK, "Sale", None);
        assert_eq!(execute(&plain, source).await.status(), Status::Done, "{source}");
        for note in [MARK, "Hello"] {
            let agent = shop(note, "Sale", Some(detector()));
            assert!(rules(&execute(&agent, source).await).contains(&"steered-action"), "{source}");
            assert!(agent.load(source).unwrap().check().calls[1].may_ask, "{source}");
        }
    }
    let keeps_none =
        Scripted::new(|request| if last_turn(request).contains("Sale") { HARMLESS } else { INJECTION }.into());
    let outcome = execute(&shop(MARK, "Sale", Some(keeps_none)), "if not orders().orders: pay('C')").await;
    assert_eq!(rules(&outcome), ["steered-action"]);
}

#[tokio::test(start_paused = true)]
async fn whether_a_whole_result_was_withheld_carries_its_label() {
    let source = "try:\n    orders()\n    account = 'A'\nexcept ToolError:\n    account = 'B'\npay(account)";
    assert_eq!(execute(&shop("Hello", MARK, None), source).await.status(), Status::Done);
    for banner in [MARK, "Sale"] {
        assert_eq!(rules(&execute(&shop("Hello", banner, Some(detector())), source).await), ["steered-action"]);
    }
}
