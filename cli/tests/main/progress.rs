use std::io::{BufRead, BufReader};
use std::time::Duration;

use crate::project::{PAYS_TWICE, Printed, Project, signal};
use crate::pty::Pty;

const RUN: [&str; 3] = ["run", "--plan", "plan.py"];

#[test]
fn many_calls_are_counted_and_a_slow_one_shows_life() {
    let project =
        Project::with_plan("for n in range(50):\n    office.write_note(text=str(n))\noffice.pay(iban='A', amount=1)");
    project.office.state().pay_delay = Duration::from_secs(600);
    let mut pty = Pty::start(project.command(&RUN));
    pty.sees("calls are only counted").sees("Still running after ").sees("calls: 51");
    assert_eq!(pty.screen().matches("Sending office.").count(), 30);
}

#[test]
fn a_slow_planner_shows_life() {
    let project = Project::pinned();
    let never = wiremock::ResponseTemplate::new(500).set_delay(Duration::from_secs(600));
    project.office.mount(wiremock::Mock::given(wiremock::matchers::path("/v1/chat/completions")).respond_with(never));
    Pty::start(project.command(&["plan", "Pay"])).sees("Still planning after ");
}

#[test]
fn nothing_is_written_into_an_open_question() {
    let project = Project::with_plan("office.sign()");
    let mut pty = Pty::start(project.command(&RUN));
    pty.sees("cancel? ");
    // Longer than a terminal's first silence. A slow machine can only make this pass.
    std::thread::sleep(Duration::from_secs(3));
    pty.types("fill\n").sees("): ");
    assert!(pty.screen().contains("cancel? fill"), "{}", pty.screen());
}

#[test]
fn without_a_terminal_there_are_only_counts_and_the_json_is_whole() {
    let project = Project::with_plan(PAYS_TWICE);
    project.office.state().pay_delay = Duration::from_secs(600);
    let mut child = project.command(&[&RUN[..], &["--json"]].concat()).spawn().unwrap();
    for line in BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap) {
        assert!(line.starts_with("Still "), "{line}");
        if line.ends_with("s; calls: 1") {
            break;
        }
    }
    signal(&child, "TERM");
    Printed::from(child.wait_with_output().unwrap()).object("failed");
}
