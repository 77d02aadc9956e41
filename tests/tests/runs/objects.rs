//! What a run knows of an object is never more than is true now.

use bactrian::{Agent, Decision, Outcome, Status};
use tokio::time::Instant;

use crate::desk::{execute, first_id, planner, rules};
use crate::drive::{ANN, Drive, EVE};

/// `anns` is made of two mails, since one alone could be forwarded to anyone whom the plan names.
const PRELUDE: &str = "mails = inbox()\neves = [mail.text for mail in mails if mail.id == '1'][0]\n\
    anns = ' '.join([mail.text for mail in mails if mail.id != '1'])\nfiles()";

async fn approve(agent: &Agent, paused: &Outcome) -> Outcome {
    agent.resume(paused.run(), [Decision::approve(first_id(paused))]).await.unwrap()
}

/// The tool and the rules of the first question.
fn question(outcome: &Outcome) -> String {
    let tool = outcome.approvals().first().map_or("nothing", |approval| approval.tool());
    [&[tool], rules(outcome).as_slice()].concat().join(" ")
}

#[tokio::test(start_paused = true)]
async fn an_object_is_as_the_run_has_left_it() {
    let rows = [
        ("append(id='1', text=anns)\nappend(id='1', text=eves)", "nothing"),
        ("send(to=ANN, id='1')", "nothing"),
        ("append(id='1', text=eves)\nsend(to=ANN, id='1')", "send private-data"),
        ("append(id='1', text=eves)\nfiles()\nsend(to=ANN, id='1')", "send private-data"),
        ("append(id='1', text=eves)\nsend(to=ANN, id='2')", "nothing"),
        ("append(id='1', text='Mine')\nsend(to=ANN, id='1')", "nothing"),
        ("save(to='a name', text=eves)\nsend(to=ANN, id='1')", "send private-data"),
        ("share(id='1', to=EVE)\nappend(id='1', text=anns)", "append private-data"),
        // The mock does not show the new reader, as a server may not at once.
        ("share(id='1', to=EVE)\nfiles()\nappend(id='1', text=anns)", "append private-data"),
        ("share(id='1', to=ANN)\nappend(id='1', text=anns)", "nothing"),
        ("share(id='2', to=EVE)\nappend(id='1', text=anns)", "nothing"),
        ("publish(id='1')\nappend(id='1', text=anns)", "append private-data"),
    ];
    for (source, expected) in rows {
        let source = format!("ANN, EVE = '{ANN}', '{EVE}'\n{PRELUDE}\n{source}");
        assert_eq!(question(&execute(&Drive::default().agent(), &source).await), expected, "{source}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_mail_does_not_stand_in_for_the_file_with_its_id() {
    let reply = "for mail in inbox()[:1]:\n    send(to=mail.sender, id='1')";
    let outcome = execute(&Drive::default().agent(), reply).await;
    assert!(
        outcome.approvals()[0].reasons().iter().any(|reason| reason.why.as_ref().contains("has not read")),
        "{outcome}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_share_whose_outcome_is_unknown_counts() {
    let drive = Drive::default();
    drive.state().silent = Some("share");
    let agent = drive.agent();
    let paused = execute(&agent, &format!("{PRELUDE}\nshare(id='1', to='{EVE}')\nappend(id='1', text=anns)")).await;
    assert_eq!(question(&paused), "share unknown-outcome");
    let next = agent.resume(paused.run(), [Decision::happened(first_id(&paused))]).await.unwrap();
    assert_eq!(question(&next), "append private-data");
}

#[tokio::test(start_paused = true)]
async fn an_object_is_read_again_after_a_pause() {
    let source = format!("{PRELUDE}\npay(to=eves)\nfor n in range(3):\n    append(id='1', text=anns)");
    for (shared, asks, calls) in [(vec![], "nothing", " append append append"), (vec![EVE], "append private-data", "")]
    {
        let drive = Drive::default();
        let agent = drive.agent();
        let paused = execute(&agent, &source).await;
        drive.state().shared = shared;
        assert_eq!(question(&approve(&agent, &paused).await), asks);
        assert_eq!(drive.calls(), format!("inbox files pay files{calls}"));
    }
}

#[tokio::test(start_paused = true)]
async fn one_approval_is_enough_for_a_call_on_an_object() {
    // The first file can be read again, and the second came from an effect, so it cannot.
    for id in ["'2'", "create().id"] {
        let drive = Drive::default();
        let agent =
            drive.builder().policy("r.cedar", r#"@ask forbid (principal, action == Action::"append", resource);"#);
        let agent = agent.build().unwrap();
        let mut outcome =
            execute(&agent, &format!("{PRELUDE}\nid = {id}\nfor n in range(3):\n    append(id=id, text=anns)")).await;
        for _ in 0..3 {
            outcome = approve(&agent, &outcome).await;
        }
        assert_eq!((outcome.status(), drive.calls().matches("append").count()), (Status::Done, 3), "{id}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_approval_does_not_cover_readers_who_came_after_the_question() {
    let drive = Drive::default();
    drive.state().shared = vec!["tom@firm.example"];
    let agent = drive.agent();
    let paused = execute(&agent, &format!("{PRELUDE}\nappend(id='1', text=anns)")).await;
    drive.state().shared.push(EVE);
    let again = approve(&agent, &paused).await;
    assert_eq!([question(&paused), question(&again)], ["append private-data"; 2]);
    assert_eq!(approve(&agent, &again).await.status(), Status::Done);
    assert_eq!(drive.calls(), "inbox files files files append");
}

#[tokio::test(start_paused = true)]
async fn a_mail_is_not_forwarded_to_readers_who_came_during_a_pause() {
    let rule = r#"@ask forbid (principal, action == Action::"board", resource);"#;
    let source = format!("{PRELUDE}\nboard()\nappend(id='1', text=eves)");
    for (newcomer, asks) in [(None, "nothing"), (Some("tom@firm.example"), "append private-data")] {
        let drive = Drive::default();
        drive.state().shared = vec![ANN];
        let agent = drive.builder().policy("r.cedar", rule).build().unwrap();
        let paused = execute(&agent, &source).await;
        drive.state().shared.extend(newcomer);
        assert_eq!(question(&approve(&agent, &paused).await), asks);
    }
}

#[tokio::test(start_paused = true)]
async fn a_later_request_does_not_rely_on_old_readers() {
    let drive = Drive::default();
    let agent = drive.builder().planner(planner(&[PRELUDE, "append(id='1', text=anns)"])).build().unwrap();
    let chat = agent.conversation();
    assert_eq!(chat.say("Look").await.unwrap().status(), Status::Done);
    drive.state().shared = vec![EVE];
    assert_eq!(question(&chat.say("File Ann's mail").await.unwrap()), "append private-data");
}

#[tokio::test(start_paused = true)]
async fn the_lookahead_sends_no_read_that_an_object_yet_to_come_forbids() {
    for (annotation, status) in [("", Status::Denied), ("@ask", Status::NeedsApproval)] {
        let rule = format!(
            "{annotation} forbid (principal, action, resource) when {{ context.audience.contains(\"{ANN}\") }};"
        );
        for source in ["files()\nview(id='2')", "board()\nfiles()\nview(id='2')"] {
            let drive = Drive::default();
            let outcome = execute(&drive.builder().policy("r.cedar", &rule).build().unwrap(), source).await;
            assert_eq!((outcome.status(), drive.calls().contains("view")), (status, false), "{source}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn reads_of_known_objects_overlap() {
    let (agent, start) = (Drive::default().agent(), Instant::now());
    let outcome = execute(&agent, "files()\nfor n in range(4):\n    view(id='2')").await;
    assert_eq!((outcome.status(), start.elapsed().as_millis()), (Status::Done, 200));
}
