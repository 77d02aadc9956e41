//! The thread that owns the loaded model and runs one job at a time.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use bactrian_model::Error;
use tokio::sync::oneshot;

use crate::cache::ModelSource;
use crate::caller::Caller;
use crate::decode::Decoder;

type ThreadJob = Box<dyn FnOnce(&ModelSource, &mut Option<Decoder>) + Send>;

/// The thread starts with the first job, and ends, freeing the model, when this is dropped.
pub(crate) struct ModelThread {
    source: ModelSource,
    queue: Mutex<Option<mpsc::Sender<ThreadJob>>>,
}

impl ModelThread {
    pub(crate) fn new(source: ModelSource) -> Self {
        Self { source, queue: Mutex::new(None) }
    }

    pub(crate) fn source(&self) -> &ModelSource {
        &self.source
    }

    /// Runs `work` in its turn, after loading the model if need be. A load that failed is tried again by the next job.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Decoder, &Caller) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let presence = Arc::new(());
        let caller = Caller::new(&presence);
        let (answer, answered) = oneshot::channel();
        self.enqueue(Box::new(move |source, loaded| {
            let outcome = caller.still_waits().and_then(|()| match loaded {
                Some(decoder) => work(decoder, &caller),
                None => work(loaded.insert(source.load(&caller)?), &caller),
            });
            answer.send(outcome).ok();
        }))?;
        answered.await.map_err(|_| crashed())?
    }

    fn enqueue(&self, job: ThreadJob) -> Result<(), Error> {
        let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let sender = queue.take().map_or_else(|| self.spawn(), Ok)?;
        sender.send(job).map_err(|_| crashed())?;
        *queue = Some(sender);
        Ok(())
    }

    fn spawn(&self) -> Result<mpsc::Sender<ThreadJob>, Error> {
        let (sender, jobs) = mpsc::channel::<ThreadJob>();
        let source = self.source.clone();
        std::thread::Builder::new()
            .name("bactrian-local".into())
            .spawn(move || {
                let mut loaded = None;
                jobs.into_iter().for_each(|job| job(&source, &mut loaded));
            })
            .map_err(|error| Error::Unavailable(format!("cannot start a thread for the embedded model: {error}")))?;
        Ok(sender)
    }
}

fn crashed() -> Error {
    Error::Unavailable("the embedded model's thread crashed, which is a bug; please report it".into())
}
