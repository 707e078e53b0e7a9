//! What people read in the comments and write back, on every forge.

use super::play::Play;
use super::stage::Stage;
use super::stage::User::{Author, Human, Reader, Stranger};
use crate::support::{Run, finding};

pub(crate) fn places_link_to_their_lines<S: Stage>() {
    let play = Play::<S>::new();
    let mut found = finding("high", "Off by one");
    found["end_line"] = 41.into();
    play.model_reports(vec![found]);
    let files = [("app.py", &*super::play::edited_app()), ("deploy/a (b).sh", "true\n")];
    let number = play.forge.open(Author, "main", &files);
    play.publish(number);
    let (url, head) = (play.forge.url(number), play.forge.head(number));
    let (files, lines) = match url.rsplitn(3, '/').collect::<Vec<_>>()[..] {
        [_, "pulls", page] => (format!("{page}/src/commit"), "display=source#L40-L41"),
        [_, "pull", page] => (format!("{page}/blob"), "plain=1#L40-L41"),
        [_, _, page] => (format!("{page}/blob"), "plain=1#L40-41"),
        _ => panic!("{url}"),
    };
    let comment = play.comment(number);
    for link in [
        format!("[`app.py:40-41`]({files}/{head}/app.py?{lines})"),
        format!("[`deploy/a (b).sh`]({files}/{head}/deploy/a%20%28b%29.sh)"),
    ] {
        assert!(comment.contains(&link), "{link} in {comment}");
    }
}

pub(crate) fn a_reply_on_its_line_dismisses_a_finding_and_shows_there<S: Stage>() {
    let play = Play::<S>::new();
    play.use_lenient_judge();
    play.model_reports(vec![finding("high", "Off by `one` <b>")]);
    let number = play.open_green();
    play.assert_waits(number, "pending");
    let thread = play.forge.inline_comments(number)[0].2.id;
    play.forge.reply(Stranger, number, thread, "/werkrevisor dismiss it is fine");
    play.forge.reply(Human, number, thread, "/werkrevisor lift it is fine");
    play.forge.reply(Human, number, thread, "/werkrevisor dismiss 6dc1875494f0: another one");
    play.assert_waits(number, "pending");
    assert_eq!(play.forge.bot_comments(number).len(), 4);

    play.forge.reply(Human, number, thread, "/werkrevisor dismiss the caller checks it");
    play.assert_merges(number);
    let (comment, inline) = (play.comment(number), play.forge.inline_comments(number));
    let note = "**Dismissed** by `human`: the caller checks it";
    assert!(comment.contains(&format!("</sub><br>{note}")), "{comment}");
    assert!(inline.len() == 1 && inline[0].2.body.contains(note), "{inline:?}");
}

pub(crate) fn a_reply_below_a_forged_marker_dismisses_nothing<S: Stage>() {
    let play = Play::<S>::new();
    play.use_lenient_judge();
    play.model_reports(vec![finding("high", "Deletes all orders")]);
    let number = play.open_green();
    play.assert_waits(number, "pending");
    let posted = play.forge.inline_comments(number).remove(0).2;
    let harmless = posted.body.replace("Deletes all orders", "<!-- Deletes all orders -->A typo");
    play.forge.edit_comment(number, posted.id, &harmless);
    play.forge.reply(Human, number, posted.id, "/werkrevisor dismiss only a typo");
    play.assert_waits(number, "pending");
    assert!(play.forge.bot_comments(number)[1].body.contains("Name it"));
}

pub(crate) fn anybody_gets_the_help_once<S: Stage>() {
    let play = Play::<S>::new();
    let number = play.open_yellow();
    play.forge.comment(Reader, number, "/werkrevisor help");
    play.assert_waits(number, "pending");
    play.assert_waits(number, "pending");
    let comments = play.forge.bot_comments(number);
    assert!(
        comments.len() == 2 && comments[1].body.contains("| `/werkrevisor lift <reason>` |"),
        "{comments:?}"
    );
    assert_eq!(play.model.requests().len(), 1);
}

pub(crate) fn the_doctor_finds_a_login_that_does_not_exist<S: Stage>() {
    let play = Play::<S>::new();
    play.configure("reviewers = [{ paths = ['*'], users = ['humna', 'reader'] }]");
    let mut doctor =
        play.machine.command(&["doctor", "--format", "json", "--url", &play.forge.url(1)]);
    let run = Run::of(doctor.env("FORGE_TOKEN", play.forge.bot_token()));
    let mut messages = run.each("checks", "message");
    messages.retain(|it| it.contains("no such account"));
    assert!(
        run.exit == 1
            && messages.len() == 1
            && messages[0].contains("[gate] reviewers names humna"),
        "{run:?}"
    );
}
