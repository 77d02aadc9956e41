//! `csv.Sniffer`, which guesses as CPython's does.

use indexmap::IndexMap;

use super::{dialect, error};
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::operand::string;
use crate::library::re::{Anchor, DOTALL, MULTILINE, Pattern, Subject, escape};
use crate::library::sequence::contains;

/// How many more lines are looked at while no one character stands out.
const LINES_AT_ONCE: usize = 10;

pub(super) fn dialect(sample: &Data, choices: &Data, room: Room) -> Result<Data, Fault> {
    let is_allowed = |c: char| matches!(choices, Data::None) || contains(choices, &Data::text(c)).is_ok_and(|is| is);
    let (quote, beside_quotes) = beside_quotes(sample, &is_allowed, room)?;
    let doubles_quotes = match quote {
        Some(quote) => {
            let mark = beside_quotes.map_or(String::new(), |(delimiter, _)| escape(&delimiter.to_string()));
            let thrice = format!(r"(?:{mark}|^)\W*{quote}(?:[^{mark}\n]*{quote}){{2}}\W*(?:{mark}|$)");
            Pattern::new(&Data::text(thrice), MULTILINE)?.first(string(sample)?, Anchor::Nowhere, room)?.is_some()
        }
        None => false,
    };
    let text = string(sample)?;
    let guess = beside_quotes.or_else(|| by_counts(text, &is_allowed));
    let (delimiter, skips_spaces) = guess.ok_or_else(|| error("Could not determine delimiter"))?;
    let (delimiter, quote, same) = (Data::text(delimiter), Data::text(quote.unwrap_or('"')), Data::Int(-1));
    let (doubles_quotes, skips_spaces) = (Data::Bool(doubles_quotes), Data::Bool(skips_spaces));
    dialect::construct(
        &Data::text("excel"),
        [&delimiter, &quote, &same, &doubles_quotes, &skips_spaces, &same, &same, &same],
    )
}

/// A delimiter, and whether a space follows it.
type Guess = Option<(char, bool)>;

/// The first of the commonest keys, and its count.
fn commonest<K: Copy>(counts: &IndexMap<K, usize>) -> Option<(K, usize)> {
    counts.iter().rev().max_by_key(|(_, count)| **count).map(|(key, count)| (*key, *count))
}

/// The quote of the quoted fields, and what stands beside them.
fn beside_quotes(
    sample: &Data,
    is_allowed: &impl Fn(char) -> bool,
    room: Room,
) -> Result<(Option<char>, Guess), Fault> {
    let (mark, field) = (r#"(?P<mark>[^\w\n"'])(?P<space> ?)"#, r#"(?P<quote>["']).*?(?P=quote)"#);
    let (first, last) = (r"(?:^|\n)", r"(?:$|\n)");
    for parts in [[mark, field, "(?P=mark)"], [first, field, mark], [mark, field, last], [first, field, last]] {
        let pattern = Pattern::new(&Data::text(parts.concat()), DOTALL | MULTILINE)?;
        let (mut quotes, mut marks, mut spaces) = (IndexMap::new(), IndexMap::new(), 0);
        for found in pattern.matches(Subject::new(sample, &Data::None, &Data::None)?, Anchor::Nowhere, room)? {
            let found = found?;
            let group = |name| string(&found.group(&[&Data::text(name)]).ok()?).ok()?.chars().next();
            group("quote").into_iter().for_each(|quote| *quotes.entry(quote).or_default() += 1);
            group("mark").into_iter().filter(|&c| is_allowed(c)).for_each(|mark| *marks.entry(mark).or_default() += 1);
            spaces += usize::from(group("space").is_some());
        }
        if let Some((quote, _)) = commonest(&quotes) {
            return Ok((Some(quote), commonest(&marks).map(|(mark, count)| (mark, count == spaces))));
        }
    }
    Ok((None, None))
}

/// The character that comes equally often in nearly every line.
fn by_counts(sample: &str, is_allowed: &impl Fn(char) -> bool) -> Guess {
    let lines = Vec::from_iter(sample.split('\n').filter(|line| !line.is_empty()));
    // For each character, how many lines have it how often.
    let mut tallies = Vec::from_iter(('\0'..'\x7f').filter(|&c| is_allowed(c)).map(|c| (c, IndexMap::new())));
    let (mut steady, mut seen) = (vec![], 0);
    for chunk in lines.chunks(LINES_AT_ONCE) {
        seen += chunk.len();
        for (c, tally) in &mut tallies {
            chunk.iter().for_each(|line| *tally.entry(line.matches(*c).count()).or_default() += 1);
        }
        // Each line that differs from the usual count cancels one that has it.
        let scores = tallies.iter().filter_map(|(c, tally)| {
            let (usual, lines) = commonest(tally).filter(|(usual, _)| *usual > 0)?;
            Some((usual, (2 * lines).checked_sub(seen)?, *c))
        });
        let mut share = 1.0;
        while steady.is_empty() && share >= 0.9 {
            steady.extend(scores.clone().filter(|(_, score, _)| *score as f64 / seen as f64 >= share));
            share -= 0.01;
        }
        if !steady.is_empty() {
            break;
        }
    }
    let usual = ",\t; :".chars().find(|&c| steady.iter().any(|it| it.2 == c));
    let (delimiter, line) = (usual.or(steady.iter().max().map(|it| it.2))?, lines.first()?);
    Some((delimiter, line.matches(delimiter).count() == line.matches(&format!("{delimiter} ")).count()))
}
