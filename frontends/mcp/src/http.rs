//! Streamable HTTP, on loopback, for whoever has the token.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use bactrian_config::Error;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;

use crate::{MOST_BYTES, Server};

const LEAST_TOKEN_BYTES: usize = 32;

/// A port on loopback, and the token that every request to it must bear.
pub struct HttpListener {
    listener: TcpListener,
    port: u16,
    token: Arc<str>,
}

impl HttpListener {
    /// Listens on `port`, or with 0 on any that is free.
    pub async fn bind(port: u16, token: &str) -> Result<Self, Error> {
        let token = token.trim();
        if token.len() < LEAST_TOKEN_BYTES || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::invalid(format!("HTTP needs a token of at least {LEAST_TOKEN_BYTES} ASCII characters")));
        }
        let failed = |error| Error::failed(format!("cannot listen on port {port}: {error}")).help("Name another port.");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        Ok(Self { port: listener.local_addr().map_err(failed)?.port(), listener, token: token.into() })
    }

    /// The address to give a client.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.port)
    }

    /// Serves callers until it is dropped.
    pub async fn serve(self, server: &Server) -> io::Result<()> {
        // A web page can have its own name lead to 127.0.0.1, but it cannot choose its `Host` or its `Origin`.
        let hosts = ["127.0.0.1", "localhost"].map(|host| format!("{host}:{}", self.port));
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(hosts.iter().map(|host| format!("http://{host}")))
            .with_allowed_hosts(hosts)
            .with_legacy_session_mode(false)
            .with_max_request_body_bytes(MOST_BYTES);
        let server = server.clone();
        let service =
            StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), config);
        let router = Router::new().route_service("/mcp", service);
        axum::serve(self.listener, router.layer(middleware::from_fn_with_state(self.token, need_token))).await
    }
}

async fn need_token(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    match given {
        Some((scheme, given))
            if scheme.eq_ignore_ascii_case("bearer") && given.as_bytes().ct_eq(token.as_bytes()).into() =>
        {
            next.run(request).await
        }
        _ => {
            let cure = "Send the server's token, as `Authorization: Bearer TOKEN`.";
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], cure).into_response()
        }
    }
}
