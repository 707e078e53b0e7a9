//! The pending status says what the checks are doing.

use std::sync::{Arc, Mutex};

use super::sandbox;
use crate::gate::github::GitHub;
use crate::gate::play::Play;

#[test]
#[ignore = "needs bubblewrap"]
fn the_pending_status_names_each_phase_and_then_the_verdict() {
    let play = Play::<GitHub>::new();
    play.configure(&format!("{}[checks]\ntest = 'true'", sandbox("max_probes = 0")));
    let texts = Arc::<Mutex<Vec<String>>>::default();
    let shared = texts.clone();
    play.forge.intercept(move |request, _| {
        if request.json["context"] == "ai-review/gate" {
            shared.lock().unwrap().push(request.json["description"].as_str().unwrap().into());
        }
        None
    });
    play.assert_merges(play.open_green());
    let texts = texts.lock().unwrap();
    let phases = ["reviewing: installing the dependencies", "reviewing: running the tests"];
    assert!(
        texts.windows(2).any(|it| it == phases) && texts.last().unwrap().starts_with("GREEN"),
        "{texts:?}"
    );
}
