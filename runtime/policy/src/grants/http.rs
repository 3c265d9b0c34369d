//! HTTP, by scheme, host and port.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Flaw, Grants, NotGranted, Piece, Written};

/// An origin, or with `subdomains` every origin beneath a domain.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Site {
    host: String,
    port: u16,
    secure: bool,
    subdomains: bool,
}

impl Site {
    pub fn new(pieces: &[Piece]) -> Result<Self, Flaw> {
        let cure = "write it like \"https://example.com\" or \"https://*.example.com\"";
        let mut text = String::new();
        let mut subdomains = false;
        for (index, piece) in pieces.iter().enumerate() {
            let authority = text.split_once("://").map(|(_, rest)| rest);
            let in_host = authority.is_some_and(|rest| !rest.contains('/'));
            let is_last = index + 1 == pieces.len();
            match piece {
                Piece::Typed(typed) if index == 0 && typed.contains("://*.") => {
                    subdomains = typed.find("://*.") == typed.find("://");
                    text = typed.replacen("://*.", "://", 1);
                }
                // Such a value would end the host, or hide it, and so undo what is typed around it.
                Piece::Value(value)
                    if in_host
                        && (value.contains('@')
                            || !is_last && value.contains(['/', '\\', '?', '#'])) =>
                {
                    let problem = format!("`{value}` cannot be part of a host's name");
                    return Err(Flaw::new(problem, "give the name alone"));
                }
                _ => text.push_str(piece.text()),
            }
        }
        let url = Url::parse(&text)
            .map_err(|error| Flaw::new(format!("`{text}` is not a URL: {error}"), cure))?;
        let site = Self::of(&url).map_err(|why| Flaw::new(format!("`{text}`: {why}"), cure))?;
        if subdomains && url.domain().is_none() {
            return Err(Flaw::new("an address has no subdomains", cure));
        }
        Ok(Self { subdomains, ..site })
    }

    fn of(url: &Url) -> Result<Self, &'static str> {
        let parts = (url.scheme(), url.host_str(), url.port_or_known_default());
        let (scheme @ ("http" | "https"), Some(host), Some(port)) = parts else {
            return Err("only http and https URLs can be fetched");
        };
        if host.contains(['*', '"', '$', '{']) {
            return Err("that is not a host's name");
        }
        Ok(Self {
            host: host.to_owned(),
            port,
            secure: scheme == "https",
            subdomains: false,
        })
    }

    fn covers(&self, asked: &Self) -> bool {
        let is_beneath = || {
            let label = asked.host.strip_suffix(&self.host);
            label.is_some_and(|label| label.len() > 1 && label.ends_with('.'))
        };
        self == asked || self.subdomains && self.has_port_of(asked) && is_beneath()
    }

    fn has_port_of(&self, other: &Self) -> bool {
        (self.secure, self.port) == (other.secure, other.port)
    }

    fn address(&self) -> Option<IpAddr> {
        self.host.trim_matches(['[', ']']).parse().ok()
    }

    fn refusal(&self, table: &Written, tried: impl fmt::Display) -> NotGranted {
        table.unless(tried, format_args!("http = [\"{self}\"]"))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, usual_port) = if self.secure {
            ("https", 443)
        } else {
            ("http", 80)
        };
        let star = if self.subdomains { "*." } else { "" };
        write!(f, "{scheme}://{star}{}", self.host)?;
        if self.port != usual_port {
            write!(f, ":{}", self.port)?;
        }
        Ok(())
    }
}

/// A URL that a mod may fetch. Send this value, and ask [`GrantedUrl::admits`] about each address
/// that its host resolves to.
#[derive(Debug, Clone)]
pub struct GrantedUrl {
    url: Url,
    site: Site,
    named_exactly: bool,
    /// The addresses that other grants name, for the same scheme and port.
    addresses: Vec<IpAddr>,
    table: Written,
}

impl GrantedUrl {
    /// The URL, as it was parsed and judged.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// May the request go to this address? One that is not on the public internet needs a grant
    /// that names the host or the address exactly.
    pub fn admits(&self, address: IpAddr) -> Result<(), NotGranted> {
        if self.named_exactly || is_public(address) || self.addresses.contains(&address) {
            return Ok(());
        }
        let site = &self.site;
        Err(site.refusal(
            &self.table,
            format_args!("fetching {site} at the private address {address}"),
        ))
    }
}

impl Grants {
    /// May the mod fetch this URL? Ask again for each redirect.
    pub fn url(&self, text: &str) -> Result<GrantedUrl, NotGranted> {
        let never = |why: &dyn fmt::Display| NotGranted::ever(format!("fetching `{text}`"), why);
        let url = Url::parse(text).map_err(|error| never(&format!("it is not a URL ({error})")))?;
        let site = Site::of(&url).map_err(|why| never(&why))?;
        if !self.is_open && !self.http.iter().any(|granted| granted.covers(&site)) {
            return Err(site.refusal(&self.table, format_args!("fetching {site}")));
        }
        let alike = self.http.iter().filter(|other| other.has_port_of(&site));
        Ok(GrantedUrl {
            named_exactly: self.http.contains(&site),
            addresses: alike.filter_map(Site::address).collect(),
            table: self.table.clone(),
            url,
            site,
        })
    }
}

/// Follows IANA's registries of special-purpose addresses.
fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_special = matches!(
        address.octets(),
        [0 | 224.., ..] // this network; multicast, reserved and broadcast
            | [100, 64..=127, ..] // carrier-grade NAT
            | [192, 0, 0, _] // protocol assignments
            | [192, 88, 99, _] // 6to4 relays
            | [198, 18 | 19, ..] // benchmarking
    );
    !(is_special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let carried = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // NAT64 and 6to4 lead to the IPv4 address that they carry.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(carried(high, low))
        }
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}
