//! The protocol's requests, and the sessions that they are for.
//!
//! A handler that waited would hold up every later message, the editor's answers too. So each gives its work to a task.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, CancelNotification, CloseSessionRequest, CloseSessionResponse, Implementation,
    InitializeRequest, InitializeResponse, ListSessionsRequest, ListSessionsResponse, LoadSessionRequest,
    LoadSessionResponse, McpCapabilities, McpServer, NewSessionRequest, NewSessionResponse, PromptCapabilities,
    PromptRequest, PromptResponse, SessionCapabilities, SessionCloseCapabilities, SessionId, SessionInfo,
    SessionListCapabilities,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{
    Agent, Client, ErrorCode, JsonRpcResponse, Lines, on_receive_notification, on_receive_request,
};
use bactrian::{Cancel, inert};
use bactrian_config::Error;
use futures::future::join_all;
use futures::{SinkExt, TryStreamExt};
use tokio_util::codec::{FramedRead, FramedWrite, LinesCodec};

use crate::command::Command;
use crate::editor::Editor;
use crate::session::Session;
use crate::session_id;
use crate::workspace::{FindConfig, Setup};

/// The largest message from the editor.
const MOST_BYTES: usize = 128 << 20;
const MOST_SESSIONS: usize = 500;
const TITLE_CHARACTERS: usize = 80;

struct Server {
    find_config: FindConfig,
    editor_reads_files: AtomicBool,
    sessions: Mutex<HashMap<SessionId, OpenSession>>,
}

struct OpenSession {
    session: Arc<tokio::sync::Mutex<Session>>,
    /// Stops its latest prompt, for as long as that is being worked on.
    cancel: Weak<Cancel>,
}

