//! The chat on a terminal: `xterm` gets the line editor, and `dumb` does not.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::Value;

use crate::project::{ASKS_THRICE, PAYS_TWICE, Project};
use crate::pty::Pty;

const TERMINALS: [&str; 2] = ["xterm", "dumb"];
const PROMPT: &str = "> ";
const MENU: &str = "ater? ";
const CTRL_C: &str = "\u{3}";
const CTRL_D: &str = "\u{4}";
const UP: &str = "\u{1b}[A";

fn chat(project: &Project, terminal: &str) -> Pty {
    let mut command = project.command(&["chat"]);
    command.env("TERM", terminal);
    let mut pty = Pty::start(command);
    pty.sees("with 6 tools").sees("/help").sees(PROMPT);
    pty
}

/// The last message of each request to the planner.
fn requests(project: &Project) -> Vec<String> {
    let last =
        |body: Value| body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap().to_owned();
    project.office.state().model_requests.iter().map(|request| last(request.body_json().unwrap())).collect()
}

#[test]
fn a_paste_of_several_lines_is_one_request() {
    // More than a terminal holds at once.
    let long = format!("{}\t1\n", "-".repeat(64)).repeat(70) + "end";
    for (terminal, text, keys) in [
        ("xterm", "Delete\n\nbut not all", "\u{1b}[200~Delete\r\rbut not all\u{1b}[201~\r".to_owned()),
        ("xterm", "Delete\n\nbut not all", "Delete\r\rbut not all\r".into()),
        ("xterm", "a\tb\n/quit", "a\tb\r\n/quit\r\n".into()),
        ("xterm", "one\ntwo", "one\u{1b}\rtwo\r".into()),
        ("xterm", &long, format!("{long}\n")),
        ("dumb", "Delete\n\nbut not all", "Delete\r\rbut not all\r".into()),
        ("dumb", &long, format!("{long}\n")),
    ] {
        let project = Project::pinned();
        project.will_plan(&["print(6 * 7)"]);
        chat(&project, terminal).types(&keys).sees("\n42").sees(PROMPT).types(CTRL_D).exits(0);
        assert_eq!(requests(&project), [text], "{terminal}");
    }
}

#[test]
fn a_paste_that_ends_in_mid_line_waits_for_enter() {
    for terminal in TERMINALS {
        let project = Project::pinned();
        project.will_plan(&["print(6 * 7)"]);
        let mut pty = chat(&project, terminal);
        pty.types("Delete the drafts\rbut only").sees("but only");
        std::thread::sleep(Duration::from_millis(500));
        pty.types(" old ones\r").sees("\n42");
        assert_eq!(requests(&project), ["Delete the drafts\nbut only old ones"], "{terminal}");
    }
}

#[test]
fn a_paste_answers_no_question() {
    for terminal in TERMINALS {
        let project = Project::pinned();
        project.will_plan(&[&format!("office.pay(iban='A', amount=9){ASKS_THRICE}")]);
        project.office.state().pay_delay = Duration::from_secs(1);
        let mut pty = chat(&project, terminal);
        // This is more than a terminal holds, so some of it is still on its way when the question is due.
        pty.types("Pay\r").sees("Sending").types(&"a\r".repeat(5000)).sees(MENU);
        for paste in ["a\ra\r", "a\rand more"] {
            pty.types(paste).sees("they answer nothing").sees(MENU);
        }
        pty.types("r\r").sees("rejected").sees(PROMPT);
        assert_eq!(project.office.amounts(), [9], "{terminal}");
    }
}

#[test]
fn ctrl_c_cancels_the_request_and_says_what_was_sent() {
    for terminal in TERMINALS {
        let project = Project::pinned();
        project.will_plan(&[PAYS_TWICE, "print(6 * 7)"]);
        project.office.state().pay_delay = Duration::from_secs(600);
        let mut pty = chat(&project, terminal);
        pty.types("Pay\r");
        project.office.wait_for_a_payment();
        pty.types(CTRL_C).sees("Cancelled.").sees("may have happened").sees("amount=1").sees(PROMPT);
        pty.types("half a thought").sees("thought").types(CTRL_C).sees("Ctrl-C again").sees(PROMPT);
        pty.types("Multiply\r").sees("\n42").sees(PROMPT).types(CTRL_D).sees("bactrian chat --id").exits(0);
        assert_eq!(project.office.amounts(), [1]);
        assert!(!requests(&project)[1].contains("thought"));
    }
}

#[test]
fn ctrl_c_at_a_question_cancels_and_resume_asks_again() {
    let project = Project::pinned();
    project.will_plan(&["office.pay(iban=office.read_page().title, amount=1)\nprint(6 * 7)"]);
    let mut pty = chat(&project, "xterm");
    pty.types("Pay\r").sees(MENU).types(CTRL_C).sees("Cancelled. No call with an effect was sent.").sees(PROMPT);
    pty.types("/resume\r").sees(MENU).types("a\r").sees("\n42").sees(PROMPT).types("/quit\r").exits(0);
    assert_eq!(project.office.amounts(), [1]);
}

#[test]
fn the_history_is_private_outlasts_the_chat_and_can_be_forgotten() {
    let project = Project::pinned();
    project.will_plan(&["print(6 * 7)"; 3]);
    let mut pty = chat(&project, "xterm");
    pty.types("the sum\u{1}Find \r").sees("\n42").sees(PROMPT);
    pty.types(" a secret\r").sees("\n42").sees(PROMPT).types(CTRL_D).exits(0);
    let history = project.path("home/history");
    assert_eq!(history.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let mut pty = chat(&project, "xterm");
    pty.types(UP).sees("Find the sum").types("s\r").sees("\n42").sees(PROMPT);
    assert_eq!(requests(&project)[2], "Find the sums");
    pty.types("/forget\r").sees("is deleted").sees(PROMPT).types(CTRL_D).exits(0);
    assert!(!history.exists());
}

#[test]
fn commands_reach_no_model_and_a_mistyped_one_ends_nothing() {
    let project = Project::pinned();
    project.write("bill of May.txt", "12");
    project.will_plan(&["print(int(attached_bill_of_may_txt) * 2)", "print(6 * 7)"]);
    let mut pty = chat(&project, "xterm");
    pty.types("/help\r").sees("/attach FILE").sees("Ctrl-C").sees(PROMPT);
    pty.types("/tools\r").sees("office.mystery").sees("always asks").sees(PROMPT);
    pty.types("/hlep\r").sees("no command /hlep").sees(PROMPT);
    pty.types("/att\tbill\t\r").sees("bill of May.txt (2 bytes)").sees(PROMPT);
    pty.types("Double it\r").sees("\n24").sees(PROMPT).types("/new\r").sees("new conversation").sees(PROMPT);
    pty.types("Multiply\r").sees("\n42").sees(PROMPT).types(CTRL_D).exits(0);
    assert_eq!(requests(&project)[1..], ["Multiply"]);
}

#[test]
fn a_signal_at_the_prompt_leaves_the_terminal_as_it_was() {
    let project = Project::pinned();
    let mut pty = chat(&project, "xterm");
    assert!(!pty.is_cooked());
    pty.signal("TERM").exits(0);
    assert!(pty.is_cooked());
}
