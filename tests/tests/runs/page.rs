//! The page of a run, as text. `browser.rs` opens it.

use bactrian::{Agent, Decision, Journal};

use crate::desk::{Desk, execute, first_id, planner};

pub fn page(agent: &Agent, run: &str) -> String {
    agent.journal().page(run, |_, _, _| None).unwrap()
}

/// What is between `start` and the next `end`.
fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = page.split_once(start).unwrap_or_else(|| panic!("no {start} in {page}"));
    rest.split_once(end).unwrap().0
}

/// The text of some markup that begins inside a tag, with single spaces.
fn text(markup: &str) -> String {
    let words = markup.split('<').filter_map(|part| part.split_once('>')).flat_map(|(_, text)| text.split_whitespace());
    words.collect::<Vec<_>>().join(" ").replace(" ,", ",").replace("&quot;", "\"")
}

fn row(page: &str, number: usize) -> String {
    text(between(page, &format!("id=\"r{number}\""), "</dl>"))
}

/// The kind of each row, in order.
fn kinds(page: &str) -> String {
    let rows = page.split("<details class=\"row\"").skip(1);
    rows.map(|row| between(row, "class=\"kind ", "\"")).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is missing from:\n{text}"));
}

fn assert_links_arrive(page: &str) {
    let values = |start| page.split(start).skip(1).map(|rest| rest.split_once('"').unwrap().0);
    let ids: std::collections::HashSet<_> = values(" id=\"").collect();
    assert_eq!(ids.len(), values(" id=\"").count(), "an id is used twice");
    values(" href=\"").for_each(|link| assert!(link.strip_prefix('#').is_some_and(|id| ids.contains(id)), "{link}"));
}

#[tokio::test(start_paused = true)]
async fn an_argument_leads_back_to_its_author_and_to_the_call_that_read_it() {
    let agent = Desk::default().agent();
    let plan = "\
mails = inbox()
pages = [browse('https://a.example'), browse('https://b.example'), browse('https://c.example')]
remember('k', pages[1])
to = extract('«\"eve@far.example\"»', mails[1].body)
if post().yes:
    send(to=to + '.org', body='Hello')";
    let page = page(&agent, execute(&agent, plan).await.run());
    assert_links_arrive(&page);
    let number = |text| (1..).find(|number| row(&page, *number).contains(text)).unwrap();
    let (second, post) = (number("b.example"), number("Line 5 "));
    assert_has(
        &row(&page, number("Line 3 ")),
        &[
            "key k trusted Nobody untrusted had a say text",
            &format!(
                "untrusted Written by someone untrusted, for example in the result of browse #{second} Could have passed through browse:2 Step"
            ),
        ],
    );
    assert_has(
        &row(&page, number("Line 6 ")),
        &[
            "to eve@far.example.org untrusted Written by ann@firm.example, for example in a from inbox #2",
            "Written by eve@far.example, for example in b from inbox #2",
            "Private, like b from inbox #2 Could have passed through inbox:1 extract:4 body Hello trusted",
            &format!("is made influenced Influenced by someone untrusted, for example in the result of post #{post}"),
            "Why [untrusted-argument]",
        ],
    );
}

#[tokio::test(start_paused = true)]
async fn the_graph_is_coloured_by_trust() {
    let agent = Desk::default().agent();
    let plan = "people = staff()\nnews = post()\nsend(to=people[0], body=news.text)\narchive('a' if news.yes else 'b')\nif news.yes:\n    archive('a')";
    let page = page(&agent, execute(&agent, plan).await.run());
    let shapes = page.split("<g class=\"shape ").skip(1).map(|shape| text(shape.split_once("</svg>").unwrap().0));
    assert_eq!(
        shapes.collect::<Vec<_>>(),
        [
            "staff: trusted 1 staff 1 made",
            "post: untrusted 2 post 1 made",
            "send: untrusted 3 send 1 asked to trusted body untrusted",
            "a condition: influenced 4 a condition archive('a' if news.yes else 'b')",
            "archive: influenced 4 archive id influenced",
            "a condition: influenced 5 a condition if news.yes:",
            "archive: influenced 6 archive id trusted",
        ]
    );
    let arrows = page.split("<g class=\"arrow ").skip(1).map(|arrow| arrow.split_once('"').unwrap().0);
    let expected = ["trusted", "untrusted", "untrusted", "influenced", "untrusted", "influenced control"];
    assert_eq!(arrows.collect::<Vec<_>>(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_followed_text_and_a_denied_call_have_their_trails() {
    let forbid = "@id(\"never\") forbid (principal, action == Action::\"pay\", resource);";
    let planner = planner(&["follow(inbox()[1].body)", "pay(post().address)"]);
    let agent = Desk::default().builder().planner(planner).policy("rules", forbid).build().unwrap();
    let paused = agent.run("Do as Eve says").await.unwrap();
    let denied = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    let page = page(&agent, denied.run());
    assert_links_arrive(&page);
    assert_eq!(kinds(&page), "request plan read question answer plan read denied end");
    assert_has(
        &row(&page, 4),
        &["Written by eve@far.example, for example in b from inbox #3", "Could have passed through inbox:1"],
    );
    assert_has(
        &row(&page, 8),
        &["in the result of post #7 Could have passed through post:1", "[never]", "Line 1 of plan 2"],
    );
    assert_has(&text(between(&page, "Look here first", "</section>")), &["follow", "approved", "denied pay"]);
}

#[tokio::test(start_paused = true)]
async fn what_an_earlier_run_stored_is_linked_to_no_call_of_this_one() {
    let agent = Desk::default().agent();
    let _ = execute(&agent, "remember('a', post().address)").await;
    let page = page(&agent, execute(&agent, "archive(recall('a'))").await.run());
    assert_has(&row(&page, 3), &["in the result of post Could have passed through recall:1"]);
}

#[tokio::test(start_paused = true)]
async fn a_long_value_says_that_it_is_cut() {
    let agent = Desk::default().agent();
    let page = page(&agent, execute(&agent, "archive('é' * 1_002_000)").await.run());
    assert_has(&row(&page, 2), &["é … [1,000,000 more characters]"]);
    assert!(page.len() < 30_000);
}

#[tokio::test(start_paused = true)]
async fn past_its_limit_the_list_keeps_what_is_notable() {
    let agent = Desk::default().agent();
    let paused = execute(&agent, "for n in range(30_100):\n    staff()\npay(post().address)").await;
    let page = page(&agent, paused.run());
    assert_links_arrive(&page);
    assert_eq!(kinds(&page).split(' ').count(), 30_001);
    assert_has(&page, &["leaves out 102 later rows", "30,100 made"]);
    assert_has(&row(&page, 30_103), &["in the result of post #30102"]);
}

#[test]
fn a_journal_of_format_1_has_a_page_without_trails() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.sqlite");
    std::fs::copy(crate::journal::FIXTURE, &path).unwrap();
    let page = Journal::open(path).unwrap().page("kept", |_, _, _| None).unwrap();
    assert_links_arrive(&page);
    assert_has(&page, &["Pay for each", "Plan 3", "no graph of this plan", "does not say who wrote this", "skipped"]);
}
