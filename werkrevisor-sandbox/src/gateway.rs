//! The only way out of a box: a proxy and a name service that run outside of it.

mod authority;
mod clients;
mod dns;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod ledger;
mod listening;
mod policy;
mod proxy;
mod request;
mod search;
mod station;
mod tap;
#[cfg(test)]
mod tests;
mod upstream;
mod wire;

use std::io;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Instant;

use hyper::Uri;
use tokio::sync::watch;
use werkrevisor_core::checks::{Observation, Standing};
use werkrevisor_core::internal::config::{Config, HostPattern, Sandboxing};

use self::authority::Authority;
use self::policy::{Policy, Target};
use self::upstream::Roots;
use crate::token::Token;

/// The address in a box that the listeners are bound to, and that every name resolves to.
/// The application under test keeps all of 127.0.0.1.
pub(crate) const ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 53);
pub(crate) const PROXY_PORT: u16 = 3128;
/// The name that a box has for itself.
pub(crate) const HOST_NAME: &str = "ci";
/// The script that gives Gradle the Maven index. It is in every box, and since no variable can name
/// it, a command passes it with `--init-script`.
pub(crate) const GRADLE_INIT: &str = "/etc/werkrevisor/init.gradle";

/// Sockets that were bound inside a box's network, and are served from outside.
pub(crate) struct Listeners {
    pub(crate) proxy: TcpListener,
    pub(crate) http: TcpListener,
    pub(crate) https: TcpListener,
    pub(crate) dns: UdpSocket,
}

/// What the boxes of one review share: a certificate authority, and the hosts that they may reach.
pub(crate) struct Network {
    authority: Authority,
    policy: Policy,
    roots: Roots,
}

impl Network {
    pub(crate) fn new(sandbox: &Sandboxing, allowed: &[HostPattern]) -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            authority: Authority::new()?,
            policy: Policy::new(sandbox, allowed)?,
            roots: Roots::default(),
        }))
    }

    /// The files that make clients trust the proxy and use the indexes, by their absolute path.
    ///
    /// All are below `/etc`, some in folders of their own, except `/.cargo/config.toml`, which is
    /// there only with an index for Cargo.
    pub(crate) fn files(&self) -> Vec<(&'static str, Vec<u8>)> {
        clients::files(&self.authority, &self.policy)
    }

    /// The variables that do the same.
    pub(crate) fn environment(&self) -> Vec<(&'static str, String)> {
        clients::environment(&self.policy)
    }

    /// Serves one box until [`Gateway::finish`]. Times count from `started`.
    pub(crate) fn serve(
        self: &Arc<Self>,
        listeners: Listeners,
        token: &Token,
        started: Instant,
    ) -> io::Result<Gateway> {
        let (network, token) = (Arc::clone(self), token.clone());
        let (running, ended) = watch::channel(());
        let thread = thread::Builder::new()
            .name("gateway".into())
            .spawn(move || listening::run(network, listeners, &token, started, ended))?;
        Ok(Gateway { running, thread })
    }
}

/// Whether `url` is at an index or an allowed host.
pub(crate) fn may_reach(config: &Config, url: &Uri) -> bool {
    let policy = Policy::new(&config.sandbox, &config.checks.allow_hosts).ok();
    policy.zip(Target::of(url)).is_some_and(|(policy, Target { host, port, .. })| {
        policy.standing(&host, Some(port)) != Standing::Unknown
    })
}

/// The proxy and the name service of one box. Dropping it stops them too.
pub(crate) struct Gateway {
    /// Its drop says that the box has ended.
    running: watch::Sender<()>,
    thread: JoinHandle<io::Result<Traffic>>,
}

/// What a gateway saw.
pub(crate) struct Traffic {
    /// Each distinct observation once, at its first time.
    pub(crate) observations: Vec<Observation>,
    pub(crate) omitted: u32,
    /// Whether all that the box sent was read.
    pub(crate) armed: bool,
}

impl Gateway {
    /// Reads what the ended box had still sent, and stops.
    pub(crate) fn finish(self) -> Traffic {
        drop(self.running);
        let traffic = self.thread.join().ok().and_then(Result::ok);
        traffic.unwrap_or(Traffic { observations: Vec::new(), omitted: 0, armed: false })
    }
}
