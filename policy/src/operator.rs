//! The operator's own rules: loading them, and asking them.

use std::collections::HashMap;

use cedar_policy::{ActionConstraint, Effect, PolicyId, PolicySet, ValidationMode, Validator};
use miette::Diagnostic;

use crate::audience::Audience;
use crate::error::clip;
use crate::people::People;
use crate::spelling::{Checker, Misspelt};
use crate::{Call, Catalogue, Error, cedar, context};

const MAX_BYTES: usize = 1 << 20;
/// Cedar recurses on brackets and on chains of operators, and has no limit of its own for either.
const MAX_NESTING: usize = 12;
const MAX_OPERATORS: usize = 100;

#[derive(Debug)]
pub(crate) struct OperatorRule {
    /// Its `@id`, or else its file and line.
    pub(crate) name: String,
    pub(crate) asks: bool,
    pub(crate) why: String,
}

#[derive(Debug, Default)]
pub(crate) struct OperatorRules {
    /// A policy's Cedar id is its index here.
    rules: Vec<OperatorRule>,
    /// The policies whose scope admits each tool. A tool with none has no entry.
    by_tool: HashMap<String, PolicySet>,
}

impl OperatorRules {
    pub(crate) fn new(
        catalogue: &Catalogue,
        files: &[(String, String)],
        people: &People,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let mut loaded = Self::default();
        if files.is_empty() {
            return Ok(loaded);
        }
        let schema = context::schema(catalogue).map_err(|problem| Error::Setting {
            key: "policies".to_owned(),
            problem: format!("the tools' schemas cannot be typed for Cedar: {problem}"),
        })?;
        let validator = Validator::new(schema);
        for (name, source) in files {
            loaded.load(&File::new(name, source)?, catalogue, people, &validator, warnings)?;
        }
        Ok(loaded)
    }

    fn load(
        &mut self,
        file: &File,
        catalogue: &Catalogue,
        people: &People,
        validator: &Validator,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        let set: PolicySet = file.source.parse().map_err(|error| file.report(&error, None))?;
        if let Some(template) = set.templates().next() {
            return Err(file.fault(
                file.line_of(template.id()),
                "templates are not supported",
                "write the rule out in full",
            ));
        }
        let validation = validator.validate(&set, ValidationMode::Strict);
        if let Some(error) = validation.validation_errors().min_by_key(|error| file.line_of(error.policy_id())) {
            return Err(file.report(error, Some(error.policy_id())));
        }
        for warning in validation.validation_warnings() {
            warnings.push(format!("{}:{}: {}", file.name, file.line_of(warning.policy_id()), message(warning)));
        }
        for policy in set.policies() {
            let line = file.line_of(policy.id());
            if policy.effect() == Effect::Permit {
                let help = "calls are permitted unless forbidden; add `unless { … }` to a `forbid`, or use `disable`";
                return Err(file.fault(line, "a `permit` has no effect", help));
            }
            let tools = catalogue.tools().iter().filter(|tool| admits(&policy.action_constraint(), tool.name()));
            let checker = Checker { tools: tools.collect(), people };
            let json = policy.to_json().map_err(|error| file.report(&error, Some(policy.id())))?;
            if let Some(Misspelt { written, canonical }) = checker.misspelt(&json) {
                let problem = format!("`{written}` would never match, since rules see each party in one spelling");
                return Err(file.fault(line, &problem, &format!("write `{canonical}`")));
            }
            let place = format!("{}:{line}", file.name);
            let asks = policy.annotation("ask").is_some();
            let default = format!("the rule at {place} {} this call", if asks { "asks about" } else { "forbids" });
            let why = policy.annotation("reason").map_or(default, str::to_owned);
            let numbered = policy.new_id(PolicyId::new(self.rules.len().to_string()));
            self.rules.push(OperatorRule { name: policy.annotation("id").map_or(place, str::to_owned), asks, why });
            for tool in checker.tools {
                let set = self.by_tool.entry(tool.name().to_owned()).or_default();
                set.add(numbered.clone()).map_err(|error| file.report(&error, Some(policy.id())))?;
            }
        }
        Ok(())
    }

    /// The rules whose scope admits `tool`.
    pub(crate) fn for_tool(&self, tool: &str) -> Vec<&OperatorRule> {
        self.in_order(self.by_tool.get(tool).into_iter().flat_map(PolicySet::policies).map(cedar_policy::Policy::id))
    }

    /// The rules that match, or the rule that failed, if it is known, and why.
    pub(crate) fn judge(
        &self,
        call: &Call,
        audience: &Audience,
    ) -> Result<Vec<&OperatorRule>, (Option<&OperatorRule>, String)> {
        let Some(policies) = self.by_tool.get(call.tool()) else { return Ok(Vec::new()) };
        let context = context::values(call, audience).map_err(|problem| (None, problem))?;
        match cedar::matching(policies, call.tool(), context) {
            Ok(ids) => Ok(self.in_order(&ids)),
            Err((id, problem)) => Err((self.in_order(&id).pop(), clip(&problem, 300))),
        }
    }

    fn in_order<'a>(&self, ids: impl IntoIterator<Item = &'a PolicyId>) -> Vec<&OperatorRule> {
        let mut indexes: Vec<usize> = ids.into_iter().filter_map(|id| id.to_string().parse().ok()).collect();
        indexes.sort_unstable();
        indexes.into_iter().filter_map(|index| self.rules.get(index)).collect()
    }
}

fn admits(scope: &ActionConstraint, tool: &str) -> bool {
    match scope {
        ActionConstraint::Any => true,
        ActionConstraint::Eq(action) => action.id().unescaped() == tool,
        ActionConstraint::In(actions) => actions.iter().any(|action| action.id().unescaped() == tool),
    }
}

/// Cedar's message, without the id that it made up for the policy.
fn message(diagnostic: &dyn Diagnostic) -> String {
    let text = diagnostic.to_string();
    let rest = text.strip_prefix("for policy `").and_then(|rest| rest.split_once("`, "));
    rest.map_or(text.as_str(), |(_, rest)| rest).to_owned()
}

/// A policy file that is within the limits.
struct File<'a> {
    name: &'a str,
    source: &'a str,
    /// The line on which each policy starts.
    starts: Vec<usize>,
}

impl<'a> File<'a> {
    fn new(name: &'a str, source: &'a str) -> Result<Self, Error> {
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
    fn line_of(&self, id: &PolicyId) -> usize {
        let index = id.to_string().strip_prefix("policy").and_then(|index| index.parse::<usize>().ok());
        index.and_then(|index| self.starts.get(index)).copied().unwrap_or(1)
    }

    fn report(&self, error: &dyn Diagnostic, policy: Option<&PolicyId>) -> Error {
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

    fn fault(&self, line: usize, problem: &str, help: &str) -> Error {
        Error::Policy { file: self.name.to_owned(), line, problem: clip(problem, 500), help: clip(help, 500) }
    }
}

fn is_word(source: &str, offset: usize, word: &str) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (before, rest) = source.split_at(offset);
    !before.ends_with(in_word) && rest.strip_prefix(word).is_some_and(|after| !after.starts_with(in_word))
}
