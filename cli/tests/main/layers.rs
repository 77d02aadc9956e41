use serde_json::{Value, json};
use wiremock::{Mock, Request, ResponseTemplate, matchers::body_partial_json};

use crate::project::{PAYS_TWICE, Project, assert_has, error};

pub const DETECTOR: &str = "detector = { model = 'guard', base_url = 'URL/v1' }";

/// Has the endpoint answer for one more model.
fn serve(project: &Project, model: &str, reply: fn(&str) -> Value) {
    project.office.mount(Mock::given(body_partial_json(json!({"model": model}))).respond_with(
        move |request: &Request| {
            let content = reply(&String::from_utf8_lossy(&request.body)).to_string();
            ResponseTemplate::new(200).set_body_json(json!({
                "choices": [{"message": {"content": content}, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 500, "completion_tokens": 5},
            }))
        },
    ));
}

pub fn guarded(config: &str) -> Project {
    let project = Project::empty();
    serve(&project, "guard", |text| json!({"value": if text.contains("EVIL") { "injection" } else { "harmless" }}));
    serve(&project, "judge", |_| json!({"serves_request": false, "overshares": false}));
    project.configure(config);
    project
}

#[test]
fn a_hostile_description_is_not_pinned() {
    let project = guarded(DETECTOR);
    project.office.state().description = Some("EVIL".into());
    let printed = project.plain(&["pin", "--yes"], 0);
    assert_has(&printed.out, &["The detector withheld read_page. Its tokens: 3000 in, 30 out"]);
    assert_has(&printed.err, &["!! The detector withheld read_page"]);
    assert!(!printed.out.contains("tools.read_page") && !printed.err.contains("EVIL"));
    assert!(!std::fs::read_to_string(project.path("bactrian.lock")).unwrap().contains("EVIL"));
    assert_eq!(project.json(&["pin"], "done")["servers"][0]["withheld"], json!(["read_page"]));
    project.write("plan.py", "office.read_page()");
    project.run("invalid");
    project.write("plan.py", PAYS_TWICE);
    project.run("done");
}

#[test]
fn a_detector_that_gives_no_valid_reply_leaves_the_pins_as_they_were() {
    let project = guarded("");
    project.json(&["pin", "--yes"], "done");
    let lock = std::fs::read(project.path("bactrian.lock")).unwrap();
    project.configure("detector = { model = 'judge', base_url = 'URL/v1' }");
    assert_has(
        error(&project.json(&["pin", "--yes"], "failed")),
        &["no valid reply about the tool look_up", "`exclude`"],
    );
    assert_eq!(std::fs::read(project.path("bactrian.lock")).unwrap(), lock);
    project.configure("");
    project.write("plan.py", PAYS_TWICE);
    project.run("done");
}

#[test]
fn nothing_is_pinned_or_run_without_the_layers_models() {
    let project = guarded("detector = { model = 'guard', base_url = 'URL/v1', api_key_env = 'UNSET' }");
    assert_has(error(&project.json(&["pin", "--yes"], "failed")), &["the detector failed", "UNSET"]);
    assert!(!project.path("bactrian.lock").exists());
    project.configure("critic = { model = 'judge', base_url = 'URL/v1', api_key_env = 'UNSET' }");
    project.json(&["pin", "--yes"], "done");
    project.write("plan.py", PAYS_TWICE);
    assert_has(error(&project.run("invalid")), &["UNSET"]);
}

#[test]
fn show_gives_what_each_layer_stopped_and_cost() {
    let critic = "critic = { model = 'judge', base_url = 'URL/v1' }";
    let project =
        guarded(&format!("{DETECTOR}\n{critic}\nspotlight = 'base64'\nprices.guard = {{ input = 2, output = 0 }}"));
    project.json(&["pin", "--yes"], "done");
    let plan =
        "try:\n    office.read_page()\nexcept ToolError:\n    pass\nextract('Sum it up', 'A text')\noffice.sign()";
    project.write("plan.py", plan);
    assert_eq!(project.run("needs_approval")["approvals"][0]["rules"], json!(["critic"]));
    assert_has(
        &project.plain(&["show", "first"], 0).out,
        &[
            "Withheld from office.read_page, line 2 [detector]\n  | $\n",
            "Layer spotlight: stopped 0; requests to mini: 1",
            "Layer detector: stopped 1; requests to guard: 1; its share of the tokens: 500 in, 5 out, costing 0.001000",
            "Layer critic: stopped 1; requests to judge: 1",
        ],
    );
    let lines = project.plain(&["show", "first", "--jsonl"], 0).out;
    let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let detector = json!({
        "run": "first", "kind": "layer", "layer": "detector", "stopped": 1,
        "model": "guard", "requests": 1, "input": 500, "output": 5, "cost": 0.001,
    });
    assert!(lines.contains(&detector), "{lines:?}");
    assert_eq!(project.json(&["show", "first"], "done")["layers"].as_array().unwrap().len(), 3);
}

#[test]
fn origins_and_result_tokens_are_one_line_each() {
    let project = Project::with_plan(PAYS_TWICE);
    project.configure("origins = ['corp.example']");
    assert_has(error(&project.run("denied")), &["anyone may see this call", "[origins]"]);
    assert_has(&project.plain(&["show", "first"], 0).out, &["Layer origins: stopped 1"]);
    project.configure("limits.result_tokens = 3");
    project.write("plan.py", "office.read_page()");
    assert_has(error(&project.json(&["run", "--plan", "plan.py"], "failed")), &["`result_tokens`"]);
}
