//! The only way out for OAuth's requests. A server chooses their addresses, so each is checked before it is dialled.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use http_acl::HttpAcl;
use rmcp::transport::{OAuthHttpClient, OAuthHttpClientError, OAuthHttpClientFuture, OAuthHttpRequest};
use tokio::time::timeout;
use url::{Host, Url};

use crate::address::is_loopback;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY: usize = 1 << 20;
const MAX_URL: usize = 8192;

pub(super) type Request = http::Request<Vec<u8>>;
pub(super) type Response = http::Response<Vec<u8>>;

/// A resolver and a connector. Tests put their own here, so that a broken guard dials nothing.
#[async_trait]
pub(super) trait Network: Send + Sync {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>>;

    /// Sends `request` to one of `addresses`, whatever its host's name resolves to by now, and follows no redirect.
    async fn send(&self, addresses: &[IpAddr], request: Request) -> Result<Response, OAuthHttpClientError>;
}

pub(super) struct Guard {
    network: Arc<dyn Network>,
    acl: HttpAcl,
    server_is_loopback: bool,
}

impl Guard {
    pub fn new(server: &Url, network: Arc<dyn Network>) -> Self {
        let acl = HttpAcl::builder().non_global_ip_ranges(false).ip_acl_default(true).build();
        Self { network, acl, server_is_loopback: is_loopback(server) }
    }

    /// The addresses of `url`, if it may be fetched or opened. One bad address among them refuses it.
    pub async fn check(&self, url: &Url) -> Result<Vec<IpAddr>, String> {
        let local = self.server_is_loopback && is_loopback(url);
        let secure = url.scheme() == "https" || (local && url.scheme() == "http");
        let host = url.host().filter(|_| secure).ok_or("it is not HTTPS")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("it holds a user name or a password".into());
        }
        if url.as_str().len() > MAX_URL {
            return Err(format!("it has more than {MAX_URL} bytes"));
        }
        let addresses = match host {
            Host::Ipv4(address) => vec![address.into()],
            Host::Ipv6(address) => vec![address.into()],
            Host::Domain(name) => (timeout(TIMEOUT, self.network.resolve(name)).await)
                .unwrap_or_else(|late| Err(late.into()))
                .map_err(|error| format!("its host was not found ({error})"))?,
        };
        let public = |address: &IpAddr| self.acl.is_ip_allowed(address).is_allowed() && !address.is_multicast();
        match addresses.iter().find(|address| !if local { address.is_loopback() } else { public(address) }) {
            Some(address) => Err(format!("it leads to {address}, which is private or reserved")),
            None if addresses.is_empty() => Err("its host has no address".into()),
            None => Ok(addresses),
        }
    }
}

/// rmcp follows a redirect by coming here again, so every hop is checked.
impl OAuthHttpClient for Guard {
    fn execute(&self, OAuthHttpRequest { request, .. }: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let url = Url::parse(&request.uri().to_string())?;
            let addresses = self.check(&url).await.map_err(|reason| format!("the address is refused: {reason}"))?;
            self.network.send(&addresses, request).await
        })
    }
}

pub(super) struct Internet;

#[async_trait]
impl Network for Internet {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        Ok(tokio::net::lookup_host((name, 0)).await?.map(|address| address.ip()).collect())
    }

    async fn send(&self, addresses: &[IpAddr], request: Request) -> Result<Response, OAuthHttpClientError> {
        let client = reqwest::Client::builder()
            .dns_resolver(Arc::new(CheckedResolver(addresses.to_vec())))
            // A proxy would look the name up again.
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .user_agent(concat!("bactrian/", env!("CARGO_PKG_VERSION")))
            .timeout(TIMEOUT)
            .build()?;
        let mut reply = client.execute(request.try_into()?).await?;
        let mut response = Response::default();
        (*response.status_mut(), *response.headers_mut()) = (reply.status(), reply.headers().clone());
        while let Some(chunk) = reply.chunk().await? {
            if response.body().len() + chunk.len() > MAX_REPLY {
                return Err(format!("the reply has more than {MAX_REPLY} bytes").into());
            }
            response.body_mut().extend(chunk);
        }
        Ok(response)
    }
}

/// Gives the addresses that were checked, for any name.
struct CheckedResolver(Vec<IpAddr>);

impl reqwest::dns::Resolve for CheckedResolver {
    fn resolve(&self, _: reqwest::dns::Name) -> reqwest::dns::Resolving {
        // reqwest fills in the port.
        let addresses = self.0.clone().into_iter().map(|address| SocketAddr::new(address, 0));
        Box::pin(async { Ok(Box::new(addresses) as reqwest::dns::Addrs) })
    }
}
