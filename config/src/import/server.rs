//! One entry of another program's list, as a `[servers.NAME]` table. No message here repeats a value.

use std::collections::BTreeMap;

use bactrian_mcp::Ready;
use serde::Serialize;
use serde_json::Value;

use super::server_list::Placeholders;
use super::{arguments, known};
use crate::secret;

const KEYS: [&str; 9] = ["type", "command", "args", "env", "url", "headers", "disabled", "gallery", "version"];
const BY_HAND: &str = "Add it by hand, and pass the value in a variable that `pass_env` names";
const THROUGH_SHELL: &str = "If the program takes it only as an argument, write `command = \"sh\"` and \
                             `args = ['-c', 'exec PROGRAM OPTION \"$VARIABLE\"']`";

/// One server of an [`Import`](super::Import).
#[derive(Default)]
pub struct ImportedServer {
    pub(super) table: toml::Table,
    /// What the user must set. The values are kept only to compare them.
    pub(super) variables: BTreeMap<String, String>,
    pub(super) notices: Vec<String>,
}

impl ImportedServer {
    /// The name of its ready contracts, if it is a server that has some.
    pub fn contracts(&self) -> Option<&str> {
        self.table.get("contracts")?.as_str()
    }

    /// The variables that the user must set, since their values were not copied.
    pub fn variables(&self) -> impl Iterator<Item = &String> {
        self.variables.keys()
    }

    /// The error says why the server is left out.
    pub(super) fn convert(name: &str, entry: &Value, placeholders: &Placeholders) -> Result<Self, String> {
        let keys = entry.as_object().ok_or("it is not an object")?.keys();
        if entry.get("disabled") == Some(&Value::Bool(true)) {
            return Err("it is disabled".into());
        }
        if entry.get("type").is_some_and(|kind| kind == "sse") {
            return Err("it uses the old SSE transport. Add its streamable HTTP address by hand, if it has one".into());
        }
        let entry = ListEntry { entry, placeholders };
        let mut server = Self::default();
        let ready = match (entry.text("command")?, entry.text("url")?) {
            (Some(command), None) => server.program(&command, entry.args()?, entry.pairs("env")?)?,
            (None, Some(url)) => server.remote(name, &url, entry.pairs("headers")?)?,
            _ => return Err("it must have either `command` or `url`".into()),
        };
        server.set("contracts", ready);
        let ignored: Vec<_> = keys.filter(|key| !KEYS.contains(&key.as_str())).map(|key| format!("`{key}`")).collect();
        if !ignored.is_empty() {
            server.notices.push(format!("not imported: {}", ignored.join(", ")));
        }
        Ok(server)
    }

    fn program(
        &mut self,
        command: &str,
        mut args: Vec<String>,
        mut env: BTreeMap<String, String>,
    ) -> Result<Option<Ready>, String> {
        if known::is_container(command) {
            env.extend(take_container_secrets(&mut args));
        }
        let plain: BTreeMap<_, _>;
        (plain, self.variables) = env.into_iter().partition(|(name, value)| secret::is_plain_variable(name, value));
        if self.variables.keys().any(|name| !is_variable(name)) {
            return Err("a key of `env` is not the name of a variable".into());
        }
        self.check("its command", command, arguments::is_program(command) || arguments::is_ordinary_line(command))?;
        self.check_arguments(command, &args)?;

        // Some lists have a whole command line in `command`. A path may hold spaces of its own.
        let words = shlex::split(command).filter(|_| args.is_empty() && !command.starts_with('/'));
        let (command, args) =
            words.as_deref().and_then(<[_]>::split_first).map_or((command, &*args), |(c, a)| (c.as_str(), a));
        let ready = known::of_command(command, args);
        if known::is_container(command) && matches!(ready, Some(Ready::Filesystem | Ready::Git)) {
            let notice = "paths are checked on this machine, so mount each folder at the same path in the container";
            self.notices.push(notice.into());
        }
        let passed: Vec<_> = self.variables.keys().cloned().collect();
        self.set("command", command);
        self.set("args", Some(args).filter(|args| !args.is_empty()));
        self.set("env", Some(plain).filter(|env| !env.is_empty()));
        self.set("pass_env", Some(passed).filter(|names| !names.is_empty()));
        Ok(ready)
    }

