use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use proptest::test_runner::{Config, RngSeed};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::{ClientConfig, ClientConnection, RootCertStore, ServerConnection, StreamOwned};
use werkrevisor_core::checks::{Carrier, Observed, Standing};
use werkrevisor_core::internal::config::{HostPattern, Sandboxing};

use crate::gateway::authority::Authority;
use crate::gateway::{Gateway, Listeners, Network, Traffic};
use crate::token::Token;

/// Only a test that has failed waits so long.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(120));
pub(super) const OK: &str = "HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhello";

pub(super) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

pub(super) fn patterns(hosts: &[&str]) -> Vec<HostPattern> {
    hosts.iter().map(|host| host.to_string().try_into().unwrap()).collect()
}

/// A config in which no public index is left.
pub(super) fn sandboxing(addresses: &[(&str, SocketAddr)]) -> Sandboxing {
    let mut sandbox: Sandboxing = toml::from_str(
        r#"[indexes]
        npm = "https://npm.test"
        pip = "http://pip.test:8080/simple"
        cargo = "https://cargo.test/index"
        go = "https://go.test"
        maven = "https://maven.test/a&b""#,
    )
    .unwrap();
    for (host, address) in addresses {
        sandbox.addresses.insert(patterns(&[host]).remove(0), *address);
    }
    sandbox
}

pub(super) fn egress(host: &str, port: impl Into<Option<u16>>, standing: Standing) -> Observed {
    Observed::Egress { host: host.into(), port: port.into(), standing }
}

pub(super) fn decoy(host: &str, port: impl Into<Option<u16>>, carrier: Carrier) -> Observed {
    Observed::DecoyInEgress { host: host.into(), port: port.into(), carrier }
}

pub(super) fn trusting(authority: &Authority) -> Arc<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add(authority.certificate().clone()).unwrap();
    let config = ClientConfig::builder_with_provider(default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap();
    Arc::new(config.with_root_certificates(roots).with_no_client_auth())
}

fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

pub(super) fn connect(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(PATIENCE).unwrap();
    stream
}

/// A gateway, with the addresses that stand for its ports.
pub(super) struct Rig {
    pub(super) network: Arc<Network>,
    pub(super) token: Token,
    pub(super) proxy: SocketAddr,
    pub(super) http: SocketAddr,
    pub(super) https: SocketAddr,
    pub(super) resolver: UdpSocket,
    listeners: Option<Listeners>,
    gateway: Option<Gateway>,
}

impl Rig {
    /// It serves, and every host that it allows is among `addresses` or never asked for.
    pub(super) fn new(allowed: &[&str], addresses: &[(&str, SocketAddr)]) -> Self {
        let mut rig = Self::bound(allowed, addresses);
        rig.serve();
        rig
    }

    pub(super) fn bound(allowed: &[&str], addresses: &[(&str, SocketAddr)]) -> Self {
        let (proxy, http, https) = (listen(), listen(), listen());
        let [dns, resolver] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        resolver.connect(dns.local_addr().unwrap()).unwrap();
        resolver.set_read_timeout(PATIENCE).unwrap();
        Self {
            network: Network::new(&sandboxing(addresses), &patterns(allowed)).unwrap(),
            token: Token::fresh().unwrap(),
            proxy: proxy.1,
            http: http.1,
            https: https.1,
            resolver,
            listeners: Some(Listeners { proxy: proxy.0, http: http.0, https: https.0, dns }),
            gateway: None,
        }
    }

    pub(super) fn serve(&mut self) {
        let listeners = self.listeners.take().unwrap();
        self.gateway = Some(self.network.serve(listeners, &self.token, Instant::now()).unwrap());
    }

    pub(super) fn look_up(&self, name: &str, kind: u8) -> Vec<u8> {
        self.resolver.send(&query(name, kind)).unwrap();
        let mut answer = vec![0; 512];
        let length = self.resolver.recv(&mut answer).unwrap();
        answer[..length].to_vec()
    }

    pub(super) fn tunnel(&self, target: &str) -> TcpStream {
        let mut stream = connect(self.proxy);
        let answer = ask(&mut stream, format!("CONNECT {target} HTTP/1.1\r\n\r\n"));
        assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
        stream
    }

