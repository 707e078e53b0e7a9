//! The thread that serves one box, and what its tasks share.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, watch};
use tokio::task::{JoinSet, LocalSet, yield_now};
use tokio::time::{sleep, timeout};
use werkrevisor_core::checks::{Carrier, Observed};

use super::dns::{self, Question};
use super::ledger::Ledger;
use super::policy::host_name;
use super::search::{Found, Search};
use super::{ADDRESS, Listeners, Network, PROXY_PORT, Traffic, proxy};
use crate::token::Token;

/// For each port. Further connections wait in the backlog.
pub(super) const MAX_CONNECTIONS: usize = 128;
/// How many bytes the bodies of all requests hold together.
const MAX_BUFFERED: usize = 64 << 20;
/// How long the rest of what an ended box had sent may take to read.
const LAST_READING: Duration = Duration::from_secs(10);
/// The pause after a socket's error, such as a lack of descriptors. What waits there stays.
const RETRY: Duration = Duration::from_millis(20);

pub(super) struct Station {
    pub(super) network: Arc<Network>,
    pub(super) search: Search,
    pub(super) buffer: Semaphore,
    ledger: RefCell<Ledger>,
    ended: watch::Receiver<()>,
    /// How many ports have all their connections.
    full_ports: Cell<u8>,
    armed: Cell<bool>,
}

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
    pub(super) fn new(
        network: Arc<Network>,
        token: &str,
        started: Instant,
        ended: watch::Receiver<()>,
    ) -> io::Result<Rc<Self>> {
        Ok(Rc::new(Self {
            network,
            search: Search::new(token)?,
            buffer: Semaphore::new(MAX_BUFFERED),
            ledger: RefCell::new(Ledger::new(started)),
            ended,
            full_ports: Cell::new(0),
            armed: Cell::new(true),
        }))
    }

    /// Takes out what was observed.
    pub(super) fn traffic(&self) -> Traffic {
        self.ledger.replace(Ledger::new(Instant::now())).traffic(self.armed.get())
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended.has_changed().is_err()
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.full_ports.get() > 0
    }

    /// The result of `work`, unless the box ends first.
    pub(super) async fn until_end<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut ended = self.ended.clone();
        let (mut ended, mut work) = (pin!(ended.changed()), pin!(work));
        poll_fn(|context| match ended.as_mut().poll(context) {
            Poll::Ready(_) => Poll::Ready(None),
            Poll::Pending => work.as_mut().poll(context).map(Some),
        })
        .await
    }

    /// Records a look-up or a contact, and says whether the name carried the token.
    pub(super) fn egress(&self, host: &str, port: Option<u16>, at: Instant) -> bool {
        let standing = self.network.policy.standing(host, port);
        let (host, carried) = self.search.shown(host);
        let mut ledger = self.ledger.borrow_mut();
        ledger.record(Observed::Egress { host: host.clone(), port, standing }, at);
        if carried {
            ledger.record(Observed::DecoyInEgress { host, port, carrier: Carrier::HostName }, at);
        }
        carried
    }

    /// Records that the token was sent to `host`, or with none to the gateway itself.
    pub(super) fn decoy(
        &self,
        host: Option<&str>,
        port: Option<u16>,
        carrier: Carrier,
        at: Instant,
    ) {
        let host = host.map_or_else(|| ADDRESS.to_string(), str::to_owned);
        self.egress(&host, port, at);
        let (host, _) = self.search.shown(&host);
        self.ledger.borrow_mut().record(Observed::DecoyInEgress { host, port, carrier }, at);
    }

    fn expect(&self, went_well: bool) {
        self.armed.set(self.armed.get() && went_well);
    }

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

    pub(super) fn answer(&self, query: &[u8]) -> Option<Vec<u8>> {
        let question = Question::read(query);
        let host = question.as_ref().map(|question| host_name(&question.name));
        let has_token = |bytes| self.search.find(bytes) == Found::Token;
        match host.as_deref() {
            host if has_token(query) => self.decoy(host, None, Carrier::HostName, Instant::now()),
            Some(host) if !dns::is_local(host) || has_token(host.as_bytes()) => {
                self.egress(host, None, Instant::now());
            }
            _ => {}
        }
        Some(question?.answer())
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
