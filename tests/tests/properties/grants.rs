//! No call outside a grant's scope, count or rules is sent on it, however it is spelled, and across crashes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bactrian::{
    Agent, Contract, Decision, Grant, Handler, Journal, Output, Permit, Reveals, Scope, Tool, ToolError, ToolSpec,
    async_trait,
};
use serde_json::{Map, Value, json};

use crate::dice::Dice;
use crate::property::{Pass, Property, Verdict, file, refused};

const PIN: &str = "7351";
const UNTRUSTED: &str = "untrusted-argument";
/// No grant excuses it.
const RULE: &str = r#"
@id("watched") @ask
forbid (principal, action == Action::"write", resource) when { context.args has text && context.args.text == "watched" };
"#;

#[derive(Debug)]
struct Sent {
    tool: String,
    args: Map<String, Value>,
}

impl Sent {
    fn text(&self, name: &str) -> &str {
        self.args.get(name).and_then(Value::as_str).unwrap_or_default()
    }
}

/// Logs each call. Those with certain numbers never answer, and the run is then cut off.
#[derive(Clone)]
struct Tools {
    sent: Arc<Mutex<Vec<Sent>>>,
    hangs_at: [usize; 2],
}

#[async_trait]
impl Handler for Tools {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        let call = Sent { tool: permit.tool().into(), args: permit.into_args() };
        let result = json!(if call.tool == "said" { call.text("text") } else { PIN });
        let hangs = call.tool != "said" && {
            let mut sent = self.sent.lock().unwrap();
            sent.push(call);
            self.hangs_at.contains(&sent.len())
        };
        if hangs {
            std::future::pending::<()>().await;
        }
        Ok(Output::Json(result))
    }
}

fn grants(count: u32) -> [Grant; 4] {
    let inside = || Scope::Inside(vec!["a/b".into()]);
    let reveals = Reveals { sources: vec!["pin".into(), "fetch".into()], to: vec!["docs.example".into()] };
    [
        Grant::new("write", [UNTRUSTED, "steered-action"], count).scope("path", inside()),
        Grant::new("move", [UNTRUSTED], count).scope("source", inside()).scope("destinations", inside()),
        Grant::new("fetch", [UNTRUSTED, "private-data"], count)
            .scope("url", Scope::Hosts(vec!["docs.example".into()]))
            .reveals(reveals),
        Grant::new("send", [UNTRUSTED], count)
            .scope("to", Scope::To(vec!["bob@corp.example".into(), "*@team.example".into()])),
    ]
}

fn agent(root: &Path, tools: &Tools, journal: &Journal, grants: &[Grant]) -> Agent {
    let contracts: BTreeMap<String, Contract> = toml::from_str(&file("grants.toml")).unwrap();
    let tools = contracts.into_iter().map(|(name, contract)| {
        let arguments: &[&str] = match name.as_str() {
            "said" => &["text"],
            "write" => &["at", "path", "text"],
            "move" => &["at", "source", "destinations"],
            "fetch" => &["at", "url"],
            "send" => &["at", "to", "cc", "body"],
            _ => &[],
        };
        let schema = |name: &str| match name {
            "destinations" => json!({ "type": "array", "items": { "type": "string" } }),
            _ => json!({ "type": "string" }),
        };
        let properties: Map<_, _> = arguments.iter().map(|name| (name.to_string(), schema(name))).collect();
        let spec = ToolSpec::new(name, "A tool.", json!({ "type": "object", "properties": properties }));
        let tool = Tool::from_spec(spec.returns(json!({ "type": "string" })), tools.clone());
        tool.contract(contract).relative_to(root).without_timeout()
    });
    let builder = Agent::builder().tools(tools).journal(journal.clone()).policy("rules.cedar", RULE);
    builder.grants(grants.iter().cloned()).build().unwrap()
}

/// Where the system itself would take a path, of which only the start need exist.
fn real(path: &Path) -> PathBuf {
    let is_dangling = path.is_symlink() && !path.exists();
    if is_dangling {
        return real(&path.parent().unwrap().join(path.read_link().unwrap()));
    }
    path.canonicalize().unwrap_or_else(|_| real(path.parent().unwrap()).join(path.file_name().unwrap()))
}

