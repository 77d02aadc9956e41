//! What the compiler builds from other steps keeps the properties: sharing, classes, recursion, iterators and the rest.

use crate::interference::{attacker_steers_nothing, secret_reaches_nobody};
use crate::office::Office;
use crate::property::Property;
use crate::timing::{check_is_sound, overlap_changes_nothing};

#[test]
fn an_attacker_steers_nothing_unasked() {
    let grammars = &["flows", "lowered", "marked", "attacker"];
    attacker_steers_nothing(&Property { name: "lowered attacker", grammars, cases: 20, telling: 25 });
}

#[test]
fn a_secret_reaches_nobody_unasked() {
    let grammars = &["flows", "lowered", "marked", "sends", "secret"];
    secret_reaches_nobody(&Property { name: "lowered secret", grammars, cases: 40, telling: 25 });
}

#[test]
fn a_call_that_check_clears_never_asks() {
    let grammars = &["flows", "lowered", "marked", "sends", "check"];
    check_is_sound(&Property { name: "lowered check", grammars, cases: 40, telling: 20 }, &Office::new(1));
}

#[test]
fn any_order_of_replies_gives_the_same_run() {
    let property = Property {
        name: "lowered timing",
        grammars: &["flows", "lowered", "marked", "timing"],
        cases: 25,
        telling: 50,
    };
    overlap_changes_nothing(&property, &Office::new(1), &Office::new(16));
}

#[test]
fn an_attacker_steers_nothing_through_the_library() {
    let grammars = &["flows", "modules", "attacker"];
    attacker_steers_nothing(&Property { name: "modules attacker", grammars, cases: 60, telling: 25 });
}

#[test]
fn a_secret_reaches_nobody_through_the_library() {
    let grammars = &["flows", "modules", "sends", "secret"];
    secret_reaches_nobody(&Property { name: "modules secret", grammars, cases: 60, telling: 25 });
}
