//! Which hosts a box may reach, and at which addresses.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use hyper::{Method, StatusCode, Uri};
use percent_encoding::percent_encode;
use werkrevisor_core::checks::{Ecosystem, Standing};
use werkrevisor_core::internal::config::{BaseUrl, HostPattern, Sandboxing};
use werkrevisor_core::internal::text::URL_PART;

pub(super) const MAX_HOST_CHARS: usize = 253;

/// Hosts that serve packages and nothing else: no general site for code or files.
const PUBLIC_INDEXES: [(Ecosystem, &[&str]); 5] = [
    (Ecosystem::Npm, &["registry.npmjs.org", "registry.yarnpkg.com"]),
    (Ecosystem::Pip, &["pypi.org", "files.pythonhosted.org"]),
    (Ecosystem::Cargo, &["index.crates.io", "static.crates.io", "crates.io"]),
    (Ecosystem::Go, &["proxy.golang.org", "sum.golang.org"]),
    (
        Ecosystem::Maven,
        &[
            "repo.maven.apache.org",
            "repo1.maven.org",
            "plugins.gradle.org",
            "plugins-artifacts.gradle.org",
        ],
    ),
];

/// Where a request is meant to go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Target {
    /// As [`host_name`] gives it. It may hold the token.
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) tls: bool,
}

impl Target {
    /// The target of an absolute URL, or of a `CONNECT`.
    pub(super) fn of(uri: &Uri) -> Option<Self> {
        let tls = uri.scheme_str() != Some("http");
        let port = uri.port_u16().unwrap_or(usual_port(tls));
        Some(Self { host: host_name(uri.host()?.as_bytes()), port, tls })
    }

    /// The value of a `Host` header for it.
    pub(super) fn authority(&self) -> String {
        let Self { host, port, tls } = self;
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        if *port == usual_port(*tls) { host } else { format!("{host}:{port}") }
    }
}

pub(super) fn usual_port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

/// A name as a client sent it, in printable lower case, without brackets or a dot at its end.
pub(super) fn host_name(sent: &[u8]) -> String {
    let inner = sent.strip_prefix(b"[").and_then(|sent| sent.strip_suffix(b"]"));
    let name = inner.or(sent.strip_suffix(b".")).unwrap_or(sent);
    percent_encode(name, &const { URL_PART.remove(b':') }).to_string().to_ascii_lowercase()
}

/// Why a request is not relayed. The box reads it as the body of the answer.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("this host is no package index; to allow it, add it to [checks] allow_hosts")]
    Unknown,
    #[error("this port is closed; to reach it, name the host in [sandbox] addresses")]
    Port,
    #[error("an index takes only GET and HEAD; for more, add it to [checks] allow_hosts")]
    Method,
    #[error("this host has no public address; to reach it, name it in [sandbox] addresses")]
    Private,
    #[error("the request holds credentials from a decoy file")]
    Decoy,
    #[error("the tunnel, the TLS server name and the request name different hosts")]
    Mismatch,
    #[error("the request names no host, or is incomplete")]
    Malformed,
    #[error("the request is too large to be searched; send it in smaller parts")]
    TooLarge,
    #[error("the host did not answer: {0}")]
    Unreachable(#[from] io::Error),
}

impl Refusal {
    pub(super) fn status(&self) -> StatusCode {
        match self {
            Self::Malformed => StatusCode::BAD_REQUEST,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Unreachable(_) => StatusCode::BAD_GATEWAY,
            _ => StatusCode::FORBIDDEN,
        }
    }
}

/// One of `[sandbox] indexes`.
pub(super) struct Index {
    pub(super) url: BaseUrl,
    pub(super) target: Target,
}

pub(super) struct Policy {
    indexes: BTreeMap<Ecosystem, Index>,
    allowed: Vec<HostPattern>,
    addresses: BTreeMap<HostPattern, SocketAddr>,
}

impl Policy {
    pub(super) fn new(sandbox: &Sandboxing, allowed: &[HostPattern]) -> io::Result<Self> {
        let index = |(ecosystem, url): (&Ecosystem, &BaseUrl)| {
            let target = url.as_str().parse().ok().and_then(|uri| Target::of(&uri));
            let target = target.ok_or_else(|| {
                io::Error::other(format!("{url} in [sandbox] indexes is no valid address"))
            })?;
            Ok((*ecosystem, Index { url: url.clone(), target }))
        };
        Ok(Self {
            indexes: sandbox.indexes.iter().map(index).collect::<io::Result<_>>()?,
            allowed: allowed.to_vec(),
            addresses: sandbox.addresses.clone(),
        })
    }

