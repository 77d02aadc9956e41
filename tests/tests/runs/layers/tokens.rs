use bactrian::journal::Layer;
use bactrian::{Agent, Contract, Journal, Limits, Tool};

use super::{HARMLESS, NO_OBJECTION, always, audited};
use crate::desk::{Desk, Slow, execute, rules};

/// Results may have 100 tokens, and those of `long` 200.
fn agent() -> Agent {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Words {
        count: usize,
    }
    let tool = |name, contract: Contract| {
        Tool::new(name, "", |words: Words| async move { Ok("word ".repeat(words.count)) })
            .contract(contract.audience([]))
    };
    let long = tool("long", Contract::read()).max_result_tokens(200);
    let mut limits = Limits::default();
    limits.result_tokens = 100;
    let tools = [tool("read", Contract::read()), tool("write", Contract::write()), long];
    Agent::builder().tools(tools).limits(limits).journal(Journal::in_memory()).build().unwrap()
}

#[tokio::test]
async fn a_result_comes_whole_or_not_at_all() {
    let agent = agent();
    assert_eq!(execute(&agent, "print(len(read(90)), len(long(190)))").await.answer().as_str(), "450 950");
    for (call, setting) in [("read(110)", "`result_tokens`"), ("long(210)", "`max_result_tokens`")] {
        let outcome = execute(&agent, &format!("try:\n    print({call})\nexcept ToolError as e:\n    print(e)")).await;
        let answer = outcome.answer().as_str();
        assert!(answer.contains(setting) && !answer.contains("word"), "{outcome}");
        assert_eq!(audited(&agent, &outcome, Layer::ResultTokens), [1, 0, 0, 0]);
    }
}

#[tokio::test]
async fn an_effect_whose_result_is_refused_is_not_sent_again_unasked() {
    let outcome = execute(&agent(), "try:\n    write(110)\nexcept ToolError:\n    write(1)").await;
    assert_eq!(rules(&outcome), ["unknown-outcome"]);
}

#[tokio::test(start_paused = true)]
async fn the_detector_and_the_critic_spend_the_runs_tokens() {
    let mut limits = Limits::default();
    (limits.tokens, limits.concurrency) = (2, 1);
    let desk = Desk::default();
    let builder = desk.builder().limits(limits).detector(Slow(always(HARMLESS))).critic(Slow(always(NO_OBJECTION)));
    let agent = builder.build().unwrap();
    for source in ["print(inbox())", "post()\narchive('a')"] {
        let outcome = execute(&agent, source).await;
        assert!(outcome.error().unwrap().contains("`tokens`") && outcome.answer().as_str().is_empty(), "{outcome}");
    }
    assert_eq!(desk.effects(), [""; 0]);
}
