//! Tools, and the one way to invoke them.

use std::fmt::Display;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use bactrian_policy::{Contract, Output, Permit, ToolSpec};
use jiff::Timestamp;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

use crate::digest::call_id;

/// Something that a plan can call.
#[derive(Clone)]
pub struct Tool {
    pub(crate) spec: ToolSpec,
    pub(crate) handler: Arc<dyn Handler>,
    pub(crate) folder: PathBuf,
    pub(crate) keeps_own_time: bool,
    pub(crate) max_result_tokens: Option<u64>,
    pub(crate) is_hidden: bool,
}

impl Tool {
    /// A tool made of an async function. The schemas of its arguments and its result come from their types.
    ///
    /// `A` is a struct with named fields, or `()` for no arguments. Until the tool has a [`Contract`], every call
    /// asks the user.
    pub fn new<A, R, F, Fut>(name: impl Into<String>, description: impl Into<String>, function: F) -> Self
    where
        A: JsonSchema + DeserializeOwned + 'static,
        R: JsonSchema + Serialize,
        F: Fn(A) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<R, ToolError>> + Send,
    {
        Self::with_context(name, description, move |arguments, _| function(arguments))
    }

    /// Like [`new`](Self::new), for a function that is also told the call's run, user and key.
    pub fn with_context<A, R, F, Fut>(name: impl Into<String>, description: impl Into<String>, function: F) -> Self
    where
        A: JsonSchema + DeserializeOwned + 'static,
        R: JsonSchema + Serialize,
        F: Fn(A, CallContext) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<R, ToolError>> + Send,
    {
        let settings = SchemaSettings::draft2020_12();
        let arguments = settings.clone().for_deserialize().into_generator().into_root_schema_for::<A>().to_value();
        let returns = settings.for_serialize().into_generator().into_root_schema_for::<R>().to_value();
        let is_unit = arguments.get("type").is_some_and(|kind| kind == "null");
        let arguments = if is_unit { serde_json::json!({ "type": "object", "properties": {} }) } else { arguments };
        let spec = ToolSpec::new(name.into(), description.into(), arguments).returns(returns);
        Self::from_spec(spec, Typed { function, is_unit, arguments: PhantomData })
    }

    /// A tool whose schemas are known only at run time, as an adapter's are.
    pub fn from_spec(spec: ToolSpec, handler: impl Handler + 'static) -> Self {
        Self {
            spec,
            handler: Arc::new(handler),
            folder: PathBuf::from("."),
            keeps_own_time: false,
            max_result_tokens: None,
            is_hidden: false,
        }
    }

    /// Says what the tool does, who sees its calls, and who wrote its results.
    #[must_use]
    pub fn contract(mut self, contract: Contract) -> Self {
        self.spec = self.spec.contract(contract);
        self
    }

    /// Sets where the relative paths among its arguments start. The default is the current folder.
    #[must_use]
    pub fn relative_to(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = folder.into();
        self
    }

    /// Sets the most tokens in one of its results, in place of [`Limits::result_tokens`](crate::Limits::result_tokens).
    #[must_use]
    pub fn max_result_tokens(mut self, limit: u64) -> Self {
        self.max_result_tokens = Some(limit);
        self
    }

    /// Exempts the tool from `tool_timeout`. It is for a handler that has a time-out of its own.
    #[must_use]
    pub fn without_timeout(mut self) -> Self {
        self.keeps_own_time = true;
        self
    }

    /// Keeps its name, description and schemas from the planner, as for a tool that the user has yet to review. Saved
    /// plans, policies and grants can still name it.
    #[must_use]
    pub fn hidden_from_planner(mut self) -> Self {
        self.is_hidden = true;
        self
    }
}

/// What a tool is told of a call, besides its arguments. No plan and no data can set any of it.
#[derive(Clone, derive_more::Debug)]
#[debug("CallContext {{ run: {:?}, key: {:?}, .. }}", self.run(), self.key())]
pub struct CallContext {
    pub(crate) call: CallKey,
    pub(crate) user: Option<String>,
    pub(crate) line: u32,
}

/// Few tools ask for a call's key, so it is worked out only then.
#[derive(Clone)]
pub(crate) struct CallKey {
    run: String,
    began: Option<Timestamp>,
    key: String,
    id: OnceLock<String>,
}

impl CallKey {
    pub fn new(run: &str, began: Option<Timestamp>, key: &str) -> Self {
        Self { run: run.into(), began, key: key.into(), id: OnceLock::new() }
    }
}

impl Serialize for CallContext {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::json!({ "run": self.run(), "user": self.user, "key": self.key(), "line": self.line })
            .serialize(serializer)
    }
}

impl CallContext {
    /// The run's name.
    pub fn run(&self) -> &str {
        &self.call.run
    }

    /// Whom the run is for: [its own user](crate::RunOptions::user), or else the agent's.
    pub fn user(&self) -> Option<&str> {
        self.user.as_deref()
    }

