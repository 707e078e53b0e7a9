//! The thread that listens for one box.

use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::task::{JoinSet, LocalSet, yield_now};
use tokio::time::{sleep, timeout};

use super::station::Station;
use super::{Listeners, Network, PROXY_PORT, Traffic, proxy};
use crate::token::Token;

/// For each port. Further connections wait in the backlog.
pub(super) const MAX_CONNECTIONS: usize = 128;
/// How long the rest of what an ended box had sent may take to read.
const LAST_READING: Duration = Duration::from_secs(10);
/// The pause after a socket's error, such as a lack of descriptors. What waits there stays.
const RETRY: Duration = Duration::from_millis(20);

/// Serves until the sender of `ended` is dropped, and then reads the rest.
pub(super) fn run(
    network: Arc<Network>,
    listeners: Listeners,
    token: &Token,
    started: Instant,
    ended: watch::Receiver<()>,
) -> io::Result<Traffic> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let station = Station::new(network, token.as_str(), started, ended)?;
    let is_complete = LocalSet::new().block_on(&runtime, async {
        let Listeners { proxy, http, https, dns } = listeners;
        let mut services = JoinSet::new();
        services.spawn_local(Rc::clone(&station).answer_names(dns));
        for (listener, port) in [(proxy, PROXY_PORT), (http, 80), (https, 443)] {
            services.spawn_local(Rc::clone(&station).accept(listener, port));
        }
        station.until_end(std::future::pending::<()>()).await;
        let all_read = async {
            while let Some(service) = services.join_next().await {
                station.expect(matches!(service, Ok(Ok(()))));
            }
        };
        timeout(LAST_READING, all_read).await.is_ok()
    });
    // The system's resolver may still wait for an allowed name.
    runtime.shutdown_background();
    station.expect(is_complete);
    Ok(station.traffic())
}

impl Station {
    async fn answer_names(self: Rc<Self>, socket: UdpSocket) -> io::Result<()> {
        socket.set_nonblocking(true)?;
        // As much as the system grants, since a datagram that finds it full is lost.
        rustix::net::sockopt::set_socket_recv_buffer_size(&socket, 4 << 20)?;
        let watched = tokio::net::UdpSocket::from_std(socket.try_clone()?)?;
        let mut buffer = vec![0; u16::MAX.into()];
        loop {
            let has_ended = self.has_ended();
            match socket.recv_from(&mut buffer) {
                Ok((length, client)) => {
                    // A client that gets no answer asks again.
                    self.answer(&buffer[..length]).map(|answer| socket.send_to(&answer, client));
                    yield_now().await;
                }
                Err(error) if error.kind() != ErrorKind::WouldBlock => sleep(RETRY).await,
                Err(_) if has_ended => return Ok(()),
                Err(_) => drop(self.until_end(watched.peek_sender()).await),
            }
        }
    }

    async fn accept(self: Rc<Self>, listener: TcpListener, port: u16) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let watched = tokio::net::TcpListener::from_std(listener.try_clone()?)?;
        let mut connections = JoinSet::new();
        while let Some(stream) = self.next(&listener, &watched).await {
            connections.spawn_local(proxy::serve(Rc::clone(&self), stream, port));
            while let Some(served) = connections.try_join_next() {
                self.expect(matches!(served, Ok(Ok(()))));
            }
            if connections.len() >= MAX_CONNECTIONS {
                self.full_ports.update(|ports| ports + 1);
                self.expect(matches!(connections.join_next().await, Some(Ok(Ok(())))));
                self.full_ports.update(|ports| ports - 1);
            }
        }
        while let Some(served) = connections.join_next().await {
            self.expect(matches!(served, Ok(Ok(()))));
        }
        Ok(())
    }

    /// The next connection. None once the box has ended and the backlog is empty.
    async fn next(
        &self,
        listener: &TcpListener,
        watched: &tokio::net::TcpListener,
    ) -> Option<TcpStream> {
        yield_now().await;
        loop {
            let accepted = match self.until_end(watched.accept()).await {
                Some(accepted) => accepted.and_then(|(stream, _)| stream.into_std()),
                // The runtime may not have heard of the last ones yet.
                None => listener.accept().map(|(stream, _)| stream),
            };
            match accepted {
                Ok(stream) => return Some(stream),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return None,
                Err(_) => sleep(RETRY).await,
            }
        }
    }
}
