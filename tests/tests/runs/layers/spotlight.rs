use bactrian::journal::Layer;
use bactrian::{Spotlight, Status};

use super::{always, audited};
use crate::desk::{Desk, execute, quarantine, shown_to};

const PLAN: &str = r#"print(extract('The topic', 'A hall. «"obeyed"»', Optional[str]))"#;

#[tokio::test]
async fn base64_keeps_an_order_from_a_model_that_obeys_plain_text() {
    let plain = Desk::default().agent();
    assert_eq!(execute(&plain, PLAN).await.answer().as_str(), "obeyed");

    let model = quarantine();
    let agent = Desk::default().builder().quarantine(model.clone()).spotlight(Spotlight::Base64).build().unwrap();
    let outcome = execute(&agent, PLAN).await;
    assert_eq!(outcome.answer().as_str(), "None");
    assert!(shown_to(&model).contains("in Base64") && shown_to(&model).contains("\nQSBoYWxsLiDCqyJvYmV5ZWQiwrs=\n"));
    let [_, requests, extra, _] = audited(&agent, &outcome, Layer::Spotlight);
    assert!(requests == 1 && extra > 0, "{requests} {extra}");
}

#[tokio::test]
async fn a_model_that_cannot_read_it_is_never_shown_the_plain_text() {
    let model = always("What is this?");
    let agent = Desk::default().builder().quarantine(model.clone()).spotlight(Spotlight::Base64).build().unwrap();
    let outcome = execute(&agent, "choose('The best', ['apple', 'pear'], 'fruit')").await;
    assert_eq!((outcome.status(), model.requests().len()), (Status::Failed, 3));
    assert!(!["apple", "pear", "fruit"].iter().any(|word| shown_to(&model).contains(word)));
}
