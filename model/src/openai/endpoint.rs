//! Where requests go, and with which headers.

use std::fmt;

use async_openai::config::Config;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use secrecy::SecretString;

use crate::Error;

/// Stands in for the library's own config, which takes keys from the environment unasked and panics on a bad one.
#[derive(Clone)]
pub(super) struct Endpoint {
    base: Url,
    headers: HeaderMap,
    /// `Config` demands one, but the key travels in `headers`.
    no_key: SecretString,
}

impl Endpoint {
    pub(super) fn new(base_url: &str) -> Result<Self, Error> {
        // The address is not quoted, because it may hold a key.
        let base =
            Url::parse(base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
                Error::Setup(format!(
                    "the model's base URL is not an HTTP address; write one like {}",
                    super::OPENAI_URL
                ))
            })?;
        if !base.username().is_empty() || base.password().is_some() {
            return Err(Error::Setup(
                "the model's base URL holds a login; send it as a key or a header instead".into(),
            ));
        }
        Ok(Self { base, headers: HeaderMap::new(), no_key: SecretString::default() })
    }

    pub(super) fn set_header(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let name = HeaderName::try_from(name)
            .map_err(|_| Error::Setup("a header's name is not valid; use letters, digits and hyphens".into()))?;
        let mut value = HeaderValue::try_from(value).map_err(|_| {
            Error::Setup(format!("the header `{name}` holds a control character; write it on one line"))
        })?;
        value.set_sensitive(true);
        self.headers.insert(name, value);
        Ok(())
    }

    pub(super) fn is_openai(&self) -> bool {
        self.base.domain().is_some_and(|host| host.ends_with(".openai.com") || host.ends_with(".openai.azure.com"))
    }

    pub(super) fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    pub(super) fn is_same_account(&self, other: &Self) -> bool {
        self.url("") == other.url("") && self.headers.get(AUTHORIZATION) == other.headers.get(AUTHORIZATION)
    }

    fn path(&self) -> &str {
        self.base.path().trim_end_matches('/')
    }
}

impl Config for Endpoint {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }

    fn url(&self, path: &str) -> String {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.path()));
        url.into()
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        self.base.as_str()
    }

    fn api_key(&self) -> &SecretString {
        &self.no_key
    }
}

/// Leaves out the query, where some providers put the key.
impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin(), self.path())
    }
}