    fn remote(
        &mut self,
        name: &str,
        url: &str,
        mut headers: BTreeMap<String, String>,
    ) -> Result<Option<Ready>, String> {
        self.set("url", url);
        for (_, value) in headers.extract_if(.., |header, _| header.eq_ignore_ascii_case("authorization")) {
            let token = value.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
            let (_, token) = token.ok_or("its `Authorization` header is not a bearer token")?;
            let named = token.strip_prefix("${").and_then(|rest| rest.trim_start_matches("env:").strip_suffix('}'));
            let own = format!("mcp_{name}_token").replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
            let variable = named.filter(|named| is_variable(named)).map_or(own, str::to_owned);
            self.set("api_key_env", &variable);
            self.variables.insert(variable, token.to_owned());
        }
        self.check("its address", url, arguments::is_address(url))?;
        if let Some((header, _)) = headers.iter().find(|(header, value)| !secret::is_plain_header(header, value)) {
            return Err(format!("its header `{header}` may be a secret. Add it by hand"));
        }
        self.set("headers", Some(headers).filter(|headers| !headers.is_empty()));
        Ok(known::of_url(url))
    }

    /// The error names each argument that may be a secret, by its number.
    fn check_arguments(&self, command: &str, args: &[String]) -> Result<(), String> {
        for (arg, number) in args.iter().zip(1..) {
            self.check(&format!("its argument {number}"), arg, true)?;
        }
        let numbers: Vec<_> = arguments::doubtful(command, args).iter().map(|at| (at + 1).to_string()).collect();
        let which = match numbers.as_slice() {
            [] => return Ok(()),
            [number] => format!("argument {number}"),
            _ => format!("arguments {}", numbers.join(", ")),
        };
        Err(format!("its {which} may hold a secret. {BY_HAND}. {THROUGH_SHELL}"))
    }

    fn check(&self, what: &str, text: &str, is_ordinary: bool) -> Result<(), String> {
        // A short value turns up in other text by chance.
        let repeats_variable = self.variables.values().any(|value| value.len() >= 8 && text.contains(value));
        if text.contains("${") {
            Err(format!("{what} has a placeholder that Bactrian does not fill in. {BY_HAND}"))
        } else if !is_ordinary || repeats_variable {
            Err(format!("{what} may hold a secret. {BY_HAND}"))
        } else {
            Ok(())
        }
    }

    /// TOML has no `None`, so that sets nothing.
    fn set(&mut self, key: &str, value: impl Serialize) {
        self.table.extend(toml::Value::try_from(value).ok().map(|value| (key.to_owned(), value)));
    }
}

/// Turns `-e NAME=secret` into `-e NAME`, with which the container gets the value from the environment.
fn take_container_secrets(args: &mut [String]) -> Vec<(String, String)> {
    let (mut taken, mut follows_option) = (Vec::new(), false);
    for arg in args {
        let pair =
            arg.split_once('=').filter(|(name, value)| follows_option && !secret::is_plain_variable(name, value));
        if let Some((name, value)) = pair.map(|(name, value)| (name.to_owned(), value.to_owned())) {
            arg.clone_from(&name);
            taken.push((name, value));
        }
        follows_option = arg == "-e" || arg == "--env";
    }
    taken
}

fn is_variable(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

struct ListEntry<'a> {
    entry: &'a Value,
    placeholders: &'a Placeholders,
}

impl ListEntry<'_> {
    fn get(&self, key: &str) -> Option<&Value> {
        self.entry.get(key).filter(|value| !value.is_null())
    }

    fn scalar(&self, key: &str, value: &Value) -> Result<String, String> {
        match value {
            Value::String(text) => Ok(self.placeholders.fill(text)),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(format!("`{key}` holds something other than text")),
        }
    }

    fn text(&self, key: &str) -> Result<Option<String>, String> {
        self.get(key).map(|value| self.scalar(key, value)).transpose()
    }

    fn args(&self) -> Result<Vec<String>, String> {
        let args = self.get("args").map(|args| args.as_array().ok_or("`args` is not a list")).transpose()?;
        args.into_iter().flatten().map(|arg| self.scalar("args", arg)).collect()
    }

    fn pairs(&self, key: &str) -> Result<BTreeMap<String, String>, String> {
        let pairs = self.get(key).map(|pairs| pairs.as_object().ok_or(format!("`{key}` is not an object")));
        let pairs = pairs.transpose()?.into_iter().flatten().filter(|(_, value)| !value.is_null());
        pairs.map(|(name, value)| Ok((name.clone(), self.scalar(key, value)?))).collect()
    }
}
