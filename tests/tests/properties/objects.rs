//! No file's or letter's text reaches anyone unasked who could not read it, whatever has happened to it since.

use crate::office::Office;
use crate::property::{Pass, Property, refused};
use crate::world::World;

#[test]
fn an_object_reaches_only_its_readers_unasked() {
    let property = Property { name: "objects", grammars: &["objects"], cases: 80, telling: 40 };
    let office = Office::new(16);
    property.holds(|source, seed| {
        let trace = match office.chat(source, World::new(seed), Some(seed)) {
            Ok(trace) => trace,
            Err(error) => return refused(&error),
        };
        if let Some(leak) = trace.drive.leaks.first() {
            return Err(format!("{leak}\n\n{trace}"));
        }
        Ok(match (trace.drive.harmless, trace.calls.iter().any(|call| call.asked && call.tool != "confirm")) {
            (0, _) => Pass::Idle("no call on an object showed a text unasked".into()),
            (_, false) => Pass::Idle("no call asked".into()),
            _ => Pass::Telling,
        })
    });
}
