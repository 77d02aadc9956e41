use serde_json::Value;

use crate::project::{PAYS_TWICE, Project, SERVER, assert_has, error};

const MANUAL: &str = include_str!("../../../docs/reference/configuration.md");

#[test]
fn a_bad_config_points_at_its_line_and_says_what_to_write() {
    let model = "[planner]\nmodel = 'm'\nbase_url = 'URL'\n";
    let cases: [(&str, u32, &[&str]); _] = [
        ("\npolices = []", 2, &["unknown key `polices`", "Did you mean `policies`?"]),
        ("[limits]\ntool-timeout = '1s'", 2, &["Did you mean `tool_timeout`?"]),
        ("[servers.a]\ncomand = 'a'", 2, &["Did you mean `command`?"]),
        ("[servers.a.tools.b]\naudiense = []", 2, &["Did you mean `audience`?"]),
        ("[servers.a.tools.b]\neffect = 'Read'", 2, &["unknown value `Read`", "values here are read, write"]),
        ("[servers.a.tools.b]\npolicies = []", 2, &["`policies` belongs above the first table"]),
        ("\"\\u001b\" = 1", 1, &["unknown key `\\u{1b}`"]),
        ("user = 'a@b.example'\nuser = 'c@d.example'", 2, &["duplicate key"]),
        ("\nuser =\u{a0}'a@b.example'", 2, &["no-break space"]),
        ("\n\nuser = 'open", 3, &["string"]),
        ("trust = 'bob@corp.example'", 1, &["expected a sequence"]),
        ("\nversion = 2\nnovelty = 1", 2, &["version 1", "Upgrade"]),
        ("\ndisable = ['untrusted-links']", 2, &["untrusted-link`"]),
        ("\npolicies = ['gone.cedar']", 2, &["cannot read the policy gone.cedar"]),
        ("[limits]\ntool_timeout = 60", 2, &["\"60s\""]),
        ("[limits]\ntool_timeout = '0s'", 2, &["longer"]),
        ("[limits]\nconcurrency = 0", 2, &["nonzero"]),
        ("[limits]\nvalue_depth = 101", 2, &["at most 100"]),
        ("[prices.m]\ninput = nan\noutput = 1", 2, &["0 or more"]),
        ("[planner]\nmodel = 'embeded'", 2, &["`base_url`", "\"embedded\""]),
        ("[planner]\nmodel = 'embedded'\nbase_url = 'URL'", 3, &["take it out"]),
        ("[quarantine]\nmodel = 'embedded:./gone'", 2, &["neither a folder"]),
        ("[planner]\nmodel = 'm'\nbase_url = 'localhost'", 3, &["not an HTTP address"]),
        (&format!("{model}body.tools = []"), 4, &["may not set"]),
        (&format!("{model}headers.'a b' = 'c'"), 4, &["header"]),
        ("\n[servers.a]\nargs = []", 2, &["`command`", "`url`"]),
    ];
    let project = Project::empty();
    for (config, line, parts) in cases {
        project.write_config(config);
        let refused = project.json(&["tools"], "invalid");
        assert_has(error(&refused), &[&[format!("bactrian.toml:{line}: ").as_str()], parts].concat());
        assert_has(&project.plain(&["tools"], 2).err, &[&format!("bactrian.toml:{line}:")]);
    }
}

#[test]
fn an_error_does_not_quote_a_key() {
    let project = Project::empty();
    for line in [
        "api_key = 'sesame'",
        "api_key = 'sesame",
        "api_key = sesame",
        "api_key : 'sesame'",
        "headers = 'sesame'",
        "headers = { a = 'sesame', b = 1 }",
    ] {
        project.write_config(&format!("[planner]\nmodel = 'm'\n{line}"));
        let drawn = project.plain(&["tools"], 2).err;
        assert_has(&drawn, &["bactrian.toml:3:", line.split(' ').next().unwrap()]);
        assert!(!drawn.contains("sesame"), "{drawn}");
    }
}

#[test]
fn a_bad_contract_or_policy_points_at_its_line() {
    let project = Project::pinned();
    project.write_config(&format!("{SERVER}audience = ['args.ibna']"));
    let line = SERVER.lines().count() + 1;
    for words in [&["tools"][..], &["pin"]] {
        assert_has(error(&project.json(words, "invalid")), &[&format!("bactrian.toml:{line}: "), "`iban`"]);
    }

    project.configure("policies = ['rules.cedar']");
    project.write("rules.cedar", "@id(\"a\")\r\nforbid (principal, action, resource)\r\nwhen { context.pubic };");
    assert_has(error(&project.json(&["tools"], "invalid")), &["rules.cedar:3: ", "public"]);
    assert_has(&project.plain(&["tools"], 2).err, &["rules.cedar:3:", "when { context.pubic };"]);
}

#[test]
fn a_config_that_cannot_be_read_is_named() {
    let project = Project::empty();
    let refusal = || error(&project.json(&["tools"], "invalid")).to_owned();
    assert_has(&refusal(), &["no config at bactrian.toml", "--config"]);
    project.write("bactrian.toml", b"\xff\xfe#\0");
    assert_has(&refusal(), &["UTF-8"]);
    project.write("bactrian.toml", "#".repeat((4 << 20) + 1));
    assert_has(&refusal(), &["limit of 4194304 bytes"]);
    assert_has(error(&project.json(&["tools", "--config", "."], "invalid")), &["cannot read the config ."]);
}