    /// 32 hexadecimal digits that name this call of this run. They are the same in every retry and resume, and differ for
    /// any other call, so they suit an API's idempotency key.
    pub fn key(&self) -> &str {
        let CallKey { run, began, key, id } = &self.call;
        id.get_or_init(|| call_id(run, *began, key))
    }

    /// The line of the plan.
    pub fn line(&self) -> u32 {
        self.line
    }
}

/// What carries out a tool's calls. Its arguments come inside a [`Permit`], which only the policy can make.
///
/// Implement either [`call`](Self::call) or [`call_with`](Self::call_with).
#[async_trait]
pub trait Handler: Send + Sync {
    /// Makes one call. The future is dropped when the call times out or is no longer needed.
    async fn call(&self, _permit: Permit) -> Result<Output, ToolError> {
        Err(ToolError::fatal("the tool's handler implements neither `call` nor `call_with`"))
    }

    /// The same, with the call's context. This is what a run calls.
    async fn call_with(&self, permit: Permit, _context: CallContext) -> Result<Output, ToolError> {
        self.call(permit).await
    }

    /// Gets ready for calls, as by starting a server. Before a plan sends anything, this is awaited for all the tools
    /// that it could call, together and with no time-out. A read may still come with no such notice.
    ///
    /// An error stops the run, which can be resumed. Give [`ToolError::unavailable`] for a fault that may pass. Any other
    /// is the operator's to mend, and is an [`Error::Setup`](crate::Error::Setup) if the request has had no effect yet.
    async fn prepare(&self) -> Result<(), ToolError> {
        Ok(())
    }

    /// A hint that the plan which is being written may call the tool, since the request names its server. It must not wait.
    fn warm_up(&self) {}

    /// Tells the tool that a run goes on from one of its results, which an earlier process may have got. A tool that keeps
    /// state between calls can then refuse to act on a blank one.
    fn note_result(&self) {}
}

/// Why a tool gave no result. Its text is untrusted, and never reaches the planner.
///
/// Any error converts with `?`. A read has then [failed](Self::failed). An effect has an
/// [unknown outcome](Self::unknown_outcome), since nothing says that the error came before it.
#[derive(derive_more::Debug)]
#[debug("ToolError {{ may_have_happened: {:?}, .. }}", self.may_have_happened())]
pub struct ToolError {
    pub(crate) message: String,
    pub(crate) kind: ErrorKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    Failed,
    Unavailable,
    /// The same, and it asks for this wait.
    Busy(Duration),
    /// No answer came.
    Lost,
    /// Something went wrong that will go wrong again, perhaps after the effect.
    Unexplained,
    Fatal,
}

impl ToolError {
    /// The call did not happen. The plan sees `ToolError` raised.
    pub fn failed(message: impl Display) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// The call did not happen, because of a fault that may pass, such as a server that is down. It is tried again.
    /// If the fault lasts, the run stops at this call and can be resumed.
    pub fn unavailable(message: impl Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// The call did not happen, because the server has too many requests. It is tried again after `retry_after` or
    /// more, which is no part of its time-out. If the server stays busy, the run stops at this call and can be resumed.
    pub fn busy(message: impl Display, retry_after: Duration) -> Self {
        Self::new(ErrorKind::Busy(retry_after), message)
    }

    /// No answer came, as after a time-out or a lost connection. An effect is not sent again unless the user says so.
    /// A read is tried again. If that fails too, it raises `ToolError` in a plan that catches one, and stops any other
    /// so that it can be resumed.
    pub fn unknown_outcome(message: impl Display) -> Self {
        Self::new(ErrorKind::Lost, message)
    }

    /// The call did not happen, and the run must end: no plan can catch this, and no new plan is made.
    pub fn fatal(message: impl Display) -> Self {
        Self::new(ErrorKind::Fatal, message)
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { message: message.to_string(), kind }
    }

    /// What went wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Whether the call may have happened all the same.
    pub fn may_have_happened(&self) -> bool {
        matches!(self.kind, ErrorKind::Lost | ErrorKind::Unexplained)
    }
}

impl<E: std::error::Error> From<E> for ToolError {
    fn from(error: E) -> Self {
        Self::new(ErrorKind::Unexplained, error)
    }
}

struct Typed<A, F> {
    function: F,
    is_unit: bool,
    arguments: PhantomData<fn(A)>,
}

#[async_trait]
impl<A, R, F, Fut> Handler for Typed<A, F>
where
    A: DeserializeOwned,
    R: Serialize,
    F: Fn(A, CallContext) -> Fut + Send + Sync,
    Fut: Future<Output = Result<R, ToolError>> + Send,
{
    async fn call_with(&self, permit: Permit, context: CallContext) -> Result<Output, ToolError> {
        let call = {
            let arguments =
                if self.is_unit { A::deserialize(serde_json::Value::Null) } else { A::deserialize(permit.args()) };
            (self.function)(arguments.map_err(ToolError::failed)?, context)
        };
        Ok(Output::of(&call.await?)?)
    }
}
