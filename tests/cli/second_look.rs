//! What would be GREEN is reviewed once more, without the author's own words.

use serde_json::Value;

use crate::support::{Project, Reply, Server, answer, chat_reply, finding, prompt_of};

/// The summary and the number of calls, with a model that gives the `second` answer without the title.
fn review(first: Value, second: Option<Value>) -> (String, usize) {
    let model = Server::start(move |request| {
        let answer = if prompt_of(request).contains("Change things") {
            Some(&first)
        } else {
            second.as_ref()
        };
        answer.map_or(Reply::new(500, ""), |answer| Reply::new(200, chat_reply(request, answer)))
    });
    let project = Project::with_change(&[]);
    let run = project.use_model(&model, "second_look = true\nmax_retries = 0").review();
    (run.summary(), model.requests().len())
}

#[test]
fn the_findings_of_both_looks_are_united() {
    let (typo, bug) = (finding("low", "Typo"), finding("high", "Bug"));
    let united = review(answer([typo.clone()]), Some(answer([typo, bug])));
    assert_eq!(united, ("ORANGE model_finding model_finding".into(), 2));
    assert_eq!(review(answer([]), Some(answer([]))), ("GREEN".into(), 2));
}

#[test]
fn only_green_gets_a_second_look_and_a_failed_one_is_yellow() {
    let mut risky = answer([]);
    risky["risk_level"] = "high".into();
    assert_eq!(review(risky.clone(), None), ("YELLOW model_risk_high".into(), 1));
    assert_eq!(review(answer([]), Some(risky)), ("YELLOW model_risk_high".into(), 2));
    assert_eq!(review(answer([]), None), ("YELLOW second_look_failed".into(), 2));
}
