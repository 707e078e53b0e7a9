//! A stand-in for GitHub Enterprise, with the limits and traps that GitHub is known for.

pub mod app;
pub mod openapi;
mod reading;
mod writing;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use app::App;
use serde_json::{Value, json};

use super::stage::User;
use super::world::{BOT_TOKEN, Face, GATE, REPOSITORY, StandIn, USERS, World};
use crate::{Reply, Request, percent_decoded};

pub type GitHub = StandIn<Api>;

impl GitHub {
    /// What the API says of a pull request now.
    pub fn pull_json(&self, number: u64) -> Value {
        let state = self.state();
        state.face.pull(&state.world, state.world.pull(number))
    }
}

const PREFIX: &str = "/api/v3";
const GRAPHQL: &str = "/api/graphql";

/// What only GitHub knows. Tests set these fields.
pub struct Api {
    pub account: Account,
    /// The most items on a page.
    pub page_size: usize,
    /// Oldest first. They are on every commit.
    pub check_runs: Vec<Value>,
    /// The pull request and the id of each review that only comments.
    pub comment_reviews: Vec<(u64, u64)>,
    /// The rules of rulesets, and the classic protection. These only describe: the world enforces.
    pub rules: Vec<Value>,
    pub protection: Value,
    pub code_owners: String,
    pub scopes: &'static str,
    pub merge_methods: Vec<&'static str>,
    /// The pull requests in the merge queue, if there is one.
    pub queue: Option<Vec<u64>>,
    /// Each pull request that joined it, and each that left it with who took it out.
    pub queue_events: Vec<(u64, Option<User>)>,
    /// The branch that the stack of every pull request goes into.
    pub stack_base: Option<&'static str>,
    /// The runs of Actions, if the bot may read them.
    pub workflow_runs: Option<Vec<Value>>,
    /// How many calls have counted against the rate limit.
    pub counted: usize,
    /// The head that the merge in the background expects, and whether it is to join the queue.
    pub background_merge: Option<(String, bool)>,
    /// Activity from before the first push, newest first.
    pub earlier_activity: Vec<Value>,
}

pub enum Account {
    User,
    /// A token that belongs to an App of this name, as that of Actions does.
    Installation(&'static str),
    App(App),
}

impl Default for Api {
    fn default() -> Self {
        let reviews = json!({
            "require_code_owner_review": true, "dismiss_stale_reviews_on_push": true,
        });
        Self {
            account: Account::User,
            page_size: 100,
            check_runs: Vec::new(),
            comment_reviews: Vec::new(),
            rules: vec![
                json!({ "type": "pull_request", "parameters": reviews }),
                status_rule(json!({ "context": GATE })),
            ],
            protection: json!({ "enabled": false }),
            code_owners: "* @bot\n".into(),
            scopes: "repo",
            merge_methods: vec!["merge", "squash", "rebase"],
            queue: None,
            queue_events: Vec::new(),
            stack_base: None,
            workflow_runs: None,
            counted: 0,
            background_merge: None,
            earlier_activity: Vec::new(),
        }
    }
}

pub fn status_rule(check: Value) -> Value {
    json!({ "type": "required_status_checks", "parameters": { "required_status_checks": [check] } })
}

struct Answer {
    status: u16,
    body: Value,
    headers: Vec<(&'static str, String)>,
}

fn answer(status: u16, body: Value) -> Answer {
    Answer { status, body, headers: Vec::new() }
}

fn refusal(status: u16, message: &str) -> Answer {
    answer(status, json!({ "message": message }))
}

fn not_found() -> Answer {
    refusal(404, "Not Found")
}

impl Face for Api {
    const KIND: &str = "github";
    const PAGE: &str = "pull";

    fn head_ref(number: u64) -> String {
        format!("refs/pull/{number}/head")
    }

    fn is_merge(request: &Request) -> bool {
        request.method == "PUT" && request.route().rsplit('/').next().unwrap().starts_with("merge")
    }

    fn is_write(request: &Request) -> bool {
        request.method != "GET" && !request.route().ends_with("/access_tokens")
    }

