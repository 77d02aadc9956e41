//! The client for OpenAI-compatible endpoints.

mod completion;
mod context;
mod endpoint;
mod pace;
mod status;
mod transport;

use std::time::Duration;
use std::{env, fmt};

use async_openai::Client;
use async_openai::error::OpenAIError;
use async_trait::async_trait;
use serde::Serialize;
use serde_json::{Map, Value};

use self::completion::Completion;
use self::endpoint::Endpoint;
use self::transport::Transport;
use crate::{Error, Format, Message, Model, Reply, Request, Usage};

const OPENAI_URL: &str = "https://api.openai.com/v1";
/// The most times that a cut or empty reply is asked for again. Each is billed.
const MOST_REPEATS: u32 = 2;

/// Fields that Bactrian sets, that constrain the reply in its place, or that let a provider act for the model. Any
/// name with `tool` in it is reserved as well.
const RESERVED: &[&str] = &[
    "data_sources",
    "function_call",
    "functions",
    "grammar",
    "guided_choice",
    "guided_grammar",
    "guided_json",
    "guided_regex",
    "json_schema",
    "mcp_servers",
    "messages",
    "model",
    "n",
    "plugins",
    "response_format",
    "search_parameters",
    "stream",
    "structured_outputs",
    "web_search_options",
];

/// A model behind any endpoint that speaks OpenAI's chat completions.
///
/// Clones share their connections, and wait together when the endpoint asks for a slower pace.
///
/// ```
/// # use bactrian_model::OpenAi;
/// let model = OpenAi::new("qwen3", "http://localhost:11434/v1")?
///     .max_tokens(2000)
///     .body(serde_json::json!({ "temperature": 0 }))?;
/// # Ok::<(), bactrian_model::Error>(())
/// ```
#[derive(Clone)]
pub struct OpenAi {
    model: String,
    endpoint: Endpoint,
    transport: Transport,
    fields: Map<String, Value>,
}

impl OpenAi {
    /// A model at OpenAI, or at `OPENAI_BASE_URL` if that is set, with the key in `OPENAI_API_KEY`.
    pub fn from_env(model: impl Into<String>) -> Result<Self, Error> {
        let base_url = env::var_os("OPENAI_BASE_URL").filter(|url| !url.is_empty()).unwrap_or(OPENAI_URL.into());
        Self::new(model, base_url.to_string_lossy())?.api_key_env("OPENAI_API_KEY")
    }

    /// A model at `base_url`, such as `http://localhost:8080/v1`. No key is sent unless one is added.
    pub fn new(model: impl Into<String>, base_url: impl AsRef<str>) -> Result<Self, Error> {
        let endpoint = Endpoint::new(base_url.as_ref())?;
        let transport = Transport::new(&endpoint)?;
        Ok(Self { model: model.into(), endpoint, transport, fields: Map::new() })
    }

