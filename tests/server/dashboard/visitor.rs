//! Requests as a browser makes them: with a cookie, and with the hidden fields of a form.

use reqwest::blocking::RequestBuilder;
use werkrevisor_core::internal::text::percent_encoded;

use crate::harness::{ACCESS_TOKEN, Answer, Running};

pub(super) struct Visitor<'a> {
    pub(super) server: &'a Running,
    pub(super) cookie: String,
}

impl<'a> Visitor<'a> {
    pub(super) fn stranger(server: &'a Running) -> Self {
        Self { server, cookie: String::new() }
    }

    pub(super) fn logged_in(server: &'a Running) -> Self {
        Self { server, cookie: cookie(&Answer::to(login_form(server, ACCESS_TOKEN, "/"))) }
    }

    pub(super) fn get(&self, path: &str) -> Answer {
        Answer::to(self.server.request("GET", path).header("cookie", &self.cookie))
    }

    /// The text of a page that must be there.
    #[track_caller]
    pub(super) fn read(&self, path: &str) -> String {
        let page = self.get(path);
        assert_eq!(page.status, 200, "{page:?}");
        text(&page.text)
    }

    /// A form with just these fields.
    pub(super) fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let pairs = fields.iter().map(|(name, it)| format!("{name}={}", percent_encoded(it)));
        let request = self.server.request("POST", path).header("cookie", &self.cookie);
        request
            .header("content-type", "application/x-www-form-urlencoded")
            .body(pairs.collect::<Vec<_>>().join("&"))
    }

    pub(super) fn form_token(&self) -> String {
        field(&self.get("/calibration"), "form_token")
    }

    /// Sends a form from one of the server's own pages.
    pub(super) fn send(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let token = self.form_token();
        let form = self.form(path, &[fields, &[("form_token", &token)]].concat());
        Answer::to(form.header("origin", &self.server.url))
    }
}

pub(super) fn login_form(server: &Running, token: &str, next: &str) -> RequestBuilder {
    let page = Visitor::stranger(server).get("/login");
    let fields = [("token", token), ("next", next), ("form_token", &field(&page, "form_token"))];
    Visitor { server, cookie: cookie(&page) }.form("/login", &fields)
}

#[track_caller]
pub(super) fn header<'a>(answer: &'a Answer, name: &str) -> &'a str {
    answer.headers.get(name).unwrap_or_else(|| panic!("no {name}: {answer:?}")).to_str().unwrap()
}

fn cookie(answer: &Answer) -> String {
    header(answer, "set-cookie").split(';').next().unwrap().to_owned()
}

#[track_caller]
pub(super) fn field(page: &Answer, name: &str) -> String {
    quoted_after(page, &format!("name=\"{name}\" value=\""))
}

#[track_caller]
pub(super) fn quoted_after(page: &Answer, start: &str) -> String {
    let (_, rest) = page.text.split_once(start).unwrap_or_else(|| panic!("no {start}: {page:?}"));
    rest.split('"').next().unwrap().replace("&#38;", "&")
}

/// A page without its tags, and with single spaces.
pub(super) fn text(html: &str) -> String {
    let parts = html.split('<').flat_map(|part| part.split_once('>').map(|(_, text)| text));
    let words: Vec<_> = parts.flat_map(str::split_whitespace).collect();
    words.join(" ").replace("&#39;", "'")
}

#[track_caller]
pub(super) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
}

/// Asserts that `answer` is a page with this status and these words.
#[track_caller]
pub(super) fn assert_page(answer: &Answer, status: u16, parts: &[&str]) {
    assert_eq!(answer.status, status, "{answer:?}");
    assert!(header(answer, "content-type").starts_with("text/html"), "{answer:?}");
    assert_has(&text(&answer.text), parts);
}
