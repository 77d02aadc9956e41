//! A benchmark: one map-reduce on one worker, and then on four. It fails unless four are 3 times as fast.
//!
//! The model is a script that takes 500 ms, and each worker is a process that puts 8 requests to it at once. The server
//! is `$BACTRIAN_TEMPORAL`, or else `temporal`. With `--tiny` it only checks the answers.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use bactrian::model::{self, Model, Reply, Request, Usage};
use bactrian::{Agent, Limits, async_trait};
use bactrian_temporal::{Keys, QuarantineWorker, Settings, Temporal};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const DOCUMENTS: usize = 960;
const PLAN: &str = "print(sum([extract('How many?', f'Document {number}', int) for number in range(COUNT)]))";
const KEY_VARIABLE: &str = "BACTRIAN_TEMPORAL_KEY";

struct Slow;

#[async_trait]
impl Model for Slow {
    fn name(&self) -> &str {
        "slow"
    }

    async fn complete(&self, _: &Request) -> std::result::Result<Reply, model::Error> {
        tokio::time::sleep(Duration::from_millis(500)).await;
        Ok(Reply::new(r#"{"value": 1}"#, Usage::default()))
    }
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => match compare(DOCUMENTS).await? {
            3.0.. => Ok(()),
            _ => Err("four workers are less than 3 times as fast as one".into()),
        },
        [word] if word == "--tiny" => compare(32).await.map(drop),
        [word, address, queue] if word == "--work" => work(&settings(address, queue)).await,
        _ => Err("the only option is --tiny".into()),
    }
}

fn settings(address: &str, queue: &str) -> Settings {
    let mut settings = Settings::new(address);
    (settings.task_queue, settings.batches, settings.batch_size) = (queue.into(), 1, 8);
    settings
}

fn agent(temporal: &Temporal) -> Result<Agent> {
    let mut limits = Limits::default();
    limits.concurrency = 96;
    Ok(Agent::builder().quarantine(Slow).limits(limits).remote(temporal.clone()).build()?)
}

async fn work(settings: &Settings) -> Result<()> {
    let keys = Keys::from_env(KEY_VARIABLE)?;
    let temporal = Temporal::connect(settings, keys.clone()).await?;
    let (agent, quarantine) = (agent(&temporal)?, QuarantineWorker::connect(settings, keys).await?);
    tokio::try_join!(temporal.serve(agent, std::future::pending()), quarantine.serve(Slow, std::future::pending()))?;
    Ok(())
}

async fn compare(documents: usize) -> Result<f64> {
    let (folder, address) = (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?);
    let server = Command::new(std::env::var_os("BACTRIAN_TEMPORAL").unwrap_or("temporal".into()))
        .args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", &address.port().to_string()])
        .arg("--db-filename")
        .arg(folder.path().join("temporal.db"))
        .env("TEMPORAL_VERSION_CHECK_DISABLED", "1")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let mut server = Process(server.map_err(|error| format!("cannot start `temporal`: {error}"))?);
    while TcpStream::connect(address).is_err() && server.0.try_wait()?.is_none() {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let (address, key) = (address.to_string(), hex::encode(rand::random::<[u8; 32]>()));
    let ratio = time(&address, &key, 1, documents).await? / time(&address, &key, 4, documents).await?;
    println!("Four workers are {ratio:.2} times as fast as one.");
    Ok(ratio)
}

/// The seconds from sending the run to having its answer.
async fn time(address: &str, key: &str, workers: usize, documents: usize) -> Result<f64> {
    let (queue, mut command) = (format!("workers-{workers}"), Command::new(std::env::current_exe()?));
    let agent = agent(&Temporal::connect(&settings(address, &queue), Keys::parse(key)?).await?)?;
    command.args(["--work", address, &queue]).env(KEY_VARIABLE, key);
    let _workers = (0..workers).map(|_| command.spawn().map(Process)).collect::<std::io::Result<Vec<_>>>()?;
    let run = async |count: usize| -> Result<f64> {
        let start = Instant::now();
        let outcome = agent.execute(&agent.load(&PLAN.replace("COUNT", &count.to_string()))?).await?;
        if outcome.to_string() != count.to_string() {
            return Err(format!("the answer should be {count}: {outcome}").into());
        }
        Ok(start.elapsed().as_secs_f64())
    };
    // The workers start meanwhile.
    run(1).await?;
    let seconds = run(documents).await?;
    println!("{documents} documents, workers: {workers}, {seconds:.1} s");
    Ok(seconds)
}
