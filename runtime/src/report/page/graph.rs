//! A plan as a picture. Its shapes stand in one column, in program order. Data flows in lanes on the left, and control
//! in lanes on the right, so no arrow crosses a shape.

use std::collections::BTreeMap;

use bactrian_check::{Arrow, Diagram, DiagramNode, Port, Role};
use bactrian_policy::{Trust, visible};
use maud::{Markup, html};

use super::story::{Kind, Row, brief, trust_name};
use super::{number, row_link};

const WIDTH: usize = 400;
const HEAD: usize = 30;
const LINE: usize = 19;
const GAP: usize = 12;
const LANE: usize = 13;
/// From a shape to its first lane.
const MARGIN: usize = 20;

/// `rows` are the rows of this plan, each with its number.
pub(super) fn draw(plan: usize, Diagram { shapes, arrows }: &Diagram, rows: &[(usize, &Row)]) -> Markup {
    let mut bottom = 2;
    let mut tops = Vec::new();
    for shape in shapes {
        tops.push(bottom);
        bottom += height(shape) + GAP;
    }
    let placed = |index: usize| shapes.get(index).zip(tops.get(index).copied());
    let (control, data): (Vec<_>, Vec<_>) = arrows.iter().partition(|arrow| arrow.port == Port::Control);
    let (left, right) = (Lanes::new(&data), Lanes::new(&control));
    let x = left.width();
    let path = |arrow: &Arrow| {
        let ((from, from_top), (to, to_top)) = (placed(arrow.from)?, placed(arrow.to)?);
        let (start, end) = (from_top + height(from) - 7, to_top + entrance(to, &arrow.port));
        // Which way is outwards, and which way the arrow goes.
        let (edge, lane, out) = match arrow.port {
            Port::Control => (x + WIDTH, x + WIDTH + right.offset(arrow), 1),
            _ => (x, x - left.offset(arrow), -1),
        };
        let (dx, dy) = (out * 6, if end > start { 6 } else { -6 });
        let (lane, end) = (lane.cast_signed(), end.cast_signed());
        let line = format!("M{edge} {start}H{}q{dx} 0 {dx} {dy}V{}q0 {dy} {} {dy}H{edge}", lane - dx, end - dy, -dx);
        Some(html! {
            g .arrow .(trust_name(arrow.trust)) .control[arrow.port == Port::Control] {
                path d=(line) {}
                path .tip d=(format!("M{edge} {end}l{} -4v8z", out * 8)) {}
            }
        })
    };
    let (width, height) = (x + WIDTH + right.width(), (bottom + 2).saturating_sub(GAP));
    html! {
        svg .graph width=(width) height=(height) viewBox=(format!("0 0 {width} {height}")) aria-label="The plan's steps" {
            @for arrow in arrows { (path(arrow).unwrap_or_default()) }
            @for (index, (shape, top)) in shapes.iter().zip(&tops).enumerate() {
                @let own: Vec<_> = rows.iter().copied().filter(|(_, row)| row.shape == Some(index)).collect();
                g #(anchor(plan, index)) .shape .(trust_name(shape.trust)) transform=(format!("translate({x} {top})")) {
                    (inside(shape, &own))
                }
            }
        }
    }
}

pub(super) fn anchor(plan: usize, shape: usize) -> String {
    format!("p{plan}s{shape}")
}

fn inside(shape: &DiagramNode, rows: &[(usize, &Row)]) -> Markup {
    let count = |kinds: &[Kind]| rows.iter().filter(|(_, row)| kinds.contains(&row.kind)).count();
    let counts = [
        ("made", count(&[Kind::Read, Kind::Effect])),
        ("asked", count(&[Kind::Question])),
        ("denied", count(&[Kind::Denied])),
    ];
    let counts =
        counts.iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{} {what}", number(*count)));
    let counts = counts.collect::<Vec<_>>().join(", ");
    let listed = || rows.iter().filter(|(_, row)| row.is_listed);
    let first = listed().find(|(_, row)| row.is_notable).or_else(|| listed().next());
    let (title, first_line) = (visible(&shape.title), HEAD + 10);
    let corner = if matches!(shape.role, Role::Call(_) | Role::LeftOut) { 3 } else { 12 };
    html! {
        title { (title) ": " (trust_name(shape.trust)) }
        rect width=(WIDTH) height=(height(shape)) rx=(corner) {}
        // An inner picture clips what it holds.
        svg width=(WIDTH - 6) height=(height(shape)) {
            text .line x="30" y="20" text-anchor="end" { @if let Some(line) = shape.line { (line) } }
            text .title x="40" y="20" { (brief(&title, 44_usize.saturating_sub(counts.len() + 2))) }
            @if let Some((index, _)) = first {
                a href=(row_link(*index)) { text .count x=(WIDTH - 12) y="20" text-anchor="end" { (counts) } }
            }
            @if let Some(detail) = &shape.detail { text .detail x="40" y=(first_line) { (brief(&visible(detail), 47)) } }
            @for (rank, (name, trust)) in shape.arguments.iter().enumerate() {
                g .(trust_name(*trust)) {
                    circle cx="25" cy=(first_line + rank * LINE - 4) r="4" {}
                    text .detail x="40" y=(first_line + rank * LINE) { (brief(&visible(name), 32)) }
                    text .trust x=(WIDTH - 12) y=(first_line + rank * LINE) text-anchor="end" { (trust_name(*trust)) }
                }
            }
        }
    }
}

fn height(shape: &DiagramNode) -> usize {
    HEAD + 4 + LINE * (shape.arguments.len() + usize::from(shape.detail.is_some()))
}

/// How far below a shape's top an arrow comes in.
fn entrance(shape: &DiagramNode, port: &Port) -> usize {
    let rank = shape.arguments.iter().position(|(name, _)| matches!(port, Port::Argument(it) if it == name));
    rank.map_or(HEAD / 2, |rank| HEAD + 6 + rank * LINE)
}

/// The arrows that leave one shape with the same trust share a lane.
struct Lanes(BTreeMap<(usize, Trust), usize>);

impl Lanes {
    fn new(arrows: &[&Arrow]) -> Self {
        // In half shapes, since arrows leave a shape below where they come in.
        let mut spans = BTreeMap::new();
        for Arrow { from, to, trust, .. } in arrows {
            let (start, end) = (from * 2 + 1, to * 2);
            let (first, last) = spans.entry((*from, *trust)).or_insert((start, start));
            (*first, *last) = (end.min(*first), end.max(*last));
        }
        let mut spans = Vec::from_iter(spans);
        // Short arrows take the inner lanes, so that fewer cross.
        spans.sort_by_key(|(_, (first, last))| last - first);
        let (mut taken, mut lanes) = (Vec::<(usize, usize, usize)>::new(), BTreeMap::new());
        for (source, (first, last)) in spans {
            let beside: Vec<_> = taken.iter().filter(|it| it.1 <= last && first <= it.2).map(|it| it.0).collect();
            let lane = (0..=beside.len()).find(|lane| !beside.contains(lane)).unwrap_or_default();
            taken.push((lane, first, last));
            lanes.insert(source, lane);
        }
        Self(lanes)
    }

    fn offset(&self, arrow: &Arrow) -> usize {
        MARGIN + LANE * self.0.get(&(arrow.from, arrow.trust)).copied().unwrap_or_default()
    }

    fn width(&self) -> usize {
        self.0.values().max().map_or(2, |last| MARGIN + LANE * last + 4)
    }
}
