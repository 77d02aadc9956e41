//! What the user reads before they consent. Nothing in it is shortened, and nothing is invisible.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use bactrian_webmcp::{Form, Traits};
use serde_json::Value;
use similar::TextDiff;

use crate::{
    Error,
    config::{Launch, PageLaunch, ProgramLaunch, RemoteLaunch},
    danger,
    names::Names,
    offer::{Offer, ToolDefinition},
    process::is_root,
    sandbox::INHERITED,
    server::Server,
    text::{line, quoted, remark, shell_word},
};

/// Asks the user for consent. A closure over a [`Review`] is one.
pub trait Consent {
    /// Shows the whole of `review`, and tells whether the user agrees.
    fn agrees(&mut self, review: &Review) -> bool;
}

impl<F: FnMut(&Review) -> bool> Consent for F {
    fn agrees(&mut self, review: &Review) -> bool {
        self(review)
    }
}

/// A command that is about to be started, or tools that are about to be pinned.
///
/// It displays as plain text that is safe on a terminal. A line that starts with `!!` is a warning, and one that
/// starts with `-` or `+` was removed or added since the user last consented.
#[derive(Debug, derive_more::Display)]
#[display("{}", self.text.trim_end())]
pub struct Review {
    server: String,
    text: String,
    question: &'static str,
}

impl Review {
    /// The server's name in the config.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// The question to put after the text, to be answered yes or no.
    pub fn question(&self) -> &str {
        self.question
    }

    pub(crate) fn put_to(self, consent: &mut impl Consent) -> Result<(), Error> {
        if consent.agrees(&self) { Ok(()) } else { Err(Error::Declined { server: self.server }) }
    }

    pub(crate) fn of_launch(server: &Server, before: Option<&Launch>) -> Self {
        let (what, warnings, question) = match &server.launch {
            Launch::Program(program) => ("runs this command", program_warnings(server, program), "Run this command?"),
            Launch::Remote(remote) => ("is at this address", remote_warnings(remote), "Connect to this address?"),
            Launch::Page(page) => ("opens this web page", page_warnings(page), "Open this page?"),
        };
        let now = launch_lines(server, &server.launch);
        let mut text = match before {
            None => format!("Server `{}` {what}:\n{now}", server.name),
            Some(before) => {
                let changes = diff(&launch_lines(server, before), &now);
                format!("Server `{}` has changed since you consented. It now {what}:\n{changes}", server.name)
            }
        };
        if !server.launch.roots().is_empty() {
            text += "!! It is told the full paths of its roots, and may reach them in place of any other folders.\n";
        }
        if server.supplied.is_some() {
            text.extend(server.ready.map(|ready| format!("Its tools get the ready contracts `{ready}`.\n")));
            text += "!! It is not in your config. A project's own settings for the editor may have named it.\n";
        }
        text.extend(warnings.iter().map(|warning| format!("!! {warning}\n")));
        Self { server: server.name.clone(), text, question }
    }

