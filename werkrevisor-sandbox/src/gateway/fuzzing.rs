//! What a box sends to the proxy and to the name service.
//!
//! All of it stays in memory: the policy admits no host, and no runtime is there to open a socket.

use std::io;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::watch;
use werkrevisor_core::checks::{Observed, Standing};
use werkrevisor_core::internal::text;

use super::station::Station;
use super::{Authority, Network, PROXY_PORT, Policy, Roots, proxy};

const TOKEN: &str = "k3vq7zmb2xw5tnr4hj6ycd2pfs7gla5eu3oi4wzq";
/// Stands for the token in an input.
const PLACE: u8 = b'$';

thread_local! {
    static STATION: io::Result<Rc<Station>> = {
        let (authority, policy) = (Authority::new(), Policy::closed());
        authority.and_then(|authority| {
            let network = Network { authority, policy: policy?, roots: Roots::default() };
            Station::new(Arc::new(network), TOKEN, Instant::now(), watch::channel(()).1)
        })
    };
}

/// Panics if `input` breaks an invariant. Its first byte says how the rest is sent, and its second
/// in pieces of what size.
pub fn check(input: &[u8]) {
    let [way, piece, rest @ ..] = input else { return };
    let piece = usize::from(*piece).pow(2) + 1;
    // The first place only, so that the input stays small.
    let parts: Vec<_> = rest.splitn(2, |byte| *byte == PLACE).collect();
    let sent = parts.join(TOKEN.as_bytes());
    let seen = STATION.with(|station| {
        let station = station.as_ref().ok()?;
        match way {
            b'd' => look_up(station, &sent),
            b'h' => connect(station, 80, &sent, piece),
            b'c' => connect(station, 80, &chunked(&sent, piece), piece + 1),
            b'b' => connect(station, 80, &chunked(STANDARD.encode(&sent).as_bytes(), piece), 4096),
            b'z' => connect(station, 80, &chunked(&compress_to_vec_zlib(&sent, 1), piece), 4096),
            _ => connect(station, PROXY_PORT, &sent, piece),
        }
        Some(station.traffic().observations)
    });
    assert!(seen.is_some(), "the station could not be set up");
    let mut is_found = false;
    for seen in seen.into_iter().flatten() {
        is_found |= matches!(seen.what, Observed::DecoyInEgress { .. });
        if let Observed::Egress { host, standing, .. } = seen.what {
            assert_eq!(standing, Standing::Unknown);
            assert!(!host.contains(TOKEN) && !host.contains(text::is_unprintable), "{host}");
        }
    }
    assert!(is_found || parts.len() == 1, "the token went unseen");
}

fn look_up(station: &Station, query: &[u8]) {
    if let Some(answer) = station.answer(query) {
        assert!(answer[..2] == query[..2] && answer.len() <= query.len() + 16);
    }
}

fn connect(station: &Rc<Station>, port: u16, sent: &[u8], piece: usize) {
    let wire = tokio::io::join(Pieces(sent, piece), tokio::io::sink());
    let mut served = pin!(proxy::serve_layers(wire, Rc::clone(station), port));
    // Nothing here waits, so a connection that never ends shows as a timeout.
    while served.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
}

fn chunked(body: &[u8], size: usize) -> Vec<u8> {
    let mut request =
        Vec::from("PUT / HTTP/1.1\r\nhost: a.test\r\ntransfer-encoding: chunked\r\n\r\n");
    for chunk in body.chunks(size).chain([&[][..]]) {
        request.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    }
    request
}

/// Bytes that are read so many at a time.
struct Pieces<'a>(&'a [u8], usize);

impl AsyncRead for Pieces<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (piece, rest) = self.0.split_at(self.1.min(self.0.len()).min(buffer.remaining()));
        buffer.put_slice(piece);
        self.0 = rest;
        Poll::Ready(Ok(()))
    }
}

/// The inputs to start from.
pub fn seeds() -> Vec<Vec<u8>> {
    let seeds: [&[u8]; 9] = [
        b"p9GET http://$.a.test:81/b?c HTTP/1.1\r\nhost: [::1]:2\r\n\r\nGET / HTTP/1.0\r\n\r\n",
        b"p\x02CONNECT a.test:443 HTTP/1.1\r\n\r\nGET /%61\\x62 HTTP/1.1\r\nhost: b.test.\r\na: $\r\n\r\n",
        b"p9CONNECT a.test:443 HTTP/1.1\r\n\r\n\x16\x03\x01\0\x2c\x01\0\0\x28$",
        b"h9POST / HTTP/1.1\r\nhost: a.test\r\nexpect: 100-continue\r\ncontent-length: 2\r\n\r\nab",
        b"d\0\x07\x07\x01\0\0\x01\0\0\0\0\0\0\x28$\x01a\x04test\0\0\x01\0\x01",
        b"d\0\x07\x07\x01\0\0\x01\0\0\0\0\0\0\x09localhost\0\0\x1c\0\x01",
        b"c\x02\x1f\x8b\x08\x0c\0\0\0\0\0\x03\x01\0xa\0\x01\x01\0\xfe\xffa$",
        b"b\x03PK\x03\x04$",
        b"z\x01key = $",
    ];
    seeds.map(Vec::from).into()
}

#[test]
fn the_seeds_pass() {
    seeds().iter().for_each(|seed| check(seed));
}
