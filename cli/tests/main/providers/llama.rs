//! A real llama.cpp server, with a model that is too small to be right. So only the form of its replies is tested.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::project::{Project, assert_has, error};

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

const PLAN: &str = r#"
from datetime import date
print(choose("The fruit", ["chair", "pear"]) in ["chair", "pear"])
print(extract("The day", "We meet on 2027-01-15.", date).year > 0)
try:
    extract("How many?", "long text " * 3000, int)
except Exception as error:
    print(error)
"#;

#[test]
#[ignore = "needs BACTRIAN_LLAMA, a folder that .ci/llama/install has filled"]
fn llama_cpp_holds_a_model_to_a_schema_and_its_overflow_can_be_caught() {
    let folder = PathBuf::from(std::env::var_os("BACTRIAN_LLAMA").expect("BACTRIAN_LLAMA is not set"));
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let mut command = Command::new(folder.join("cpp/bin/llama-server"));
    command.arg("--model").arg(folder.join("model.gguf")).args(["--host", "127.0.0.1", "--port", &port]);
    command.args(["--ctx-size", "1024", "--parallel", "1", "--threads", "1"]);
    let _server = Server(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());

    // The retries outlast the server's start, and its "Loading model".
    let keys =
        format!("base_url = 'http://127.0.0.1:{port}'\nretries = 7\nmax_tokens = 60\nbody = {{ temperature = 0 }}");
    let project = Project::empty();
    project.write_config(&format!("[planner]\nmodel = 'llamacpp:tiny'\n{keys}"));
    project.write("plan.py", PLAN);
    let done = project.run("done");
    assert_has(done["answer"].as_str().unwrap(), &["True\nTrue\n", "too long for the model"]);
    assert!(project.json(&["show", "first"], "done")["tokens"][0]["input"].as_u64().unwrap() > 100);

    let failed = project.json(&["run", "Greet me"], "failed");
    assert_has(error(&failed), &["the planner failed", "raise the server's context length"]);
}
