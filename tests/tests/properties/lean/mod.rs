//! The product agrees with the Lean model in `spec/`. `docs/audit/proofs.md` says what is compared.
//!
//! The product runs first. The model then gets the same frozen plans, contracts and unlabelled replies.

mod chat;
mod driver;
mod library;
mod record;
mod setup;
mod single;
mod tally;

use bactrian_policy::Policy;

use self::chat::Chat;
use self::driver::{Case, Driver};
use self::single::Single;
use self::tally::{AGREED, Tally, WITH_ARGUMENTS};
use crate::dice::Dice;
use crate::grammar::Grammar;
use crate::property::setting;

/// The user skips one call in so many of those that ask.
const SKIPS: usize = 12;
/// The cases that the driver is given at a time.
const BATCH: usize = 100;
/// A long run prints its counts after every so many cases.
const PROGRESS: u64 = 50_000;

#[test]
#[ignore = "needs Lean"]
fn plans_agree_with_the_model() {
    let families: &[&[&str]] = &[
        &["flows", "model", "attacker"],
        &["flows", "model", "sends", "check"],
        &["flows", "model", "sends", "secret"],
        &["flows", "model", "sends", "mail"],
        &["flows", "model", "sends", "forward"],
        &["flows", "model", "sends", "release", "granted"],
        &["flows", "model", "sends", "inputs"],
        &["flows", "model", "sends", "check", "explore"],
        &["flows", "model", "attacker", "found"],
        &["objects", "one_plan"],
    ];
    single_plans_agree("plans", families, 3000);
}

#[test]
#[ignore = "needs Lean"]
fn what_the_compiler_lowers_agrees_with_the_model() {
    single_plans_agree("lowered plans", &[&["flows", "model", "lowered", "attacker"]], 100);
}

fn single_plans_agree(name: &str, families: &[&[&str]], quick: u64) {
    let single = Single::new();
    let comparison =
        Comparison { name, product: &|source, seed| single.run(source, seed), check: Some(&single.policy) };
    comparison.holds(families, quick);
}

#[test]
#[ignore = "needs Lean"]
fn chats_agree_with_the_model() {
    let families: &[&[&str]] = &[
        &["flows", "attacker", "script", "chat"],
        &["flows", "attacker", "script", "chat", "stops"],
        &["flows", "attacker", "script", "chat", "look"],
        &["flows", "sends", "secret", "script", "chat"],
        &["flows", "sends", "secret", "script", "chat", "look"],
        &["flows", "sends", "secret", "script", "seen"],
    ];
    let chat = Chat::new();
    Comparison { name: "chats", product: &|source, seed| chat.run(source, seed), check: None }.holds(families, 200);
}

struct Comparison<'a> {
    name: &'a str,
    product: &'a dyn Fn(&str, u64) -> Option<Case>,
    /// The policy of the static check. That covers only a request's first plan, so chats have none.
    check: Option<&'a Policy>,
}

impl Comparison<'_> {
    /// Each seed draws on one family of grammars, in turn.
    fn holds(&self, families: &[&[&str]], quick: u64) {
        let grammars: Vec<_> = families.iter().map(|names| Grammar::read(names)).collect();
        let grammar = |seed| &grammars[seed as usize % grammars.len()];
        let tree = |seed| grammar(seed).plan(&mut Dice::of(seed, self.name));
        let (first, count) = (setting("BACTRIAN_SEED", 0), setting("BACTRIAN_CASES", quick));
        let (mut driver, mut tally) = (Driver::start(), Tally::default());
        for start in (first..first + count).step_by(BATCH) {
            let mut cases = Vec::new();
            for seed in (start..first + count).take(BATCH) {
                match self.case(&tree(seed).source(), seed) {
                    Ok(case) => cases.push((seed, case)),
                    Err(why) => tally.add(&format!("left out: {why}")),
                }
            }
            let traces = driver.run(&Vec::from_iter(cases.iter().map(|(_, case)| case)));
            for ((seed, case), trace) in cases.iter().zip(traces) {
                if let Some(why) = unreadable(&trace) {
                    tally.add(&format!("left out: the model has no {why}"));
                } else if let Some(fault) = self.fault(case, &trace) {
                    let mut fault_of = |source: &str| {
                        let case = self.case(source, *seed).ok()?;
                        let trace = driver.run(&[&case]).remove(0);
                        self.fault(&case, &trace).filter(|_| unreadable(&trace).is_none())
                    };
                    let source = grammar(*seed).shrink(tree(*seed), |source| fault_of(source).is_some());
                    let (name, number, fault) = (self.name, seed - first + 1, fault_of(&source).unwrap_or(fault));
                    panic!(
                        "model of {name} fails at case {number} (BACTRIAN_SEED={seed} BACTRIAN_CASES=1)\n\n{source}\n\n{fault}\n"
                    );
                } else {
                    tally.agreed(case, &trace);
                }
            }
            if start > first && (start - first).is_multiple_of(PROGRESS) {
                println!("model of {}: so far\n{tally}", self.name);
            }
        }
        println!("model of {}: {count} cases\n{tally}", self.name);
        assert!(count < quick || tally.get(AGREED) * 100 >= count * 85, "too many cases are left out");
        assert!(count < quick || tally.get(WITH_ARGUMENTS) * 100 >= count * 70, "too few cases reach a call");
    }

    /// What the product does, or why that is not compared.
    fn case(&self, source: &str, seed: u64) -> Result<Case, &'static str> {
        // The model words its errors in its own way. So a plan takes the label of an error's text, and none of its letters.
        let case = (self.product)(&source.replace("= str(error", "= 0 * str(error"), seed);
        let case = case.ok_or("the compiler refuses it")?;
        let beyond_model = case.records().find_map(|record| record.beyond_model);
        beyond_model.map_or(Ok(case), Err)
    }

    fn fault(&self, case: &Case, model: &[String]) -> Option<String> {
        let product: Vec<_> = case.records().flat_map(|record| record.trace()).collect();
        let Some(at) = (0..product.len().max(model.len())).find(|&at| product.get(at).copied() != model.get(at)) else {
            return self.check.and_then(|policy| unannounced(case, model, policy));
        };
        let [product, other] =
            [product.get(at).copied(), model.get(at)].map(|line| line.map_or("nothing", String::as_str));
        Some(format!("{}\n\nproduct: {product}\nmodel:   {other}", model[..at].join("\n")))
    }
}

/// What the driver met that the model does not have.
fn unreadable(trace: &[String]) -> Option<&str> {
    trace.first()?.strip_prefix("unreadable ")
}

/// A question of the model's that the static check does not announce.
fn unannounced(case: &Case, trace: &[String], policy: &Policy) -> Option<String> {
    let mut report = None;
    for [call, question] in trace.array_windows() {
        let Some(rules) = question.strip_prefix("asks ") else { continue };
        let report = report.get_or_insert_with(|| bactrian_check::check(&case.requests[0][0].plan, policy));
        let reports =
            report.calls.iter().filter(|it| it.may_ask && call.starts_with(&format!("call {} {} ", it.line, it.tool)));
        let announced: Vec<_> = reports.flat_map(|it| &it.risks).map(|risk| risk.rule.as_str()).collect();
        if !rules.split(' ').all(|rule| announced.contains(&rule)) {
            return Some(format!("{call}\n{question}\n\nThe static check announces only {announced:?}."));
        }
    }
    None
}
