//! The start of a tool's result, for a person to read.

use std::io::Write;

use bactrian_policy::Output;
use serde::Serialize;
use serde_json::Value as Json;

use crate::approval::cut;

/// The first `characters` of a result: a text as it is, and anything else as indented JSON. It is not inert.
pub(crate) fn excerpt(output: &Output, characters: usize) -> String {
    let text = match output {
        Output::Text(text) | Output::LooseText(text) => return cut(text, characters),
        Output::Blocks(blocks) => {
            written(characters, |room| _ = blocks.iter().try_for_each(|it| writeln!(room, "{it}")))
        }
        Output::Json(value) => json(value, characters),
        Output::Packed(value) => json(value, characters),
    };
    cut(text.trim_end(), characters)
}

fn json(value: &impl Serialize, characters: usize) -> String {
    let text = written(characters, |room| _ = serde_json::to_writer_pretty(room, value));
    match serde_json::from_str(&text) {
        Ok(Json::String(unquoted)) => unquoted,
        _ => text,
    }
}

/// A result can be large, so `write` gets only the room that these characters could take, and fails past it.
fn written(characters: usize, write: impl FnOnce(&mut &mut [u8])) -> String {
    let mut bytes = vec![0; 4 * (characters + 2)];
    let mut room = bytes.as_mut_slice();
    write(&mut room);
    let unused = room.len();
    bytes.truncate(bytes.len() - unused);
    String::from_utf8_lossy(&bytes).into()
}
