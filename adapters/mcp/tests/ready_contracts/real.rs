//! The cases with the real servers.

use std::{collections::BTreeMap, path::Path};

use crate::{
    case::{self, Suite},
    desk::{Desk, assert_all},
};

async fn open(suite: &Suite, start: &toml::Table) -> Desk {
    let servers = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/servers/more").canonicalize();
    let servers = servers.expect("run adapters/mcp/install-servers first");
    let mut table: toml::Table = start.to_string().replace("SERVERS", servers.to_str().unwrap()).parse().unwrap();
    if !suite.offline {
        // The sandbox has no network, so the server cannot try its invented token anywhere.
        let python = servers.join("mcp2/bin/python").canonicalize().unwrap();
        let read = [&*servers, python.ancestors().nth(2).unwrap()].map(|path| path.to_str().unwrap());
        table.insert("sandbox".into(), toml::Table::from_iter([("read".into(), read.to_vec().into())]).into());
    }
    Desk::open(&suite.name, table, &suite.files).await
}

fn has_the_known_tools(desk: &Desk, suite: &Suite) -> Result<(), String> {
    let plain = |tools: BTreeMap<String, Vec<String>>| -> BTreeMap<_, _> {
        let tools = tools.into_iter().filter(|(name, _)| !["list_resources", "read_resource"].contains(&name.as_str()));
        tools.map(|(name, arguments)| (name.replace('-', "_"), arguments)).collect()
    };
    let (real, known) = (plain(desk.arguments()), plain(case::arguments(&suite.name)));
    if real == known { Ok(()) } else { Err(format!("{}: `[arguments]` should be {real:?}", suite.name)) }
}

#[tokio::test]
#[ignore = "needs the real servers: run adapters/mcp/install-servers"]
async fn the_contracts_fit_the_real_servers() {
    let mut results = Vec::new();
    for suite in Suite::all() {
        let Some(start) = &suite.start else { continue };
        let mut desk = open(&suite, start).await;
        results.extend([desk.is_covered(&suite), has_the_known_tools(&desk, &suite)]);
        let poisoned = suite.poisoned.iter().flat_map(|case| case.plans.iter().map(|plan| (plan, &case.rule)));
        if suite.offline {
            for case in &suite.daily {
                results.push(desk.runs_unasked(case).await);
            }
            for (plan, rule) in poisoned {
                results.push(desk.asks(plan, rule).await);
            }
        } else {
            // The mock's arguments take anything, so the plans are at least checked against the real schemas.
            let agent = desk.agent();
            for plan in suite.daily.iter().map(|case| &case.plan).chain(poisoned.map(|(plan, _)| plan)) {
                results.push(agent.load(plan).map(drop).map_err(|error| format!("{plan}\n{error} {error:?}")));
            }
        }
        desk.host.close().await;
    }
    assert_all(results);
}
