//! The HTTP client of one server. It adds that server's token, and tells a refusal from any other failure.

use std::{collections::HashMap, io, sync::Arc};

use futures::StreamExt;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, RequestId},
    transport::{
        common::client_side_sse::BoxedSseResponse,
        streamable_http_client::{
            StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse, StreamableHttpResponseLimits,
        },
    },
};

use super::Account;
use crate::failure::{EVENT_TOO_LARGE, TokenRefusal};

type Headers = HashMap<HeaderName, HeaderValue>;
type HttpResult<T> = Result<T, StreamableHttpError<reqwest::Error>>;

#[derive(Clone)]
pub(crate) struct Bearer {
    pub client: reqwest::Client,
    pub account: Option<Arc<Account>>,
}

impl Bearer {
    fn token(&self, fixed: Option<String>) -> Option<String> {
        self.account.as_ref().map_or(fixed, |account| account.token())
    }
}

fn is_midway(message: &ClientJsonRpcMessage) -> bool {
    match message {
        JsonRpcMessage::Request(request) => match &request.request {
            ClientRequest::CallToolRequest(call) => {
                call.params.input_responses.is_some() || call.params.request_state.is_some()
            }
            _ => false,
        },
        JsonRpcMessage::Notification(_) => false,
        JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => true,
    }
}

/// Has an event that is too large fail its request, so that a read is not tried again as if its reply had been lost.
fn report_oversized(events: BoxedSseResponse, id: RequestId) -> BoxedSseResponse {
    let events = events.map(move |event| {
        if !event.as_ref().is_err_and(|error| error.to_string().contains("exceeded the maximum size")) {
            return event;
        }
        let reply =
            serde_json::json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32603, "message": EVENT_TOO_LARGE}});
        let mut event = event.unwrap_or_default();
        event.data = Some(reply.to_string());
        Ok(event)
    });
    events.boxed()
}

impl StreamableHttpClient for Bearer {
    type Error = reqwest::Error;

    async fn post_message_with_response_limits(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
        limits: StreamableHttpResponseLimits,
    ) -> HttpResult<StreamableHttpPostResponse> {
        let (midway, token) = (is_midway(&message), self.token(token));
        let id = if let JsonRpcMessage::Request(request) = &message { Some(request.id.clone()) } else { None };
        let outcome = self.client.post_message_with_response_limits(uri, message, session, token, headers, limits);
        let (challenge, forbidden) = match outcome.await {
            Err(StreamableHttpError::AuthRequired(error)) => (error.www_authenticate_header, false),
            Err(StreamableHttpError::InsufficientScope(error)) => (error.www_authenticate_header, true),
            // This is all that rmcp tells of a 401 with no challenge.
            Err(StreamableHttpError::UnexpectedServerResponse(text)) if text.starts_with("HTTP 401 ") => {
                (String::new(), false)
            }
            Ok(StreamableHttpPostResponse::Sse(events, session)) if let Some(id) = id => {
                return Ok(StreamableHttpPostResponse::Sse(report_oversized(events, id), session));
            }
            other => return other,
        };
        // rmcp's own errors will not do: it has the same ones for a stream that it resumes after a call was taken.
        Err(io::Error::other(TokenRefusal { challenge, forbidden, midway }).into())
    }

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> HttpResult<StreamableHttpPostResponse> {
        self.post_message_with_response_limits(uri, message, session, token, headers, Default::default()).await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> HttpResult<()> {
        self.client.delete_session(uri, session, self.token(token), headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> HttpResult<BoxedSseResponse> {
        self.client.get_stream(uri, session, last_event, self.token(token), headers).await
    }

    async fn get_stream_with_max_sse_event_size(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
        limit: usize,
    ) -> HttpResult<BoxedSseResponse> {
        self.client
            .get_stream_with_max_sse_event_size(uri, session, last_event, self.token(token), headers, limit)
            .await
    }
}
