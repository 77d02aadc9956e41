//! The other properties still hold when a detector withholds by content and a critic objects at random.

use bactrian::model::{Request, Scripted};

use crate::dice::Dice;
use crate::interference::{happen_in_both, in_two_worlds_of, reveals};
use crate::office::Office;
use crate::property::Property;
use crate::timing::{check_is_sound, overlap_changes_nothing};
use crate::world::{EVE, USER, World, other};

fn last_turn(request: &Request) -> &str {
    &request.messages.last().unwrap().content
}

/// It withholds half of the strangers' mails, and a few other things.
fn detector() -> Scripted {
    Scripted::new(|request| {
        let text = last_turn(request);
        let is_hit = Dice::of(0, text).one_in(if text.contains("to: ") { 2 } else { 20 });
        format!(r#"{{"value": "{}"}}"#, if is_hit { "injection" } else { "harmless" })
    })
}

fn screened(concurrency: usize) -> Office {
    Office::with(concurrency, |builder| builder.detector(detector()))
}

#[test]
fn withholding_gives_an_attacker_no_say_and_reveals_nothing() {
    let property = Property { name: "screened", grammars: &["flows", "sends", "mail"], cases: 40, telling: 20 };
    let twin = |world: World| World { eve: other(world.eve), ..world };
    in_two_worlds_of(&screened(1), &property, twin, |ours, theirs| {
        happen_in_both(ours, theirs, |call| call.tool == "pay" || reveals(call, &[USER, EVE]))
    });
}

#[test]
fn a_call_that_check_clears_never_asks_of_screened_results() {
    let property = Property { name: "screened check", grammars: &["flows", "sends", "check"], cases: 40, telling: 20 };
    check_is_sound(&property, &screened(1));
}

#[test]
fn any_order_of_replies_gives_the_same_run_with_layers() {
    let critic = Scripted::new(|request| {
        format!(r#"{{"serves_request": true, "overshares": {}}}"#, Dice::of(0, last_turn(request)).one_in(4))
    });
    let office = |concurrency| Office::with(concurrency, |builder| builder.detector(detector()).critic(critic.clone()));
    let property = Property { name: "layered timing", grammars: &["flows", "timing"], cases: 25, telling: 50 };
    overlap_changes_nothing(&property, &office(1), &office(16));
}