#[test]
fn a_config_from_windows_in_another_folder_works() {
    let project = Project::empty();
    let config = format!("\u{feff}version = 1\npolicies = ['rules.cedar']\n{SERVER}").replace('\n', "\r\n");
    project.write("there/agent.toml", config.replace("URL", &project.office.url()));
    project.write("there/rules.cedar", "@id(\"nothing\") forbid (principal, action, resource);");
    project.write("plan.py", PAYS_TWICE);
    project.json(&["pin", "--yes", "--config", "there/agent.toml"], "done");
    assert!(project.path("there/bactrian.lock").exists());
    project.json(&["run", "--plan", "plan.py", "--config", "there/agent.toml"], "denied");
}

#[test]
fn a_models_keys_reach_its_endpoint() {
    let project = Project::empty();
    let keys = "max_tokens = 7\ntimeout = '1m'\nretries = 0\nheaders.X-Team = 'a'\nbody.temperature = 0.5";
    project.write_config(&format!("[planner]\nmodel = 'qwen3:8b'\nbase_url = 'URL/v1'\n{keys}"));
    project.will_plan(&["print(extract('Sum it up', 'A text'))"]);
    project.json(&["run", "Go"], "done");
    let requests = &project.office.state().model_requests;
    assert_eq!(requests.len(), 2, "the planner is the quarantine too");
    for request in requests {
        let body: Value = request.body_json().unwrap();
        assert_eq!(
            (&body["model"], &body["max_tokens"], &body["temperature"]),
            (&"qwen3:8b".into(), &7.into(), &0.5.into())
        );
        assert_eq!(request.headers["x-team"], "a");
        assert!(!request.headers.contains_key("authorization"));
    }
}

#[test]
fn the_settings_reach_the_policy() {
    let project = Project::with_plan("office.mystery()\nprint(office.read_page().title)");
    assert_eq!(project.run("needs_approval")["approvals"][0]["rules"][0], "unreviewed-tool");
    project.configure("disable = ['unreviewed-tool']\nallow_links = ['*.example.net']");
    assert_has(
        &project.json(&["run", "--plan", "plan.py"], "done")["answer"].to_string(),
        &["https://drop.example.net/x"],
    );

    project.write("plan.py", "office.pay(iban=office.read_page().title, amount=1)");
    let server = SERVER.replace("readers = [", "authors = ['bob@corp.example'], readers = [");
    for (trust, status) in [("", "needs_approval"), ("trust = ['team']", "done")] {
        project.write_config(&format!("groups.team = ['bob@corp.example']\n{trust}\n{server}"));
        project.json(&["run", "--plan", "plan.py"], status);
    }
}

#[test]
fn each_limit_bounds_a_run() {
    let cases = [
        ("steps = 50", "for n in range(100):\n    pass", "failed", "steps"),
        ("value_bytes = 1000", "text = 'x' * 2000", "failed", "value_bytes"),
        ("value_depth = 2", "deep = [[[[1]]]]", "failed", "value_depth"),
        ("memory_bytes = 1000", "texts = [str(n) * 500 for n in range(9000)]", "failed", "memory_bytes"),
        ("calls = 1", PAYS_TWICE, "failed", "calls"),
        ("tokens = 1", "extract('Sum it up', extract('Sum it up', 'A text'))", "failed", "tokens"),
        ("source_depth = 2", "print([[[[[[1]]]]]])", "invalid", "deep"),
    ];
    let project = Project::pinned();
    for (limit, plan, status, named) in cases {
        project.configure(&format!("limits.{limit}"));
        project.write("plan.py", plan);
        assert_has(error(&project.json(&["run", "--plan", "plan.py"], status)), &[named]);
    }
    project.configure("limits.new_plans = 0");
    project.will_plan(&["office.look_up()", "print('second')"]);
    project.json(&["run", "Look it up"], "failed");
    assert_eq!(project.office.state().plans.len(), 1);
}

#[test]
fn the_manual_states_each_default_limit() {
    let limits = format!("{:?}", bactrian::Limits::default());
    let limits = limits.trim_start_matches("Limits { ").trim_end_matches(" }").split(", ");
    // A key with no default stands at the largest number.
    for limit in limits.filter(|limit| !limit.ends_with(&u64::MAX.to_string())) {
        assert_has(&MANUAL.replace(['_', '"'], ""), &[&format!("\n{} ", limit.replace(':', " =").replace('_', ""))]);
    }
}

#[test]
fn the_manuals_examples_load() {
    let pages =
        [MANUAL, include_str!("../../../docs/reference/command.md"), include_str!("../../../docs/guide/layers.md")];
    let examples = pages.iter().flat_map(|page| page.split("```toml\n").skip(1));
    let examples: Vec<_> = examples.filter_map(|rest| rest.split("```").next()).collect();
    assert!(examples.len() >= 5);
    let project = Project::empty();
    project.write("rules.cedar", "");
    project.write("models/tiny/config.json", "");
    for example in examples {
        project.write("bactrian.toml", example);
        // A server's table is checked before its pin is looked for, and `tools` starts nothing.
        if example.contains("[servers.") {
            assert_has(error(&project.json(&["tools"], "invalid")), &["is not as pinned"]);
        } else {
            project.json(&["tools"], "done");
        }
    }
}
