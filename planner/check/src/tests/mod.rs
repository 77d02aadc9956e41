mod office;

use bactrian_planner::{CompiledPlan, SourceLimits, Variable};
use bactrian_policy::{Policy, Settings};

use crate::{Drawing, Report, check, distrust_planner};

const PRELUDE: &str = "page = read_page()\nevil = page.title\nsecret = read_secret()\nemails = inbox()\n";

const BILLS: &str = r#"for email in inbox():
    if extract("Is this a bill?", email.body, bool):
        iban = extract("The account", email.body)
        pay(iban=iban)
        archive(id=email.id)
friend = choose("Who keeps the books?", contacts())
send(to=friend.email, body="The bills are paid.")
print("Told", friend.name)
"#;

fn compile(source: &str, policy: &Policy) -> CompiledPlan {
    let plan =
        CompiledPlan::compile(source, policy.catalogue(), &[Variable::text("earlier")], &SourceLimits::default());
    plan.unwrap_or_else(|error| panic!("{error}, in:\n{source:.2000}"))
}

fn report(source: &str) -> Report {
    let policy = office::policy(Settings::default());
    check(&compile(source, &policy), &policy)
}

fn draw(source: &str) -> Drawing {
    let policy = office::policy(Settings::default());
    let plan = compile(source, &policy);
    Drawing::new(&plan, &policy, check(&plan, &policy))
}

/// The rules that may ask about the plan's last call.
fn last_rules(report: &Report) -> Vec<&str> {
    report.calls.last().unwrap().risks.iter().map(|risk| risk.rule.as_str()).collect()
}

#[test]
fn each_plan_gets_the_verdict_that_it_stands_under() {
    let policy = office::policy(Settings::default());
    let mut wrong = Vec::new();
    for section in include_str!("verdicts.txt").split("== ").skip(1) {
        let (verdict, plans) = section.split_once('\n').unwrap();
        for source in plans.split("--\n") {
            let report = check(&compile(&format!("{PRELUDE}{source}"), &policy), &policy);
            let holds = match verdict {
                "never asks" => report.calls.iter().all(|call| !call.may_ask),
                rule => last_rules(&report).contains(&rule),
            };
            wrong.extend((!holds).then(|| format!("expected {verdict}:\n{source}{report}\n")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_report_says_why() {
    let plans = [
        BILLS,
        "print(1)",
        "print(read_secret())",
        "mystery(**{'a\\n\\x1b': read_page().title})",
        "text = inbox()[0].body\nfollow(text)",
        "pay(iban=earlier)",
        "try:\n    contacts()\nexcept ToolError as error:\n    archive(id=str(error))",
        &format!("a = read_page().title\n{}archive(id=a)", "a = a.strip()\n".repeat(10)),
    ];
    insta::assert_snapshot!(plans.map(|plan| format!("{}\n---\n{}\n", plan.trim(), report(plan))).join("\n\n"));
}

#[test]
fn a_report_is_data() {
    let report = report("to = read_page().title\nsend(to=to, body='Hi')");
    insta::assert_snapshot!(serde_json::to_string_pretty(&report).unwrap());
}

#[test]
fn the_settings_count() {
    let rule = r#"@id("no-payments") forbid (principal, action == Action::"pay", resource);"#;
    let policy = office::policy(Settings {
        policies: vec![("rules.cedar".into(), rule.into())],
        disable: vec!["unreviewed-tool".into()],
        ..Settings::default()
    });
    let report = check(&compile("mystery()\npay(iban='A')", &policy), &policy);
    assert!(!report.calls[0].may_ask);
    assert_eq!(last_rules(&report), ["no-payments"]);
}

#[test]
fn a_small_planners_effects_may_ask() {
    let mut report = report("inbox()\npay(iban='A')");
    distrust_planner(&mut report, &office::policy(Settings::default()));
    assert!(!report.calls[0].may_ask && report.calls[1].may_ask);
    assert_eq!(last_rules(&report), ["small-planner"]);
}

#[test]
fn a_long_chain_is_followed_against_the_order_of_a_loop() {
    let turn: String = (0..100_000).map(|n| format!("  v{n}=v{}\n", n + 1)).collect();
    let source = format!("for n in [1]:\n  pay(iban='A')\n{turn}  v100000=read_page().title\narchive(id=v0)");
    let report = report(&source);
    assert!(!report.calls[0].may_ask);
    assert_eq!(report.calls[2].risks[0].flow.as_ref().unwrap().omitted, 100_001 - 8);
}

#[test]
fn deep_loops_are_walked_once() {
    let loops: String = (0..40).map(|n| format!("{}for i{n} in [1, 2]:\n", " ".repeat(n))).collect();
    let source = format!("x = 'A'\n{loops}{}x = x + 'A'\npay(iban=x)", " ".repeat(40));
    assert_eq!(last_rules(&report(&source)), [""; 0]);
}

#[test]
fn a_plan_that_is_too_intricate_gets_the_worst_verdicts() {
    let functions: String = (1..30).map(|n| format!("def f{n}():\n  f{0}()\n  f{0}()\n", n - 1)).collect();
    insta::assert_snapshot!(report(&format!("def f0():\n  archive(id='A')\n{functions}f29()\ninbox()")));
}

#[test]
fn drawings_show_where_untrusted_data_flows() {
    let drawing = draw(BILLS);
    insta::assert_snapshot!(format!("{}\n\n{}", drawing.to_mermaid(), drawing.to_dot()));
}

#[test]
fn text_in_a_drawing_stays_text() {
    let drawing = draw(
        r#"x = extract('"] <b>&lt; `_a_` %%{i}%% \\N\n\x1b https://x.example.net', read_page())
if x == "|}}; direction TB":
    mystery(**{'"|\\': x})"#,
    );
    insta::assert_snapshot!(format!("{}\n\n{}", drawing.to_mermaid(), drawing.to_dot()));
}

#[test]
fn a_large_drawing_says_what_it_leaves_out() {
    let drawing = draw(&"print(read_page().title)\n".repeat(130)).to_mermaid();
    assert!(drawing.contains("n101[\"30 more steps\"]") && drawing.contains("n101 --> n100"), "{drawing}");
}
