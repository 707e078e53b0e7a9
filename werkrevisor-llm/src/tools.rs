//! What a model can look up: the files of the base and the head, whole ones redacted first.
//!
//! Results are sorted and hold no time or commit id, so that a rerun finds its turns in the cache.

mod search;

use std::fmt::Write;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_core::{PathList, ReadError, RepoPath, ReviewRequest, Side, Snapshot, ToolUse};

use crate::chat::Tool;
use crate::completion::ToolCall;
use crate::json_answer::{nullable, object_schema, one_of, text};
use crate::listing::push_code;
use crate::prompt::has_repository;

pub(crate) const SUBMIT: &str = "submit";
const MAX_READ_LINES: usize = 400;
const MIN_READ_BYTES: usize = 2000;
const MAX_READ_BYTES: usize = 32_000;
const MAX_LINE_CHARS: usize = 2000;
const MAX_LISTED: usize = 200;
/// Of what the model wrote, in an error or the report.
const MAX_ECHO_CHARS: usize = 200;

/// A password in these has no shape that the redactor would know.
static CREDENTIALS: LazyLock<PathList> = LazyLock::new(|| {
    PathList::from_words(
        ".netrc _netrc .pgpass .npmrc .pypirc .git-credentials .htpasswd .dockercfg .my.cnf .env .env.* !.env.example !.env.sample",
    )
});

/// The tools, with `submit` for an answer of this schema.
pub(crate) fn definitions(answer: Value) -> [Tool; 4] {
    [
        Tool {
            name: "read_file",
            description: "Reads up to 400 numbered lines of a file. side is \"new\" for the file after the change, \"old\" for the one before it.",
            schema: object_schema([
                ("path", text()),
                ("side", one_of(&["new", "old"])),
                ("start_line", nullable("integer")),
                ("end_line", nullable("integer")),
            ]),
        },
        Tool {
            name: "search",
            description: "Finds up to 60 lines that hold this exact text, after the change. It is no pattern, and case counts. path limits it to a file or folder.",
            schema: object_schema([("text", text()), ("path", nullable("string"))]),
        },
        Tool {
            name: "list_files",
            description: "Lists the files below a folder, or of the whole repository, after the change.",
            schema: object_schema([("path", nullable("string"))]),
        },
        Tool {
            name: SUBMIT,
            description: "Hands in your answer, and ends the conversation.",
            schema: answer,
        },
    ]
}

#[derive(Deserialize)]
struct ReadFile {
    path: String,
    side: Option<Tree>,
    start_line: Option<u32>,
    end_line: Option<u32>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Tree {
    #[serde(alias = "head")]
    New,
    #[serde(alias = "base")]
    Old,
}

#[derive(Deserialize)]
struct Search {
    text: String,
    path: Option<String>,
}

#[derive(Deserialize)]
struct ListFiles {
    path: Option<String>,
}

/// The repository of one review.
pub(crate) struct Tools<'a> {
    pub(crate) request: &'a ReviewRequest<'a>,
    /// The files at the head, sorted.
    paths: OnceLock<Result<Vec<RepoPath>, ReadError>>,
    /// What git failed to deliver.
    unreadable: Mutex<Vec<(RepoPath, ReadError)>>,
}

impl<'a> Tools<'a> {
    /// None without `explore`, with a secret in the diff, or with nothing but a diff.
    pub(crate) fn of(request: &'a ReviewRequest<'a>) -> Option<Self> {
        (request.subject.config().llm.explore && has_repository(request)).then(|| Self {
            request,
            paths: OnceLock::new(),
            unreadable: Mutex::default(),
        })
    }

