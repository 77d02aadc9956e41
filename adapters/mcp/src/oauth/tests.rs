//! The address guards. The resolver and the connector are stubs, so even a broken guard dials nothing.

use std::{
    collections::{HashMap, VecDeque},
    io,
    net::IpAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use rmcp::transport::OAuthHttpClientError;
use serde_json::{Value, json};
use url::Url;

use super::{
    Account,
    callback::parameter,
    guard::{Guard, Network, Request, Response},
};
use crate::{
    Terminal,
    config::Launch,
    elicit::User,
    failure::{CallFailure, TokenRefusal},
    server::Server,
};

const PUBLIC: &str = "93.184.215.14";
const RESOURCE: &str = "https://mcp.test/.well-known/oauth-protected-resource/mcp";
const METADATA: &str = "https://auth.test/.well-known/oauth-authorization-server";

/// A network of canned pages, and a user who opens whatever they are shown.
#[derive(Clone, Default)]
struct Stub(Arc<Mutex<World>>);

#[derive(Default)]
struct World {
    /// Successive answers for a name, of which the last stays. Any other name is public.
    names: HashMap<&'static str, VecDeque<Vec<&'static str>>>,
    /// A string is a redirect.
    pages: HashMap<&'static str, Value>,
    dialled: Vec<(String, Vec<IpAddr>)>,
    opened: Vec<Url>,
}

impl Stub {
    fn new() -> Self {
        let stub = Self::default();
        stub.world().pages = HashMap::from([
            (RESOURCE, json!({"resource": "https://mcp.test/mcp", "authorization_servers": ["https://auth.test"]})),
            ("https://auth.test/register", json!({"client_id": "c", "redirect_uris": []})),
            ("https://auth.test/token", json!({"access_token": "t", "token_type": "Bearer"})),
            (
                METADATA,
                json!({
                    "issuer": "https://auth.test", "code_challenge_methods_supported": ["S256"],
                    "authorization_endpoint": "https://auth.test/authorize",
                    "registration_endpoint": "https://auth.test/register", "token_endpoint": "https://auth.test/token",
                }),
            ),
        ]);
        stub.answer("inner.test", &[&["10.0.0.7"]]);
        stub.answer("localhost", &[&["127.0.0.1", "::1"]]);
        stub
    }

    fn world(&self) -> std::sync::MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    fn answer(&self, name: &'static str, answers: &[&[&'static str]]) {
        self.world().names.insert(name, answers.iter().map(|addresses| addresses.to_vec()).collect());
    }

    async fn check(&self, server: &str, url: &str) -> Result<Vec<IpAddr>, String> {
        Guard::new(&server.parse().unwrap(), Arc::new(self.clone())).check(&url.parse().unwrap()).await
    }

    /// Signs in to `https://mcp.test/mcp`, and checks that only the public address was dialled, over HTTPS.
    async fn sign_in(&self, challenge: &str) -> Result<String, CallFailure> {
        let home = tempfile::tempdir().unwrap();
        let config = toml::from_str("url = 'https://mcp.test/mcp?key=SECRET'").unwrap();
        let server = Server::new("a".into(), config, home.path(), home.path()).unwrap();
        let Launch::Remote(remote) = &server.launch else { panic!() };
        let user = Arc::new(User::new(self.clone(), Duration::MAX));
        let account = Account::over(Arc::new(self.clone()), &server, remote, Some(user)).unwrap();
        let refusal =
            || CallFailure::Refused(TokenRefusal { challenge: challenge.into(), forbidden: false, midway: false });
        let outcome = account.attempt(|| async { account.token().ok_or_else(refusal) }).await;
        for (url, addresses) in &self.world().dialled {
            assert!(url.starts_with("https://") && !url.contains("SECRET"), "{url}");
            assert_eq!(addresses, &[PUBLIC.parse::<IpAddr>().unwrap()], "{url}");
        }
        outcome
    }

    async fn refuses(&self, part: &str) {
        let outcome = self.sign_in("Bearer").await;
        assert!(matches!(&outcome, Err(CallFailure::Failed(text)) if text.contains(part)), "{part}: {outcome:?}");
    }
}

