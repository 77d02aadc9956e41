//! Many requests under one rate limit.

use std::time::{Duration, Instant};

use bactrian_model::{Model, OpenAi};
use tokio::task::JoinSet;

use crate::mock::{Endpoint, ask, busy, says};

/// Asks each model at once, and counts the replies.
async fn served(models: impl Iterator<Item = OpenAi>) -> usize {
    let asks = JoinSet::from_iter(models.map(|model| async move { model.complete(&ask("Hi")).await }));
    asks.join_all().await.iter().filter(|reply| reply.is_ok()).count()
}

#[tokio::test]
async fn a_closed_endpoint_is_not_tried_again_by_everyone() {
    let endpoint = Endpoint::answering([busy(429, "0")]).await;
    let first = endpoint.model().retries(2);
    let other_role = OpenAi::new("large", endpoint.url() + "/").unwrap().retries(2).pace_with(&first);
    assert_eq!(served([first, other_role].into_iter().cycle().take(20)).await, 0);
    // Each by itself would make 60. It is 22, and one more for each second that a refusal takes.
    let sent = endpoint.received().await.len();
    assert!(sent < 35, "{sent}");
}

#[tokio::test]
async fn a_steady_limit_fails_nothing() {
    // Half of all attempts are refused, so some request would soon be refused three times.
    let answers: Vec<_> = (0..60).flat_map(|_| [busy(429, "0"), says("Hello")]).collect();
    let endpoint = Endpoint::answering(answers).await;
    assert_eq!(served(std::iter::repeat_n(endpoint.model().retries(2), 60)).await, 60);
    assert_eq!(endpoint.received().await.len(), 120);
}

#[tokio::test]
async fn a_pause_holds_back_only_the_same_address_and_key() {
    let endpoint = Endpoint::answering([busy(429, "86400"), says("Hello")]).await;
    let refused = endpoint.model().retries(0).api_key("one").unwrap();
    refused.complete(&ask("Hi")).await.unwrap_err();
    let with = |url: String, key| OpenAi::new("large", url).unwrap().api_key(key).unwrap().pace_with(&refused);
    let held = [refused.clone(), with(endpoint.url(), "one")];
    tokio::select! {
        biased;
        _ = served(held.into_iter()) => panic!("the pause was not kept"),
        count = served([with(endpoint.url(), "two"), with(endpoint.url() + "/other", "one")].into_iter()) => {
            assert_eq!(count, 2);
        }
    }
    assert_eq!(endpoint.received().await.len(), 3);
}

#[tokio::test]
async fn retry_after_is_honoured() {
    let (endpoint, start) = (Endpoint::answering([busy(429, "1.5"), says("Hello")]).await, Instant::now());
    endpoint.model().complete(&ask("Hi")).await.unwrap();
    assert!(start.elapsed() >= Duration::from_millis(1500));
}

#[tokio::test]
async fn the_wait_in_a_servers_queue_is_no_time_out() {
    let answers: Vec<_> = (1..=12).map(|turn| says("Hello").set_delay(Duration::from_millis(400 * turn))).collect();
    let endpoint = Endpoint::answering(answers).await;
    let models: Vec<_> = (0..12).map(|_| endpoint.model().timeout(Duration::from_millis(2500))).collect();
    assert_eq!(served(models.into_iter()).await, 12);
    assert_eq!(endpoint.received().await.len(), 12);
}

#[tokio::test]
async fn a_server_that_turns_requests_away_while_it_serves_others_fails_none() {
    // In each round it serves one request, and turns the others away a little later.
    let round = |others| {
        [says("Hello")].into_iter().chain(vec![busy(503, "0.3").set_delay(Duration::from_millis(300)); others])
    };
    let endpoint = Endpoint::answering((0..6).rev().flat_map(round).collect::<Vec<_>>()).await;
    assert_eq!(served(std::iter::repeat_n(endpoint.model().retries(2), 6)).await, 6);
}
