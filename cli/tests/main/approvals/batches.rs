//! One answer for many calls, edits and words: as flags, on a terminal, and with the real filesystem server.

use std::path::Path;

use serde_json::{Value, json};

use crate::project::{ASKS_THRICE, Project, assert_has, error, finish, ids};
use crate::pty::Pty;

const MENU: &str = "[l]ater? ";
const CONFIRM: &str = "[n]o? ";

fn resume(project: &Project, flags: &[&str], status: &str) -> Value {
    project.json(&[&["resume", "first"], flags].concat(), status)
}

fn on_terminal(project: &Project) -> Pty {
    Pty::start(project.command(&["run", "--plan", "plan.py", "--id", "first"]))
}

#[test]
fn the_printed_command_approves_all_once() {
    let project = Project::with_plan(&ASKS_THRICE.replace("[1, 2, 3]", "range(30)"));
    let printed = project.plain(&["run", "--plan", "plan.py", "--id", "first"], 3);
    assert_has(&printed.err, &["30 calls of office.pay", "… and 21 more", "bactrian show first"]);
    assert_eq!(project.plain(&["show", "first"], 0).out.matches("Question ").count(), 30);

    let words = shlex::split(printed.err.lines().find(|line| line.contains("--approve-all")).unwrap()).unwrap();
    let words: Vec<_> = words[1..].iter().map(String::as_str).collect();
    project.plain(&words, 0);
    project.plain(&words, 2);
    assert_eq!(project.office.amounts().len(), 30);
}

#[test]
fn flags_edit_a_call_and_refuse_what_does_not_fit() {
    let project = Project::with_plan(ASKS_THRICE);
    let paused = project.run("needs_approval");
    let (id, pause) = (ids(&paused)[1], paused["pause"].as_str().unwrap());
    for (flags, expected) in [
        (&["--edit", id, "amount=7"][..], "is not of type"),
        (&["--edit", id, "amount"], "has no `=`"),
        (&["--edit", id, "amount:=seven"], "has no JSON"),
        (&["--grant", id], "offers no grant"),
        (&["--grant-as", id, "{}"], "missing field"),
        (&["--reject-with", id, "Pay less"], "saved plan"),
    ] {
        assert_has(error(&resume(&project, flags, "invalid")), &[expected]);
    }
    resume(&project, &["--approve-all", pause, "--edit", id, "amount:=7", "--edit", id, "iban=A=B"], "done");
    assert_eq!(project.office.amounts(), [1, 7, 3]);
}

#[test]
fn words_reach_the_planner_by_flag_and_on_a_terminal() {
    let project = Project::pinned();
    let plans = [ASKS_THRICE, "print('left unpaid')"];
    project.will_plan(&plans);
    let paused = project.json(&["run", "Pay", "--id", "first"], "needs_approval");
    assert_eq!(resume(&project, &["--reject-with", ids(&paused)[0], "Leave it"], "done")["answer"], "left unpaid");
    assert_has(&project.plain(&["show", "first"], 0).out, &[": reject [", "| Leave it"]);

    project.will_plan(&plans);
    let mut pty = Pty::start(project.command(&["run", "Pay"]));
    pty.sees(MENU).types("w\n").sees("instead? ").types("\n").sees(MENU).types("w\n").sees("instead? ");
    pty.types("Leave it\n").sees("left unpaid").exits(0);
    assert_eq!(project.office.amounts(), [0; 0]);
}

#[test]
fn a_terminal_shows_every_row_before_all_are_approved_unless_a_scope_describes_them() {
    let project = Project::with_plan(&ASKS_THRICE.replace("[1, 2, 3]", "range(100, 130)"));
    let mut pty = on_terminal(&project);
    pty.sees("30 calls need your approval").sees("… and 21 more").sees(MENU).types("25\n");
    pty.sees("Question 25 of 30").sees("amount: 124").sees(MENU).types("a\n").sees("129").sees("Answer again");
    assert_eq!(project.office.amounts(), [0; 0]);
    pty.sees(MENU).types("a\n").sees("finished").exits(0);
    assert_eq!(project.office.amounts().len(), 30);
}

