//! Who the bot is on each forge, so that webhooks about its own writes cause no further turn.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use werkrevisor_core::internal::config::Login;
use werkrevisor_forge::Event;

/// By the name of the forge. Until a turn has told the login, an echo only costs an idle turn.
#[derive(Default)]
pub(crate) struct Bots(Mutex<HashMap<String, Login>>);

impl Bots {
    pub(crate) fn note(&self, forge: &str, bot: &Login) {
        self.logins().insert(forge.to_owned(), bot.clone());
    }

    pub(crate) fn is_echo(&self, forge: &str, event: &Event) -> bool {
        self.logins().get(forge).is_some_and(|bot| event.is_echo_of(bot))
    }

    fn logins(&self) -> MutexGuard<'_, HashMap<String, Login>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
