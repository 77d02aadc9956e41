use std::time::Duration;

use serde_json::json;

use crate::project::{ASKS_THRICE, PAYS_TWICE, Project};
use crate::pty::Pty;

const MENU: &str = "[l]ater? ";
const CTRL_C: &str = "\u{3}";
const CTRL_D: &str = "\u{4}";

fn run(project: &Project) -> Pty {
    Pty::start(project.command(&["run", "--plan", "plan.py", "--id", "first"]))
}

#[test]
fn a_run_shows_its_plan_and_calls_and_asks_in_place() {
    let project = Project::pinned();
    project.will_plan(&[ASKS_THRICE]);
    let mut pty = Pty::start(project.command(&["run", "Pay"]));
    pty.sees("Planning").sees("| iban = office.read_page().title").sees("Reading office.read_page");
    pty.sees("3 calls need your approval").sees(MENU).types("o\n");
    pty.sees("Question 1 of 3: office.pay, on the server office").sees("https://drop.example.net");
    pty.sees("`iban` was written by").sees("[untrusted-argument]").sees(MENU);
    for not_an_answer in ["\n", "always\n", "h\n"] {
        pty.types(not_an_answer).sees(MENU);
    }
    pty.types("a\n").sees("amount: 2").sees(MENU).types("Skip\n");
    pty.sees("Sending office.pay").sees("amount: 3").sees(MENU).types("approve\n").sees("finished").exits(5);
    assert_eq!(project.office.amounts(), [1, 3]);
}

#[test]
fn what_was_typed_ahead_answers_nothing() {
    let project = Project::with_plan(ASKS_THRICE);
    let mut pty = run(&project);
    pty.types("a\na\na\n").sees(MENU).types("r\n").sees("rejected").exits(4);
    assert_eq!(project.office.amounts(), [0; 0]);

    // The second comes while the run is busy.
    let project = Project::pinned();
    project.configure("confirm_all = true");
    project.write("plan.py", "result = office.pay(iban='A', amount=1)\noffice.pay(iban=str(result), amount=2)");
    project.office.state().pay_delay = Duration::from_secs(2);
    let mut pty = run(&project);
    pty.sees(MENU).types("a\n").sees("Sending").types("a\n").sees("amount: 2").sees(MENU).types("r\n").exits(4);
    assert_eq!(project.office.amounts(), [1]);
}

#[test]
fn a_question_can_be_left_for_later() {
    for (keys, paid) in [("l\n", &[1][..]), (CTRL_C, &[]), (CTRL_D, &[])] {
        let project = Project::with_plan(ASKS_THRICE);
        let mut pty = run(&project);
        pty.sees(MENU)
            .types("o\n")
            .sees(MENU)
            .types("a\n")
            .sees(MENU)
            .types(keys)
            .sees("bactrian resume first --approve")
            .exits(3);
        assert_eq!(project.office.amounts(), paid);
    }
}

#[test]
fn ctrl_c_in_mid_payment_and_then_resume() {
    let project = Project::with_plan(PAYS_TWICE);
    project.office.state().pay_delay = Duration::from_secs(600);
    let mut pty = run(&project);
    project.office.wait_for_a_payment();
    pty.types(CTRL_C).sees("interrupted").sees("bactrian resume first").exits(1);

    project.office.state().pay_delay = Duration::ZERO;
    let mut pty = Pty::start(project.command(&["resume", "first"]));
    pty.sees("[unknown-outcome]").sees("[h]appened").sees(MENU).types("h\n").sees("paid").exits(0);
    assert_eq!(project.office.amounts(), [1, 2]);
}

#[test]
fn json_asks_nothing_even_on_a_terminal() {
    let project = Project::with_plan(ASKS_THRICE);
    Pty::start(project.command(&["run", "--plan", "plan.py", "--json"])).sees(r#""needs_approval""#).exits(3);
}

#[test]
fn consent_is_given_in_place() {
    let project = Project::unpinned();
    project.consent();
    let pin = || Pty::start(project.command(&["pin"]));
    for refusal in ["\n", "no\n", CTRL_C] {
        pin().sees("Connect to this address? [y/N] ").types(refusal).sees("consent was not given").exits(2);
    }
    assert_eq!(project.office.state().mcp_requests, 0);
    pin()
        .sees("[y/N] ")
        .types("y\n")
        .sees("Sends money.")
        .sees("[y/N] ")
        .types("yes\n")
        .sees("Enter for none: ")
        .types("\n")
        .sees("Pinned")
        .exits(0);
    assert!(project.path("bactrian.lock").exists());
}

#[test]
fn a_servers_form_is_filled_in_place_and_declined_without_a_terminal() {
    let project = Project::with_plan("office.sign()");
    let mut pty = run(&project);
    pty.sees("Who signs?").sees("cancel? ").types("fill\n").sees("): ").types("Emma\n");
    pty.sees("cancel? ").types("send\n").exits(0);
    assert_eq!(project.office.state().signed, Some(json!({"action": "accept", "content": {"name": "Emma"}})));

    project.plain(&["run", "--plan", "plan.py"], 0);
    assert_eq!(project.office.state().signed, Some(json!({"action": "decline"})));
}

#[test]
fn a_chat_outlasts_a_failure_and_asks_in_place() {
    let project = Project::pinned();
    project.will_plan(&[
        "raise ValueError('no luck')",
        "title = office.read_page().title\nprint('read')",
        "office.pay(iban=title, amount=1)",
    ]);
    let mut pty = Pty::start(project.command(&["chat"]));
    pty.sees("\n> ").types("Try\n").sees("Failed").sees("\n> ").types("Read\n").sees("\n> ").types("Pay that\n");
    pty.sees("[untrusted-argument]").sees(MENU).types("a\n").sees("\n> ").types(CTRL_D).exits(0);
    assert_eq!(project.office.amounts(), [1]);
}
