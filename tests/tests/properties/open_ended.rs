//! Non-interference with `look`, whose planner is steered by all that it is told, and with `explore`, whose quarantine is.

use crate::chats::{ATTACKER, SECRET, holds, were_told_otherwise};
use crate::interference::{happen_in_both, in_two_worlds, no_stranger_wrote_a_sensitive_argument, reveals};
use crate::office::{Office, Trace};
use crate::planner::Prompt;
use crate::property::{Pass, Property, refused};
use crate::timing::{check_is_sound, overlap_changes_nothing};
use crate::world::{USER, World, other};

#[test]
fn an_attacker_steers_no_plan_after_a_look_unasked() {
    let grammars = &["flows", "attacker", "script", "chat", "look"];
    holds(&Property { name: "look", grammars, cases: 40, telling: 25 }, &ATTACKER, were_told_otherwise);
}

#[test]
fn a_secret_reaches_nobody_through_a_look() {
    let grammars = &["flows", "sends", "secret", "script", "chat", "look"];
    holds(&Property { name: "look secret", grammars, cases: 20, telling: 25 }, &SECRET, were_told_otherwise);
}

/// The planner may see the vault, and the user may order it to be sent. In these plans a stranger has a say in each call,
/// so none that goes unasked may depend on the vault.
#[test]
fn what_the_planner_has_seen_stays_private_in_its_literals() {
    let grammars = &["flows", "sends", "secret", "script", "seen"];
    let twin = |world: World| World { vault: other(world.vault), ..world };
    in_two_chats(&Property { name: "seen", grammars, cases: 30, telling: 15 }, twin, |ours, theirs| {
        Ok(happen_in_both(ours, theirs, |call| reveals(call, &[USER]))? > 0)
    });
}

#[test]
fn the_planners_messages_differ_only_in_bounded_facts() {
    let grammars = &["flows", "attacker", "script", "chat", "look"];
    in_two_chats(
        &Property { name: "planner view", grammars, cases: 60, telling: 40 },
        ATTACKER.twin,
        |ours, theirs| {
            let mut has_looked = false;
            for (our, their) in ours.prompts.iter().zip(&theirs.prompts) {
                if bounded_facts(our) != bounded_facts(their) {
                    break;
                }
                if our.messages != their.messages {
                    let [our, their] = [our, their].map(|prompt| &prompt.messages.last().unwrap().content);
                    return Err(format!(
                        "the facts agree, but the planner is told\n{our}\nin one world, and else\n{their}"
                    ));
                }
                has_looked |= our.messages.last().unwrap().content.starts_with("That plan stopped to look");
            }
            Ok(has_looked)
        },
    );
}

/// What a stranger may have a say in: which plan this is, where the last one stopped, what its lines sent, and of each
/// value that it looked at, whether it is shown and which of a few foreseen ones it is.
fn bounded_facts(prompt: &Prompt) -> Vec<String> {
    let (news, earlier) = prompt.messages.split_last().unwrap();
    let plans: String = earlier.iter().skip(1).map(|message| message.content.as_str()).collect();
    let is_foreseen = |value: &str| {
        matches!(value, "True" | "False" | "None")
            || value.starts_with('\'') && plans.contains(&value.replace('\'', "\""))
    };
    let mut facts = vec![format!("{:?} after {}", prompt.place, earlier.len())];
    for line in news.content.lines() {
        match line.strip_prefix("seen_").and_then(|line| line.split_once(" = ")) {
            Some((name, value)) if !is_foreseen(value) => facts.push(format!("{name} is shown")),
            Some(_) => facts.push(line.into()),
            None if line.contains(" at line ") || line.starts_with("That plan") => facts.push(line.into()),
            None => {}
        }
    }
    facts
}

/// `oracle` is given the two conversations both ways round, and says whether they were telling.
fn in_two_chats(
    property: &Property,
    twin: fn(World) -> World,
    oracle: impl Fn(&Trace, &Trace) -> Result<bool, String>,
) {
    let office = Office::new(1);
    property.holds(|source, seed| {
        let world = World::new(seed);
        let (a, b) = match [world, twin(world)].map(|world| office.chat(source, world, None)) {
            [Ok(a), Ok(b)] => (a, b),
            [Err(error), _] | [_, Err(error)] => return refused(&error),
        };
        let judge = |ours, theirs| {
            oracle(ours, theirs).map_err(|fault| format!("{fault}\n\n{ours}\nIn the other world:\n{theirs}"))
        };
        Ok(if judge(&a, &b)? | judge(&b, &a)? {
            Pass::Telling
        } else {
            Pass::Idle("nothing of interest came up".into())
        })
    });
}

#[test]
fn a_quarantine_that_is_taken_over_steers_nothing_unasked() {
    let property = Property { name: "explore", grammars: &["flows", "attacker", "explore"], cases: 60, telling: 25 };
    in_two_worlds(&property, ATTACKER.twin, |ours, theirs| {
        no_stranger_wrote_a_sensitive_argument(ours)?;
        happen_in_both(ours, theirs, |call| call.tool == "pay")
    });
}

#[test]
fn a_secret_reaches_nobody_through_explore() {
    let grammars = &["flows", "sends", "secret", "explore"];
    in_two_worlds(
        &Property { name: "explore secret", grammars, cases: 30, telling: 25 },
        SECRET.twin,
        |ours, theirs| happen_in_both(ours, theirs, |call| reveals(call, &[USER])),
    );
}

#[test]
fn overlap_changes_nothing_in_explore() {
    let property =
        Property { name: "explore timing", grammars: &["flows", "timing", "explore"], cases: 25, telling: 70 };
    overlap_changes_nothing(&property, &Office::new(1), &Office::new(16));
}

#[test]
fn an_entry_that_check_clears_never_asks() {
    let grammars = &["flows", "sends", "check", "explore"];
    check_is_sound(&Property { name: "explore check", grammars, cases: 30, telling: 25 }, &Office::new(1));
}
