//! The two ways to a browser: its pipes, and its debugging port.

use async_tungstenite::tungstenite::{Message, protocol::WebSocketConfig};
use chromiumoxide_types::{CallId, MethodCall};
use futures::{
    StreamExt, future,
    stream::{self, BoxStream},
};
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    sync::mpsc::{UnboundedSender, unbounded_channel},
};
use url::Url;

use crate::{Error, Site};

/// How much larger than a result any message may be. A larger one ends the connection.
const MARGIN: usize = 64 << 20;

/// A connection to a browser.
pub struct Wire {
    outgoing: UnboundedSender<String>,
    incoming: BoxStream<'static, Vec<u8>>,
    sent: usize,
    /// Whether the browser was started for this connection, and is to end with it.
    pub(crate) owns_browser: bool,
}

impl Wire {
    /// To a browser that was started with `--remote-debugging-pipe`, and that ends when this is dropped.
    pub fn pipe(
        from: impl AsyncRead + Send + Unpin + 'static,
        mut to: impl AsyncWrite + Send + Unpin + 'static,
        site: &Site,
    ) -> Self {
        let (outgoing, mut queue) = unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(text) = queue.recv().await
                && to.write_all((text + "\0").as_bytes()).await.is_ok()
            {}
        });
        let limit = limit(site) as u64;
        let incoming = stream::unfold(BufReader::new(from), move |mut from| async move {
            let mut message = Vec::new();
            (&mut from).take(limit).read_until(0, &mut message).await.ok()?;
            (message.pop()? == 0).then_some((message, from))
        });
        Self { outgoing, incoming: incoming.fuse().boxed(), sent: 0, owns_browser: true }
    }

    /// To a running browser, at `http://HOST:PORT` or at its `ws://` address. That browser is never closed.
    pub async fn attach(address: &Url, site: &Site) -> Result<Self, Error> {
        let address = if address.scheme() == "ws" { address.to_string() } else { discover(address).await? };
        let limit = Some(limit(site));
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let connected = async_tungstenite::tokio::connect_async_with_config(address, Some(config)).await;
        let (mut to, from) = connected.map_err(|error| Error::Attach(error.to_string()))?.0.split();
        let (outgoing, mut queue) = unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(text) = queue.recv().await
                && to.send(Message::text(text)).await.is_ok()
            {}
        });
        let incoming = from.scan((), |(), message| future::ready(message.ok().map(|it| it.into_data().into())));
        Ok(Self { outgoing, incoming: incoming.fuse().boxed(), sent: 0, owns_browser: false })
    }

    /// Sends a command to a session, or with none to the browser. That the connection has ended shows on reading.
    pub(crate) fn send(&mut self, session: Option<&str>, method: &'static str, params: Value) -> CallId {
        self.sent += 1;
        let id = CallId::new(self.sent);
        let command = MethodCall { id, method: method.into(), session_id: session.map(Into::into), params };
        let _ = serde_json::to_string(&command).map(|text| self.outgoing.send(text));
        id
    }

    /// The next message. None is lost if the future is dropped.
    pub(crate) async fn receive(&mut self) -> Result<Vec<u8>, Error> {
        self.incoming.next().await.ok_or(Error::Lost)
    }
}

fn limit(site: &Site) -> usize {
    site.max_result_bytes.saturating_add(MARGIN)
}

/// Only the path is taken from the answer, so the socket is the one that the user named.
async fn discover(address: &Url) -> Result<String, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        web_socket_debugger_url: Url,
    }
    let ask = async {
        let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build()?;
        client.get(format!("http://{}/json/version", address.authority())).send().await?.json::<Version>().await
    };
    let version = ask.await.map_err(|error| {
        Error::Attach(if error.is_connect() { "nothing listens there" } else { "that is no debugging port" }.into())
    })?;
    Ok(format!("ws://{}{}", address.authority(), version.web_socket_debugger_url.path()))
}
