//! `bactrian show`.

use std::collections::BTreeMap;

use bactrian::journal::{Audit, Call, Fact, LayerUse, Returned, Tokens};
use bactrian::{Inert, Journal};
use bactrian_config::{Error, Price, visible_json};
use serde_json::{Value, json};

use crate::demo;
use crate::output::quoted;
use crate::report::CommandReport;
use crate::session::Session;

/// Show what a run read, what it called, what left, and why
#[derive(clap::Args)]
pub struct ShowArgs {
    /// The run's name
    run: String,
    /// Print JSON Lines, with the run's name on every line
    #[arg(long, conflicts_with = "json")]
    jsonl: bool,
    /// Print one self-contained web page, with the plan as a graph and who wrote each argument
    #[arg(long, conflicts_with_all = ["json", "jsonl"])]
    html: bool,
}

impl ShowArgs {
    pub async fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        let (prices, notice) = match session.read_config() {
            Ok(config) => (config.prices().clone(), None),
            Err(failure) if session.options.config.is_some() => return Err(failure),
            Err(failure) => (BTreeMap::new(), session.config_path().exists().then(|| format!("no prices: {failure}"))),
        };
        let is_demo = demo::DemoKind::of_run(&self.run).is_some();
        let journal = if is_demo { Journal::open_default()? } else { session.journal().await? };
        if self.html {
            let page = journal.page(&self.run, |model, input, output| Some(prices.get(model)?.of(input, output)))?;
            return Ok(notice.iter().fold(CommandReport::done(page), |report, notice| report.notice(notice)));
        }
        let audit = journal.audit(&self.run)?;
        let cost =
            |tokens: &Tokens| prices.get(&tokens.model).map(|price: &Price| price.of(tokens.input, tokens.output));
        let records: Vec<_> = audit.records.iter().map(|record| json!(record)).collect();
        let tokens: Vec<_> = audit.tokens.iter().map(|it| merged(json!(it), &json!({ "cost": cost(it) }))).collect();
        let layer_cost = |it: &LayerUse| Some(prices.get(it.model.as_ref()?)?.of(it.input, it.output));
        let layers: Vec<_> =
            audit.layers.iter().map(|it| merged(json!(it), &json!({ "cost": layer_cost(it) }))).collect();

        let text = if self.jsonl {
            let lines = records.iter().map(|record| merged(json!({ "run": self.run }), record));
            let totals = tokens.iter().map(|tokens| merged(json!({ "run": self.run, "kind": "tokens" }), tokens));
            let layers = layers.iter().map(|layer| merged(json!({ "run": self.run, "kind": "layer" }), layer));
            lines.chain(totals).chain(layers).map(|line| visible_json(&line)).collect::<Vec<_>>().join("\n")
        } else {
            audit.layers.iter().fold(plain(&audit, cost), |text, it| text + &layer(it, layer_cost(it)))
        };
        let report = CommandReport::done(text).with("run", &self.run).with("summary", &audit.summary);
        Ok(notice
            .iter()
            .fold(report, |report, notice| report.notice(notice))
            .with("records", records)
            .with("tokens", tokens)
            .with("layers", layers))
    }
}

fn merged(mut object: Value, more: &Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more.clone());
    }
    object
}

fn plain(audit: &Audit, cost: impl Fn(&Tokens) -> Option<f64>) -> String {
    let mut lines = vec![format!("Run {}: {}", audit.summary.name, audit.summary.status), String::new()];
    lines.extend(
        audit.records.iter().filter_map(|it| Some(format!("{}  {}", super::local(it.at), describe(&it.fact)?))),
    );
    lines.extend((!audit.tokens.is_empty()).then(String::new));
    for tokens in &audit.tokens {
        let cost = cost(tokens).map(|cost| format!(", costing {cost:.6}")).unwrap_or_default();
        let model = bactrian::visible(&tokens.model);
        lines.push(format!("Tokens of {model}: {} in, {} out{cost}", tokens.input, tokens.output));
    }
    lines.join("\n")
}

fn layer(LayerUse { layer, stopped, model, requests, input, output, .. }: &LayerUse, cost: Option<f64>) -> String {
    let spent = model.as_deref().map(bactrian::visible).map(|model| {
        let cost = cost.map(|cost| format!(", costing {cost:.6}")).unwrap_or_default();
        format!("; requests to {model}: {requests}; its share of the tokens: {input} in, {output} out{cost}")
    });
    format!("\nLayer {layer}: stopped {stopped}{}", spent.unwrap_or_default())
}

fn describe(fact: &Fact) -> Option<String> {
    Some(match fact {
        Fact::Request { text, .. } => format!("Request\n{}", quoted(text.as_ref())),
        Fact::Plan { source, .. } => format!("Plan\n{}", quoted(source.as_ref())),
        Fact::Look { seen, .. } => {
            let seen: Vec<_> = seen.iter().map(Inert::for_terminal).collect();
            format!("Shown to the planner\n{}", quoted(&seen.join("\n")))
        }
        Fact::Input { name, text, .. } => format!("Input {name}\n{}", quoted(text.for_terminal())),
        Fact::Rechecked => "The tools or policies had changed, so the run was checked again".into(),
        Fact::Read(call) => format!("Read {}", called(call)),
        Fact::Effect(call) => format!("Sent {}", called(call)),
        Fact::Withheld { layer, line, tool, parts, .. } => {
            let parts: Vec<_> = parts.iter().map(Inert::for_terminal).collect();
            format!("Withheld from {tool}, line {line} [{layer}]\n{}", quoted(&parts.join("\n")))
        }
        Fact::Question { id, tool, args_for_terminal, reasons, .. } => {
            let reasons: String =
                reasons.iter().map(|reason| format!("\n  ! {} [{}]", reason.why.for_terminal(), reason.rule)).collect();
            format!("Question {id} about {tool}{args_for_terminal}{reasons}")
        }
        Fact::Decision { id, choice, rules, detail, .. } => {
            let detail = detail.as_ref().map(|detail| format!("\n{}", quoted(detail.for_terminal())));
            format!("Answer to {id}: {choice} [{}]{}", rules.join(", "), detail.unwrap_or_default())
        }
        Fact::End { status, answer, error, rules, result, .. } => {
            let result = result.as_ref().map(|result| bactrian::visible(&format!("Result: {result}")));
            let rules = if rules.is_empty() { String::new() } else { format!(" [{}]", rules.join(", ")) };
            let texts = [Some(answer), result.as_ref(), error.as_ref()]
                .into_iter()
                .flatten()
                .filter(|text| !text.as_ref().is_empty());
            format!(
                "End: {status}{rules}{}",
                texts.map(|text| format!("\n{}", quoted(text.for_terminal()))).collect::<String>()
            )
        }
        _ => return None,
    })
}

fn called(call: &Call) -> String {
    let mut text = format!("{}, line {}{}", call.tool, call.line, call.args_for_terminal);
    if !call.audience.is_empty() {
        text +=
            &format!("\n  Seen by {}", call.audience.iter().map(Inert::for_terminal).collect::<Vec<_>>().join(", "));
    }
    if !call.approved.is_empty() {
        let leave = if call.granted { "On a grant" } else { "Approved by you" };
        text += &format!("\n  {leave} [{}]", call.approved.join(", "));
    }
    match (&call.returned, &call.error) {
        (_, Some(error)) => format!("{text}\n  Failed:\n{}", quoted(error.for_terminal())),
        (Returned::Unknown, _) => format!("{text}\n  No result came back"),
        _ => text,
    }
}
