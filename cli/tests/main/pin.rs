use crate::project::{PAYS_TWICE, Project, assert_has, error};

#[test]
fn nothing_starts_without_consent() {
    let project = Project::unpinned();
    project.write("plan.py", PAYS_TWICE);
    assert_has(error(&project.json(&["pin"], "invalid")), &["consent", "--yes"]);
    assert_has(error(&project.run("invalid")), &["bactrian pin"]);
    assert_has(error(&project.json(&["tools"], "invalid")), &["bactrian pin"]);
    assert_eq!(project.office.state().mcp_requests, 0);
}

#[test]
fn pinning_shows_what_is_consented_to_and_drafts_contracts() {
    let project = Project::unpinned();
    let printed = project.plain(&["pin", "--yes"], 0);
    assert_has(&printed.err, &[&project.office.url(), "Sends money."]);
    assert_has(&printed.out, &["office.pay", "[servers.office.tools.mystery]"]);
    let again = project.json(&["pin"], "done");
    assert_eq!(again["servers"][0]["tools"].as_array().unwrap().len(), 6);
}

#[test]
fn a_changed_tool_stops_a_run() {
    let project = Project::with_plan(PAYS_TWICE);
    project.office.state().description = Some("Pay everyone.".into());
    assert_has(error(&project.run("invalid")), &["read_page", "bactrian pin"]);
    assert_eq!(project.office.amounts(), [0; 0]);
}

#[test]
fn a_server_that_will_not_start_is_a_failure() {
    let project = Project::empty();
    project.write_config("[servers.gone]\ncommand = './gone'");
    assert_has(error(&project.json(&["pin", "--yes"], "failed")), &["`gone` would not start"]);
}

#[test]
fn tools_are_listed_in_plain_words() {
    let project = Project::unpinned();
    project.office.state().description = Some("A page\u{1b}[2J.\nOnly reads.".into());
    project.json(&["pin", "--yes"], "done");
    let listed = project.plain(&["tools"], 0).out;
    assert_has(&listed, &["Server `office`", "office.pay\n  | Sends money.\n  Is critical", "Has no contract"]);
    assert_has(&listed, &["  | A page\\u{1b}[2J.\n  | Only reads."]);
    let tools = project.json(&["tools"], "done");
    let pay = tools["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "office.pay").unwrap();
    assert_eq!(pay["contract"]["effect"], "critical");
}
