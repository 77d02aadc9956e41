//! What the two kinds of worker share.

use std::io;
use std::time::Duration;

use bactrian::Error;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions, WorkflowRegistrationError};
use tokio::sync::oneshot;

use crate::Settings;
use crate::background::on_thread;
use crate::server::TemporalServer;

/// How many heartbeats fit into `worker_timeout`.
const BEATS: u32 = 5;
const WORKFLOW_TASKS: usize = 100;

/// Left to itself, the SDK reads the whole program to name the build.
pub(crate) fn build() -> WorkerDeploymentOptions {
    WorkerDeploymentOptions::from_build_id(concat!("bactrian-", env!("CARGO_PKG_VERSION")).into())
}

/// Serves a queue with at most `slots` activities at once. Once `stop` comes, it takes no more and waits for those.
pub(crate) async fn serve(
    server: &TemporalServer,
    settings: &Settings,
    slots: usize,
    options: impl FnOnce() -> Result<WorkerOptions, WorkflowRegistrationError> + Send + 'static,
    stop: impl Future<Output = ()>,
) -> Result<(), Error> {
    let (client, beat, (stopper, stopped)) =
        (server.client.clone(), settings.worker_timeout / BEATS, oneshot::channel());
    let work = on_thread(async move || -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let mut options = options()?;
        options.max_heartbeat_throttle_interval = beat;
        // A cached workflow would wait for its own worker, dead or not, and these replay in no time.
        options.max_cached_workflows = 0;
        options.tuner = TunerHolder::builder()
            .activity_task_slot_supplier(FixedSizeSlotSupplier::new(slots))
            .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_TASKS))
            .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
            .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
            .build()
            .into();
        let runtime = Runtime::from_current_tokio(Default::default())?;
        let mut worker = Worker::new(&runtime, client, options)?;
        let shut_down = worker.shutdown_handle();
        tokio::spawn(async move {
            // This comes too when the caller drops its future.
            let _: Result<(), _> = stopped.await;
            shut_down();
        });
        Ok(worker.run().await?)
    });
    tokio::pin!(work);
    let result = tokio::select! {
        result = &mut work => result,
        () = stop => {
            drop(stopper);
            work.await
        }
    };
    let result = result?.unwrap_or_else(|| Err("it panicked".into()));
    result.map_err(|error| {
        let causes = std::iter::successors(Some(&*error as &dyn std::error::Error), |error| error.source());
        Error::Remote(causes.fold("the worker stopped".into(), |text, cause| format!("{text}: {cause}")))
    })
}

/// Does an activity's work for as long as Temporal wants it. An error's text goes into the history as it is, and the
/// activity is tried again.
pub(crate) async fn with_heartbeats<T>(
    context: &ActivityContext,
    work: impl Future<Output = io::Result<T>>,
) -> Result<T, ActivityError> {
    let beat = context.info().heartbeat_timeout.map_or(Duration::from_secs(1), |timeout| timeout / BEATS);
    tokio::pin!(work);
    loop {
        tokio::select! {
            result = &mut work => return Ok(result.inspect_err(|error| tracing::warn!(%error, "an attempt failed"))?),
            () = context.cancelled() => return Err(ActivityError::cancelled()),
            () = tokio::time::sleep(beat) => context.record_heartbeat(()).await?,
        }
    }
}
