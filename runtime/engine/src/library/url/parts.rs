//! The parts of a URL.

use std::net::Ipv6Addr;

use unicode_normalization::UnicodeNormalization;

use crate::Data;
use crate::fault::Fault;
use crate::library::named::{Class, NamedTuple};
use crate::library::operand::{optional, string};
use crate::library::quote::quoted;
use crate::library::scan::span;

/// The schemes whose URLs can be relative to another, those beside them that name a host, and those with parameters.
const RELATIVE: &str =
    " file ftp gopher http https imap mms nntp prospero rtsp rtsps rtspu sftp shttp svn svn+ssh wais ws wss";
const ALSO_WITH_HOST: &str = "git git+ssh nfs rsync snews telnet";
const WITH_PARAMS: &str = " ftp hdl http https imap mms prospero rtsp rtsps rtspu sftp shttp sip sips tel";

/// `scheme://netloc/path;params?query#fragment`
#[derive(Default)]
pub(super) struct Parts {
    scheme: String,
    netloc: String,
    path: String,
    params: String,
    query: String,
    pub fragment: String,
}

impl Parts {
    pub fn of(parts: [Data; 6]) -> Result<Self, Fault> {
        let [scheme, netloc, path, params, query, fragment] =
            parts.map(|part| optional(&part, string).map(|part| part.unwrap_or_default().to_owned()));
        Ok(Self { scheme: scheme?, netloc: netloc?, path: path?, params: params?, query: query?, fragment: fragment? })
    }

    pub fn split(url: &str, default_scheme: &str, has_fragment: bool) -> Result<Self, Fault> {
        let url = url.trim_start_matches(|c| c <= ' ').replace(['\t', '\r', '\n'], "");
        let is_scheme = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        };
        let (scheme, rest) = match url.split_once(':').filter(|(name, _)| is_scheme(name)) {
            Some((name, rest)) => (name.to_ascii_lowercase(), rest),
            None => (default_scheme.to_owned(), url.as_str()),
        };
        let (netloc, rest) = rest.strip_prefix("//").map_or(("", rest), |rest| span(rest, |c| !"/?#".contains(c)));
        check_netloc(netloc)?;
        let (rest, fragment) = rest.split_once('#').filter(|_| has_fragment).unwrap_or((rest, ""));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let [netloc, path, query, fragment] = [netloc, path, query, fragment].map(str::to_owned);
        Ok(Self { scheme, netloc, path, params: String::new(), query, fragment })
    }

    fn scheme_is_in(&self, list: &str) -> bool {
        list.split(' ').any(|scheme| scheme == self.scheme)
    }

    /// With the parameters taken off the path's last segment.
    pub fn with_params(mut self) -> Self {
        let last = self.path.rsplit('/').next().unwrap_or_default();
        if let Some((_, params)) = last.split_once(';').filter(|_| self.scheme_is_in(WITH_PARAMS)) {
            self.params = params.to_owned();
            self.path.truncate(self.path.len() - self.params.len() - 1);
        }
        self
    }

    pub fn into_data(self, class: Class) -> Data {
        let params = (class == Class::ParseResult).then_some(self.params);
        let parts = [self.scheme, self.netloc, self.path].into_iter().chain(params).chain([self.query, self.fragment]);
        NamedTuple::new(class, parts.map(Data::text)).into()
    }

    pub fn text(&self) -> String {
        let marked = |mark: &str, part: &str| if part.is_empty() { String::new() } else { format!("{mark}{part}") };
        let mut url = format!("{}{}", self.path, marked(";", &self.params));
        let names_host = !self.scheme.is_empty() && (self.scheme_is_in(RELATIVE) || self.scheme_is_in(ALSO_WITH_HOST));
        if !self.netloc.is_empty() || (names_host && !url.starts_with("//")) {
            url = format!("//{}{}", self.netloc, marked(if url.starts_with('/') { "" } else { "/" }, &url));
        }
        let colon = if self.scheme.is_empty() { "" } else { ":" };
        format!("{}{colon}{url}{}{}", self.scheme, marked("?", &self.query), marked("#", &self.fragment))
    }
}

