//! The streamable HTTP transport, with everything that could send a request twice or elsewhere switched off.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    service::ClientInitializeError,
    transport::{
        StreamableHttpClientTransport,
        streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError},
    },
};
use url::{Host, Url};

use crate::{
    Error,
    call::Failure,
    config::Server,
    error::with_causes,
    launch::Remote,
    oauth::{Account, Bearer, Refusal},
    text::{line, shortened},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// The agent bounds the calls in flight. A lower bound here would spend their time in a queue.
const MAX_IN_FLIGHT: usize = 1024;

/// What rmcp makes up, as if the server had said it, when a call's stream breaks and its session is gone.
pub(crate) const EXPIRED_IN_MID_CALL: &str = "Session expired (HTTP 404)";

/// The error that stands in for an event that is too large, which rmcp would report as a stream that broke.
pub(crate) const EVENT_TOO_LARGE: &str = "an event is larger than `max_result_bytes`";

/// Whether nobody on the network can read or change what goes to `url`.
pub(crate) fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub(crate) fn headers(given: &BTreeMap<String, String>) -> Result<HashMap<HeaderName, HeaderValue>, String> {
    let header = |(name, value): (&String, &String)| match (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        (Ok(name), Ok(mut value)) => {
            value.set_sensitive(true);
            Ok((name, value))
        }
        _ => Err(format!("the header `{}` holds a character that HTTP does not allow. Take it out", line(name))),
    };
    given.iter().map(header).collect()
}

/// Makes a transport for each try at a handshake.
pub(crate) fn transports(
    server: &Server,
    remote: &Remote,
    account: Option<Arc<Account>>,
) -> Result<impl Fn() -> StreamableHttpClientTransport<Bearer>, Error> {
    let mut config = StreamableHttpClientTransportConfig::with_uri(remote.url.as_str());
    config.custom_headers = headers(&remote.headers).map_err(|problem| server.misconfigured(problem))?;
    if let Some(name) = &remote.api_key_env {
        config.auth_header = Some(server.variable("api_key_env", name)?.trim().to_owned());
    }
    config.reinit_on_expired_session = false;
    config.max_concurrent_requests = MAX_IN_FLIGHT;
    config.max_json_response_size = server.limits.bytes;
    config.max_sse_event_size = server.limits.bytes;

    let mut client = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        // A kept connection that the server has closed would turn a sound call into an unknown outcome.
        .pool_max_idle_per_host(0)
        .connect_timeout(CONNECT_TIMEOUT);
    if is_loopback(&remote.url) {
        client = client.no_proxy();
    }
    let client = client.build().map_err(|error| server.would_not_start(with_causes(&error)))?;
    let bearer = Bearer { client, account };
    Ok(move || StreamableHttpClientTransport::with_client(bearer.clone(), config.clone()))
}

/// Why a handshake failed.
pub(crate) fn explain(error: &ClientInitializeError) -> Failure {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => explain(fallback),
        ClientInitializeError::TransportError { error, .. } => failure(error.error.as_ref()),
        other => Failure::Failed(with_causes(other)),
    }
}

/// What a transport's error means for the call that met it.
pub(crate) fn failure(error: &(dyn std::error::Error + 'static)) -> Failure {
    use StreamableHttpError as Http;
    match error.downcast_ref::<Http<reqwest::Error>>() {
        Some(Http::Client(error)) => {
            // The error's own message holds the address, whose query may hold a key.
            let cause = std::error::Error::source(error).map_or_else(|| "no reason given".into(), with_causes);
            if error.is_builder() {
                Failure::Failed(format!("the request could not be made: {cause}"))
            } else if error.is_connect() {
                Failure::Disconnected(format!("the server could not be reached: {cause}"))
            } else {
                Failure::Lost(format!("the connection broke: {cause}"))
            }
        }
        Some(Http::Io(error)) if let Some(refusal) = error.get_ref().and_then(|e| e.downcast_ref::<Refusal>()) => {
            Failure::Refused(refusal.clone())
        }
        Some(Http::SessionExpired) => {
            Failure::Disconnected("the session has expired, so the server refused the call".into())
        }
        Some(Http::HttpStatus(error)) if error.status == 429 => {
            Failure::Unavailable("the server has too many requests (HTTP 429)".into())
        }
        // A gateway may give a 5xx after it has passed the call on.
        Some(Http::HttpStatus(_) | Http::Sse(_) | Http::UnexpectedEndOfStream) => {
            Failure::Lost(shortened(&with_causes(error)))
        }
        Some(Http::UnexpectedServerResponse(text)) if text.starts_with("HTTP 5") || text.starts_with("HTTP 408") => {
            Failure::Lost(shortened(text))
        }
        Some(Http::ResponseBodyTooLarge { max_size }) => Failure::too_large(*max_size),
        _ => Failure::Unknown(shortened(&with_causes(error))),
    }
}
