//! Which of a command's arguments may be copied into a config.
//!
//! A password can be any text, so it cannot be known by its looks. An ordinary argument can: a flag, a path, a package,
//! a host, a port. So an argument is copied only if it has such a shape, in a place where that shape is expected.

use std::path::Path;

use regex::regex;
use serde_json::Value;

use crate::secret;

/// An option whose name ends in one of these takes a name or a setting, which may mix letters, digits and spaces.
const SETTING_WORDS: &str = "account address agent branch browser bucket channel cluster collection config context \
    database dataset db device dir directory domain engine file folder format group host hostname id image index \
    language level locale mode model mount name namespace org owner path port profile project provider ref region repo \
    repository role root schema server size site table tag team tenant timezone tools toolsets transport type url user \
    username vault version warehouse workspace zone";
/// Words that nobody takes for a password, even after an option such as `-t` that says nothing of its value.
const COMMON_WORDS: &str = ":memory: all auto debug error false headless help http https info json localhost no none off on \
    readonly read-only sse stdio streamable-http trace true utf-8 utf8 verbose version warn warning yes";
const EXTENSIONS: &str = "cfg cjs conf csproj csv db dll duckdb env exe go ini jar js json jsonl log md mjs pem php py rb \
    sh sock sql sqlite sqlite3 toml ts txt xlsx xml yaml yml";
/// What stands between a launcher and its package, as in `uv tool run`.
const VERBS: [&str; 7] = ["run", "tool", "dlx", "exec", "x", "container", "compose"];

/// The positions, from 0, of the arguments that may hold a secret.
pub fn doubtful(command: &str, args: &[String]) -> Vec<usize> {
    let mut line = CommandLine::of(command);
    let mut positions = Vec::new();
    for (position, arg) in args.iter().enumerate() {
        if !line.next_is_ordinary(arg) {
            positions.push(position);
        }
    }
    positions
}

/// Whether a whole command line, as `sh -c` takes it, has only ordinary words.
pub fn is_ordinary_line(text: &str) -> bool {
    let Some(words) = shlex::split(text) else { return false };
    // The splitter drops what follows a `#`.
    !text.contains('#')
        && words.split(|word| ["&&", "||", ";", "|"].contains(&word.as_str())).all(|words| match words.split_first() {
            Some((command, args)) => is_program(command) && doubtful(command, args).is_empty(),
            None => true,
        })
}

pub fn is_program(command: &str) -> bool {
    is_path(command) || (regex!(r"^(:|[\w./\\+-]+)$").is_match(command) && !secret::holds_secret(command))
}

/// An address with no login, whose query has only ordinary values.
pub fn is_address(text: &str) -> bool {
    let (address, query) = text.split_once('?').unwrap_or((text, ""));
    let is_setting = |pair: &str| match pair.split_once('=') {
        Some((name, value)) => is_plain_value(name, value),
        None => pair.is_empty(),
    };
    regex!(r"^[a-z][a-z0-9+:]*://[\w.:/@%~+\[\]-]*(#(subdirectory|egg)=[\w./-]+)?$").is_match(address)
        && query.split('&').all(is_setting)
        && !secret::holds_secret(text)
}

/// What the arguments so far say about the next one.
struct CommandLine<'a> {
    /// While a launcher such as `npx` has not got its package: those of its own options that take a value.
    launcher: Option<&'static str>,
    /// The option just before.
    option: Option<&'a str>,
    is_shell: bool,
    /// A password may follow a host or a user, as in `db-mcp db.example 5432 emma swordfish`.
    expects_login: bool,
}

impl<'a> CommandLine<'a> {
    fn of(command: &str) -> Self {
        let program = command.rsplit(['/', '\\']).next().unwrap_or(command);
        let launcher = match program.trim_end_matches(".exe").trim_end_matches(".cmd") {
            "docker" | "podman" => Some(
                "-e --env --env-file -v --volume --mount -p --publish -u --user -w --workdir -f --name --network \
                 --platform --pull --entrypoint --add-host --cap-add --cap-drop",
            ),
            "uv" | "uvx" | "pipx" => Some("-p --python --from --with --spec --directory --project --index --env-file"),
            "npx" | "npm" | "pnpm" | "pnpx" | "yarn" | "bun" | "bunx" => Some("-p --package --registry --prefix"),
            "node" | "deno" | "java" | "go" | "dotnet" => Some("-r --require --import --project"),
            python if python.starts_with("python") => Some(""),
            _ => None,
        };
        let is_shell = ["sh", "bash", "zsh", "cmd", "cmd.exe", "env", "wsl", "wsl.exe", "exec"].contains(&program);
        Self { launcher, option: None, is_shell, expects_login: false }
    }

