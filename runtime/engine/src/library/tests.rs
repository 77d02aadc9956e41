//! What no plan can reach by itself. The rest is tested by whole runs.

use bactrian_graph::Function;

use super::compare::less;
use super::{Object, call, positions, repr, text};
use crate::Data;
use crate::fault::{Fault, Room};

const ROOM: Room = Room { value_bytes: 1 << 20, value_depth: 64, memory_bytes: 1 << 30, held: 0 };

fn shown(result: Result<Data, Fault>) -> String {
    match result.and_then(|value| repr(&value, ROOM)) {
        Ok(text) => text,
        Err(Fault::Raise(class, _)) => format!("raises {class}"),
        Err(Fault::Fatal(message) | Fault::Bound(_, message)) => format!("stops {message}"),
    }
}

#[test]
fn dates_cross_to_and_from_json() {
    for (format, given, sent) in [
        ("date", "2027-01-15", Some("2027-01-15")),
        ("date-time", "2027-01-15t09:00:00.5z", Some("2027-01-15T09:00:00.500000+00:00")),
        ("time", "09:30:00+07:00", Some("09:30:00+07:00")),
        ("date", "2027-02-30", None),
        ("email", "2027-01-15", None),
    ] {
        assert_eq!(Object::from_iso(format, given).and_then(|object| object.iso()).as_deref(), sent);
    }
}

#[test]
fn now_keeps_its_instant_when_the_clock_repeats_an_hour() {
    let now = "2026-11-01T01:30:00.123456789-05:00[America/New_York]".parse().unwrap();
    let now = Data::Object(Object::now(&now).into());
    let utc = call(Function::Utc, &[], ROOM).ok().unwrap();
    for (zone, expected) in [(Data::None, "2026-11-01 01:30:00.123456"), (utc, "2026-11-01 06:30:00.123456+00:00")] {
        let shown = call(Function::NowIn, &[&now, &zone], ROOM).and_then(|now| text(&now, ROOM));
        assert_eq!(shown.ok().as_deref(), Some(expected));
    }
}

#[test]
fn the_engine_can_slice_sort_and_print() {
    let taken = positions(5, &Data::Int(i64::MAX), &Data::None, &Data::Int(-2)).ok().unwrap();
    assert_eq!(Vec::from_iter(taken), [4, 2, 0]);
    assert_eq!(less(&Data::Int(1), &Data::Float(1.5)).ok(), Some(true));
    let line = call(Function::Line, &[&Data::None, &Data::text("!"), &Data::text("a"), &Data::Int(1)], ROOM);
    assert_eq!(shown(line), "'a 1!'");
}

#[test]
fn a_method_of_another_class_raises() {
    let (number, word) = (Data::Int(1), Data::text("a"));
    for (method, receiver) in [(Function::Upper, &number), (Function::Search, &word), (Function::Weekday, &word)] {
        assert_eq!(shown(call(method, &[receiver, &word], ROOM)), "raises AttributeError");
    }
}
