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
fn wrong_inputs_are_invalid() {
    let project = Project::with_plan(PLAN);
    let cases: [(&[&str], &str); 6] = [
        (&["--plan", "plan.py", "--input", "amount=1"], "the input `iban`"),
        (&["--plan", "plan.py", "--input", "amonut=1"], "it takes `amount`, `iban`"),
        (&["--plan", "plan.py", "--input", "amount"], "`=`"),
        (&["--plan", "plan.py", "--input-file", "iban=nowhere"], "cannot read the input nowhere"),
        (&["Pay", "--input", "amount=1"], "`message = Input()`"),
        (&["--input-file", "iban=plan.py"], "there is no --plan"),
    ];
    for (words, expected) in cases {
        assert_has(error(&project.json(&[&["run"], words].concat(), "invalid")), &[expected]);
    }
    assert!(project.office.amounts().is_empty());
}
