//! The module `difflib`, which compares two sequences by their longest shared run, and then what lies on each side of it.

use std::collections::HashMap;
use std::ops::Range;

use bactrian_graph::module::Difflib as F;
use indexmap::IndexSet;

use super::buffer::gather;
use super::data::Key;
use super::error::{no_method, unsupported};
use super::named::{Class, NamedTuple};
use super::operand::{all_items, int, operands, real, string};
use super::{Inner, inner};
use crate::Data;
use crate::fault::{Fault, Room};

/// How many pairs of equal items one call may look at.
const MAX_PAIRS: usize = 500_000_000;

/// What turns a part of the first sequence into a part of the second.
type Edit = (&'static str, Range<usize>, Range<usize>);

pub(super) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b, c, d] = operands(args, 0);
    let this = || match inner(a) {
        Some(Inner::Comparison(matcher)) => Ok(matcher),
        _ => Err(no_method(a, function)),
    };
    let budget = &mut { MAX_PAIRS };
    Ok(match function {
        F::SequenceMatcher if !matches!(a, Data::None) => return Err(unsupported("`isjunk`", "give `None`")),
        F::SequenceMatcher => {
            // Objects do not count towards the depth of a value, so this one keeps a number for each item and not the item.
            let matcher = Matcher::new(&all_items(b, room)?, &all_items(c, room)?, d.is_true())?;
            Inner::Comparison(Box::new(matcher)).into()
        }
        F::Ratio => Data::Float(this()?.ratio(budget)?),
        F::QuickRatio => Data::Float(this()?.quick_ratio()),
        F::GetMatchingBlocks => {
            let block = |block: [usize; 3]| NamedTuple::new(Class::MatchingBlock, block.map(Data::count)).into();
            Data::list(this()?.blocks(budget)?.into_iter().map(block))
        }
        F::GetOpcodes => Data::list(this()?.edits(budget)?.into_iter().map(|(tag, old, new)| {
            Data::tuple([Data::text(tag)].into_iter().chain([old.start, old.end, new.start, new.end].map(Data::count)))
        })),
        F::GetCloseMatches => close_matches(a, &all_items(b, room)?, int(c)?, real(d)?, room)?,
        F::UnifiedDiff => unified(&all_items(a, room)?, &all_items(b, room)?, operands(args, 2), room)?,
    })
}

/// A `SequenceMatcher`: two sequences, with a number for each distinct item.
pub(super) struct Matcher {
    a: Vec<usize>,
    b: Vec<usize>,
    /// For each number, where it stands in `b`.
    places: Vec<Vec<usize>>,
}

impl Matcher {
    fn new(a: &[Data], b: &[Data], overlooks_common: bool) -> Result<Self, Fault> {
        a.iter().chain(b).try_for_each(Data::check_hashable)?;
        let mut known = IndexSet::new();
        let [a, b] = [a, b].map(|items| Vec::from_iter(items.iter().map(|item| known.insert_full(Key(item)).0)));
        let mut places = vec![vec![]; known.len()];
        for (place, &item) in b.iter().enumerate() {
            places.get_mut(item).into_iter().for_each(|places| places.push(place));
        }
        if overlooks_common && b.len() >= 200 {
            places.iter_mut().filter(|places| places.len() > b.len() / 100 + 1).for_each(Vec::clear);
        }
        Ok(Self { a, b, places })
    }

    pub fn size(&self) -> usize {
        size_of::<usize>() * (self.a.len() + 2 * self.b.len() + 3 * self.places.len())
    }

    /// The first of the longest runs that both parts have: where it starts in each, and its length.
    fn longest(&self, old: &Range<usize>, new: &Range<usize>, budget: &mut usize) -> Result<[usize; 3], Fault> {
        let [mut i, mut j, mut length] = [old.start, new.start, 0];
        // The runs that end at the previous item of `a`, as their last place in `b` and their length.
        let (mut earlier, mut runs) = (vec![], Vec::<(usize, usize)>::new());
        for (at, &item) in old.clone().zip(self.a.get(old.clone()).unwrap_or_default()) {
            let places = self.places.get(item).map_or(&[] as &[_], Vec::as_slice);
            let places = places.iter().skip(places.partition_point(|&place| place < new.start));
            std::mem::swap(&mut earlier, &mut runs);
            runs.clear();
            let mut before = earlier.iter().peekable();
            for &place in places.take_while(|&&place| place < new.end) {
                while before.next_if(|run| run.0 + 1 < place).is_some() {}
                let run = 1 + before.peek().filter(|run| run.0 + 1 == place).map_or(0, |run| run.1);
                runs.push((place, run));
                if run > length {
                    [i, j, length] = [at + 1 - run, place + 1 - run, run];
                }
            }
            let too_long = || unsupported("comparing such long texts", "compare their lines or words");
            *budget = budget.checked_sub(1 + runs.len()).ok_or_else(too_long)?;
        }
        // The items that were overlooked still lengthen it.
        while i > old.start && j > new.start && self.a.get(i - 1) == self.b.get(j - 1) {
            [i, j, length] = [i - 1, j - 1, length + 1];
        }
        while i + length < old.end && j + length < new.end && self.a.get(i + length) == self.b.get(j + length) {
            length += 1;
        }
        Ok([i, j, length])
    }

