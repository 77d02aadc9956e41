//! No source can make the compiler panic, overflow the stack or run for long.

use bactrian_planner::{CompiledPlan, SourceLimits};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::language::{ACCEPTED, ALIASED, REFUSED};
use crate::office::{OFFICE, compile, plans};

/// Compiles, prints and drops a plan on a small stack. Gives the refusal, or nothing.
fn refusal(source: String, limits: SourceLimits) -> String {
    let work = move || match CompiledPlan::compile(&source, &OFFICE, &[], &limits) {
        Ok(plan) => {
            assert!(!plan.to_string().is_empty());
            String::new()
        }
        Err(error) => error.message().to_owned(),
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

/// Each way to nest, this many levels deep.
fn nestings(depth: usize) -> Vec<String> {
    let around = [
        ("[", "]"),
        ("-", ""),
        ("not ", ""),
        ("", "+1"),
        ("2**", ""),
        ("", ".a"),
        ("", "[0]"),
        ("", ".upper()"),
        ("str(", ")"),
        ("{1:", "}"),
        ("1 if x else ", ""),
        ("f'{", "}'"),
        ("(lambda a, b=1: ", ")(1)"),
        ("sorted(x, key=lambda k: ", ")"),
        ("[a for a in ", "]"),
    ];
    let expressions =
        around.map(|(open, close)| format!("x = search()\n{}x{}", open.repeat(depth), close.repeat(depth)));
    let blocks = lines(depth.min(2000), |n| " ".repeat(n) + "if search():") + &" ".repeat(depth.min(2000)) + "pass";
    expressions.into_iter().chain([blocks]).collect()
}

#[test]
fn deep_source_is_refused() {
    for depth in [110, 20_000] {
        for source in nestings(depth) {
            assert_eq!(refusal(source, SourceLimits::default()), "the plan nests too deeply");
        }
    }
    let long = format!("x = 1\ny = 1{}", "+1".repeat(100_000));
    assert_eq!(compile(&long).unwrap_err().line(), 2);
    // The lexer alone takes all this for one unclosed string.
    assert!(refusal(format!("f'{{a'{}", "+1".repeat(100_000)), SourceLimits::default()).starts_with("invalid syntax"));
}

#[test]
fn the_highest_limit_is_safe_too() {
    for source in nestings(200) {
        assert_eq!(refusal(source, SourceLimits { depth: usize::MAX, ..SourceLimits::default() }), "");
    }
    for source in nestings(990) {
        let outcome = refusal(source, SourceLimits { depth: usize::MAX, ..SourceLimits::default() });
        assert!(["", "the plan nests too deeply"].contains(&&*outcome), "{outcome}");
    }
}

#[test]
fn depth_is_counted_through_calls_and_chains() {
    let functions = "def f0(): pass\n".to_owned() + &lines(2000, |n| format!("def f{}(): f{n}()", n + 1));
    for source in [
        functions.clone() + "f2000()",
        functions + &lines(2000, |n| format!("f{n}()")),
        "if search(): pass\n".to_owned() + &"elif search(): pass\n".repeat(5000),
        format!("[1 {}]", "for a in 'a' ".repeat(300)),
    ] {
        assert_eq!(refusal(source, SourceLimits::default()), "the plan nests too deeply");
    }
}

#[test]
fn large_source_is_refused() {
    let limits = SourceLimits { bytes: 10, ..SourceLimits::default() };
    assert_eq!(refusal("print(1234)".into(), limits), "the plan has 11 bytes, and the limit is 10");
}

#[test]
fn a_long_plan_compiles() {
    let statement = |n| match n % 4 {
        0 => format!("v{n} = x"),
        1 => "x += 1".to_owned(),
        2 => "xs.append(x)".to_owned(),
        _ => "if x: x = 2".to_owned(),
    };
    assert_eq!(refusal("x = 0\nxs = []\n".to_owned() + &lines(100_000, statement), SourceLimits::default()), "");
}

#[test]
fn what_would_multiply_stays_bounded() {
    let outcome = |source| refusal(source, SourceLimits::default());
    assert_eq!(outcome("x = 1\n".to_owned() + &"x = (x, [x], {1: x})\n".repeat(500)), "");
    let doubling = |n| format!("class C{}(BaseModel):\n  a: C{n}\n  b: C{n}", n + 1);
    assert_eq!(
        outcome("class C0(BaseModel): a: int\n".to_owned() + &lines(60, doubling)),
        "this type is too large or too deep"
    );
    let calls =
        "xs = []\ndef f0(): xs.append(1)\n".to_owned() + &lines(40, |n| format!("def f{}(): f{n}(); f{n}()", n + 1));
    assert_eq!(outcome(calls + "f40()"), "the plan is too intricate to check");
}

fn tokens(source: &str) -> Vec<&str> {
    source.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_mutated_plan_compiles_or_is_refused(
        source in select([ACCEPTED, REFUSED, ALIASED].map(plans).concat()),
        donor in select(plans(ACCEPTED)),
        edits in prop::collection::vec((0..4, any::<Index>(), any::<Index>()), 1..4),
    ) {
        let (mut parts, donor) = (tokens(source), tokens(donor));
        for (edit, here, there) in edits {
            let (here, other) = (here.index(parts.len()), there.index(parts.len()));
            match edit {
                0 => parts[here] = "",
                1 => parts[here] = *there.get(&donor),
                2 => parts.insert(here, *there.get(&donor)),
                _ => parts.swap(here, other),
            }
        }
        let source = parts.concat();
        match compile(&source) {
            Ok(plan) => prop_assert_eq!(compile(&plan.to_string()).map(|again| again.to_string()), Ok(plan.to_string())),
            Err(error) => {
                prop_assert!(source.get(error.span()).is_some() && !error.help().is_empty(), "{error}");
                prop_assert!(!error.message().contains("not fit to run"), "{error}");
            }
        }
    }
}
