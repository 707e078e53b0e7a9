//! Stands between the bot and Gitea's API, to count its calls and to disturb them.

use std::sync::{Arc, Mutex};

use super::instance::GITEA;
use crate::{Reply, Request, Server};

pub enum Fault {
    /// Gitea does not get the call, and the bot gets this.
    Answer(Reply),
    /// Gitea gets the call, and the bot no answer.
    LostAnswer,
    /// This happens first.
    Before(Box<dyn FnOnce() + Send>),
}

#[derive(Default)]
struct Plan {
    /// Each strikes once, at the first call with this method whose route ends so.
    faults: Vec<(&'static str, &'static str, Fault)>,
    writes_left: Option<usize>,
}

pub struct Proxy {
    pub server: Server,
    plan: Arc<Mutex<Plan>>,
}

impl Proxy {
    pub fn start() -> Self {
        let plan = Arc::<Mutex<Plan>>::default();
        let shared = plan.clone();
        let server = Server::start(move |request| {
            let fault = shared.lock().unwrap().fault_for(request);
            match fault {
                None => forward(request),
                Some(Fault::Answer(reply)) => reply,
                Some(Fault::LostAnswer) => {
                    forward(request);
                    Reply::HangUp
                }
                Some(Fault::Before(hook)) => {
                    hook();
                    forward(request)
                }
            }
        });
        Self { server, plan }
    }

    pub fn once(&self, method: &'static str, route_end: &'static str, fault: Fault) {
        self.plan.lock().unwrap().faults.push((method, route_end, fault));
    }

    pub fn all_faults_struck(&self) -> bool {
        self.plan.lock().unwrap().faults.is_empty()
    }

    pub fn fail_after(&self, writes: Option<usize>) {
        self.plan.lock().unwrap().writes_left = writes;
    }

    pub fn writes(&self) -> usize {
        self.server.requests().iter().filter(|request| request.method != "GET").count()
    }
}

impl Plan {
    fn fault_for(&mut self, request: &Request) -> Option<Fault> {
        match self.writes_left.as_mut().filter(|_| request.method != "GET") {
            Some(0) => return Some(Fault::Answer(Reply::new(500, r#"{"message": "outage"}"#))),
            Some(left) => *left -= 1,
            None => {}
        }
        let index = self.faults.iter().position(|(method, route_end, _)| {
            request.method == *method && request.route().ends_with(route_end)
        })?;
        Some(self.faults.remove(index).2)
    }
}

fn forward(request: &Request) -> Reply {
    let token = [("authorization", &*request.headers["authorization"])];
    let (status, headers, body) =
        GITEA.exchange(&request.method, &request.path, &token, &request.body);
    let framing = ["connection", "content-length", "content-type", "transfer-encoding"];
    let kept = headers.iter().filter(|(name, _)| !framing.contains(&name.as_str()));
    let headers =
        kept.map(|(name, value)| format!("{name}: {}\r\n", value.to_str().unwrap())).collect();
    Reply::Whole { status, headers, body }
}
