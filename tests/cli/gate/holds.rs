//! What ends a hold, on every forge.

use serde_json::{Value, json};

use super::play::{GATE, Play, edited_app};
use super::stage::Stage;
use super::stage::User::{Author, Human};
use crate::support::{answer, finding, prompt_of};

fn last_prompt<S: Stage>(play: &Play<S>) -> String {
    prompt_of(&play.model.requests().pop().unwrap())
}

/// The ids that the model was last asked about.
fn asked<S: Stage>(play: &Play<S>) -> Vec<String> {
    last_prompt(play).split("- open, id ").skip(1).map(|rest| rest[..12].to_owned()).collect()
}

/// From now on the model finds nothing, and says `entry` of each of `ids`.
pub(super) fn model_says<S: Stage>(play: &Play<S>, ids: &[String], entry: Value) {
    let mut reply = answer([]);
    reply["earlier"] = ids
        .iter()
        .map(|id| {
            let mut entry = entry.clone();
            entry["id"] = json!(id);
            entry
        })
        .collect();
    play.script(move || Some(reply.clone()));
}

pub(crate) fn a_hold_ends_only_when_the_model_calls_it_fixed_and_its_lines_have_changed<
    S: Stage,
>() {
    let play = Play::<S>::new();
    play.use_lenient_judge();
    play.model_reports(vec![finding("high", "Off by one")]);
    let number = play.open_green();
    play.assert_waits(number, "pending");
    assert!(play.comment(number).contains("GREEN") && play.comment(number).contains("Held by"));
    let still_waits_with = |path: &str, text: &str, why: &str| {
        play.forge.push(Author, number, &[(path, text)]);
        play.assert_waits(number, "pending");
        let (comment, inline) = (play.comment(number), play.forge.inline_comments(number));
        assert!(comment.contains("Off by one") && comment.contains(why), "{comment}");
        assert!(inline.len() == 1 && !inline[0].2.body.contains("Resolved"), "{inline:?}");
    };
    play.model_reports(vec![finding("high", "Reads too far")]);
    still_waits_with("notes.md", "One.\n", "does not call it fixed");
    play.model_reports(vec![]);
    still_waits_with(
        "app.py",
        &edited_app().replace("changed in the file", "changed in the file # checked"),
        "does not call it fixed",
    );
    let ids = asked(&play);
    assert!(ids.len() == 2 && last_prompt(&play).contains("It said: The loop reads past the end."));

    model_says(
        &play,
        &ids,
        json!({"state": "fixed", "path": "app.py", "start_line": 41, "end_line": 42}),
    );
    still_waits_with("app.py", &format!("import os\n{}", edited_app()), "not confirmed");
    model_says(&play, &ids, json!({"state": "unsure", "why": "No idea, @all."}));
    still_waits_with(
        "app.py",
        &edited_app().replace("changed", "altered"),
        "cannot tell whether it is fixed. No idea",
    );

    model_says(&play, &ids, json!({"state": "fixed"}));
    play.forge.push(Author, number, &[("app.py", &edited_app().replace("changed", "mended"))]);
    play.assert_merges(number);
    assert!(play.forge.inline_comments(number)[0].2.body.contains("Resolved"));
}

pub(crate) fn a_fix_elsewhere_counts_if_that_place_has_changed_and_for_as_long_as_it_stays<
    S: Stage,
>() {
    let play = Play::<S>::new();
    play.machine.reconfigure("required_checks = []", "required_checks = ['ci']");
    let mut worried = answer([finding("high", "Unchecked input")]);
    (worried["security_concern"], worried["risk_level"]) =
        (json!("It trusts its input."), json!("high"));
    worried["merge_recommendation"] = json!("changes_required");
    play.script(move || Some(worried.clone()));
    let number =
        play.forge.open(Author, "main", &[("app.py", &edited_app()), ("guard.py", "a = 1\n")]);
    play.assert_waits(number, "pending");
    let gate_after = |text: &str, state: &str| {
        play.forge.push(Author, number, &[("guard.py", text)]);
        let run = play.publish(number);
        assert_eq!(play.state(number, GATE), state, "{run:?}");
    };
    play.model_reports(vec![]);
    gate_after("a = 1\nb = 2\n", "pending");
    let ids = asked(&play);
    assert_eq!(ids.len(), 4);

    model_says(&play, &ids, json!({"state": "fixed", "path": "guard.py", "start_line": 1}));
    gate_after("a = 1\ncheck()\n", "pending");
    model_says(&play, &ids, json!({"state": "fixed", "path": "guard.py", "start_line": 2}));
    gate_after("a = 1\ncheck()\nb = 2\n", "success");
    play.model_reports(vec![]);
    gate_after("check()\n", "success");
    assert!(asked(&play).is_empty());
    gate_after("a = 1\nb = 2\n", "pending");
}

pub(crate) fn the_model_is_shown_what_was_dismissed_and_why<S: Stage>() {
    let play = Play::<S>::new();
    play.model_reports(vec![finding("high", "Off by one")]);
    let number = play.open_green();
    play.publish(number);
    let id = play.comment(number).split("<sub>id ").nth(1).unwrap()[..12].to_owned();
    play.model_reports(vec![]);
    play.forge.comment(Human, number, &format!("/werkrevisor dismiss {id} the caller checks it"));
    play.forge.comment(Human, number, "/werkrevisor review");
    play.assert_merges(number);
    assert!(last_prompt(&play).contains(
        "dismissed, in app.py: Off by one\n  The maintainer's reason: the caller checks it"
    ));
}

pub(crate) fn a_suggestion_is_a_block_where_the_forge_has_those<S: Stage>() {
    let play = Play::<S>::new();
    let suggesting = |title: &str, end_line: u32, text: &str| {
        let mut found = finding("high", title);
        (found["end_line"], found["suggestion"]) = (json!(end_line), json!(text));
        found
    };
    play.model_reports(vec![suggesting("Bug", 41, "a = 1"), suggesting("Command", 40, "/merge")]);
    let number = play.open_green();
    play.publish(number);
    let (line, block) = match play.forge.forge_config() {
        config if config.contains("github") => (41, "```suggestion\na = 1\n```"),
        config if config.contains("gitlab") => (40, "```suggestion:-0+1\na = 1\n```"),
        _ => (40, "```\na = 1\n```"),
    };
    let inline = play.forge.inline_comments(number);
    assert!(
        inline.len() == 2 && inline.iter().any(|it| it.1 == line && it.2.body.contains(block)),
        "{inline:?}"
    );
    let mut inert = inline
        .iter()
        .map(|it| it.2.body.clone())
        .filter(|body| body.contains("Command"))
        .chain([play.comment(number)]);
    assert!(inert.all(|body| !body.contains("```suggestion")));
}
