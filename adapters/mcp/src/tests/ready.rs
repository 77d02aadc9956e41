//! Ready contracts, on mock servers. `real.rs` has the real ones.

use bactrian::{Agent, Journal, Outcome, Status};
use serde_json::{Map, Value, json};

use super::project::{Project, Session, assert_has};
use crate::{Ready, Review, offer::Definition};

fn schema(arguments: &str) -> Value {
    let properties: Map<_, _> = arguments.split_whitespace().map(|name| (name.into(), json!({}))).collect();
    json!({"type": "object", "properties": properties})
}

fn project(tools: &[(&str, &str)]) -> Project {
    let tools = tools.iter().map(|(name, arguments)| json!({"name": name, "inputSchema": schema(arguments)}));
    Project::new(json!({"tools": tools.collect::<Vec<_>>()}))
}

async fn run(session: &Session, plan: &str) -> Outcome {
    let agent = Agent::builder().tools(session.tools.clone()).journal(Journal::in_memory()).build().unwrap();
    agent.execute(&agent.load(plan).unwrap()).await.unwrap()
}

async fn rules(session: &Session, plan: &str) -> Vec<String> {
    let outcome = run(session, plan).await;
    assert!(matches!(outcome.status(), Status::Done | Status::NeedsApproval), "{plan}: {outcome}");
    outcome.approvals().iter().take(1).flat_map(|question| question.rules()).map(Into::into).collect()
}

/// A contract that does not load leaves its tool unreviewed in silence, so each one is tried here.
#[test]
fn every_ready_contract_loads() {
    let arguments = schema(
        "path paths content edits source destination repo_path target revision contains not_contains start_timestamp \
         end_timestamp message url entities owner repo ref sha tree_sha tag method title body event files",
    );
    let definition = Definition { description: String::new(), arguments, returns: None, page: None };
    for ready in [Ready::Filesystem, Ready::Git, Ready::Fetch, Ready::Memory, Ready::Time, Ready::GitHub] {
        let set = ready.load(&["/a [b]/{c}\\".into()]).unwrap();
        let mut seen = std::collections::BTreeSet::new();
        for tool in set.contracts.iter().flat_map(|template| &template.tools) {
            let (contract, _) = set.fit(tool, &definition).unwrap_or_else(|| panic!("{tool}"));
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
    let host = project.host("contracts = 'filesystem'").protect([project.folder.join("my [own].conf")]);
    let session = Session::start(host).await;
    std::os::unix::fs::symlink(".git/hooks", project.folder.join("link")).unwrap();
    let plans = |path| {
        let write = format!("mock.write_file(path='{path}', content=mock.read_text_file(path='a'))");
        (write, format!("mock.move_file(source='a', destination='{path}')"))
    };
    for path in [
        ".git/hooks/pre-commit",
        ".GIT/config",
        "link/pre-commit",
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
    ] {
        let (write, rename) = plans(path);
        assert_eq!(rules(&session, &write).await, ["untrusted-argument", "steered-action"], "{path}");
        assert_has(run(&session, &rename).await.error().unwrap_or(path), &["nothing is moved to a protected place"]);
    }
    assert!(project.sent("tools/call").iter().all(|call| call["params"]["name"] == "read_text_file"));
    for path in ["notes.md", "src/main.rs", "Cargo.toml", "git/hooks.md", "../homework"] {
        let (write, rename) = plans(path);
        assert!(rules(&session, &format!("{write}\n{rename}")).await.is_empty(), "{path}");
    }
}
