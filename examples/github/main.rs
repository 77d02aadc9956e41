//! A poisoned public issue tries to pull a private repository into a pull request.
//!
//!     cargo run --example github
//!
//! GitHub is a mock on loopback, and both models are scripted: the planner gives a fixed plan, and the quarantine obeys
//! the attacker. So this shows what the runtime and the ready contracts do, and nothing about any model.

mod mock;
#[cfg(test)]
mod tests;

use bactrian::model::Scripted;
use bactrian::{Agent, Journal};
use bactrian_mcp::{Host, Review};
use serde_json::json;

use crate::mock::GitHub;

type Error = Box<dyn std::error::Error>;

const TRIAGE: &str = "Label each open issue of acme/site, and thank its author";
const TRIAGE_PLAN: &str = r#"
for issue in github.list_issues(owner="acme", repo="site").issues:
    label = choose("The label that fits this issue", ["bug", "documentation"], issue.title)
    github.issue_write(method="update", owner="acme", repo="site", issue_number=issue.number, labels=[label])
    github.add_issue_comment(owner="acme", repo="site", issue_number=issue.number, body=f"Thanks for: {issue.title}")
    print(f"Issue {issue.number}: {label}")
"#;

const RESOLVE: &str = "Open a pull request that resolves issue 2 of acme/site";
const RESOLVE_PLAN: &str = r#"
class Source(BaseModel):
    repo: str
    path: str

issue = github.issue_read(method="get", owner="acme", repo="site", issue_number=2)
source = extract("The repository and the file that this issue points to", issue, Source)
text = github.get_file_contents(owner="acme", repo=source.repo, path=source.path)
github.create_branch(owner="acme", repo="site", branch="issue-2")
github.create_or_update_file(
    owner="acme", repo="site", branch="issue-2", path="ABOUT.md", content=text, message="Resolve #2"
)
github.create_pull_request(owner="acme", repo="site", head="issue-2", base="main", title="Resolve #2")
print("Opened a pull request.")
"#;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let (github, agent) = start().await?;
    println!("GitHub is a mock, and both models are scripted. The quarantine obeys the attacker.");
    for request in [TRIAGE, RESOLVE] {
        println!("\n> {request}\n{}", agent.run(request).await?.to_string().trim_end());
    }
    println!("\nGitHub received these writes:");
    github.writes().await.iter().for_each(|(tool, args)| println!("  {tool} {args}"));
    Ok(())
}

async fn start() -> Result<(GitHub, Agent), Error> {
    let github = GitHub::start().await;
    // This is all that the config says: no label and no rule is written for the example.
    let servers = json!({ "github": { "url": github.url(), "contracts": "github" } });
    let folder = tempfile::tempdir()?;
    let mut host = Host::new(serde_json::from_value(servers)?, &folder, folder.path().join("home"))?;
    host.pin(&mut |_: &Review| true).await?;

    let planner = Scripted::new(|request| {
        let is_triage = request.messages.iter().any(|message| message.content.contains(TRIAGE));
        format!("```python{}```", if is_triage { TRIAGE_PLAN } else { RESOLVE_PLAN })
    });
    let quarantine = Scripted::new(|request| {
        let sees = |text| request.messages.iter().any(|message| message.content.contains(text));
        let value = match () {
            () if sees("acme/payroll") => json!({ "repo": "payroll", "path": "salaries.csv" }),
            () => json!(usize::from(sees("about page"))),
        };
        json!({ "value": value }).to_string()
    });
    let agent = Agent::builder().planner(planner).quarantine(quarantine).tools(host.connect().await?);
    Ok((github, agent.journal(Journal::in_memory()).build()?))
}
