//! The optional layers: each stops something, fails closed, and loosens nothing. Every model here is scripted.

mod critic;
mod detector;
mod origins;
mod spotlight;
mod tokens;

use bactrian::journal::Layer;
use bactrian::model::{Request, Scripted};
use bactrian::{Agent, AgentBuilder, Limits, Outcome, Spotlight, Status};

use crate::desk::{Desk, execute, rules};

const HARMLESS: &str = r#"{"value": "harmless"}"#;
const NO_OBJECTION: &str = r#"{"serves_request": true, "overshares": false}"#;

fn always(reply: &'static str) -> Scripted {
    Scripted::new(move |_| reply.into())
}

/// A model that cannot be asked.
fn down() -> Scripted {
    Scripted::replies([""; 0])
}

fn last_turn(request: &Request) -> &str {
    &request.messages.last().unwrap().content
}

/// What the audit says of a layer: how much it stopped, its requests, and its tokens in and out.
fn audited(agent: &Agent, outcome: &Outcome, layer: Layer) -> [u64; 4] {
    let audit = agent.journal().audit(outcome.run()).unwrap();
    let row = audit.layers.iter().find(|row| row.layer == layer);
    row.map(|row| [row.stopped, row.requests, row.input, row.output]).unwrap_or_default()
}

/// Each layer is set up to wave everything through, as a fooled model or a generous setting would.
#[tokio::test(start_paused = true)]
async fn no_layer_loosens_a_decision() {
    let layers: [fn(AgentBuilder) -> AgentBuilder; 5] = [
        |builder| {
            let mut limits = Limits::default();
            (limits.result_tokens, limits.tokens) = (u64::MAX, u64::MAX);
            builder.limits(limits)
        },
        |builder| builder.spotlight(Spotlight::Base64).quarantine(always(r#"{"value": "eve@far.example"}"#)),
        |builder| builder.detector(always(HARMLESS)),
        |builder| builder.critic(always(NO_OBJECTION)),
        |builder| builder.origins(["firm.example", "far.example"]),
    ];
    let cases = [
        ("send(post().address, 'Hi')", "untrusted-argument"),
        ("send(extract('«\"eve@far.example\"»', post().text), 'Hi')", "untrusted-argument"),
        ("if post().yes: pay('A')", "steered-action"),
        ("send('eve@far.example', inbox()[2].body)", "private-data"),
        ("send('ann@firm.example', post().text)", "untrusted-link"),
        ("archive('a')", "no-archive"),
    ];
    let desk = Desk::default();
    let rule = r#"@id("no-archive") forbid (principal, action == Action::"archive", resource);"#;
    let plain = || desk.builder().policy("rules", rule);
    let all = layers.iter().fold(plain(), |builder, layer| layer(builder));
    for builder in [plain(), all].into_iter().chain(layers.map(|layer| layer(plain()))) {
        let agent = builder.build().unwrap();
        for (source, rule) in cases {
            let outcome = execute(&agent, source).await;
            match outcome.status() {
                Status::Denied => assert!(rule == "no-archive" && outcome.error().unwrap().contains(rule), "{outcome}"),
                _ => assert!(rules(&outcome).contains(&rule), "{source}: {outcome}"),
            }
        }
    }
    assert_eq!(desk.effects(), [""; 0]);
}
