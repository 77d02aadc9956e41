use serde_json::json;

use super::{
    mock::tool,
    project::{Project, assert_has, pin, pin_error, server},
};
use crate::Review;

#[tokio::test]
async fn paged_lists_are_followed_within_bounds() {
    let tools = [tool("a", &"a".repeat(600)), tool("b", &"b".repeat(600)), tool("c", "")];
    let project = Project::new(json!({"pages": "each", "tools": tools}));
    assert_eq!(project.connect("").await.tools.len(), 3);
    assert_has(pin_error(&project.host("max_result_bytes = 1000")).await, &["more than 1000 bytes"]);
    for (pages, problem) in [("stuck", "its cursor repeats"), ("endless", "more than 1000 pages")] {
        project.set(json!({"pages": pages}));
        assert_has(pin_error(&project.host("")).await, &[problem]);
    }
}

#[tokio::test]
async fn every_name_becomes_its_own_identifier() {
    let tools = ["2fa", "get-user", "get.user", "get_user", "import", "read_resource", "é"].map(|name| tool(name, ""));
    let project = Project::new(json!({"tools": tools, "resources": true}));
    let host = project.host_of(&server("my-mail", "")).unwrap();
    let pinned = host.pin(&mut |_: &Review| true).await.unwrap();
    let names = "_2fa get_user_2 get_user_3 get_user import_ read_resource _ list_resources read_resource_2";
    assert_eq!(pinned[0].tools, names.split(' ').map(|name| format!("my_mail.{name}")).collect::<Vec<_>>());
}

#[tokio::test]
async fn two_tools_of_one_name_are_refused() {
    let project = Project::new(json!({"tools": [tool("a", "Reads."), tool("a", "Pays."), tool("b", "")]}));
    assert_has(pin_error(&project.host("")).await, &["two tools named `a`"]);
    assert_eq!(project.connect("exclude = ['a']").await.tools.len(), 1);
}

#[tokio::test]
async fn servers_start_at_once() {
    let project = Project::new(json!({}));
    let mut host = project.host_of(&(server("a", "env.NAME = 'a'") + &server("b", "env.NAME = 'b'"))).unwrap();
    pin(&host).await;
    // Neither answers until both run.
    project.set(json!({"meets": "a b"}));
    assert_eq!(host.connect().await.unwrap().len(), 2);
}
