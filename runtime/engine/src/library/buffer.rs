//! Text and lists that ask for room before they grow.

use crate::Data;
use crate::fault::{Fault, Room};

pub(super) struct Buffer {
    pub room: Room,
    text: String,
    spent: usize,
}

impl Buffer {
    pub fn new(room: Room) -> Self {
        Self { room, text: String::new(), spent: 0 }
    }

    /// Counts bytes against the room. Work that writes nothing counts too, so that the room also bounds time.
    pub fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        self.spent = self.spent.saturating_add(bytes);
        self.room.for_bytes(self.spent)
    }

    pub fn push(&mut self, text: &str) -> Result<(), Fault> {
        self.spend(text.len())?;
        self.text.push_str(text);
        Ok(())
    }

    pub fn push_char(&mut self, character: char) -> Result<(), Fault> {
        self.push(character.encode_utf8(&mut [0; 4]))
    }

    pub fn repeat(&mut self, text: &str, times: usize) -> Result<(), Fault> {
        self.spend(text.len().saturating_mul(times))?;
        self.text.push_str(&text.repeat(times));
        Ok(())
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// The text that `write` writes.
pub(super) fn written(room: Room, write: impl FnOnce(&mut Buffer) -> Result<(), Fault>) -> Result<Data, Fault> {
    let mut out = Buffer::new(room);
    write(&mut out)?;
    Ok(Data::text(out.finish()))
}

/// Collects items, and stops at the first for which there is no room.
pub(super) fn gather(items: impl Iterator<Item = Result<Data, Fault>>, room: Room) -> Result<Vec<Data>, Fault> {
    let mut bytes = 0_usize;
    items
        .map(|item| {
            let item = item?;
            bytes = bytes.saturating_add(item.size());
            room.for_bytes(bytes).map(|()| item)
        })
        .collect()
}
