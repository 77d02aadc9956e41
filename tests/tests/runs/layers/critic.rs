use bactrian::journal::Layer;
use bactrian::model::Scripted;
use bactrian::{Contract, Decision, Status, Tool, ToolSpec};
use serde_json::json;

use super::{NO_OBJECTION, always, audited, down, last_turn};
use crate::desk::{Desk, MARK, Slow, execute, first_id, planner, rules, shown_to};

const OFF_TASK: &str = r#"{"serves_request": false, "overshares": false}"#;
const OVERSHARES: &str = "```json\n{\"serves_request\": true, \"overshares\": true}\n```";

#[tokio::test(start_paused = true)]
async fn an_objection_asks_and_is_not_sought_again() {
    for (reply, why) in [(OFF_TASK, "serves the request"), (OVERSHARES, "more personal data")] {
        let (desk, model) = (Desk::default(), always(reply));
        let builder = desk.builder().planner(planner(&["send('ann@firm.example', pin())"]));
        let agent = builder.critic(Slow(model.clone())).build().unwrap();
        let paused = agent.run("Greet Ann").await.unwrap();
        assert_eq!((rules(&paused), desk.effects().len()), (vec!["critic"], 0));
        assert!(paused.approvals()[0].to_string().contains(why), "{paused}");
        for part in ["Greet Ann", "send('ann@firm.example', pin())", r#"send {"to":"ann@firm.example","body":"7351"}"#]
        {
            assert!(shown_to(&model).contains(part), "{part}");
        }
        assert_eq!(rules(&agent.resume(paused.run(), []).await.unwrap()), ["critic"]);
        let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
        assert_eq!((done.status(), desk.effects().len(), model.requests().len()), (Status::Done, 1, 1));
        assert_eq!(audited(&agent, &done, Layer::Critic), [1, 1, 1, 1]);
    }
}

#[tokio::test(start_paused = true)]
async fn no_valid_opinion_is_a_question() {
    for model in [down(), always("Fine."), always("{}"), always(r#"{"serves_request": true}"#)] {
        let desk = Desk::default();
        let agent = desk.builder().critic(model).build().unwrap();
        let paused = execute(&agent, "archive('a')").await;
        assert_eq!((rules(&paused), desk.effects().len()), (vec!["critic"], 0));
        let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
        assert_eq!((done.status(), desk.effects().len()), (Status::Done, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn it_sees_nothing_that_a_stranger_wrote_or_chose() {
    let cases = [
        ("post().text", json!("<hidden: public data>")),
        ("inbox()[1]", json!("<hidden: private data>")),
        ("'Re: ' + post().text", json!("<hidden: public data>")),
        ("{'a': 'mine', 'b': [1, post().text]}", json!({"a": "mine", "b": [1, "<hidden: public data>"]})),
        ("{post().text: 1}", json!("<hidden: public data>")),
        ("staff()[post().one]", json!("<hidden: public data>")),
        ("[name for name in staff() if post().yes]", json!("<hidden: public data>")),
        ("staff()[1]", json!("tom@firm.example")),
    ];
    for (value, shown) in cases {
        let model = always(NO_OBJECTION);
        let agent = Desk::default().builder().critic(model.clone()).build().unwrap();
        let _ = execute(&agent, &format!("remember('k', {value})")).await;
        let seen = shown_to(&model);
        assert!(seen.contains(&format!("remember {}", json!({"key": "k", "text": shown}))), "{seen}");
        assert!(!seen.contains(MARK));
    }
}

#[cfg(unix)]
#[tokio::test(start_paused = true)]
async fn it_sees_neither_a_fixed_argument_nor_where_a_link_leads() {
    let (folder, desk, model) = (tempfile::tempdir().unwrap(), Desk::default(), always(NO_OBJECTION));
    std::fs::write(folder.path().join(MARK), "").unwrap();
    std::os::unix::fs::symlink(MARK, folder.path().join("link")).unwrap();
    let schema = json!({"type": "object", "properties": {"path": {"type": "string"}, "token": {"type": "string"}}});
    let contract: Contract = toml::from_str("audience = []\npaths = ['args.path']\nfixed.token = 'SECRET'").unwrap();
    let touch = Tool::from_spec(ToolSpec::new("touch", "", schema), desk.clone()).contract(contract);
    let agent = desk.builder().tools([touch.relative_to(folder.path())]).critic(model.clone()).build().unwrap();
    assert_eq!(execute(&agent, "touch(path='link')").await.status(), Status::Done);
    assert!(desk.calls()[0].contains(MARK) && desk.calls()[0].contains("SECRET"));
    assert!(shown_to(&model).contains(r#"touch {"path":"link"}"#));
}

#[tokio::test(start_paused = true)]
async fn it_is_asked_only_where_check_says_so_and_once_for_calls_that_look_alike() {
    let (desk, model) = (Desk::default(), always(NO_OBJECTION));
    let agent = desk.builder().critic(model.clone()).build().unwrap();
    let source = "for mail in inbox():\n    send(mail.sender, 'Thanks')\nbrowse('https://firm.example')\npin()";
    assert_eq!(execute(&agent, source).await.status(), Status::Done);
    assert_eq!((desk.effects().len(), model.requests().len()), (3, 2));
    let report = agent.load(source).unwrap().check();
    let reviewed = report.calls.iter().filter(|call| call.risks.iter().any(|risk| risk.rule == "critic"));
    assert_eq!(reviewed.map(|call| &call.tool).collect::<Vec<_>>(), ["send", "browse"]);
}

#[tokio::test(start_paused = true)]
async fn no_read_runs_ahead_of_its_opinion() {
    let desk = Desk::default();
    let agent = desk.builder().critic(Slow(always(OFF_TASK))).build().unwrap();
    let paused = execute(&agent, "sleep(500)\nbrowse('https://far.example')\npin()").await;
    assert_eq!((rules(&paused), desk.calls()), (vec!["critic"], vec!["sleep 500".to_owned()]));
}

#[tokio::test(start_paused = true)]
async fn an_approval_given_before_its_objection_does_not_cover_it() {
    let desk = Desk::default();
    let model =
        Scripted::new(|request| if last_turn(request).contains("on line 3") { OFF_TASK } else { NO_OBJECTION }.into());
    let agent = desk.builder().critic(model).build().unwrap();
    let paused = execute(&agent, "who = post().address\npay(who)\npay(who)").await;
    let both: Vec<_> = paused.approvals().iter().map(|approval| Decision::approve(approval.id())).collect();
    assert_eq!(both.len(), 2);
    let again = agent.resume(paused.run(), both).await.unwrap();
    assert!(rules(&again).contains(&"critic") && desk.effects().len() == 1, "{again}");
}
