//! A world behind a server, as a stage.

use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{BOT_TOKEN, REPOSITORY, World};
use crate::gate::stage::{Posted, Stage, User};
use crate::{Reply, Request, Server};

/// One forge's API on top of a [`World`], and whatever only that forge knows.
pub trait Face: Default + Send + 'static {
    /// The `kind` in `[[forges]]`.
    const KIND: &str;
    /// What stands between the repository and the number in the address of a pull request.
    const PAGE: &str;
    /// The path of the repository.
    const REPOSITORY: &str = REPOSITORY;

    fn head_ref(number: u64) -> String;
    fn is_merge(request: &Request) -> bool;
    /// Answers any request but git's, and checks its token.
    fn answer(&mut self, world: &mut World, request: &Request) -> Reply;

    /// Sees every request but git's, also those that are made to fail.
    fn inspect(_request: &Request) {}

    fn is_write(request: &Request) -> bool {
        request.method != "GET"
    }

    fn login(&self, user: User) -> String {
        format!("{user:?}").to_lowercase()
    }

    fn lets_git_in(&self, _user: &str, password: &str) -> bool {
        password == BOT_TOKEN
    }

    /// What the forge does by itself after a user's push.
    fn after_push(&mut self, _world: &mut World, _number: u64) {}
    /// What the forge does by itself before a user's vote.
    fn before_vote(&mut self, _world: &mut World, _by: User, _number: u64) {}
}

/// Answers a request in the forge's place, if it wants to. Its second argument asks the forge.
type Interceptor = Box<dyn FnMut(&Request, &mut dyn FnMut() -> Reply) -> Option<Reply> + Send>;

pub struct StandIn<F> {
    pub server: Server,
    state: Arc<Mutex<State<F>>>,
}

pub struct State<F> {
    pub world: World,
    pub face: F,
    writes: usize,
    writes_before_failing: Option<usize>,
    before_merge: Option<Box<dyn FnOnce() + Send>>,
    interceptor: Option<Interceptor>,
}

impl<F: Face> StandIn<F> {
    pub fn state(&self) -> MutexGuard<'_, State<F>> {
        self.state.lock().unwrap()
    }

    /// Lets a test refuse calls to the API, or lose their answers.
    pub fn intercept(
        &self,
        with: impl FnMut(&Request, &mut dyn FnMut() -> Reply) -> Option<Reply> + Send + 'static,
    ) {
        self.state().interceptor = Some(Box::new(with));
    }

    fn open_with(&self, by: User, base: &str, files: &[(&str, &str)], is_from_fork: bool) -> u64 {
        let world = &mut self.state().world;
        let head = world.git.commit(Some(&world.git.tip(base)), files);
        world.open(by, base, &head, is_from_fork)
    }

    fn vote(&self, by: User, number: u64, approves: bool) {
        let head = self.head(number);
        let State { world, face, .. } = &mut *self.state();
        face.before_vote(world, by, number);
        world.vote(by, number, approves, &head);
    }

    fn of_bot(&self, number: u64) -> impl Iterator<Item = (Option<(String, u32)>, Posted)> {
        let comments = self.state().world.pull(number).comments.clone().into_iter();
        let comments = comments.filter(|it| it.by == User::Bot);
        comments.map(|it| (it.anchor, Posted { id: it.stamp.id, body: it.body }))
    }
}

