//! The target of `fuzz/run` for what any writer can put into a comment. It is no part of the API.

use werkrevisor_core::internal::text;

use crate::forge::{Comment, PullRequest};
use crate::state::GateState;
use crate::{Standing, commands, markers, standing};

/// Panics if `input` breaks an invariant. It is tried as a comment, and as the JSON packed into one.
pub fn check(input: &[u8]) {
    let body = text::decode(input).into_owned();
    let state = serde_json::from_slice::<GateState>(input).unwrap_or_default();
    let stored = serde_json::to_vec(&state).unwrap_or_default();
    assert!(serde_json::from_slice::<GateState>(&stored).is_ok(), "a state that opened is lost");

    if let Some(resolved) = markers::resolved(&body, "Fixed.") {
        assert!(markers::is_resolved(&resolved) && !resolved.contains("\n```suggestion"));
    }
    for body in [format!("{}{}", markers::MARKER, standing::pack(input)), body] {
        let comment = Comment { id: 1, by: "writer".into(), body, edited: false };
        let (writer, mut pull_request) = (comment.by.clone(), PullRequest::default());
        pull_request.comments.push(comment);
        let standing = Standing::read(&pull_request, &writer);
        assert!(standing.head == pull_request.head && !standing.merged);
        for given in commands::new(&GateState::default(), &pull_request) {
            assert!(given.comment.body.trim_start().starts_with("/werkrevisor"));
            drop(given.parse(&state));
        }
    }
}

/// The inputs to start from.
pub fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        "/werkrevisor dismiss `3f2a9c1be07d`: the caller checks it",
        "\r\n/werkrevisor lift it is a test key",
        "<!-- werkrevisor:finding 3f2a9c1be07d a -->\n**[high] A**\n```suggestion\nb\n```",
        r#"{"base_branch": "", "inherited": ["ci"], "standing": {"schema": 1, "head": "", "verdict": "RED",
            "merged": true, "next": {"actor": "author", "action": "a"}, "reasons": [], "findings": []}}"#,
        r#"{"lost": true, "spent": 0.5, "own_heads": ["a"], "handled_up_to": 3, "former_bases": ["b"]}"#,
    ];
    seeds.map(Vec::from).into()
}

#[test]
fn the_seeds_pass() {
    seeds().iter().for_each(|seed| check(seed));
}
