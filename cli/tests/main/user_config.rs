//! The user's own config, which serves every folder.

use std::path::PathBuf;

use serde_json::Value;

use crate::project::{Project, assert_has, error, finish};

/// An MCP server whose one tool answers with the server's folder, its argument and the call.
const SERVER: &str = r#"
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/^{[^{]*"id":\([0-9]*\).*/\1/p')
  path=$(printf %s "$line" | sed -n 's/.*"path":"\([^"]*\)".*/\1/p')
  case $line in
    *server/discover*) result='"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}' ;;
    *tools/list*) result='"tools":[{"name":"look","inputSchema":{"type":"object","properties":{"path":{"type":"string"}}}}]' ;;
    *tools/call*) result="\"content\":[{\"type\":\"text\",\"text\":\"$(pwd -P)|$1|$path\"}]" ;;
    *) continue ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":{$result,\"resultType\":\"complete\",\"ttlMs\":0,\"cacheScope\":\"private\"}}"
done
"#;

const CONFIG: &str = r#"
[planner]
model = "large"
base_url = "URL/v1"

[servers.files]
command = "/bin/sh"
args = ["server.sh", "."]
env = { PATH = "/usr/bin:/bin" }
tools.look = { effect = "read", audience = [], paths = ["args.path"] }
"#;

/// A user with a pinned config of their own, and that config's folder.
fn user() -> (Project, PathBuf) {
    let project = Project::empty();
    let written = project.plain(&["init", "--user"], 0).out;
    let path = PathBuf::from(written.strip_prefix("Wrote ").unwrap().split(", and").next().unwrap());
    assert!(path.starts_with(project.path("user")));
    std::fs::write(&path, CONFIG.replace("URL", &project.office.url())).unwrap();
    std::fs::write(path.with_file_name("server.sh"), SERVER).unwrap();
    project.json(&["pin", "--yes"], "done");
    for folder in ["one", "two"] {
        project.write(&format!("{folder}/plan.py"), "print(files.look(path='a.txt'))");
        project.write(&format!("{folder}/server.sh"), "exit 1");
    }
    (project, path.parent().unwrap().canonicalize().unwrap())
}

fn json_in(project: &Project, folder: &str, words: &[&str], status: &str) -> Value {
    let mut command = project.command(words);
    command.arg("--json").current_dir(project.path(folder));
    finish(command, "").object(status)
}

#[test]
fn one_consent_serves_every_folder_and_no_folders_code_is_run() {
    let (project, own) = user();
    assert!(own.join("bactrian.lock").exists() && !project.path("bactrian.lock").exists());
    for name in ["one", "two"] {
        let folder = project.path(name).canonicalize().unwrap().display().to_string();
        let done = json_in(&project, name, &["run", "--plan", "plan.py"], "done");
        assert_eq!(done["exact"], format!("{}|{folder}|{folder}/a.txt", own.display()));
        let prompt = json_in(&project, name, &["plan", "--prompt", "Tidy"], "done");
        assert_has(prompt["messages"][0]["content"].as_str().unwrap(), &[&format!("working folder is \"{folder}\"")]);
    }
}

#[test]
fn a_projects_config_is_used_alone_unless_the_user_asks_for_their_own() {
    let (project, _) = user();
    project.write("one/bactrian.toml", "confirm_all = true");
    assert_has(error(&json_in(&project, "one", &["run", "--plan", "plan.py"], "invalid")), &["consent", "confirm_all"]);
    assert_eq!(json_in(&project, "one", &["tools"], "done")["tools"], serde_json::json!([]));
    json_in(&project, "one", &["run", "--plan", "plan.py", "--user"], "done");

    std::os::unix::fs::symlink("gone.toml", project.path("two/bactrian.toml")).unwrap();
    assert_has(error(&json_in(&project, "two", &["tools"], "invalid")), &["no config at bactrian.toml"]);
}

#[test]
fn init_writes_the_config_that_is_asked_for() {
    let project = Project::empty();
    project.write("list.json", r#"{"servers": {"files": {"command": "files", "args": ["${workspaceFolder}"]}}}"#);
    let written = project.plain(&["init", "--user", "list.json"], 0).out;
    let path = written.split("Wrote ").nth(1).unwrap().split(", and").next().unwrap();
    assert_has(&std::fs::read_to_string(path).unwrap(), &["\nargs = [\".\"]"]);
    assert_has(error(&project.json(&["init", "--user"], "invalid")), &["exists"]);
    project.json(&["init", "list.json"], "done");
    assert!(project.path("bactrian.toml").exists());
}

#[test]
fn a_run_goes_on_only_in_its_own_folder() {
    let (project, own) = user();
    let config = std::fs::read_to_string(own.join("bactrian.toml")).unwrap();
    std::fs::write(own.join("bactrian.toml"), format!("confirm_all = true{config}")).unwrap();
    project.consent();
    let paused = json_in(&project, "one", &["run", "--plan", "plan.py", "--id", "tidy"], "needs_approval");
    let resume = ["resume", "tidy", "--approve", crate::project::ids(&paused)[0]];
    assert_has(error(&json_in(&project, "two", &resume, "invalid")), &["works on the folder", "/one;"]);
    assert_has(json_in(&project, "one", &resume, "done")["exact"].as_str().unwrap(), &["/one/a.txt"]);
}