fn handle<F: Face>(state: &Mutex<State<F>>, request: &Request) -> Reply {
    if F::is_merge(request) {
        // The hook uses the stage, so the lock must be free.
        let hook = state.lock().unwrap().before_merge.take();
        hook.into_iter().for_each(|hook| hook());
    }
    let State { world, face, writes, writes_before_failing, interceptor, .. } =
        &mut *state.lock().unwrap();
    let may_fetch =
        || basic_login(request).is_some_and(|(user, key)| face.lets_git_in(&user, &key));
    if let Some(reply) = world.git.serve(F::REPOSITORY, request, may_fetch) {
        return reply;
    }
    F::inspect(request);
    if F::is_write(request) {
        *writes += 1;
        match writes_before_failing {
            Some(0) => return Reply::new(500, r#"{"message":"Internal Server Error"}"#),
            Some(left) => *left -= 1,
            None => {}
        }
    }
    let mut ask = || face.answer(world, request);
    interceptor.as_mut().and_then(|with| with(request, &mut ask)).unwrap_or_else(ask)
}

fn basic_login(request: &Request) -> Option<(String, String)> {
    let (scheme, encoded) = request.headers.get("authorization")?.split_once(' ')?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    let (user, password) = pair.split_once(':')?;
    scheme.eq_ignore_ascii_case("basic").then(|| (user.into(), password.into()))
}

impl<F: Face> Stage for StandIn<F> {
    fn new(files: &[(&str, &str)]) -> Arc<Self> {
        let state = Arc::new(Mutex::new(State {
            world: World::new(files, F::head_ref),
            face: F::default(),
            writes: 0,
            writes_before_failing: None,
            before_merge: None,
            interceptor: None,
        }));
        // The server's thread never ends, and must not keep the repository on the disk.
        let weak = Arc::downgrade(&state);
        let server = Server::start(move |request| {
            weak.upgrade().map_or(Reply::HangUp, |state| handle(&state, request))
        });
        state.lock().unwrap().world.url = server.url.clone();
        Arc::new(Self { server, state })
    }

    fn forge_config(&self) -> String {
        let (kind, url) = (F::KIND, &self.server.url);
        format!(
            "[[forges]]\nname = 'stand-in'\nkind = '{kind}'\nurl = '{url}'\ntoken_env = 'FORGE_TOKEN'\n"
        )
    }

    fn bot_token(&self) -> String {
        BOT_TOKEN.into()
    }

    fn login(&self, user: User) -> String {
        self.state().face.login(user)
    }

    fn url(&self, number: u64) -> String {
        format!("{}/{}/{}/{number}", self.server.url, F::REPOSITORY, F::PAGE)
    }

    fn open(&self, by: User, base: &str, files: &[(&str, &str)]) -> u64 {
        self.open_with(by, base, files, false)
    }

    fn open_from_fork(&self, by: User, files: &[(&str, &str)]) -> u64 {
        self.open_with(by, "main", files, true)
    }

    fn open_same_head(&self, by: User, number: u64, base: &str) -> u64 {
        let head = self.head(number);
        self.state().world.open(by, base, &head, false)
    }

    fn push(&self, by: User, number: u64, files: &[(&str, &str)]) {
        let State { world, face, .. } = &mut *self.state();
        world.push(by, number, files);
        face.after_push(world, number);
    }

    fn push_to(&self, branch: &str, files: &[(&str, &str)]) {
        let git = &self.state().world.git;
        git.set_ref(&format!("refs/heads/{branch}"), &git.commit(Some(&git.tip(branch)), files));
    }

    fn retarget(&self, number: u64, base: &str) {
        self.state().world.pull_mut(number).base = base.into();
    }

    fn set_title(&self, number: u64, title: &str) {
        self.state().world.pull_mut(number).title = title.into();
    }

    fn add_label(&self, number: u64, label: &str) {
        self.state().world.pull_mut(number).labels.push(label.into());
    }

    fn approve(&self, by: User, number: u64) {
        self.vote(by, number, true);
    }

    fn request_changes(&self, by: User, number: u64) {
        self.vote(by, number, false);
    }

    fn comment(&self, by: User, number: u64, body: &str) -> u64 {
        self.state().world.comment(by, number, body, None).stamp.id
    }

    fn reply(&self, by: User, number: u64, to: u64, body: &str) {
        let world = &mut self.state().world;
        let anchor = world.comment_mut(to).unwrap().anchor.clone();
        let id = world.comment(by, number, body, anchor).stamp.id;
        world.comment_mut(id).unwrap().below = Some(to);
    }

    fn edit_comment(&self, _number: u64, id: u64, body: &str) {
        self.state().world.edit_comment(id, body).unwrap();
    }

    fn set_status(&self, by: User, number: u64, context: &str, state: &str) {
        self.mark(by, &self.head(number), context, state);
    }

    fn mark(&self, by: User, commit: &str, context: &str, state: &str) {
        self.state().world.set_status(by, commit, [context, state, ""]);
    }

    fn try_merge(&self, number: u64) -> bool {
        self.state().world.merge(User::Author, number).is_ok()
    }

    fn before_merge(&self, hook: Box<dyn FnOnce() + Send>) {
        self.state().before_merge = Some(hook);
    }

    fn fail_after(&self, writes: Option<usize>) {
        self.state().writes_before_failing = writes;
    }

    fn head(&self, number: u64) -> String {
        self.state().world.pull(number).head().into()
    }

    fn tip(&self, branch: &str) -> String {
        self.state().world.git.tip(branch)
    }

    fn branches(&self, number: u64) -> [String; 2] {
        let pull = self.state().world.pull(number).clone();
        [pull.branch, pull.base]
    }

    fn is_merged(&self, number: u64) -> bool {
        self.state().world.pull(number).merge.is_some()
    }

    fn status(&self, number: u64, context: &str) -> Option<(String, String)> {
        let world = &self.state().world;
        let status = world.status(world.pull(number).head(), context)?;
        Some((status.state.clone(), status.description.clone()))
    }

    fn bot_comments(&self, number: u64) -> Vec<Posted> {
        self.of_bot(number).filter(|(anchor, _)| anchor.is_none()).map(|(_, it)| it).collect()
    }

    fn inline_comments(&self, number: u64) -> Vec<(String, u32, Posted)> {
        let comments = self.of_bot(number);
        comments.filter_map(|(anchor, it)| anchor.map(|(path, line)| (path, line, it))).collect()
    }

    fn bot_approves(&self, number: u64) -> bool {
        let world = &self.state().world;
        world.pull(number).standing_votes().any(|vote| vote.by == User::Bot && vote.approves)
    }

    fn is_asked_to_review(&self, user: User, number: u64) -> bool {
        self.state().world.pull(number).asked_to_review.contains(&user)
    }

    fn bot_writes(&self) -> usize {
        self.state().writes
    }
}
