//! The worker that answers the quarantine's requests. It is given a model, and has no place for a tool.

use std::io;
use std::sync::Arc;

use bactrian::Error;
use bactrian::model::{self, Model, Request};
use futures::future::join_all;
use temporalio_macros::activities;
use temporalio_sdk::WorkerOptions;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::parcel::Post;
use crate::server::Server;
use crate::workflows::{Batch, Job, Reply};
use crate::{Keys, Settings, worker};

/// A worker for the quarantine's queue alone.
pub struct QuarantineWorker {
    post: Post,
    settings: Settings,
}

impl QuarantineWorker {
    /// `keys` are those that encrypt the quarantine's work: [`Settings::quarantine_keys`] if the runs' workers have
    /// any, and else the journal's.
    pub async fn connect(settings: &Settings, keys: Keys) -> Result<Self, Error> {
        Ok(Self { post: Post { server: Server::connect(settings).await?, keys }, settings: settings.clone() })
    }

    /// Puts the queue's requests to `model` until `stop` comes, and then finishes those that it has.
    pub async fn serve(&self, model: impl Model + 'static, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let (answerer, queue) =
            (Answerer { post: self.post.clone(), model: Arc::new(model) }, self.settings.quarantine_queue());
        let options = move || {
            let options = WorkerOptions::new(queue).deployment_options(worker::build());
            Ok(options.register_workflow::<Batch>()?.register_activities(answerer).build())
        };
        worker::serve(&self.post.server, &self.settings, self.settings.batches, options, stop).await
    }
}

pub(crate) struct Answerer {
    post: Post,
    model: Arc<dyn Model>,
}

#[activities]
impl Answerer {
    #[activity(name = "bactrian-answer")]
    pub(crate) async fn answer(self: Arc<Self>, context: ActivityContext, job: Job) -> Result<Reply, ActivityError> {
        worker::with_heartbeats(&context, self.attempt(job)).await
    }
}

impl Answerer {
    /// A model's failure is a reply like any other. The model has had its own retries.
    async fn attempt(&self, job: Job) -> io::Result<Reply> {
        let requests: Vec<Request> = match job.open(&self.post).await? {
            Ok(requests) => requests,
            Err(reason) => return Ok(Reply::refuse(reason)),
        };
        let ask = |request: Request| {
            let model = Arc::clone(&self.model);
            let task = tokio::spawn(async move { model.complete(&request).await });
            // The SDK would put a panic's message in the history, as plain text.
            async { task.await.unwrap_or_else(|_| Err(model::Error::Unavailable("the model panicked".into()))) }
        };
        job.reply(&self.post, &join_all(requests.into_iter().map(ask)).await).await
    }
}
