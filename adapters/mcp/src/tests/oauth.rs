use std::{
    fmt::Write,
    fs,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::future::join_all;
use serde_json::{Value, json};
use tracing::{Event, Metadata, field::Field, span};
use wiremock::MockServer;

use super::{
    issuer::{Protected, issuer},
    project::{Project, Session, assert_failed, assert_has, assert_lost, eventually, pin, pin_error},
};
use crate::Host;

struct Setup {
    project: Project,
    server: Protected,
}

impl Setup {
    async fn new() -> Self {
        Self { project: Project::new(json!({})), server: Protected::start().await }
    }

    fn unattended(&self, more: &str) -> Host {
        self.project.host_of(&format!("[mock]\nurl = '{}/mcp'\n{more}", self.server.mcp.uri())).unwrap()
    }

    fn attended(&self, more: &str) -> Host {
        self.unattended(more).terminal(self.server.shared.clone(), Duration::from_secs(60))
    }

    async fn session(&self) -> Session {
        Session::start(self.attended("")).await
    }

    fn token_file(&self) -> PathBuf {
        let files = fs::read_dir(self.project.home.join("tokens")).unwrap().map(|entry| entry.unwrap().path());
        files.into_iter().find(|path| path.extension().unwrap() == "json").unwrap()
    }
}

async fn traffic(server: &MockServer) -> String {
    let requests = server.received_requests().await.unwrap();
    requests.iter().map(|r| format!("{} {:?} {}\n", r.url, r.headers, String::from_utf8_lossy(&r.body))).collect()
}

#[tokio::test]
async fn a_sign_in_uses_pkce_a_resource_and_least_scope() {
    let setup = Setup::new().await;
    setup.session().await.json("echo", json!({})).await;
    assert_eq!(setup.server.scopes_asked(), ["read"]);

    let state = setup.server.state();
    let (page, exchange, resource) = (&state.pages[0], &state.token_requests[0], setup.server.mcp.uri());
    assert_eq!((&*page["code_challenge_method"], &*exchange["code"]), ("S256", "SECRET-code"));
    assert!(exchange["code_verifier"].len() >= 43 && exchange["code_verifier"] != page["code_challenge"]);
    assert_eq!([&page["resource"], &exchange["resource"]], [&resource; 2]);

    let (question, rest) = state.screen.split_once("OPENED ").unwrap();
    let opened = rest.lines().next().unwrap();
    assert_has(question, &["Server `mock` wants you to sign in", "scopes   read\n", opened, ">>> 127.0.0.1 <<<"]);
}

#[tokio::test]
async fn a_declined_or_wrong_answer_signs_nobody_in() {
    let setup = Setup::new().await;
    setup.server.state().declines = true;
    assert_has(pin_error(&setup.attended("")).await, &["`mock`", "you declined"]);
    assert!(setup.server.state().pages.is_empty());

    setup.server.state().declines = false;
    for (answer, reason) in [("error=access_denied", "access_denied"), ("code=1&iss=other", "another issuer")] {
        setup.server.state().answer = Some(answer);
        assert_has(pin_error(&setup.attended("")).await, &[reason]);
    }
    assert!(setup.server.state().token_requests.is_empty());
}

#[tokio::test]
async fn with_no_terminal_the_error_says_how_to_sign_in() {
    let setup = Setup::new().await;
    assert_has(pin_error(&setup.unattended("")).await, &["`mock`", "Run `bactrian pin` in a terminal"]);
    assert_eq!(traffic(&setup.server.auth).await, "");
    pin(&setup.attended("")).await;

    let session = Session::start(setup.unattended("")).await;
    assert_failed(session.call("pay", json!({"needs": "write"})).await, "Run `bactrian pin` in a terminal");
    pin(&setup.attended("")).await;
    pin(&setup.attended("")).await;
    session.json("pay", json!({"needs": "write"})).await;
    assert_eq!(setup.server.scopes_asked(), ["read", "read write"]);
}

#[tokio::test]
async fn a_step_up_keeps_the_old_scopes_and_the_effect_happens_once() {
    let setup = Setup::new().await;
    let session = setup.session().await;
    let calls = (0..4).map(|n| session.json("pay", json!({"needs": "write", "n": n})));
    join_all(calls).await;
    assert_eq!(setup.server.scopes_asked(), ["read", "read write"]);
    assert_eq!(setup.server.state().acted.len(), 4);
}

#[tokio::test]
async fn waiting_calls_share_one_refusal() {
    let setup = Setup::new().await;
    let session = setup.session().await;
    let call = || session.call("pay", json!({"needs": "write"}));
    setup.server.state().declines = true;
    setup.server.state().screen.clear();
    join_all([call(), call(), call()]).await.into_iter().for_each(|result| assert_failed(result, "you declined"));
    assert_eq!(setup.server.state().screen.matches("wants you to sign in").count(), 1);

    setup.server.state().declines = false;
    call().await.unwrap();
}

#[tokio::test]
async fn signing_in_does_not_count_towards_the_time_out() {
    let setup = Setup::new().await;
    let host = setup.unattended("").terminal(setup.server.shared.clone(), Duration::from_secs(2));
    let session = Session::start(host).await;
    setup.server.state().user_delay = Duration::from_millis(2100);
    session.json("pay", json!({"needs": "write"})).await;
}

#[tokio::test]
async fn only_a_refused_call_is_sent_again() {
    let setup = Setup::new().await;
    let session = setup.session().await;
    let sent = async || traffic(&setup.server.mcp).await.matches("\"method\":\"tools/call\"").count();
    assert_lost(session.call("pay", json!({"always": 500})).await, "500");
    assert_failed(session.call("pay", json!({"always": 403})).await, "no further scope");
    assert_eq!((sent().await, setup.server.state().pages.len()), (2, 1));

    // The server took the first round, and refuses the second.
    let params = json!({"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}});
    let question = json!({"method": "elicitation/create", "params": params});
    assert_failed(session.call("ask", question).await, "mid-call");
    assert_eq!((sent().await, setup.server.state().acted.len()), (4, 1));

    assert_failed(session.call("pay", json!({"always": 401})).await, "3 new tokens");
    assert_eq!(sent().await, 8);
}

#[tokio::test]
async fn a_token_is_refreshed_when_refused_or_due() {
    let setup = Setup::new().await;
    pin(&setup.attended("")).await;
    let session = Session::start(setup.unattended("")).await;
    setup.server.state().tokens.clear();
    setup.server.state().lifetime = Some(0);
    session.json("pay", json!({})).await;
    assert_eq!(setup.server.refreshes(), 1);

    setup.server.state().lifetime = Some(3600);
    session.json("pay", json!({})).await;
    session.json("pay", json!({})).await;
    assert_eq!((setup.server.refreshes(), setup.server.state().acted.len()), (2, 3));
    let refresh = setup.server.state().token_requests[2].clone();
    assert_eq!((&refresh["resource"], &*refresh["client_secret"]), (&setup.server.mcp.uri(), "SECRET-client"));

    setup.server.state().tokens.clear();
    setup.server.state().refresh_tokens.clear();
    assert_failed(session.call("pay", json!({})).await, "could not be refreshed");
    setup.session().await.json("pay", json!({})).await;
    assert_eq!(setup.server.state().pages.len(), 2);
}

#[tokio::test]
async fn a_refresh_token_is_spent_once() {
    let setup = Setup::new().await;
    let hosts = [setup.session().await, setup.session().await];
    setup.server.state().tokens.clear();
    setup.server.state().token_delay = Duration::from_millis(300);
    join_all(hosts.iter().chain(&hosts).map(|session| session.json("pay", json!({})))).await;
    assert_eq!(setup.server.refreshes(), 1);

    setup.server.state().tokens.clear();
    tokio::select! {
        result = hosts[0].call("pay", json!({})) => panic!("{result:?}"),
        () = eventually("a refresh began", || setup.server.refreshes() == 2) => {}
    }
    hosts[1].json("pay", json!({})).await;
    assert_eq!((setup.server.refreshes(), setup.server.state().pages.len()), (2, 1));
    assert_eq!(setup.server.state().acted.len(), 5);
}

/// Every event of every level.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl tracing::Subscriber for Log {
    fn event(&self, event: &Event<'_>) {
        let mut text = self.0.lock().unwrap();
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| writeln!(text, "{value:?}").unwrap());
    }
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[tokio::test]
async fn tokens_are_kept_private() {
    let (setup, log) = (Setup::new().await, Log::default());
    let _logging = tracing::subscriber::set_default(log.clone());
    let session = setup.session().await;
    setup.server.state().tokens.clear();
    session.json("pay", json!({})).await;

    let file = setup.token_file();
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700));
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap()["version"], 1);
    let log = log.0.lock().unwrap().clone();
    assert_has(&log, &["discovery url"]);
    for text in [log, setup.project.lock(), setup.server.state().screen.clone()] {
        assert!(!text.contains("SECRET"), "{text}");
    }

    fs::write(&file, "{").unwrap();
    assert_has(pin_error(&setup.attended("")).await, &["damaged", "Delete it"]);
}

