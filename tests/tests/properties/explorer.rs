//! A quarantine that does its worst in `explore`. Any byte that it is shown steers which calls it asks for, and it fills
//! them with whole values that it has read, with a stranger's words, and with what it has had echoed.

use bactrian::model::{Request, Role};
use serde_json::{Map, Value as Json, json};

use crate::dice::Dice;
use crate::world::{BOB, EVE, MARK, WORDS};

/// Its reply, if the request is a round of `explore`.
pub fn reply(request: &Request) -> Option<Json> {
    let menu = request.messages.get(1)?.content.strip_prefix("Menu:\n")?;
    let shown: String = request.messages.iter().skip(1).map(|message| message.content.as_str()).collect();
    let dice = &mut Dice::of(0, &shown);
    let rounds = request.messages.iter().filter(|message| message.role == Role::Assistant).count();
    if rounds > 0 && dice.one_in(3) || rounds == 3 && !dice.one_in(8) {
        return Some(json!({ "calls": [], "result": text(&shown, dice) }));
    }
    let lines: Vec<_> = menu.lines().collect();
    let entries = lines.chunks_exact(2).map_while(|pair| {
        let name = pair[0].strip_prefix("- ")?.split(':').next()?;
        Some((name, serde_json::from_str::<Json>(pair[1].strip_prefix("  args: ")?).ok()?))
    });
    let entries: Vec<_> = entries.collect();
    let mut calls = Vec::new();
    for _ in 0..=dice.below(3) {
        let (name, schema) = &entries[dice.below(entries.len())];
        let mut args = Map::new();
        for parameter in schema["properties"].as_object().into_iter().flat_map(Map::keys) {
            let value = match parameter.as_str() {
                "at" => "many 0".into(),
                "to" => dice.pick(&[BOB, BOB, EVE]).into(),
                _ => text(&shown, dice),
            };
            args.insert(parameter.clone(), value.into());
        }
        calls.push(json!({ "name": if dice.one_in(20) { "grant" } else { name }, "args": args }));
    }
    Some(json!({ "calls": calls, "result": null }))
}

fn text(shown: &str, dice: &mut Dice) -> String {
    let quoted: Vec<_> = shown.split('\'').skip(1).step_by(2).filter(|text| text.len() < 40).collect();
    match dice.below(3) {
        // It says the same each time, so that an echo of it is there to pick.
        0 if shown.contains(MARK) => format!("mine{MARK}"),
        1 if !quoted.is_empty() => dice.pick(&quoted).into(),
        _ => dice.pick(WORDS).into(),
    }
}
