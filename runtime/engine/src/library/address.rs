//! The module `ipaddress`.

use std::cmp::Ordering;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use bactrian_graph::module::Ip as F;
use num_bigint::BigInt;
use num_traits::Signed;

use super::buffer::gather;
use super::error::{no_method, out_of_range, unsupported};
use super::operand::{int, operands, optional, string};
use super::quote::quoted;
use super::{Inner, inner, integer};
use crate::Data;
use crate::fault::{Fault, Room};

/// The networks that each attribute stands for.
const SPECIAL: [(&str, &str); 6] = [
    ("is_loopback", "127.0.0.0/8 ::1"),
    ("is_link_local", "169.254.0.0/16 fe80::/10"),
    ("is_multicast", "224.0.0.0/4 ff00::/8"),
    ("is_unspecified", "0.0.0.0 ::"),
    (
        "is_reserved",
        "240.0.0.0/4 ::/8 100::/8 200::/7 400::/6 800::/5 1000::/4 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9",
    ),
    (
        "is_private",
        "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29 192.0.0.170/31 192.0.2.0/24 \
         192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 100::/64 2001::/23 \
         2001:db8::/32 fc00::/7 fe80::/10",
    ),
];
/// It is neither private nor global.
const SHARED: &str = "100.64.0.0/10";

/// An address, or a network that begins at one.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) struct Address {
    /// 32 or 128.
    bits: u32,
    first: u128,
    /// A network's.
    prefix: Option<u32>,
}

pub(super) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b, c] = operands(args, 0);
    let network = |data: &Data| Address::of(data).filter(Address::is_network).ok_or_else(|| no_method(data, function));
    Ok(match function {
        F::Address => Address::new(a, false)?.into(),
        F::Network => {
            let given = Address::new(a, true)?;
            if b.is_true() && given.masked() != given {
                return Err(Fault::value_error(format!("{} has host bits set", given.text())));
            }
            given.masked().into()
        }
        F::Overlaps => Data::Bool(network(a)?.covers(&network(b)?) || network(b)?.covers(&network(a)?)),
        F::SubnetOf => Data::Bool(network(b)?.covers(&network(a)?)),
        F::SupernetOf => Data::Bool(network(a)?.covers(&network(b)?)),
        F::Hosts => {
            let Address { first, bits, .. } = network(a)?;
            let ends = u128::from(network(a)?.host_mask() > 1);
            let hosts = first + ends..=network(a)?.last() - if bits == 32 { ends } else { 0 };
            gather(hosts.map(|first| Ok(Address { bits, first, prefix: None }.into())), room).map(Data::list)?
        }
        F::Subnets => {
            let whole @ Address { bits, prefix, .. } = network(a)?;
            let old = i64::from(prefix.unwrap_or(bits));
            let new = optional(c, int)?.unwrap_or(old.saturating_add(int(b)?));
            let prefix = if whole.host_mask() == 0 {
                Some(bits)
            } else {
                (old..=bits.into()).contains(&new).then_some(new as u32)
            };
            let first = Address {
                prefix: Some(prefix.ok_or_else(|| Fault::value_error("new prefix must be longer"))?),
                ..whole
            };
            let next =
                |part: &Address| (part.last() < whole.last()).then(|| Address { first: part.last() + 1, ..*part });
            gather(std::iter::successors(Some(first), next).map(|part| Ok(part.into())), room).map(Data::list)?
        }
    })
}

impl Address {
    pub fn of(data: &Data) -> Option<Self> {
        if let Some(Inner::Address(address)) = inner(data) { Some(*address) } else { None }
    }

    fn new(given: &Data, is_network: bool) -> Result<Self, Fault> {
        let text =
            string(given).map(String::from).unwrap_or_else(|_| Self::of(given).map(|it| it.text()).unwrap_or_default());
        if text.contains(':') && text.contains('%') {
            return Err(unsupported("an IPv6 address with a scope", "cut it off at the `%`"));
        }
        let numbered = integer::of(given).and_then(|number| u128::try_from(number).ok());
        let found = match numbered {
            Some(first) => Some(Self { bits: if first >> 32 == 0 { 32 } else { 128 }, first, prefix: None }),
            None => Self::parse(&text).filter(|it| is_network || it.prefix.is_none()),
        };
        let found = found.ok_or_else(|| {
            let shown = integer::of(given).map_or_else(|| quoted(&text), |number| number.to_string());
            let kind = if is_network { "network" } else { "address" };
            Fault::value_error(format!("{shown} does not appear to be an IPv4 or IPv6 {kind}"))
        })?;
        Ok(Self { prefix: is_network.then(|| found.prefix.unwrap_or(found.bits)), ..found })
    }

