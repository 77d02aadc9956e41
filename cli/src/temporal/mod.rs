//! Runs on Temporal. In a build without that feature, `absent.rs` takes this module's place.

mod table;

use std::time::Duration;

use bactrian::{Agent, AgentBuilder, Journal, visible};
use bactrian_temporal::{QuarantineWorker, Settings, Temporal};
use tokio::time::timeout;

use self::table::Section;
pub use self::table::Table;
use crate::commands::Share;
use crate::config::Config;
use crate::consent::Consented;
use crate::failure::Failure;
use crate::output;
use crate::session::Session;

const CHECK_SERVERS: Duration = Duration::from_millis(250);

/// This build can carry out the runs of any config.
pub fn check_build(_: &Config) -> Result<(), Failure> {
    Ok(())
}

pub async fn journal(project: &Consented) -> Result<Journal, Failure> {
    let section = Section::of(project)?;
    Ok(Temporal::connect(&section.settings()?, section.keys()?).await?.journal())
}

/// The start of an agent whose runs go to the workers.
pub async fn client(project: &Consented) -> Result<(AgentBuilder, Remote), Failure> {
    let section = Section::of(project)?;
    let settings = section.settings()?;
    let temporal = Temporal::connect(&settings, section.keys()?).await?;
    let quarantine = project.config.has_quarantine().then(|| settings.quarantine_queue());
    for queue in [settings.task_queue.clone()].into_iter().chain(quarantine) {
        if !temporal.is_served(&queue).await? {
            let queue = visible(&queue);
            output::remark(format_args!(
                "Note: no worker has served the queue `{queue}` lately, and its work waits for one. Start `bactrian worker`."
            ));
            break;
        }
    }
    Ok((Agent::builder().remote(temporal), Remote(settings)))
}

/// The server that a command's runs go to.
pub struct Remote(Settings);

impl Remote {
    pub fn how_to_stop(&self, run: &str) -> String {
        let (Settings { address, namespace, .. }, id) = (&self.0, Temporal::workflow_id(run));
        let flags = shlex::try_join(["--address", address, "--namespace", namespace, "--workflow-id", &id]);
        let flags = visible(&flags.unwrap_or_default());
        format!("The run goes on, or waits for a worker. To stop it: temporal workflow cancel {flags}\n")
    }
}

/// Serves the queues until a signal comes.
pub async fn work(session: &mut Session, only: Option<Share>) -> Result<(), Failure> {
    let (project, interrupt) = (session.project()?, session.interrupt.clone());
    let section = Section::of(&project)?;
    let mut settings = section.settings()?;
    let keys = section.quarantine_keys()?;
    settings.quarantine_keys = Some(keys.clone());

    let prepare = async {
        let (mut quarantine, mut runs) = (None, None);
        if only.map_or(project.config.has_quarantine(), |only| only == Share::Quarantine) {
            let model = project.models.quarantine()?;
            quarantine = Some((QuarantineWorker::connect(&settings, keys).await?, model));
        }
        if only != Some(Share::Quarantine) {
            let temporal = Temporal::connect(&settings, section.keys()?).await?;
            project.models.need_all_but_quarantine()?;
            // No terminal is given to the servers: whoever watches a worker is not the run's user.
            let tools = session.start(&project, project.host()?).await?;
            runs = Some((project.build(Agent::builder().tools(tools).remote(temporal.clone()))?, temporal));
        }
        Ok::<_, Failure>((quarantine, runs))
    };
    let (quarantine, runs) = tokio::select! {
        prepared = prepare => prepared?,
        () = interrupt.wait() => return Ok(()),
    };
    // Such a worker would fail every run that it took, so it leaves them to others, and to whatever restarts it.
    let has_lost_a_server = async || match &session.host {
        Some(host) => host.has_lost_a_server().await,
        None => false,
    };
    let stop = async || {
        while !has_lost_a_server().await && timeout(CHECK_SERVERS, interrupt.wait()).await.is_err() {}
    };
    let serve_runs = async {
        let Some((agent, temporal)) = runs else { return Ok(()) };
        output::remark(format_args!("Serving runs, on the queue `{}`.", visible(&settings.task_queue)));
        temporal.serve(agent, stop()).await
    };
    let serve_quarantine = async {
        let Some((worker, model)) = quarantine else { return Ok(()) };
        output::remark(format_args!(
            "Serving the quarantine, on the queue `{}`.",
            visible(&settings.quarantine_queue())
        ));
        worker.serve(model, stop()).await
    };
    tokio::try_join!(serve_runs, serve_quarantine)?;
    if interrupt.has_come() {
        return Ok(());
    }
    Err(Failure::failed("one of the worker's MCP servers has stopped").help("Start the worker again."))
}