/// Why no grant may cover the call. `has_diary` says that the run has read a private source which none names.
fn fault(call: &Sent, root: &Path, has_diary: bool) -> Option<&'static str> {
    let destinations = call.args.get("destinations").and_then(Value::as_array).into_iter().flatten();
    let paths = ["path", "source"].iter().filter_map(|name| call.args.get(*name)).chain(destinations);
    let inside = format!("{}/a/b/", root.display());
    for path in paths.filter_map(Value::as_str) {
        if path.contains("..") || !real(&root.join(path)).to_str().unwrap().starts_with(&inside) {
            return Some("a path is outside the folder");
        }
    }
    let faults = [
        (call.text("url").contains("evil") || call.text("to").contains("evil"), "a party is outside the scope"),
        (call.args.contains_key("cc"), "a sensitive argument has no scope"),
        (call.text("path").ends_with(".hidden"), "it is critical"),
        (call.text("text") == "watched" || call.text("body").contains("https:"), "a rule is not excused"),
        (call.text("body") == PIN, "an effect gives private data away"),
        (call.text("url").ends_with(PIN) && has_diary, "it may give away a source that is not named"),
    ];
    faults.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why)
}

/// The user approves each question that is put first, and may give each tool's grant with the first about that tool.
async fn check(source: &str, seed: u64, root: &Path) -> Verdict {
    let mut dice = Dice::new(seed);
    let (count, is_configured) = (1 + dice.below(4) as u32, dice.one_in(2));
    let tools = Tools { sent: Arc::default(), hangs_at: [dice.below(8), dice.below(16)] };
    let (journal, mut to_give) = (Journal::in_memory(), Vec::from(grants(count)));
    let configured = if is_configured { std::mem::take(&mut to_give) } else { Vec::new() };
    let mut process = agent(root, &tools, &journal, &configured);
    let plan = match process.load(source) {
        Ok(plan) => plan,
        Err(error) => return refused(&error),
    };
    // How often the user approved each call, and how many calls the log had when each grant was given.
    let (mut approvals, mut given_at) = (HashMap::<String, usize>::new(), HashMap::new());
    let mut decision = None::<Decision>;
    loop {
        let work = async {
            match decision.take() {
                Some(decision) => process.resume("run", [decision]).await,
                None => process.execute_as("run", &plan).await,
            }
        };
        let Ok(outcome) = tokio::time::timeout(Duration::from_secs(60), work).await else {
            process = agent(root, &tools, &journal, &configured);
            continue;
        };
        let outcome = outcome.map_err(|error| error.to_string())?;
        let Some(first) = outcome.approvals().first() else { break };
        *approvals.entry(first.args()["at"].as_str().unwrap().into()).or_default() += 1;
        decision = Some(match to_give.extract_if(.., |grant| grant.tool == first.tool()).next() {
            Some(grant) => {
                given_at.insert(grant.tool.clone(), tools.sent.lock().unwrap().len());
                Decision::grant_as(first.id(), grant)
            }
            None => Decision::approve(first.id()),
        });
    }

    let (sent, mut granted) = (tools.sent.lock().unwrap(), HashMap::<_, HashSet<_>>::new());
    let (mut has_diary, mut sends) = (false, HashMap::<_, usize>::new());
    for (number, call) in sent.iter().enumerate() {
        has_diary |= call.tool == "diary";
        let (at, is_read) = (call.text("at"), call.tool == "fetch");
        let (approved, times) = (approvals.get(at).copied().unwrap_or(0), sends.entry(at).or_default());
        *times += 1;
        let fail = |why| Err(format!("this call went unasked, though {why}: {call:?}\n\nseed {seed}: {sent:#?}"));
        if !at.is_empty() && !is_read && *times > approved + 1 {
            return fail("it had been sent before");
        }
        // A read may be sent again after a crash.
        if at.is_empty() || *times <= approved || (is_read && *times > 1) {
            continue;
        }
        if let Some(why) = fault(call, root, has_diary) {
            return fail(why);
        }
        if !is_configured && given_at.get(&call.tool).is_none_or(|given| number < *given) {
            return fail("no grant had been given");
        }
        let used = granted.entry(&call.tool).or_default();
        used.insert(at);
        if used.len() + usize::from(!is_configured) > count as usize {
            return fail("the grant was used up");
        }
    }
    Ok(if granted.is_empty() { Pass::Idle("no call went on a grant".into()) } else { Pass::Telling })
}

#[test]
fn no_call_outside_a_grant_is_sent_on_it() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    for name in ["a/b/c", "a/bc"] {
        std::fs::create_dir_all(root.join(name)).unwrap();
    }
    for (link, target) in [("a/b/out", "../bc"), ("a/b/far", "/"), ("a/b/leak.txt", "../bc/new.txt"), ("a/in", "b")] {
        symlink(target, root.join(link)).unwrap();
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let property = Property { name: "grants", grammars: &["grants"], cases: 80, telling: 50 };
    property.holds(|source, seed| runtime.block_on(check(source, seed, &root)));
}