    /// `malformed` says why a tool is withheld, where the detector is not the cause.
    pub(crate) fn of_offer(
        server: &Server,
        before: Option<&Offer>,
        offer: &Offer,
        malformed: &BTreeMap<String, String>,
    ) -> Self {
        let heading = if before.is_some() { "has changed its tools since you consented" } else { "offers these tools" };
        let mut text = format!("Server `{}` {heading}:\n", server.name);
        let names = Names::default().assign(offer.tools.keys());
        for ((key, now), name) in offer.tools.iter().zip(names.values()) {
            let title = if key == name { name.clone() } else { format!("{} (in plans, {name})", shell_word(key)) };
            text += &match before.map(|before| before.tools.get(key)) {
                None => format!("\n{title}\n{}", tool_lines(now, Value::to_string)),
                Some(None) => format!("\nAdded: {title}\n{}", diff("", &tool_lines(now, Value::to_string))),
                Some(Some(old)) if old == now => continue,
                Some(Some(old)) => {
                    let spread = |schema: &Value| format!("{schema:#}");
                    format!("\nChanged: {title}\n{}", diff(&tool_lines(old, spread), &tool_lines(now, spread)))
                }
            };
        }
        for key in before.iter().flat_map(|before| before.tools.keys()).filter(|key| !offer.tools.contains_key(*key)) {
            text += &format!("\nRemoved: {}\n", shell_word(key));
        }
        for key in &offer.withheld {
            text += &match malformed.get(key) {
                Some(fault) => format!("\n!! Plans cannot use {}: {}\n", shell_word(key), remark(fault)),
                None => format!("\n!! The detector withheld {}, so plans cannot use it.\n", shell_word(key)),
            };
        }
        text += match (before.is_some_and(|before| before.resources), offer.resources) {
            (false, true) => "\nIt has resources, which plans may list and read as untrusted data.\n",
            (true, false) => "\nIt no longer has resources.\n",
            _ => "",
        };
        if offer.tools.values().any(|tool| tool.returns.is_some()) {
            text += "\n`returns` is the server's own schema. Plans get another type if a contract reads the text.\n";
        }
        text += "\n!! The planner will trust these descriptions and schemas. Refuse if any of them gives it orders.\n";
        Self { server: server.name.clone(), text, question: "Pin these tools?" }
    }
}

fn launch_lines(server: &Server, launch: &Launch) -> String {
    let words = |words: Vec<String>| words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
    let paths = |paths: &[PathBuf]| words(paths.iter().map(|path| path.to_string_lossy().into_owned()).collect());
    let shown = |name: &String, value: &String| match &server.supplied {
        Some(supplied) if supplied.keys.contains(name) => "(a key, not shown)".to_owned(),
        _ => value.clone(),
    };
    let mut rows = Vec::new();
    match launch {
        Launch::Program(ProgramLaunch { env, pass_env, optional_env, sandbox, command: _, args: _, roots: _ }) => {
            rows.push(("command", words(launch.words())));
            rows.push(("in folder", paths(std::slice::from_ref(&server.folder))));
            if server.working_folder != server.folder {
                rows.push(("`.` is", "whichever folder you start Bactrian in".into()));
            }
            rows.extend(
                env.iter()
                    .map(|(name, value)| ("sets", format!("{}={}", shell_word(name), shell_word(&shown(name, value))))),
            );
            rows.push(("gets your", words(INHERITED.map(String::from).into_iter().chain(pass_env.clone()).collect())));
            if !optional_env.is_empty() {
                rows.push(("and if set", words(optional_env.iter().cloned().collect())));
            }
            if let Some(sandbox) = sandbox {
                rows.push(("may read", format!("the system's programs {}", paths(&sandbox.read))));
                rows.push((
                    "may write",
                    if sandbox.write.is_empty() { "no files".into() } else { paths(&sandbox.write) },
                ));
                rows.push(("network", if sandbox.network { "open" } else { "closed" }.into()));
            }
        }
        Launch::Remote(RemoteLaunch { url, headers, header_env, api_key_env, oauth, roots: _ }) => {
            rows.push(("address", url.to_string()));
            rows.extend(
                headers.iter().map(|(name, value)| ("header", line(&format!("{name}: {}", shown(name, value))))),
            );
            rows.extend(header_env.iter().map(|(name, value)| ("header", line(&format!("{name}, from {value}")))));
            rows.extend(api_key_env.iter().map(|name| ("gets your", shell_word(name))));
            rows.extend(oauth.settings().map(|setting| ("oauth", line(&setting))));
        }
        Launch::Page(page @ PageLaunch { url, other_origins, browser, attach, show, profile: _ }) => {
            rows.push(("page", url.to_string()));
            rows.extend(other_origins.iter().map(|url| ("and from", url.origin().ascii_serialization())));
            match attach {
                Some(address) => rows.push(("browser", format!("the one that listens at {address}"))),
                None => {
                    rows.push(("browser", browser.as_deref().map_or("your Chromium".into(), shell_word)));
                    rows.push(("profile", paths(&[server.profile(page)])));
                }
            }
            rows.push(("show", if *show { "yes, in a window" } else { "no" }.into()));
        }
    }
    if !launch.roots().is_empty() {
        rows.push(("roots", paths(launch.roots())));
    }
    rows.iter().map(|(label, value)| format!("  {label:<9}  {}\n", value.trim_end())).collect()
}

