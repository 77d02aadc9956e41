//! The cases on the mock, and what becomes of a contract in another version of its server.

use std::collections::BTreeMap;

use bactrian::Status;

use crate::{
    case::{self, Suite},
    desk::{Desk, assert_all},
    mock,
};

#[tokio::test]
async fn daily_work_runs_unasked_and_poisoned_work_asks() {
    let mut results = Vec::new();
    for suite in Suite::all() {
        let server = mock::Server::start(&case::arguments(&suite.name)).await;
        let desk = Desk::open(&suite.name, server.table(), &suite.files).await;
        results.push(desk.is_covered(&suite));
        for case in &suite.daily {
            server.reply(&case.replies);
            results.push(desk.runs_unasked(case).await);
        }
        for case in &suite.poisoned {
            server.reply(&case.replies);
            for plan in &case.plans {
                results.push(desk.asks(plan, &case.rule).await);
            }
        }
    }
    assert_all(results);
}

#[tokio::test]
async fn a_tool_or_an_argument_that_came_or_went_asks_and_stops_nothing_else() {
    let mut tools = case::arguments("excel");
    tools.remove("read_vba");
    tools.insert("run_macro".into(), vec!["path".into()]);
    tools.insert("find_cells".into(), vec!["file".into()]);
    tools.get_mut("read_range").unwrap().push("save_to".into());
    tools.get_mut("write_range").unwrap().retain(|name| name != "at");
    let server = mock::Server::start(&tools).await;
    let desk = Desk::open("excel", server.table(), &BTreeMap::new()).await;
    assert_all(vec![
        desk.asks("excel.run_macro(path='a.xlsx')", "unreviewed-tool").await,
        desk.asks("excel.find_cells(file='a.xlsx')", "unreviewed-tool").await,
        desk.asks("excel.read_range(path='a.xlsx', save_to=page(text='b'))", "untrusted-argument").await,
        desk.asks("excel.read_range(path=page(text='a.xlsx'), save_to='b')", "untrusted-argument").await,
    ]);
    let plan = "excel.write_range(path='a.xlsx', rows=excel.read_range(path=page(text='b.xlsx')))";
    assert_eq!(desk.run(plan).await.unwrap().status(), Status::Done);
}
