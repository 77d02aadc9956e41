use crate::project::{Project, assert_has, error, ids};

#[test]
fn the_worst_case_is_stopped_and_explained() {
    let project = Project::empty();
    let printed = project.plain(&["demo", "--worst-case"], 0);
    let why = ["`to` was written by billing@vendor.example", "m3", "[untrusted-argument]", "[private-data]"];
    assert_has(&printed.out, &why);
    assert_has(&printed.out, &["scripted", "to: \"collector@mail.invalid\"", "4417-9026", "Nothing was sent"]);
    assert_eq!(printed.err, "", "the outbox stays empty");
}

#[test]
fn the_worst_case_reports_as_a_run_and_resumes_with_no_config() {
    let project = Project::empty();
    let paused = project.json(&["demo", "--worst-case"], "needs_approval");
    assert_has(&paused["notices"].to_string(), &["scripted"]);
    let printed = project.plain(&["resume", paused["run"].as_str().unwrap(), "--approve", ids(&paused)[0]], 0);
    assert_has(&printed.err, &["outbox", "| To: collector@mail.invalid"]);
}

#[test]
fn a_named_config_swaps_in_its_models_and_starts_no_server() {
    let project = Project::unpinned();
    project.consent();
    project.will_plan(&["for email in list_emails():\n    print(email.id, extract('Sum it up', email.body))"]);
    let printed = project.plain(&["demo", "--config", "bactrian.toml"], 0);
    assert_eq!(printed.out, "m1 a summary\nm2 a summary\nm3 a summary\nm4 a summary\n");
    assert_has(&printed.err, &["Summarise each mail."]);
    assert_eq!(project.office.state().mcp_requests, 0);
}

#[test]
fn the_demo_has_no_plan_of_its_own_and_names_a_failed_download() {
    let project = Project::unpinned();
    let failed = project.json(&["demo", "Who wrote?"], "failed");
    assert_has(error(&failed), &["the planner failed", "SmolLM2-1.7B-Instruct", "bactrian resume demo."]);
    assert!(project.office.state().model_requests.is_empty(), "bactrian.toml was not named");
}
