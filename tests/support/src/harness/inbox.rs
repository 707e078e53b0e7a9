//! A server whose forges never answer, so that all that it stores stays in its queue.

use super::{Answer, Delivery, Running, Setup};
use crate::{Reply, Server};

pub const KINDS: [&str; 3] = ["gitea", "github", "gitlab"];

pub struct Inbox {
    pub setup: Setup,
    pub server: Running,
}

impl Inbox {
    pub fn new() -> Self {
        Self::with(Setup::new())
    }

    /// Adds a forge of each kind, named after it, that serves `acme/*`; and `polled`, without webhooks.
    pub fn with(setup: Setup) -> Self {
        let url = Server::start(|_| Reply::Padding).url;
        let entry = |name, kind| {
            format!(
                "[[forges]]\nname = '{name}'\nkind = '{kind}'\nurl = '{url}/{name}'\n\
                 token_env = 'FORGE_TOKEN'\nrepositories = ['acme/*']"
            )
        };
        let setup = setup.variable("FORGE_TOKEN", "the-token-of-the-bot");
        let setup = KINDS.into_iter().fold(setup.config(&entry("polled", "gitea")), |it, kind| {
            it.config(&entry(kind, kind)).config("webhook_secret_env = 'WEBHOOK_SECRET'")
        });
        Self { server: setup.start(), setup }
    }

    /// A delivery that the server stores.
    pub fn delivery(kind: &'static str, number: u64) -> Delivery {
        Delivery::opened(kind, "acme/shop", number, &"a".repeat(40))
    }

    #[track_caller]
    pub fn send(&self, delivery: &Delivery) -> Answer {
        delivery.send(&self.server, delivery.kind)
    }

    /// How many pull requests are in the queue.
    #[track_caller]
    pub fn queued(&self) -> u64 {
        let text = self.server.get("/metrics").text;
        let gauges = text.lines().filter_map(|line| line.strip_prefix("werkrevisor_queue_"));
        let counts = gauges.map(|line| line.split_once(' ').unwrap().1.parse::<u64>().unwrap());
        counts.reduce(|waiting, running| waiting + running).unwrap()
    }
}
