//! Who gets in, and the limits.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use reqwest::Method;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::client::{DESCRIPTION, Server, expect};
use crate::project::{Project, assert_has, error};

const DEMO: &[&str] = &["--demo"];

fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

async fn sign_in(server: &Server, code: &str, status: u16) -> String {
    let reply = expect(server.anonymous(Method::POST, "/api/sign-in").json(&json!({ "code": code })), status).await;
    reply["token"].as_str().unwrap_or_default().into()
}

#[tokio::test]
async fn the_description_has_just_the_routes_that_are_served_and_each_needs_a_token() {
    let project = Project::empty();
    let server = Server::start(&project, DEMO);
    assert_eq!(server.get("/api/openapi.json").await, *DESCRIPTION);
    let paths = DESCRIPTION["paths"].as_object().unwrap();
    let (mut described, mut served): (Vec<_>, _) = (paths.keys().collect(), bactrian_web::api_paths());
    described.sort();
    served.sort_unstable();
    assert_eq!(described, served);
    assert_eq!(DESCRIPTION["info"]["version"], server.get("/api/server").await["version"]);

    for (template, operations) in paths {
        let path = template.replace(['{', '}'], "");
        for method in [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::OPTIONS] {
            let operation = &operations[method.as_str().to_lowercase()];
            let status = server.request(method.clone(), &path).send().await.unwrap().status();
            assert_eq!(status == 405, operation.is_null(), "{method} {path}: {status}");
            assert_ne!(status, 401);
            if ["/api/sign-in", "/api/proof"].contains(&template.as_str()) {
                continue;
            }
            let (token, anonymous) = (&server.token, |path: &str| server.anonymous(method.clone(), path));
            expect(anonymous(&path), 401).await;
            expect(anonymous(&path).bearer_auth(&server.code), 401).await;
            expect(anonymous(&format!("{path}?token={token}")).header("cookie", format!("token={token}")), 401).await;
        }
    }
}

#[tokio::test]
async fn another_host_or_site_is_refused_even_with_a_token() {
    let project = Project::empty();
    let server = Server::start(&project, DEMO);
    let (host, port) = (&server.host, server.host.split_once(':').unwrap().1);
    let cases = [
        ("host", format!("localhost:{port}"), 202),
        ("host", format!("rebound.example:{port}"), 403),
        ("host", format!("127.0.0.1.example:{port}"), 403),
        ("host", "127.0.0.1:1".into(), 403),
        ("host", "127.0.0.1".into(), 403),
        ("origin", format!("http://{host}"), 202),
        ("origin", format!("http://{host}.example"), 403),
        ("origin", "http://127.0.0.1:1".into(), 403),
        ("origin", "null".into(), 403),
        ("sec-fetch-site", "same-origin".into(), 202),
        ("sec-fetch-site", "same-site".into(), 403),
        ("sec-fetch-site", "cross-site".into(), 403),
    ];
    for (name, value, status) in cases {
        let request = server.request(Method::POST, "/api/runs").header(name, value);
        expect(request.json(&json!({ "request": "Hello" })), status).await;
    }
    assert_eq!(server.get("/api/runs").await["total"], 3);

    // A link to the page works from anywhere, and a frame of it does not.
    for (destination, status) in [("document", 200), ("iframe", 403)] {
        let request = server.anonymous(Method::GET, "/").header("sec-fetch-site", "cross-site");
        let reply = request.header("sec-fetch-dest", destination).send().await.unwrap();
        assert_eq!(reply.status(), status);
        let headers = format!("{:?}", reply.headers());
        assert_has(&headers, &["default-src 'none'", "frame-ancestors 'none'", "DENY", "no-referrer", "no-store"]);
        assert!(!headers.contains("access-control") && !headers.contains("cookie") && !headers.contains("unsafe"));
    }
}

#[tokio::test]
async fn a_link_works_once_and_briefly_and_revoking_ends_every_token() {
    let project = Project::empty();
    let server = Server::start(&project, DEMO);
    sign_in(&server, &server.token, 401).await;
    let tab = sign_in(&server, &server.code, 200).await;
    sign_in(&server, &server.code, 401).await;
    let with_tab = || server.anonymous(Method::GET, "/api/runs").bearer_auth(&tab);
    expect(with_tab(), 200).await;

    // A second command finds the first one's server.
    let link = || project.json(&["serve", "--demo", "--link"], "done")["link"].as_str().unwrap().to_owned();
    for (minutes, status) in [(9, 200), (11, 401)] {
        let code = link().strip_prefix(&format!("http://{}/#code=", server.host)).unwrap().to_owned();
        let file = fs::File::open(project.path("home/web/links").join(sha256(&format!("id {code}")))).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_mins(minutes)).unwrap();
        sign_in(&server, &code, status).await;
    }

    let prove = |id: String| server.anonymous(Method::POST, "/api/proof").json(&json!({ "id": id, "nonce": "n" }));
    let proof = sha256(&format!("{} {} n", sha256(&format!("secret {tab}")), server.host));
    assert_eq!(expect(prove(sha256(&format!("id {tab}"))), 200).await["proof"], proof);
    expect(prove(format!("../tabs/{}", sha256(&format!("id {tab}")))), 401).await;

    let mut events = server.events("").await;
    project.plain(&["serve", "--revoke"], 0);
    expect(with_tab(), 401).await;
    expect(server.request(Method::GET, "/api/runs"), 401).await;
    assert_eq!(events.next().await, None);
}

