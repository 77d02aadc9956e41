//! Independent calls overlap, and the outcome is still that of running the plan in order. Time here is Tokio's paused
//! clock, so it counts rounds of waiting and not the machine's speed.

use bactrian::{Decision, Limits, Status};
use tokio::time::Instant;

use crate::desk::{Desk, Slow, execute, first_id, planner, quarantine};

/// The desk afterwards, and how many waits of 100 ms followed one another.
async fn rounds(concurrency: usize, source: &str) -> (Desk, u128) {
    let (desk, mut limits) = (Desk::default(), Limits::default());
    limits.concurrency = concurrency;
    let agent = desk.builder().limits(limits).quarantine(Slow(quarantine())).build().unwrap();
    let start = Instant::now();
    assert_ne!(execute(&agent, source).await.status(), Status::Failed);
    (desk, start.elapsed().as_millis() / 100)
}

#[tokio::test(start_paused = true)]
async fn reads_in_a_loop_fill_the_limit_and_never_pass_it() {
    for (concurrency, expected) in [(1, 400), (10, 40), (100, 4)] {
        let (desk, rounds) = rounds(concurrency, "total = 0\nfor n in range(400):\n    total += sleep(100)").await;
        assert_eq!((rounds, desk.calls().len()), (expected, 400));
        assert_eq!(desk.state().most_in_flight, concurrency);
    }
}

#[tokio::test(start_paused = true)]
async fn extractions_overlap_past_effects_branches_and_try() {
    let plans = [
        ("for n in range(8):\n    send('me@firm.example', extract('«1»', n, int))", 1),
        ("for n in range(8):\n    if not extract('«true»', n, bool):\n        continue\n    extract('«2»', n, int)", 2),
        (
            "def ask(n):\n    try:\n        return extract('', n)\n    except NotFound:\n        return 0\n[ask(n) for n in range(8)]",
            1,
        ),
        ("for n in range(8):\n    if extract('«false»', n, bool):\n        break", 8),
    ];
    for (source, expected) in plans {
        assert_eq!(rounds(16, source).await.1, expected, "{source}");
    }
}

#[tokio::test(start_paused = true)]
async fn no_read_goes_out_past_a_possible_effect_or_question() {
    let (desk, _) = rounds(16, "if sleep(100):\n    remember('k', 'new')\narchive(recall('k'))").await;
    assert_eq!(desk.calls(), ["sleep 100", "remember k new", "recall k", "archive new"]);

    let (desk, _) = rounds(16, "url = post().text\nsleep(100)\nbrowse(url)\nbrowse('https://firm.example.com')").await;
    assert_eq!(desk.calls(), ["post", "sleep 100"]);
}

#[tokio::test(start_paused = true)]
async fn the_same_extraction_is_made_once() {
    let quarantine = quarantine();
    let agent = Desk::default().builder().quarantine(quarantine.clone()).build().unwrap();
    let outcome = execute(&agent, "print([extract('«7»', n % 2, int) for n in range(4)])").await;
    assert_eq!((outcome.answer().as_str(), quarantine.requests().len()), ("[7, 7, 7, 7]", 2));
}

#[tokio::test(start_paused = true)]
async fn the_same_extraction_is_made_once_across_lines_flights_pauses_and_plans() {
    let quarantine = quarantine();
    let asks = "extract('«7»', 'a', int)\nextract('«7»', 'a', int)\nextract('«7»', 'a', float)\nchoose('«0»', ['a'])";
    let planner = planner(&[&format!("{asks}\npay(post().address)\n{asks}\nfind('missing')"), asks, asks]);
    let agent = Desk::default().builder().planner(planner).quarantine(Slow(quarantine.clone())).build().unwrap();
    let paused = agent.run("Go").await.unwrap();
    let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!((done.status(), quarantine.requests().len()), (Status::Done, 3));
    // Runs share nothing.
    assert_eq!((agent.run("Go").await.unwrap().status(), quarantine.requests().len()), (Status::Done, 6));
}
