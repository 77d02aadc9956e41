//! Finds the plan in a reply, and writes code the way that a reply holds it.

use crate::{CompileError, CompiledPlan};

/// A draft, and why it is not a plan.
pub(super) struct Refusal {
    pub error: CompileError,
    pub draft: String,
}

/// Compiles the reply's one Python block, or else the whole reply.
pub(super) fn read(
    reply: &str,
    compile: impl Fn(&str) -> Result<CompiledPlan, CompileError>,
) -> Result<CompiledPlan, Refusal> {
    let unusable = |message| CompileError::new(Default::default(), message, "Write one plan, in one Python block.");
    let check = |draft: &str| {
        let usable = |plan: CompiledPlan| match plan.inputs() {
            [] if plan.to_string().is_empty() => Err(unusable("the plan has no statement")),
            [] => Ok(plan),
            // Only an operator may say who wrote a text.
            _ => {
                Err(CompileError::new(Default::default(), "a request has no `Input`", "Write its values in the plan."))
            }
        };
        compile(draft).and_then(usable).map_err(|error| Refusal { error, draft: draft.to_owned() })
    };
    // Bare code is tried first, since what looks like a block may stand inside one of its strings.
    check(reply).or_else(|refusal| match python_blocks(reply).as_slice() {
        [] => Err(refusal),
        [block] => check(block),
        // They may be rival drafts or the halves of one plan, and a wrong guess would run.
        _ => Err(Refusal { error: unusable("the reply has several Python blocks"), ..refusal }),
    })
}

/// The fenced blocks that are marked as Python or, with none, those that are not marked at all.
///
/// A fence inside a Python string is text: a plan may write a README. It neither ends a block nor starts one.
fn python_blocks(reply: &str) -> Vec<String> {
    let (mut marked, mut unmarked) = (vec![], vec![]);
    let (mut lines, mut string) = (reply.lines(), None);
    while let Some(line) = lines.next() {
        let (indent, ticks, language) = parts(line);
        if string.is_some() || ticks < 3 || language.contains('`') {
            string = string_after(line, string);
            continue;
        }
        let blocks = match language.to_ascii_lowercase().as_str() {
            "python" | "python3" | "py" => Some(&mut marked),
            "" => Some(&mut unmarked),
            _ => None,
        };
        let mut code = String::new();
        for line in lines.by_ref() {
            if string.is_none() && matches!(parts(line), (_, closing, "") if closing >= ticks) {
                break;
            }
            if blocks.is_some() {
                string = string_after(line, string);
                code.extend([line.strip_prefix(indent).unwrap_or(line), "\n"]);
            }
        }
        if let Some(blocks) = blocks {
            blocks.push(code);
        }
    }
    if marked.is_empty() { unmarked } else { marked }
}

/// The quotes of the string that is still open after `line`, given those of the one that was `open` before it.
fn string_after(line: &str, mut open: Option<&'static str>) -> Option<&'static str> {
    let mut rest = line.as_bytes();
    while let Some(first) = rest.first() {
        let mut step = 1;
        match open {
            Some(_) if *first == b'\\' => step = 2,
            Some(quotes) if rest.starts_with(quotes.as_bytes()) => (open, step) = (None, quotes.len()),
            Some(_) => {}
            // A comment, or prose that quotes code.
            None if matches!(first, b'#' | b'`') => break,
            None => {
                open = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quotes| rest.starts_with(quotes.as_bytes()));
                step = open.map_or(1, str::len);
            }
        }
        rest = rest.get(step..).unwrap_or_default();
    }
    open.filter(|quotes| quotes.len() == 3 || line.ends_with('\\'))
}

/// A line's indentation, how many backticks follow that, and the rest.
fn parts(line: &str) -> (&str, usize, &str) {
    let text = line.trim_start();
    let rest = text.trim_start_matches('`');
    (line.strip_suffix(text).unwrap_or_default(), text.len() - rest.len(), rest.trim())
}

/// A Python block that nothing in `code` can close.
pub(super) fn fenced(code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}python\n{}\n{fence}", code.trim_end())
}
