//! A running server: the handshake, the list of its tools, and the end.

use std::{collections::HashSet, sync::Arc, time::Duration};

use rmcp::{
    RoleClient, ServiceError,
    model::{PaginatedRequestParams, ProtocolVersion},
    service::{ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::async_rw::AsyncRwTransport,
};
use serde::Serialize;
use tokio::{
    sync::{Mutex, RwLock},
    time::timeout,
};

use crate::{
    Error,
    call::Failure,
    client::Client,
    config::{Limits, Server},
    consent::Agreed,
    elicit::User,
    error::with_causes,
    http,
    launch::{Launch, Program, Remote},
    offer::Offer,
    process::Process,
    text::remark,
};

/// For the handshake and the list of tools together. `npx` and `uvx` may download the server first.
const START_TIMEOUT: Duration = Duration::from_secs(120);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_PAGES: usize = 1000;
const MAX_TOOLS: usize = 2000;
const MAX_TOOL_NAME: usize = 256;

pub(crate) type Service = RunningService<RoleClient, Client>;

pub(crate) struct Connection {
    /// Calls share it, and closing takes it alone.
    pub service: RwLock<Service>,
    pub limits: Limits,
    process: Mutex<Option<Process>>,
    keeps_time: bool,
}

/// What a server says that it has, less what the operator excluded.
pub(crate) struct Listing {
    pub offer: Offer,
    pub tools: Vec<rmcp::model::Tool>,
}

impl Connection {
    pub async fn open(agreed: Agreed<'_>, user: Option<Arc<User>>) -> Result<(Self, Listing), Error> {
        let server = agreed.server();
        let open = async {
            let client = Client::new(&server.name, user.clone());
            let (service, process) = match &server.launch {
                Launch::Program(program) => run(server, program, client).await?,
                Launch::Remote(remote) => (reach(server, remote, client).await?, None),
            };
            // A cached list would hide a change, and a cached resource would be stale.
            service.set_response_cache_config(ClientCacheConfig::disabled()).await;
            let listing = match list(server, &service).await {
                Ok(listing) => listing,
                Err(problem) => return Err(give_up(server, process, &problem).await),
            };
            let (service, process) = (RwLock::new(service), Mutex::new(process));
            Ok((Self { service, process, limits: server.limits, keeps_time: user.is_some() }, listing))
        };
        let late = |_| server.would_not_start(format!("it gave no list of tools in {} s", START_TIMEOUT.as_secs()));
        timeout(START_TIMEOUT, open).await.map_err(late)?
    }

    /// Whether calls are timed here, and not by the agent.
    pub fn keeps_time(&self) -> bool {
        self.keeps_time
    }

    pub async fn close(&self) {
        let hang_up = async {
            self.service.read().await.cancellation_token().cancel();
            self.service.write().await.close().await
        };
        if !matches!(timeout(CLOSE_TIMEOUT, hang_up).await, Ok(Ok(_))) {
            tracing::debug!("a server's connection did not close in good order");
        }
        if let Some(process) = self.process.lock().await.take() {
            process.stop().await;
        }
    }
}

fn newest_first() -> ClientLifecycleMode {
    ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
    }
}

async fn run(server: &Server, program: &Program, client: Client) -> Result<(Service, Option<Process>), Error> {
    let mut lifecycle = newest_first();
    loop {
        let (process, stdout, stdin) = Process::start(server, program).await?;
        let transport = AsyncRwTransport::new_client(stdout, stdin).with_max_line_length(server.limits.bytes);
        let problem = match client.clone().serve_with_lifecycle(transport, lifecycle.clone()).await {
            Ok(service) => return Ok((service, Some(process))),
            // Some older servers exit or stop reading when their first request is not `initialize`.
            Err(_) if lifecycle != ClientLifecycleMode::Initialize => {
                lifecycle = ClientLifecycleMode::Initialize;
                process.stop().await;
                continue;
            }
            Err(ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. }) => {
                "it ended before it answered".to_owned()
            }
            Err(error) => remark(&with_causes(&error)),
        };
        return Err(give_up(server, Some(process), &problem).await);
    }
}

async fn reach(server: &Server, remote: &Remote, client: Client) -> Result<Service, Error> {
    let service = match client.clone().serve_with_lifecycle(http::transport(server, remote)?, newest_first()).await {
        // It knows of discovery, but speaks only versions that begin with `initialize`.
        Err(ClientInitializeError::NoCompatibleProtocolVersion { .. }) => {
            client.serve_with_lifecycle(http::transport(server, remote)?, ClientLifecycleMode::Initialize).await
        }
        outcome => outcome,
    };
    service.map_err(|error| server.would_not_start(http::explain(&error)))
}

async fn give_up(server: &Server, process: Option<Process>, problem: &str) -> Error {
    match process {
        Some(process) => server.would_not_start(format!("{problem}. {}", process.stop().await)),
        None => server.would_not_start(problem),
    }
}

async fn list(server: &Server, service: &Service) -> Result<Listing, String> {
    let capabilities = service.peer_info().map(|info| info.capabilities.clone()).unwrap_or_default();
    let page = |params| async { service.list_tools(params).await.map(|page| (page.tools, page.next_cursor)) };
    let mut tools = match all_pages(server.limits, page).await {
        Ok(tools) => tools,
        // Some servers have tools and do not declare them, so all are asked.
        Err(Failure::Failed(_)) if capabilities.tools.is_none() => Vec::new(),
        Err(failure) => return Err(format!("its tools could not be listed: {}", remark(failure.text()))),
    };
    tools.retain(|tool| !server.exclude.contains(&*tool.name));
    if tools.len() > MAX_TOOLS || tools.iter().any(|tool| tool.name.len() > MAX_TOOL_NAME) {
        return Err(format!("it has more than {MAX_TOOLS} tools, or one with a name of over {MAX_TOOL_NAME} bytes"));
    }
    let offer = Offer::new(&tools, capabilities.resources.is_some())?;
    Ok(Listing { offer, tools })
}

/// Follows a list's cursors. All the pages together get the room of one result.
pub(crate) async fn all_pages<T: Serialize, F>(
    limits: Limits,
    page: impl Fn(Option<PaginatedRequestParams>) -> F,
) -> Result<Vec<T>, Failure>
where
    F: Future<Output = Result<(Vec<T>, Option<String>), ServiceError>>,
{
    let (mut items, mut seen, mut bytes, mut params) = (Vec::new(), HashSet::new(), 0, None);
    for _ in 0..MAX_PAGES {
        let (more, cursor) = page(params).await?;
        bytes += serde_json::to_vec(&(&more, &cursor)).map_or(0, |json| json.len());
        if bytes > limits.bytes {
            return Err(Failure::too_large(limits.bytes));
        }
        items.extend(more);
        let Some(cursor) = cursor else { return Ok(items) };
        if !seen.insert(cursor.clone()) {
            return Err(Failure::Failed("the list never ends, because its cursor repeats".into()));
        }
        params = Some(PaginatedRequestParams::default().with_cursor(Some(cursor)));
    }
    Err(Failure::Failed(format!("the list has more than {MAX_PAGES} pages")))
}
