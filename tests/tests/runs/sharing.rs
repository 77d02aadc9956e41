//! Many runs at once on one agent.

use bactrian::Status;
use tokio::task::JoinSet;

use crate::desk::{Desk, quarantine};

const RUNS: usize = 1000;
/// Every run has the same addresses, and asks one question that all the others ask too.
const PLAN: &str = r#"
secret = Input()
sleep(100)
print(extract("Which?", f"«{secret}»", int), extract("«true»", "The same for all.", bool))
"#;

#[tokio::test(start_paused = true)]
async fn a_thousand_runs_at_once_share_an_agent_and_no_data() {
    let (desk, model) = (Desk::default(), quarantine());
    let agent = desk.builder().quarantine(model.clone()).build().unwrap();
    let plan = agent.load(PLAN).unwrap();
    let run = |secret: usize| {
        let (agent, plan) = (agent.clone(), plan.with_inputs([("secret", secret.to_string())]));
        async move { (secret, agent.execute(&plan).await.unwrap()) }
    };
    for (secret, outcome) in (0..RUNS).map(run).collect::<JoinSet<_>>().join_all().await {
        assert_eq!((outcome.status(), outcome.answer().as_str()), (Status::Done, &*format!("{secret} True")));
    }
    assert_eq!((desk.state().most_in_flight, model.requests().len()), (RUNS, 2 * RUNS));
}
