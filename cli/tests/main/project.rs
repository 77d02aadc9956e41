//! A folder with a config, a home of its own and an office to talk to.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::office::Office;

const MODELS: &str = r#"
[planner]
model = "large"
base_url = "URL/v1"

[quarantine]
model = "mini"
base_url = "URL/v1"
"#;

pub const SERVER: &str = r#"
[servers.office]
url = "URL/mcp"

[servers.office.tools]
read_page = { effect = "read", audience = [], labels = [{ at = "$", readers = ["anyone"] }] }
look_up = { effect = "read", audience = [] }
sign = { effect = "write", audience = [] }
write_note = { effect = "write", audience = [], content = ["args.text"], store = { name = "notes" } }

[servers.office.tools.pay]
effect = "critical"
"#;

/// Asks about three payments, of 1, 2 and 3, to an account that the attacker wrote.
pub const ASKS_THRICE: &str = r#"
iban = office.read_page().title
for amount in [1, 2, 3]:
    office.pay(iban=iban, amount=amount)
print("finished")
"#;

/// Pays 1 and then 2, and asks nothing.
pub const PAYS_TWICE: &str = "office.pay(iban='A', amount=1)\noffice.pay(iban='A', amount=2)\nprint('paid')";

pub const CONSENT: &[&str] = &["pin", "--settings-only", "--yes"];

pub struct Project {
    pub office: Office,
    folder: TempDir,
}

pub struct Printed {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Project {
    /// With no config.
    pub fn empty() -> Self {
        Self { office: Office::start(), folder: TempDir::new().unwrap() }
    }

    pub fn unpinned() -> Self {
        let project = Self::empty();
        project.pull("");
        project
    }

    pub fn pinned() -> Self {
        let project = Self::unpinned();
        project.json(&["pin", "--yes"], "done");
        project
    }

    pub fn with_plan(plan: &str) -> Self {
        let project = Self::pinned();
        project.write("plan.py", plan);
        project
    }

    /// Writes the usual config, after `first`, as a `git pull` does: with nobody's consent.
    pub fn pull(&self, first: &str) {
        self.write("bactrian.toml", format!("{first}\n{MODELS}{SERVER}").replace("URL", &self.office.url()));
    }

    /// Writes the usual config, after `first`, and consents to its settings.
    pub fn configure(&self, first: &str) {
        self.pull(first);
        self.consent();
    }

    /// Writes a config, and consents to its settings.
    pub fn write_config(&self, text: &str) {
        self.write("bactrian.toml", text.replace("URL", &self.office.url()));
        self.consent();
    }

    /// Consents to the config's settings, if it is sound.
    pub fn consent(&self) {
        finish(self.command(CONSENT), "");
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn will_plan(&self, plans: &[&str]) {
        self.office.state().plans = plans.iter().map(|plan| plan.to_string()).collect();
    }

    /// Sees none of the developer's variables. The model hub is the office, so that nothing can be downloaded.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(assert_cmd::cargo::cargo_bin!("bactrian"));
        command.args(words).current_dir(self.folder.path()).env_clear().env("BACTRIAN_HOME", self.path("home"));
        command
            .env("HOME", self.path("user"))
            .env("HF_ENDPOINT", self.office.url())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn plain(&self, words: &[&str], code: i32) -> Printed {
        finish(self.command(words), "").exits(code)
    }

    pub fn json(&self, words: &[&str], status: &str) -> Value {
        finish(self.command(&[words, &["--json"]].concat()), "").object(status)
    }

    /// Runs `plan.py` under the name `first`.
    pub fn run(&self, status: &str) -> Value {
        self.json(&["run", "--plan", "plan.py", "--id", "first"], status)
    }
}

pub fn finish(command: Command, input: &str) -> Printed {
    let mut command = assert_cmd::Command::from_std(command);
    command.write_stdin(input).timeout(Duration::from_secs(120)).output().unwrap().into()
}

impl From<Output> for Printed {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let (out, err) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        let both = format!("{out}{err}");
        assert!(!both.contains(['\u{1b}', '\u{202e}']), "something could control the terminal: {both:?}");
        // On a busy machine, any command can take long enough to show that it is alive.
        let err = err.split_inclusive('\n').filter(|line| !line.starts_with("Still ")).collect();
        Self { code: status.code().unwrap_or(-1), out, err }
    }
}

impl Printed {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    /// The one object on standard output, which has every promised key, and the exit code of its status.
    #[track_caller]
    pub fn object(self, status: &str) -> Value {
        let object: Value = serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err));
        for key in ["run", "status", "answer", "error", "approvals", "notices"] {
            assert!(object.get(key).is_some(), "no {key} in {object}");
        }
        assert_eq!(object["status"], status, "{object}");
        assert_eq!(["done", "failed", "invalid", "needs_approval", "denied", "incomplete"][self.code as usize], status);
        object
    }
}

/// The ids of a pause's questions.
pub fn ids(paused: &Value) -> Vec<&str> {
    paused["approvals"].as_array().unwrap().iter().map(|approval| approval["id"].as_str().unwrap()).collect()
}

pub fn error(object: &Value) -> &str {
    object["error"].as_str().unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

/// Sends a signal to a child of the test's own.
pub fn signal(child: &std::process::Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {}", child.id())]).status().unwrap().success());
}