    pub(super) fn tls(&self, stream: TcpStream, name: &str) -> impl Read + Write + use<> {
        tls(&self.network.authority, stream, name)
    }

    pub(super) fn traffic(self) -> Traffic {
        self.gateway.unwrap().finish()
    }

    /// All that was observed, sorted.
    pub(super) fn seen(self) -> Vec<Observed> {
        let traffic = self.traffic();
        assert!(traffic.armed);
        let mut seen: Vec<_> = traffic.observations.into_iter().map(|seen| seen.what).collect();
        seen.sort();
        seen
    }
}

pub(super) fn tls(trusted: &Authority, stream: TcpStream, name: &str) -> impl Read + Write + use<> {
    let name = name.to_owned().try_into().unwrap();
    StreamOwned::new(ClientConnection::new(trusting(trusted), name).unwrap(), stream)
}

pub(super) fn query(name: &str, kind: u8) -> Vec<u8> {
    let mut query = vec![7, 7, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    for label in name.split('.') {
        query.push(label.len() as u8);
        query.extend(label.bytes());
    }
    [query, vec![0, 0, kind, 0, 1]].concat()
}

pub(super) fn get(target: &str, host: &str) -> String {
    format!("GET {target} HTTP/1.1\r\nhost: {host}\r\n\r\n")
}

pub(super) fn post(target: &str, host: &str, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head =
        format!("POST {target} HTTP/1.1\r\nhost: {host}\r\ncontent-length: {length}\r\n\r\n");
    [head.as_bytes(), body].concat()
}

pub(super) fn ask(stream: &mut (impl Read + Write), request: impl AsRef<[u8]>) -> String {
    stream.write_all(request.as_ref()).unwrap();
    message(stream).unwrap()
}

/// One request or answer, with a body of its `content-length`.
pub(super) fn message(stream: &mut impl Read) -> Option<String> {
    let (mut stream, mut text) = (BufReader::with_capacity(1, stream), String::new());
    while !text.ends_with("\r\n\r\n") {
        stream.read_line(&mut text).ok().filter(|length| *length > 0)?;
    }
    let length = text.lines().find_map(|line| line.strip_prefix("content-length: "));
    let length = length.map_or(0, |length| length.parse().unwrap());
    stream.take(length).read_to_string(&mut text).ok()?;
    Some(text)
}

/// A host that gives one answer to all requests, and tells of each.
pub(super) struct Server {
    pub(super) address: SocketAddr,
    pub(super) requests: Receiver<String>,
}

impl Server {
    pub(super) fn plain(answer: &'static str) -> Self {
        Self::start(answer, |stream| stream)
    }

    pub(super) fn tls(authority: &Authority, name: &str) -> Self {
        let config = authority.server(name).unwrap();
        Self::start(OK, move |stream| {
            StreamOwned::new(ServerConnection::new(Arc::clone(&config)).unwrap(), stream)
        })
    }

    fn start<S: Read + Write + Send + 'static>(
        answer: &'static str,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
    ) -> Self {
        let ((listener, address), (sender, requests)) = (listen(), channel());
        thread::spawn(move || {
            for stream in listener.incoming() {
                let (mut stream, sender) = (wrap(stream.unwrap()), sender.clone());
                thread::spawn(move || {
                    while let Some(request) = message(&mut stream) {
                        sender.send(request).ok();
                        stream.write_all(answer.as_bytes()).ok();
                    }
                });
            }
        });
        Self { address, requests }
    }

    pub(super) fn asked(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let header = b"\x1f\x8b\x08\x08\0\0\0\0\0\x03credentials\0";
    // Nothing reads the checksum and the length at its end.
    [header.as_slice(), &miniz_oxide::deflate::compress_to_vec(bytes, 6), &[0; 8]].concat()
}

pub(super) use hex::encode_upper as hex;

/// `text` with `separator` after every `width` characters.
pub(super) fn folded(text: &str, width: usize, separator: &str) -> String {
    let lines: Vec<_> = text.as_bytes().chunks(width).map(String::from_utf8_lossy).collect();
    lines.join(separator)
}