    fn next_is_ordinary(&mut self, arg: &'a str) -> bool {
        let option = self.option.take();
        if arg.starts_with('-') {
            if !arg.contains('=') {
                self.option = Some(arg);
            }
            // In `--password -abc`, the second word is no flag.
            return is_flag(arg) && (arg.starts_with("--") || !option.is_some_and(secret::announces_secret));
        }
        if self.is_shell && !regex!(r"^(/[a-z]|[A-Z_][A-Z0-9_]*=.*)$").is_match(arg) {
            // This is the program that it runs, or a whole command line.
            *self = Self::of(arg);
            return is_ordinary_line(arg);
        }
        if let Some(own_options) = self.launcher {
            match option {
                Some("-e" | "--env") if regex!(r"^\w+$").is_match(arg) && has_word(own_options, "-e") => return true,
                Some(option) if has_word(own_options, option) => return is_package(arg) || is_operand(arg),
                Some(option) if secret::announces_secret(option) => return false,
                _ if VERBS.contains(&arg) => return true,
                _ => self.launcher = None,
            }
            return is_package(arg) || is_operand(arg);
        }
        match option {
            Some("--") | None => {
                if self.expects_login {
                    return is_evident(arg) || is_address(arg);
                }
                self.expects_login = is_host(arg) && !is_file_name(arg);
                is_operand(arg)
            }
            Some(option) => {
                self.expects_login |= names_user(option);
                is_value(option, arg)
            }
        }
    }
}

fn is_flag(arg: &str) -> bool {
    if let Some((option, value)) = arg.split_once('=') {
        // `-pab=cd` is a password, and `-Dmode=fast` is Java's way to write an option.
        let is_option = regex!(r"^(--|-D)[A-Za-z][\w.-]*$").is_match(option) || is_short_flag(option);
        return is_option && is_value(option, value);
    }
    (regex!(r"^--([A-Za-z][\w.-]*)?$").is_match(arg) && !secret::holds_secret(arg)) || is_short_flag(arg)
}

/// `-y`, `-it`, `-p8080`, `-Xmx2g` or `-transport`, and not `-pswordfish`.
fn is_short_flag(arg: &str) -> bool {
    let name = arg.trim_start_matches('-');
    regex!(r"^-([A-Za-z]{0,3}|[A-Za-z]?[0-9]{1,5}|X[a-z]{2}[0-9]+[kmgKMG])$").is_match(arg)
        || has_word(COMMON_WORDS, name)
        || name.split('-').all(|word| has_word(SETTING_WORDS, word))
}

/// An argument that no option explains.
fn is_operand(arg: &str) -> bool {
    match arg.split_once('=').filter(|(name, _)| regex!(r"^[A-Za-z_][\w.-]*$").is_match(name)) {
        Some((name, value)) if name == name.to_uppercase() => secret::is_plain_variable(name, value),
        Some((name, value)) => name == name.to_lowercase() && is_value(name, value),
        None => is_evident(arg) || is_words(arg) || is_address(arg) || is_json(arg) || is_server_package(arg),
    }
}

fn is_value(option: &str, value: &str) -> bool {
    if secret::names_secret(option) {
        // `--max-tokens 100` and `--ssh-key ~/.ssh/id` give none away.
        return (option.ends_with("tokens") && is_number(value))
            || regex!(r"^~/\.[\w/.-]+$").is_match(value)
            || (value.starts_with('/') && is_file(value));
    }
    let is_header = ["-H", "--header"].contains(&option)
        && value.split_once(':').is_some_and(|(name, value)| secret::is_plain_header(name, value));
    is_header
        || is_plain_value(option, value)
        || is_address(value)
        || is_json(value)
        || value.split([',', ';']).all(is_address)
}

fn is_plain_value(option: &str, value: &str) -> bool {
    let words = secret::words(option);
    if secret::names_secret(option) || secret::holds_secret(value) && !is_file(value) {
        return false;
    }
    match words.last() {
        // `emma:pw`, `emma/pw` and `emma%pw` are three programs' ways to write a login.
        _ if names_user(option) => regex!(r"^[\w.+-]+(@[a-z0-9.-]+)?$").is_match(value),
        Some(last) if last == "model" || last == "image" => regex!(r"^[\w./:-]+$").is_match(value),
        Some(last) if has_word(SETTING_WORDS, last) => {
            is_evident(value) || regex!(r"^[\w./,+*-]+( \w[\w./,+*-]*)*$").is_match(value)
        }
        // A long name says what its option is for. `-p` is a port to one program, and a password to the next.
        _ if words.concat().len() > 2 => is_evident(value) || is_words(value) || is_number(value),
        _ => is_evident(value),
    }
}

