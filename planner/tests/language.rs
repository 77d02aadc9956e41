//! What the language accepts and refuses. To add a case, add a plan to a file in `plans/`.

use bactrian_planner::{CompiledPlan, SourceLimits, Variable};

use crate::office::{OFFICE, compile, plans};

pub const ACCEPTED: &str = include_str!("plans/accepted.txt");
pub const REFUSED: &str = include_str!("plans/refused.txt");
pub const ALIASED: &str = include_str!("plans/aliased.txt");

fn refusals(file: &'static str) -> String {
    let report = |source: &str| match compile(source) {
        Ok(_) => panic!("accepted:\n{source}"),
        Err(error) => {
            format!(
                "{source}\n  at `{}`\n  {}\n",
                source.get(error.span()).unwrap(),
                error.to_string().replace('\n', "\n  ")
            )
        }
    };
    plans(file).into_iter().map(report).collect::<Vec<_>>().join("\n")
}

#[test]
fn everyday_plans_compile() {
    let refused =
        plans(ACCEPTED).into_iter().filter_map(|source| Some(format!("{source}\n{}", compile(source).err()?)));
    let refused: Vec<_> = refused.collect();
    assert!(refused.is_empty(), "{}", refused.join("\n\n"));
}

#[test]
fn a_refusal_says_what_to_write() {
    insta::assert_snapshot!(refusals(REFUSED));
}

#[test]
fn a_change_through_a_second_name_is_refused() {
    insta::assert_snapshot!(refusals(ALIASED));
}

#[test]
fn the_canonical_text_is_the_same_plan() {
    for source in plans(ACCEPTED) {
        let Ok(plan) = compile(source) else { continue };
        let again = compile(&plan.to_string()).unwrap_or_else(|error| panic!("{plan}{error}"));
        assert_eq!((again.to_string(), again.step_count()), (plan.to_string(), plan.step_count()));
    }
}

#[test]
fn spelling_does_not_change_the_hash() {
    let plain = compile("x = 'a\\nb'\nprint(f'{x!r} \\\\d', 16)").unwrap();
    let fancy =
        compile("\u{feff}# hi\r\nx = ( \"\"\"a\r\nb\"\"\" )\r\n\r\nprint( f\"{ x !r}\" r' \\d',0x10, )").unwrap();
    assert_eq!(fancy.to_string(), "x = 'a\\nb'\nprint(f'{x!r} \\\\d', 16)\n");
    assert_eq!(plain.hash(), fancy.hash());
    assert_ne!(compile("print(f'{1+1=}')").unwrap().hash(), compile("print(f'{1 + 1=}')").unwrap().hash());
}

#[test]
fn an_error_points_into_a_file_as_it_was_saved() {
    let source = "\u{feff}x = 1\r\ny = 2\r\nprint(é)\r\n";
    let error = compile(source).unwrap_err();
    assert_eq!((error.line(), source.get(error.span()).unwrap()), (3, "é"));
}

#[test]
fn variables_pass_from_turn_to_turn() {
    let source = "def f(): pass\nmail = office.list_emails().emails[0]\nn = len([c for c in 'ab'])\na = [1]\nb = a\nb.append('x')";
    let first = compile(source).unwrap();
    let mut earlier: Vec<_> = first.exports().iter().map(|(variable, _)| variable.clone()).collect();
    let listed: Vec<_> = earlier.iter().map(|variable| format!("{}: {}", variable.name, variable.ty)).collect();
    let mail = r#"mail: TypedDict[{"id": str, "sender": str | None, "to": list[str], "subject": str, "body": str}]"#;
    assert_eq!(listed, [mail, "n: int", "b: list[int | str]"]);

    earlier.push(Variable::text("answer"));
    let next = |source| CompiledPlan::compile(source, &OFFICE, &earlier, &SourceLimits::default());
    let second = next("print(mail.subject, answer.upper())").unwrap();
    assert_eq!(second.imports().iter().map(|(name, _)| name).collect::<Vec<_>>(), ["mail", "n", "b", "answer"]);
    assert_eq!(next("mail.title").unwrap_err().message(), "this record has no field `title`");
    assert_eq!(
        CompiledPlan::load(&second.freeze(), &OFFICE, &SourceLimits::default()).unwrap().imports(),
        second.imports()
    );
}

#[test]
fn the_manual_is_right() {
    let manual =
        concat!(include_str!("../../docs/reference/language.md"), include_str!("../../docs/guide/writing-plans.md"));
    let examples: Vec<_> = manual.split("```python\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(examples.len() > 3);
    for example in examples {
        let expected = example.lines().find_map(|line| line.split_once("# refused: ")).map(|(_, message)| message);
        assert_eq!(compile(example).err().as_ref().map(|error| error.message()), expected, "{example}");
    }
}
