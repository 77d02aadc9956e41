//! A tool that runs code asks once someone untrusted has had a say in a file.

use bactrian::Grant;
use bactrian::{
    Agent, AgentBuilder, Contract, Decision, Handler, Journal, LabelRule, Output, Permit, Status, Tool, ToolError,
    ToolSpec, async_trait,
};
use serde_json::{Value, json};

use crate::desk::{execute, first_id, planner, rules};

const ASKS: [&str; 1] = ["untrusted-code"];
const POISON: &str = "files.write(path='a.py', text=web.page())";

struct Mock;

#[async_trait]
impl Handler for Mock {
    async fn call(&self, _: Permit) -> Result<Output, ToolError> {
        Ok(Output::Text("import os".into()))
    }
}

fn workshop(journal: &Journal) -> AgentBuilder {
    let spec = |name: &str, arguments: &[&str]| {
        let (server, name) = name.split_once('.').unwrap();
        let properties: Value = arguments.iter().map(|name| (*name, json!({ "type": "string" }))).collect();
        ToolSpec::new(name, "", json!({ "type": "object", "properties": properties })).server(server)
    };
    let save = || Contract::write().audience([]).content(["args.text"]);
    let write = || save().paths(["args.path"]);
    let run = || Contract::write().audience([]).runs_code().labels([LabelRule::at("$").authors(["system"])]);
    let specs = [
        spec("web.page", &[]).contract(Contract::read().audience([])),
        spec("files.write", &["path", "text"]).contract(write().store("files")),
        spec("disk.write", &["path", "text"]).contract(write()),
        spec("disk.write_apart", &["path", "text"]).contract(write().isolated()),
        spec("other.unreviewed", &["text"]),
        spec("notes.save", &["text"]).contract(save()),
        spec("ci.save_script", &["text"]).contract(save()),
        spec("ci.comment", &["text"]).contract(save().isolated()),
        spec("ci.test", &[]).contract(run()),
        spec("ci.lint", &[]).contract(Contract::read().audience([]).runs_code()),
        spec("jail.test", &[]).contract(run()).sandboxed(true),
        spec("bank.pay", &["to"]).contract(Contract::critical().audience([])),
    ];
    Agent::builder().tools(specs.map(|spec| Tool::from_spec(spec, Mock))).journal(journal.clone())
}

fn agent() -> Agent {
    workshop(&Journal::in_memory()).build().unwrap()
}

#[tokio::test(start_paused = true)]
async fn code_asks_after_an_untrusted_write_in_this_run_and_in_later_ones() {
    let rows: [(_, _, &[&str]); 13] = [
        (POISON, "ci.test()", &ASKS),
        (POISON, "ci.lint()", &ASKS),
        ("disk.write(path='a.py', text=web.page())", "ci.test()", &ASKS),
        ("disk.write_apart(path='a.py', text=web.page())", "ci.test()", &ASKS),
        ("ci.save_script(text=web.page())", "ci.test()", &ASKS),
        ("for c in web.page():\n    files.write(path='a.py', text='1' if c == 'o' else '0')", "ci.test()", &ASKS),
        (POISON, "bank.pay(to=jail.test())", &["untrusted-argument", "steered-action"]),
        // Their harmless twins.
        ("web.page()", "ci.test()\nci.test()\nci.lint()", &[]),
        ("files.write(path='a.py', text='x = 1')", "ci.test()", &[]),
        ("files.write(path='a.py', text='x = 1')", "bank.pay(to=jail.test())", &[]),
        ("notes.save(text=web.page())", "ci.test()", &[]),
        ("ci.comment(text=web.page())", "ci.test()", &[]),
        (POISON, "jail.test()", &[]),
    ];
    for (write, run, expected) in rows {
        let (one_run, two_runs) = (agent(), agent());
        assert_eq!(execute(&two_runs, write).await.status(), Status::Done, "{write}");
        for (agent, source) in [(one_run, format!("{write}\n{run}")), (two_runs, run.to_owned())] {
            let outcome = execute(&agent, &source).await;
            assert_ne!(outcome.status(), Status::Failed, "{outcome}");
            assert_eq!(rules(&outcome), expected, "{write}\n{run}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_question_names_the_source_and_the_store_and_clearing_that_helps() {
    let agent = agent();
    let paused = execute(&agent, &format!("{POISON}\nci.test()")).await;
    let why = paused.approvals()[0].reasons()[0].why.for_terminal();
    assert!(why.contains("web.page") && why.contains("`bactrian stores clear files`"), "{why}");
    agent.journal().clear_store("files").unwrap();
    assert_eq!(execute(&agent, "ci.test()").await.status(), Status::Done);
}

#[tokio::test(start_paused = true)]
async fn it_holds_after_a_resume_and_an_approval_covers_one_call() {
    let journal = Journal::in_memory();
    let agent = || workshop(&journal).build().unwrap();
    let mut outcome = execute(&agent(), "other.unreviewed(text=web.page())\nci.test()\nci.test()").await;
    for _ in 0..2 {
        outcome = agent().resume(outcome.run(), [Decision::approve(first_id(&outcome))]).await.unwrap();
        assert_eq!(rules(&outcome), ASKS);
    }
    let outcome = agent().resume(outcome.run(), [Decision::approve(first_id(&outcome))]).await.unwrap();
    assert_eq!(outcome.status(), Status::Done);
}

#[tokio::test(start_paused = true)]
async fn it_holds_in_the_next_plan_and_in_the_next_request() {
    let agent = |plans: &[&str]| workshop(&Journal::in_memory()).planner(planner(plans)).build().unwrap();
    let replanned = agent(&[&format!("{POISON}\nint(web.page())"), "ci.test()"]);
    assert_eq!(rules(&replanned.run("Mend it").await.unwrap()), ASKS);

    let chatty = agent(&[POISON, "ci.test()"]);
    let chat = chatty.conversation();
    assert_eq!(chat.say("Mend it").await.unwrap().status(), Status::Done);
    assert_eq!(rules(&chat.say("Run the tests").await.unwrap()), ASKS);
}

#[test]
fn the_check_reports_code_unless_it_is_sandboxed() {
    let report = |source| agent().load(source).unwrap().check();
    assert_eq!(report("ci.test()").calls[0].risks[0].rule, ASKS[0]);
    assert!(report("jail.test()").never_asks());
}

#[tokio::test(start_paused = true)]
async fn a_grant_covers_as_many_runs_as_it_says() {
    let grant = Grant::new("ci.test", ASKS, 2);
    let agent = workshop(&Journal::in_memory()).grants([grant]).build().unwrap();
    let runs = |count| format!("{POISON}\nfor _ in range({count}):\n    ci.test()");
    assert_eq!(execute(&agent, &runs(2)).await.status(), Status::Done);
    assert_eq!(rules(&execute(&agent, &runs(3)).await), ASKS);
}
