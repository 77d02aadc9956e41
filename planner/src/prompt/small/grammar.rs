//! The plans that a small model may write, in llguidance's Lark syntax.
//!
//! Left to itself such a model starts nearly every plan with a loop, but it can say in words what a task takes. So a
//! plan opens with a comment, and the comment's first words decide which form of code must follow.
//!
//! A rule's parameter says which item is in scope: 0 for none, or else the number of the source that it is from.

use indexmap::{IndexMap, IndexSet};

use super::sources::{DataSource, Item, sources};
use super::texts;
use crate::prompt::Task;
use crate::prompt::annotation::{Annotation, Field};
use crate::prompt::interface::{Interface, Signature};
use crate::prompt::names::{camel_case, is_identifier, joined, literal, plural, quoted, words};

/// The rules that no catalogue changes. The bounds keep a model that repeats itself from running on.
const COMMON: &str = r#"extract::_: "extract(" STRING ", " data::_ ")"
STRING: /"[^"\\\x00-\x1f]{1,400}"/
"#;

/// Each scalar type, and how its literals are written.
const SCALARS: [(&str, &str); 4] = [
    ("str", "STRING"),
    ("int", "/-?(0|[1-9][0-9]{0,14})/"),
    ("float", r"/-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,9})?/"),
    ("bool", "/True|False/"),
];

/// How many of a request's words are offered as recipients.
const MOST_WORDS: usize = 200;

pub(super) fn grammar(interface: &Interface, user: Option<&str>, task: &Task<'_>) -> String {
    let words = task.request.split_whitespace().map(|word| word.trim_matches(|c| "\"'()<>.,;:!?".contains(c)));
    let words: IndexSet<_> = words.filter(|word| !word.is_empty() && !word.contains(char::is_control)).collect();
    let addresses: IndexSet<_> = words.iter().copied().filter(|word| word.contains('@')).collect();
    let mut grammar = Grammar { rules: IndexMap::new(), may_act: false, is_addressed: !addresses.is_empty() };

    let recipients = if grammar.is_addressed { addresses } else { words };
    for recipient in user.into_iter().chain(recipients.into_iter().take(MOST_WORDS)) {
        grammar.add("recipient", quoted(&quoted(recipient)));
    }
    if !grammar.rules.contains_key("recipient") {
        grammar.add("recipient", "STRING");
    }
    grammar.add("who::_", "recipient %if ge(_, 0)");
    grammar.scalars();
    for variable in texts(task) {
        grammar.add("str::_", quoted(&variable.name));
        grammar.add("data::_", format!("{} %if eq(_, 0)", quoted(&variable.name)));
    }
    let acting = interface.signatures.iter().filter(|signature| signature.tool.may_have_effect());
    grammar.actions(acting.filter(|_| !is_question(task.request)));
    for (scope, source) in (1..).zip(sources(interface)) {
        grammar.source(&source, source.item(interface), scope);
    }
    grammar.finish()
}

/// A small model is apt to mail its answer to someone, so a question gets no tool that acts.
fn is_question(request: &str) -> bool {
    let request = request.trim().to_lowercase();
    let is_polite_order =
        ["can you ", "could you ", "will you ", "would you "].iter().any(|ask| request.starts_with(ask));
    request.ends_with(['?', '？']) && !is_polite_order
}

struct Grammar {
    rules: IndexMap<&'static str, IndexSet<String>>,
    /// Whether the rule `action` exists.
    may_act: bool,
    /// Whether the request holds an address. Then data supplies none.
    is_addressed: bool,
}

impl Grammar {
    fn add(&mut self, rule: &'static str, alternative: impl Into<String>) {
        self.rules.entry(rule).or_default().insert(alternative.into());
    }

    /// A form of plan: what its comment starts with, as a regular expression, and its code.
    fn form(&mut self, opening: &str, code: &str) {
        self.add("start", format!(r"/# {opening}[^\x00-\x1f]{{1,200}}\n/ {code}"));
    }