#[async_trait]
impl Network for Stub {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let answer = match self.world().names.get_mut(name) {
            Some(answers) if answers.len() > 1 => answers.pop_front().unwrap(),
            Some(answers) => answers[0].clone(),
            None => vec![PUBLIC],
        };
        Ok(answer.iter().map(|address| address.parse().unwrap()).collect())
    }

    async fn send(&self, addresses: &[IpAddr], request: Request) -> Result<Response, OAuthHttpClientError> {
        let (url, mut world) = (request.uri().to_string(), self.world());
        world.dialled.push((url.clone(), addresses.to_vec()));
        let response = http::Response::builder().header("content-type", "application/json");
        Ok(match world.pages.get(url.as_str()) {
            Some(Value::String(target)) => response.status(307).header("location", target).body(Vec::new()),
            Some(page) => response.body(page.to_string().into()),
            None => response.status(404).body(Vec::new()),
        }?)
    }
}

#[async_trait]
impl Terminal for Stub {
    async fn ask(&self, _: &str) -> Option<String> {
        let Some(page) = self.world().opened.last().cloned() else { return Some("open".into()) };
        Some(format!("{}?code=1&state={}", parameter(&page, "redirect_uri")?, parameter(&page, "state")?))
    }

    async fn open(&self, url: &str) -> io::Result<()> {
        self.world().opened.push(url.parse().unwrap());
        Ok(())
    }
}

#[tokio::test]
async fn a_public_server_signs_in_at_public_addresses() {
    let stub = Stub::new();
    assert_eq!(stub.sign_in("Bearer").await.unwrap(), "t");
    assert_eq!(stub.world().dialled.last().unwrap().0, "https://auth.test/token");
    assert_eq!(parameter(&stub.world().opened[0], "resource").unwrap(), "https://mcp.test/mcp");
}

#[tokio::test]
async fn private_and_reserved_addresses_are_refused() {
    let stub = Stub::new();
    let addresses = "0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.0.0.1 192.0.2.1 192.168.0.1 \
        198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: \
        2001:db8::1 fd00::1 fe80::1 ff02::1";
    for address in addresses.split(' ') {
        let literal = if address.contains(':') { format!("[{address}]") } else { address.into() };
        stub.answer("mixed.test", &[&[PUBLIC, address]]);
        for host in [&literal, "mixed.test"] {
            let refusal = stub.check("https://mcp.test", &format!("https://{host}/")).await.unwrap_err();
            assert!(refusal.contains("private or reserved"), "{address}: {refusal}");
        }
    }
    for disguised in ["2130706433", "0x7f.1", "012.0.0.1", "localhost"] {
        assert!(stub.check("https://mcp.test", &format!("https://{disguised}/")).await.is_err(), "{disguised}");
    }
}

#[tokio::test]
async fn loopback_is_for_a_loopback_server_only() {
    let stub = Stub::new();
    stub.answer("home.test", &[&["127.0.0.1"]]);
    let cases = [
        ("https://auth.test", true, true),
        ("http://auth.test", false, false),
        ("http://localhost:1", false, true),
        ("https://[::1]:1", false, true),
        ("ftp://localhost", false, false),
        ("https://home.test", false, false),
        ("https://inner.test", false, false),
    ];
    for (url, for_remote, for_local) in cases {
        assert_eq!(stub.check("https://mcp.test", url).await.is_ok(), for_remote, "{url}");
        assert_eq!(stub.check("http://127.0.0.1:1", url).await.is_ok(), for_local, "{url}");
    }
    stub.answer("localhost", &[&[PUBLIC]]);
    assert!(stub.check("http://127.0.0.1:1", "http://localhost").await.is_err());
}

#[tokio::test]
async fn every_address_that_a_server_names_is_checked() {
    for (url, reason) in [("https://inner.test/x", "private or reserved"), ("http://auth.test/x", "not HTTPS")] {
        for key in ["authorization_endpoint", "registration_endpoint", "token_endpoint"] {
            let stub = Stub::new();
            stub.world().pages.get_mut(METADATA).unwrap()[key] = url.into();
            stub.refuses(reason).await;
            assert!(stub.world().opened.is_empty());
        }
        let stub = Stub::new();
        stub.world().pages.get_mut(RESOURCE).unwrap()["authorization_servers"] = json!([url]);
        stub.refuses(reason).await;
    }
    let outcome = Stub::new().sign_in("Bearer resource_metadata=\"https://inner.test/x\"").await;
    assert!(outcome.unwrap_err().text().contains("private or reserved"));
}

