//! Ready contracts, on mock servers. `real.rs` has the real ones.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use bactrian::{Agent, Journal, Status};
use serde_json::{Map, Value, json};

use super::project::{Project, Session, assert_has, server};
use crate::{Ready, Review, offer::ToolDefinition, server::Server};

fn schema(arguments: &str) -> Value {
    let properties: Map<_, _> = arguments.split_whitespace().map(|name| (name.into(), json!({}))).collect();
    json!({"type": "object", "properties": properties})
}

fn project(tools: &[(&str, &str)]) -> Project {
    let tools = tools.iter().map(|(name, arguments)| json!({"name": name, "inputSchema": schema(arguments)}));
    Project::new(json!({"tools": tools.collect::<Vec<_>>()}))
}

async fn rules(session: &Session, plan: &str) -> Vec<String> {
    let outcome = session.run(plan).await;
    assert!(matches!(outcome.status(), Status::Done | Status::NeedsApproval), "{plan}: {outcome}");
    outcome.approvals().iter().take(1).flat_map(|question| question.rules()).map(Into::into).collect()
}

/// A contract that does not load leaves its tool unreviewed in silence, so each one is tried here.
#[test]
fn every_ready_contract_loads() {
    let arguments = schema(
        "path paths content edits source destination repo_path target revision contains not_contains start_timestamp \
         end_timestamp message url entities owner repo ref sha tree_sha tag method title body event files pattern",
    );
    let definition = ToolDefinition { description: String::new(), arguments, returns: None, page: None };
    let config = toml::from_str("command = 'a'").unwrap();
    let server = Server::new("a".into(), config, "/project".as_ref(), "/project/a [b]/{c}\\".as_ref()).unwrap();
    for ready in [Ready::Filesystem, Ready::Git, Ready::Fetch, Ready::Memory, Ready::Time, Ready::GitHub] {
        let set = ready.load(&server).unwrap();
        let mut seen = std::collections::BTreeSet::new();
        for tool in set.contracts.iter().flat_map(|template| &template.tools) {
            let contract = set.fit(tool, &definition).unwrap_or_else(|| panic!("{tool}")).contract;
            let text = json!(contract).to_string();
            assert!(seen.insert(tool) && !text.contains("\"{"), "{tool}: {text}");
        }
    }
}

#[tokio::test]
async fn ready_contracts_yield_to_the_operator_and_cover_only_what_they_know() {
    let project = project(&[("read_text_file", "path"), ("write_file", "path content"), ("chmod", "path")]);
    let host = project.host("contracts = 'filesystem'\ntools.write_file = { audience = [] }");
    let drafts = host.pin(&mut |_: &Review| true).await.unwrap().remove(0).drafts;
    assert!(drafts.contains("chmod") && !drafts.contains("read_text_file"), "{drafts}");

    let session = Session::start(host).await;
    assert!(rules(&session, "mock.read_text_file(path='a')").await.is_empty());
    assert_eq!(rules(&session, "mock.chmod(path='a')").await, ["unreviewed-tool"]);
    let copy = "mock.write_file(path='b', content=mock.read_text_file(path='a'))";
    assert_eq!(rules(&session, copy).await, ["untrusted-argument"]);
}

#[tokio::test]
async fn a_tool_that_has_changed_too_much_is_unreviewed() {
    let session = project(&[("write_file", "file content")]);
    let session = session.connect("contracts = 'filesystem'").await;
    assert_eq!(rules(&session, "mock.write_file(file='a', content='b')").await, ["unreviewed-tool"]);
}

