use std::fs::{self, Permissions};
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use wiremock::{Mock, Request, ResponseTemplate, matchers::path};

use crate::project::{PAYS_TWICE, Project, assert_has, error};
use crate::pty::Pty;

/// An office that wants a token, and gives one out.
fn protected() -> Project {
    let project = Project::unpinned();
    let (office, url) = (&project.office, project.office.url());
    let page = |at: &str, body: Value| {
        office.mount(Mock::given(path(at)).respond_with(ResponseTemplate::new(200).set_body_json(body)));
    };
    page("/.well-known/oauth-protected-resource", json!({"resource": url, "authorization_servers": [url]}));
    page("/register", json!({"client_id": "c", "redirect_uris": []}));
    page("/token", json!({"access_token": "t", "token_type": "Bearer"}));
    let metadata = json!({
        "issuer": url, "code_challenge_methods_supported": ["S256"], "token_endpoint": format!("{url}/token"),
        "authorization_endpoint": format!("{url}/authorize"), "registration_endpoint": format!("{url}/register"),
    });
    page("/.well-known/oauth-authorization-server", metadata);
    let refusal = ResponseTemplate::new(401).insert_header("www-authenticate", "Bearer scope=\"pay\"");
    let has_no_token = |request: &Request| request.headers.get("authorization").is_none_or(|value| value != "Bearer t");
    office.mount(Mock::given(path("/mcp")).and(has_no_token).respond_with(refusal));
    project
}

#[test]
fn with_no_terminal_the_error_says_how_to_sign_in() {
    let failed = protected().json(&["pin", "--yes"], "failed");
    assert_has(error(&failed), &["`office`", "sign in", "Run `bactrian pin` in a terminal"]);
}

#[test]
fn pin_asks_before_it_opens_a_browser_and_later_runs_are_signed_in() {
    let project = protected();
    for opener in ["bin/xdg-open", "bin/open"] {
        project.write(opener, "#!/bin/sh\nprintf %s \"$1\" > opened\necho 'browser is up' > /dev/tty\n");
        fs::set_permissions(project.path(opener), Permissions::from_mode(0o700)).unwrap();
    }
    let pin = || {
        let mut command = project.command(&["pin", "--yes"]);
        command.env("PATH", project.path("bin"));
        Pty::start(command)
    };
    pin().sees("Server `office` wants you to sign in").sees("open, decline or cancel? ").types("decline\n").exits(1);
    assert!(!project.path("opened").exists());

    let mut pty = pin();
    pty.sees("scopes   pay").sees("open, decline or cancel? ").types("open\n").sees("browser is up");
    let page = fs::read_to_string(project.path("opened")).unwrap();
    assert_has(&pty.screen(), &[&format!("address  {page}\r\n")]);

    let after = |start: &str| page.split(start).nth(1).unwrap().split(['&', '%']).next().unwrap();
    let mut browser = TcpStream::connect(format!("127.0.0.1:{}", after("uri=http%3A%2F%2F127.0.0.1%3A"))).unwrap();
    write!(browser, "GET /callback?code=1&state={} HTTP/1.1\r\n\r\n", after("&state=")).unwrap();
    pty.sees("Pinned `office`").exits(0);

    project.write("plan.py", PAYS_TWICE);
    project.run("done");
    assert_eq!(project.office.amounts(), [1, 2]);
}