#[tokio::test]
async fn every_redirect_is_checked() {
    let moved = || {
        let stub = Stub::new();
        let metadata = stub.world().pages.insert(METADATA, "/moved".into()).unwrap();
        stub.world().pages.insert("https://auth.test/moved", metadata);
        stub
    };
    assert!(moved().sign_in("Bearer").await.is_ok());

    let rebound = moved();
    rebound.answer("auth.test", &[&[PUBLIC], &["10.0.0.7"]]);
    rebound.refuses("private or reserved").await;

    for page in [RESOURCE, METADATA, "https://auth.test/register", "https://auth.test/token"] {
        for target in ["https://inner.test/x", "https://other.test/x"] {
            let stub = Stub::new();
            stub.world().pages.insert(page, target.into());
            stub.refuses("not signed in").await;
            assert_eq!(stub.world().dialled.last().unwrap().0, page);
        }
    }
}

#[tokio::test]
async fn only_a_secure_web_page_is_opened_to_sign_in() {
    let long = format!("https://auth.test/{}", "a".repeat(9000));
    for page in ["javascript:alert(1)", "file:///notes", "vscode://auth.test/x", "https://bank@auth.test/", &long] {
        let stub = Stub::new();
        stub.world().pages.get_mut(METADATA).unwrap()["authorization_endpoint"] = page.into();
        stub.refuses("sign-in page is refused").await;
        assert!(stub.world().opened.is_empty());
    }
}

#[tokio::test]
async fn metadata_must_declare_pkce_and_match() {
    let cases = [
        (METADATA, "code_challenge_methods_supported", json!(null), "PKCE"),
        (METADATA, "code_challenge_methods_supported", json!(["plain"]), "PKCE"),
        (METADATA, "issuer", json!("https://other.test"), "issuer mismatch"),
        (METADATA, "issuer", json!(null), "missing required issuer"),
        (METADATA, "registration_endpoint", json!(null), "`oauth.client_id`"),
        (RESOURCE, "resource", json!("https://other.test/mcp"), "no OAuth metadata"),
    ];
    for (page, key, value, reason) in cases {
        let stub = Stub::new();
        stub.world().pages.get_mut(page).unwrap()[key] = value;
        stub.refuses(reason).await;
        assert!(stub.world().opened.is_empty());
    }
}

/// The real connector, between two servers of this test's own that share a port.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_checked_address_is_the_one_dialled() {
    use std::net::TcpListener;
    use wiremock::{Mock, MockServer, ResponseTemplate, matchers::path};

    let pair = |_| {
        let named = TcpListener::bind("127.0.0.1:0").ok()?;
        Some((TcpListener::bind(("127.0.0.2", named.local_addr().ok()?.port())).ok()?, named))
    };
    let (checked, named) = (0..10).find_map(pair).unwrap();
    let checked = MockServer::builder().listener(checked).start().await;
    let named = MockServer::builder().listener(named).start().await;
    let redirect = ResponseTemplate::new(307).insert_header("location", named.uri());
    Mock::given(path("/moved")).respond_with(redirect).mount(&checked).await;
    let huge = ResponseTemplate::new(200).set_body_bytes(vec![0; (1 << 20) + 1]);
    Mock::given(path("/huge")).respond_with(huge).mount(&checked).await;

    let get = async |page: &str| {
        let request = http::Request::get(format!("http://localhost:{}/{page}", named.address().port()));
        super::guard::Internet.send(&[checked.address().ip()], request.body(Vec::new()).unwrap()).await
    };
    assert_eq!(get("moved").await.unwrap().status(), 307);
    assert!(get("huge").await.unwrap_err().to_string().contains("more than 1048576 bytes"));
    assert!(named.received_requests().await.unwrap().is_empty());
}
