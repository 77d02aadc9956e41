//! What a caller can set for one run.

use std::sync::Arc;

use futures::Stream;
use indexmap::IndexMap;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::run_event::Sink;
use crate::{Cancel, RunEvent, RunLimits};

/// Options for one run, or for one request of a conversation.
///
/// All but the events and the cancelling can be read from JSON:
///
/// ```
/// let json = r#"{"user": "ann@example.com", "limits": {"calls": 50}, "inputs": {"mail": "Hello"}}"#;
/// let options: bactrian::RunOptions = serde_json::from_str(json)?;
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Default, Deserialize, derive_more::Debug)]
#[debug("RunOptions {{ name: {:?}, .. }}", self.name)]
#[serde(from = "WrittenOptions")]
#[must_use]
pub struct RunOptions {
    pub(crate) name: Option<String>,
    pub(crate) user: Option<String>,
    pub(crate) limits: RunLimits,
    pub(crate) inputs: Vec<NamedInput>,
    /// Each file's name and text.
    pub(crate) files: Vec<(String, String)>,
    pub(crate) schema: Option<Json>,
    pub(crate) sink: Option<Sink>,
    pub(crate) cancel: Option<Cancel>,
}

#[derive(Clone)]
pub(crate) struct NamedInput {
    pub name: String,
    pub text: String,
    pub is_trusted: bool,
}

impl RunOptions {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the run, as [`Agent::run_as`](crate::Agent::run_as) does.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Says whom the run is for, in place of the [agent's user](crate::AgentBuilder::user). The run stays theirs: every
    /// resume works for them, and nobody else can go on with it by its name.
    pub fn user(mut self, identity: impl Into<String>) -> Self {
        self.user = Some(identity.into());
        self
    }

    /// Sets some limits in place of the agent's. They hold in every resume, unless that sets them anew.
    pub fn limits(mut self, limits: RunLimits) -> Self {
        self.limits = limits;
        self
    }

    /// Adds a text that anyone could have written, and only the user may read.
    ///
    /// A request gets it as a variable of this name, and the planner learns only the name. A saved plan must declare it,
    /// and the declaration labels it.
    pub fn input(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.inputs.push(NamedInput { name: name.into(), text: text.into(), is_trusted: false });
        self
    }

    /// Like [`input`](Self::input), for a text that your own program or the user wrote. A plan can `look` at it, and it
    /// can be a sensitive argument with no question. In a saved plan, only the declaration can make an input trusted.
    pub fn trusted_input(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.inputs.push(NamedInput { name: name.into(), text: text.into(), is_trusted: true });
        self
    }

    /// Attaches a file to a request, as [`Conversation::say_with`](crate::Conversation::say_with) does.
    pub fn attach(mut self, file_name: impl Into<String>, text: impl Into<String>) -> Self {
        self.files.push((file_name.into(), text.into()));
        self
    }

    /// Asks for a [result](crate::Outcome::result) that fits this JSON Schema. The planner reads the schema and obeys its
    /// descriptions, so it must be your own.
    pub fn result_schema(mut self, schema: Json) -> Self {
        self.schema = Some(schema);
        self
    }

    /// Asks for a result that [parses](crate::TypedResult::parse) as a `T`.
    pub fn result<T: JsonSchema>(self) -> Self {
        let generator = SchemaSettings::draft2020_12().for_deserialize().into_generator();
        self.result_schema(generator.into_root_schema_for::<T>().to_value())
    }

    /// Has `listener` told of each event, in order. The run waits for it.
    pub fn on_event(mut self, listener: impl Fn(RunEvent) + Send + Sync + 'static) -> Self {
        self.sink = Some(Arc::new(listener));
        self
    }

    /// The events as a stream, in place of [`on_event`](Self::on_event). The run never waits for its reader. It ends when
    /// these options and their clones are gone, as they are once the call that took them returns.
    pub fn events(&mut self) -> impl Stream<Item = RunEvent> + Send + Unpin + use<> {
        let (sender, receiver) = futures::channel::mpsc::unbounded();
        // A run goes on when nobody listens any more.
        self.sink = Some(Arc::new(move |event| _ = sender.unbounded_send(event)));
        receiver
    }

    /// Lets `cancel` stop the run.
    pub fn cancel_with(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of options for a run")]
struct WrittenOptions {
    name: Option<String>,
    user: Option<String>,
    limits: Option<RunLimits>,
    inputs: Option<IndexMap<String, WrittenInput>>,
    attachments: Option<Vec<WrittenFile>>,
    result_schema: Option<Json>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "an input is a text, or an object with `text` and `trusted`")]
enum WrittenInput {
    Text(String),
    Marked {
        text: String,
        #[serde(default)]
        trusted: bool,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a file, with `name` and `text`")]
struct WrittenFile {
    name: String,
    text: String,
}

impl From<WrittenOptions> for RunOptions {
    fn from(WrittenOptions { name, user, limits, inputs, attachments, result_schema }: WrittenOptions) -> Self {
        let inputs = inputs.into_iter().flatten().map(|(name, input)| match input {
            WrittenInput::Text(text) => NamedInput { name, text, is_trusted: false },
            WrittenInput::Marked { text, trusted } => NamedInput { name, text, is_trusted: trusted },
        });
        Self {
            name,
            user,
            limits: limits.unwrap_or_default(),
            inputs: inputs.collect(),
            files: attachments.into_iter().flatten().map(|file| (file.name, file.text)).collect(),
            schema: result_schema,
            sink: None,
            cancel: None,
        }
    }
}
