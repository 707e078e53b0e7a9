//! Posting notices to the addresses of `[[notify]]`.

use std::time::Duration;

use async_trait::async_trait;
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde::Serialize;
use werkrevisor_core::Review;
use werkrevisor_core::internal::config::{HostConfig, NoticeFormat, Notify};
use werkrevisor_core::internal::text::{inert_json, printable, shorten};
use werkrevisor_gate::{Notice, Notifier, Occasion};
use werkrevisor_http as http;

use crate::environment;

const DEADLINE: Duration = Duration::from_secs(10);
const MAX_TITLE_CHARS: usize = 200;

/// One entry of `[[notify]]`, for the notices of one repository or of the whole server.
#[derive(Clone, Debug)]
pub struct Receiver {
    entry: Notify,
    repository: Option<String>,
}

#[derive(Serialize)]
struct Json<'a> {
    schema: u32,
    repository: Option<&'a str>,
    #[serde(flatten)]
    notice: &'a Notice,
}

#[derive(Serialize)]
struct Slack {
    text: String,
    mrkdwn: bool,
    unfurl_links: bool,
}

impl Receiver {
    /// Those that hear of `repository`. Without one, all.
    pub fn all(host: &HostConfig, repository: Option<&str>) -> Vec<Self> {
        let hears = |entry: &&Notify| {
            entry
                .repositories
                .as_ref()
                .zip(repository)
                .is_none_or(|(list, it)| list.contains(&it.into()))
        };
        let receiver =
            |entry: &Notify| Self { entry: entry.clone(), repository: repository.map(Into::into) };
        host.notify().iter().filter(hears).map(receiver).collect()
    }

    /// Its address, or what is wrong with it. The address is a secret, so no message holds it.
    pub fn url(&self) -> Result<Url, String> {
        let url = environment(self.name()).and_then(|url| Url::parse(url.trim()).ok());
        url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            format!(
                "{} holds no address that begins with https://; set it, or remove its [[notify]]",
                self.name()
            )
        })
    }

    fn body(&self, notice: &Notice) -> serde_json::Result<String> {
        let repository = self.repository.as_deref();
        match self.entry.format {
            NoticeFormat::Json => {
                serde_json::to_string(&Json { schema: Review::SCHEMA, repository, notice })
            }
            NoticeFormat::Slack => {
                let text = message(repository, notice);
                serde_json::to_string(&Slack { text, mrkdwn: false, unfurl_links: false })
            }
        }
    }

    async fn post(&self, notice: &Notice) -> Result<(), String> {
        let (url, body) = (self.url()?, self.body(notice).map_err(|error| error.to_string())?);
        let request = http::client(&url, HeaderMap::new())?.post(url).timeout(DEADLINE);
        let answer = request.header(CONTENT_TYPE, "application/json").body(inert_json(body)).send();
        match answer.await.map_err(http::cause)?.status() {
            status if status.is_success() => Ok(()),
            status => Err(format!("HTTP {}", status.as_u16())),
        }
    }
}

#[async_trait]
impl Notifier for Receiver {
    fn name(&self) -> &str {
        self.entry.url_env.as_str()
    }

    fn drops_repeats(&self) -> bool {
        false
    }

    async fn send(&self, notice: &Notice) -> Result<(), String> {
        let posted = self.post(notice).await;
        posted.map_err(|cause| format!("the notice to {} was not delivered: {cause}", self.name()))
    }
}

fn message(repository: Option<&str>, notice: &Notice) -> String {
    let number = notice.pull_request.map(|number| format!("#{number}")).unwrap_or_default();
    let subject = format!("{}{number}", repository.unwrap_or("all repositories"));
    let headline = match (notice.event, notice.verdict) {
        (Occasion::NeedsHuman, Some(verdict)) => {
            format!("{subject} is {verdict} and needs a human")
        }
        (Occasion::NeedsHuman, None) => format!("{subject} needs a human"),
        (Occasion::MergingStopped, _) => format!("Merging has stopped in {subject}"),
        (Occasion::Reverted, _) => format!("{subject} was reverted"),
    };
    let title =
        notice.title.as_deref().map(|it| format!(": {}", inert(&shorten(it, MAX_TITLE_CHARS))));
    let lines = [headline + &title.unwrap_or_default(), inert(&notice.reason)];
    Vec::from_iter(lines.into_iter().chain(notice.url.as_deref().map(escaped))).join("\n")
}

/// What Slack would read as a mention or a link with words of its own.
fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Chats also find `@channel`, addresses and Markdown links in plain text, unless those are broken.
fn inert(text: &str) -> String {
    escaped(text)
        .replace('@', "@\u{200b}")
        .replace("://", ":\u{200b}//")
        .replace("](", "]\u{200b}(")
}
