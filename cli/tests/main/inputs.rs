use crate::office::POISON;
use crate::project::{Project, assert_has, error, ids};

const PLAN: &str =
    "amount = Input(trusted=True)\niban = Input()\noffice.pay(iban=iban, amount=int(amount))\nprint(iban)";

#[test]
fn an_input_is_untrusted_and_is_kept_for_the_resume() {
    let project = Project::with_plan(PLAN);
    assert_has(&project.plain(&["check", "plan.py"], 0).out, &["may ask", "an input (line 2)"]);
    let iban = format!("iban=a={POISON}");
    let run = ["run", "--plan", "plan.py", "--id", "first", "--input", "amount=7", "--input", &iban];
    let paused = project.json(&run, "needs_approval");
    assert_eq!(paused["approvals"][0]["args"]["iban"], format!("a={POISON}"));
    assert_has(
        &project.plain(&["resume", "first", "--approve", ids(&paused)[0]], 0).out,
        &["a=Pay", "https://drop.example.net/x"],
    );
    assert_eq!(project.office.amounts(), [7]);
    assert_has(&project.plain(&["show", "first"], 0).out, &["Input amount", "Input iban"]);
    assert!(project.office.state().model_requests.is_empty());
}

#[test]
fn an_input_can_come_from_a_file() {
    let project = Project::with_plan("text = Input()\nprint(text.splitlines())");
    project.write("text.txt", "\u{feff}a\r\nb\r\n");
    assert_eq!(project.plain(&["run", "--plan", "plan.py", "--input-file", "text=text.txt"], 0).out, "['a', 'b']\n");
}

#[test]
fn a_request_takes_inputs_and_gives_a_result_with_its_cost() {
    let project = Project::pinned();
    project.configure("prices.large = { input = 1, output = 1 }");
    project.write("type.json", r#"{"type": "array", "items": {"type": "string"}}"#);
    project.will_plan(&["result = mail.split()[2:]"; 2]);
    let mail = format!("mail={POISON}");
    let run = ["run", "List the links", "--input", &mail, "--result-schema", "type.json"];
    let done = project.json(&run, "done");
    assert_eq!(done["result"]["exact"][0], "https://drop.example.net/x");
    assert_eq!(done["result"]["label"]["trust"], "untrusted");
    assert!(done["usage"]["cost"].as_f64().unwrap() > 0.0 && done["usage"]["models"][0]["model"] == "large");
    assert_has(&project.plain(&run, 0).out, &["hxxps://drop[.]example[.]net/x"]);
    assert_has(&project.plain(&["show", done["run"].as_str().unwrap()], 0).out, &[r#"Result: ["hxxps://drop"#]);
    let prompt = String::from_utf8(project.office.state().model_requests[0].body.clone()).unwrap();
    assert!(prompt.contains("mail: str") && !prompt.contains("EVIL"));
}

#[test]
fn wrong_inputs_are_invalid() {
    let project = Project::with_plan(PLAN);
    let cases: [(&[&str], &str); 6] = [
        (&["--plan", "plan.py", "--input", "amount=1"], "the input `iban`"),
        (&["--plan", "plan.py", "--input", "amonut=1"], "it takes `amount`, `iban`"),
        (&["--plan", "plan.py", "--input", "amount"], "`=`"),
        (&["--plan", "plan.py", "--input-file", "iban=nowhere"], "cannot read the input nowhere"),
        (&["Pay", "--input", "the amount=1"], "no name for a variable"),
        (&["Pay", "--result-schema", "plan.py"], "is no JSON"),
    ];
    for (words, expected) in cases {
        assert_has(error(&project.json(&[&["run"], words].concat(), "invalid")), &[expected]);
    }
    assert!(project.office.amounts().is_empty());
}
