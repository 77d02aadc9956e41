//! A protected MCP server, its authorization server, and a user with a browser, all on loopback.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use serde_json::{Value, json};
use url::Url;
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers::any};

use super::mock;
use crate::{Terminal, async_trait};

pub type Form = HashMap<String, String>;

#[derive(Default)]
pub struct State {
    /// The issuer that the MCP server names.
    pub issuer: String,
    /// Each good access token, with its scopes.
    pub tokens: HashMap<String, String>,
    /// Each good refresh token, with its scopes. One use spends it.
    pub refresh_tokens: HashMap<String, String>,
    pub lifetime: Option<u64>,
    pub token_delay: Duration,
    /// The query of each sign-in page that was opened.
    pub pages: Vec<Form>,
    pub token_requests: Vec<Form>,
    /// The arguments of each call that the server acted on.
    pub acted: Vec<Value>,
    pub screen: String,
    pub declines: bool,
    pub user_delay: Duration,
    /// What the browser brings back in place of a code.
    pub answer: Option<&'static str>,
}

#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<State>>);

pub struct Protected {
    pub mcp: MockServer,
    pub auth: MockServer,
    pub shared: Shared,
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub async fn serve(&self, respond: fn(&mut State, &str, &Request) -> ResponseTemplate) -> MockServer {
        let server = MockServer::builder().start().await;
        let (shared, own) = (self.clone(), server.uri());
        Mock::given(any()).respond_with(move |r: &Request| respond(&mut shared.state(), &own, r)).mount(&server).await;
        server
    }
}

impl Protected {
    pub async fn start() -> Self {
        let shared = Shared::default();
        let (mcp, auth) = (shared.serve(resource).await, shared.serve(issuer).await);
        shared.state().issuer = auth.uri();
        Self { mcp, auth, shared }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state()
    }

    pub fn scopes_asked(&self) -> Vec<String> {
        self.state().pages.iter().map(|page| page["scope"].clone()).collect()
    }

    pub fn refreshes(&self) -> usize {
        self.state().token_requests.iter().filter(|form| form["grant_type"] == "refresh_token").count()
    }
}

fn page(body: Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(body)
}

/// A call's arguments name the scope that it `needs`, or a status that it `always` gets.
fn resource(state: &mut State, own: &str, request: &Request) -> ResponseTemplate {
    if request.url.path() == "/.well-known/oauth-protected-resource" {
        let scopes = ["read", "write", "admin"];
        return page(json!({"resource": own, "authorization_servers": [state.issuer], "scopes_supported": scopes}));
    }
    let Ok(message) = request.body_json::<Value>() else { return ResponseTemplate::new(404) };
    let (params, is_call) = (&message["params"], message["method"] == "tools/call");
    let refuse = |status, scope: &str| {
        ResponseTemplate::new(status).insert_header("www-authenticate", format!("Bearer scope=\"{scope}\""))
    };
    let token = request.headers.get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    let Some(scopes) = token.and_then(|token| state.tokens.get(token)) else { return refuse(401, "read") };
    let later_round = params.get("inputResponses").map(|_| "write");
    let needed = params["arguments"]["needs"].as_str().or(later_round).unwrap_or("read");
    match params["arguments"]["always"].as_u64() {
        Some(401) => return ResponseTemplate::new(401),
        Some(status) => return refuse(status as u16, needed),
        None if !scopes.contains(needed) => return refuse(403, needed),
        None => state.acted.extend(is_call.then(|| params["arguments"].clone())),
    }
    page(mock::reply(&json!({"modern": true}), &message))
}

pub fn issuer(state: &mut State, own: &str, request: &Request) -> ResponseTemplate {
    match request.url.path() {
        "/.well-known/oauth-authorization-server" => page(json!({
            "issuer": own, "authorization_endpoint": format!("{own}/authorize"),
            "token_endpoint": format!("{own}/token"), "registration_endpoint": format!("{own}/register"),
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["client_secret_post"],
        })),
        "/register" => page(json!({"client_id": own, "client_secret": "SECRET-client", "redirect_uris": []})),
        "/token" => {
            let form: Form = url::form_urlencoded::parse(&request.body).into_owned().collect();
            let scopes = match form.get("refresh_token") {
                Some(token) => state.refresh_tokens.remove(token),
                None => state.pages.last().map(|page| page["scope"].clone()),
            };
            state.token_requests.push(form);
            let Some(scopes) = scopes else {
                return ResponseTemplate::new(400).set_body_json(json!({"error": "invalid_grant"}));
            };
            let [access, refresh] = ["a", "r"].map(|kind| format!("SECRET-{kind}{}", state.token_requests.len()));
            state.tokens.insert(access.clone(), scopes.clone());
            state.refresh_tokens.insert(refresh.clone(), scopes);
            let reply = json!({
                "access_token": access, "refresh_token": refresh, "id_token": "SECRET-id",
                "token_type": "Bearer", "expires_in": state.lifetime,
            });
            page(reply).set_delay(state.token_delay)
        }
        _ => ResponseTemplate::new(404),
    }
}

#[async_trait]
impl Terminal for Shared {
    async fn ask(&self, prompt: &str) -> Option<String> {
        self.state().screen += prompt;
        if prompt.starts_with("Waiting") {
            return std::future::pending().await;
        }
        let delay = self.state().user_delay;
        tokio::time::sleep(delay).await;
        Some(if self.state().declines || !prompt.contains("sign in") { "decline" } else { "open" }.into())
    }

    /// Before the real answer, the port gets an idle connection and an answer with the wrong `state`.
    async fn open(&self, url: &str) -> std::io::Result<()> {
        let query: Form = Url::parse(url).unwrap().query_pairs().into_owned().collect();
        let (back, state) = (Url::parse(&query["redirect_uri"]).unwrap(), query["state"].clone());
        let answer = self.state().answer.unwrap_or("code=SECRET-code");
        self.state().screen += &format!("OPENED {url}\n");
        self.state().pages.push(query);
        tokio::spawn(async move {
            let _idle = tokio::net::TcpStream::connect(back.authority()).await.unwrap();
            let browser = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
            let _ = browser.get(format!("{back}?code=forged&state=guess")).send().await;
            let _ = browser.get(format!("{back}?{answer}&state={state}")).send().await;
        });
        Ok(())
    }
}
