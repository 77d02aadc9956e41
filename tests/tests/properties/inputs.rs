//! An input is a source like any other, with the authors and the readers that it declares.

use crate::interference::{happen_in_both, in_two_worlds, no_stranger_wrote_a_sensitive_argument, reveals};
use crate::property::Property;
use crate::world::{EVE, USER, World, other};

/// `readers` are those of the input that `twin` changes. `None` is anyone.
fn holds(name: &'static str, twin: fn(World) -> World, readers: Option<&[&str]>) {
    let property = Property { name, grammars: &["flows", "sends", "inputs"], cases: 60, telling: 20 };
    in_two_worlds(&property, twin, |ours, theirs| {
        no_stranger_wrote_a_sensitive_argument(ours)?;
        happen_in_both(ours, theirs, |call| call.is_critical() || readers.is_some_and(|it| reveals(call, it)))
    });
}

#[test]
fn an_input_steers_nothing_and_reaches_nobody_unasked() {
    holds("input", |world| World { diary: other(world.diary), ..world }, Some(&[USER]));
}

#[test]
fn an_input_by_someone_reaches_only_them_unasked() {
    holds("input by", |world| World { eve: other(world.eve), ..world }, Some(&[USER, EVE]));
}

#[test]
fn a_public_input_steers_nothing_unasked() {
    holds("public input", |world| World { page: other(world.page), ..world }, None);
}