fn check_netloc(netloc: &str) -> Result<(), Fault> {
    if netloc.contains('[') != netloc.contains(']') {
        return Err(Fault::value_error("Invalid IPv6 URL"));
    }
    if let Some((_, rest)) = netloc.split_once('[') {
        let host = span(rest, |c| c != ']').0;
        let future = host.strip_prefix('v').map(|rest| span(rest, |c| c.is_ascii_hexdigit()));
        let is_future =
            future.is_some_and(|(version, rest)| !version.is_empty() && rest.starts_with('.') && rest.len() > 1);
        if !is_future && span(host, |c| c != '%').0.parse::<Ipv6Addr>().is_err() {
            return Err(Fault::value_error(format!("{} does not appear to be an IPv4 or IPv6 address", quoted(host))));
        }
    }
    if netloc.chars().filter(|c| !c.is_ascii()).nfkc().any(|c| "/?#@:".contains(c)) {
        return Err(Fault::value_error(format!(
            "netloc '{netloc}' contains invalid characters under NFKC normalization"
        )));
    }
    Ok(())
}

/// `urljoin`
pub(super) fn join(base: &str, url: &str) -> Result<String, Fault> {
    if base.is_empty() || url.is_empty() {
        return Ok([base, url].concat());
    }
    let base = Parts::split(base, "", true)?.with_params();
    let mut new = Parts::split(url, &base.scheme, true)?.with_params();
    if new.scheme != base.scheme || !new.scheme_is_in(RELATIVE) {
        return Ok(url.into());
    }
    if !new.netloc.is_empty() {
        return Ok(new.text());
    }
    if new.path.is_empty() && new.params.is_empty() {
        let query = if new.query.is_empty() { base.query } else { new.query };
        return Ok(Parts { query, fragment: new.fragment, ..base }.text());
    }
    let mut segments = Vec::from_iter(new.path.split('/'));
    if !new.path.starts_with('/') {
        let folder = base.path.rsplit_once('/').map(|(folder, _)| folder).or(base.path.is_empty().then_some(""));
        segments.splice(..0, folder.into_iter().flat_map(|folder| folder.split('/')));
        let last = segments.len() - 1;
        let is_kept = |(at, segment): &(usize, &str)| !segment.is_empty() || *at == 0 || *at == last;
        segments = segments.into_iter().enumerate().filter(is_kept).map(|(_, segment)| segment).collect();
    }
    let mut resolved = vec![];
    for &segment in &segments {
        match segment {
            ".." => _ = resolved.pop(),
            "." => {}
            _ => resolved.push(segment),
        }
    }
    if matches!(segments.last(), Some(&("." | ".."))) {
        resolved.push("");
    }
    new.path = Some(resolved.join("/")).filter(|path| !path.is_empty()).unwrap_or_else(|| "/".into());
    Ok(Parts { netloc: base.netloc, ..new }.text())
}

/// The attributes that are parts of a `netloc`.
pub(in crate::library) fn attribute(netloc: &str, name: &str) -> Result<Option<Data>, Fault> {
    let (user, place) = netloc.rsplit_once('@').map_or((None, netloc), |(user, place)| (Some(user), place));
    let (host, rest) = match place.split_once('[') {
        Some((_, rest)) => span(rest, |c| c != ']'),
        None => span(place, |c| c != ':'),
    };
    let text = |part: Option<&str>| part.map_or(Data::None, Data::text);
    Ok(Some(match (name, rest.split_once(':').map_or("", |(_, port)| port)) {
        ("username", _) => text(user.map(|user| span(user, |c| c != ':').0)),
        ("password", _) => text(user.and_then(|user| Some(user.split_once(':')?.1))),
        ("hostname", _) if host.is_empty() => Data::None,
        ("hostname", _) => {
            let (host, zone) = span(host, |c| c != '%');
            Data::text(host.to_lowercase() + zone)
        }
        ("port", "") => Data::None,
        ("port", port) if !port.bytes().all(|byte| byte.is_ascii_digit()) => {
            return Err(Fault::value_error(format!("Port could not be cast to integer value as {}", quoted(port))));
        }
        ("port", port) => {
            Data::Int(port.parse::<u16>().map_err(|_| Fault::value_error("Port out of range 0-65535"))?.into())
        }
        _ => return Ok(None),
    }))
}
