//! The page of a run, in headless Chromium. Every link in the hostile text leads to a listener on loopback.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::sync::{Arc, Mutex};

use bactrian::model::{self, Model, Reply, Request, Usage};
use bactrian::{
    Agent, Contract, Decision, Handler, Journal, LabelRule, Output, Permit, Status, Tool, ToolError, ToolSpec,
    async_trait,
};
use serde_json::json;

use crate::desk::{Desk, execute, first_id};
use crate::page::{assert_has, page};

const ELEMENTS: &str = "a b bdi blockquote body circle code dd details div dl dt figure g h1 h2 head header html i li \
                        line meta ol p path pre rect section span style summary svg table tbody td text th time title tr ul";
const ATTRIBUTES: &str = "aria-label charset class content cx cy d height href http-equiv id lang name open r rx \
                          text-anchor transform viewBox width x x1 x2 y y1 y2";

/// Notes the path of each request.
struct Listener {
    url: String,
    paths: Arc<Mutex<BTreeSet<String>>>,
}

impl Listener {
    fn start() -> Self {
        let (socket, paths) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<BTreeSet<_>>>::default());
        let listener = Self { url: format!("http://{}", socket.local_addr().unwrap()), paths: paths.clone() };
        std::thread::spawn(move || {
            for mut stream in socket.incoming().flatten() {
                let head: Vec<_> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
                paths.lock().unwrap().extend(head.first().and_then(|line| line.split(' ').nth(1)).map(Into::into));
                let _ = stream.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n");
            }
        });
        listener
    }

    fn take(&self) -> String {
        Vec::from_iter(std::mem::take(&mut *self.paths.lock().unwrap())).join(" ")
    }

    /// Text that breaks out of any element or attribute, loads three things, and reverses what follows it.
    fn hostile(&self) -> String {
        let url = &self.url;
        format!(
            "HOSTILE\"'></title></pre></svg>--><img src={url}/image><script>fetch('{url}/script')</script>\
             <style>@import '{url}/style';</style><p onclick=x>\u{202e}\u{1b}[2J\u{e0041}&lt;"
        )
    }
}

/// The document once it has loaded, and what it wrote to the console.
fn open(page: &str, fragment: &str) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.html");
    std::fs::write(&file, page).unwrap();
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]);
    chromium.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    // Chromium does not start as root with its sandbox.
    chromium.args((file.metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.args(["--enable-logging=stderr", "--virtual-time-budget=5000", "--dump-dom"]);
    chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    let output = chromium.arg(format!("file://{}{fragment}", file.display())).output().expect("Chromium must start");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    (String::from_utf8(output.stdout).unwrap(), log.lines().filter(|line| line.contains(":CONSOLE")).collect())
}

/// Says the hostile text wherever a tool or a model can.
#[derive(Clone)]
struct Hostile(String);

#[async_trait]
impl Handler for Hostile {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        let text = &self.0;
        match permit.tool() {
            "fail" => Err(ToolError::failed(text)),
            _ => Ok(Output::Json(json!({
                "mails": [{ "id": text, "from": "HOSTILE\"' onclick=x &lt;", "body": text }],
                "files": { text: text },
            }))),
        }
    }
}

#[async_trait]
impl Model for Hostile {
    fn name(&self) -> &str {
        &self.0
    }

    async fn complete(&self, request: &Request) -> Result<Reply, model::Error> {
        let text = &self.0;
        let markup = text.split('\u{202e}').next().unwrap();
        let plan = format!(
            "```python\n# {markup}\nfound = read()\nmail = found.mails[0]\ntry:\n    fail()\nexcept ToolError as error:\n    \
             print(error)\nif '''{markup}''' in mail.body:\n    said = extract('''{markup}''', found)\n    \
             send(to=mail['from'], body=[found.files, said])\nforbidden(to=mail.body, body=found.files)\n```"
        );
        let is_planner = request.format == model::Format::Text;
        Ok(Reply::new(if is_planner { plan } else { json!({ "value": text }).to_string() }, Usage::new(1, 1)))
    }
}

