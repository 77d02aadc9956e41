//! Each bound stops the run, names itself, and cannot be caught.

use bactrian::{Limits, Status};

use crate::desk::{Desk, Slow, execute, quarantine};

#[tokio::test(start_paused = true)]
async fn each_bound_names_itself_and_cannot_be_caught() {
    let mut limits = Limits::default();
    (limits.steps, limits.value_bytes, limits.memory_bytes) = (50_000, 100_000, 250_000);
    (limits.calls, limits.tokens) = (50, 1);
    let desk = Desk::default();
    let agent = desk.builder().limits(limits).quarantine(Slow(quarantine())).build().unwrap();
    for (bound, source) in [
        ("steps", "while True: pass"),
        ("steps", "text = 'x' * 50_000\n    for n in range(1000): text.upper()"),
        ("value_bytes", "'x' * 10 ** 15"),
        ("value_bytes", "[0] * 10 ** 15"),
        ("value_bytes", "list('x' * 50_000)"),
        ("value_bytes", "text = 'x'\n    while True: text += text"),
        ("value_bytes", "pair = [0]\n    while True: pair = [pair, pair]"),
        ("value_bytes", "items = []\n    while True: items.append('x' * 1000)"),
        ("value_bytes", "while True: print('x' * 1000)"),
        ("value_depth", "nest = []\n    while True: nest = [nest]"),
        ("memory_bytes", "a = 'a' * 90_000; b = 'b' * 90_000; c = 'c' * 90_000"),
        ("calls", "while True: staff()"),
        ("tokens", "n = 0\n    while True: n += extract('«1»', n, int)"),
    ] {
        let outcome = execute(&agent, &format!("try:\n    {source}\nexcept Exception:\n    archive('caught')")).await;
        assert!(outcome.error().is_some_and(|error| error.contains(&format!("`{bound}`"))), "{source}: {outcome}");
    }
    assert_eq!(desk.calls(), ["staff"; 50]);
}

#[tokio::test(start_paused = true)]
async fn a_chain_of_100_000_operations_runs_and_is_dropped() {
    let source = "n = post().one\nfor step in range(100_000):\n    n = n + 1\nprint(n)";
    assert_eq!(execute(&Desk::default().agent(), source).await.answer().as_str(), "100001");
}

#[tokio::test(start_paused = true)]
async fn the_deepest_value_can_be_printed_compared_sent_and_replayed() {
    let mut limits = Limits::default();
    limits.value_depth = Limits::MAX_VALUE_DEPTH;
    let agent = Desk::default().builder().limits(limits).build().unwrap();
    let source = "nest = 0\nfor n in range(100):\n    nest = [nest]\nprint(nest == nest, len(json.dumps(nest)), len(str(nest)))\narchive(nest)";
    let outcome = execute(&agent, source).await;
    assert_eq!(outcome.answer().as_str(), "True 201 201");
    assert_eq!(agent.resume(outcome.run(), []).await.unwrap().status(), Status::Done);

    limits.value_depth += 1;
    assert!(Desk::default().builder().limits(limits).build().is_err());
}