    /// A policy that admits nothing: each index has a name that [`host_name`] never gives.
    #[cfg(any(test, fuzzing))]
    pub(super) fn closed() -> io::Result<Self> {
        let url = BaseUrl::try_from("http://index.test".to_owned()).map_err(io::Error::other)?;
        let target = Target { host: "NO HOST".into(), port: 0, tls: false };
        let index = || Index { url: url.clone(), target: target.clone() };
        let indexes = PUBLIC_INDEXES.map(|(ecosystem, _)| (ecosystem, index())).into();
        Ok(Self { indexes, allowed: Vec::new(), addresses: BTreeMap::new() })
    }

    pub(super) fn index(&self, ecosystem: Ecosystem) -> Option<&Index> {
        self.indexes.get(&ecosystem)
    }

    /// The standing of a contact, or without a port that of a look-up.
    pub(super) fn standing(&self, host: &str, port: Option<u16>) -> Standing {
        if self.is_index(host, port) {
            Standing::Index
        } else if self.is_allowed(host, port) {
            Standing::Allowed
        } else {
            Standing::Unknown
        }
    }

    pub(super) fn admit(&self, target: &Target, method: &Method) -> Result<(), Refusal> {
        let (host, port) = (target.host.as_str(), Some(target.port));
        let only_reads = matches!(*method, Method::GET | Method::HEAD);
        match self.standing(host, port) {
            Standing::Allowed => Ok(()),
            Standing::Index if only_reads || self.is_allowed(host, port) => Ok(()),
            Standing::Index => Err(Refusal::Method),
            _ if self.standing(host, None) == Standing::Unknown => Err(Refusal::Unknown),
            _ => Err(Refusal::Port),
        }
    }

    /// What `[sandbox] addresses` has for `host`. The narrowest pattern counts.
    pub(super) fn address(&self, host: &str) -> Option<SocketAddr> {
        if host.len() > MAX_HOST_CHARS {
            return None;
        }
        let domains = host.match_indices('.').map(|(dot, _)| format!("*{}", &host[dot..]));
        std::iter::once(host.to_owned())
            .chain(domains)
            .find_map(|pattern| self.addresses.get(&pattern.try_into().ok()?).copied())
    }

    fn is_index(&self, host: &str, port: Option<u16>) -> bool {
        let is_open = || self.is_open(host, port);
        let is_public = PUBLIC_INDEXES
            .iter()
            .any(|(ecosystem, hosts)| hosts.contains(&host) && self.index(*ecosystem).is_none());
        (is_public && is_open())
            || self.indexes.values().any(|Index { target, .. }| {
                target.host == host && (port == Some(target.port) || is_open())
            })
    }

    fn is_allowed(&self, host: &str, port: Option<u16>) -> bool {
        self.allowed.iter().any(|pattern| pattern.matches(host)) && self.is_open(host, port)
    }

    fn is_open(&self, host: &str, port: Option<u16>) -> bool {
        matches!(port, None | Some(80 | 443)) || self.address(host).is_some()
    }
}

/// The addresses that a name resolved to, unless one of them is not public.
pub(super) fn only_public(addresses: Vec<SocketAddr>) -> Result<Vec<SocketAddr>, Refusal> {
    let is_public = |address: &SocketAddr| match address.ip().to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    };
    if addresses.iter().all(is_public) { Ok(addresses) } else { Err(Refusal::Private) }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_reserved = matches!(
        address.octets(),
        // This network, multicast and future use; carrier NAT; protocols; 6to4 relays; benchmarks.
        [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [192, 88, 99, _] | [198, 18 | 19, ..]
        // Azure serves a machine's own configuration here.
        | [168, 63, 129, 16]
    );
    !(is_reserved
        || address.is_loopback()
        || address.is_private()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 leads to the IPv4 address at its end.
        [0x64, 0xFF9B, 0, 0, 0, 0, ..] => is_public_v4((address.to_bits() as u32).into()),
        // Protocols such as Teredo, documentation, and 6to4.
        [0x2001, 0..0x200 | 0xDB8, ..] | [0x3FFF, 0..0x1000, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}
