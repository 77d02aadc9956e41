//! A web page as a server, in real Chromium.
#![cfg(target_os = "linux")]

use std::fs;
use std::time::{Duration, Instant};

use wiremock::{Mock, MockServer, ResponseTemplate, matchers::any};

use crate::project::{Project, assert_has, error};

const BROWSER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../adapters/webmcp/offline-chromium");
const PAGE: &str = "<script>
document.modelContext.registerTool({name: 'greet', description: 'Greets.', execute: () => 'Hello\\x1b[2J'});
document.modelContext.registerTool({name: 'hang', description: 'Hangs.', execute: () => new Promise(() => fetch('/called'))});
</script>";

async fn pinned() -> (MockServer, Project) {
    let (site, project) = (MockServer::builder().start().await, Project::empty());
    Mock::given(any()).respond_with(ResponseTemplate::new(200).set_body_raw(PAGE, "text/html")).mount(&site).await;
    let contracts = "tools = { greet.effect = 'read', hang = {} }";
    project
        .write("bactrian.toml", format!("[servers.web]\npage = '{}'\nbrowser = '{BROWSER}'\n{contracts}", site.uri()));
    project.json(&["pin", "--yes"], "done");
    (site, project)
}

/// The ids of the processes that work in the project's folder or name it: the command, and all that it started.
fn processes(project: &Project) -> Vec<String> {
    let folder = project.path("").canonicalize().unwrap();
    let is_ours = |entry: &fs::DirEntry| {
        let words = fs::read(entry.path().join("cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&words).contains(folder.to_str().unwrap())
            || entry.path().join("cwd").read_link().is_ok_and(|cwd| cwd == folder)
    };
    fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter(is_ours)
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect()
}

async fn eventually(what: &str, holds: impl AsyncFn() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came true that {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[test]
fn only_a_page_is_signed_in_to_and_only_on_consent() {
    let project = Project::unpinned();
    project.consent();
    assert_has(error(&project.json(&["sign-in", "office"], "invalid")), &["no `page`"]);
    assert_has(error(&project.json(&["sign-in", "shop"], "invalid")), &["no such server"]);
    project.write("bactrian.toml", "[servers.shop]\npage = 'https://shop.example'\nbrowser = './absent'");
    assert_has(error(&project.json(&["sign-in", "shop"], "invalid")), &["consent was not given", "--yes"]);
    assert_has(error(&project.json(&["sign-in", "shop", "--yes"], "failed")), &["there is no browser ./absent"]);
    project.write("bactrian.toml", "[servers.shop]\npage = 'https://shop.example'");
    let mut command = project.command(&["pin", "--yes"]);
    command.env("PATH", project.path("empty"));
    assert_has(&crate::project::finish(command, "").exits(1).err, &["no browser was found. Install Chromium"]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_page_is_pinned_listed_checked_and_run() {
    let (_site, project) = pinned().await;
    project.write("plan.py", "print(web.greet())");
    assert_has(&project.plain(&["tools"], 0).out, &["web.greet", "A call is seen by `http://127.0.0.1:"]);
    project.json(&["check", "plan.py"], "done");
    assert_has(&project.plain(&["run", "--plan", "plan.py"], 0).out, &["Hello\\u{1b}[2J"]);
    eventually("the browser is gone", async || processes(&project).is_empty()).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn no_browser_outlives_a_killed_command() {
    let (site, project) = pinned().await;
    project.write("plan.py", "web.hang()");
    let mut child = project.command(&["run", "--plan", "plan.py", "--id", "first"]).spawn().unwrap();
    let is_called = async || site.received_requests().await.unwrap().iter().any(|it| it.url.path() == "/called");
    eventually("the call is under way", is_called).await;
    assert!(processes(&project).len() > 3);
    child.kill().unwrap();
    child.wait().unwrap();
    eventually("the browser is gone", async || processes(&project).is_empty()).await;

    // The profile is free again, and the call is not sent twice.
    assert_eq!(project.json(&["resume", "first"], "needs_approval")["approvals"][0]["rules"][0], "unknown-outcome");
}
