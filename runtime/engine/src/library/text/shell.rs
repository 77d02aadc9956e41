//! The module `shlex`.

use crate::Data;
use crate::fault::{Fault, Room};

pub(super) fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r#"'"'"'"#))
}

pub(super) fn split(text: &str, has_comments: bool, room: Room) -> Result<Vec<Data>, Fault> {
    let (mut words, mut word, mut quote, mut rest) = (vec![], None::<String>, None, text.chars());
    while let Some(c) = rest.next() {
        match (quote, c) {
            (None, ' ' | '\t' | '\r' | '\n' | '#') if c != '#' || has_comments => {
                if c == '#' {
                    rest.find(|&c| c == '\n');
                }
                room.for_items(words.len())?;
                words.extend(word.take().map(Data::text));
            }
            (None, '"' | '\'') => {
                word.get_or_insert_default();
                quote = Some(c);
            }
            (Some(open), _) if open == c => quote = None,
            (None | Some('"'), '\\') => {
                let next = rest.next().ok_or_else(|| Fault::value_error("No escaped character"))?;
                let backslash = (quote.is_some() && !matches!(next, '"' | '\\')).then_some(c);
                word.get_or_insert_default().extend(backslash.into_iter().chain([next]));
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word.map(Data::text));
    if quote.is_some() { Err(Fault::value_error("No closing quotation")) } else { Ok(words) }
}
