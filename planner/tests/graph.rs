//! The compiled graph, and the frozen file.

use bactrian_graph::{Mutation, Op, Plan, Step, StepId};
use bactrian_planner::{CompiledPlan, SourceLimits};
use bactrian_policy::Catalogue;
use serde_json::json;

use crate::language::ACCEPTED;
use crate::office::{OFFICE, compile, plans};

/// Every step, in the order of making.
fn steps(plan: &CompiledPlan) -> Vec<StepId> {
    let (mut all, mut pending) = (vec![], vec![plan.root()]);
    while let Some(id) = pending.pop() {
        all.push(id);
        pending.extend(plan.step(id).children());
        if let Step::Invoke { scope, .. } = plan.step(id)
            && !all.contains(scope)
            && !pending.contains(scope)
        {
            pending.push(*scope);
        }
    }
    all.sort();
    all
}

fn pick<T>(source: &str, part: impl Fn(&Step) -> Option<T>) -> Vec<T> {
    let plan = compile(source).unwrap();
    steps(&plan).into_iter().filter_map(|id| part(plan.step(id))).collect()
}

#[test]
fn no_step_has_two_places_and_each_call_has_one() {
    for source in plans(ACCEPTED) {
        let Ok(plan) = compile(source) else { continue };
        let placed = steps(&plan);
        assert!(placed.is_sorted_by(|a, b| a < b), "{source}");
        // The compiler leaves behind the steps by which it asked for a value's class.
        let mut unplaced = (0..plan.step_count() as u32).map(StepId).filter(|id| !placed.contains(id));
        assert!(!unplaced.any(|id| matches!(plan.step(id), Step::Call { .. } | Step::Extract { .. })), "{source}");
    }
}

#[test]
fn a_graph_is_the_same_after_a_trip_through_json() {
    for source in plans(ACCEPTED) {
        let plan = compile(source).unwrap();
        let json = serde_json::to_string(plan.as_unverified()).unwrap();
        let again = Plan::verify(serde_json::from_str(&json).unwrap(), 1_000_000).unwrap();
        assert_eq!(again.as_unverified(), plan.as_unverified());
        assert_eq!(again.footprint(again.root()), plan.footprint(plan.root()));
    }
}

#[test]
fn a_use_leads_back_to_its_definitions() {
    let lines_of_last_use = |source: &str| {
        let plan = compile(source).unwrap();
        let is_use = |id: &StepId| matches!(plan.step(*id), Step::Load(var) if plan.variable_name(*var) == "x");
        let last = steps(&plan).into_iter().rfind(is_use).unwrap();
        plan.definitions(last).into_iter().map(|id| plan.line(id)).collect::<Vec<_>>()
    };
    assert_eq!(lines_of_last_use("x = 1\nx = 2\nprint(x)"), [2]);
    assert_eq!(lines_of_last_use("x = 1\nif search():\n  x = 2\nprint(x)"), [1, 3]);
    assert_eq!(lines_of_last_use("x = 1\nif search():\n  x = 2\nelse:\n  x = 3\nprint(x)"), [3, 5]);
    assert_eq!(lines_of_last_use("x = 1\nwhile search():\n  print(x)\n  x = 2"), [1, 4]);
    assert_eq!(lines_of_last_use("x = 1\ntry:\n  x = 2\n  search()\n  x = 3\nexcept:\n  print(x)"), [1, 3, 5]);
    assert_eq!(lines_of_last_use("x = []\ndef f():\n  x.append(1)\nf()\nprint(x)"), [1, 3]);
    assert_eq!(lines_of_last_use("def f(x):\n  print(x)\nf(1)"), [1]);
}

#[test]
fn a_call_is_spelled_out_only_if_it_is_all_literals_and_runs_once() {
    let spelled =
        |source| pick(source, |step| if let Step::Call { spelled_out, .. } = step { Some(*spelled_out) } else { None });
    assert_eq!(spelled("if search(q=[-1, {'a': None}]):\n  office.pay('A', 1)"), [true, true]);
    assert_eq!(spelled("n = 1\nsearch(q=n)\nsearch(q=f'{1}')"), [false, false]);
    assert_eq!(spelled("for x in search():\n  search()\n[search() for y in 'ab']"), [true, false, false]);
    assert_eq!(spelled("while search():\n  pass"), [false]);
    assert_eq!(spelled("def f():\n  search()\ndef g():\n  search()\nf()\ng()\ng()"), [true, false]);
    assert_eq!(spelled("def f():\n  search()\nsorted('ab', key=lambda x: f())"), [false]);
}

