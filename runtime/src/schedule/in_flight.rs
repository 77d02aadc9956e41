//! The requests to tools and models that are in flight.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::Instant;

use crate::hash::{QuickMap, QuickSet};
use crate::journal::{Cost, Entry, Key, Recorded};
use crate::report::Annotation;

#[derive(Default)]
pub(super) struct InFlight {
    futures: FuturesUnordered<BoxFuture<'static, (Key, Completion)>>,
    /// Those that ended as they started.
    ended: VecDeque<(Key, Completion)>,
    pub keys: QuickSet<Key>,
    /// Why a request ended with no result to record.
    pub troubles: QuickMap<Key, Trouble>,
    /// The bytes of the largest result so far.
    pub largest: usize,
    /// What is to be written beside the reply of each model that is being asked.
    pub annotations: QuickMap<Key, Annotation>,
}

/// How a request ended.
pub(super) enum Completion {
    /// What came of a call, unless the labels of its stores could not be read.
    Tool(io::Result<Arc<Recorded>>),
    Model(Arc<Recorded>, Cost),
    Trouble(Trouble),
    /// A completion, after an entry that says what a layer did to it.
    Noted(Box<Entry>, Box<Self>),
}

/// Why a call has no result. Each has its reason in words, which may quote data.
pub(super) enum Trouble {
    /// The server or the model is down, so nothing happened.
    Down(String),
    /// Nothing happened, and the server asked for a wait.
    Busy { why: String, since: Instant, wait: Duration },
    /// A read or a model gave no answer that can be used.
    Unanswered(String),
    /// An effect may have happened.
    Unknown(String),
}

impl Trouble {
    pub fn why(&self) -> &str {
        let (Self::Down(why) | Self::Busy { why, .. } | Self::Unanswered(why) | Self::Unknown(why)) = self;
        why
    }
}

impl Completion {
    /// A model has replied.
    pub fn model(result: Recorded, cost: Cost) -> Self {
        Self::Model(Arc::new(result), cost)
    }

    /// A model could not be reached.
    pub fn down(error: impl ToString) -> Self {
        Self::Trouble(Trouble::Down(error.to_string()))
    }

    /// A model failed, and may have billed the attempt.
    pub fn down_at_cost(error: impl ToString, cost: Cost) -> Self {
        if cost.usage.total() == 0 {
            Self::down(error)
        } else {
            Self::Noted(Entry::Spent { cost }.into(), Self::down(error).into())
        }
    }
}

impl InFlight {
    pub fn trouble(&self, key: &Key) -> Option<&str> {
        self.troubles.get(key).map(Trouble::why)
    }

    /// The trouble of a call that it is safe to make again.
    pub fn take_passing_trouble(&mut self, key: &Key) -> Option<Trouble> {
        if matches!(self.troubles.get(key)?, Trouble::Unknown(_)) { None } else { self.troubles.remove(key) }
    }

    /// Starts a request. It leaves now, and not after every reply that is ready. Otherwise all would wait for each other.
    pub fn start(&mut self, key: Key, request: impl Future<Output = Completion> + Send + 'static) {
        self.keys.insert(key.clone());
        let mut request = Box::pin(request);
        match request.as_mut().now_or_never() {
            Some(completion) => self.ended.push_back((key, completion)),
            None => self.futures.push(request.map(|completion| (key, completion)).boxed()),
        }
    }

    /// Starts a request to a model.
    pub fn ask(&mut self, key: Key, line: Option<u32>, request: impl Future<Output = Completion> + Send + 'static) {
        self.annotations.insert(key.clone(), Annotation::Model { began: jiff::Timestamp::now(), line });
        self.start(key, request);
    }

    /// The next request to end, if any is in flight.
    pub async fn next(&mut self) -> Option<(Key, Completion)> {
        let ended = match self.ended.pop_front() {
            Some(ended) => ended,
            None => self.futures.next().await?,
        };
        self.keys.remove(&ended.0);
        Some(ended)
    }
}
