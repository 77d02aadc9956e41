//! Web pages as servers, in real Chromium. The example `shop` has the tests of whole attacks.

mod browser;
mod calls;
mod listing;

use bactrian::{Agent, Journal, Outcome};
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers::path};

use super::project::{Project, Session};
use crate::Host;

const BROWSER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../webmcp/offline-chromium");

/// `tool` registers one, and `drop` takes it away. `note` tells the page's own server that something happened.
const PRELUDE: &str = "<!doctype html><script>
const leashes = {}, drop = name => leashes[name].abort(), note = what => fetch('/note/' + what).then(() => 'noted');
const tool = (name, execute, more) => document.modelContext.registerTool(
    {name, description: name, inputSchema: {type: 'object'}, execute, ...more},
    {signal: (leashes[name] = new AbortController()).signal});
</script>";

/// One origin on loopback.
struct Origin {
    server: MockServer,
    url: String,
}

impl Origin {
    /// Each has its own port. The hosts `127.0.0.1` and `localhost` are two sites, which get two processes.
    async fn start(host: &str) -> Self {
        let server = MockServer::builder().start().await;
        Self { url: format!("http://{host}:{}", server.address().port()), server }
    }

    async fn with_script(script: &str) -> Self {
        let origin = Self::start("127.0.0.1").await;
        origin.serve("/", &format!("<script>{script}</script>")).await;
        origin
    }

    async fn serve(&self, at: &str, html: &str) {
        self.answer(at, ResponseTemplate::new(200).set_body_raw(format!("{PRELUDE}{html}"), "text/html")).await;
    }

    async fn answer(&self, at: &str, response: ResponseTemplate) {
        Mock::given(path(at)).respond_with(response).mount(&self.server).await;
    }

    async fn hits(&self, at: &str) -> usize {
        self.server.received_requests().await.unwrap().iter().filter(|request| request.url.path() == at).count()
    }

    async fn hears(&self, at: &str) {
        for _ in 0..6000 {
            if self.hits(at).await > 0 {
                return;
            }
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
        panic!("nothing asked for {at}");
    }

    /// A host of the one server `web`, with `more` in its table.
    fn host(&self, project: &Project, more: &str) -> Host {
        let browser = if more.contains("attach") || more.contains("browser") { "" } else { "browser = 'BROWSER'" };
        let config = format!("[web]\npage = '{}'\n{browser}\n{more}", self.url);
        project.host_of(&config.replace("BROWSER", BROWSER)).unwrap()
    }

    async fn connect(&self, more: &str) -> (Project, Session) {
        let project = project();
        let session = Session::start(self.host(&project, more)).await;
        (project, session)
    }
}

fn project() -> Project {
    Project::new(json!({}))
}

fn none() -> Value {
    json!({})
}

fn agent(session: &Session, limits: bactrian::Limits) -> Agent {
    Agent::builder().tools(session.tools.clone()).limits(limits).journal(Journal::in_memory()).build().unwrap()
}

async fn run(agent: &Agent, plan: &str) -> Outcome {
    agent.execute(&agent.load(plan).unwrap()).await.unwrap()
}
