//! What the tasks that serve one box share.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use tokio::sync::{Semaphore, watch};
use werkrevisor_core::checks::{Carrier, Observed};

use super::dns::{self, Question};
use super::ledger::Ledger;
use super::policy::host_name;
use super::search::{Found, Search};
use super::{ADDRESS, Network, Traffic};

/// How many bytes the bodies of all requests hold together.
const MAX_BUFFERED: usize = 64 << 20;

pub(super) struct Station {
    pub(super) network: Arc<Network>,
    pub(super) search: Search,
    pub(super) buffer: Semaphore,
    ledger: RefCell<Ledger>,
    ended: watch::Receiver<()>,
    /// How many ports have all their connections.
    pub(super) full_ports: Cell<u8>,
    armed: Cell<bool>,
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

    pub(super) fn expect(&self, went_well: bool) {
        self.armed.set(self.armed.get() && went_well);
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
}
