//! The lines of an operator's Cedar file, for messages, and the limits that turn a stack overflow into one.

pub(crate) mod check;
mod schema;

use cedar_policy::{Policy, PolicyId, ValidationWarning};
use miette::Diagnostic;

use crate::Error;
use crate::error::clip;

const MAX_BYTES: usize = 1 << 20;
/// Cedar recurses on brackets and on chains of operators, and has no limit of its own for either.
const MAX_NESTING: usize = 12;
const MAX_OPERATORS: usize = 100;

/// Cedar's message, without the id that it made up for the policy.
fn message(diagnostic: &dyn Diagnostic) -> String {
    let text = diagnostic.to_string();
    let rest = text.strip_prefix("for policy `").and_then(|rest| rest.split_once("`, "));
    rest.map_or(text.as_str(), |(_, rest)| rest).to_owned()
}

/// A policy file that is within the limits.
pub(crate) struct RuleFile<'a> {
    name: &'a str,
    pub(crate) source: &'a str,
    /// The line on which each policy starts.
    starts: Vec<usize>,
}

impl<'a> RuleFile<'a> {
    pub(crate) fn new(name: &'a str, source: &'a str) -> Result<Self, Error> {
        let mut file = Self { name, source: source.strip_prefix('\u{feff}').unwrap_or(source), starts: Vec::new() };
        if source.len() > MAX_BYTES {
            return Err(file.fault(1, &format!("the file is over {MAX_BYTES} bytes"), "split it into several files"));
        }
        let (mut line, mut depth, mut operators, mut between) = (1, 0_usize, 0, true);
        let (mut in_string, mut in_comment, mut escaped) = (false, false, false);
        for (offset, c) in file.source.char_indices() {
            let starts_with = |word| file.source.get(offset..).is_some_and(|rest| rest.starts_with(word));
            line += usize::from(c == '\n');
            if in_string {
                (in_string, escaped) = (escaped || c != '"', !escaped && c == '\\');
                continue;
            }
            in_comment = (in_comment || starts_with("//")) && !matches!(c, '\n' | '\r');
            if in_comment || c.is_whitespace() {
                continue;
            }
            if std::mem::take(&mut between) {
                file.starts.push(line);
            }
            let chains = "+-*[".contains(c) || ["&&", "||", "when", "unless"].into_iter().any(starts_with);
            operators += usize::from(chains || c == '.');
            match c {
                '"' => in_string = true,
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' => depth = depth.saturating_sub(1),
                ';' => (between, depth, operators) = (true, 0, 0),
                // `if` nests with no bracket to close it.
                'i' if is_word(file.source, offset, "if") => operators += MAX_OPERATORS / MAX_NESTING,
                _ => {}
            }
            if depth > MAX_NESTING || operators > MAX_OPERATORS {
                let problem = format!("a rule nests over {MAX_NESTING} deep, or has over {MAX_OPERATORS} operators");
                return Err(file.fault(line, &problem, "split it into several rules, or use a set with `contains`"));
            }
        }
        Ok(file)
    }

    /// Cedar numbers a file's policies `policy0`, `policy1` and so on.
    pub(crate) fn line_of(&self, id: &PolicyId) -> usize {
        let index = id.to_string().strip_prefix("policy").and_then(|index| index.parse::<usize>().ok());
        index.and_then(|index| self.starts.get(index)).copied().unwrap_or(1)
    }

    /// `rules.cedar:12`.
    fn place_of(&self, id: &PolicyId) -> String {
        format!("{}:{}", self.name, self.line_of(id))
    }

    /// A rule's `@id` and `@reason`, or else words that say where it is.
    pub(crate) fn name_and_reason(&self, policy: &Policy, asks: bool) -> (String, String) {
        let place = self.place_of(policy.id());
        let why = format!("the rule at {place} {} this call", if asks { "asks about" } else { "forbids" });
        (policy.annotation("id").map_or(place, str::to_owned), policy.annotation("reason").map_or(why, str::to_owned))
    }

    pub(crate) fn warning(&self, warning: &ValidationWarning) -> String {
        format!("{}: {}", self.place_of(warning.policy_id()), message(warning))
    }

    pub(crate) fn report(&self, error: &dyn Diagnostic, policy: Option<&PolicyId>) -> Error {
        let span = error.labels().and_then(|mut labels| labels.next());
        let line =
            span.as_ref().map(|span| 1 + self.source.bytes().take(span.offset()).filter(|byte| *byte == b'\n').count());
        let help = error.help().map(|help| help.to_string()).or_else(|| span?.label().map(str::to_owned));
        let problem = message(error);
        let help = help.as_deref().unwrap_or(match problem.contains("decimal") {
            true => r#"a `number` is a decimal: compare it as in `context.args.amount.greaterThan(decimal("100.0"))`"#,
            false => "a rule reads `forbid (principal, action, resource) when { … };`",
        });
        self.fault(line.or(policy.map(|id| self.line_of(id))).unwrap_or(1), &problem, help)
    }

    pub(crate) fn fault(&self, line: usize, problem: &str, help: &str) -> Error {
        Error::Policy { file: self.name.to_owned(), line, problem: clip(problem, 500), help: clip(help, 500) }
    }
}

fn is_word(source: &str, offset: usize, word: &str) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (before, rest) = source.split_at(offset);
    !before.ends_with(in_word) && rest.strip_prefix(word).is_some_and(|after| !after.starts_with(in_word))
}
