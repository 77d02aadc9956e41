//! Telling what may be copied into a config from what may be a secret.
//!
//! A variable or a header is a secret unless it is known not to be. An argument or an address has to be copied for the
//! server to work, so those are judged by their looks.

/// A name that has one of these among its words, or at the end of one, is a secret's.
const WORDS: [&str; 14] = [
    "token",
    "key",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "pass",
    "pwd",
    "credential",
    "credentials",
    "auth",
    "authorization",
    "cookie",
    "bearer",
];
const SETTINGS: [&str; 10] = [
    "PATH",
    "TZ",
    "LANG",
    "NODE_ENV",
    "LOG_LEVEL",
    "PYTHONIOENCODING",
    "GITHUB_HOST",
    "GITHUB_TOOLSETS",
    "GITHUB_TOOLS",
    "FASTMCP_LOG_LEVEL",
];
/// Shorter runs of letters and digits are common in names and versions.
const RANDOM_LENGTH: usize = 16;

pub fn is_plain_variable(name: &str, value: &str) -> bool {
    let is_place = ["PATH", "_DIR", "_FILE", "_HOME", "_ROOT"].iter().any(|end| name.ends_with(end))
        && value.starts_with(['/', '.', '~']);
    let is_switch = ["", "0", "1", "true", "false"].contains(&value);
    (SETTINGS.contains(&name) || is_place || is_switch) && !value.contains("${") && !holds_secret(value)
}

pub fn is_plain_header(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_known = name.starts_with("x-mcp-") || ["accept", "content-type", "user-agent"].contains(&name.as_str());
    is_known && !names_secret(&name) && !value.contains("${") && !holds_secret(value)
}

/// Whether the argument that follows this one is a secret, as after `--api-key`.
pub fn announces_secret(option: &str) -> bool {
    option.starts_with('-') && !option.contains(['=', ' ']) && names_secret(option) && !option.starts_with("--no-")
}

pub fn holds_secret(text: &str) -> bool {
    let words: Vec<_> = text.split_whitespace().collect();
    words.windows(2).any(|pair| matches!(pair, [option, _] if announces_secret(option) || *option == "Bearer"))
        || assigns_secret(text)
        || has_login(text)
        || has_random_run(text)
}

/// Its last word decides, so `--token-file` and `--max-tokens` name none.
fn names_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let last = name.rsplit(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
    last == "pat" || last == "sig" || WORDS.iter().any(|word| last.ends_with(word))
}

/// `TOKEN=…`, `?key=…`, `Authorization: …` or `"apiKey": …`.
fn assigns_secret(text: &str) -> bool {
    text.split_inclusive(['=', ':']).any(|before| before.ends_with(['=', ':']) && names_secret(before))
}

/// `scheme://name:password@host`.
fn has_login(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        rest.split_once('@').is_some_and(|(login, _)| login != "git" && (login.contains(':') || !login.contains('/')))
    })
}

fn has_random_run(text: &str) -> bool {
    // An image's digest and a repository's commit are public.
    let text = text.split("@sha256:").next().unwrap_or(text);
    let text = text.rsplit_once('@').filter(|_| text.starts_with("git+")).map_or(text, |(address, _)| address);
    let is_random = |run: &str| {
        let has = |class: fn(&u8) -> bool| run.as_bytes().iter().any(class);
        let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
        let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) || capitals > run.len() / 4;
        run.len() >= RANDOM_LENGTH && is_mixed
    };
    let is_uuid = |run: &str| run.len() >= 32 && run.bytes().filter(u8::is_ascii_hexdigit).count() >= 32;
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
        || text.split(|c: char| !c.is_ascii_hexdigit() && c != '-').any(is_uuid)
}
