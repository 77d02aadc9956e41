//! The activity that works on a run. An attempt that follows a lost one resumes the run from its journal, so an effect
//! that was sent and has no result becomes a question.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bactrian::remote::{Order, Receipt};
use bactrian::{Agent, Error, Journal, Outcome};
use temporalio_macros::activities;
use temporalio_sdk::WorkerOptions;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::sync::watch;

use crate::background::on_thread;
use crate::batch::Batcher;
use crate::pen::Pen;
use crate::storage::RUNS;
use crate::workflows::{Job, Reply, Run};
use crate::{Temporal, worker};

/// How long a worker that is stopping gives an effect to return. Orchestrators commonly kill after 30 seconds.
const GRACE: Duration = Duration::from_secs(25);
const MISFIT: &str = "their tools or policies differ from those it was ordered under; give every machine the same \
                      config, policies and lock file, and restart the workers";

#[derive(Clone)]
pub(crate) struct Driver {
    temporal: Temporal,
    agent: Agent,
    batcher: Batcher,
    stopping: watch::Receiver<bool>,
}

impl Temporal {
    /// Carries out the runs of the task queue with `agent`, until `stop` comes. Its quarantined model is only named
    /// here: a [`QuarantineWorker`](crate::QuarantineWorker) answers in its place.
    ///
    /// On stopping, each run goes to another worker, once an effect that is in flight has had 25 seconds to return.
    pub async fn serve(&self, agent: Agent, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let (settings, (stopper, stopping)) = (&self.settings, watch::channel(false));
        let driver = Driver { temporal: self.clone(), agent, batcher: Batcher::start(self)?, stopping };
        let queue = settings.task_queue.clone();
        let options = move || {
            let options = WorkerOptions::new(queue).deployment_options(worker::build());
            Ok(options.register_workflow::<Run>()?.register_activities(driver).build())
        };
        let stop = async {
            stop.await;
            stopper.send_replace(true);
        };
        worker::serve(&self.post.server, settings, settings.runs, options, stop).await
    }
}

#[activities]
impl Driver {
    #[activity(name = "bactrian-drive")]
    pub(crate) async fn drive(self: Arc<Self>, context: ActivityContext, job: Job) -> Result<Reply, ActivityError> {
        worker::with_heartbeats(&context, self.attempt(job)).await
    }
}

impl Driver {
    async fn attempt(&self, job: Job) -> io::Result<Reply> {
        let post = &self.temporal.post;
        let order = match job.open::<Order>(post).await? {
            Ok(order) if order.fits(&self.agent) => order,
            Ok(_) => return Ok(Reply::refuse(MISFIT.into())),
            Err(reason) => return Ok(Reply::refuse(reason)),
        };
        let (driver, ticket) = (self.clone(), job.ticket.clone());
        let result = match on_thread(move || driver.work(order, ticket)).await? {
            // Another attempt may do better, unless the stored data is at fault.
            Some(Err(Error::Journal(error))) if error.kind() != io::ErrorKind::InvalidData => return Err(error),
            Some(result) => result,
            None => Err(Error::Remote("the run panicked on its worker, whose standard error says why".into())),
        };
        job.reply(post, &Receipt::from(result)).await
    }

    async fn work(mut self, order: Order, ticket: String) -> Result<Outcome, Error> {
        let name = format!("{RUNS}{}", order.run());
        let log = self.temporal.log(&name).await?;
        let order = if log.writers.contains(&ticket) { order.resumed() } else { order };
        let pen = Pen::new(self.temporal.clone(), name, log, ticket);
        let handed_over = async {
            // The sender goes only with the worker.
            let _ = self.stopping.wait_for(|is_stopping| *is_stopping).await;
            if let Some(sent) = pen.close() {
                tokio::time::sleep_until(sent + GRACE).await;
            }
        };
        let result = tokio::select! {
            biased;
            () = handed_over => Err(io::Error::other("the worker is stopping").into()),
            result = order.carry_out(&self.agent, Journal::new(pen.clone()), |model| self.batcher.stand_in(model)) => result,
        };
        pen.flush().await?;
        result
    }
}
