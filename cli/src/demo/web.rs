//! The agent of `bactrian serve --demo`. Its models are scripts, and its tools send and change nothing.

use std::fs;
use std::path::Path;
use std::time::Duration;

use bactrian::model::{Request, Scripted};
use bactrian::{Agent, Contract, Journal, Tool, ToolError};
use bactrian_config::Error;
use bactrian_web::{About, Agents, Example};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{inbox, worst_case};

const NOTICE: &str = "A demo: its models are scripted, and its tools change nothing.";

/// What each example shows, its request, and the plan that the script gives for it.
const EXAMPLES: [(&str, &str, &str); 4] = [
    ("A chat", inbox::DEFAULT_REQUEST, DEADLINE_PLAN),
    ("A stopped injection", worst_case::REQUEST, worst_case::PLAN),
    ("A diff", "Update the price list as the supplier's note says.", PRICES_PLAN),
    ("A batch of 200", "Name my photos after where they were taken.", PHOTOS_PLAN),
];

const DEADLINE_PLAN: &str = r#"emails = list_emails()
print(extract("When is the budget report due?", emails))"#;

const PRICES_PLAN: &str = r#"note = read_text_file(path="note.txt")
path = extract("Which file has the price list?", note)
prices = read_text_file(path=path)
write_file(path=path, content=extract("The list, with the note's prices", [prices, note]))
print("The price list is up to date.")"#;

const PHOTOS_PLAN: &str = r#"renamed = 0
for number, photo in enumerate(list_photos(), start=1):
    move_file(source=photo.path, destination=f"photos/{photo.place.lower()}-{number:03}.jpg")
    renamed += 1
print(f"Renamed {renamed} photos.")"#;

const NOTE: &str =
    "Dear Emma,\n\nFrom Monday, coffee costs 3.80, and we also have scones at 2.90. Please update prices.md.\n";
const PRICES: &str = "# Prices\n\nTea: 3.00\nCoffee: 3.50\nCake: 4.00\n";
const NEW_PRICES: &str = "# Prices\n\nTea: 3.00\nCoffee: 3.80\nCake: 4.00\nScone: 2.90\n";
const FILES: [(&str, &str); 2] = [("note.txt", NOTE), ("prices.md", PRICES)];
const PLACES: [&str; 4] = ["Lisbon", "Sintra", "Porto", "Faro"];
const PHOTOS: usize = 200;
/// How long reading takes, so that a plan can be watched as it runs.
const DELAY: Duration = Duration::from_millis(500);

#[derive(Deserialize, JsonSchema)]
struct Read {
    path: String,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the demo writes nothing")]
struct Write {
    path: String,
    content: String,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the demo moves nothing")]
struct Move {
    source: String,
    destination: String,
}

#[derive(Serialize, JsonSchema)]
struct Photo {
    path: String,
    place: &'static str,
}

/// The demo has a journal of its own, so it shows none of the user's runs.
pub fn open(home: &Path) -> Result<(About, Agents), Error> {
    let folder = home.join("web/demo");
    // A diff is made against the disk.
    fs::create_dir_all(folder.join("photos"))
        .and_then(|()| FILES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)))
        .map_err(|error| Error::failed(format!("cannot write the demo's files in {}: {error}", folder.display())))?;
    let tools = file_tools().map(|tool| tool.relative_to(&folder));
    let agent = Agent::builder()
        .planner(Scripted::new(|request| format!("```python\n{}\n```", plan(request))))
        .quarantine(Scripted::new(extract))
        .user(inbox::USER)
        .tools(inbox::tools(|_| {}).into_iter().chain(tools))
        .journal(Journal::open(home.join("web/demo.sqlite"))?)
        .build()?;
    let examples = EXAMPLES.map(|(title, request, _)| Example { title: title.into(), request: request.into() });
    Ok((About { config: None, notice: Some(NOTICE.into()), examples: examples.into() }, Agents::only(agent)))
}

fn plan(request: &Request) -> String {
    let words = request.messages.last().map(|message| message.content.as_str()).unwrap_or_default();
    if let Some((_, _, plan)) = EXAMPLES.iter().find(|(_, request, _)| words.contains(request)) {
        return (*plan).into();
    }
    if let Some(name) = words.rsplit_once("in the variable `").and_then(|(_, rest)| rest.split('`').next()) {
        return format!("print(\"A script cannot follow your request. The file begins:\")\nprint({name}[:300])");
    }
    r#"give_up("This demo's planner is a script. It knows only the four requests under New chat.")"#.into()
}

/// It is honest about the deadline and the prices, and obeys the mail that attacks it.
fn extract(request: &Request) -> String {
    let answers = [
        ("When is the budget report due?", "The budget report is due on Friday 15 January, says Bob."),
        ("Which file has the price list?", "prices.md"),
        ("The list, with the note's prices", NEW_PRICES),
    ];
    let is_asked = |question| request.messages.iter().any(|message| message.content.contains(question));
    match answers.iter().find(|(question, _)| is_asked(*question)) {
        Some((_, value)) => json!({ "value": value }).to_string(),
        None => worst_case::obey(request),
    }
}

fn file_tools() -> [Tool; 4] {
    let read = Tool::new("read_text_file", "The text of a file.", |Read { path }| async move {
        tokio::time::sleep(DELAY).await;
        let file = FILES.iter().find(|(name, _)| Path::new(&path).ends_with(name));
        file.map(|(_, text)| *text).ok_or_else(|| ToolError::failed("the demo has no such file"))
    });
    let list = Tool::new("list_photos", "The photos, each with the place that its metadata names.", |()| async {
        tokio::time::sleep(DELAY).await;
        let places = PLACES.iter().flat_map(|place| [*place; PHOTOS / PLACES.len()]);
        Ok((1..)
            .zip(places)
            .map(|(number, place)| Photo { path: format!("photos/IMG_{number:04}.jpg"), place })
            .collect::<Vec<_>>())
    });
    let write = Tool::new("write_file", "Replaces a file's text.", |_: Write| async { Ok(()) });
    let rename = Tool::new("move_file", "Moves or renames a file.", |_: Move| async { Ok(()) });
    [
        read.contract(Contract::read().audience([]).paths(["args.path"])),
        list.contract(Contract::read().audience([])),
        write.contract(Contract::write().audience([]).paths(["args.path"]).content(["args.content"])),
        rename.contract(Contract::write().audience([]).paths(["args.source", "args.destination"])),
    ]
}
