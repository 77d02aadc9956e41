//! Contracts by answering.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use wiremock::matchers::body_partial_json;
use wiremock::{Mock, Request, ResponseTemplate};

use crate::project::{Project, assert_has, error};
use crate::pty::Pty;

const CONFIG: &str = r#"# The office.
[servers.db]
url = 'URL/mcp'  # on this machine

# Who plans.
[planner]
model = "large"
base_url = "URL/v1"
"#;

const QUERY: &str =
    "tables = db.list_tables()\ndb.describe_table(name=str(tables))\ndb.query(sql=str(tables))\nprint(6 * 7)";
const MENU: &str = "[l]ater? ";
const ANSWER: &str = "Enter for none: ";

/// A project whose server has a database's tools, and no contracts.
fn database(config: &str) -> Project {
    let project = Project::empty();
    let list = |request: &Request| {
        let tool = |name, properties| json!({"name": name, "description": "A tool.\n\u{1b}[2J", "inputSchema": {"type": "object", "properties": properties}, "annotations": {"readOnlyHint": true}});
        let text = json!({"type": "string"});
        let tools = [
            tool("describe_table", json!({"name": text})),
            tool("drop.table", json!({"name": text})),
            tool("list_tables", json!({})),
            tool("query", json!({"sql": text})),
        ];
        let result = json!({"tools": tools, "resultType": "complete", "ttlMs": 0, "cacheScope": "private"});
        let id = &request.body_json::<Value>().unwrap()["id"];
        ResponseTemplate::new(200).set_body_json(json!({"jsonrpc": "2.0", "id": id, "result": result}))
    };
    project.office.mount(Mock::given(body_partial_json(json!({"method": "tools/list"}))).respond_with(list));
    project.write_config(config);
    project.json(&["pin", "--yes"], "done");
    project.write("plan.py", QUERY);
    project
}

fn text(project: &Project) -> String {
    std::fs::read_to_string(project.path("bactrian.toml")).unwrap()
}