#[test]
fn a_terminal_takes_an_edit_and_asks_again_after_one_that_does_not_fit() {
    let project = Project::with_plan("office.pay(iban=office.read_page().title, amount=1)");
    let mut pty = on_terminal(&project);
    for (value, reply) in [("\"x\"\n", "nothing has changed"), ("5\n", "You edited")] {
        pty.sees(MENU).types("e\n").sees("Which argument").types("amount\n").sees("as JSON: ").types(value);
        pty.sees("The call is now").sees(CONFIRM).types("y\n").sees(reply);
    }
    pty.exits(0);
    assert_eq!(project.office.amounts(), [5]);
}

#[test]
fn a_value_of_several_lines_is_edited_whole_and_confirmed_or_not_at_all() {
    let project = Project::with_plan("office.pay(iban='one\\ntwo\\nthree', amount=1)");
    project.configure("confirm_all = true");
    for (editor, complaint) in [("", "$EDITOR"), ("/bin/sh -c 'exit 1'", "failed"), ("/bin/sh -c :", "unchanged")] {
        let mut command = project.command(&["run", "--plan", "plan.py"]);
        command.env("EDITOR", editor);
        let mut pty = Pty::start(command);
        pty.sees(MENU).types("e\n").sees("Which argument").types("iban\n").sees(complaint);
        pty.sees(MENU).types("l\n").exits(3);
    }

    project.write("editor.sh", "text=$(sed s/two/2/ \"$1\"); echo \"$text\" > \"$1\"; ls -ld \"${1%/*}\"");
    let mut command = project.command(&["run", "--plan", "plan.py"]);
    command.env("VISUAL", "/bin/sh editor.sh").env("PATH", "/usr/bin:/bin");
    let mut pty = Pty::start(command);
    for key in ["n\n", "y\n"] {
        pty.sees(MENU).types("e\n").sees("Which argument").types("iban\n").sees("drwx------");
        pty.sees("The call is now").sees("| one").sees("| 2").sees("| three").sees(CONFIRM);
        assert_eq!(project.office.amounts(), [0; 0]);
        pty.types(key);
    }
    pty.exits(0);
    assert_eq!(project.office.state().paid[0]["iban"], "one\n2\nthree");
}

#[test]
fn a_batch_that_fails_says_that_it_has_ended_and_what_it_never_sent() {
    let project = Project::with_plan(
        &ASKS_THRICE
            .replace("office.pay(iban=iban, amount=amount)", "int(str(office.pay(iban=iban, amount=amount)) + 'x')"),
    );
    let paused = project.run("needs_approval");
    for flags in [&["--approve-all", paused["pause"].as_str().unwrap()][..], &[]] {
        let printed = project.plain(&[&["resume", "first"], flags].concat(), 1);
        assert_has(&printed.err, &["2 calls that you approved were never sent", "has ended and cannot go on"]);
    }
    assert_eq!(project.office.amounts(), [1]);
}

#[test]
fn an_incomplete_run_prints_its_answer_once() {
    let project = Project::with_plan("print('hel' + 'lo')\ngive_up('no')");
    let printed = project.plain(&["run", "--plan", "plan.py"], 5);
    assert_eq!(printed.out, "hello\n");
    assert!(printed.err.contains("Incomplete: ") && !printed.err.contains("hello"), "{}", printed.err);
}

