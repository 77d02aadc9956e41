use crate::project::{ASKS_THRICE, PAYS_TWICE, Project, assert_has, error};

#[test]
fn a_check_says_what_may_ask_and_starts_no_server() {
    let project = Project::with_plan(ASKS_THRICE);
    let before = project.office.state().mcp_requests;
    assert_has(&project.plain(&["check", "plan.py"], 0).out, &["office.pay", "may ask", "untrusted-argument", "iban"]);
    assert_has(&project.plain(&["check", "plan.py", "--mermaid"], 0).out, &["flowchart", "office.pay"]);
    assert_has(&project.plain(&["check", "plan.py", "--dot"], 0).out, &["digraph", "office.pay"]);

    project.write("plan.py", PAYS_TWICE);
    assert_eq!(project.json(&["check", "plan.py"], "done")["calls"][1]["may_ask"], false);
    project.write("plan.py", "office.fax()");
    assert_has(error(&project.json(&["check", "plan.py"], "invalid")), &["fax"]);
    assert_eq!(project.office.state().mcp_requests, before);
}