#[tokio::test]
async fn tokens_go_to_their_own_server_only() {
    let setup = Setup::new().await;
    let session = Session::start(setup.attended("headers.X-Team = 'TEAM'")).await;
    let moved = setup.server.shared.serve(issuer).await;
    setup.server.state().issuer = moved.uri();
    setup.server.state().tokens.clear();
    session.json("pay", json!({})).await;
    assert_eq!((setup.server.refreshes(), &setup.server.state().pages[1]["client_id"]), (0, &moved.uri()));
    let issuers = traffic(&setup.server.auth).await + &traffic(&moved).await;
    assert!(!["SECRET-a", "SECRET-r", "TEAM"].iter().any(|secret| issuers.contains(secret)), "{issuers}");
    assert!(!traffic(&setup.server.mcp).await.contains("SECRET-r"));

    // The same name, at another address.
    let other = Setup { project: Project::at(setup.project.folder.clone()), server: Protected::start().await };
    assert_has(pin_error(&other.unattended("")).await, &["sign in"]);
    assert!(!traffic(&other.server.mcp).await.contains("SECRET"));
}

#[tokio::test]
async fn an_operators_client_is_used_at_its_own_issuer_only() {
    let setup = Setup::new().await;
    let (own, other) = (setup.server.auth.uri(), setup.server.shared.serve(issuer).await);
    let config = format!(
        "oauth = {{ issuer = '{own}', client_id = 'mine', client_secret_env = 'CARGO_PKG_NAME', scopes = ['read', 'x'] }}"
    );
    let shown = pin(&setup.attended(&config)).await.concat();
    assert_has(shown, &["client_id = \"mine\"", &format!("The value of CARGO_PKG_NAME will go to {own}")]);
    assert_eq!(setup.server.scopes_asked(), ["read x"]);
    assert_eq!(setup.server.state().token_requests[0]["client_secret"], "bactrian-mcp");
    assert!(!fs::read_to_string(setup.token_file()).unwrap().contains("bactrian-mcp"));
    assert_has(setup.attended(&config.replace(&own, &other.uri())).connect().await.err().unwrap(), &["bactrian pin"]);

    setup.server.state().issuer = other.uri();
    setup.server.state().tokens.clear();
    assert_has(pin_error(&setup.attended(&config)).await, &["issuer mismatch"]);
    assert!(!traffic(&other).await.contains("/token"));
}

