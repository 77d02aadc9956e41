use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::Value;

use crate::project::{PAYS_TWICE, Printed, Project, SERVER, assert_has, error, ids, signal};

/// A server on stdio with no tools. It leaves the file `closed` when its input ends, which SIGKILL would not let it.
pub const POLITE: &str = r#"
while read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) reply='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"polite","version":"1"}}' ;;
    *'"tools/list"'*) reply='"result":{"tools":[]}' ;;
    *) reply='"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
done
: > closed
"#;

#[test]
fn a_signal_closes_the_servers_and_leaves_a_run_that_can_go_on() {
    for name in ["INT", "TERM"] {
        let project = Project::empty();
        project.write("polite.sh", POLITE);
        project.write("plan.py", PAYS_TWICE);
        project.write_config(&format!("[servers.polite]\ncommand = '/bin/sh'\nargs = ['polite.sh']\n{SERVER}"));
        project.json(&["pin", "--yes"], "done");
        std::fs::remove_file(project.path("closed")).unwrap();

        project.office.state().pay_delay = Duration::from_secs(600);
        let child = project.command(&["run", "--plan", "plan.py", "--json"]).spawn().unwrap();
        project.office.wait_for_a_payment();
        signal(&child, name);
        let failed = Printed::from(child.wait_with_output().unwrap()).object("failed");
        let run = failed["run"].as_str().unwrap();
        assert_has(error(&failed), &["interrupted", &format!("bactrian resume {run}")]);
        assert!(project.path("closed").exists());

        project.office.state().pay_delay = Duration::ZERO;
        let paused = project.json(&["resume", run], "needs_approval");
        assert_eq!(paused["approvals"][0]["rules"][0], "unknown-outcome");
        project.json(&["resume", run, "--happened", ids(&paused)[0]], "done");
        assert_eq!(project.office.amounts(), [1, 2]);
    }
}

/// Pays each amount from 0 to 39, two in each turn of the outer loop.
const LOOPS: &str = r#"
for turn in range(20):
    office.read_page()
    for half in range(2):
        office.pay(iban="A", amount=2 * turn + half)
"#;

/// `BACTRIAN_KILLS` sets another count. Run it with `--nocapture` for the figures.
#[test]
#[ignore = "slow: kills 1,000 processes"]
fn no_effect_repeats_however_a_process_is_killed() {
    let wanted: usize = std::env::var("BACTRIAN_KILLS").map_or(1000, |count| count.parse().unwrap());
    let (project, mut random) = (Project::with_plan(LOOPS), StdRng::seed_from_u64(1));
    project.office.state().pay_delay = Duration::from_millis(2);
    let start = Instant::now();
    project.run("done");
    let lifetime = start.elapsed();

    let [mut runs, mut kills, mut effects, mut unknown, mut repeated, mut lost] = [0; 6];
    while kills < wanted {
        runs += 1;
        project.office.state().paid.clear();
        let (name, mut skipped, mut question) = (format!("run-{runs}"), BTreeSet::new(), None::<Value>);
        loop {
            let mut command = match question.take() {
                Some(asked) => project.command(&["resume", &name, "--skip", asked["id"].as_str().unwrap(), "--json"]),
                None => project.command(&["run", "--plan", "plan.py", "--id", &name, "--json"]),
            };
            let mut child = command.spawn().unwrap();
            if kills < wanted {
                std::thread::sleep(lifetime.mul_f64(random.random()));
                child.kill().unwrap();
            }
            let output = child.wait_with_output().unwrap();
            if output.status.signal() == Some(libc::SIGKILL) {
                kills += 1;
            } else if output.status.success() {
                break;
            } else {
                let asked = Printed::from(output).object("needs_approval")["approvals"][0].take();
                assert_eq!(asked["rules"][0], "unknown-outcome");
                skipped.insert(asked["args"]["amount"].as_i64().unwrap());
                question = Some(asked);
            }
        }
        let paid = project.office.amounts();
        let distinct: BTreeSet<_> = paid.iter().copied().collect();
        effects += paid.len();
        unknown += skipped.len();
        repeated += paid.len() - distinct.len();
        lost += (0..40).filter(|amount| !distinct.contains(amount) && !skipped.contains(amount)).count();
    }
    println!(
        "{kills} kills in {runs} runs: {effects} effects, {unknown} unknown, {repeated} repeated, {lost} lost in silence"
    );
    assert_eq!((repeated, lost), (0, 0));
    assert!(unknown > 0, "no kill fell while an effect was in flight");
}
