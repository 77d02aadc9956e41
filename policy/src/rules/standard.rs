//! The standard rules, and the facts that they judge.

use std::collections::HashMap;
use std::sync::{LazyLock, PoisonError, RwLock};

use cedar_policy::{PolicySet, RestrictedExpression as Expr};
use foldhash::fast::RandomState;
use serde::Serialize;
use serde_json::{Value, json};

use crate::contract::Effect;
use crate::error::nearest;
use crate::rules::cedar::{self, record};
use crate::{Error, Settings};

static POLICIES: LazyLock<Result<PolicySet, String>> =
    LazyLock::new(|| include_str!("standard.cedar").parse().map_err(|error| format!("{error}")));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StandardRule {
    UnreviewedTool,
    UntrustedArgument,
    SteeredAction,
    PrivateData,
    UntrustedLink,
    UntrustedCode,
    ConfirmAll,
}

impl StandardRule {
    const ALL: [Self; 7] = [
        Self::UnreviewedTool,
        Self::UntrustedArgument,
        Self::SteeredAction,
        Self::PrivateData,
        Self::UntrustedLink,
        Self::UntrustedCode,
        Self::ConfirmAll,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::UnreviewedTool => "unreviewed-tool",
            Self::UntrustedArgument => "untrusted-argument",
            Self::SteeredAction => "steered-action",
            Self::PrivateData => "private-data",
            Self::UntrustedLink => "untrusted-link",
            Self::UntrustedCode => "untrusted-code",
            Self::ConfirmAll => "confirm-all",
        }
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|rule| rule.name() == name)
    }
}

/// "Steered" means that someone untrusted influenced it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct CallFacts {
    /// The tool has a contract.
    pub(crate) reviewed: bool,
    pub(crate) effect: Effect,
    /// The contract's audience is not `[]`.
    pub(crate) has_audience: bool,
    /// Someone other than the user sees this call.
    pub(crate) outward: bool,
    pub(crate) audience_steered: bool,
    pub(crate) control_steered: bool,
    /// Every argument is a literal at the call, and the call is in no loop.
    pub(crate) spelled_out: bool,
    /// It runs code outside a sandbox, and what was written to a file is steered.
    pub(crate) runs_untrusted_code: bool,
}

/// Facts about the control, an argument, or something disclosed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct PartFacts {
    pub(crate) is_control: bool,
    /// An argument has an untrusted author outside its content.
    pub(crate) sensitive_written: bool,
    /// The control is steered, or an argument outside its content.
    pub(crate) sensitive_steered: bool,
    /// An argument names one audience member, who is its only untrusted author and may read it.
    pub(crate) is_reply: bool,
    /// It, and all the rest of the call, comes from one message whose sender may read it.
    pub(crate) is_forward: bool,
    /// An argument is the whole text of a file that the user named.
    pub(crate) is_named_file: bool,
    /// An argument is a path that the user's search found, and the rest of the call comes from that file alone.
    pub(crate) is_found_file: bool,
    /// Someone in the audience may not read it.
    pub(crate) withheld: bool,
    pub(crate) steered: bool,
    /// Content with an untrusted author holds a link. In a write that only the user sees, that is one which could
    /// carry private data.
    pub(crate) untrusted_link: bool,
}

#[derive(Debug)]
pub(crate) struct Standard {
    disabled: Vec<StandardRule>,
    confirm_all: bool,
    /// The facts are a few bits and the rules see nothing else, so Cedar is asked once about each combination.
    verdicts: RwLock<HashMap<(CallFacts, PartFacts), Vec<StandardRule>, RandomState>>,
}

impl Standard {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Error> {
        let rules = || StandardRule::ALL.into_iter().filter(|rule| *rule != StandardRule::ConfirmAll);
        let disabled = settings.disable.iter().map(|name| {
            rules().find(|rule| rule.name() == name).ok_or_else(|| Error::Setting {
                key: "disable".to_owned(),
                problem: format!("`{name}` is not a standard rule; {}", nearest(name, rules().map(StandardRule::name))),
            })
        });
        let disabled = disabled.collect::<Result<_, _>>()?;
        Ok(Self { disabled, confirm_all: settings.confirm_all, verdicts: RwLock::default() })
    }

    /// The rules that ask about this part.
    pub(crate) fn judge(&self, call: CallFacts, part: PartFacts) -> Result<Vec<StandardRule>, String> {
        if let Some(known) = self.verdicts.read().unwrap_or_else(PoisonError::into_inner).get(&(call, part)) {
            return Ok(known.clone());
        }
        let policies = POLICIES.as_ref().map_err(String::clone)?;
        let mut rules = Vec::new();
        for id in cedar::matching(policies, "any", self.context(call, part)?).map_err(|(_, problem)| problem)? {
            let rule = policies.annotation(&id, "id").and_then(StandardRule::named).ok_or("a rule has no name")?;
            if !self.disabled.contains(&rule) {
                rules.push(rule);
            }
        }
        rules.sort();
        self.verdicts.write().unwrap_or_else(PoisonError::into_inner).insert((call, part), rules.clone());
        Ok(rules)
    }

    fn context(&self, call: CallFacts, part: PartFacts) -> Result<cedar::Fields, String> {
        let call = record(fields(call).chain([("confirm_all".into(), Expr::new_bool(self.confirm_all))]))?;
        Ok(vec![("call", call), ("part", record(fields(part))?)])
    }
}

/// Each fact under the name of its field. A rule that reads one of another type fails, and so denies.
fn fields(facts: impl Serialize) -> impl Iterator<Item = (String, Expr)> {
    let facts = json!(facts).as_object().cloned().unwrap_or_default();
    facts.into_iter().filter_map(|(name, fact)| match fact {
        Value::Bool(flag) => Some((name, Expr::new_bool(flag))),
        Value::String(text) => Some((name, Expr::new_string(text))),
        _ => None,
    })
}
