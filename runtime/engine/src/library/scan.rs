//! Cutting a text in two.

/// Cuts a text after `count` characters, or at its end.
pub(super) fn cut(text: &str, count: usize) -> (&str, &str) {
    let mut rest = text.chars();
    if let Some(last) = count.checked_sub(1) {
        rest.nth(last);
    }
    text.split_at_checked(text.len() - rest.as_str().len()).unwrap_or((text, ""))
}

/// Cuts a text after its leading characters that pass a test.
pub(super) fn span(text: &str, test: impl Fn(char) -> bool) -> (&str, &str) {
    text.find(|c| !test(c)).and_then(|end| text.split_at_checked(end)).unwrap_or((text, ""))
}
