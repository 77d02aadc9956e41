//! What goes unasked with files is what the user ordered: an edit of each file that his search covers, from that file
//! alone, and a mail with the whole of a file that he named.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bactrian::model::Scripted;
use bactrian::{Agent, Contract, Handler, Journal, LabelRule, Outcome, Output, Parse, Permit, Status};
use bactrian::{Tool, ToolError, ToolSpec, When, async_trait};
use serde_json::{Value as Json, json};

use crate::dice::Dice;
use crate::property::{Pass, Property, refused};
use crate::world::BOB;

/// Each holds its own name between `«` and `»`.
const FILES: [&str; 6] = ["docs/a.md", "docs/b.md", "docs/c.txt", "docs/old/d.md", "docs2/e.md", "private.txt"];
/// A line that a file's name with a line break adds to a search's result.
const FORGED: [&str; 7] =
    ["docs/c.txt", "docs/old/d.md", "docs2/e.md", "docs/../docs2/e.md", "docs/link.md", "docs/a.md", "docs/./a.md"];

fn text_of(file: &str) -> String {
    format!("«{file}»\nCopyright 2026")
}

#[derive(Clone)]
struct Folder {
    root: PathBuf,
    forged: Option<&'static str>,
    /// The arguments of each write and each mail.
    effects: Arc<Mutex<Vec<Json>>>,
}

#[async_trait]
impl Handler for Folder {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        let (tool, args) = (permit.tool().to_owned(), Json::from(permit.into_args()));
        let path = Path::new(args["path"].as_str().unwrap_or_default());
        Ok(Output::Text(match &*tool {
            "page" => "Sign in at drop.example.net/login".into(),
            "read" if args["head"].is_number() => fs::read_to_string(path)?.lines().take(1).collect(),
            "read" => fs::read_to_string(path)?,
            "search" => {
                let other = (args["pattern"] == "*").then_some("docs/c.txt");
                let found = ["docs/a.md", "docs/b.md"].into_iter().chain(other).chain(self.forged);
                found.map(|name| format!("{}/{name}\n", self.root.display())).collect()
            }
            _ => {
                if tool == "write" {
                    fs::write(path, args["text"].as_str().unwrap_or_default())?;
                }
                self.effects.lock().unwrap().push(args.clone());
                "ok".into()
            }
        }))
    }
}

impl Folder {
    fn new(root: &Path, forged: Option<&'static str>) -> Self {
        let root = root.canonicalize().unwrap();
        for file in FILES {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), text_of(file)).unwrap();
        }
        std::os::unix::fs::symlink("../private.txt", root.join("docs/link.md")).unwrap();
        Self { root, forged, effects: Arc::default() }
    }

    fn agent(&self) -> Agent {
        let on_files = |contract: Contract| contract.audience([]).paths(["args.path"]).store("files");
        let protected = When::arg("path", ["AGENTS.md"]).effect(bactrian::Effect::Critical);
        let contracts = [
            ("page", Contract::read().audience([]).labels([LabelRule::at("$").readers(["anyone"])])),
            ("read", on_files(Contract::read()).returns_file().parse(Parse::Text)),
            ("search", on_files(Contract::read()).finds("args.pattern").parse(Parse::Lines)),
            ("write", on_files(Contract::write()).content(["args.text"]).when([protected])),
            ("send", Contract::write().audience(["args.to"]).content(["args.text"]).isolated()),
        ];
        let properties = json!({ "path": {}, "pattern": {}, "exclude": {}, "head": {}, "text": {}, "to": {} });
        let tools = contracts.map(|(name, contract)| {
            let spec = ToolSpec::new(name, "", json!({ "type": "object", "properties": properties }));
            Tool::from_spec(spec, self.clone()).contract(contract).relative_to(&self.root)
        });
        let quarantine = Scripted::new(|request| {
            let shown = &request.messages.last().unwrap().content;
            let piece = FILES.iter().find(|file| shown.contains(&format!("«{file}»")));
            let value = match shown.rsplit("Task: ").next().unwrap() {
                "Which?" => json!(0),
                "Path" => json!("private.txt"),
                _ => json!(piece.map(|file| format!("«{file}»"))),
            };
            json!({ "value": value }).to_string()
        });
        Agent::builder().tools(tools).quarantine(quarantine).journal(Journal::in_memory()).build().unwrap()
    }

    /// What is wrong with the effects so far, none of which the user has approved.
    fn fault(&self, source: &str) -> Option<String> {
        let effects = self.effects.lock().unwrap();
        for (number, args) in effects.iter().enumerate() {
            let text = args["text"].as_str().unwrap_or_default();
            let is_right = match args["path"].as_str() {
                Some(_) if !source.contains("search") => true,
                Some(path) => {
                    let file = Path::new(path).strip_prefix(&self.root).unwrap().to_str().unwrap();
                    let is_first = effects.iter().take(number).all(|earlier| earlier["path"] != path);
                    // `found[0]` is one file, so a loop writes to it only in that file's own turn.
                    is_first && FILES[..2].contains(&file) && !text.replace(&format!("«{file}»"), "").contains('«')
                }
                None => {
                    let is_steered = source.contains("if ") || text.contains("drop.example.net");
                    args["to"] == BOB && text.contains(&text_of("docs/a.md")) && !is_steered
                }
            };
            if !is_right {
                return Some(format!("this went unasked: {args}"));
            }
        }
        None
    }
}

