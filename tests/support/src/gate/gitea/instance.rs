//! The Gitea that `.ci/gitea-up` started.

use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use reqwest::blocking::Client;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use crate::gate::stage::User;

pub const OWNER: &str = "admin";
pub const USERS: [User; 5] = [User::Bot, User::Author, User::Human, User::Stranger, User::Reader];

pub fn login(user: User) -> &'static str {
    match user {
        User::Bot => "ai-reviewer",
        User::Author => "author",
        User::Human => "human",
        User::Stranger => "stranger",
        User::Reader => "reader",
    }
}

pub struct Instance {
    pub url: String,
    pub password: String,
    pub admin_token: String,
    pub bot_token: String,
}

pub static GITEA: LazyLock<Instance> = LazyLock::new(|| {
    let variable = |name| {
        std::env::var(name)
            .unwrap_or_else(|_| panic!("{name} is not set; start Gitea with .ci/gitea-up"))
    };
    let gitea = Instance {
        password: variable("GITEA_PASSWORD"),
        admin_token: variable("GITEA_ADMIN_TOKEN"),
        bot_token: variable("GITEA_BOT_TOKEN"),
        url: variable("GITEA_URL"),
    };
    assert!(gitea.url.starts_with("http://127.0.0.1:"), "GITEA_URL is not from .ci/gitea-up");
    for name in USERS.map(login) {
        let user = json!({
            "username": name, "email": format!("{name}@example.invalid"),
            "password": gitea.password, "must_change_password": false,
        });
        // An earlier run, or another test process, may have made the user.
        let made = gitea.call(OWNER, "POST", "/admin/users", &user);
        let (status, _) = gitea.call(OWNER, "GET", &format!("/users/{name}"), &Value::Null);
        assert_eq!(status, 200, "{made:?}");
    }
    gitea
});

impl Instance {
    /// The answer to one request. The caller may be inside a runtime, so it gets a thread.
    pub fn exchange(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> (u16, HeaderMap, String) {
        static CLIENT: LazyLock<Client> = LazyLock::new(|| {
            Client::builder().no_proxy().tls_certs_only([]).timeout(None).build().unwrap()
        });
        let ask = || {
            let mut request =
                CLIENT.request(method.parse().unwrap(), format!("{}{path}", self.url));
            for (name, value) in headers.iter().chain([&("content-type", "application/json")]) {
                request = request.header(*name, *value);
            }
            let answer = request.body(body.to_vec()).send().unwrap();
            (answer.status().as_u16(), answer.headers().clone(), answer.text().unwrap())
        };
        thread::scope(|scope| scope.spawn(ask).join().unwrap())
    }

    /// The status and the JSON of a call to the API in the name of `user`.
    pub fn call(&self, user: &str, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let token = format!("token {}", self.admin_token);
        let headers = [("authorization", &*token), ("sudo", user)];
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, _, body) =
            self.exchange(method, &format!("/api/v1{path}"), &headers, body.as_bytes());
        (status, serde_json::from_str(&body).unwrap_or_default())
    }

    #[track_caller]
    pub fn succeed(&self, user: &str, method: &str, path: &str, body: &Value) -> Value {
        let (status, answer) = self.call(user, method, path, body);
        assert!(status < 300, "{method} {path} as {user}: {status} {answer}");
        answer
    }
}

/// Gitea does much of its work in the background.
#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !is_done() {
        assert!(Instant::now() < deadline, "Gitea did not get there");
        thread::sleep(Duration::from_millis(150));
    }
}
