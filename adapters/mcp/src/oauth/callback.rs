//! The port on loopback where the browser comes back with a code.

use std::{io, net::Ipv4Addr, num::NonZeroU16, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    time::timeout,
};
use url::Url;

const MAX_HEAD: u64 = 64 << 10;
const MAX_VISITORS: usize = 32;
const VISIT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Callback {
    listener: TcpListener,
    pub url: Url,
}

pub(super) fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// Any web page can send a browser to this port, so only the address with the page's own `state` counts.
pub(super) fn answers(page: &Url, address: &Url) -> bool {
    parameter(address, "state").is_some_and(|state| Some(state) == parameter(page, "state"))
}

impl Callback {
    pub async fn listen(port: Option<NonZeroU16>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.map_or(0, Into::into))).await?;
        let url = Url::parse(&format!("http://{}/callback", listener.local_addr()?)).map_err(io::Error::other)?;
        Ok(Self { listener, url })
    }

    /// Waits for the address that answers `page`. Visitors are served together, as browsers open idle connections.
    pub async fn wait(&self, page: &Url) -> io::Result<Url> {
        let mut visits = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept(), if visits.len() < MAX_VISITORS => {
                    visits.push(timeout(VISIT_TIMEOUT, self.serve(accepted?.0, page)));
                }
                Some(visit) = visits.next() => {
                    if let Ok(Some(address)) = visit {
                        return Ok(address);
                    }
                }
            }
        }
    }

    async fn serve(&self, mut visitor: TcpStream, page: &Url) -> Option<Url> {
        let mut head = BufReader::new((&mut visitor).take(MAX_HEAD)).lines();
        let first = head.next_line().await.ok()??;
        // Closing with headers unread would reset the connection, and the browser would show an error.
        while !head.next_line().await.ok()??.is_empty() {}
        let target = first.strip_prefix("GET ").and_then(|rest| rest.split(' ').next());
        let address = target.and_then(|target| self.url.join(target).ok()).filter(|address| answers(page, address));
        let (status, text) = match address {
            Some(_) => ("200 OK", "You can close this page, and go back to Bactrian."),
            None => ("404 Not Found", "Bactrian is not waiting for this page."),
        };
        let headers = "content-type: text/plain\r\ncache-control: no-store\r\nconnection: close";
        let reply = format!("HTTP/1.1 {status}\r\n{headers}\r\ncontent-length: {}\r\n\r\n{text}", text.len());
        // The code is good even if the browser has gone.
        let _ = visitor.write_all(reply.as_bytes()).await;
        address
    }
}