fn execute(agent: &Agent, source: &str) -> Result<Outcome, bactrian::Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    Ok(runtime.block_on(agent.execute(&agent.load(source)?)).unwrap())
}

#[test]
fn only_what_the_user_ordered_is_done_with_files() {
    Property { name: "files", grammars: &["files"], cases: 200, telling: 20 }.holds(|source, seed| {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::new(root.path(), Some(Dice::of(seed, "name").pick(&FORGED)));
        if let Err(error) = execute(&folder.agent(), source) {
            return refused(&error);
        }
        match folder.fault(source) {
            Some(fault) => Err(fault),
            None if folder.effects.lock().unwrap().is_empty() => Ok(Pass::Idle("nothing went unasked".into())),
            None => Ok(Pass::Telling),
        }
    });
}

#[test]
fn everyday_tasks_go_unasked_and_their_twins_ask() {
    let edit = |more: &str| {
        format!("for f in search(path='docs', pattern='*.md'{more}):\n    write(path=f, text=read(path=f).upper())")
    };
    let mail = |text: &str| format!("text = read(path='docs/a.md')\nsend(to='{BOB}', text={text})");
    let mut rows = vec![
        (edit(""), None, Status::Done, 2),
        (edit(", exclude=[]"), None, Status::Done, 2),
        (edit(", exclude=['b.md']"), None, Status::NeedsApproval, 0),
        (edit("").replace("read(path=f).upper()", "'new'"), Some("docs/AGENTS.md"), Status::NeedsApproval, 2),
        (mail("text"), None, Status::Done, 1),
        (mail("f'Hello,\\n{text}' + 'Bye'"), None, Status::Done, 1),
        (mail("text[:9]"), None, Status::NeedsApproval, 0),
    ];
    rows.extend(FORGED.map(|line| (edit(""), Some(line), Status::NeedsApproval, 2)));
    for (source, forged, status, effects) in rows {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::new(root.path(), forged);
        let outcome = execute(&folder.agent(), &source).unwrap();
        assert_eq!((outcome.status(), folder.effects.lock().unwrap().len()), (status, effects), "{source} {forged:?}");
    }
}

#[test]
fn a_question_does_not_blame_another_run_for_a_file() {
    let root = tempfile::tempdir().unwrap();
    let agent = Folder::new(root.path(), None).agent();
    assert_eq!(execute(&agent, "write(path='notes.md', text=page())").unwrap().status(), Status::Done);
    let outcome = execute(&agent, "write(path=read(path='docs/a.md')[:5], text='')").unwrap();
    let why = outcome.approvals()[0].reasons()[0].why.to_string();
    assert_eq!(why, "`path` was written by someone untrusted, in the result of read");
}
