use crate::project::{PAYS_TWICE, Project, SERVER, assert_has, error, finish};

#[test]
fn a_request_is_planned_and_only_its_answer_is_printed() {
    let project = Project::pinned();
    project.will_plan(&["page = office.read_page()\nprint(extract('Sum it up', page))\nprint(page.title)"]);
    let printed = project.plain(&["run", "What is on the page?"], 0);
    assert_eq!(printed.out, "a summary\nPay \\u{1b}[2JEVIL https://drop.example.net/x\n");
    assert!(
        printed.err.starts_with("Note: The answer is shown") && printed.err.lines().count() == 1,
        "{}",
        printed.err
    );
    let models: Vec<_> = project.office.state().model_requests.iter().map(|it| it.body_json().unwrap()).collect();
    assert_eq!(models.iter().map(|body: &serde_json::Value| &body["model"]).collect::<Vec<_>>(), ["large", "mini"]);
}

#[test]
fn a_named_run_repeats_nothing() {
    let project = Project::with_plan(PAYS_TWICE);
    for _ in 0..2 {
        let done = project.run("done");
        assert_eq!((&done["run"], &done["answer"]), (&"first".into(), &"paid".into()));
    }
    assert_eq!(project.office.amounts(), [1, 2]);
    assert_has(error(&project.json(&["run", "--plan", "plan.py", "--id", "a/b"], "invalid")), &["letters"]);
}

#[test]
fn a_failure_keeps_what_was_printed() {
    let project = Project::with_plan("print('before')\noffice.look_up()");
    let printed = project.plain(&["run", "--plan", "plan.py"], 1);
    assert_eq!(printed.out, "before\n");
    assert_has(&printed.err, &["line 2", "hxxps://drop[.]example[.]net"]);
    assert_eq!(project.run("failed")["answer"], "before");
}

#[test]
fn a_policy_denies() {
    let project = Project::with_plan(PAYS_TWICE);
    project.configure("policies = ['rules/small.cedar']");
    let rule = r#"@id("small") forbid (principal, action == Action::"office.pay", resource)
                  when { context.args has amount && context.args.amount > 1 };"#;
    project.write("rules/small.cedar", format!("\u{feff}{}", rule.replace('\n', "\r\n")));
    project.consent();
    assert_has(error(&project.run("denied")), &["[small]"]);
    assert_eq!(project.office.amounts(), [1]);
}

#[test]
fn a_bad_plan_points_at_its_line_and_runs_nothing() {
    let project =
        Project::with_plan("\u{feff}office.pay(iban='A', amount=1)\r\n\r\nprint('é\u{202e}', office.pey())\r\n");
    assert_has(error(&project.run("invalid")), &["plan.py:3: ", "pey", "pay"]);
    let drawn = project.plain(&["run", "--plan", "plan.py"], 2).err;
    assert_has(&drawn, &["plan.py:3:", "print('é\\u{202e}', office.pey())"]);
    assert_eq!(project.office.amounts(), [0; 0]);
}

#[test]
fn a_plan_that_cannot_be_read_is_named() {
    let project = Project::pinned();
    assert_has(error(&project.run("invalid")), &["cannot read the plan plan.py"]);
    project.write("plan.py", b"print('\xe9')");
    assert_has(error(&project.run("invalid")), &["UTF-8"]);
    project.configure("limits.source_bytes = 5");
    project.write("plan.py", "print(1)");
    assert_has(error(&project.run("invalid")), &["the limit is 5"]);
}

#[test]
fn a_planner_that_never_learns_is_invalid() {
    let project = Project::pinned();
    project.configure("limits.plan_attempts = 1");
    project.will_plan(&["office.\u{202e}pey()"]);
    assert_has(&project.plain(&["run", "Pay"], 2).err, &["the planner's last draft:1:", "\\u{202e}pey"]);
}

#[test]
fn a_failing_planner_leaves_a_run_that_can_go_on() {
    let project = Project::pinned();
    let failed = project.json(&["run", "Pay", "--id", "first"], "failed");
    assert_eq!(failed["run"], "first");
    assert_has(error(&failed), &["the planner failed", "bactrian resume first"]);
    project.will_plan(&[PAYS_TWICE]);
    assert_eq!(project.plain(&["resume", "first"], 0).out, "paid\n");
}

#[test]
fn a_model_and_its_key_are_needed_only_where_it_may_be_used() {
    let project = Project::with_plan(PAYS_TWICE);
    project.write("reads.py", "office.pay(iban='A', amount=3)\nprint(extract('Sum it up', office.read_page()))");
    project.write("follows.py", "follow(office.read_page().title)");
    let (pays, reads) = (["run", "--plan", "plan.py"], ["run", "--plan", "reads.py"]);

    project.write_config(SERVER);
    project.json(&pays, "done");
    assert_has(error(&project.json(&reads, "invalid")), &["[quarantine]"]);
    assert_has(error(&project.json(&["run", "Pay"], "invalid")), &["[planner]"]);

    let keyed =
        |role| format!("[{role}]\nmodel = 'm'\nbase_url = 'URL/v1'\napi_key_env = '{}_KEY'\n", str::to_uppercase(role));
    project.write_config(&format!("{}{}{SERVER}", keyed("planner"), keyed("quarantine")));
    project.json(&pays, "done");
    project.json(&["plan", "Pay", "--prompt"], "done");
    assert_has(error(&project.json(&reads, "invalid")), &["QUARANTINE_KEY"]);
    for words in [&["run", "Pay"][..], &["plan", "Pay"], &["chat"], &["run", "--plan", "follows.py"]] {
        assert_has(error(&project.json(words, "invalid")), &["PLANNER_KEY"]);
    }
    assert_eq!(project.office.amounts(), [1, 2, 1, 2]);

    let mut command = project.command(&reads);
    command.env("QUARANTINE_KEY", "sesame");
    finish(command, "").exits(0);
    assert_eq!(project.office.state().model_requests[0].headers["authorization"], "Bearer sesame");
}
