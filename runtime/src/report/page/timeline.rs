//! A run's calls against time, with a lane for each tool and each model's role.

use std::collections::BTreeMap;

use bactrian_policy::{Inert, Trust};
use indexmap::IndexMap;
use maud::{Markup, html};

use super::story::{Kind, Row, brief, trust_name};
use super::{duration, number, row_link};

const LABELS: f64 = 210.0;
const AXIS: f64 = 860.0;
const LANE: usize = 24;
/// Marks that begin within this many pixels are drawn as one, so the picture's size does not depend on the run's.
const CELL: f64 = 4.0;
/// Any further tools share the last lane.
const MOST_LANES: usize = 16;
/// A longer stretch with nothing in flight, such as a pause, is left out. In seconds.
const LONGEST_IDLE: f64 = 1.0;

/// The rows that begin in one cell of a lane.
struct Mark {
    /// The first of the least trusted.
    row: usize,
    trust: Option<Trust>,
    count: usize,
    end: f64,
}

pub(super) fn draw(rows: &[Row]) -> Markup {
    let is_drawn = |row: &Row| match row.kind {
        Kind::Read | Kind::Effect | Kind::Model | Kind::Withheld | Kind::Question | Kind::Denied => true,
        kind => kind == Kind::Plan && row.began < row.ended,
    };
    let mut drawn: Vec<_> = rows.iter().enumerate().filter(|(_, row)| is_drawn(row)).collect();
    drawn.sort_by_key(|(_, row)| row.began);
    let Clock { spans, breaks, length } = Clock::new(drawn.iter().map(|(_, row)| *row));
    let x = |seconds: f64| (LABELS + seconds / length.max(1e-6) * AXIS).round();

    let (mut lanes, mut marks) = (IndexMap::<&str, &Inert>::new(), BTreeMap::new());
    for (&(index, row), (start, end)) in drawn.iter().zip(spans) {
        let lane = lanes.insert_full(row.title.as_ref(), &row.title).0.min(MOST_LANES - 1);
        let stop = matches!(row.kind, Kind::Withheld | Kind::Question | Kind::Denied).then_some(row.kind.name());
        let cell = (stop, lane, (x(start) / CELL) as usize);
        let mark = marks.entry(cell).or_insert(Mark { row: index, trust: row.trust(), count: 0, end });
        if row.trust() > mark.trust {
            (mark.row, mark.trust) = (index, row.trust());
        }
        (mark.count, mark.end) = (mark.count + 1, end.max(mark.end));
    }
    let mut breaks: Vec<_> = breaks.into_iter().map(x).collect();
    breaks.dedup();
    let foot = lanes.len().min(MOST_LANES) * LANE;
    html! {
        @if !drawn.is_empty() {
            svg .timeline viewBox=(format!("0 0 {} {}", LABELS + AXIS + 16.0, foot + 22)) aria-label="The calls over time" {
                @for (lane, title) in lanes.values().take(MOST_LANES).enumerate() {
                    line .rule x1=(LABELS) x2=(LABELS + AXIS) y1=(lane * LANE + 12) y2=(lane * LANE + 12) {}
                    text x=(LABELS - 16.0) y=(lane * LANE + 16) text-anchor="end" {
                        @if lane + 1 == MOST_LANES && lanes.len() > MOST_LANES { "all others" } @else { (brief(title, 24)) }
                    }
                }
                @for (part, anchor) in [(0.0, "start"), (0.25, "middle"), (0.5, "middle"), (0.75, "middle"), (1.0, "end")] {
                    text .tick x=(LABELS + part * AXIS) y=(foot + 16) text-anchor=(anchor) { (duration(part * length)) }
                }
                @for x in breaks { line .break x1=(x) x2=(x) y1="0" y2=(foot) { title { "A wait is left out here" } } }
                @for (&(stop, lane, cell), mark) in &marks {
                    @let (left, top) = (cell as f64 * CELL, lane * LANE + 5);
                    a href=[rows.get(mark.row).filter(|row| row.is_listed).map(|_| row_link(mark.row))] {
                        title { "#" (mark.row + 1) @if mark.count > 1 { " and " (number(mark.count - 1)) " more" } }
                        @match stop {
                            Some(kind) => path .(kind) d=(format!("M{left} {}l8 8l-8 8l-8 -8z", top - 1)) {}
                            None => rect .(mark.trust.map_or("plain", trust_name)) x=(left) y=(top) height="14" rx="2"
                                width=((x(mark.end) - left).max(CELL)) {}
                        }
                    }
                }
            }
        }
    }
}

/// Seconds of work since the first row began.
struct Clock {
    /// When each row began and ended.
    spans: Vec<(f64, f64)>,
    /// Where a wait is left out.
    breaks: Vec<f64>,
    length: f64,
}

impl Clock {
    /// `rows` are in the order in which they began.
    fn new<'a>(rows: impl Iterator<Item = &'a Row>) -> Self {
        let (mut clock, mut first, mut skipped) =
            (Self { spans: Vec::new(), breaks: Vec::new(), length: 0.0 }, None, 0.0);
        for row in rows {
            let mut start = row.began.duration_since(*first.get_or_insert(row.began)).as_secs_f64() - skipped;
            if start - clock.length > LONGEST_IDLE {
                skipped += start - clock.length;
                start = clock.length;
                clock.breaks.push(start);
            }
            let end = start + row.seconds();
            clock.spans.push((start, end));
            clock.length = clock.length.max(end);
        }
        clock
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_left_out_and_a_long_call_is_not() {
        let at = |second| jiff::Timestamp::from_second(second).unwrap();
        let row =
            |began, ended| Row { ended: at(ended), ..Row::new(Kind::Read, bactrian_policy::inert(""), at(began)) };
        // The last one ends before it began, as when the system's clock is set back.
        let clock = Clock::new([row(10, 40), row(30, 31), row(90_000, 90_002), row(90_002, 5)].iter());
        assert_eq!(clock.spans, [(0.0, 30.0), (20.0, 21.0), (30.0, 32.0), (32.0, 32.0)]);
        assert_eq!((clock.breaks, clock.length), (vec![30.0], 32.0));
    }
}
