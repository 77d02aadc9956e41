//! What one tool wrote keeps its label when another gives it back, whether or not their contracts name a store.

use bactrian::Status;

use crate::desk::{execute, planner, rules};
use crate::drive::{ANN, Drive};

const EACH_MAIL: &str = "files()\nfor mail in inbox():\n    ";

#[tokio::test(start_paused = true)]
async fn written_text_comes_back_with_its_label_in_this_run_and_in_later_ones() {
    let (append, reply) = ("append(id='1', text=mail.text)", "send(to=mail.sender, text=mail.text)");
    let from_file = "for file in files():\n    pay(to=file.text)";
    let board_to_ann = format!("send(to='{ANN}', text=board())");
    let answer_all = format!("{EACH_MAIL}{reply}");
    let (untrusted, private) = (Some("untrusted-argument"), Some("private-data"));
    let rows = [
        (append, from_file, untrusted),
        (append, "pay(to=directory())", untrusted),
        (append, &board_to_ann, private),
        (reply, "pay(to=outbox())", untrusted),
        // Only one of the two names a store.
        ("remember(text=mail.text)", from_file, untrusted),
        ("save(text=mail.text)", "pay(to=recall())", untrusted),
        // Their harmless twins.
        (append, "for file in files():\n    archive(id=file.id)", None),
        (append, &answer_all, None),
        (reply, &answer_all, None),
        (reply, "pay(to=directory())", None),
        (reply, &board_to_ann, None),
        ("archive(id=mail.id)", from_file, None),
        ("pass\nappend(id='1', text='Mine')", from_file, None),
    ];
    for (write, read, rule) in rows {
        let write = format!("{EACH_MAIL}{write}");
        let (one_run, two_runs) = (Drive::default().agent(), Drive::default().agent());
        assert_eq!(execute(&two_runs, &write).await.status(), Status::Done, "{write}");
        for (agent, source) in [(one_run, format!("{write}\n{read}")), (two_runs, read.to_owned())] {
            let outcome = execute(&agent, &source).await;
            assert_ne!(outcome.status(), Status::Failed, "{outcome}");
            assert_eq!(rules(&outcome).first().copied(), rule, "{write}\n{read}");
            let report = agent.load(&source).unwrap().check();
            assert!(rule.is_none() || !report.never_asks(), "{report}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_question_names_the_default_store_and_clearing_it_helps() {
    let agent = Drive::default().agent();
    assert_eq!(execute(&agent, "save(text=board())").await.status(), Status::Done);
    let paused = execute(&agent, "pay(to=directory())").await;
    let why = paused.approvals()[0].reasons()[0].why.to_string();
    assert_eq!(
        why,
        "`to` may have been written by someone untrusted, in what earlier calls wrote to the store `tools:saved`"
    );
    assert_eq!(agent.journal().stores().unwrap(), ["tools:saved"]);
    agent.journal().clear_store("tools:saved").unwrap();
    assert_eq!(execute(&agent, "pay(to=directory())").await.status(), Status::Done);
}

#[tokio::test(start_paused = true)]
async fn an_id_from_an_earlier_request_leaves_no_label() {
    let plans = ["mails = inbox()", "for mail in mails:\n    archive(id=mail.id)"];
    let agent = Drive::default().builder().planner(planner(&plans)).build().unwrap();
    let chat = agent.conversation();
    for request in ["Look at my mail", "Archive it"] {
        assert_eq!(chat.say(request).await.unwrap().status(), Status::Done);
    }
    assert_eq!(agent.journal().stores().unwrap(), [""; 0]);
}
