//! The tools that the plans call. What they return is untrusted and private, unless a contract says otherwise.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bactrian::{Contract, LabelRule, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DOCUMENT_BYTES: usize = 1000;
const PAGE: u64 = 500;

/// When the plan called `lap()`.
#[derive(Clone, Default)]
pub struct Laps(Arc<Mutex<Vec<Instant>>>);

impl Laps {
    /// The time from the first lap to the last.
    pub fn span(&self) -> Option<Duration> {
        let laps = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Some(*laps.last()? - *laps.first()?)
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Number {
    n: u64,
}

#[derive(Serialize, JsonSchema)]
struct Order {
    id: u64,
    sender: String,
    region: String,
    amount: u64,
}

#[derive(Serialize, JsonSchema)]
struct Document {
    sender: String,
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the mail goes nowhere")]
struct Mail {
    to: String,
    body: String,
}

pub fn all(size: u64, orders: u64, laps: &Laps) -> [Tool; 7] {
    let quiet = || Contract::read().audience([]);
    let ours = || [LabelRule::at("$").authors(["system"]).readers(["anyone"])];
    let by_sender = || [LabelRule::at("$[*]").authors(["@.sender"]).readers(["@.sender"])];
    let laps = laps.clone();
    let lap = move |()| {
        laps.0.lock().unwrap_or_else(PoisonError::into_inner).push(Instant::now());
        async { Ok(()) }
    };
    let page = move |Number { n }| async move { Ok((n..size.min(n + PAGE)).map(document).collect::<Vec<_>>()) };
    let prose = "Thank you for the order of 3 May. It is late, e.g. by 2.5 days: see note no. 4 (attached).\n";
    [
        Tool::new("size", "The workload's size.", move |()| async move { Ok(size) }).contract(quiet().labels(ours())),
        // As an effect, it is never started ahead of its turn.
        Tool::new("lap", "Notes the time.", lap).contract(Contract::write().audience([])),
        Tool::new("step", "Adds one.", |Number { n }| async move { Ok(Number { n: n + 1 }) }).contract(quiet()),
        Tool::new("read_letter", "A stranger's public letter.", move |()| async move { Ok(prose) })
            .contract(quiet().labels([LabelRule::at("$").authors(["anyone"]).readers(["anyone"])])),
        Tool::new("list_orders", "Orders.", move |()| async move { Ok((0..orders).map(order).collect::<Vec<_>>()) })
            .contract(quiet().labels(by_sender())),
        Tool::new("list_documents", "A page of documents.", page).contract(quiet().labels(by_sender())),
        Tool::new("send", "Sends a mail.", |_: Mail| async { Ok(()) })
            .contract(Contract::write().audience(["args.to"]).content(["args.body"])),
    ]
}

/// The same as in `harness/shop.py`.
fn order(id: u64) -> Order {
    let mixed = id * 2_654_435_761 % 4_294_967_291;
    Order { id, sender: sender(mixed), region: format!("region {}", mixed % 23), amount: mixed % 10_000 }
}

fn document(id: u64) -> Document {
    let opening = format!("Invoice {id} is due.");
    Document { sender: sender(id), text: [opening.as_str(), &"-".repeat(DOCUMENT_BYTES - opening.len())].concat() }
}

fn sender(number: u64) -> String {
    format!("sender{number}@mail.example")
}
