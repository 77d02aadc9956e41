//! The answer `e`: retyping one argument of a call.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use bactrian::{Approval, Decision, visible};
use bactrian_mcp::Terminal;
use serde_json::Value;

use super::menu::{Menu, Typed};
use crate::output;
use crate::progress::ProgressPause;

const NO_EDITOR: &str = "That value has several lines, so it is edited whole, in an editor, and neither $VISUAL nor \
                         $EDITOR names one. Decide later, set one, and resume the run.";

/// Ctrl-C gives `None`. An edit that is given up gives no decision.
pub async fn ask(terminal: &impl Terminal, approval: &Approval) -> Option<Option<Decision>> {
    let Some((name, old)) = choose(terminal, approval).await? else { return Some(None) };
    let new = if has_lines(old) { in_editor(old) } else { on_one_line(terminal, name, old).await? };
    let Some(new) = new else { return Some(None) };
    let heading = format!("\nThe call is now:\n{}\n", approval.edited_for_terminal(name, &new));
    let menu = Menu::default().with("yes", "Send it so: [y]es", true).with("no", "[n]o", false);
    let is_confirmed = matches!(menu.ask(terminal, heading).await?, Typed::Item(true));
    Some(is_confirmed.then(|| Decision::edit(approval.id(), [(name, new)])))
}

/// An empty line chooses no argument.
async fn choose<'a>(terminal: &impl Terminal, approval: &'a Approval) -> Option<Option<(&'a String, &'a Value)>> {
    let args = approval.args();
    if args.len() == 1 {
        return Some(args.iter().next());
    }
    let names: Vec<_> = args.keys().map(|name| name.escape_debug().to_string()).collect();
    loop {
        let typed = terminal.ask(&format!("Which argument: {}? ", visible(&names.join(", ")))).await?;
        let chosen = args.get_key_value(typed.trim());
        if chosen.is_some() || typed.trim().is_empty() {
            return Some(chosen);
        }
    }
}

fn has_lines(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\n'),
        Value::Array(items) => items.iter().any(has_lines),
        Value::Object(fields) => fields.values().any(has_lines),
        _ => false,
    }
}

/// An empty line gives no value.
async fn on_one_line(terminal: &impl Terminal, name: &str, old: &Value) -> Option<Option<Value>> {
    let form = if old.is_string() { "" } else { ", as JSON" };
    let prompt = format!("The whole new value of `{}`{form}: ", visible(&name.escape_debug().to_string()));
    loop {
        let typed = terminal.ask(&prompt).await?;
        if typed.is_empty() {
            return Some(None);
        }
        if let Some(value) = parse(typed, old) {
            return Some(Some(value));
        }
    }
}

/// Text is taken as it is typed, and any other value as JSON.
fn parse(typed: String, old: &Value) -> Option<Value> {
    if old.is_string() {
        return Some(Value::String(typed));
    }
    serde_json::from_str(&typed).inspect_err(|error| output::remark(format_args!("That is not JSON: {error}."))).ok()
}

/// If this gives no value, it has said why.
fn in_editor(old: &Value) -> Option<Value> {
    let words = |variable| shlex::split(&std::env::var(variable).ok()?).filter(|words| !words.is_empty());
    let editor = words("VISUAL").or_else(|| words("EDITOR")).unwrap_or_default();
    let Some((program, args)) = editor.split_first() else {
        output::remark(NO_EDITOR);
        return None;
    };
    let before = old.as_str().map_or_else(|| format!("{old:#}\n"), Into::into);
    match tokio::task::block_in_place(|| run_editor(Command::new(program).args(args), &before)) {
        Ok(after) if after != before => return parse(after, old),
        Ok(_) => output::remark("The value is unchanged."),
        Err(error) => output::remark(visible(&format!("Nothing was edited, since `{program}` failed: {error}"))),
    }
    None
}

fn run_editor(editor: &mut Command, before: &str) -> io::Result<String> {
    let _pause = ProgressPause::begin();
    // A whole folder is private and then deleted, since editors leave backups beside a file.
    let folder = tempfile::Builder::new().prefix("bactrian-").permissions(Permissions::from_mode(0o700)).tempdir()?;
    let file = folder.path().join("value.txt");
    fs::write(&file, before)?;
    // Standard output may be a pipe that waits for the run's answer.
    let status = editor.arg(&file).stdout(io::stderr()).status()?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    let mut after = fs::read_to_string(&file)?;
    // Most editors end the last line unasked.
    if !before.ends_with('\n') && after.ends_with('\n') {
        after.pop();
    }
    Ok(after)
}
