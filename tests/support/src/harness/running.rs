//! A server process, and requests to it.

use std::any::Any;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{ACCESS_TOKEN, PATIENCE, wait_until};

/// Dropping it is `kill -9`. A failing test then prints the log.
pub struct Running {
    /// Without a slash at the end.
    pub url: String,
    child: Child,
    client: Client,
    log: Arc<Mutex<String>>,
    reader: JoinHandle<()>,
    _data: Box<dyn Any + Send + Sync>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Running {
    #[track_caller]
    pub(super) fn start(mut command: Command, data: Box<dyn Any + Send + Sync>) -> Self {
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let log = Arc::<Mutex<String>>::default();
        let shared = log.clone();
        let reader =
            thread::spawn(move || lines.for_each(|it| *shared.lock().unwrap() += &(it + "\n")));
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none())
            .pool_idle_timeout(std::time::Duration::from_secs(1))
            .timeout(PATIENCE);
        let client = client.build().unwrap();
        let mut server = Self { url: String::new(), child, client, log, reader, _data: data };
        wait_until("it logs", || !server.log().is_empty() || server.reader.is_finished());
        let first: Value = serde_json::from_str(server.log().lines().next().unwrap()).unwrap();
        // It may listen on all addresses, but tests reach it on loopback.
        server.url = first["url"].as_str().unwrap().replace("0.0.0.0", "127.0.0.1");
        server
    }

    /// A request without a token. Redirects are not followed.
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.url))
    }

    /// With the access token.
    #[track_caller]
    pub fn get(&self, path: &str) -> Answer {
        Answer::to(self.request("GET", path).bearer_auth(ACCESS_TOKEN))
    }

    /// Sends JSON with `token`.
    #[track_caller]
    pub fn post(&self, path: &str, token: &str, body: impl ToString) -> Answer {
        let request = self.request("POST", path).header("content-type", "application/json");
        Answer::to(request.bearer_auth(token).body(body.to_string()))
    }

    /// The value of a series such as `reviews_total{verdict="RED"}`.
    pub fn metric(&self, series: &str) -> Option<f64> {
        let (text, start) = (self.get("/metrics").text, format!("werkrevisor_{series} "));
        text.lines().find_map(|line| line.strip_prefix(&start)?.parse().ok())
    }

    #[track_caller]
    pub fn wait_until_idle(&self) {
        wait_until("the queue is empty", || {
            let text = self.get("/metrics").text;
            ["waiting", "running"].iter().all(|it| text.contains(&format!("_queue_{it} 0\n")))
        });
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Waits for the end of the process and of its log.
    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("it ends", || {
            self.reader.is_finished() && self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    #[allow(clippy::print_stderr, reason = "the test runner shows it with the failure")]
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if thread::panicking() {
            eprintln!("The log of {}:\n{}", self.url, self.log());
        }
    }
}

impl Answer {
    #[track_caller]
    pub fn to(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, text: response.text().unwrap() }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Asserts `status`, and an error in JSON that holds `part`.
    #[track_caller]
    pub fn assert_refused(&self, status: u16, part: &str) {
        assert_eq!(self.status, status, "{self:?}");
        assert_eq!(self.headers["content-type"], "application/json", "{self:?}");
        assert!(self.json()["error"].as_str().unwrap().contains(part), "{self:?}");
    }
}
