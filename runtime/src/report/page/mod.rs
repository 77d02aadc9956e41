//! A run as one web page, which has no script and loads nothing.
//!
//! Three things keep data in it harmless: the [`story`] holds no hidden character, `maud` escapes all that it is given, and the
//! Content Security Policy allows only the page's own style sheet.

mod graph;
mod list;
mod reader;
mod story;
mod timeline;

use bactrian_policy::visible;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::tz::TimeZone;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use self::list::List;
use self::story::{Kind, Plan, Row, Story};
use super::Audit;
use crate::{Error, Journal};

/// How many notable rows are named at the top.
const MOST_NOTABLE: usize = 10;
/// How many plans are open from the start.
const MOST_OPEN_PLANS: usize = 3;

impl Journal {
    /// A run as a self-contained HTML page: its plans as graphs, its calls over time, and who wrote each argument. It
    /// holds private data.
    ///
    /// `price` gives what a model charges for some tokens read and some written, if that is known.
    pub fn page(&self, run: &str, price: impl Fn(&str, u64, u64) -> Option<f64>) -> Result<String, Error> {
        let entries = self.entries(run)?;
        let story = reader::read(&entries);
        Ok(page(&Self::audit_of(run, entries)?, &story, &price).into_string())
    }

    /// What `style-src` must allow, in the Content Security Policy of a site that shows a [`page`](Self::page).
    pub fn page_style_source() -> String {
        format!("'sha256-{}'", STANDARD.encode(Sha256::digest(style())))
    }
}

/// A browser hashes the text with plain line ends, whatever a checkout has made of them.
fn style() -> String {
    include_str!("style.css").replace('\r', "")
}

type Price<'a> = &'a dyn Fn(&str, u64, u64) -> Option<f64>;

fn page(audit: &Audit, story: &Story, price: Price) -> Markup {
    let (style, source) = (style(), Journal::page_style_source());
    let policy = format!("default-src 'none'; style-src {source}; base-uri 'none'; form-action 'none'");
    let (name, list) = (visible(&audit.summary.name), List { story, zone: TimeZone::system() });
    let started = audit.summary.started.to_zoned_datetime(list.zone.clone());
    let status = audit.summary.status.to_string();
    let notable: Vec<_> = story.rows.iter().enumerate().filter(|(_, row)| row.is_notable).collect();
    let named: Vec<_> = notable.iter().filter(|(_, row)| row.is_listed).take(MOST_NOTABLE).collect();
    let mut steps = vec![Vec::new(); story.plans.len()];
    for (index, row) in story.rows.iter().enumerate() {
        if let Some(own) = row.plan.and_then(|plan| steps.get_mut(plan)) {
            own.push((index, row));
        }
    }
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Run " (name) }
                style { (PreEscaped(style)) }
            }
            body {
                header {
                    div {
                        p .aside { "Bactrian run, started " (started.strftime("%F %T %Z").to_string()) }
                        h1 { (name) " " span .status .(status) { (status.replace('_', " ")) } }
                    }
                    (totals(story))
                }
                @if !notable.is_empty() {
                    section {
                        h2 { "Look here first" }
                        div .card { @for (index, row) in &named { a .first href=(row_link(*index)) { (list.heading(*index, row)) } } }
                        @if notable.len() > named.len() {
                            p .aside { "There are " (number(notable.len() - named.len())) " more below." }
                        }
                    }
                }
                @for (index, (it, rows)) in story.plans.iter().zip(&steps).enumerate() { (plan(index, it, rows)) }
                section {
                    h2 { "Timeline" }
                    span .aside { " · A call has the colour of what went into it. A diamond is where one was stopped." }
                    div .card { (timeline::draw(&story.rows)) (list.all()) }
                }
                (costs(audit, price))
            }
        }
    }
}

fn totals(story: &Story) -> Markup {
    let kinds = [
        ("Reads", Kind::Read),
        ("Effects", Kind::Effect),
        ("Questions", Kind::Question),
        ("Denials", Kind::Denied),
        ("Withheld", Kind::Withheld),
    ];
    html! {
        dl .totals {
            @for (name, kind) in kinds {
                div { dt { (name) } dd { (number(story.rows.iter().filter(|row| row.kind == kind).count())) } }
            }
        }
    }
}

fn plan(index: usize, Plan { request, source, sketch, .. }: &Plan, rows: &[(usize, &Row)]) -> Markup {
    html! {
        details .plan open[index < MOST_OPEN_PLANS] {
            summary { h2 { "Plan " (index + 1) } }
            div .card #(format!("p{index}")) {
                @if let Some(request) = request { blockquote { pre .prose { (request) } } }
                div .panes {
                    figure {
                        @match sketch {
                            Some(sketch) => (graph::draw(index, sketch, rows)),
                            None => p .aside { "The journal has no graph of this plan." },
                        }
                    }
                    div {
                        ol .source {
                            @for (line, text) in (1..).zip(source.as_ref().trim_end().lines()) {
                                li #(format!("p{index}l{line}")) { (text) }
                            }
                        }
                        ul .legend {
                            li { span .chip .trusted { "trusted" } "Nobody untrusted has a say." }
                            li { span .chip .influenced { "influenced" } "Someone untrusted could pick it." }
                            li { span .chip .untrusted { "untrusted" } "Someone untrusted could write it." }
                            li { "Solid arrows carry data. Dashed ones decide whether a call is made." }
                        }
                    }
                }
            }
        }
    }
}

fn costs(Audit { tokens, layers, .. }: &Audit, price: Price) -> Markup {
    let spent = |model: Option<&str>, input, output| {
        html! {
            td { (number(input)) }
            td { (number(output)) }
            td { @if let Some(cost) = model.and_then(|model| price(model, input, output)) { (format!("{cost:.6}")) } }
        }
    };
    html! {
        @if !tokens.is_empty() {
            section {
                h2 { "Models" }
                table .card {
                    tr { th { "Model" } th { "Tokens in" } th { "Tokens out" } th { "Cost" } }
                    @for it in tokens { tr { td { (visible(&it.model)) } (spent(Some(&it.model), it.input, it.output)) } }
                }
            }
        }
        @if !layers.is_empty() {
            section {
                h2 { "Layers" }
                table .card {
                    tr { @for name in ["Layer", "Stopped", "Model", "Requests", "Tokens in", "Tokens out", "Cost"] { th { (name) } } }
                    @for it in layers {
                        tr {
                            td { (it.layer.to_string()) }
                            td { (number(it.stopped)) }
                            td { (visible(it.model.as_deref().unwrap_or_default())) }
                            td { (number(it.requests)) }
                            (spent(it.model.as_deref(), it.input, it.output))
                        }
                    }
                }
                p .aside { "A layer's tokens are among its model's too." }
            }
        }
    }
}

fn row_link(index: usize) -> String {
    format!("#r{}", index + 1)
}

/// `10,000`.
fn number(count: impl ToString) -> String {
    let mut digits = count.to_string();
    (1..digits.len()).rev().skip(2).step_by(3).for_each(|place| digits.insert(place, ','));
    digits
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.1} ms", seconds * 1000.0),
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..120.0 => format!("{seconds:.1} s"),
        _ => format!("{:.0} min", seconds / 60.0),
    }
}
