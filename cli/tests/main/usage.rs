use crate::project::{Project, assert_has, error, finish};

#[test]
fn bad_usage_is_invalid_in_text_and_in_json() {
    let project = Project::empty();
    let cases: [(&[&str], &str); 13] = [
        (&["resme"], "'resume'"),
        (&["run"], "REQUEST"),
        (&["run", "Go", "--plan", "plan.py"], "cannot be used with"),
        (&["run", " "], "the request is empty"),
        (&["run", "Go", "--id", "demo.1"], "the demo's own"),
        (&["run", "Go", "--id=-x"], "pass for a flag"),
        (&["run", "Go", "--\u{202e}"], "\\u{202e}"),
        (&["plan", "Go", "--prompt", "--freeze", "a"], "cannot be used with"),
        (&["demo", "Go", "--worst-case"], "cannot be used with"),
        (&["resume"], "RUN"),
        (&["runs", "prune"], "RUN"),
        (&["runs", "prune", "--older-than", "30"], "not a length of time"),
        (&["stores", "clear"], "STORE"),
    ];
    for (words, complaint) in cases {
        let printed = project.plain(words, 2);
        assert_eq!(printed.out, "");
        assert_has(&printed.err, &[complaint]);
        assert_has(error(&project.json(words, "invalid")), &[complaint]);
    }
    project.json(&["show", "first", "--jsonl"], "invalid");
    project.plain(&[], 2);
    assert!(!project.path("home").exists());
}

#[test]
fn help_lists_the_commands_that_the_manual_has() {
    let project = Project::empty();
    let help = project.plain(&["--help"], 0).out;
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        commands.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(commands.len() >= 10, "{help}");
    for name in commands {
        assert_has(include_str!("../../../docs/reference/command.md"), &[&format!("| `{name}")]);
    }
    assert_has(&project.plain(&["--version"], 0).out, &[env!("CARGO_PKG_VERSION")]);
}

#[test]
fn closed_outputs_change_no_exit_code() {
    let project = Project::empty();
    for (words, code) in [(&["demo", "--worst-case"][..], 0), (&["demo", "--worst-case", "--json"], 3), (&["rnu"], 2)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(words);
        command.env("BACTRIAN_LOG", "trace").stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code), "{words:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_a_failure() {
    let project = Project::empty();
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let printed = crate::project::Printed::from(project.command(&["runs"]).stdout(full).output().unwrap()).exits(1);
    assert_has(&printed.err, &["cannot write to standard output"]);
}

#[test]
fn logs_are_bactrians_own_and_hold_no_data() {
    let project = Project::with_plan("print(extract('Sum it up', office.read_page().title))");
    let logged = |filter: &str| {
        let mut command = project.command(&["run", "--plan", "plan.py", "--id", "logged"]);
        command.env("BACTRIAN_LOG", filter);
        finish(command, "")
    };
    let log = logged("trace,rmcp=trace").exits(0).err;
    assert_has(&log, &["logged", "office.read_page"]);
    assert!(log.lines().all(|line| line.contains(" bactrian")) && !log.contains("EVIL"), "{log}");
    assert_has(&logged("bactrian=loud").exits(2).err, &["BACTRIAN_LOG"]);
}
