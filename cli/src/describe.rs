//! Asking the user what a server's tools do.

use bactrian::{Approval, visible};
use bactrian_config::{ToolKind, warnings};
use bactrian_mcp::{Terminal, UndescribedTool};

/// The characters of a tool's description that its row shows.
const SHOWN_CHARACTERS: usize = 80;

/// What the user said of each tool.
pub type Described = Vec<(UndescribedTool, ToolKind)>;

pub fn is_undescribed(approval: &Approval) -> bool {
    approval.rules().contains(&"unreviewed-tool")
}

/// Asks about all the undescribed tools of one server at once. Enter alone describes none, and Ctrl-C gives `None`.
///
/// `current` is the tool whose call is waiting, which a choice with no numbers stands for.
pub async fn ask(terminal: &impl Terminal, tools: &[UndescribedTool], current: Option<&str>) -> Option<Described> {
    let current = tools.iter().position(|tool| Some(tool.name.as_str()) == current || tools.len() == 1);
    let mut prompt = question(tools, current);
    loop {
        match parse(&terminal.ask(&format!("{prompt}\nYour answer, or Enter for none: ")).await?, tools, current) {
            Ok(described) => return Some(described),
            Err(problem) => prompt = problem,
        }
    }
}

fn question(tools: &[UndescribedTool], current: Option<usize>) -> String {
    let mut lines = Vec::new();
    if let Some(UndescribedTool { server, host, .. }) = tools.first() {
        lines.push(format!(
            "\nThese tools of `{server}` have no contract, so every call asks. The server describes them:"
        ));
        lines.extend(host.iter().map(|host| format!("  !! The server is at {host}, which sees every call.")));
    }
    let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or_default();
    for (tool, number) in tools.iter().zip(1..) {
        let words = tool.description.split_whitespace().collect::<Vec<_>>().join(" ");
        let start: String = words.chars().take(SHOWN_CHARACTERS).collect();
        let cut = if start.len() < words.len() { "…" } else { "" };
        lines.push(format!("{number:>4}  {:width$}  | {}{cut}", tool.name, visible(&start)));
        lines.extend(warnings(tool).iter().map(|warning| format!("      !! {warning}")));
    }
    lines.push("What do they do? Your answer is saved in the config, and applies at once.".into());
    lines.extend(ToolKind::ALL.map(|kind| format!("  {:10}{}", kind.word(), kind.meaning())));
    if tools.len() > 1 {
        lines.push("Type each choice and its tools' numbers, as in `reads 1 3-5 changes 2` or `sends all`.".into());
        lines.extend(current.and_then(|at| tools.get(at)).map(|tool| format!("A choice alone is for {}.", tool.name)));
    }
    lines.join("\n")
}

/// Reads an answer such as `reads 1 3-5 changes 2`. The error says what to type instead.
fn parse(typed: &str, tools: &[UndescribedTool], current: Option<usize>) -> Result<Described, String> {
    let typed = typed.to_lowercase().replace([',', ';', ':'], " ");
    let mut groups = Vec::<(ToolKind, Vec<usize>)>::new();
    for word in typed.split_whitespace() {
        if let Ok(kind) = kind(word) {
            groups.push((kind, Vec::new()));
            continue;
        }
        let (Some((_, places)), Some(named)) = (groups.last_mut(), places(word, tools.len())) else {
            return Err(format!("Type {}, and then numbers from 1 to {}.", choices(), tools.len()));
        };
        places.extend(named);
    }
    if let [(_, places)] = groups.as_mut_slice()
        && places.is_empty()
    {
        places.extend(current);
    }
    let mut described = Described::new();
    for (kind, places) in groups {
        if places.is_empty() {
            return Err(format!("Give the tools' numbers after `{}`.", kind.word()));
        }
        for tool in places.into_iter().filter_map(|place| tools.get(place)) {
            if described.iter().any(|(other, _)| other.name == tool.name) {
                return Err(format!("{} is named twice. Give it the one choice that asks most.", tool.name));
            }
            described.push((tool.clone(), kind));
        }
    }
    Ok(described)
}

/// The places in a list that `2`, `3-5` or `all` stands for.
fn places(word: &str, count: usize) -> Option<std::ops::Range<usize>> {
    if word == "all" {
        return Some(0..count);
    }
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    if 1 <= first && first <= last && last <= count { Some(first - 1..last) } else { None }
}

/// The choice that a word names.
pub fn kind(word: &str) -> Result<ToolKind, String> {
    let named = ToolKind::ALL.into_iter().find(|kind| kind.word().trim_end_matches('s') == word.trim_end_matches('s'));
    named.ok_or_else(|| format!("the choices are {}", choices()))
}

pub fn choices() -> String {
    ToolKind::ALL.map(|kind| format!("`{}`", kind.word())).join(", ")
}
