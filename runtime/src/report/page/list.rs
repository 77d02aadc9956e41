//! Every row of a run, each of which opens to show its arguments and their trails.

use bactrian_policy::{Trust, visible};
use indexmap::IndexMap;
use jiff::tz::TimeZone;
use maud::{Markup, html};

use super::story::{Clue, Kind, Lineage, Row, Story, brief, trust_name};
use super::{duration, graph, number, row_link};

/// A longer list is folded into groups of this many rows. A browser lays out none of a closed one.
const GROUP: usize = 200;
/// How many notable rows are open from the start.
const MOST_OPEN: usize = 3;

pub(super) struct List<'a> {
    pub story: &'a Story,
    pub zone: TimeZone,
}

impl List<'_> {
    pub fn all(&self) -> Markup {
        let rows: Vec<_> = self.story.rows.iter().enumerate().filter(|(_, row)| row.is_listed).collect();
        let open: Vec<_> = rows.iter().filter(|(_, row)| row.is_notable).take(MOST_OPEN).map(|it| it.0).collect();
        let items = |rows: &[(usize, &Row)]| {
            html! { @for (index, row) in rows { (self.item(*index, row, open.contains(index) || row.kind == Kind::End)) } }
        };
        let left_out = self.story.rows.len() - rows.len();
        html! {
            @if rows.len() <= GROUP { (items(&rows)) } @else {
                @for group in rows.chunks(GROUP) { details .group { summary { (self.tally(group)) } (items(group)) } }
            }
            @if left_out > 0 {
                p .aside {
                    "The list leaves out " (number(left_out)) " later rows. "
                    code { "bactrian show --jsonl" } " has every call."
                }
            }
        }
    }

    fn tally(&self, rows: &[(usize, &Row)]) -> Markup {
        let mut titles = IndexMap::<_, usize>::new();
        for (_, row) in rows.iter().filter(|(_, row)| matches!(row.kind, Kind::Read | Kind::Effect | Kind::Model)) {
            *titles.entry(row.title.as_ref()).or_default() += 1;
        }
        let notable = rows.iter().filter(|(_, row)| row.is_notable).count();
        html! {
            @if let Some(((first, row), (last, _))) = rows.first().zip(rows.last()) {
                span .range { (first + 1) "–" (last + 1) }
                time { (self.time(row)) }
            }
            span .gist { @for (title, count) in titles { span { b { (title) } " ×" (count) } } }
            @if notable > 0 { span .verdict .notable { (notable) " to look at" } }
        }
    }

    fn time(&self, row: &Row) -> String {
        row.began.to_zoned_datetime(self.zone.clone()).strftime("%T%.3f").to_string()
    }

    /// A row on one line.
    pub fn heading(&self, index: usize, row: &Row) -> Markup {
        html! {
            span .index { (index + 1) }
            time { (self.time(row)) }
            span .kind .(row.kind.name()) { (row.kind.name()) }
            b { (row.title) }
            span .gist {
                @for argument in row.arguments.iter().take(4) {
                    span .(argument.lineage.as_ref().map_or("plain", |lineage| trust_name(lineage.trust))) {
                        i { (brief(&argument.name, 24)) } " " bdi { (brief(&argument.value, 40)) }
                    }
                }
                @if let ([], [(_, text), ..]) = (&*row.arguments, &*row.notes) { bdi { (brief(text, 120)) } }
            }
            @if let Some(verdict) = row.verdict { span .verdict .notable[row.is_notable] { (verdict) } }
            @if row.began < row.ended { span .took { (duration(row.seconds())) } }
        }
    }

    fn item(&self, index: usize, row: &Row, is_open: bool) -> Markup {
        html! {
            details .row open[is_open] {
                summary { (self.heading(index, row)) }
                // A link to what is inside a closed `details` opens it.
                dl #(format!("r{}", index + 1)) {
                    @for argument in &row.arguments {
                        dt { code { (argument.name) } }
                        dd .value { pre { (argument.value) } }
                        dd .trail {
                            @match &argument.lineage {
                                Some(lineage) => (self.trail(lineage, row)),
                                None => "The journal does not say who wrote this.",
                            }
                        }
                    }
                    @if let Some(control) = row.control.as_ref().filter(|control| !control.clues.is_empty()) {
                        dt { "Control" }
                        dd .value { "Whether the call is made" }
                        dd .trail { (self.trail(control, row)) }
                    }
                    @for (name, text) in &row.notes { dt { (name) } dd { pre .prose { (text) } } }
                    @if let Some(question) = row.answers { dt { "Question" } dd { (self.link(question)) } }
                    @match (row.plan, row.line) {
                        (Some(plan), Some(line)) => {
                            dt { "Step" }
                            dd { a href=(format!("#p{plan}l{line}")) { "Line " (line) " of plan " (plan + 1) } }
                        }
                        (Some(plan), None) => { dt { "Source" } dd { a href=(format!("#p{plan}")) { "Plan " (plan + 1) } } }
                        (None, Some(line)) => { dt { "Step" } dd { "Line " (line) } }
                        (None, None) => {}
                    }
                }
            }
        }
    }

    fn trail(&self, Lineage { trust, clues, has_others, through }: &Lineage, row: &Row) -> Markup {
        let sketch = row.plan.and_then(|plan| Some((plan, self.story.plans.get(plan)?.sketch.as_ref()?)));
        let step =
            |&index: &usize| sketch.and_then(|(plan, it)| Some((graph::anchor(plan, index), it.shapes.get(index)?)));
        html! {
            span .chip .(trust_name(*trust)) { (trust_name(*trust)) }
            ul {
                @if *trust == Trust::Trusted { li { "Nobody untrusted had a say" } }
                @for Clue { lead, who, origin, row } in clues {
                    li {
                        (lead) " "
                        @if let Some(who) = who { b { (who) } ", for example in " }
                        bdi { (origin) }
                        @if let Some(row) = row { " " (self.link(*row)) }
                    }
                }
                @if *has_others { li { "Others had a say too" } }
                @if !through.shapes.is_empty() {
                    li .steps {
                        "Could have passed through "
                        @if through.has_more { span { "…" } }
                        @for (anchor, shape) in through.shapes.iter().filter_map(step) {
                            a href=(format!("#{anchor}")) {
                                (visible(&shape.title)) @if let Some(line) = shape.line { ":" (line) }
                            }
                        }
                    }
                }
            }
        }
    }

    fn link(&self, index: usize) -> Markup {
        let is_listed = self.story.rows.get(index).is_some_and(|row| row.is_listed);
        html! { a href=[is_listed.then(|| row_link(index))] { "#" (index + 1) } }
    }
}