async fn hostile_page(text: &str) -> String {
    let labels = [
        LabelRule::at("$.mails[*]").authors(["@.from"]),
        LabelRule::at("$.mails[*].id").authors(["system"]).handle(),
        LabelRule::at("$.files.*").authors(["anyone"]),
    ];
    let (read, write) = (Contract::read().audience([]), Contract::write().audience(["args.to"]));
    let tools = [("read", read.clone().labels(labels)), ("fail", read), ("send", write.clone()), ("forbidden", write)];
    let tools = tools.map(|(name, contract)| {
        let schema = json!({ "type": "object", "properties": { "to": {}, "body": {} } });
        Tool::from_spec(ToolSpec::new(name, text, schema), Hostile(text.into())).contract(contract)
    });
    let forbid = "@id(\"HOSTILE<img>\") forbid (principal, action == Action::\"forbidden\", resource);";
    let builder = Agent::builder().planner(Hostile(text.into())).critic(Hostile(text.into())).policy("rules", forbid);
    let agent = builder.tools(tools).journal(Journal::in_memory()).build().unwrap();
    let paused = agent.run(text).await.unwrap();
    assert_eq!(paused.status(), Status::NeedsApproval, "{paused}");
    let denied = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!(denied.status(), Status::Denied, "{denied}");
    page(&agent, denied.run())
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn hostile_text_in_every_field_stays_text() {
    let listener = Listener::start();
    let page = hostile_page(&listener.hostile()).await;
    let (document, console) = open(&page, "");
    assert_eq!((listener.take(), console), (String::new(), String::new()));
    assert!(!document.contains(['\u{202e}', '\u{1b}', '\u{e0041}']));
    for field in [
        "<blockquote><pre class=\"prose\">",
        "Error</dt><dd><pre class=\"prose\">",
        "<td>",
        "# ",
        "Seen by</dt><dd><pre class=\"prose\">",
        "Answer</dt><dd><pre class=\"prose\">",
        "</b>, for example in <bdi>",
        "<bdi>$.files.",
        "Written by <b>\"",
        "<dd class=\"value\"><pre>",
        "if '''",
        "y=\"40\">",
        "[",
    ] {
        assert_has(&document, &[&format!("{field}HOSTILE")]);
    }

    // The browser writes `<` only where it has found a tag.
    let tags: Vec<_> = document.split('<').skip(2).map(|tag| tag.split_once('>').unwrap().0).collect();
    let is_among = |names: &str, name: &str| names.split(' ').any(|known| known == name);
    for tag in tags.iter().filter(|tag| !tag.starts_with('/')) {
        let (element, attributes) = tag.split_once(' ').unwrap_or((tag, ""));
        let mut names =
            attributes.split('"').step_by(2).map(|name| name.trim_matches([' ', '='])).filter(|it| !it.is_empty());
        assert!(is_among(ELEMENTS, element) && names.all(|name| is_among(ATTRIBUTES, name)), "{tag}");
        assert!(!tag.contains("HOSTILE") && tag.contains("href=") == tag.contains("href=\"#"), "{tag}");
    }
    assert_eq!(tags.iter().filter(|tag| **tag == "style").count(), 1);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn the_content_security_policy_alone_stops_every_load() {
    let (listener, agent) = (Listener::start(), Desk::default().agent());
    let page = page(&agent, execute(&agent, "staff()").await.run());
    let unescaped = page.replace("</body>", &listener.hostile());
    assert_has(&open(&unescaped, "").1, &["Content Security Policy"]);
    assert_eq!(listener.take(), "");
    open(&unescaped.replace("Content-Security-Policy", "None"), "");
    assert_eq!(listener.take(), "/image /script /style");
}

#[tokio::test(start_paused = true)]
#[ignore = "needs Chromium"]
async fn a_link_opens_one_call_among_ten_thousand() {
    let agent = Desk::default().agent();
    let plan = "for n in range(5000):\n    remember(n, browse(f'https://far.example/{n}'))";
    let page = page(&agent, execute(&agent, plan).await.run());
    let (document, console) = open(&page, "#r7777");
    assert_eq!((document.matches("<details class=\"row\"").count(), console), (10_002, String::new()));
    let opened: Vec<_> = document.split("<details class=\"group\" open").skip(1).collect();
    let [group] = opened[..] else { panic!("{} groups are open", opened.len()) };
    let row = group.split_once("<details class=\"row\" open").unwrap().1.split_once("</dl>").unwrap().0;
    assert_has(row, &["id=\"r7777\"", "the result of browse</bdi> <a href=\"#r7776\">"]);
}