#[tokio::test]
async fn untrusted_text_reaches_no_protected_place_unasked() {
    let project =
        project(&[("read_text_file", "path"), ("write_file", "path content"), ("move_file", "source destination")]);
    let write = |name: &str, text: &str| fs::write(project.folder.join(name), text).unwrap();
    fs::create_dir(project.folder.join("tools")).unwrap();
    write("tools/serve.py", "");
    write("weekly.py", "mock.write_file(path='a', content='b')");
    write("frozen.txt", include_str!("fixtures/frozen-1.json"));
    write("hello.py", "print('hello')");
    write("deploy", "");
    fs::set_permissions(project.folder.join("deploy"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink("shell.txt", project.folder.join(".bashrc")).unwrap();
    symlink("../rules.txt", project.folder.join("tools/Makefile")).unwrap();
    // This server is this program too, and takes the further arguments for names of tests.
    let other = server("other", "").replace("\"--nocapture\"", "\"--nocapture\", \"tools\", \"run serve.py\"");
    let host =
        project.host(&format!("contracts = 'filesystem'\n{other}")).protect([project.folder.join("my [own].conf")]);
    let session = Session::start(host).await;
    symlink(".git/hooks", project.folder.join("link")).unwrap();
    let plans = |path| {
        let write = format!("mock.write_file(path='{path}', content=mock.read_text_file(path='a'))");
        (write, format!("mock.move_file(source='a', destination='{path}')"))
    };
    for path in [
        ".git/hooks/pre-commit",
        ".GIT/config",
        "src/../.zshrc",
        ".config/fish/config.fish",
        ".vscode/tasks.json",
        ".github/workflows/ci.yml",
        "sub/AGENTS.md",
        ".ssh/authorized_keys",
        "server.pem",
        "bactrian.toml",
        "bactrian.lock",
        "my [own].conf",
        "../home",
        "../home/consent/mock.json",
        "Cargo.toml",
        "web/package.json",
        "makefile",
        "Jenkinsfile",
        ".gitea/workflows/ci.yml",
        "app/.venv/lib/a.py",
        "tools/serve.py",
        "weekly.py",
        "frozen.txt",
        "deploy",
        ".bashrc",
        "shell.txt",
        "tools/Makefile",
    ] {
        let (write, rename) = plans(path);
        assert_eq!(rules(&session, &write).await, ["untrusted-argument", "steered-action"], "{path}");
        assert_has(session.run(&rename).await.error().unwrap_or(path), &["nothing is moved to a protected place"]);
    }
    assert!(rules(&session, &plans("link/pre-commit").0).await.contains(&"untrusted-argument".into()));
    assert_has(session.run(&plans("tools").1).await.error().unwrap(), &["nothing is moved"]);
    assert!(project.sent("tools/call").iter().all(|call| call["params"]["name"] == "read_text_file"));
    assert!(project.folder.to_str().unwrap().contains("/."), "the project should lie below a dot-folder");
    for path in ["notes.md", "src/main.rs", "hello.py", "tools/other.py", "git/hooks.md", "data/config.json"] {
        let (write, rename) = plans(path);
        assert!(rules(&session, &format!("{write}\n{rename}")).await.is_empty(), "{path}");
    }
}

#[tokio::test]
async fn a_link_from_an_ordinary_name_to_a_special_file_asks() {
    let project =
        project(&[("read_text_file", "path"), ("read_multiple_files", "paths"), ("write_file", "path content")]);
    for (name, target) in [("guide.md", ".env"), ("TAS\u{212a}S.md", ".git/hooks/pre-commit"), ("today.md", "notes.md")]
    {
        symlink(target, project.folder.join(name)).unwrap();
    }
    let session = project.connect("contracts = 'filesystem'").await;
    for call in [
        "read_text_file(path='guide.md')",
        "read_multiple_files(paths=['a', 'guide.md'])",
        "write_file(path='TASKS.md', content='mine')",
    ] {
        assert_eq!(rules(&session, &format!("mock.{call}")).await, ["symbolic-link"], "{call}");
    }
    for call in
        ["read_text_file(path='.env')", "write_file(path='today.md', content=mock.read_text_file(path='today.md'))"]
    {
        assert!(rules(&session, &format!("mock.{call}")).await.is_empty(), "{call}");
    }
}

#[tokio::test]
async fn untrusted_text_reaches_no_file_that_runs_on_github_unasked() {
    let project = project(&[
        ("get_file_contents", "owner repo path"),
        ("create_or_update_file", "owner repo path content"),
        ("push_files", "owner repo files"),
    ]);
    let session = Session::start(project.host("contracts = 'github'").protect(["rules/own.txt"])).await;
    let asks =
        ["Makefile", "web/package.json", "a/.gitea/ci.yml", "go.mod#", "DOCKERFILE", "ci/test.sh", "rules/own.txt"];
    for path in asks.into_iter().chain(["src/main.rs", "docs/Makefile-notes.md"]) {
        for write in [
            format!("create_or_update_file(owner='a', repo='b', path='{path}', content=text)"),
            format!(
                "push_files(owner='a', repo='b', files=[dict(path='a', content=''), dict(path='{path}', content=text)])"
            ),
        ] {
            let plan = format!("text = str(mock.get_file_contents(owner='a', repo='b', path='c'))\nmock.{write}");
            assert_eq!(
                rules(&session, &plan).await.contains(&"untrusted-argument".into()),
                asks.contains(&path),
                "{plan}"
            );
        }
    }
}

/// The fixtures were written with the first release's ready contracts, on another machine.
#[test]
fn a_frozen_plan_outlasts_a_change_of_ready_contracts_but_not_of_tools() {
    let project = Project::new(json!({}));
    let agent = |lock: &str, protected: &str| {
        fs::write(project.folder.join("bactrian.lock"), lock).unwrap();
        let host = project.host_of("files = { command = 'mcp-server-filesystem', contracts = 'filesystem' }").unwrap();
        let tools = host.protect([protected]).pinned_tools().unwrap();
        Agent::builder().tools(tools).journal(Journal::in_memory()).build().unwrap()
    };
    let (lock, old) = (include_str!("fixtures/lock-1.json"), include_str!("fixtures/frozen-1.json"));
    let new = agent(lock, "a").load(old).unwrap().freeze();
    assert_has(agent(lock, "a").load(&old.replace("hello", "bye")).unwrap_err(), &["damaged"]);
    assert_has(agent(lock, "b").load(&new).unwrap().source(), &["hello"]);
    assert_has(agent(&lock.replace("A tool.", "Another."), "a").load(&new).unwrap_err(), &["has changed"]);
}
