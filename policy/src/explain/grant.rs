//! Writing a grant in Rust, putting one into words, and telling its author what is wrong with it.

use std::fmt;

use bactrian_label::Identity;
use serde_json::Value;

use crate::call::grant::{NEVER_EXCUSED, PRIVATE_DATA};
use crate::contract::Effect;
use crate::error::nearest;
use crate::{Catalogue, Grant, Reveals, Scope, Tool};

impl Grant {
    /// A grant for up to `count` calls of a tool, which excuses these rules.
    pub fn new(tool: impl Into<String>, rules: impl IntoIterator<Item = impl Into<String>>, count: u32) -> Self {
        let rules = rules.into_iter().map(Into::into).collect();
        Self { tool: tool.into(), rules, args: Default::default(), count, reveals: None }
    }

    /// Sets the scope of an argument.
    pub fn scope(mut self, argument: impl Into<String>, scope: Scope) -> Self {
        self.args.insert(argument.into(), scope);
        self
    }

    /// Says who may learn which private data through its reads.
    pub fn reveals(self, reveals: Reveals) -> Self {
        Self { reveals: Some(reveals), ..self }
    }

    /// Why it could not do what its author meant, if so. A grant that fails this would merely cover too little.
    pub fn check(&self, catalogue: &Catalogue) -> Result<(), String> {
        let Some(tool) = catalogue.get(&self.tool) else {
            let known = catalogue.tools().iter().map(Tool::name);
            return Err(format!("there is no tool `{}`; {}", self.tool, nearest(&self.tool, known)));
        };
        self.check_for(tool).map_err(|problem| format!("the grant for `{}` {problem}", self.tool))
    }

    fn check_for(&self, tool: &Tool) -> Result<(), String> {
        let has_effect = |effect| tool.contract_variants().any(|contract| contract.effect == effect);
        if !has_effect(Effect::Read) && !has_effect(Effect::Write) {
            return Err("covers nothing, since each call of that tool is critical; remove it".into());
        }
        if self.count == 0 || self.rules.is_empty() {
            return Err("covers nothing; give it a `count` of at least 1, and the `rules` that it excuses".into());
        }
        if let Some(rule) = self.rules.iter().find(|rule| NEVER_EXCUSED.contains(&rule.as_str())) {
            return Err(format!("names `{rule}`, which no grant excuses; remove that rule"));
        }
        match (self.rules.iter().any(|rule| rule == PRIVATE_DATA), &self.reveals) {
            (true, _) if !has_effect(Effect::Read) => {
                return Err("names `private-data`, which is excused only for reads; remove that rule".into());
            }
            (true, None) => return Err("names `private-data`; say in `reveals` who may learn what".into()),
            (false, Some(_)) => return Err("has `reveals`; add `private-data` to its rules, or remove that".into()),
            _ => {}
        }
        let declared = tool.arguments().get("properties").and_then(Value::as_object);
        for (name, scope) in &self.args {
            if let Some(declared) = declared.filter(|declared| !declared.contains_key(name)) {
                let hint = nearest(name, declared.keys().map(String::as_str));
                return Err(format!("has a scope for `{name}`, which is no argument of the tool; {hint}"));
            }
            scope.check(tool, name).map_err(|problem| format!("has a scope for `{name}` that {problem}"))?;
        }
        let required = tool.arguments().get("required").and_then(Value::as_array);
        for name in required.into_iter().flatten().filter_map(Value::as_str) {
            if !self.args.contains_key(name) && !tool.0.compiled.is_all_content(name) {
                return Err(format!("has no scope for the sensitive argument `{name}`; add one to its `args`"));
            }
        }
        Ok(())
    }
}

impl Scope {
    fn check(&self, tool: &Tool, name: &str) -> Result<(), String> {
        match self {
            Self::Inside(all) | Self::Hosts(all) | Self::To(all) if all.is_empty() || all.contains(&String::new()) => {
                Err("is empty; list what it allows".into())
            }
            Self::OneOf(values) if values.is_empty() => Err("is empty; list what it allows".into()),
            Self::Inside(_) if tool.0.paths.iter().all(|path| path.name != name) => {
                Err("names folders, though the argument is not among its contract's `paths`; add it there".into())
            }
            Self::Hosts(hosts) => match hosts.iter().find(|host| !is_host(host)) {
                Some(host) => Err(format!("has `{host}`; write one host alone, such as `docs.example.com`")),
                None => Ok(()),
            },
            Self::To(recipients) => match recipients.iter().find(|who| Identity::written(who).is_none()) {
                Some(who) => Err(format!("has `{who}`; write one address, `*@domain` or a name")),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }
}

/// A path or a port would look like a limit, and be none.
fn is_host(text: &str) -> bool {
    let has_port = !text.ends_with(']') && text.contains(':');
    !has_port && !text.contains(['/', '*', '@', '?', '#']) && Identity::read_host(text).is_some()
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls = if self.count == 1 { "call" } else { "calls" };
        write!(f, "up to {} {calls} of {} in this request, despite {}", self.count, self.tool, self.rules.join(", "))?;
        for (rank, (name, scope)) in self.args.iter().enumerate() {
            write!(f, "{} `{}` {scope}", if rank == 0 { ", where" } else { " and" }, name.escape_debug())?;
        }
        match &self.reveals {
            Some(Reveals { sources, to }) => {
                write!(f, "; so {} can learn all that the run reads from {}", quoted(to, "and"), sources.join(", "))
            }
            None => Ok(()),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inside(folders) => write!(f, "is inside {}", quoted(folders, "or")),
            Self::Hosts(hosts) => write!(f, "is on the host {}", quoted(hosts, "or")),
            Self::To(recipients) => write!(f, "names only {}", quoted(recipients, "or")),
            Self::OneOf(values) => {
                let words = |value: &Value| if value.is_null() { "left out".to_owned() } else { value.to_string() };
                write!(f, "is {}", values.iter().map(words).collect::<Vec<_>>().join(" or "))
            }
            Self::Trusted => f.write_str("is anything that no stranger wrote"),
            Self::Any => f.write_str("is anything at all"),
        }
    }
}

/// The quotes keep a folder's name from passing for the rest of the sentence.
fn quoted(texts: &[String], conjunction: &str) -> String {
    let texts: Vec<_> = texts.iter().map(|text| Value::from(text.as_str()).to_string()).collect();
    texts.join(&format!(" {conjunction} "))
}
