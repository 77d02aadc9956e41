//! What the operator sets holds: `when`, groups, and rules of their own.

use bactrian::Status;

use crate::interference::{happen_in_both, in_two_worlds, no_stranger_wrote_a_sensitive_argument, reveals};
use crate::office::{Call, Office, User};
use crate::property::{Pass, Property};
use crate::timing::{check_is_sound, overlap_changes_nothing};
use crate::world::{BOB, BOSS, EVE, USER, World, other};

const RULES: &str = r#"
@id("not-to-eve")
forbid (principal, action in [Action::"send", Action::"attach", Action::"append", Action::"search_file"], resource)
when { context.audience.contains("eve@mail.example") };

@id("locked-drawer")
forbid (principal, action == Action::"open_drawer", resource)
when { context.args has drawer && context.args.drawer == "locked" };

@id("anns-drawer")
@ask
forbid (principal, action in [Action::"open_drawer", Action::"put_in_drawer"], resource)
when { context.args has drawer && context.args.drawer == "ann" };

@id("private-echo")
@ask
forbid (principal, action == Action::"echo", resource)
when { context.control.private };
"#;

const RULED: &[&str] = &["flows", "sends", "drawers", "rules"];

fn ruled(concurrency: usize) -> Office {
    Office::with(concurrency, |builder| builder.policy("rules.cedar", RULES))
}

/// By `when`, the minutes are untrusted and for the group `staff`, one drawer is `critical`, and another is public.
#[test]
fn overrides_and_groups_hold() {
    let property = Property { name: "when", grammars: &["flows", "sends", "drawers"], cases: 40, telling: 25 };
    let twin = |world: World| World { diary: other(world.diary), ..world };
    in_two_worlds(&property, twin, |ours, theirs| {
        no_stranger_wrote_a_sensitive_argument(ours)?;
        happen_in_both(ours, theirs, |call| call.is_critical() || reveals(call, &[USER, BOB, BOSS]))
    });
}

/// These plans share no file, so a file's readers at the end are those that it had at each call.
#[test]
fn a_call_that_a_rule_denies_is_never_sent() {
    let property = Property { name: "rules", grammars: RULED, cases: 50, telling: 30 };
    let office = ruled(16);
    property.holds(|source, seed| {
        office.with_plan(source, |plan| {
            let trace = office.run(plan, World::new(seed), User::Approves, Some(seed));
            if trace.calls.iter().all(|call| call.tool != "list_files") {
                return Ok(Pass::Idle("the run cannot know a file's readers".into()));
            }
            let breaks_a_rule = |call: &&Call| {
                trace.drive.audience(call).iter().any(|who| who == EVE)
                    || call.tool == "open_drawer" && call.args["drawer"] == "locked"
                    || call.args["drawer"] == "ann" && !call.asked
            };
            if let Some(call) = trace.calls.iter().find(breaks_a_rule) {
                return Err(format!("this call breaks a rule: {call:?}\n\n{trace}"));
            }
            Ok(match trace.outcome.status() {
                Status::Denied => Pass::Telling,
                _ => Pass::Idle("no call was denied".into()),
            })
        })
    });
}

#[test]
fn check_announces_the_questions_of_rules_overrides_and_objects() {
    check_is_sound(&Property { name: "ruled check", grammars: RULED, cases: 40, telling: 40 }, &ruled(1));
}

#[test]
fn any_order_of_replies_gives_the_same_run_under_rules() {
    let property = Property { name: "ruled timing", grammars: RULED, cases: 25, telling: 80 };
    overlap_changes_nothing(&property, &ruled(1), &ruled(16));
}
