//! The real client, for tests of single calls.

use std::path::Path;
use std::sync::Arc;

use werkrevisor_core::config::HostConfig;
use werkrevisor_forge::Hosted;
use werkrevisor_gate::forge::Action;
use werkrevisor_gate::forge::Forge;
use werkrevisor_gate::forge::ForgeError;
use werkrevisor_gate::forge::InlineDraft;
use werkrevisor_gate::forge::PullRequest;

use super::{GitHub, app};
use crate::gate::play::edited_app;
use crate::gate::stage::{Stage, User};
use crate::gate::world::GATE;
use crate::support::numbered_lines;

/// A stand-in whose pull request 1 edits line 40 of `app.py`.
pub(super) fn stage() -> Arc<GitHub> {
    let stage = GitHub::new(&[("app.py", &numbered_lines(100))]);
    stage.open(User::Author, "main", &[("app.py", &edited_app())]);
    stage
}

/// Gives a pull request what the protection asks for.
pub(super) fn open_the_gate(stage: &GitHub, number: u64) {
    stage.set_status(User::Bot, number, GATE, "success");
    stage.approve(User::Bot, number);
}

pub(super) fn on_line(line: u32) -> InlineDraft {
    InlineDraft {
        path: "app.py".into(),
        old_path: "app.py".into(),
        old_line: None,
        new_line: Some(line),
        first_line: None,
        body: format!("On line {line}."),
    }
}

/// The keys of `[[forges]]` for the stand-in's App.
pub(super) fn app_config() -> String {
    format!("app_id = {}\napp_key_env = 'APP_KEY'\n", app::ID)
}

pub(super) struct Client {
    pub(super) forge: Arc<dyn Forge>,
    runtime: tokio::runtime::Runtime,
}

impl Client {
    pub(super) fn of(stage: &GitHub) -> Self {
        Self::with(stage, "", &[]).unwrap()
    }

    /// `more` goes on in `[[forges]]`.
    pub(super) fn with(
        stage: &GitHub,
        more: &str,
        env: &[(&str, &str)],
    ) -> Result<Self, ForgeError> {
        let config = HostConfig::parse("test", &(stage.forge_config() + more)).unwrap();
        let (hosted, _) = Hosted::of_pull_request(&stage.url(1), config.forges())?;
        let env = |name: &str| match env.iter().find(|(key, _)| *key == name) {
            Some((_, value)) => Some((*value).to_owned()),
            None => (name == "FORGE_TOKEN").then(|| stage.bot_token()),
        };
        Ok(Self {
            forge: hosted.connect(&env, Path::new("no-mirror"))?.forge,
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(),
        })
    }

    pub(super) fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    pub(super) fn try_read(&self) -> Result<PullRequest, ForgeError> {
        self.wait(self.forge.pull_request(1))
    }

    pub(super) fn read(&self) -> PullRequest {
        self.try_read().unwrap()
    }

    pub(super) fn apply(&self, action: Action) -> Result<(), ForgeError> {
        self.wait(self.forge.apply(&self.read(), &action))
    }
}

#[track_caller]
pub(super) fn assert_refused<T>(result: Result<T, ForgeError>, part: &str) {
    let error = result.err();
    assert!(matches!(&error, Some(ForgeError::Refused(text)) if text.contains(part)), "{error:?}");
}