    fn inspect(request: &Request) {
        let is_rest = request.route() != GRAPHQL;
        assert_eq!(openapi::fault_of_request(request).filter(|_| is_rest), None, "{request:?}");
    }

    fn answer(&mut self, world: &mut World, request: &Request) -> Reply {
        let Answer { mut status, mut body, mut headers } = self.route(world, request);
        assert_eq!(openapi::fault_of_answer(request, status, &body), None, "{request:?}: {body}");
        if request.method == "GET" && status == 200 {
            let tag =
                format!("\"{:x}\"", BuildHasherDefault::<DefaultHasher>::new().hash_one(&body));
            if request.headers.get("if-none-match") == Some(&tag) {
                (status, body) = (304, Value::Null);
            }
            headers.push(("etag", tag));
        }
        self.counted += usize::from(status != 304);
        let reply =
            Reply::new(status, if body.is_null() { String::new() } else { body.to_string() });
        headers.iter().fold(reply, |reply, (name, value)| reply.with_header(name, value))
    }

    fn login(&self, user: User) -> String {
        match (&self.account, user) {
            (Account::Installation(slug), User::Bot) => format!("{slug}[bot]"),
            (Account::App(_), User::Bot) => format!("{}[bot]", app::SLUG),
            _ => format!("{user:?}").to_lowercase(),
        }
    }

    fn lets_git_in(&self, user: &str, password: &str) -> bool {
        self.accepts(password)
            && (user == "x-access-token" || matches!(self.account, Account::User))
    }
}

impl Api {
    fn accepts(&self, token: &str) -> bool {
        match &self.account {
            Account::App(app) => app.accepts(token),
            _ => token == BOT_TOKEN,
        }
    }

    fn route(&mut self, world: &mut World, request: &Request) -> Answer {
        if request.route() == GRAPHQL {
            return self.graphql(&request.json);
        }
        let Some(route) = request.route().strip_prefix(PREFIX) else { return not_found() };
        if !request.headers.contains_key("user-agent") {
            return refusal(403, "A User-Agent header is required");
        }
        let token = request.headers.get("authorization").and_then(|it| it.strip_prefix("Bearer "));
        let token = token.unwrap_or_default();
        if let Account::App(app) = &mut self.account
            && let Some(answer) = app.answer(route, token, &request.json)
        {
            return answer;
        }
        if !self.accepts(token) {
            return refusal(401, "Bad credentials");
        }
        let below = match (route, &self.account) {
            ("/user", Account::User) => return answer(200, self.user(User::Bot)),
            ("/user/repos", Account::User) => return self.page(self.repositories(), request),
            ("/installation/repositories", Account::App(_)) => {
                let mut page = self.page(self.repositories(), request);
                page.body = json!({ "repositories": page.body });
                return page;
            }
            _ if let Some(login) = route.strip_prefix("/users/") => {
                let user = USERS.into_iter().find(|it| self.login(*it) == percent_decoded(login));
                return user.map_or_else(not_found, |user| answer(200, self.user(user)));
            }
            ("/user", _) => return refusal(403, "Resource not accessible by integration"),
            _ => route.strip_prefix(&format!("/repos/{REPOSITORY}")),
        };
        // Anything else, a fork too, is private.
        let Some(below) = below else { return not_found() };
        let segments: Vec<_> = below.split('/').skip(1).map(percent_decoded).collect();
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        let mut answer = match (request.method.as_str(), &segments[..]) {
            (_, ["pulls" | "issues", number, ..])
                if number.parse().is_ok_and(|it: usize| it > world.pulls.len()) =>
            {
                not_found()
            }
            ("GET", path) => self.read(world, path, request),
            (method, path) => self.write(world, method, path, &request.json),
        };
        if matches!(self.account, Account::User) {
            answer.headers.push(("x-oauth-scopes", self.scopes.into()));
        }
        answer
    }

    fn user(&self, user: User) -> Value {
        json!({ "login": self.login(user) })
    }
}
