//! What every request must pass, and the headers of every reply.

use std::sync::{Arc, LazyLock};

use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::header::{
    AUTHORIZATION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE,
};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::error::ApiError;
use crate::limits;
use crate::state::Shared;

/// The parts of the API by which a tab gets its token, and checks the server before it sends that.
const PUBLIC: [&str; 2] = ["/api/sign-in", "/api/proof"];

const HEADERS: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

/// With Trusted Types and no policy for them, the browser itself refuses to parse a string as markup. A run's record is
/// shown in a frame that inherits this policy, so its style sheet is named.
static POLICY: LazyLock<HeaderValue> = LazyLock::new(|| {
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self' {}; img-src 'self'; connect-src 'self'; frame-src blob:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
        bactrian::Journal::page_style_source()
    );
    HeaderValue::try_from(policy).unwrap_or(HeaderValue::from_static("default-src 'none'"))
});

pub async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let mut response = match admit(&shared, request.uri().path(), request.headers()) {
        Ok(()) => in_json(next.run(request).await).await,
        Err(refusal) => refusal.into_response(),
    };
    let status = response.status();
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers.insert(CONTENT_SECURITY_POLICY, POLICY.clone());
    match status {
        StatusCode::UNAUTHORIZED => _ = headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
        StatusCode::TOO_MANY_REQUESTS => _ = headers.insert(RETRY_AFTER, HeaderValue::from_static("1")),
        _ => {}
    }
    response
}

fn admit(shared: &Shared, path: &str, headers: &HeaderMap) -> Result<(), ApiError> {
    check_site(headers, path, shared.port).map_err(|why| ApiError::new(StatusCode::FORBIDDEN, why))?;
    let is_signed_in = bearer(headers).is_some_and(|token| shared.keys.accepts(token));
    let rate = if is_signed_in { &shared.signed_in_rate } else { &shared.public_rate };
    if !rate.admits() {
        return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too many requests; wait a second, and try again"));
    }
    if is_signed_in || PUBLIC.contains(&path) || crate::assets::find(path).is_some() {
        return Ok(());
    }
    let cure = "send `Authorization: Bearer TOKEN`, with a token from `bactrian serve --new-token`";
    Err(ApiError::new(StatusCode::UNAUTHORIZED, format!("the request has no valid token; {cure}")))
}

/// Refuses what another site has a browser send, and a stranger's name that resolves to this machine.
fn check_site(headers: &HeaderMap, path: &str, port: u16) -> Result<(), String> {
    let host = header(headers, HOST.as_str());
    let (name, named_port) = host.split_once(':').unwrap_or((host, "80"));
    if !["127.0.0.1", "localhost"].contains(&name) || named_port != port.to_string() {
        return Err(format!("`Host` must be 127.0.0.1:{port} or localhost:{port}"));
    }
    let own_origin = format!("http://{host}");
    let is_foreign = headers.get_all(ORIGIN).iter().any(|origin| origin != own_origin.as_str());
    // A sign-in link is followed from a file or another program. The page that it opens holds no data.
    let opens_the_page = path == "/" && header(headers, "sec-fetch-dest") == "document";
    let is_cross_site = !["", "none", "same-origin"].contains(&header(headers, "sec-fetch-site"));
    if is_foreign || (is_cross_site && !opens_the_page) {
        return Err("another site may not send requests here".into());
    }
    Ok(())
}

/// A header's text. It is empty if there is none, or if it is no text.
pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header(headers, AUTHORIZATION.as_str()).split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// Gives axum's own refusals the form of all other errors.
async fn in_json(response: Response) -> Response {
    let status = response.status();
    if !status.is_client_error() || header(response.headers(), CONTENT_TYPE.as_str()) == "application/json" {
        return response;
    }
    let text = to_bytes(response.into_body(), limits::PUBLIC_BODY_BYTES).await.unwrap_or_default();
    let message = match status {
        StatusCode::PAYLOAD_TOO_LARGE => {
            format!("the body is too large; the limit is {} MiB", limits::BODY_BYTES >> 20)
        }
        _ if text.is_empty() => format!("{status}; /api/openapi.json describes the API"),
        _ => String::from_utf8_lossy(&text).into_owned(),
    };
    ApiError::new(status, message).into_response()
}