fn contract(project: &Project, name: &str) -> Value {
    let tools = project.json(&["tools"], "done");
    tools["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap()["contract"].clone()
}

#[test]
fn pin_asks_once_for_a_server_and_the_config_keeps_its_comments() {
    let project = database(CONFIG);
    let (before, lock) = (text(&project), std::fs::read(project.path("bactrian.lock")).unwrap());
    let mut pty = Pty::start(project.command(&["pin"]));
    pty.sees("4  db.query").sees("!! It takes SQL").sees("only reads, and nothing leaves this machine").sees(ANSWER);
    for (typed, complaint) in [("reads", "numbers after"), ("reads 5", "from 1 to 4"), ("reads all sends 2", "twice")] {
        pty.types(&format!("{typed}\n")).sees(complaint).sees(ANSWER);
    }
    pty.types("Reads 1, 3-4\n").sees("Saved in bactrian.toml").sees("[servers.db.tools.\"drop.table\"]").exits(0);
    assert_eq!(pty.screen().matches("It takes SQL").count(), 1);
    assert!(!pty.screen().contains("[servers.db.tools.query]"));

    let added = ["describe_table", "list_tables", "query"].map(|tool| {
        format!("\n# You said that it only reads, and nothing leaves this machine.\n[servers.db.tools.{tool}]\neffect = \"read\"\naudience = []\n")
    });
    assert_eq!(text(&project), before.replace("\n# Who plans", &(added.concat() + "\n# Who plans")));
    assert_eq!(std::fs::read(project.path("bactrian.lock")).unwrap(), lock);
    assert_eq!(project.run("done")["answer"], "42");
    // The server's hint decided nothing.
    assert_eq!(contract(&project, "db.drop_table"), Value::Null);
}

#[test]
fn without_a_terminal_a_flag_describes_and_the_paused_run_goes_on() {
    let project = database(CONFIG);
    project.run("needs_approval");
    let flags = ["describe_table", "list_tables", "query"].map(|tool| format!("--describe=db.{tool}=reads"));
    let printed = project.plain(&["pin", &flags[0], &flags[1], &flags[2]], 0);
    assert_has(&printed.err, &["Warning: db.query: It takes SQL"]);
    assert_eq!(project.json(&["resume", "first"], "done")["answer"], "42");

    let before = text(&project);
    assert_has(error(&project.json(&["pin", &flags[0]], "invalid")), &["has a contract already", "db.drop_table"]);
    assert_has(error(&project.json(&["pin", "--describe=db.drop_table=safe"], "invalid")), &["`reads`, `changes`"]);
    assert_eq!(text(&project), before);
}

#[test]
fn each_choice_is_its_contract_however_the_config_is_written() {
    for config in [
        CONFIG.to_owned(),
        format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")),
        "servers = { db = { url = 'URL/mcp' } }  # inline".into(),
        "servers.db.url = 'URL/mcp'  # dotted".into(),
        "[servers.db]\nurl = 'URL/mcp'\ntools = {}  # none yet".into(),
    ] {
        let project = database(&config);
        let path = project.path("bactrian.toml");
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
        for (tool, choice, effect, audience) in [
            ("db.list_tables", "reads", "read", json!([])),
            ("db.query", "changes", "write", json!([])),
            ("db.describe_table", "sends", "write", json!(["anyone"])),
            ("db.drop_table", "critical", "critical", json!(["anyone"])),
        ] {
            project.json(&["pin", "--settings-only", "--describe", &format!("{tool}={choice}")], "done");
            assert_eq!(contract(&project, tool), json!({"effect": effect, "audience": audience}), "{config}");
        }
        let after = text(&project);
        assert_has(&after, &[&config.rsplit('#').next().unwrap().replace("URL", &project.office.url())]);
        assert_eq!(after.starts_with('\u{feff}'), config.starts_with('\u{feff}'));
        assert_eq!(after.matches("\r\n").count() == after.matches('\n').count(), config.contains('\r'));
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn an_answer_gives_no_consent_to_what_changed_meanwhile() {
    let project = database(CONFIG);
    let mut pty = Pty::start(project.command(&["pin"]));
    pty.sees(ANSWER);
    let pulled = format!("disable = ['private-data']\n{}", text(&project));
    project.write("bactrian.toml", &pulled);
    pty.types("reads all\n").sees("changed since it was read").exits(1);
    assert_eq!(text(&project), pulled);
    assert_has(error(&project.run("invalid")), &["disable"]);
}

#[test]
fn the_planner_is_told_which_tools_ask() {
    let project = database(CONFIG);
    let asking = || project.plain(&["plan", "--prompt", "Count"], 0).out.matches("Asks the user at every call").count();
    assert_eq!(asking(), 4);
    project.json(&["pin", "--describe=db.query=reads"], "done");
    assert_eq!(asking(), 3);
}

#[test]
fn pin_offers_the_ready_contracts_of_a_server_that_it_knows() {
    let project = Project::empty();
    let server = r#"#!/bin/sh
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) reply='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}';;
    *'"tools/list"'*) reply='"result":{"tools":[{"name":"list_tables","inputSchema":{"type":"object"}}]}';;
    *) reply='"error":{"code":-32601,"message":"Method not found"}';;
  esac
  [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'"$id,$reply}"
done
"#;
    project.write("mcp-server-sqlite", server);
    std::fs::set_permissions(project.path("mcp-server-sqlite"), std::fs::Permissions::from_mode(0o755)).unwrap();
    project.write_config("[servers.db]\ncommand = './mcp-server-sqlite'  # ours\n");
    let before = text(&project);

    assert_eq!(project.json(&["pin", "--yes"], "done")["unused_ready_contracts"], json!({"db": "sqlite"}));
    assert_eq!((text(&project), contract(&project, "db.list_tables")), (before.clone(), Value::Null));

    let mut pty = Pty::start(project.command(&["pin"]));
    pty.sees("ready contracts for `db`").sees("[y/N] ").types("y\n").sees("[y/N] ").types("y\n").exits(0);
    assert_eq!(text(&project), before + "contracts = \"sqlite\"\n");
    assert_eq!(contract(&project, "db.list_tables")["effect"], "read");
}

#[test]
fn a_query_costs_one_question_once() {
    let project = database(CONFIG);
    project.will_plan(&[QUERY, QUERY, "db.drop_table(name='t')"]);
    let mut pty = Pty::start(project.command(&["chat"]));
    pty.sees("\n> ").types("Count\n").sees("[d]escribe").sees(MENU).types("d\n");
    pty.sees("!! It takes SQL").sees(ANSWER).types("reads 1 3 4\n").sees("\n42");
    pty.sees("\n> ").types("Count again\n").sees("\n42");
    assert_eq!(pty.screen().matches(MENU).count(), 1);
    // A tool that was left out still asks, and describing none decides nothing.
    pty.sees("\n> ").types("Drop it\n").sees(MENU).types("d\n").sees(ANSWER).types("\n");
    pty.sees(MENU).types("r\n").sees("rejected").sees("No call with an effect was sent").sees("\n> ");
    assert_eq!(project.run("done")["answer"], "42");
}

#[test]
fn a_described_tool_still_asks_about_a_strangers_argument() {
    let project = database(CONFIG);
    project.write("plan.py", "db.drop_table(name=str(db.list_tables()))");
    let mut pty = Pty::start(project.command(&["run", "--plan", "plan.py"]));
    pty.sees(MENU).types("d\n").sees("A choice alone is for db.list_tables").sees(ANSWER).types("reads\n");
    pty.sees("Saved").sees(MENU).types("d\n").sees(ANSWER).types("changes\n").sees("Saved");
    pty.sees("[untrusted-argument]").sees(MENU).types("r\n").sees("No call with an effect was sent").exits(4);
}

#[test]
fn a_config_that_cannot_be_written_leaves_the_question_open() {
    let project = database(CONFIG);
    project.write("plan.py", "db.list_tables()");
    std::fs::set_permissions(project.path("bactrian.toml"), PermissionsExt::from_mode(0o444)).unwrap();
    let mut pty = Pty::start(project.command(&["run", "--plan", "plan.py"]));
    pty.sees(MENU).types("d\n").sees(ANSWER).types("reads\n").sees("read-only");
    pty.sees(MENU).types("l\n").sees("bactrian pin --describe db.list_tables=CHOICE").exits(3);
}

#[test]
fn the_tools_that_read_resources_can_be_described() {
    let project = Project::empty();
    let discover = |request: &Request| {
        let result = json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}, "resources": {}}, "resultType": "complete", "ttlMs": 0, "cacheScope": "private"});
        let id = &request.body_json::<Value>().unwrap()["id"];
        ResponseTemplate::new(200).set_body_json(json!({"jsonrpc": "2.0", "id": id, "result": result}))
    };
    project.office.mount(Mock::given(body_partial_json(json!({"method": "server/discover"}))).respond_with(discover));
    project.write_config(CONFIG);
    project.json(&["pin", "--yes", "--describe", "db.list_resources=reads"], "done");
    assert_has(&text(&project), &["[servers.db.tools.\"resources/list\"]\neffect = \"read\""]);
    let refused = project.json(&["pin", "--yes", "--describe", "db.list_resources=reads"], "invalid");
    assert_has(error(&refused), &["has a contract already", "db.read_resource"]);
}