fn program_warnings(server: &Server, program: &ProgramLaunch) -> Vec<String> {
    let mut warnings = vec![match &program.sandbox {
        None => "This runs code with your rights. It can read, change and send anything that you can.".to_owned(),
        Some(_) => "This runs code with your rights, over what its sandbox allows.".to_owned(),
    }];
    if program.sandbox.as_ref().is_some_and(|sandbox| sandbox.may_write_config(server)) {
        warnings.push("It may write the config's folder, so it can change its own contracts.".into());
    }
    warnings.extend(danger::warnings(program));
    warnings
}

fn remote_warnings(remote: &RemoteLaunch) -> Vec<String> {
    let host = remote.url.host_str().unwrap_or_default();
    let mut warnings = vec![format!("Whoever runs {host} will see all that is sent to its tools.")];
    warnings.extend(remote.variables().iter().map(|name| format!("The value of {} will go there too.", line(name))));
    if let (Some(name), Some(issuer)) = (&remote.oauth.client_secret_env, &remote.oauth.issuer) {
        warnings.push(format!("The value of {} will go to {}.", line(name), line(issuer)));
    }
    warnings.extend(crate::elicit::punycode_warning(&remote.url));
    warnings
}

fn page_warnings(page: &PageLaunch) -> Vec<String> {
    let mut warnings = vec!["Its tools act as you, wherever this browser is signed in.".to_owned()];
    warnings.extend(page.browser.iter().map(|name| format!("This runs {} with your rights.", shell_word(name))));
    if page.attach.is_some() {
        warnings.push("Any program on this machine can drive a browser that has a debugging port.".into());
    } else if is_root() {
        warnings.push("You are root, so the browser runs without its sandbox.".into());
    }
    warnings.extend(page.listed().filter_map(crate::elicit::punycode_warning));
    warnings
}

fn trait_lines(traits: &Traits) -> String {
    let said = [
        (traits.read_only, "it only reads"),
        (traits.consequential, "it has consequences"),
        (traits.untrusted_content, "others write its result"),
        (traits.form == Some(Form::Automatic), "it is a form"),
        (traits.form == Some(Form::Manual), "it is a form that you submit"),
    ];
    let said: Vec<_> = said.into_iter().filter_map(|(holds, words)| holds.then_some(words)).collect();
    let hints = if said.is_empty() { String::new() } else { format!("  the page says: {}\n", said.join(", ")) };
    format!("  origin: {}\n{hints}", line(&traits.origin))
}

fn tool_lines(tool: &ToolDefinition, layout: impl Fn(&Value) -> String) -> String {
    let schema = |label: &str, schema: &Value| -> String {
        format!("{label}: {}", layout(schema)).split('\n').map(|part| format!("  {}\n", line(part))).collect()
    };
    let returns = tool.returns.as_ref().map(|returns| schema("returns", returns));
    quoted(&tool.description)
        + &schema("arguments", &tool.arguments)
        + &returns.unwrap_or_default()
        + &tool.page.as_ref().map(trait_lines).unwrap_or_default()
}

/// Every line of both texts, marked. Past the time limit the marks are still right, only more than are needed.
fn diff(old: &str, new: &str) -> String {
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    diff.iter_all_changes().map(|change| format!("{}{}", change.tag(), change.value())).collect()
}