    pub(crate) fn into_unreadable(self) -> Vec<(RepoPath, ReadError)> {
        self.unreadable.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// The result of any call but `submit`, or what is wrong with it. A read takes up to half of
    /// the `room`, so that a small context lasts for several.
    pub(crate) fn run(&self, call: &ToolCall, room: usize) -> Result<(String, ToolUse), String> {
        match call.name.as_str() {
            "read_file" => {
                self.read_file(arguments(call)?, (room / 2).clamp(MIN_READ_BYTES, MAX_READ_BYTES))
            }
            "search" => self.search(arguments(call)?),
            "list_files" => self.list_files(arguments(call)?),
            _ => Err("there is no such tool; use read_file, search, list_files or submit".into()),
        }
    }

    fn read_file(&self, asked: ReadFile, max_bytes: usize) -> Result<(String, ToolUse), String> {
        let (path, side) = (
            repo_path(&asked.path),
            if asked.side == Some(Tree::Old) { Side::Old } else { Side::New },
        );
        if CREDENTIALS.contains(&path) {
            return Err("this file is for credentials, and is not shown".into());
        }
        let text =
            self.request.redacted_text(side.into(), &path).map_err(|it| self.failed(&path, it))?;
        let (first, total) = (asked.start_line.unwrap_or(1).max(1), text.lines().count());
        let wanted = asked.end_line.unwrap_or(u32::MAX);
        if first as usize > total.max(1) || wanted < first {
            return Err(format!("there are no such lines; the file has {total}"));
        }
        let (mut lines, mut last) = (String::new(), first - 1);
        for (number, line) in
            (first..=wanted).zip(text.lines().skip(last as usize)).take(MAX_READ_LINES)
        {
            let mut shown = format!("{number} ");
            push_line(&mut shown, line, MAX_LINE_CHARS);
            if lines.len() + shown.len() > max_bytes && !lines.is_empty() {
                break;
            }
            (lines, last) = (lines + &shown, number);
        }
        let cut = if (last as usize) < total.min(wanted as usize) {
            "; cut here, so ask again for the rest"
        } else {
            ""
        };
        let result = format!(
            "{}, lines {first} to {last} of {total}{cut}\n{lines}",
            printable(path.as_str())
        );
        Ok((
            result,
            ToolUse::ReadFile {
                path: self.echo(path.as_str()).as_str().into(),
                side,
                start_line: first,
                end_line: last,
            },
        ))
    }

    fn search(&self, Search { text, path }: Search) -> Result<(String, ToolUse), String> {
        if text.trim().is_empty() || text.contains('\n') {
            return Err("`text` must be one line, and not empty".into());
        }
        let (mut paths, path) = self.paths_below(path.as_deref())?;
        paths.retain(|path| !CREDENTIALS.contains(path));
        let result = search::search(self.request, &text, &paths, |path, error| {
            drop(self.failed(path, error))
        });
        Ok((result, ToolUse::Search { text: self.echo(&text), path }))
    }

    /// Where the files are too many, the deepest folders stand for those in them.
    fn list_files(&self, ListFiles { path }: ListFiles) -> Result<(String, ToolUse), String> {
        let (paths, path) = self.paths_below(path.as_deref())?;
        let down_to = |depth: usize| {
            let mut entries = Vec::from_iter(paths.iter().map(|path| {
                let path = path.as_str();
                path.match_indices('/').nth(depth).map_or(path, |(end, _)| &path[..=end])
            }));
            entries.dedup();
            entries
        };
        let own_depth = path.as_ref().map_or(0, |it| it.as_str().split('/').count());
        let depths = [usize::MAX, own_depth + 2, own_depth + 1];
        let fitting = depths.into_iter().map(down_to).find(|entries| entries.len() <= MAX_LISTED);
        let entries = fitting.unwrap_or_else(|| down_to(own_depth));
        let mut result = String::new();
        for entry in entries.iter().take(MAX_LISTED) {
            let _ = writeln!(result, "{}", printable(entry));
        }
        if paths.len() > MAX_LISTED {
            let _ =
                writeln!(result, "Cut: there are {} files. List a folder for more.", paths.len());
        }
        Ok((result, ToolUse::ListFiles { path }))
    }

    /// The files at or below `path`, and that path as the report names it.
    fn paths_below(
        &self,
        path: Option<&str>,
    ) -> Result<(Vec<&RepoPath>, Option<RepoPath>), String> {
        let list = || {
            let mut paths = self.request.readable_source().list(Snapshot::Head)?;
            paths.sort();
            Ok(paths)
        };
        let all = self
            .paths
            .get_or_init(list)
            .as_ref()
            .map_err(|it| self.failed(&".".into(), it.clone()))?;
        let folder = repo_path(path.unwrap_or_default());
        if matches!(folder.as_str(), "" | ".") {
            return Ok((all.iter().collect(), None));
        }
        let is_below = |path: &&RepoPath| {
            path.as_str()
                .strip_prefix(folder.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        match Vec::from_iter(all.iter().filter(is_below)) {
            paths if paths.is_empty() => Err("there is no such file or folder".into()),
            paths => Ok((paths, Some(self.echo(folder.as_str()).as_str().into()))),
        }
    }

    /// What the model is told. Git's own message may name places outside of the trees.
    fn failed(&self, path: &RepoPath, error: ReadError) -> String {
        if !matches!(error, ReadError::Failed(_)) {
            return error.to_string();
        }
        self.unreadable.lock().unwrap_or_else(PoisonError::into_inner).push((path.clone(), error));
        "git could not deliver it".into()
    }

    fn echo(&self, text: &str) -> String {
        shorten(&self.request.redactor.redact(text), MAX_ECHO_CHARS).into_owned()
    }
}

fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T, String> {
    let json = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    serde_json::from_str(json).map_err(|error| {
        format!("wrong arguments: {}", shorten(&error.to_string(), MAX_ECHO_CHARS))
    })
}

fn repo_path(stated: &str) -> RepoPath {
    stated.strip_prefix("./").unwrap_or(stated).trim_end_matches('/').into()
}

fn push_line(result: &mut String, line: &str, max_chars: usize) {
    let shown = shorten(line, max_chars);
    push_code(result, &shown);
    result.push_str(if shown == line { "\n" } else { " (line cut)\n" });
}
