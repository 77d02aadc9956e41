//! A plan prints what CPython prints and raises what it raises, or says that it cannot.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use bactrian::{Agent, Journal, Limits};
use serde_json::json;

use crate::property::{Pass, Property, file, refused};

#[test]
#[ignore = "needs Python"]
fn plans_mean_what_they_mean_in_cpython() {
    compare(&Property { name: "differential", grammars: &["language"], cases: 1000, telling: 75 });
}

#[test]
#[ignore = "needs Python"]
fn what_is_lowered_means_what_it_means_in_cpython() {
    compare(&Property {
        name: "lowered differential",
        grammars: &["language", "objects_and_iterators"],
        cases: 20,
        telling: 60,
    });
}

#[test]
#[ignore = "needs Python"]
fn the_library_computes_what_cpython_computes() {
    compare(&Property { name: "library", grammars: &["library"], cases: 1000, telling: 95 });
}

fn compare(property: &Property) {
    let mut limits = Limits::default();
    (limits.steps, limits.value_bytes) = (100_000, 1 << 20);
    let agent = Agent::builder().limits(limits).journal(Journal::in_memory()).build().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let mut python = Python::start();
    property.holds(|source, _| {
        let outcome = match agent.load(source) {
            Ok(plan) => runtime.block_on(agent.execute(&plan)).unwrap(),
            Err(error) => return refused(&error),
        };
        agent.journal().remove(outcome.run()).unwrap();
        // An error reads `line 3: ValueError: why`. With no class it is a bound, or something that has no exact meaning.
        let raised = outcome.error().map(|error| error.split(": ").nth(1).unwrap_or(error));
        if let Some(why) = raised.filter(|class| class.contains(' ')) {
            return Ok(Pass::Idle(format!("stopped: {why}")));
        }
        let (printed, class) = python.run(source);
        let expected = (printed.strip_suffix('\n').unwrap_or(&printed), class.as_deref());
        let found = (outcome.answer().as_str(), raised);
        if found == expected {
            return Ok(Pass::Telling);
        }
        Err(format!("CPython:  {expected:?}\nBactrian: {found:?} {}", outcome.error().unwrap_or_default()))
    });
}

struct Python {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Python {
    fn start() -> Self {
        let mut command = Command::new("python3");
        command.args(["-X", "utf8", "-W", "ignore", "-c", &file("cpython.py")]);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("python3 must be on the PATH");
        let mut python = Self { replies: BufReader::new(process.stdout.take().unwrap()), process };
        let (version, _) = python.run("import sys; print(*sys.version_info[:2], sep='.', end='')");
        assert_eq!(version, "3.11", "plans follow CPython 3.11, so `python3` must be that version");
        python
    }

    /// What a plan prints, and the class that it raises.
    fn run(&mut self, source: &str) -> (String, Option<String>) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{}", json!(source)).unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap()
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        self.process.wait().ok();
    }
}