/// Serves the editor on standard input and output, until it has gone or `stop` ends. Requests that are at work are then cancelled.
pub async fn serve(find_config: FindConfig, stop: impl Future<Output = ()>) -> io::Result<()> {
    let server = Arc::new(Server { find_config, editor_reads_files: false.into(), sessions: Mutex::default() });
    let incoming = FramedRead::new(tokio::io::stdin(), LinesCodec::new_with_max_length(MOST_BYTES));
    let outgoing =
        SinkExt::<String>::sink_map_err(FramedWrite::new(tokio::io::stdout(), LinesCodec::new()), io::Error::other);
    let connection = (Agent.v1().name("bactrian"))
        .on_receive_request(
            async |request: InitializeRequest, responder, _| responder.respond(server.initialize(&request)),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: NewSessionRequest, responder, connection| {
                tokio::spawn(server.clone().new_session(request, responder, connection));
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: LoadSessionRequest, responder, connection| {
                let loading = server.clone().load_session(request, connection);
                tokio::spawn(async move { respond(responder, loading.await) });
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: ListSessionsRequest, responder, _| {
                let listing = server.clone().list_sessions(request);
                tokio::spawn(async move { respond(responder, listing.await) });
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: CloseSessionRequest, responder, _| {
                let open = server.sessions().remove(&request.session_id);
                tokio::spawn(async move {
                    join_all(open.map(OpenSession::close)).await;
                    respond(responder, Ok(CloseSessionResponse::new()));
                });
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: PromptRequest, responder, _| {
                server.prompt(request, responder);
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async |notification: CancelNotification, _| {
                server.sessions().get(&notification.session_id).into_iter().for_each(OpenSession::cancel);
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_to(Lines::new(outgoing, incoming.map_err(io::Error::other)));
    let result = tokio::select! {
        result = connection => result.map_err(io::Error::other),
        () = stop => Ok(()),
    };
    let sessions = std::mem::take(&mut *server.sessions());
    join_all(sessions.into_values().map(OpenSession::close)).await;
    result
}

impl Server {
    fn initialize(&self, request: &InitializeRequest) -> InitializeResponse {
        self.editor_reads_files.store(request.client_capabilities.fs.read_text_file, Ordering::Relaxed);
        let sessions =
            SessionCapabilities::new().list(SessionListCapabilities::new()).close(SessionCloseCapabilities::new());
        let capabilities = AgentCapabilities::new()
            .load_session(true)
            .prompt_capabilities(PromptCapabilities::new().embedded_context(true).image(true))
            .mcp_capabilities(McpCapabilities::new().http(true))
            .session_capabilities(sessions);
        let info = Implementation::new("bactrian", env!("CARGO_PKG_VERSION")).title("Bactrian");
        InitializeResponse::new(ProtocolVersion::V1).agent_capabilities(capabilities).agent_info(info)
    }

    async fn new_session(
        self: Arc<Self>,
        request: NewSessionRequest,
        responder: Responder<NewSessionResponse>,
        connection: ConnectionTo<Client>,
    ) {
        let opening = async {
            let folder = real_folder(&request.cwd)?;
            let editor = self.editor(connection, session_id::new(&folder).into());
            let session = self.open(&editor, folder, request.mcp_servers).await?;
            self.keep(&editor, session).await;
            Ok(editor)
        };
        match opening.await {
            Ok(editor) => {
                // The editor drops an update for a session whose id it does not have yet.
                respond(responder, Ok(NewSessionResponse::new(editor.session.clone())));
                editor.send(Command::list());
            }
            Err(error) => respond(responder, Err(error)),
        }
    }

    async fn load_session(
        self: Arc<Self>,
        request: LoadSessionRequest,
        connection: ConnectionTo<Client>,
    ) -> Result<LoadSessionResponse, Error> {
        let folder = real_folder(&request.cwd)?;
        if !session_id::is_of(&request.session_id.0, &folder) {
            return Err(Error::invalid(format!("{} has no session with that id", folder.display()))
                .help("Load it in the folder that it began in, or start a new one."));
        }
        let editor = self.editor(connection, request.session_id);
        let before = self.sessions().remove(&editor.session);
        join_all(before.map(OpenSession::close)).await;
        let mut session = self.open(&editor, folder, request.mcp_servers).await?;
        session.replay().await?;
        self.keep(&editor, session).await;
        editor.send(Command::list());
        Ok(LoadSessionResponse::new())
    }

    /// The sessions of one folder that have had a prompt, the latest first.
    async fn list_sessions(self: Arc<Self>, request: ListSessionsRequest) -> Result<ListSessionsResponse, Error> {
        let cwd = request.cwd.map_or_else(std::env::current_dir, Ok).map_err(Error::failed)?;
        let folder = real_folder(&cwd)?;
        let project = Setup::new(self.find_config.clone(), folder.clone()).project(Default::default())?;
        let journal = project.journal().await?;
        let mut runs = tokio::task::spawn_blocking(move || journal.runs()).await.map_err(Error::failed)??;
        runs.retain(|run| session_id::is_of(&run.name, &folder));
        runs.sort_by_key(|run| std::cmp::Reverse(run.last));
        let sessions = runs.into_iter().map(|run| {
            let words = run.request.as_ref().and_then(|request| request.as_ref().lines().next());
            let title = words.map(|words| words.chars().take(TITLE_CHARACTERS).collect::<String>());
            SessionInfo::new(run.name, &cwd).title(title).updated_at(run.last.to_string())
        });
        Ok(ListSessionsResponse::new(sessions.collect()))
    }

    /// The prompt can be cancelled as soon as this returns.
    fn prompt(&self, request: PromptRequest, responder: Responder<PromptResponse>) {
        let mut sessions = self.sessions();
        let Some(open) = sessions.get_mut(&request.session_id) else {
            return respond(responder, Err(Error::invalid("that session is not open; load it, or start a new one")));
        };
        // An answer that was typed ahead would be to a question that the user has not seen.
        if open.cancel.upgrade().is_some_and(|cancel| !cancel.is_cancelled()) {
            return respond(responder, Err(Error::invalid("the session is at work; wait for it, or cancel")));
        }
        let (session, cancel) = (open.session.clone(), Arc::new(Cancel::new()));
        open.cancel = Arc::downgrade(&cancel);
        let withdrawal = responder.cancellation();
        tokio::spawn(async move {
            let withdrawn = async {
                withdrawal.cancelled().await;
                cancel.cancel();
                std::future::pending().await
            };
            let mut session = session.lock().await;
            let result = tokio::select! {
                result = Box::pin(session.prompt(request.prompt, &cancel)) => result,
                never = withdrawn => never,
            };
            drop(cancel);
            respond(responder, result.map(PromptResponse::new));
        });
    }

    fn editor(&self, connection: ConnectionTo<Client>, session: SessionId) -> Editor {
        Editor { connection, session, reads_files: self.editor_reads_files.load(Ordering::Relaxed) }
    }

    async fn open(&self, editor: &Editor, folder: PathBuf, servers: Vec<McpServer>) -> Result<Session, Error> {
        if self.sessions().len() >= MOST_SESSIONS {
            return Err(Error::invalid(format!("{MOST_SESSIONS} sessions are open; close one, or restart the agent")));
        }
        Session::open(editor.clone(), Setup::new(self.find_config.clone(), folder), servers).await
    }

    async fn keep(&self, editor: &Editor, session: Session) {
        let open = OpenSession { session: Arc::new(session.into()), cancel: Weak::new() };
        let other = self.sessions().insert(editor.session.clone(), open);
        join_all(other.map(OpenSession::close)).await;
    }

    fn sessions(&self) -> MutexGuard<'_, HashMap<SessionId, OpenSession>> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl OpenSession {
    fn cancel(&self) {
        if let Some(cancel) = self.cancel.upgrade() {
            cancel.cancel();
        }
    }

    /// Waits for its prompt to stop, and stops its servers.
    async fn close(self) {
        self.cancel();
        self.session.lock().await.close().await;
    }
}

fn real_folder(cwd: &Path) -> Result<PathBuf, Error> {
    match cwd.canonicalize() {
        Ok(folder) if cwd.is_absolute() && folder.is_dir() => Ok(folder),
        _ => Err(Error::invalid(format!("`cwd` must be the absolute path of a folder, and {} is none", cwd.display()))),
    }
}

fn respond<T: JsonRpcResponse>(responder: Responder<T>, result: Result<T, Error>) {
    let result = result.map_err(|error| {
        let code = if error.is_invalid { ErrorCode::INVALID_PARAMS } else { ErrorCode::INTERNAL_ERROR };
        agent_client_protocol::Error::new(code, inert(&error.to_string()))
    });
    // This fails only if the editor has gone.
    let _ = responder.respond_with_result(result);
}