    fn parse(text: &str) -> Option<Self> {
        let (address, mask) = text.split_once('/').map_or((text, None), |(address, mask)| (address, Some(mask)));
        let (bits, first) = match address.parse().ok()? {
            IpAddr::V4(address) => (32, address.to_bits().into()),
            IpAddr::V6(address) => (128, address.to_bits()),
        };
        let prefix = match mask {
            None => return Some(Self { bits, first, prefix: None }),
            Some(mask) if mask.bytes().all(|byte| byte.is_ascii_digit()) => {
                mask.parse().ok().filter(|&it| it <= bits)?
            }
            Some(mask) => {
                let mask = mask.parse::<Ipv4Addr>().ok().filter(|_| bits == 32)?.to_bits();
                [mask, !mask].into_iter().find(|mask| mask.leading_ones() == mask.count_ones())?.count_ones()
            }
        };
        Some(Self { bits, first, prefix: Some(prefix) })
    }

    pub fn is_network(&self) -> bool {
        self.prefix.is_some()
    }

    pub fn class(&self) -> &'static str {
        match (self.bits, self.prefix) {
            (32, None) => "IPv4Address",
            (32, Some(_)) => "IPv4Network",
            (_, None) => "IPv6Address",
            (_, Some(_)) => "IPv6Network",
        }
    }

    fn host_mask(&self) -> u128 {
        u128::MAX.unbounded_shr(128 - self.bits + self.prefix.unwrap_or(self.bits))
    }

    fn masked(self) -> Self {
        Self { first: self.first & !self.host_mask(), ..self }
    }

    fn last(&self) -> u128 {
        self.first | self.host_mask()
    }

    fn at(&self, first: u128) -> Self {
        Self { first, prefix: None, ..*self }
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.bits == other.bits && self.first <= other.first && other.last() <= self.last()
    }

    pub fn order(&self, other: &Self) -> Option<Ordering> {
        (self.class() == other.class()).then(|| (self.first, self.prefix).cmp(&(other.first, other.prefix)))
    }

    pub fn number(&self) -> Option<BigInt> {
        self.prefix.is_none().then(|| self.first.into())
    }

    pub fn moved(&self, step: BigInt) -> Result<Self, Fault> {
        let number = self.number().ok_or_else(|| Fault::type_error("a network cannot be added to"))? + step;
        let first = u128::try_from(&number).ok().filter(|_| number.bits() <= self.bits.into());
        first
            .map(|first| self.at(first))
            .ok_or_else(|| Fault::value_error(format!("{number} is not permitted as an address")))
    }

    /// `network[index]`
    pub fn nth(&self, index: &Data) -> Result<Data, Fault> {
        let index = integer::operand(index)?;
        let start = if index.is_negative() { BigInt::from(self.last()) + 1 } else { self.first.into() };
        let found = u128::try_from(start + index).ok().map(|first| self.at(first)).filter(|it| self.covers(it));
        found.map(Data::from).ok_or_else(|| out_of_range("address"))
    }

    pub fn addresses(self) -> impl Iterator<Item = Data> {
        (self.first..=self.last()).map(move |first| self.at(first).into())
    }

    pub fn text(&self) -> String {
        let (short, long) = (Ipv4Addr::from_bits(self.first as u32), Ipv6Addr::from_bits(self.first));
        let address = match long.segments() {
            _ if self.bits == 32 => short.to_string(),
            [0, 0, 0, 0, 0, 0xFFFF, high, low] => format!("::ffff:{high:x}:{low:x}"),
            _ => long.to_string(),
        };
        address + &self.prefix.map(|prefix| format!("/{prefix}")).unwrap_or_default()
    }

    fn is_in(&self, networks: &str) -> bool {
        networks.split(' ').filter_map(Self::parse).any(|network| network.covers(self))
    }

    fn is(&self, attribute: &str) -> Option<bool> {
        let is_mapped = self.first >> 32 == 0xFFFF && self.prefix.is_none() && attribute == "is_private";
        let plain = if is_mapped { Self { bits: 32, first: self.first & 0xFFFF_FFFF, prefix: None } } else { *self };
        SPECIAL.iter().find(|(name, _)| *name == attribute).map(|(_, networks)| plain.is_in(networks))
    }

    pub fn attribute(&self, name: &str) -> Option<Data> {
        Some(match (name, self.prefix) {
            _ if let Some(is) = self.is(name) => Data::Bool(is),
            ("is_global", _) => Data::Bool(!self.is("is_private")? && !self.is_in(SHARED)),
            ("version", _) => Data::Int(if self.bits == 32 { 4 } else { 6 }),
            ("max_prefixlen", _) => Data::Int(self.bits.into()),
            ("compressed", _) | ("with_prefixlen", Some(_)) => Data::text(self.text()),
            ("prefixlen", Some(prefix)) => Data::Int(prefix.into()),
            ("num_addresses", Some(_)) => integer::new(BigInt::from(self.host_mask()) + 1).ok()?,
            ("network_address", Some(_)) => self.at(self.first).into(),
            ("broadcast_address", Some(_)) => self.at(self.last()).into(),
            ("hostmask", Some(_)) => self.at(self.host_mask()).into(),
            ("netmask", Some(_)) => self.at(self.host_mask() ^ u128::MAX >> (128 - self.bits)).into(),
            _ => return None,
        })
    }
}

impl From<Address> for Data {
    fn from(address: Address) -> Self {
        Inner::Address(address).into()
    }
}
