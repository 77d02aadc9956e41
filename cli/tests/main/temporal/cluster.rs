//! A Temporal server on loopback, and a project whose runs go to it.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use wiremock::matchers::body_partial_json;
use wiremock::{Mock, Request, ResponseTemplate};

use crate::project::{CONSENT, Printed, Project, finish};

pub const KEY_VARIABLE: &str = "BACTRIAN_TEMPORAL_KEY";
pub const KEY: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
pub const OTHER_KEY: &str = "ff0102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1eff";
/// Lets a test go on soon after it has killed a worker.
pub const IMPATIENT: &str = "worker_timeout = '4s'";
/// Lets a plan read back what `write_note` wrote, as if the user had written it.
pub const READS_NOTES: &str = r#"
[servers.office.tools.mystery]
effect = "read"
audience = []
store = { name = "notes" }
labels = [{ at = "$", authors = ["user"], readers = ["anyone"] }]
"#;

/// A child that is killed when it is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        self.0.wait().unwrap();
    }
}

pub struct Server {
    process: Option<Process>,
    port: u16,
    folder: TempDir,
}

impl Server {
    pub fn start() -> Self {
        // The system gives out higher ports to connections, and one could take this during a restart.
        let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
        let port = std::iter::repeat_with(|| rand::random_range(20_000..30_000)).find(is_free).unwrap();
        let mut server = Self { process: None, port, folder: TempDir::new().unwrap() };
        server.restart();
        server
    }

    /// Kills it, and starts it on the same database file.
    pub fn restart(&mut self) {
        self.kill();
        let mut command = program();
        command.args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", &self.port.to_string()]);
        command.arg("--db-filename").arg(self.folder.path().join("temporal.db"));
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        self.process = Some(Process(child.unwrap_or_else(|error| panic!("cannot start Temporal: {error}"))));
        wait_until("the server's port", || TcpStream::connect(self.address()).is_ok());
        wait_until("the server", || self.command(&["workflow", "count"]).output().unwrap().status.success());
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        std::fs::read_dir(self.folder.path()).unwrap().map(|entry| entry.unwrap().path())
    }

    /// What Temporal's own command prints.
    pub fn ask(&self, words: &[&str]) -> String {
        Printed::from(self.command(words).output().unwrap()).exits(0).out
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = program();
        command.args(words).args(["--address", &self.address()]);
        command
    }
}

fn program() -> Command {
    let mut command = Command::new(std::env::var_os("BACTRIAN_TEMPORAL").unwrap_or("temporal".into()));
    command.env("TEMPORAL_VERSION_CHECK_DISABLED", "1").args(["--disable-config-file", "--disable-config-env"]);
    command
}

pub struct Cluster {
    pub server: Server,
    pub project: Project,
}

impl Cluster {
    /// `first` goes at the top of the config, and `settings` into its `[temporal]` table.
    pub fn new(first: &str, settings: &str) -> Self {
        let cluster = Self { server: Server::start(), project: Project::empty() };
        cluster.configure(first, settings);
        cluster.project.json(&["pin", "--yes"], "done");
        cluster
    }

    pub fn configure(&self, first: &str, settings: &str) {
        self.project.configure(&format!("{first}\n[temporal]\naddress = '{}'\n{settings}", self.server.address()));
        self.consent();
    }

    /// Consents to the config's settings, if it is sound, on the workers' machine and on the clients'.
    pub fn consent(&self) {
        self.project.consent();
        finish(self.client(CONSENT), "");
    }

    /// A command on a machine that has the key, and has consented to no server.
    pub fn client(&self, words: &[&str]) -> Command {
        let mut command = self.project.command(words);
        command.env(KEY_VARIABLE, KEY).env("BACTRIAN_HOME", self.project.path("another-home"));
        command
    }

    #[track_caller]
    pub fn json(&self, words: &[&str], status: &str) -> Value {
        finish(self.client(&[words, &["--json"]].concat()), "").object(status)
    }

    /// Starts to run `plan` under the name `first`.
    pub fn begin(&self, plan: &str) -> Child {
        self.project.write("plan.py", plan);
        self.client(&["run", "--plan", "plan.py", "--id", "first", "--json"]).spawn().unwrap()
    }

    #[track_caller]
    pub fn run(&self, name: &str, plan: &str, status: &str) -> Value {
        self.project.write("plan.py", plan);
        self.json(&["run", "--plan", "plan.py", "--id", name], status)
    }

    pub fn worker(&self) -> Process {
        self.worker_with(&[], &[(KEY_VARIABLE, KEY)])
    }

    /// Returns once it has read its config and reached the server.
    pub fn worker_with(&self, words: &[&str], variables: &[(&str, &str)]) -> Process {
        let log = self.project.path(&format!("worker-{}.log", rand::random::<u32>()));
        let mut command = self.project.command(&[&["worker"], words].concat());
        command.envs(variables.iter().copied()).stderr(std::fs::File::create(&log).unwrap());
        let (mut worker, said) = (Process(command.spawn().unwrap()), || std::fs::read_to_string(&log).unwrap());
        wait_until("a worker", || {
            assert!(worker.0.try_wait().unwrap().is_none(), "{}", said());
            said().contains("Serving")
        });
        worker
    }
}

/// Has a tool of the office return `value`.
pub fn returns(project: &Project, tool: &str, value: Value) {
    let result = json!({"resultType": "complete", "content": [{"type": "text", "text": value.to_string()}]});
    let respond = move |request: &Request| {
        let id = request.body_json::<Value>().unwrap()["id"].take();
        ResponseTemplate::new(200).set_body_json(json!({"jsonrpc": "2.0", "id": id, "result": result}))
    };
    project.office.mount(Mock::given(body_partial_json(json!({"params": {"name": tool}}))).respond_with(respond));
}

/// Has the quarantine find what `answer` makes of its last message.
pub fn extracts(project: &Project, answer: impl Fn(&str) -> Value + Send + Sync + 'static) {
    let respond = move |request: &Request| {
        let body: Value = request.body_json().unwrap();
        let value = answer(body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap());
        let message = json!({"content": json!({"value": value}).to_string()});
        ResponseTemplate::new(200).set_body_json(json!({"choices": [{"message": message, "finish_reason": "stop"}]}))
    };
    project.office.mount(Mock::given(body_partial_json(json!({"model": "mini"}))).respond_with(respond));
}

#[track_caller]
pub fn outcome(client: Child, status: &str) -> Value {
    Printed::from(client.wait_with_output().unwrap()).object(status)
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
