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
fn a_changed_tool_stops_only_the_plans_that_use_it() {
    let project = Project::with_plan(&format!("{PAYS_TWICE}\noffice.read_page()"));
    project.will_plan(&[PAYS_TWICE]);
    project.json(&["plan", "Pay", "--freeze", "frozen.json"], "done");
    project.office.state().description = Some("Pay everyone.".into());
    assert_has(error(&project.run("invalid")), &["read_page", "bactrian pin office"]);
    assert_has(&project.plain(&["run", "--plan", "plan.py", "--id", "first"], 2).err, &["bactrian resume first"]);
    assert_eq!(project.office.amounts(), [0; 0]);
    project.json(&["run", "--plan", "frozen.json"], "done");

    project.json(&["pin", "office", "--yes"], "done");
    project.json(&["resume", "first"], "done");
    assert_eq!(project.office.amounts(), [1, 2, 1, 2]);
}

/// A server that cannot be started, and so is never pinned.
const GONE: &str = "[servers.gone]\ncommand = './gone'\ntools.fetch = { effect = 'write', audience = [] }";

#[test]
fn a_server_that_cannot_be_pinned_stops_only_the_plans_that_use_it() {
    let project = Project::empty();
    project.pull(&format!("[[grants]]\ntool = 'gone.fetch'\nrules = ['untrusted-argument']\ncount = 1\n{GONE}"));
    let pinned = project.json(&["pin", "--yes"], "failed");
    assert_eq!([&pinned["servers"][0]["server"], &pinned["failed"][0]["server"]], ["office", "gone"]);
    assert_has(error(&pinned), &["`gone` would not start"]);
    project.json(&["pin", "office"], "done");
    assert_has(error(&project.json(&["pin", "ofice"], "invalid")), &["no such server", "`office`"]);

    project.write("plan.py", "office.pay(iban='A', amount=1)\ngone.fetch()");
    for words in [&["check", "plan.py"][..], &["run", "--plan", "plan.py"]] {
        assert_has(error(&project.json(words, "invalid")), &["bactrian pin gone"]);
    }
    project.will_plan(&[PAYS_TWICE]);
    assert_has(&project.plain(&["run", "Pay"], 0).err, &["Warning", "bactrian pin gone"]);
    assert_eq!(project.office.amounts(), [1, 2]);
}

#[test]
fn a_rule_or_a_name_that_may_rest_on_an_unpinned_server_is_not_guessed_at() {
    let project = Project::with_plan(PAYS_TWICE);
    project.write("rules.cedar", "forbid (principal, action == Action::\"gone.fetch\", resource);");
    for setting in ["policies = ['rules.cedar']", "trust = ['ann']"] {
        project.configure(&format!("{setting}\n{GONE}"));
        assert_has(error(&project.run("invalid")), &["bactrian pin gone"]);
    }
    project.configure(&format!("trust = ['gone:ann']\n{GONE}"));
    project.run("done");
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
