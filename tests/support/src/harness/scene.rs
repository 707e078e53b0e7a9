//! A forge and a model for a server to work with.

use std::ops::Deref;

use super::{Delivery, Running, Setup, wait_until};
use crate::gate::play::{GATE, Play};
use crate::gate::stage::{Stage, User};
use crate::gate::world::{Face, StandIn};

/// It opens pull requests, scripts the model and reads the forge as a [`Play`] does.
pub struct Scene<S>(Play<S>);

impl<S> Deref for Scene<S> {
    type Target = Play<S>;

    fn deref(&self) -> &Play<S> {
        &self.0
    }
}

impl<S: Stage> Scene<S> {
    pub fn new() -> Self {
        Self(Play::new())
    }

    /// A server that approves and merges. Its config ends in `[gate]`.
    pub fn setup(&self) -> Setup {
        self.setup_with_model(&self.model.url)
    }

    pub fn setup_with_model(&self, url: &str) -> Setup {
        let [author, human] = [User::Author, User::Human].map(|user| self.forge.login(user));
        Setup::new().variable("FORGE_TOKEN", &self.forge.bot_token()).variable("CHAT", &self.chat.server.url).config(&format!(
            "[engine]\nmode = 'llm'\n\
             [llm]\nprovider = 'openai'\nbase_url = '{url}/v1'\nmodel = 'stand-in'\nmax_retries = 0\n\
             {}webhook_secret_env = 'WEBHOOK_SECRET'\n\
             [gate]\napprove = true\nmerge = true\nrequired_checks = []\n\
             authors = ['{author}']\napprovers = ['{human}']",
            self.forge.forge_config()
        ))
    }

    #[track_caller]
    pub fn wait_for_merge(&self, number: u64) {
        wait_until("it is merged", || self.forge.is_merged(number));
    }

    /// Waits for a comment, and for the gate's status in `state`.
    #[track_caller]
    pub fn wait_for_gate(&self, number: u64, state: &str) {
        wait_until(&format!("the gate is {state}"), || {
            !self.forge.bot_comments(number).is_empty() && self.state(number, GATE) == state
        });
    }
}

impl<F: Face> Scene<StandIn<F>> {
    pub fn opened(&self, number: u64) -> Delivery {
        Delivery::opened(F::KIND, F::REPOSITORY, number, &self.forge.head(number))
    }

    /// Delivers the webhook for a new pull request.
    #[track_caller]
    pub fn announce(&self, server: &Running, number: u64) {
        deliver(&self.opened(number), server);
    }

    /// Delivers a webhook such as an approval or a label causes.
    #[track_caller]
    pub fn touch(&self, server: &Running, number: u64) {
        let head = self.forge.head(number);
        deliver(&Delivery::touched(F::KIND, F::REPOSITORY, number, &head), server);
    }
}

#[track_caller]
fn deliver(delivery: &Delivery, server: &Running) {
    let answer = delivery.send(server, "stand-in");
    assert_eq!(answer.status, 202, "{answer:?}");
}