#[tokio::test]
async fn no_file_and_no_log_has_anything_that_signs_in() {
    let project = Project::empty();
    let mut command = project.command(&["serve", "--demo", "--link"]);
    command.env("BACTRIAN_LOG", "trace");
    let server = Server::of(&project, command);
    let tab = sign_in(&server, &server.code, 200).await;
    assert_eq!(server.run("first", "When is the budget report due?").await["status"], "done");

    let stored = [files_under(&project.path("home/web/tabs")), files_under(&project.path("home/web/tokens"))].concat();
    assert_eq!(stored.len(), 2);
    for file in stored {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
        for guess in [file.file_name().unwrap().to_str().unwrap(), &fs::read_to_string(&file).unwrap()] {
            expect(server.anonymous(Method::GET, "/api/runs").bearer_auth(guess), 401).await;
            sign_in(&server, guess, 401).await;
        }
    }
    let keys = [tab, server.token.clone(), server.code.clone()];
    let log = server.stop().err;
    assert!(!log.contains("budget"), "{log}");
    let files = files_under(&project.path("home")).into_iter();
    for text in files.map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()).chain([log]) {
        assert!(keys.iter().all(|key| !text.contains(key)));
    }
}

/// On macOS the opener has a fixed path, so a real browser would open.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_browser_is_given_a_private_file_and_no_link_is_printed_to_a_pipe() {
    let project = Project::empty();
    let server = Server::start(&project, DEMO);
    project.write("bin/xdg-open", "#!/bin/sh\necho \"$@\" > opened");
    fs::set_permissions(project.path("bin/xdg-open"), fs::Permissions::from_mode(0o700)).unwrap();
    let mut command = project.command(&["serve", "--demo"]);
    command.env("PATH", project.path("bin"));
    let printed = crate::project::finish(command, "").exits(0);
    assert_has(&printed.err, &[&server.host, "bactrian serve --demo --link"]);
    assert!(!format!("{}{}", printed.out, printed.err).contains("code="));

    let opened = || fs::read_to_string(project.path("opened")).ok().filter(|text| text.ends_with('\n'));
    let arguments = (0..6000).find_map(|_| {
        opened().or_else(|| {
            std::thread::sleep(Duration::from_millis(10));
            None
        })
    });
    let file = PathBuf::from(arguments.unwrap().trim());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    let code = fs::read_to_string(&file).unwrap().split("#code=").nth(1).unwrap().split('"').next().unwrap().to_owned();
    assert!(!file.to_str().unwrap().contains(&code));
    sign_in(&server, &code, 200).await;
    assert!(!file.exists());
}

#[tokio::test]
async fn requests_past_a_limit_or_badly_formed_are_refused_and_start_nothing() {
    let project = Project::empty();
    let server = Server::start(&project, DEMO);
    let files = |count| vec![json!({ "name": "a.txt", "text": "a" }); count];
    let cases = [
        (json!({ "request": "a".repeat((1 << 20) + 1) }), 413, "1 MiB"),
        (json!({ "request": "a", "attachments": files(101) }), 413, "100 files"),
        (json!({ "request": "a".repeat(32 << 20) }), 413, "32 MiB"),
        (json!({ "request": " \n" }), 400, "empty"),
        (json!({ "request": "a", "name": ".." }), 400, "may not start"),
        (json!({ "request": "a", "name": "a b" }), 400, "1 to 128"),
        (json!({ "request": "a", "user": "root" }), 422, "unknown field `user`"),
    ];
    for (body, status, words) in cases {
        assert_has(error(&server.post("/api/runs", body, status).await), &[words]);
    }
    expect(server.request(Method::POST, "/api/runs").body("request=a"), 415).await;
    expect(server.anonymous(Method::POST, "/api/sign-in").json(&json!({ "code": "a".repeat(2000) })), 413).await;
    expect(server.request(Method::GET, "/api/runs/none"), 404).await;
    assert_eq!(server.get("/api/runs").await["total"], 0);
    server.post("/api/runs", json!({ "request": "a", "attachments": files(100) }), 202).await;

    let mut streams = Vec::new();
    for _ in 0..256 {
        streams.push(server.events("").await);
    }
    expect(server.request(Method::GET, "/api/events"), 429).await;
}

#[tokio::test]
async fn a_flood_with_no_token_is_slowed_and_leaves_the_user_alone() {
    let project = Project::empty();
    let server = Server::start(&project, DEMO);
    let mut admitted = 0;
    while server.anonymous(Method::GET, "/api/runs").send().await.unwrap().status() == 401 {
        admitted += 1;
        assert!(admitted < 100_000);
    }
    assert!(admitted >= 1000, "{admitted}");
    server.get("/api/runs").await;
}
