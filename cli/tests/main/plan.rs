use crate::project::{PAYS_TWICE, Project, SERVER, assert_has, error};

#[test]
fn planning_starts_no_server_and_creates_no_journal() {
    let project = Project::pinned();
    let before = project.office.state().mcp_requests;
    std::fs::remove_dir_all(project.path("home")).unwrap();
    project.will_plan(&[PAYS_TWICE]);
    assert_eq!(project.plain(&["plan", "Pay"], 0).out.trim(), PAYS_TWICE);
    project.plain(&["tools"], 0);
    assert_eq!(project.office.state().mcp_requests, before);
    assert!(!project.path("home").exists());
}

#[test]
fn the_prompt_is_shown_and_no_model_is_called() {
    let project = Project::pinned();
    project.configure("user = 'emma@corp.example'\ninstructions = 'Sign as Emma'");
    let prompt = project.plain(&["plan", "Pay the rent", "--prompt"], 0).out;
    assert_has(
        &prompt,
        &["[system]\n", "Sends money.", "emma@corp.example", "Sign as Emma", "[user]\n", "Pay the rent"],
    );
    assert_eq!(project.json(&["plan", "Pay", "--prompt"], "done")["messages"][0]["role"], "system");
    assert!(project.office.state().model_requests.is_empty());

    project.write_config(&format!("planner.model = 'embedded'\n{SERVER}"));
    assert_ne!(project.plain(&["plan", "Pay the rent", "--prompt"], 0).out, prompt, "a small planner has its own");
}

#[test]
fn a_frozen_plan_runs_until_the_tools_change() {
    let project = Project::pinned();
    project.will_plan(&[PAYS_TWICE]);
    let planned = project.json(&["plan", "Pay", "--freeze", "plan.json"], "done");
    assert_has(&std::fs::read_to_string(project.path("plan.json")).unwrap(), &[planned["hash"].as_str().unwrap()]);
    assert_eq!(project.plain(&["run", "--plan", "plan.json"], 0).out, "paid\n");

    project.office.state().description = Some("Another page.".into());
    project.json(&["pin", "--yes"], "done");
    assert_has(error(&project.json(&["run", "--plan", "plan.json"], "invalid")), &["has changed"]);
    assert_eq!(project.office.amounts(), [1, 2]);
}

#[test]
fn a_plan_is_not_lost_when_its_file_cannot_be_written() {
    let project = Project::pinned();
    project.will_plan(&["print('\u{202e}')"]);
    let printed = project.plain(&["plan", "Print", "--freeze", "nowhere/plan.json"], 1);
    assert_eq!(printed.out, "print('\\u{202e}')\n");
    assert_has(&printed.err, &["cannot write nowhere/plan.json"]);
}
