//! `[[notify]]` without a server, on every forge. The state is that of a CI job, which keeps the least.

use super::play::Play;
use super::stage::Stage;
use super::stage::User::{Author, Human, Stranger};
use crate::support::{Run, numbered_lines};

fn notifying<S: Stage>(format: &str) -> Play<S> {
    let play = Play::<S>::new();
    play.configure(&format!(
        "base_checks = ['nightly']\nstate_key_env = 'STATE_KEY'\n[[notify]]\nurl_env = 'CHAT'\nformat = '{format}'"
    ));
    play
}

pub(crate) fn a_human_is_called_once_for_each_wait_and_a_failed_notice_is_tried_again<S: Stage>() {
    let play = notifying::<S>("slack");
    play.machine.reconfigure("required_checks = []", "required_checks = ['ci']");
    let number = play.open_yellow();
    play.forge.set_title(number, "<!channel> @here [a](https://evil.test) &");
    Run::of(&mut play.command(number, &[]));
    play.chat.refuse(1);
    let run = play.publish(number);
    assert!(
        run.exit == 0 && run.stderr.contains("notice to CHAT was not delivered: HTTP 500"),
        "{run:?}"
    );
    assert!(!run.stderr.contains(&play.chat.server.url) && play.chat.notices().is_empty());

    play.publish(number);
    play.forge.push(Author, number, &[("notes.md", "More.\n")]);
    play.publish(number);
    let notices = play.chat.notices();
    let text = notices[0]["text"].as_str().unwrap();
    assert!(notices.len() == 1 && text.ends_with(&play.forge.url(number)), "{notices:?}");
    for part in [
        "is YELLOW and needs a human: &lt;!channel&gt; @\u{200b}here",
        "Dockerfile: controls",
        "Next: `human`",
    ] {
        assert!(text.contains(&part.replace('`', "")), "{text}");
    }
    assert!(!text.contains("https://evil") && !text.contains("]("), "{text}");

    play.forge.approve(Human, number);
    play.publish(number);
    play.forge.push(Author, number, &[("Dockerfile", "FROM busybox\n")]);
    play.publish(number);
    assert_eq!(play.chat.notices().len(), 2);

    // The wait ends and begins again on the same commit.
    play.forge.approve(Human, number);
    play.publish(number);
    play.forge.add_label(number, "do-not-merge");
    play.publish(number);
    for (from, to) in [("base_checks", "hold_labels = []\nbase_checks"), ("hold_labels = []\n", "")]
    {
        play.machine.reconfigure(from, to);
        play.publish(number);
    }
    assert_eq!(play.chat.notices().len(), 4);
}

pub(crate) fn a_red_base_and_a_revert_are_told_once<S: Stage>() {
    let play = notifying::<S>("json");
    let merged = play.open_green();
    play.assert_merges(merged);
    play.forge.mark(Stranger, &play.forge.tip("main"), "nightly", "failure");
    let held = ["a.py", "b.py"].map(|path| play.open_adding(path));
    for number in [held[1], held[0], held[1]] {
        play.publish(number);
    }
    assert_eq!(play.chat.events(), ["merging_stopped"]);
    assert!(play.chat.notices()[0]["reason"].to_string().contains("nightly failed on main"));

    let revert = play.forge.open(Author, "main", &[("app.py", &numbered_lines(100))]);
    play.assert_merges(revert);
    play.publish(held[0]);
    assert_eq!(play.chat.events(), ["merging_stopped", "reverted"]);
    assert_eq!(play.chat.notices()[1]["url"], play.forge.url(merged));
}
