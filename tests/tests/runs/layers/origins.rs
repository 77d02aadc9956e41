use bactrian::journal::Layer;
use bactrian::{Status, Tool, ToolSpec};
use serde_json::json;

use super::audited;
use crate::desk::{Desk, execute};

#[tokio::test(start_paused = true)]
async fn only_what_is_known_to_be_within_the_origins_is_reached() {
    let desk = Desk::default();
    let builder = desk.builder().user("me@home.example").origins(["firm.example", "*.docs.example"]);
    let builder = builder.group("team", ["ann@firm.example"]).group("all", ["ann@firm.example", "eve@far.example"]);
    let agent = builder.group("list@far.example", ["ann@firm.example"]).build().unwrap();
    let cases = [
        ("send('Ann <ANN@FIRM.example>', 'Hi')", true),
        ("send('me@home.example', 'Hi')", true),
        ("send('team', 'Hi')", true),
        ("browse('https://firm.example:8443/a')", true),
        ("browse('https://api.docs.example')", true),
        ("archive('a')", true),
        ("send('eve@far.example', 'Hi')", false),
        ("send('you@home.example', 'Hi')", false),
        ("send('ann@firm.example, eve@far.example', 'Hi')", false),
        ("send('ann@sub.firm.example', 'Hi')", false),
        ("send('all', 'Hi')", false),
        ("send('list@far.example', 'Hi')", false),
        ("browse('https://docs.example')", false),
        ("browse('https://notdocs.example')", false),
        ("browse('https://firm.example@far.example')", false),
        ("browse('https://firm.example.far.example')", false),
        // These would only ask, were there no origins.
        ("send(post().address, 'Hi')", false),
        ("browse(post().address)", false),
        // Where these lead is not known.
        ("send('eve', 'Hi')", false),
        ("send('a@b@firm.example', 'Hi')", false),
        ("browse('gopher://firm.example')", false),
    ];
    for (source, is_within) in cases {
        desk.state().calls.clear();
        let outcome = execute(&agent, source).await;
        assert_eq!(outcome.status(), if is_within { Status::Done } else { Status::Denied }, "{source}: {outcome}");
        assert_eq!(desk.calls().iter().any(|call| call != "post"), is_within, "{source}");
        assert_eq!(audited(&agent, &outcome, Layer::Origins)[0], u64::from(!is_within), "{source}");
        let report = agent.load(source).unwrap().check();
        let risks = report.calls.iter().flat_map(|call| &call.risks);
        assert_eq!(risks.filter(|risk| risk.rule == "origins").count(), usize::from(!is_within), "{source}");
        let is_sure = !is_within && !source.contains("post()");
        assert_eq!(report.calls.iter().any(|call| call.always_denied), is_sure, "{source}");
    }
}

#[test]
fn the_check_says_that_a_call_is_denied_only_if_every_run_denies_it() {
    let contract = "effect = 'write'\naudience = ['args.to']\nwhen = [{ args.draft = 'yes', audience = [] }]";
    let schema = json!({ "type": "object", "properties": { "to": {}, "draft": {} } });
    let mail = Tool::from_spec(ToolSpec::new("mail", "", schema), Desk::default());
    let tools = [mail.contract(toml::from_str(contract).unwrap())];
    let agent = Desk::default().builder().tools(tools).origins(["firm.example"]).build().unwrap();
    let check = |source: &str| agent.load(source).unwrap().check();
    let report = check("send('eve@far.example', pin())").to_string();
    assert!(report.contains("send is always denied\n  origins\n") && !report.contains("private-data"), "{report}");
    for (source, expected) in [
        ("mail(to='eve@far.example', draft='no')", true),
        ("mail(to='eve@far.example', draft='yes')", false),
        ("mail(to='eve@far.example', draft=post().text)", false),
        ("def greet(to):\n    send(to, 'Hi')\ngreet('ann@firm.example')\ngreet('eve@far.example')", false),
        ("for to in ['eve@far.example', 'ann@firm.example']:\n    send(to, 'Hi')", false),
    ] {
        assert_eq!(check(source).calls.iter().any(|call| call.always_denied), expected, "{source}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_empty_list_reaches_nobody_and_a_bad_one_is_refused() {
    let agent = Desk::default().builder().origins([""; 0]).build().unwrap();
    assert_eq!(execute(&agent, "send('ann@firm.example', 'Hi')").await.status(), Status::Denied);
    for bad in ["*", "", "https://firm.example", "*@firm.example"] {
        let error = Desk::default().builder().origins([bad]).build().err().unwrap();
        assert!(error.to_string().contains("`origins`"), "{error}");
    }
}
