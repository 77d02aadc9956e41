//! Recognising the servers that have ready contracts.
//!
//! A name counts only in its own registry, since a stranger may hold the same name in another.

use bactrian_mcp::{Ready, ServerConfig};

/// A server's package, its program, and its image if it has one.
const SERVERS: &[(Ready, Package, &str, &str)] = &[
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
    (Ready::Sqlite, Package::PyPi, "mcp-server-sqlite", "mcp/sqlite"),
    (Ready::DuckDb, Package::PyPi, "mcp-server-motherduck", ""),
    (Ready::Postgres, Package::Npm("@modelcontextprotocol/server-postgres"), "mcp-server-postgres", "mcp/postgres"),
    (Ready::Excel, Package::PyPi, "excel-mcp-server", ""),
    (Ready::Shell, Package::Npm("mcp-server-commands"), "mcp-server-commands", ""),
    (Ready::Playwright, Package::Npm("@playwright/mcp"), "playwright-mcp", "mcr.microsoft.com/playwright/mcp"),
    (Ready::ChromeDevTools, Package::Npm("chrome-devtools-mcp"), "chrome-devtools-mcp", ""),
    (Ready::Context7, Package::Npm("@upstash/context7-mcp"), "context7-mcp", "mcp/context7"),
    (
        Ready::SequentialThinking,
        Package::Npm("@modelcontextprotocol/server-sequential-thinking"),
        "mcp-server-sequential-thinking",
        "mcp/sequentialthinking",
    ),
    (Ready::MarkItDown, Package::PyPi, "markitdown-mcp", "mcp/markitdown"),
    (Ready::Brave, Package::Npm("@brave/brave-search-mcp-server"), "brave-search-mcp-server", "mcp/brave-search"),
    (Ready::Tavily, Package::Npm("tavily-mcp"), "tavily-mcp", "mcp/tavily"),
    (Ready::Exa, Package::Npm("exa-mcp-server"), "exa-mcp-server", "mcp/exa"),
    (Ready::Firecrawl, Package::Npm("firecrawl-mcp"), "firecrawl-mcp", "mcp/firecrawl"),
    (Ready::Figma, Package::Npm("figma-developer-mcp"), "figma-developer-mcp", ""),
    (Ready::Slack, Package::Npm("@modelcontextprotocol/server-slack"), "mcp-server-slack", "mcp/slack"),
    (Ready::Notion, Package::Npm("@notionhq/notion-mcp-server"), "notion-mcp-server", "mcp/notion"),
    (Ready::Supabase, Package::Npm("@supabase/mcp-server-supabase"), "mcp-server-supabase", ""),
    (Ready::GitLab, Package::Npm("@zereight/mcp-gitlab"), "zereight-mcp-gitlab", ""),
    (Ready::Atlassian, Package::PyPi, "mcp-atlassian", "ghcr.io/sooperset/mcp-atlassian"),
    (Ready::GoogleWorkspace, Package::PyPi, "workspace-mcp", ""),
];

/// Where a server's makers run it themselves.
const ADDRESSES: [(Ready, &str); 6] = [
    (Ready::GitHub, "https://api.githubcopilot.com/mcp"),
    (Ready::Context7, "https://mcp.context7.com/mcp"),
    (Ready::Supabase, "https://mcp.supabase.com/mcp"),
    (Ready::Tavily, "https://mcp.tavily.com/mcp"),
    (Ready::Exa, "https://mcp.exa.ai/mcp"),
    (Ready::Firecrawl, "https://mcp.firecrawl.dev/"),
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

pub fn of_server(server: &ServerConfig) -> Option<Ready> {
    match (&server.command, &server.url) {
        (Some(command), _) => of_command(command, &server.args),
        (None, url) => of_url(url.as_deref()?),
    }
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
        _ if is_container(command) => !image.is_empty() && args.iter().any(|arg| is(arg, image, [':', '@'])),
        (name, _) => name == *program,
    });
    found.map(|(ready, ..)| *ready)
}

pub fn of_url(url: &str) -> Option<Ready> {
    ADDRESSES.iter().find(|(_, start)| url.starts_with(start)).map(|(ready, _)| *ready)
}

fn file_name(command: &str) -> &str {
    command.rsplit('/').next().unwrap_or(command)
}