#[test]
fn a_site_is_the_rank_of_its_call_by_where_it_ends() {
    let site = |step: &Step| if let Step::Call { site, .. } = step { Some(site.0) } else { None };
    assert_eq!(pick("print(search(q=len(search())))\nsearch()", site), [0, 2, 4]);
}

#[test]
fn arguments_take_the_names_of_the_schema() {
    let names = |step: &Step| match step {
        Step::Call { args, .. } => Some(args.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ")),
        _ => None,
    };
    let source = "office.book('a', 2, room='north')\noffice.book(size=1, from_='a')\noffice.book(**{'from': 'a'})";
    assert_eq!(pick(source, names), ["from size room", "size from", "from"]);
}

#[test]
fn a_type_becomes_a_schema_without_references() {
    let source = r#"
from pydantic import Field
class Line(BaseModel):
    """One line."""
    item: Literal["tea", "rice"] = Field(description="What")
    due: date | None = None
extract("Lines", "text", Optional[list[Line]])"#;
    let found = pick(source, |step| match step {
        Step::Extract { schema, optional, .. } => Some(((**schema).clone(), *optional)),
        _ => None,
    });
    let line = json!({
        "type": "object", "title": "Line", "description": "One line.",
        "properties": {
            "item": {"type": "string", "enum": ["tea", "rice"], "description": "What"},
            "due": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
        },
        "required": ["item", "due"], "additionalProperties": false,
    });
    assert_eq!(found, [(json!({"type": "array", "items": line}), true)]);
}

#[test]
fn adding_to_what_may_be_a_shared_list_is_checked_when_it_runs() {
    let shared = |step: &Step| match step {
        Step::Update { mutation: Mutation::AddAssign { shared }, .. } => Some(*shared),
        _ => None,
    };
    assert_eq!(pick("a = search()\nb = a\nb += search()\nprint(a)", shared), [true]);
    assert_eq!(pick("a = search()\na += search()\nprint(a)", shared), [false]);
    assert_eq!(pick("a = search()\nb = a\nb += 1\nprint(a)", shared), [false]);
}

#[test]
fn a_target_is_looked_up_before_its_argument_runs() {
    let kind = |step: &Step| match step {
        Step::Apply(Op::Index, _) => Some("index"),
        Step::Block(steps) => (steps.len() == 2).then_some("both"),
        Step::Update { .. } => Some("update"),
        _ => None,
    };
    assert_eq!(pick("d = {}\npass\nd['k'].append(search())\nd", kind), ["index", "update", "both"]);
}

#[test]
fn a_frozen_plan_is_checked_again() {
    let limits = SourceLimits::default();
    let plan = compile("office.pay(iban='A', amount=5)  # rent").unwrap();
    let frozen = plan.freeze();
    for text in [frozen.clone(), format!("\u{feff}{}", frozen.replace('\n', "\r\n")), plan.source().to_owned()] {
        let loaded = CompiledPlan::load(&text, &OFFICE, &limits).unwrap();
        assert_eq!((loaded.hash(), loaded.source()), (plan.hash(), plan.source()));
    }
    let refusal =
        |text: &str, catalogue| CompiledPlan::load(text, catalogue, &limits).unwrap_err().message().to_owned();
    assert_eq!(
        refusal(&frozen.replace("amount=5", "amount=6"), &OFFICE),
        "the frozen plan is damaged: its source does not match its hash"
    );
    assert!(refusal(frozen.split_at(frozen.len() / 2).0, &OFFICE).starts_with("the frozen plan is damaged: EOF"));
    assert_eq!(
        refusal("{\"bactrian_plan\": 3}", &OFFICE),
        "the frozen plan has version 3, and this Bactrian reads up to version 2"
    );
    let empty = Catalogue::new(vec![]).unwrap();
    assert_eq!(refusal(&frozen, &empty), "the tool catalogue has changed since the plan was frozen");
    assert_ne!(CompiledPlan::load("1", &empty, &limits).unwrap().hash(), compile("1").unwrap().hash());
}

#[test]
fn quotes_in_an_f_string_stay_text() {
    let text = |source: &str| compile(source).unwrap().to_string();
    assert_eq!(text(r#"print(f"it's {1}")"#), "print(f'it\\'s {1}')\n");
    assert_ne!(text(r#"print(f"{1}', f'{2}")"#), text("print(f'{1}', f'{2}')"));
    for source in [r#"print(f"'{1}\"{2}'\"\\'")"#, r#"print(f"{'a'=} {f"'{1}"} {1:'>3}")"#] {
        assert_eq!(text(&text(source)), text(source));
    }
}