fn names_user(option: &str) -> bool {
    secret::words(option).last().is_some_and(|last| has_word("user username account email", last))
}

/// Whether its shape alone says what it is.
fn is_evident(text: &str) -> bool {
    let shapes = regex!(
        r"(?x)^(
            | [0-9]{1,5} (ms|[smhdkMG]B?)?                              # a port or an amount
            | [0-9]{1,4} (\.[0-9]{1,4}){1,2}                            # a version
            | [0-9]?[<>&|;]{1,2}                                        # a shell's operator
            | \$[A-Z_][A-Z0-9_]*                                        # a shell's variable
            | [\w./-]+ \.py:[a-z_]+                                     # an object in a Python file
            | [\w.-]+/ ([\w.-]+/ [\w./-]*)?                             # a relative path
            | @[a-z0-9-]+/[a-z0-9._-]+ (@(latest|[0-9][\w.-]*))?        # a package in a scope
            | [a-z0-9-]+\.[a-z]+ (/[a-z0-9._-]+)+ (:[\w.-]+)?           # an image
            | [a-z0-9._/:-]+ @sha256:[0-9a-f]{64}
        )$"
    );
    let has_shape = (shapes.is_match(text) || is_file_name(text)) && !secret::holds_secret(text);
    has_shape || is_path(text) || is_host(text) || has_word(COMMON_WORDS, text)
}

fn is_file_name(text: &str) -> bool {
    let extension = Path::new(text).extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    has_word(EXTENSIONS, extension) && regex!(r"^[\w./*-]+$").is_match(text)
}

/// `neo4j-mcp@0.2` or `mcp/time:latest`, where no launcher says that it is a package.
fn is_server_package(text: &str) -> bool {
    regex!(r"^(mcp/[a-z0-9_-]+(:[\w.-]+)?|(mcp-[a-z0-9-]+|[a-z0-9-]+-mcp(-[a-z0-9-]+)?)(@(latest|[0-9.]+))?)$")
        .is_match(text)
        && !secret::holds_secret(text)
}

/// Words in lower case, as in `serve` or `repos,issues`, or folders' names, as in `src/App`.
fn is_words(text: &str) -> bool {
    regex!(r"^([a-z]+([,_./-][a-z]+)*|[A-Z]?[a-z]+/[A-Z]?[a-z]+)$").is_match(text)
}

fn is_number(text: &str) -> bool {
    regex!(r"^[0-9]{1,12}$").is_match(text)
}

fn is_host(text: &str) -> bool {
    let host = regex!(
        r"(?x)^( localhost | [0-9]{1,3}(\.[0-9]{1,3}){3} | [0-9]{1,5}
            | ([a-z0-9-]+\.)+ ([a-z]{2}|com|net|org|edu|gov|dev|app|cloud|local|internal|lan|test|example)
        )? (:[0-9]{1,5}){0,2}$"
    );
    host.is_match(text) && !secret::holds_secret(text)
}

fn is_path(text: &str) -> bool {
    // One that does not exist must at least look like a path, and not like `/x9!k` or `/bin/db -p pw`.
    let looks_right = regex!(r"^(\.\.?|~|(\.{0,2}/|~/|[A-Za-z]:[\\/])[^!$^=?;|<>`]*)$").is_match(text)
        && !regex!(r"\s-\S").is_match(text);
    is_file(text) || looks_right && !secret::holds_secret(text)
}

/// Folders are often named by a hash, so what exists is a path whatever its name.
fn is_file(text: &str) -> bool {
    Path::new(text).exists()
}

/// What a launcher runs or takes: `neo4j-mcp@0.2`, `server[cli]>=2`, `image:tag` or `type=bind,src=/a,dst=/b`.
fn is_package(text: &str) -> bool {
    regex!(r"^[\w@./:=,<>^~+\[\]-]+$").is_match(text)
        && !secret::holds_secret(text)
        && !regex!(r"^[A-Z_]+=").is_match(text)
}

/// An object whose values would each pass as an option's.
fn is_json(text: &str) -> bool {
    fn is_plain(key: &str, value: &Value) -> bool {
        match value {
            Value::Null | Value::Bool(_) => true,
            Value::Number(number) => is_plain_value(key, &number.to_string()),
            Value::String(text) => is_plain_value(key, text) || (is_address(text) && !secret::names_secret(key)),
            Value::Array(items) => items.iter().all(|item| is_plain(key, item)),
            Value::Object(keys) => !secret::names_secret(key) && keys.iter().all(|(key, item)| is_plain(key, item)),
        }
    }
    serde_json::from_str(text).is_ok_and(|value: Value| value.is_object() && is_plain("", &value))
}

fn has_word(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
