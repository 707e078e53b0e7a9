//! One test's forge, model and machine.

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::chat::Chat;
use super::stage::{Stage, User};
use crate::{Project, Reply, Run, Server, answer, chat_reply, jev_rating, numbered_lines};

pub const GATE: &str = "ai-review/gate";
pub const ASSESSMENT: &str = "ai-review/assessment";

/// `app.py` with its line 40 edited, where the stand-in's findings are.
pub fn edited_app() -> String {
    numbered_lines(100).replace("line 40 of", "line 40 changed in")
}

type Script = Box<dyn FnMut() -> Option<Value> + Send>;

pub struct Play<S> {
    pub forge: Arc<S>,
    pub model: Server,
    pub machine: Project,
    /// Its address is in `CHAT`.
    pub chat: Chat,
    script: Arc<Mutex<Script>>,
}

impl<S: Stage> Play<S> {
    /// A gate that approves and merges, with a model that finds nothing.
    pub fn new() -> Self {
        Self::with_files(&[("app.py", &numbered_lines(100))])
    }

    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let script: Arc<Mutex<Script>> = Arc::new(Mutex::new(Box::new(|| Some(answer([])))));
        let shared = script.clone();
        let model = Server::start(move |request| {
            shared.lock().unwrap()()
                .map_or(Reply::new(500, ""), |answer| Reply::new(200, chat_reply(request, answer)))
        });
        let play = Self {
            forge: S::new(files),
            model,
            machine: Project::new(&[]),
            chat: Chat::start(),
            script,
        };
        let [author, human] = [User::Author, User::Human].map(|user| play.forge.login(user));
        let gate = format!(
            "max_retries = 0\n{}\n[gate]\napprove = true\nmerge = true\nrequired_checks = []\n\
             authors = ['{author}']\napprovers = ['{human}']\n# more\n",
            play.forge.forge_config()
        );
        play.machine.use_model(&play.model, &gate);
        play
    }

    /// Adds keys to `[gate]`, or whole sections.
    pub fn configure(&self, more: &str) {
        self.machine.reconfigure("# more", &format!("{more}\n# more"));
    }

    pub fn name_the_bot(&self) {
        let login = self.forge.login(User::Bot);
        self.machine.reconfigure("[[forges]]", &format!("[[forges]]\nbot_login = '{login}'"));
    }

    /// Adds a judge that makes every finding a hint.
    pub fn use_lenient_judge(&self) {
        self.configure(&format!("[classifier]\nbase_url = '{}'", jev_rating(0.9, 1.0).url));
        self.machine.reconfigure("mode = 'llm'", "mode = 'combined'");
    }

    /// What the model does from now on: it answers, or fails with `None`.
    pub fn script(&self, script: impl FnMut() -> Option<Value> + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    pub fn model_reports(&self, findings: Vec<Value>) {
        self.script(move || Some(answer(findings.clone())));
    }

    pub fn open_green(&self) -> u64 {
        self.forge.open(User::Author, "main", &[("app.py", &edited_app())])
    }

    /// One that adds a file of this name, and so conflicts with no other.
    pub fn open_adding(&self, path: &str) -> u64 {
        self.forge.open(User::Author, "main", &[(path, "size = 1\n")])
    }

    pub fn open_yellow(&self) -> u64 {
        self.forge.open(User::Author, "main", &[("Dockerfile", "FROM scratch\n")])
    }

    pub fn open_red(&self) -> u64 {
        self.forge.open(User::Author, "main", &[(".werkrevisor.toml", "[size\n")])
    }

    pub fn command(&self, number: u64, args: &[&str]) -> Command {
        let mut command = self.machine.command(&["review", "--pr", &self.forge.url(number)]);
        command
            .args(args)
            .env("FORGE_TOKEN", self.forge.bot_token())
            .env("STATE_KEY", "a key for the state")
            .env("CHAT", &self.chat.server.url);
        command
    }

    /// Runs the gate, which must finish.
    #[track_caller]
    pub fn publish(&self, number: u64) -> Run {
        let run = Run::of(&mut self.command(number, &["--publish"]));
        assert!(!run.stderr.contains("error:") && run.stdout.contains("Next:"), "{run:?}");
        run
    }

    pub fn state(&self, number: u64, context: &str) -> String {
        self.forge.status(number, context).map_or("none".into(), |(state, _)| state)
    }

    /// The gate's one comment.
    #[track_caller]
    pub fn comment(&self, number: u64) -> String {
        let mut comments = self.forge.bot_comments(number);
        comments.retain(|comment| !comment.body.starts_with("<!-- werkrevisor:reply"));
        assert_eq!(comments.len(), 1, "{comments:?}");
        comments.remove(0).body
    }

    /// Runs the gate, and asserts that it leaves the pull request waiting behind a status in `state`.
    #[track_caller]
    pub fn assert_waits(&self, number: u64, state: &str) {
        let run = self.publish(number);
        assert_eq!(self.state(number, GATE), state, "{run:?}");
        assert!(!self.forge.is_merged(number) && !self.forge.bot_approves(number), "{run:?}");
    }

    #[track_caller]
    pub fn assert_merges(&self, number: u64) {
        let run = self.publish(number);
        assert!(self.forge.is_merged(number), "{run:?}");
    }
}
