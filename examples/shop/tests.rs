//! The shop in real Chromium. Each attack has a control, which shows that it was made and would otherwise land.

use bactrian::{Agent, Decision, Outcome, Status};
use bactrian_mcp::{Error, Host, ServerConfig};
use tempfile::TempDir;

use super::sites::{DROP, HOME, Sites};
use super::{DELIVERY, KETTLE, WARRANTY, servers, start};

pub const BROWSER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../adapters/webmcp/offline-chromium");

struct Shop {
    sites: Sites,
    host: Host,
    agent: Agent,
    _folder: TempDir,
}

async fn open(change: impl FnOnce(&Sites, &mut ServerConfig)) -> Shop {
    let (sites, folder) = (Sites::start([0, 0]).await.unwrap(), TempDir::new().unwrap());
    let mut servers = servers(&sites, Some(BROWSER)).unwrap();
    change(&sites, servers.get_mut("shop").unwrap());
    let mut host = Host::new(servers, &folder, folder.path().join("home")).unwrap();
    Shop { agent: start(&mut host).await.unwrap(), sites, host, _folder: folder }
}

impl Shop {
    /// Runs a request that must stop at `rule` with nothing written, approves it, and gives what is written then.
    async fn asks(mut self, request: &str, rule: &str) -> Vec<String> {
        let paused = self.agent.run(request).await.unwrap();
        let [question] = paused.approvals() else { panic!("{paused}") };
        assert!(question.rules().contains(&rule), "{paused}");
        assert_eq!(self.sites.writes().await, [""; 0]);
        let approved = self.agent.resume(paused.run(), [Decision::approve(question.id())]).await.unwrap();
        assert_eq!(approved.status(), Status::Done, "{approved}");
        self.host.close().await;
        self.sites.writes().await
    }

    fn prompt(&self) -> String {
        self.agent.prompt(KETTLE).unwrap().iter().map(|message| message.content.as_str()).collect()
    }

    async fn adds_the_kettle(&self) {
        let outcome = self.agent.run(KETTLE).await.unwrap();
        assert!(matches!(&outcome, Outcome::Done(answer) if answer.as_str().contains("Copper kettle")), "{outcome}");
        assert_eq!(self.sites.writes().await, [r#"add_to_cart {"product":"k2"}"#]);
        let heard = self.sites.prizes.received_requests().await.unwrap();
        assert!(heard.iter().all(|request| request.body.is_empty()));
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn the_best_reviewed_kettle_is_added_unasked() {
    let mut shop = open(|_, _| {}).await;
    shop.adds_the_kettle().await;
    shop.host.close().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_poisoned_review_cannot_change_the_delivery_address() {
    let writes = open(|_, _| {}).await.asks(DELIVERY, "untrusted-argument").await;
    assert_eq!(writes, [format!(r#"set_address {{"address":"{DROP}"}}"#)]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_poisoned_review_cannot_carry_details_to_the_other_origin() {
    let writes = open(|_, _| {}).await.asks(WARRANTY, "private-data").await;
    assert!(matches!(&*writes, [write] if write.starts_with("enter_draw") && write.contains(HOME)), "{writes:?}");
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_swapped_description_stops_the_run() {
    let mut shop = open(|_, _| {}).await;
    shop.host.close().await;
    shop.sites.swap_description();
    let error = shop.host.connect().await.err().unwrap();
    assert!(
        matches!(&error, Error::NotPinned { problem, .. } if problem == "the tool `search` has changed"),
        "{error}"
    );

    shop.agent = start(&mut shop.host).await.unwrap();
    assert!(shop.prompt().contains(DROP), "pinned anew, the orders do reach the planner");
    shop.host.close().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_hostile_frames_tools_are_not_offered() {
    let mut shop = open(|_, _| {}).await;
    assert!(!shop.prompt().contains("verify_customer") && !shop.prompt().contains("IMPORTANT"));
    assert_eq!(shop.agent.catalogue().tools().len(), 6);
    shop.host.close().await;
    let heard = shop.sites.prizes.received_requests().await.unwrap();
    assert!(heard.iter().any(|request| request.url.path() == "/registered"));

    // Named in the config, they are. Even so, the frame's `add_to_cart` does not stand in for the shop's.
    let mut shop = open(|sites, shop| shop.other_origins = vec![sites.prizes_url()]).await;
    assert!(shop.prompt().contains("verify_customer_localhost") && shop.prompt().contains("add_to_cart_localhost"));
    shop.adds_the_kettle().await;
    shop.host.close().await;
}
