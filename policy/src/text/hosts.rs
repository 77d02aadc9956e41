//! A list of hosts, as the operator writes one.

use crate::Error;
use bactrian_label::domain_name;

#[derive(Debug, Default)]
pub(crate) struct Hosts {
    exact: Vec<String>,
    /// `.corp.example`, for `*.corp.example`.
    suffixes: Vec<String>,
}

impl Hosts {
    /// `key` is the setting that `patterns` are from.
    pub(crate) fn new(key: &str, patterns: &[String]) -> Result<Self, Error> {
        let mut hosts = Self::default();
        for pattern in patterns {
            let bad = || Error::Setting {
                key: key.to_owned(),
                problem: format!(
                    "cannot read `{pattern}`; write a host such as `docs.corp.example` or `*.corp.example`"
                ),
            };
            match pattern.strip_prefix("*.") {
                Some(domain) => hosts.suffixes.push(format!(".{}", domain_name(domain).ok_or_else(bad)?)),
                None if pattern.parse::<std::net::Ipv4Addr>().is_ok() => hosts.exact.push(pattern.clone()),
                None => hosts.exact.push(domain_name(pattern).ok_or_else(bad)?),
            }
        }
        Ok(hosts)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.suffixes.is_empty()
    }

    /// `host` is in canonical form.
    pub(crate) fn has(&self, host: &str) -> bool {
        self.exact.iter().any(|exact| exact == host) || self.suffixes.iter().any(|end| host.ends_with(end))
    }
}
