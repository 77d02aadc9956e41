//! The worker that carries runs out. An attempt that follows a lost one resumes the run from its journal, so an
//! effect that was sent and has no result becomes a question.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bactrian::remote::{Order, Receipt};
use bactrian::{Agent, Error, Journal, Outcome};
use temporalio_macros::{activities, workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{WorkerOptions, WorkflowContext, WorkflowResult};
use tokio::sync::watch;

use crate::background::on_thread;
use crate::batch::Batcher;
use crate::buffered_journal::BufferedJournal;
use crate::job::{JobReply, WorkflowJob, offer};
use crate::storage::RUNS;
use crate::{Temporal, worker};

/// How long a worker that is stopping gives an effect to return. Orchestrators commonly kill after 30 seconds.
const GRACE: Duration = Duration::from_secs(25);
const MISFIT: &str = "their tools or policies differ from those it was ordered under; give every machine the same \
                      config, policies and lock file, and restart the workers";

#[derive(Clone)]
pub(crate) struct RunActivity {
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
        let activity = RunActivity { temporal: self.clone(), agent, batcher: Batcher::start(self)?, stopping };
        let queue = settings.task_queue.clone();
        let options = move || {
            let options = WorkerOptions::new(queue).deployment_options(worker::build());
            Ok(options.register_workflow::<RunWorkflow>()?.register_activities(activity).build())
        };
        let stop = async {
            stop.await;
            stopper.send_replace(true);
        };
        worker::serve(&self.client.server, settings, settings.runs, options, stop).await
    }
}

/// Takes a run to its end or its next pause.
#[workflow]
#[derive(Default)]
pub(crate) struct RunWorkflow;

#[workflow_methods]
impl RunWorkflow {
    #[run(name = "bactrian-run")]
    pub(crate) async fn run(context: &mut WorkflowContext<Self>, job: WorkflowJob) -> WorkflowResult<JobReply> {
        offer(context, || RunActivity::drive, job).await
    }
}

#[activities]
impl RunActivity {
    #[activity(name = "bactrian-drive")]
    pub(crate) async fn drive(
        self: Arc<Self>,
        context: ActivityContext,
        job: WorkflowJob,
    ) -> Result<JobReply, ActivityError> {
        worker::with_heartbeats(&context, self.attempt(job)).await
    }
}

impl RunActivity {
    async fn attempt(&self, job: WorkflowJob) -> io::Result<JobReply> {
        let client = &self.temporal.client;
        let order = match job.open::<Order>(client).await? {
            Ok(order) if order.fits(&self.agent) => order,
            Ok(_) => return Ok(JobReply::refuse(MISFIT.into())),
            Err(reason) => return Ok(JobReply::refuse(reason)),
        };
        let (activity, job_id) = (self.clone(), job.id.clone());
        let result = match on_thread(move || activity.work(order, job_id)).await? {
            // Another attempt may do better, unless the stored data is at fault.
            Some(Err(Error::Journal(error))) if error.kind() != io::ErrorKind::InvalidData => return Err(error),
            Some(result) => result,
            None => Err(Error::Remote("the run panicked on its worker, whose standard error says why".into())),
        };
        job.reply(client, &Receipt::from(result)).await
    }

    async fn work(mut self, order: Order, job_id: String) -> Result<Outcome, Error> {
        let name = format!("{RUNS}{}", order.run());
        let log = self.temporal.log(&name).await?;
        let order = if log.writers.contains(&job_id) { order.resumed() } else { order };
        let journal = BufferedJournal::new(self.temporal.clone(), name, log, job_id);
        let handed_over = async {
            // The sender goes only with the worker.
            let _ = self.stopping.wait_for(|is_stopping| *is_stopping).await;
            if let Some(sent) = journal.close() {
                tokio::time::sleep_until(sent + GRACE).await;
            }
        };
        let work = order.carry_out(&self.agent, Journal::new(journal.clone()), |model| self.batcher.in_place_of(model));
        let result = tokio::select! {
            biased;
            () = handed_over => Err(io::Error::other("the worker is stopping").into()),
            result = work => result,
        };
        journal.flush().await?;
        result
    }
}