    /// A plan's last statement: it prints `shown`, or calls a tool that acts.
    fn ending(&self, shown: &str, scope: usize) -> String {
        let action = if self.may_act { format!(" | action::{scope}") } else { String::new() };
        format!(r#"("print(" {shown} ")\n"{action})"#)
    }

    fn scalars(&mut self) {
        for (name, literals) in SCALARS {
            // Beside an item, the model would pass a message that the user dictated to `extract`.
            let extracted = if name == "str" { "extract::_ %if eq(_, 0)".to_owned() } else { extraction(name, "_") };
            self.add(scalar_rule(name), literals);
            self.add(scalar_rule(name), extracted);
        }
    }

    fn actions<'a>(&mut self, signatures: impl Iterator<Item = &'a Signature>) {
        let mut verbs = IndexSet::from(["Write".to_owned(), "Send".to_owned()]);
        for signature in signatures {
            let Some(call) = call(signature, "_") else { continue };
            self.add("action::_", format!(r#"{call} "\n" %if ge(_, 0)"#));
            self.may_act = true;
            verbs.extend(words(signature.short_name()).first().map(|verb| camel_case(verb)));
        }
        self.form(&format!("({}) ", joined(verbs, "|")), &self.ending("str::0", 0));
        self.form("Find the answer", r#""print(" answer ")\n""#);
        self.add("answer", "extract::0");
    }

    fn source(&mut self, source: &DataSource<'_>, item: Option<Item<'_>>, scope: usize) {
        let read = |scope| {
            let path = if source.path.is_empty() { String::new() } else { format!(" {}", quoted(&source.path)) };
            Some(call(source.signature, scope)? + &path)
        };
        let (Some(outside), Some(anywhere)) = (read("0"), read("_")) else { return };
        // Beside an item, a call is of use only if it can be about that item.
        let condition = if source.signature.arguments.is_empty() { "eq(_, 0)" } else { "ge(_, 0)" };
        self.add("data::_", format!("{anywhere} %if {condition}"));
        match item {
            Some(item) => {
                self.item(&item, source.signature, scope);
                self.forms_over(&item, &outside, scope);
            }
            None => {
                self.add("answer", outside);
                self.typed(source.shape, format!("{anywhere} %if {condition}"));
            }
        }
    }

    /// Offers an expression wherever a value of its type can stand.
    fn typed(&mut self, shape: &Annotation, expression: String) {
        if let Annotation::Plain(name @ ("str" | "int" | "float" | "bool")) = shape.unless_none() {
            self.add(scalar_rule(name), expression);
        }
    }

    fn item(&mut self, item: &Item<'_>, signature: &Signature, scope: usize) {
        let in_scope = |expression: &str| format!("{} %if eq(_, {scope})", quoted(expression));
        self.add("data::_", in_scope(&item.variable));
        let mut parts: Vec<_> = item
            .fields
            .iter()
            .map(|f| (format!("{}.{}", item.variable, f.name), &f.shape, signature.terms.identifies(&f.name)))
            .collect();
        if parts.is_empty() {
            parts.push((item.variable.clone(), item.shape, false));
        }
        let has_identities = parts.iter().any(|(_, _, identifies)| *identifies);
        for (expression, shape, identifies) in parts {
            self.add("field::_", in_scope(&expression));
            self.add("data::_", in_scope(&expression));
            self.typed(shape, in_scope(&expression));
            if !self.is_addressed && identifies == has_identities && *shape.unless_none() == Annotation::Plain("str") {
                self.add("who::_", in_scope(&expression));
            }
        }
    }

    fn forms_over(&mut self, item: &Item<'_>, list: &str, scope: usize) {
        let Item { noun, variable, .. } = item;
        let nouns = plural(noun);
        let each = format!(r#""for {variable} in " {list} ":\n    ""#);
        let (field, extract) = (format!("field::{scope}"), format!("extract::{scope}"));
        let any_ending = self.ending(&format!(r#"({field} ", ")? ({field} | {extract})"#), scope);

        // Only a comment that names a real field leads to printing one. "Show its summary" must extract.
        if !item.fields.is_empty() {
            let names = joined(item.fields.iter().map(|field| field.name.replace('_', "[_ ]")), "|");
            let comment = format!(r"/# For each {noun}, show its ({names})( and (its )?({names}))?\.\n/");
            self.add("start", format!(r#"{comment} {each} "print(" {field} (", " {field})? ")\n""#));
        }
        let ending = self.ending(&format!(r#"({field} ", ")? {extract}"#), scope);
        self.form(&format!("For each {noun}, "), &format!("{each} {ending}"));

        let filtered = format!(r#"{each} "if " {} ":\n        " {any_ending}"#, extraction("bool", &scope.to_string()));
        self.form(&format!("(For each {noun}, check|Find the {nouns} (that|about|from|with)) "), &filtered);
        self.form(
            &format!("Find the {noun} "),
            &format!(r#""{variable} = choose(" STRING ", " {list} ")\n" {any_ending}"#),
        );
        self.form(&format!("Count the {nouns}"), &format!(r#""print(len(" {list} "))\n""#));
    }

    fn finish(mut self) -> String {
        if !self.rules.contains_key("data::_") {
            self.add("data::_", "STRING %if eq(_, 0)");
        }
        let rules =
            self.rules.iter().map(|(name, alternatives)| format!("{name}: {}\n", joined(alternatives, "\n  | ")));
        rules.collect::<String>() + COMMON
    }
}

fn scalar_rule(name: &str) -> &'static str {
    match name {
        "int" => "int::_",
        "float" => "float::_",
        "bool" => "bool::_",
        _ => "str::_",
    }
}

fn extraction(ty: &str, scope: &str) -> String {
    format!(r#""extract(" STRING ", " data::{scope} ", {ty})""#)
}

/// A call with every required argument, unless one of them cannot be written.
fn call(signature: &Signature, scope: &str) -> Option<String> {
    let argument = |field: &Field, separator: &str| {
        let text = if signature.terms.addresses(&field.name) { "who" } else { "str" };
        let value = value(&field.shape, text, scope).filter(|_| is_identifier(&field.name))?;
        Some(format!(r#""{separator}{}=" {value}"#, field.name))
    };
    let (required, optional): (Vec<_>, Vec<_>) = signature.arguments.iter().partition(|field| field.required);
    let mut parts = vec![format!(r#""{}(""#, signature.tool.name())];
    for (index, field) in required.iter().enumerate() {
        parts.push(argument(field, if index == 0 { "" } else { ", " })?);
    }
    if required.is_empty() {
        let choice = joined(optional.iter().filter_map(|field| argument(field, "")), " | ");
        parts.extend((!choice.is_empty()).then(|| format!("({choice})?")));
    } else {
        parts.extend(optional.iter().filter_map(|field| Some(format!("({})?", argument(field, ", ")?))));
    }
    Some(joined(parts, " ") + r#" ")""#)
}

/// How to write a value of this shape, with `text` as the rule for a string.
fn value(shape: &Annotation, text: &str, scope: &str) -> Option<String> {
    match shape {
        Annotation::Plain("str" | "Any") => Some(format!("{text}::{scope}")),
        Annotation::Plain(name @ ("int" | "float" | "bool")) => Some(format!("{name}::{scope}")),
        Annotation::OneOf(values) => {
            Some(format!("({})", joined(values.iter().map(|value| quoted(&literal(value))), " | ")))
        }
        Annotation::List(item) => Some(format!(r#""[" {} "]""#, value(item, text, scope)?)),
        Annotation::Union(members) => members.iter().find_map(|member| value(member, text, scope)),
        Annotation::Plain(_) | Annotation::Tuple(_) | Annotation::Dict(_) | Annotation::Record(_) => None,
    }
}
