//! A receiver of notices.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::{Reply, Server};

pub struct Chat {
    pub server: Server,
    /// How many more notices it refuses, and those that it has taken.
    state: Arc<Mutex<(usize, Vec<Value>)>>,
}

impl Chat {
    pub fn start() -> Self {
        let state = Arc::<Mutex<(usize, Vec<Value>)>>::default();
        let shared = state.clone();
        let server = Server::start(move |request| {
            let (refusals, taken) = &mut *shared.lock().unwrap();
            if *refusals > 0 {
                *refusals -= 1;
                return Reply::new(500, "");
            }
            taken.push(request.json.clone());
            Reply::new(200, "ok")
        });
        Self { server, state }
    }

    pub fn refuse(&self, times: usize) {
        self.state.lock().unwrap().0 = times;
    }

    pub fn notices(&self) -> Vec<Value> {
        self.state.lock().unwrap().1.clone()
    }

    /// The `event` of each notice in the JSON format.
    pub fn events(&self) -> Vec<String> {
        self.notices().iter().map(|it| it["event"].as_str().unwrap().to_owned()).collect()
    }
}