    /// The shared runs in order, and an empty one at the end.
    fn blocks(&self, budget: &mut usize) -> Result<Vec<[usize; 3]>, Fault> {
        let (mut found, mut pending) = (vec![], vec![(0..self.a.len(), 0..self.b.len())]);
        while let Some((old, new)) = pending.pop() {
            if let block @ [i, j, length @ (1..)] = self.longest(&old, &new, budget)? {
                found.push(block);
                pending.extend([(old.start..i, new.start..j), (i + length..old.end, j + length..new.end)]);
            }
        }
        found.sort();
        found.dedup_by(|[i, j, more], [at, place, length]| {
            let touches = (*at + *length, *place + *length) == (*i, *j);
            *length += if touches { *more } else { 0 };
            touches
        });
        found.push([self.a.len(), self.b.len(), 0]);
        Ok(found)
    }

    fn share(&self, shared: usize) -> f64 {
        match self.a.len() + self.b.len() {
            0 => 1.0,
            total => 2.0 * shared as f64 / total as f64,
        }
    }

    fn ratio(&self, budget: &mut usize) -> Result<f64, Fault> {
        Ok(self.share(self.blocks(budget)?.iter().map(|[.., length]| length).sum()))
    }

    /// The ratio if order did not matter, which is never less.
    fn quick_ratio(&self) -> f64 {
        let mut left = HashMap::<_, isize>::new();
        self.b.iter().for_each(|item| *left.entry(item).or_default() += 1);
        self.share(
            self.a.iter().filter(|item| *left.entry(item).and_modify(|left| *left -= 1).or_insert(-1) >= 0).count(),
        )
    }

    fn edits(&self, budget: &mut usize) -> Result<Vec<Edit>, Fault> {
        let (mut edits, mut from, mut to) = (vec![], 0, 0);
        for [i, j, length] in self.blocks(budget)? {
            let tag = if from == i {
                "insert"
            } else if to == j {
                "delete"
            } else {
                "replace"
            };
            edits.extend([(tag, from..i, to..j), ("equal", i..i + length, j..j + length)]);
            (from, to) = (i + length, j + length);
        }
        edits.retain(|(_, old, new)| !old.is_empty() || !new.is_empty());
        Ok(edits)
    }
}

fn close_matches(word: &Data, options: &[Data], most: i64, cutoff: f64, room: Room) -> Result<Data, Fault> {
    if most <= 0 {
        return Err(Fault::value_error(format!("n must be > 0: {most}")));
    } else if !(0.0..=1.0).contains(&cutoff) {
        return Err(Fault::value_error(format!("cutoff must be in [0.0, 1.0]: {cutoff:?}")));
    }
    let (word, mut budget, mut close) = (all_items(word, room)?, MAX_PAIRS, vec![]);
    for option in options {
        let letters = all_items(option, room)?;
        if 2.0 * (letters.len().min(word.len()) as f64) < cutoff * (letters.len() + word.len()) as f64 - 1.0 {
            continue;
        }
        let score = Matcher::new(&letters, &word, true)?.ratio(&mut budget)?;
        if score >= cutoff {
            close.push((score, string(option)?));
        }
    }
    close.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(a.1)));
    Ok(Data::list(close.into_iter().take(most as usize).map(|(_, option)| Data::text(option))))
}

/// The edits in groups, each with at most `context` equal items on each side.
fn hunks(edits: Vec<Edit>, context: usize) -> Vec<Vec<Edit>> {
    let (mut hunks, mut hunk, last) = (vec![], vec![], edits.len().saturating_sub(1));
    for (position, (tag, old, new)) in edits.into_iter().enumerate() {
        if tag != "equal" || (old.len() <= context.saturating_mul(2) && position > 0 && position < last) {
            hunk.push((tag, old, new));
            continue;
        }
        let kept = context.min(old.len());
        if position > 0 {
            hunk.push((tag, old.start..old.start + kept, new.start..new.start + kept));
            hunks.push(std::mem::take(&mut hunk));
        }
        if position < last {
            hunk.push((tag, old.end - kept..old.end, new.end - kept..new.end));
        }
    }
    hunks.extend(Some(hunk).filter(|hunk| !hunk.is_empty()));
    hunks
}

fn unified(a: &[Data], b: &[Data], options: [&Data; 6], room: Room) -> Result<Data, Fault> {
    let [old_name, new_name, old_date, new_date, context, end] = options;
    let hunks = hunks(Matcher::new(a, b, true)?.edits(&mut { MAX_PAIRS })?, super::operand::length(context)?);
    let (mut lines, end) = (vec![], string(end)?);
    for (mark, name, date) in
        [("---", old_name, old_date), ("+++", new_name, new_date)].into_iter().filter(|_| !hunks.is_empty())
    {
        lines.push(format!("{mark} {}{}{}{end}", string(name)?, if date.is_true() { "\t" } else { "" }, string(date)?));
    }
    let place = |span: Range<usize>| match span.len() {
        0 => format!("{},0", span.start),
        1 => span.end.to_string(),
        length => format!("{},{length}", span.start + 1),
    };
    for hunk in &hunks {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        lines.push(format!("@@ -{} +{} @@{end}", place(first.1.start..last.1.end), place(first.2.start..last.2.end)));
        for (tag, old, new) in hunk {
            let (old, new) = (a.get(old.clone()).unwrap_or_default(), b.get(new.clone()).unwrap_or_default());
            let sides = if *tag == "equal" { [(" ", old), ("", &[])] } else { [("-", old), ("+", new)] };
            for (mark, side) in sides {
                lines.extend(
                    side.iter().map(|line| Ok([mark, string(line)?].concat())).collect::<Result<Vec<_>, Fault>>()?,
                );
            }
        }
    }
    gather(lines.into_iter().map(|line| Ok(Data::text(line))), room).map(Data::list)
}