    /// Sends `key` as a bearer token, without the white space around it.
    pub fn api_key(self, key: impl AsRef<str>) -> Result<Self, Error> {
        let key = key.as_ref().trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Setup("the API key is empty, or is not one word of ASCII; copy it again".into()));
        }
        self.header("authorization", format!("Bearer {key}"))
    }

    /// Reads the key from the environment variable `name`, now.
    pub fn api_key_env(self, name: impl AsRef<str>) -> Result<Self, Error> {
        let name = name.as_ref();
        // Anything but a variable's usual name may be the key itself, given here by mistake.
        let is_name = name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
        let shown = if is_name { name } else { "that `api_key_env` names" };
        match env::var_os(name).filter(|key| !key.is_empty()) {
            Some(key) => self.api_key(key.to_string_lossy()),
            None => Err(Error::Setup(format!(
                "no API key: the environment variable {shown} is not set; set it to your key for {}",
                self.endpoint
            ))),
        }
    }

    /// How long one attempt may take, from connecting to the reply's last byte. The default is five minutes.
    ///
    /// The time starts again whenever the server answers another request, since this one may have waited behind it.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.transport.timeout = timeout;
        self
    }

    /// How often a request is sent again when the endpoint is busy or out of reach. The default is four.
    ///
    /// Under a rate limit it counts only the pauses in a row after which the endpoint served nobody. After a cut
    /// or empty reply, a request is sent again at most twice.
    #[must_use]
    pub fn retries(mut self, retries: u32) -> Self {
        self.transport.retries = retries;
        self
    }

    /// The most tokens that a reply may take, reasoning included. The default is the endpoint's own.
    #[must_use]
    pub fn max_tokens(mut self, max_tokens: u32) -> Self {
        // OpenAI's reasoning models refuse the older name, and many other servers know no other.
        let name = if self.endpoint.is_openai() { "max_completion_tokens" } else { "max_tokens" };
        self.fields.insert(name.into(), max_tokens.into());
        self
    }

    /// Sends a header with every request. Its value is kept as secret as a key.
    pub fn header(mut self, name: impl AsRef<str>, value: impl AsRef<str>) -> Result<Self, Error> {
        self.endpoint.set_header(name.as_ref(), value.as_ref())?;
        Ok(self)
    }

    /// Adds a provider's own fields, given as a JSON object, to every request. Fields that would add tools, or replace
    /// the model, the messages or the reply's format, are refused.
    pub fn body(mut self, fields: impl Serialize) -> Result<Self, Error> {
        let Ok(Value::Object(fields)) = serde_json::to_value(fields) else {
            return Err(Error::Setup(r#"`body` must be an object, such as {"temperature": 0}"#.into()));
        };
        if let Some(name) = fields.keys().find(|name| is_reserved(name)) {
            return Err(Error::Setup(format!(
                "`body` may not set {name:?}: a model gets no tools, and Bactrian writes the request; remove that field"
            )));
        }
        self.fields.extend(fields);
        Ok(self)
    }

    /// Has this model wait together with `other` when either meets a rate limit, as clones do. It changes nothing
    /// unless both have the same address and key, so call it last.
    #[must_use]
    pub fn pace_with(mut self, other: &Self) -> Self {
        if self.endpoint.is_same_account(&other.endpoint) {
            self.transport.pace = other.transport.pace.clone();
        }
        self
    }

    fn payload<'a>(&'a self, request: &'a Request) -> RequestBody<'a> {
        let response_format = match &request.format {
            Format::Json(schema) => Some(ResponseFormat::JsonSchema { name: "reply", strict: true, schema }),
            _ => None,
        };
        RequestBody { fields: &self.fields, model: &self.model, messages: &request.messages, response_format }
    }
}

#[derive(Serialize)]
struct RequestBody<'a> {
    #[serde(flatten)]
    fields: &'a Map<String, Value>,
    model: &'a str,
    messages: &'a [Message],
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<ResponseFormat<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum ResponseFormat<'a> {
    JsonSchema { name: &'a str, strict: bool, schema: &'a Value },
}

/// Case is ignored because servers written in Go ignore it.
fn is_reserved(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("tool") || RESERVED.contains(&name.as_str())
}

#[async_trait]
impl Model for OpenAi {
    fn name(&self) -> &str {
        &self.model
    }

    fn provider(&self) -> &str {
        "openai"
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Error> {
        let transport = self.transport.clone();
        let client = Client::build(transport.http.clone(), self.endpoint.clone())
            .with_http_service(tower::service_fn(move |request| transport.clone().serve(request)));
        let (mut spent, mut repeats) = (Usage::default(), self.transport.retries.min(MOST_REPEATS));
        loop {
            let completion: Completion = client.chat().create_byot(self.payload(request)).await.map_err(unbox)?;
            match completion.into_reply(request).await {
                Ok(mut reply) => {
                    reply.usage += spent;
                    return Ok(reply);
                }
                Err(Error::Unfinished { message, usage }) => {
                    spent += usage;
                    if repeats == 0 {
                        return Err(Error::Unfinished { message, usage: spent });
                    }
                    tracing::warn!(error = message, "asking the model again");
                    repeats -= 1;
                }
                Err(error) => return Err(error),
            }
        }
    }
}

/// Takes back the transport's error. The library's own errors can quote a body, so their text is dropped.
fn unbox(error: OpenAIError) -> Error {
    match error {
        OpenAIError::Boxed(boxed) => boxed.downcast().ok().map(|error| *error),
        _ => None,
    }
    .unwrap_or_else(|| Error::Setup("cannot build a request to the model; check `base_url` and `headers`".into()))
}

impl fmt::Debug for OpenAi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenAi")
            .field("model", &self.model)
            .field("endpoint", &self.endpoint.to_string())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn openai_gets_its_own_name_for_the_token_limit() {
        let model = OpenAi::new("gpt-5", OPENAI_URL).unwrap().max_tokens(50);
        assert_eq!(Value::from(model.fields), json!({ "max_completion_tokens": 50 }));
    }
}