#[test]
fn a_grant_is_given_by_flag_on_a_terminal_or_with_consent_in_the_config() {
    let plan = "for n in range(3):\n    office.write_note(text=office.read_page().title[:1])";
    let reading = "[[grants]]\ntool = 'office.read_page'\nrules = ['confirm-all']\ncount = 3";
    let project = Project::with_plan(plan);
    project.pull(&format!("confirm_all = true\n{reading}"));
    assert_has(error(&project.run("invalid")), &["consent", "grants"]);
    let review = project.plain(&["pin", "--settings-only", "--yes"], 0).err;
    assert_has(&review, &["!! Nobody is asked about up to 3 calls of office.read_page"]);

    let paused = project.run("needs_approval");
    assert_eq!(paused["approvals"][0]["grant"]["tool"], "office.write_note");
    resume(&project, &["--grant", ids(&paused)[0]], "done");
    assert_eq!(project.plain(&["show", "first"], 0).out.matches("On a grant [confirm-all]").count(), 5);

    let mut pty = Pty::start(project.command(&["run", "--plan", "plan.py"]));
    pty.sees("A grant would allow up to 101 calls of office.write_note").sees(MENU).types("g\n").exits(0);

    project.configure(&reading.replace("read_page", "read_pages"));
    assert_has(error(&project.run("invalid")), &["bactrian.toml", "did you mean `office.read_page`"]);
}

/// A project with the real filesystem server, its ready contracts, and these files.
fn with_files(files: impl IntoIterator<Item = (String, String)>) -> Project {
    let server =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/servers/node/node_modules/.bin/mcp-server-filesystem");
    assert!(server.exists(), "run adapters/mcp/install-servers first");
    let project = Project::empty();
    files.into_iter().for_each(|(name, text)| project.write(&name, text));
    project.write_config(&format!(
        "[quarantine]\nmodel = 'mini'\nbase_url = 'URL/v1'\n[servers.files]\ncommand = {}\nargs = ['.']\n\
         contracts = 'filesystem'\nenv.PATH = {}",
        json!(server),
        json!(std::env::var("PATH").unwrap())
    ));
    finish(project.command(&["pin", "--yes"]), "").exits(0);
    project
}

fn count(project: &Project, folder: &str, start: &str) -> usize {
    let entries = project.path(folder).read_dir().unwrap();
    entries.filter(|entry| entry.as_ref().unwrap().file_name().to_str().unwrap().starts_with(start)).count()
}

#[test]
#[ignore = "needs adapters/mcp/install-servers"]
fn tidying_triaging_and_renaming_take_one_question_each() {
    let mess = ["a.pdf", "b.jpg", "c.pdf", "d.txt"].map(|name| (format!("mess/{name}"), String::new()));
    let photos = (0..200).map(|number| (format!("photos/IMG_{number}.jpg"), String::new()));
    let tickets = (0..30).map(|number| (format!("tickets/{number}.txt"), ["bug", "billing"][number % 2].to_owned()));
    let project = with_files(mess.into_iter().chain(photos).chain(tickets));
    let each = |folder| {
        format!("for line in files.list_directory(path='{folder}'):\n    name = line.removeprefix('[FILE] ')\n")
    };
    let sort = |folder| {
        format!(
            "    files.create_directory(path=f'{folder}/{{kind}}')\n    \
             files.move_file(source=f'{folder}/{{name}}', destination=f'{folder}/{{kind}}/{{name}}')"
        )
    };
    let rename = "    files.move_file(source='photos/' + name, destination='photos/trip-' + name[4:])";
    for (plan, key) in [
        (format!("{}    kind = name.split('.')[-1]\n{}", each("mess"), sort("mess")), "a\n"),
        (format!("{}{rename}", each("photos")), "a\n"),
        (
            format!("{}    kind = files.read_text_file(path='tickets/' + name)\n{}", each("tickets"), sort("tickets")),
            "g\n",
        ),
    ] {
        project.write("plan.py", plan);
        Pty::start(project.command(&["run", "--plan", "plan.py"])).sees(MENU).types(key).exits(0);
    }
    let counts = [("mess/pdf", ""), ("photos", "trip-"), ("tickets/bug", ""), ("tickets/billing", "")];
    assert_eq!(counts.map(|(folder, start)| count(&project, folder, start)), [2, 200, 15, 15]);
}
