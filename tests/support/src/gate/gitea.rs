//! A real Gitea as the stage.

pub mod instance;
pub mod proxy;

use base64::prelude::{BASE64_STANDARD, Engine};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use self::instance::{GITEA, OWNER, USERS, login, wait_until};
use self::proxy::{Fault, Proxy};
use super::stage::{Posted, Stage, User};
use crate::Project;

pub struct Gitea {
    pub name: String,
    pub proxy: Proxy,
    pub clone: Mutex<Project>,
    /// The owner of the repository and the branch that each pull request comes from.
    sources: Mutex<HashMap<u64, (&'static str, String)>>,
}

fn unique(prefix: &str) -> String {
    format!("{prefix}-{:x}", fastrand::u64(..))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn posted(comment: &Value) -> Posted {
    Posted { id: comment["id"].as_u64().unwrap(), body: text(&comment["body"]) }
}

pub fn is_by(item: &Value, user: User) -> bool {
    item["user"]["login"] == login(user)
}

impl Gitea {
    /// Has Gitea deliver the events about pull requests to `url`.
    pub fn add_webhook(&self, url: &str, secret: &str) {
        let hook = json!({
            "type": "gitea", "active": true, "events": ["pull_request", "pull_request_comment", "pull_request_review", "status"],
            "config": {"url": url, "content_type": "json", "secret": secret},
        });
        self.send(OWNER, "POST", "/hooks", hook);
    }

    pub fn route(&self, path: &str) -> String {
        format!("/repos/{OWNER}/{}{path}", self.name)
    }

    #[track_caller]
    pub fn send(&self, user: &str, method: &str, path: &str, body: Value) -> Value {
        GITEA.succeed(user, method, &self.route(path), &body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send(OWNER, "GET", path, Value::Null)
    }

    /// Without `page`, Gitea sends these lists whole.
    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path).as_array().cloned().unwrap_or_default()
    }

    pub fn reviews(&self, number: u64) -> Vec<Value> {
        self.list(&format!("/pulls/{number}/reviews"))
    }

    fn approvals(&self, number: u64) -> impl Iterator<Item = Value> {
        let reviews = self.reviews(number).into_iter();
        reviews.filter(|review| review["state"] == "APPROVED" && review["dismissed"] == false)
    }

    /// A local commit on top of `parent`, and whether it changes anything.
    pub fn commit(&self, parent: &str, files: &[(&str, &str)]) -> (String, bool) {
        let clone = self.clone.lock().unwrap();
        clone.git(&["switch", "--quiet", "--detach", parent]);
        files.iter().for_each(|(path, content)| clone.write(path, content));
        clone.git(&["add", "--all"]);
        let changes = !clone.git(&["status", "--porcelain"]).is_empty();
        clone.git(&["commit", "--quiet", "--allow-empty", "--message", &unique("Change")]);
        (clone.git(&["rev-parse", "HEAD"]).trim().to_owned(), changes)
    }

    /// Runs `git push` or `git fetch` as `user`, with `owner`'s copy of the repository.
    pub fn transfer(&self, verb: &str, user: &str, owner: &str, refspecs: &[&str]) {
        let credentials = format!("http://{user}:{}@", GITEA.password);
        let url = format!("{}/{owner}/{}", GITEA.url.replace("http://", &credentials), self.name);
        self.clone.lock().unwrap().git(&[&[verb, "--quiet", &url], refspecs].concat());
    }

    pub fn commit_on(&self, base: &str, files: &[(&str, &str)]) -> String {
        self.transfer("fetch", OWNER, OWNER, &[&format!("+{base}:refs/remotes/origin/{base}")]);
        self.commit(&format!("origin/{base}"), files).0
    }

    fn open_commit(&self, by: User, owner: &'static str, commit: &str, base: &str) -> u64 {
        let branch = unique("topic");
        self.transfer("push", login(by), owner, &[&format!("{commit}:refs/heads/{branch}")]);
        let head = if owner == OWNER { branch.clone() } else { format!("{owner}:{branch}") };
        let pull = json!({"head": head, "base": base, "title": "Change things"});
        let number = self.send(login(by), "POST", "/pulls", pull)["number"].as_u64().unwrap();
        self.sources.lock().unwrap().insert(number, (owner, branch));
        number
    }

    /// Returns as soon as git does, before Gitea has seen to the pull request.
    pub fn move_head(&self, by: User, number: u64, commit: &str) {
        let (owner, branch) = self.sources.lock().unwrap()[&number].clone();
        self.transfer("push", login(by), owner, &[&format!("+{commit}:refs/heads/{branch}")]);
    }

    pub fn wait_for_push(&self, number: u64, commit: &str) {
        wait_until(|| {
            let events = self.list(&format!("/issues/{number}/timeline"));
            events.iter().any(|it| it["type"] == "pull_push" && text(&it["body"]).contains(commit))
        });
    }

    fn vote(&self, by: User, number: u64, event: &str) {
        let review = json!({"event": event, "body": "Read it.", "commit_id": self.head(number)});
        let route = self.route(&format!("/pulls/{number}/reviews"));
        let (_, answer) = GITEA.call(login(by), "POST", &route, &review);
        let is_own = answer["message"].as_str().is_some_and(|it| it.contains("your own pull"));
        assert!(answer["state"] == event || is_own, "{answer}");
    }

    /// Presses the merge button, and gives the words of a refusal.
    pub fn merge_as(&self, user: &str, number: u64) -> Result<(), String> {
        let (route, mut answer) = (self.route(&format!("/pulls/{number}/merge")), (0, Value::Null));
        wait_until(|| {
            answer = GITEA.call(user, "POST", &route, &json!({"Do": "merge", "force_merge": true}));
            !answer.1.to_string().contains("try again")
        });
        match answer.0 {
            200 => Ok(()),
            405 => Err(text(&answer.1["message"])),
            _ => panic!("{answer:?}"),
        }
    }
}

impl Stage for Gitea {
    /// The manual also limits who may merge. That is left out, so that `try_merge` tests the gate.
    fn new(files: &[(&str, &str)]) -> Arc<Self> {
        let stage = Self {
            name: unique("shop"),
            proxy: Proxy::start(),
            clone: Mutex::new(Project::new(files)),
            sources: Mutex::default(),
        };
        GITEA.succeed(OWNER, "POST", "/user/repos", &json!({"name": stage.name, "private": true}));
        stage.transfer("push", OWNER, OWNER, &["main", "main:release"]);
        for user in USERS {
            let access = json!({"permission": if user == User::Reader { "read" } else { "write" }});
            stage.send(OWNER, "PUT", &format!("/collaborators/{}", login(user)), access);
        }
        for branch in ["main", "release"] {
            let rule = json!({
                "rule_name": branch,
                "enable_status_check": true, "status_check_contexts": ["ai-review/gate"],
                "required_approvals": 1, "ignore_stale_approvals": true,
                "enable_approvals_whitelist": true,
                "approvals_whitelist_username": [login(User::Bot)],
                "block_admin_merge_override": true,
            });
            stage.send(OWNER, "POST", "/branch_protections", rule);
        }
        wait_until(|| stage.get("")["empty"] == false);
        Arc::new(stage)
    }

