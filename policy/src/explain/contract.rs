//! A contract in plain words.

use crate::contract::file::sql::Engine;
use crate::{Effect, LabelRule, Store, Tool, When};

impl Tool {
    /// The contract in plain words, one sentence a line.
    pub fn in_plain_words(&self) -> String {
        let Some(contract) = self.contract() else {
            return "Has no contract, so every call asks. Its result is untrusted, and for you alone.".to_owned();
        };
        let mut lines = vec![effect(contract.effect), audience(contract.audience.as_deref())];
        lines.extend(listed("Anyone's text may go in", &contract.content));
        lines.extend(listed("The audience also gets to read", &contract.discloses));
        lines
            .extend(contract.ids.iter().map(|(path, kind)| format!("{} is an id of the kind `{kind}`.", phrase(path))));
        lines.extend(contract.store.as_ref().map(store));
        if contract.isolated {
            lines.push("Shares no text with the server's other tools, unless it names their store.".to_owned());
        }
        if self.runs_unconfined_code() {
            lines.push("Runs code: it asks once someone untrusted has had a say in a file.".to_owned());
        } else if contract.runs_code {
            lines.push("Runs code, in a sandbox.".to_owned());
        }
        lines.extend(listed("File paths are resolved in", &contract.paths));
        if contract.returns_file {
            lines.push("The result is the text of the file at that path.".to_owned());
        }
        if let Some(pattern) = &contract.finds {
            lines.push(format!("The result lists the files under that path which match {}.", phrase(pattern)));
        }
        if contract.idempotent {
            lines.push("Doing any of it twice does no harm.".to_owned());
        }
        lines.extend(listed("The operator sets", &contract.fixed.keys().cloned().collect::<Vec<_>>()));
        lines.extend(labels(&contract.labels));
        // A ready contract lists hundreds of files. What the operator wrote is always shown whole.
        let most_globs = if self.0.spec.has_ready_contract { 8 } else { usize::MAX };
        lines.extend(contract.when.iter().map(|it| when(it, most_globs)));
        lines.join("\n")
    }
}

fn effect(effect: Effect) -> String {
    match effect {
        Effect::Read => "Only reads.",
        Effect::Write => "Changes or sends something.",
        Effect::Critical => "Is critical: it asks whenever untrusted data has a say.",
    }
    .to_owned()
}

fn audience(who: Option<&[String]>) -> String {
    match who {
        None => "It does not say who sees a call, so each is treated as public.".to_owned(),
        Some(who) => listed("A call is seen by", who).unwrap_or_else(|| "Nobody else sees a call.".to_owned()),
    }
}

fn store(store: &Store) -> String {
    match &store.key {
        Some(key) => format!("Uses the entry {} of the store `{}`.", phrase(key), store.name),
        None => format!("Uses the store `{}`.", store.name),
    }
}

fn labels(rules: &[LabelRule]) -> Vec<String> {
    let sentence = |rule: &LabelRule| {
        let part = if rule.at == "$" { "The result".to_owned() } else { format!("`{}`", rule.at) };
        let authors = match &rule.authors {
            _ if rule.handle => Some(match &rule.kind {
                Some(kind) => format!("a handle of the kind `{kind}` that only the system can affect"),
                None => "a handle that only the system can affect".to_owned(),
            }),
            Some(who) => Some(format!("written by {}", phrases(who))),
            None => (rule.at == "$").then(|| "untrusted".to_owned()),
        };
        let readers = match rule.readers.as_deref() {
            Some([]) => Some("for you alone".to_owned()),
            Some(who) => Some(format!("readable by {}", phrases(who))),
            None => (rule.at == "$").then(|| "for you alone".to_owned()),
        };
        let said: Vec<_> = authors.into_iter().chain(readers).collect();
        (!said.is_empty()).then(|| format!("{part} is {}.", said.join(", and ")))
    };
    let rest = if rules.is_empty() { "The result" } else { "The rest of the result" };
    let rest = rules.iter().all(|rule| rule.at != "$").then(|| format!("{rest} is untrusted, and for you alone."));
    rules.iter().filter_map(sentence).chain(rest).collect()
}

fn when(when: &When, most_globs: usize) -> String {
    let conditions = when.args.iter().map(|(name, globs)| match globs.as_slice().split_at_checked(most_globs) {
        Some((shown, rest @ [_, _, ..])) => {
            format!("`{name}` matches `{}` or {} more", shown.join("` or `"), rest.len())
        }
        _ if let [only] = globs.as_slice()
            && Engine::of_pattern(only).is_some() =>
        {
            format!("`{name}` is SQL that only reads")
        }
        _ => format!("`{name}` matches `{}`", globs.as_slice().join("` or `")),
    });
    let mut words = vec![format!("When {}:", conditions.collect::<Vec<_>>().join(" and "))];
    words.extend(when.effect.map(effect));
    words.extend(when.audience.as_deref().map(|who| audience(Some(who))));
    words.extend(when.content.as_deref().map(|content| {
        listed("Anyone's text may go in", content).unwrap_or_else(|| "Every argument is sensitive.".to_owned())
    }));
    words.extend(when.discloses.as_deref().map(|what| {
        listed("The audience also gets to read", what).unwrap_or_else(|| "Nothing else is disclosed.".to_owned())
    }));
    words.extend(when.store.as_ref().map(store));
    words.extend(when.labels.as_deref().map(labels).unwrap_or_default());
    words.join(" ")
}

fn listed(lead: &str, entries: &[String]) -> Option<String> {
    (!entries.is_empty()).then(|| format!("{lead} {}.", phrases(entries)))
}

fn phrases(entries: &[String]) -> String {
    entries.iter().map(|entry| phrase(entry)).collect::<Vec<_>>().join(" and ")
}

fn phrase(entry: &str) -> String {
    match (entry, entry.strip_suffix(')').and_then(|entry| entry.split_once('('))) {
        (_, Some(("store", name))) => format!("the store `{name}`"),
        (_, Some(("repository", inner))) => {
            format!("the repository {}", inner.split(',').map(|part| phrase(part.trim())).collect::<Vec<_>>().join("/"))
        }
        (_, Some((function, inner))) => format!("the {function} of {}", phrase(inner)),
        ("user", _) => "you".to_owned(),
        ("system", _) => "the system".to_owned(),
        ("anyone", _) => "anyone".to_owned(),
        _ => match entry.strip_prefix("@.") {
            Some(field) => format!("its `{field}`"),
            None => format!("`{}`", entry.strip_prefix("args.").unwrap_or(entry)),
        },
    }
}
