//! The layers of one connection: a tunnel, TLS and HTTP, of which a client may use any.

use std::convert::Infallible;
use std::future::poll_fn;
use std::io::{self, Cursor};
use std::net::TcpStream;
use std::rc::Rc;

use hyper::body::Bytes;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::server::Acceptor;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio_rustls::LazyConfigAcceptor;
use werkrevisor_core::checks::Carrier;

use super::policy::host_name;
use super::request::{Exchange, Route};
use super::station::Station;
use super::tap::{Contact, Tap};
use super::wire::Wire;
use super::{ADDRESS, PROXY_PORT};

const TLS_HANDSHAKE: u8 = 0x16;
const MAX_HEAD_BYTES: usize = 64 << 10;

pub(super) trait Stream: AsyncRead + AsyncWrite + Unpin {}

impl<S: AsyncRead + AsyncWrite + Unpin> Stream for S {}

/// Serves a connection to `port`. No client can make it fail.
pub(super) async fn serve(station: Rc<Station>, stream: TcpStream, port: u16) -> io::Result<()> {
    serve_layers(Wire::new(stream, Rc::clone(&station))?, station, port).await;
    Ok(())
}

pub(super) async fn serve_layers(wire: impl Stream, station: Rc<Station>, port: u16) {
    let contact = Contact::new(station, port);
    let mut tap = Tap::new(wire, &contact, Carrier::Http);
    if port != PROXY_PORT {
        serve_host(&mut tap, &contact, Route::to(port)).await;
    } else if let Some((route, sent_ahead)) = serve_http(&mut tap, &contact, Route::proxy()).await {
        serve_host(&mut replayed(sent_ahead, &mut tap), &contact, route).await;
    }
    tap.close().await;
}

/// Stands in for the host that the client believes to have reached, allowed or not.
async fn serve_host(stream: &mut dyn Stream, contact: &Contact, mut route: Route) -> Option<()> {
    let first = stream.read_u8().await.ok()?;
    let mut stream = replayed(vec![first].into(), stream);
    if first != TLS_HANDSHAKE {
        return serve_http(&mut stream, contact, route).await.map(drop);
    }
    let hello = LazyConfigAcceptor::new(Acceptor::default(), stream).await.ok()?;
    // It is recorded before the client can reject the certificate.
    if let Some(name) = hello.client_hello().server_name() {
        route.name(contact, host_name(name.as_bytes()));
    }
    route.tls = true;
    let host = route.hosts.last().cloned().unwrap_or_else(|| ADDRESS.to_string());
    let config = contact.station.network.authority.server(&host).ok()?;
    let mut tap = Tap::new(hello.into_stream(config).await.ok()?, contact, Carrier::Tls);
    serve_http(&mut tap, contact, route).await;
    tap.close().await;
    Some(())
}

/// Answers requests. After a `CONNECT` it gives the tunnel's route and first bytes.
async fn serve_http(
    stream: &mut dyn Stream,
    contact: &Contact,
    route: Route,
) -> Option<(Route, Bytes)> {
    let exchange = &Exchange::new(contact, route);
    let service = service_fn(|request| {
        Box::pin(async move { Ok::<_, Infallible>(exchange.answer(request).await) })
    });
    let mut connection = http1::Builder::new()
        .half_close(true) // A request counts even if its client is gone.
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    poll_fn(|context| connection.poll_without_shutdown(context)).await.ok()?;
    Some((exchange.tunnel.take()?, connection.into_parts().read_buf))
}

/// `stream`, with `read` put back before it.
fn replayed(read: Bytes, stream: &mut dyn Stream) -> impl Stream {
    let (reader, writer) = tokio::io::split(stream);
    tokio::io::join(Cursor::new(read).chain(reader), writer)
}