    fn forge_config(&self) -> String {
        format!(
            "[[forges]]\nname = 'gitea'\nkind = 'gitea'\nurl = '{}'\napi_url = '{}/api/v1'\n\
             token_env = 'FORGE_TOKEN'\n",
            GITEA.url, self.proxy.server.url
        )
    }

    fn bot_token(&self) -> String {
        GITEA.bot_token.clone()
    }

    fn author_token(&self) -> String {
        let author = login(User::Author);
        let basic =
            format!("Basic {}", BASE64_STANDARD.encode(format!("{author}:{}", GITEA.password)));
        let wish = json!({"name": unique("status"), "scopes": ["read:repository", "read:issue"]});
        let path = format!("/api/v1/users/{author}/tokens");
        let (_, _, answer) = GITEA.exchange(
            "POST",
            &path,
            &[("authorization", &basic)],
            wish.to_string().as_bytes(),
        );
        text(&serde_json::from_str::<Value>(&answer).unwrap()["sha1"])
    }

    fn login(&self, user: User) -> String {
        login(user).into()
    }

    fn url(&self, number: u64) -> String {
        format!("{}/{OWNER}/{}/pulls/{number}", GITEA.url, self.name)
    }

    fn open(&self, by: User, base: &str, files: &[(&str, &str)]) -> u64 {
        self.open_commit(by, OWNER, &self.commit_on(base, files), base)
    }

    fn open_from_fork(&self, by: User, files: &[(&str, &str)]) -> u64 {
        let forked = GITEA.call(login(by), "POST", &self.route("/forks"), &json!({}));
        assert!(matches!(forked.0, 202 | 409), "{forked:?}");
        self.open_commit(by, login(by), &self.commit_on("main", files), "main")
    }

    fn open_same_head(&self, by: User, number: u64, base: &str) -> u64 {
        self.open_commit(by, OWNER, &self.head(number), base)
    }

    fn push(&self, by: User, number: u64, files: &[(&str, &str)]) {
        // The bot may have updated it.
        self.transfer("fetch", OWNER, OWNER, &[&format!("refs/pull/{number}/head")]);
        let (commit, changes) = self.commit(&self.head(number), files);
        self.move_head(by, number, &commit);
        self.wait_for_push(number, &commit);
        wait_until(|| !changes || self.approvals(number).all(|review| review["stale"] == true));
    }

    fn push_to(&self, branch: &str, files: &[(&str, &str)]) {
        let refspec = format!("{}:refs/heads/{branch}", self.commit_on(branch, files));
        self.transfer("push", login(User::Author), OWNER, &[&refspec]);
    }

