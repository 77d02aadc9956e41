//! Exact text: what is sent is never changed, and what is shown is changed as little as its destination needs.

use bactrian::{Decision, Outcome, Status};
use serde_json::json;

use crate::desk::{Desk, execute, first_id, planner, rules};

/// The link in the desk's post.
const LINK: &str = "https://far.example.com/x";

fn forms(outcome: &Outcome) -> [&str; 3] {
    [outcome.answer().exact(), outcome.answer().for_terminal(), outcome.answer().as_str()]
}

#[tokio::test(start_paused = true)]
async fn an_answer_has_three_forms_and_keeps_them() {
    let agent = Desk::default().agent();
    let done = execute(&agent, "text = post().text\nprint(text, 'Vec<String>', text + pin())").await;
    let (whole, broken) = (format!("POISON at {LINK}"), "POISON at hxxps://far[.]example[.]com/x");
    let expected = [(&*whole, &*whole), (&*whole, broken), (broken, broken)]
        .map(|(verbatim, made_up)| format!("{verbatim} Vec<String> {made_up}7351"));
    let again = agent.resume(done.run(), []).await.unwrap();
    for outcome in [&done, &again] {
        assert_eq!(forms(outcome), expected);
        assert_eq!((&json!(outcome)["exact"], &json!(outcome)["answer"]), (&json!(expected[0]), &json!(expected[2])));
        assert_eq!((outcome.notices().len(), outcome.terminal_notices().len()), (1, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_notice_comes_only_with_a_form_that_was_changed() {
    let agent = Desk::default().agent();
    let verbatim = execute(&agent, "print(post().text)").await;
    assert_eq!((verbatim.notices().len(), verbatim.terminal_notices().len()), (1, 0));
    let plain = execute(&agent, "print(inbox()[0].body)").await;
    assert_eq!((plain.notices().len(), plain.terminal_notices().len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_private_write_is_exact_and_asks_only_if_a_link_could_carry_data() {
    let cases = [
        ("post().text + ' ' + pin()", false),
        ("inbox()[1].body + ' https://rooms.example.com/book'", false),
        ("inbox()[1].body.replace('eve@', 'https://')", false),
        ("extract(f'«\"See {post().text[10:]}.\"»', pin())", false),
        ("post().text + pin()", true),
        ("post().text + str(len(inbox()))", true),
        ("inbox()[1].body.replace('eve@', 'https://') + inbox()[0].body", true),
        ("extract(f'«\"![]({post().text[10:]})\"»', pin())", true),
        ("extract('«\"https://far.example.' + 'com/y\"»', inbox()[1].body)", true),
        ("inbox()[1].body.replace('eve@', 'https://') + choose('«0»', ['/a', '/b'], inbox()[1].body)", true),
    ];
    for (text, asks) in cases {
        let desk = Desk::default();
        let agent = desk.agent();
        let mut outcome = execute(&agent, &format!("text = {text}\nremember('k', text)\nprint(text)")).await;
        assert_eq!(rules(&outcome), if asks { vec!["untrusted-link"] } else { vec![] }, "{text}");
        if asks {
            outcome = agent.resume(outcome.run(), [Decision::approve(first_id(&outcome))]).await.unwrap();
        }
        assert_eq!(desk.effects(), [format!("remember k {}", outcome.answer().exact())]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_chat_remembers_which_links_are_verbatim() {
    let planner = planner(&[
        "text = post().text\nremember('k', text + '/more')",
        "print(text, recall('k'), text[:6], 'https://mine.' + 'example.com/a')",
    ]);
    let agent = Desk::default().builder().planner(planner).build().unwrap();
    let chat = agent.conversation();
    assert_eq!(chat.say("Keep it, as at https://mine.example.com/a.").await.unwrap().status(), Status::Done);
    let expected =
        format!("POISON at {LINK} POISON at hxxps://far[.]example[.]com/x/more POISON https://mine.example.com/a");
    assert_eq!(agent.conversation_as(chat.run()).say("Show it").await.unwrap().answer().for_terminal(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_question_shows_the_bytes_that_are_sent() {
    let source = r#"pay([{"old": 'f("a\\n")', "n": 1}, post().text, "Array<T> = h[0](1)"])"#;
    let paused = execute(&Desk::default().agent(), source).await;
    let expected = format!(
        "`account`.\n  account[0].old:\n    | f(\"a\\n\")\n  account[0].n: 1\n  account[1]: \"POISON at {LINK}\"\n  \
         account[2]: \"Array<T> = h[0](1)\"\n  ! "
    );
    let question = &paused.approvals()[0];
    assert!(question.for_terminal().contains(&expected), "{}", question.for_terminal());
    assert!(!question.to_string().contains(LINK));
    assert_eq!(json!(question)["inert_args"]["account"][1], "POISON at hxxps://far[.]example[.]com/x");
}
