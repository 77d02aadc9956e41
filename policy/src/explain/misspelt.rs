//! Finding a party in an operator's rule that is not spelt as rules see it, and so could never match.

use serde_json::Value;

use crate::Tool;
use crate::call::spelling::{audience_queries, canonical, fold};
use crate::contract::party_spec::{PartyQuery, Reading};
use crate::contract::path::Step;
use crate::contract::people::People;
use bactrian_label::{Identity, domain_name};

/// A text in a rule, and the spelling that would match.
pub(crate) struct Misspelt {
    pub(crate) written: String,
    pub(crate) canonical: String,
}

/// What one side of a comparison holds.
#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Audience,
    /// `domains` or `hosts`.
    Domains,
    /// A label's `authors` or `influencers`.
    Parties,
    /// An argument that names the audience.
    Argument(Reading),
}

/// Checks one rule, which applies to `tools`.
pub(crate) struct SpellChecker<'a> {
    pub(crate) tools: Vec<&'a Tool>,
    pub(crate) people: &'a People,
}

impl SpellChecker<'_> {
    /// The first text that can never match what it is compared with. `rule` is in Cedar's JSON form.
    pub(crate) fn misspelt(&self, rule: &Value) -> Option<Misspelt> {
        let mut pending = vec![rule];
        while let Some(node) = pending.pop() {
            pending.extend(node.as_array().into_iter().flatten());
            for (operator, operands) in node.as_object().into_iter().flatten() {
                if let Some(misspelt) = self.comparison(operator, operands) {
                    return Some(misspelt);
                }
                pending.push(operands);
            }
        }
        None
    }

    fn comparison(&self, operator: &str, operands: &Value) -> Option<Misspelt> {
        let mut leaves = values(operands.get("left")?);
        let (texts, is_pattern) = match operator {
            "like" => (vec![pattern(operands.get("pattern")?)], true),
            "==" | "!=" | "contains" | "containsAll" | "containsAny" => {
                leaves.extend(values(operands.get("right")?));
                (leaves.iter().filter_map(|leaf| Some(leaf.get("Value")?.as_str()?.to_owned())).collect(), false)
            }
            _ => return None,
        };
        let operand = leaves.iter().find_map(|leaf| self.operand(leaf))?;
        texts.into_iter().find_map(|written| {
            let canonical = match operand {
                Operand::Argument(Reading::Values) if is_pattern => fold(&written),
                // A pattern that starts with a wildcard may be meant for the path, where case matters.
                Operand::Argument(Reading::Host | Reading::Page) if !written.contains('.') => written.clone(),
                Operand::Argument(reading) => canonical(reading, &written),
                Operand::Audience => self.member(&written),
                Operand::Domains => domain(&written),
                Operand::Parties => self.party(&written),
            };
            (canonical != written).then_some(Misspelt { written, canonical })
        })
    }

    fn operand(&self, mut expression: &Value) -> Option<Operand> {
        let mut names = Vec::new();
        while let Some(access) = expression.get(".") {
            names.insert(0, access.get("attr")?.as_str()?);
            expression = access.get("left")?;
        }
        if expression.get("Var")? != "context" {
            return None;
        }
        match names.as_slice() {
            ["audience"] => Some(Operand::Audience),
            ["domains" | "hosts"] => Some(Operand::Domains),
            ["control", "authors" | "influencers"] | ["labels", _, "authors" | "influencers"] => Some(Operand::Parties),
            ["args", name, inside @ ..] => {
                let names_it = |query: &&PartyQuery| {
                    query.arguments().any(|path| {
                        let fields = path.inside.iter().filter_map(|step| match step {
                            Step::Field(field) => Some(field.as_str()),
                            Step::Index(_) | Step::Each => None,
                        });
                        path.name == *name && fields.eq(inside.iter().copied())
                    })
                };
                self.queries().find(names_it).map(|query| Operand::Argument(query.reading))
            }
            _ => None,
        }
    }

    fn queries(&self) -> impl Iterator<Item = &PartyQuery> {
        self.tools.iter().flat_map(|tool| audience_queries(tool))
    }

    /// A member of `context.audience`. Names are compared exactly, so only what reads as something else is respelt.
    fn member(&self, text: &str) -> String {
        let reads = |wanted: &[Reading]| self.queries().any(|query| wanted.contains(&query.reading));
        match Identity::written(text) {
            Some(Identity::Name(_)) if text.contains('/') && reads(&[Reading::Repository]) => text.to_ascii_lowercase(),
            Some(Identity::Name(_))
                if text.contains('.') && (reads(&[Reading::Host, Reading::Page]) || is_host(text)) =>
            {
                domain(text)
            }
            Some(who) => who.to_string(),
            None => text.to_owned(),
        }
    }

    /// A member of a label's `authors` or `influencers`.
    fn party(&self, text: &str) -> String {
        match text.split_once(':') {
            Some(("tool", _)) => text.to_owned(),
            Some(("host", host)) => format!("host:{}", domain(host)),
            Some(("name", name)) => format!("name:{}", self.people.respell_author(name)),
            _ if text == "unknown" => text.to_owned(),
            _ => match Identity::written(text) {
                Some(Identity::Host(host)) => format!("host:{host}"),
                Some(Identity::Name(_)) if is_host(text) => format!("host:{}", domain(text)),
                Some(Identity::Name(name)) => format!("name:{}", self.people.respell_author(&name)),
                Some(who) => who.to_string(),
                None => text.to_owned(),
            },
        }
    }
}

/// The domain in `Rival.example`, `@rival.example`, `*.rival.example` or `https://rival.example/`.
fn domain(text: &str) -> String {
    match Identity::read_host(text.trim().trim_start_matches(['*', '.', '@'])) {
        Some(host) => host.to_string(),
        None => fold(text),
    }
}

/// Tells `Rival.example.com` from the login `Ann.Lee`.
fn is_host(text: &str) -> bool {
    domain_name(text).is_some_and(|name| {
        name.ends_with(".example") || name.contains('.') && psl::suffix(name.as_bytes()).is_some_and(|it| it.is_known())
    })
}

/// The expressions that an operand's value is made of, through sets and both arms of an `if`.
fn values(operand: &Value) -> Vec<&Value> {
    let (mut pending, mut leaves) = (vec![operand], Vec::new());
    while let Some(node) = pending.pop() {
        match (node.get("Set").and_then(Value::as_array), node.get("if-then-else")) {
            (Some(items), _) => pending.extend(items.iter().rev()),
            (_, Some(arms)) => pending.extend(arms.get("else").into_iter().chain(arms.get("then"))),
            _ => leaves.push(node),
        }
    }
    leaves
}

fn pattern(elements: &Value) -> String {
    let elements = elements.as_array().into_iter().flatten();
    elements.map(|element| element.get("Literal").and_then(Value::as_str).unwrap_or("*")).collect()
}