    fn retarget(&self, number: u64, base: &str) {
        self.send(OWNER, "PATCH", &format!("/pulls/{number}"), json!({"base": base}));
    }

    fn set_title(&self, number: u64, title: &str) {
        self.send(OWNER, "PATCH", &format!("/pulls/{number}"), json!({"title": title}));
    }

    fn add_label(&self, number: u64, label: &str) {
        let label = self.send(OWNER, "POST", "/labels", json!({"name": label, "color": "#cc0000"}));
        let labels = json!({"labels": [label["id"]]});
        self.send(OWNER, "POST", &format!("/issues/{number}/labels"), labels);
    }

    fn approve(&self, by: User, number: u64) {
        self.vote(by, number, "APPROVED");
    }

    fn request_changes(&self, by: User, number: u64) {
        self.vote(by, number, "REQUEST_CHANGES");
    }

    fn comment(&self, by: User, number: u64, body: &str) -> u64 {
        let path = format!("/issues/{number}/comments");
        posted(&self.send(login(by), "POST", &path, json!({"body": body}))).id
    }

    fn reply(&self, by: User, number: u64, to: u64, body: &str) {
        let (path, line, _) =
            self.inline_comments(number).into_iter().find(|it| it.2.id == to).unwrap();
        let review = json!({
            "event": "COMMENT", "commit_id": self.head(number),
            "comments": [{"path": path, "new_position": line, "body": body}],
        });
        self.send(login(by), "POST", &format!("/pulls/{number}/reviews"), review);
    }

    fn edit_comment(&self, _: u64, id: u64, body: &str) {
        let path = format!("/issues/comments/{id}");
        // Gitea keeps whole seconds, so an edit shows only from the next one on.
        let now = jiff::Timestamp::now().as_second();
        wait_until(|| jiff::Timestamp::now().as_second() > now);
        self.send(login(User::Author), "PATCH", &path, json!({"body": body}));
    }

    fn set_status(&self, by: User, number: u64, context: &str, state: &str) {
        self.mark(by, &self.head(number), context, state);
    }

    fn mark(&self, by: User, commit: &str, context: &str, state: &str) {
        let status = json!({"context": context, "state": state});
        self.send(login(by), "POST", &format!("/statuses/{commit}"), status);
    }

    fn try_merge(&self, number: u64) -> bool {
        self.merge_as(login(User::Author), number).is_ok()
    }

    fn before_merge(&self, hook: Box<dyn FnOnce() + Send>) {
        self.proxy.once("POST", "/merge", Fault::Before(hook));
    }

    fn fail_after(&self, writes: Option<usize>) {
        self.proxy.fail_after(writes);
    }

    fn head(&self, number: u64) -> String {
        text(&self.get(&format!("/pulls/{number}"))["head"]["sha"])
    }

    fn tip(&self, branch: &str) -> String {
        text(&self.get(&format!("/git/refs/heads/{branch}"))[0]["object"]["sha"])
    }

    fn branches(&self, number: u64) -> [String; 2] {
        let pull = self.get(&format!("/pulls/{number}"));
        [text(&pull["head"]["label"]), text(&pull["base"]["ref"])]
    }

    fn is_merged(&self, number: u64) -> bool {
        self.get(&format!("/pulls/{number}"))["merged"] == true
    }

    fn status(&self, number: u64, context: &str) -> Option<(String, String)> {
        let statuses = self.list(&format!("/commits/{}/statuses", self.head(number))).into_iter();
        let named = statuses.filter(|status| status["context"] == context);
        let latest = named.max_by_key(|status| status["id"].as_u64())?;
        Some((text(&latest["status"]), text(&latest["description"])))
    }

    fn bot_comments(&self, number: u64) -> Vec<Posted> {
        let comments = self.list(&format!("/issues/{number}/comments"));
        comments.iter().filter(|comment| is_by(comment, User::Bot)).map(posted).collect()
    }

    fn inline_comments(&self, number: u64) -> Vec<(String, u32, Posted)> {
        let reviews = self.reviews(number).into_iter();
        reviews
            .filter(|review| is_by(review, User::Bot) && review["state"] != "PENDING")
            .flat_map(|review| {
                self.list(&format!("/pulls/{number}/reviews/{}/comments", review["id"]))
            })
            .map(|comment| {
                let line = comment["position"].as_u64().max(comment["original_position"].as_u64());
                (text(&comment["path"]), line.unwrap().try_into().unwrap(), posted(&comment))
            })
            .collect()
    }

    fn bot_approves(&self, number: u64) -> bool {
        self.approvals(number).any(|review| is_by(&review, User::Bot))
    }

    fn is_asked_to_review(&self, user: User, number: u64) -> bool {
        let last = self.reviews(number).into_iter().rfind(|review| is_by(review, user));
        last.is_some_and(|review| review["state"] == "REQUEST_REVIEW")
    }

    fn bot_writes(&self) -> usize {
        self.proxy.writes()
    }
}
