//! A policy file's rules in one fixed layout, so that comments and spacing do not count as a change.

use regex::regex;

/// Each rule on one line, with no comments. Text that is not valid Cedar is kept too, and fails later, as it loads.
pub fn rules(text: &str) -> Vec<String> {
    // Strings and comments end where Cedar ends them. Otherwise a rule could hide in what passes for a comment here,
    // as in `"https://a.example" || true`, or after a carriage return.
    let tokens = regex!(r#"(?s)"(?:\\.|[^"\\])*"?|//[^\n\r]*|[A-Za-z0-9_]+|::|[=!<>]=|&&|\|\||\S"#).find_iter(text);
    let (mut rules, mut rule, mut last) = (Vec::new(), String::new(), "");
    for token in tokens.map(|token| token.as_str()).filter(|token| !token.starts_with("//")) {
        if !rule.is_empty() && has_space_between(last, token) {
            rule.push(' ');
        }
        rule.push_str(token);
        last = token;
        if token == ";" {
            rules.push(std::mem::take(&mut rule));
        }
    }
    if !rule.is_empty() {
        rules.push(rule);
    }
    rules
}

fn has_space_between(left: &str, right: &str) -> bool {
    let is_call = right == "(" && left.ends_with(char::is_alphanumeric) && !matches!(left, "forbid" | "permit");
    !is_call
        && !matches!(left, "(" | "[" | "." | "::" | "@" | "!")
        && !matches!(right, ")" | "]" | "." | "::" | "," | ";")
}