#[tokio::test]
async fn a_server_with_a_fixed_token_is_never_signed_in_to() {
    let setup = Setup::new().await;
    for config in ["api_key_env = 'CARGO_PKG_NAME'", "headers.Authorization = 'Bearer a'"] {
        assert_has(pin_error(&setup.attended(config)).await, &["api_key_env"]);
    }
    assert_eq!(traffic(&setup.server.auth).await, "");
}

#[test]
fn a_bad_oauth_table_is_explained() {
    let cases = [
        ("command = 'a'\noauth.port = 1", "go with `url`"),
        ("URL\napi_key_env = 'A'\noauth.port = 1", "Keep one"),
        ("URL\noauth.client_id = 'a'", "needs `oauth.issuer`"),
        ("URL\noauth.client_secret_env = 'A'", "goes with `oauth.client_id`"),
        ("URL\noauth.issuer = 'http://auth.test'", "must start with https://"),
        ("URL\noauth.client_metadata_url = 'https://client.test'", "have a path"),
        ("URL\noauth.scopes = ['read write']", "one word"),
    ];
    for (table, problem) in cases {
        let config = format!("[a]\n{}", table.replace("URL", "url = 'https://mcp.test'"));
        assert_has(Project::new(json!({})).host_of(&config).unwrap_err(), &[problem]);
    }
}
