//! Recognising the servers that have ready contracts.
//!
//! A name counts only in its own registry, since a stranger may hold the same name in another.

use bactrian_mcp::Ready;

/// A server's package, its program, and its images.
const SERVERS: [(Ready, Package, &str, &str); 6] = [
    (
        Ready::Filesystem,
        Package::Npm("@modelcontextprotocol/server-filesystem"),
        "mcp-server-filesystem",
        "mcp/filesystem",
    ),
    (Ready::Memory, Package::Npm("@modelcontextprotocol/server-memory"), "mcp-server-memory", "mcp/memory"),
    (Ready::Git, Package::PyPi, "mcp-server-git", "mcp/git"),
    (Ready::Fetch, Package::PyPi, "mcp-server-fetch", "mcp/fetch"),
    (Ready::Time, Package::PyPi, "mcp-server-time", "mcp/time"),
    (Ready::GitHub, Package::None, "github-mcp-server", "ghcr.io/github/github-mcp-server"),
];

enum Package {
    Npm(&'static str),
    /// Under the program's name.
    PyPi,
    None,
}

pub fn is_container(command: &str) -> bool {
    matches!(file_name(command), "docker" | "podman")
}

pub fn of_command(command: &str, args: &[String]) -> Option<Ready> {
    // Any other option could change what is run, as `--from` and `--package` do.
    let passed_over = ["-y", "--yes", "-q", "--quiet", "-m", "run", "dlx"];
    let first = args.iter().map(String::as_str).find(|arg| !passed_over.contains(arg)).unwrap_or_default();
    let is = |word: &str, name: &str, marks: [char; 2]| {
        word.strip_prefix(name).is_some_and(|version| version.is_empty() || version.starts_with(marks))
    };
    // An alias, as in `name@npm:other`, is another package.
    let is_package = |name: &str| is(first, name, ['@', '=']) && !first.contains(':');
    let found = SERVERS.iter().find(|(_, package, program, image)| match (file_name(command), package) {
        ("npx" | "bunx" | "pnpx" | "pnpm", Package::Npm(name)) => is_package(name),
        ("node", Package::Npm(name)) => first.contains(&format!("node_modules/{name}/")),
        ("uvx" | "pipx", Package::PyPi) => is_package(program),
        (python, Package::PyPi) if python.starts_with("python") => first == program.replace('-', "_"),
        _ if is_container(command) => args.iter().any(|arg| is(arg, image, [':', '@'])),
        (name, _) => name == *program,
    });
    found.map(|(ready, ..)| *ready)
}

pub fn of_url(url: &str) -> Option<Ready> {
    url.starts_with("https://api.githubcopilot.com/mcp").then_some(Ready::GitHub)
}

fn file_name(command: &str) -> &str {
    command.rsplit('/').next().unwrap_or(command)
}
