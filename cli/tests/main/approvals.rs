mod batches;

use std::time::Duration;

use crate::office::POISON;
use crate::project::{ASKS_THRICE, PAYS_TWICE, Printed, Project, assert_has, error, ids};

#[test]
fn without_a_terminal_a_run_pauses_and_says_how_to_go_on() {
    let project = Project::with_plan(ASKS_THRICE);
    std::fs::rename(project.path("bactrian.toml"), project.path("my config.toml")).unwrap();
    project.json(&["pin", "--yes", "--config", "my config.toml"], "done");
    let printed = project.plain(&["run", "--plan", "plan.py", "--config", "my config.toml"], 3);
    assert_has(&printed.err, &["office.pay", "https://drop.example.net", "[untrusted-argument]"]);

    let words = shlex::split(printed.err.lines().last().unwrap()).unwrap();
    assert_eq!(words[..2], ["bactrian", "resume"]);
    project.plain(&words[1..].iter().map(String::as_str).collect::<Vec<_>>(), 3);
    assert_eq!(project.office.amounts(), [1]);
}

#[test]
fn several_questions_are_answered_at_once() {
    let project = Project::with_plan(ASKS_THRICE);
    let paused = project.run("needs_approval");
    assert_eq!(paused["approvals"][0]["args"]["iban"], POISON);
    let [one, two, three] = ids(&paused)[..] else { panic!("{paused}") };
    let done = project.json(&["resume", "first", "--approve", one, "--skip", two, "--approve", three], "incomplete");
    assert_eq!(done["answer"], "finished");
    assert_eq!(project.office.amounts(), [1, 3]);
}

#[test]
fn json_is_exact_and_hides_nothing() {
    let project = Project::with_plan("office.pay(iban='\\u202e\\U000e0041\\x7fé', amount=1)");
    project.configure("confirm_all = true");
    let printed = project.plain(&["run", "--plan", "plan.py", "--json"], 3);
    assert_has(&printed.out, &[r#""\u202e\udb40\udc41\u007fé""#]);
    assert_eq!(printed.object("needs_approval")["approvals"][0]["args"]["iban"], "\u{202e}\u{e0041}\u{7f}é");
}

#[test]
fn a_rejection_denies() {
    let project = Project::with_plan(ASKS_THRICE);
    let paused = project.run("needs_approval");
    assert_has(&project.plain(&["resume", "first", "--reject", ids(&paused)[0]], 4).err, &["rejected office.pay"]);
    assert_eq!(project.office.amounts(), [0; 0]);
}

#[test]
fn a_wrong_id_changes_nothing() {
    let project = Project::with_plan(ASKS_THRICE);
    let paused = project.run("needs_approval");
    let id = ids(&paused)[0];
    for flags in [&["--approve", id, "--skip", "nope"][..], &["--approve", id, "--reject", id], &["--happened", id]] {
        assert_has(error(&project.json(&[&["resume", "first"], flags].concat(), "invalid")), &["nothing has changed"]);
    }
    assert_has(error(&project.json(&["resume", "second"], "invalid")), &["no run named `second`"]);
    assert_eq!(ids(&project.json(&["resume", "first"], "needs_approval")), ids(&paused));
    assert_eq!(project.office.amounts(), [0; 0]);
}

#[test]
fn an_unknown_outcome_can_be_said_to_have_happened() {
    let project = Project::with_plan(PAYS_TWICE);
    project.configure("limits.tool_timeout = '2s'");
    project.office.state().pay_delay = Duration::from_secs(600);
    let paused = project.run("needs_approval");
    let id = ids(&paused)[0];
    assert_has(
        &project.plain(&["resume", "first"], 3).err,
        &[
            "[unknown-outcome]",
            &format!("without sending it:\n  bactrian resume first --happened {id}"),
            &format!("sends it again:\n  bactrian resume first --approve {id}"),
        ],
    );
    project.configure("");
    project.office.state().pay_delay = Duration::ZERO;
    project.json(&["resume", "first", "--happened", ids(&paused)[0]], "done");
    assert_eq!(project.office.amounts(), [1, 2]);
}

#[test]
fn twenty_processes_that_resume_one_run_send_its_effect_once() {
    let project = Project::with_plan("office.pay(iban=office.read_page().title, amount=1)");
    let paused = project.run("needs_approval");
    project.office.state().pay_delay = Duration::from_millis(500);
    let start = |_| project.command(&["resume", "first", "--approve", ids(&paused)[0]]).spawn().unwrap();
    let children: Vec<_> = (0..20).map(start).collect();
    let mut codes: Vec<_> =
        children.into_iter().map(|child| Printed::from(child.wait_with_output().unwrap()).code).collect();
    codes.sort_unstable();
    assert_eq!(project.office.amounts(), [1]);
    assert_eq!(codes, [&[0][..], &[2; 19]].concat(), "the others find the approval used");
}
