//! A stand-in for the package indexes, OSV and GitHub. It knows `left` in 1.2.0 and 1.3.0.

use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Reply, Request, Server};

/// What is true of the release 1.3.0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Flaw {
    #[default]
    None,
    Young,
    Undated,
    Withdrawn,
    OtherBytes,
    InstallScript,
    LostProvenance,
    NewDependency,
    Advisory,
    Malware,
    /// Under another id, on the second page.
    MalwareAlias,
    /// Its commit is on no branch.
    OnAFork,
    IndexDown,
    OsvDown,
    Garbled,
}

pub struct Index {
    pub server: Server,
    flaw: Arc<Mutex<Flaw>>,
}

/// Of a release, and its commit too.
pub fn checksum(version: &str) -> String {
    format!("{:a<40}", version.replace('.', "f"))
}

impl Index {
    pub fn start(flaw: Flaw) -> Self {
        let flaw = Arc::new(Mutex::new(flaw));
        let shared = flaw.clone();
        Self {
            server: Server::start(move |request| answer(request, *shared.lock().unwrap())),
            flaw,
        }
    }

    pub fn set(&self, flaw: Flaw) {
        *self.flaw.lock().unwrap() = flaw;
    }

    /// The section that allows every edit, and looks it up here.
    pub fn config(&self) -> String {
        let url = &self.server.url;
        let indexes = ["npm", "pip", "cargo", "go", "maven", "rubygems", "actions"]
            .map(|it| format!("{it} = '{url}/{it}'"));
        format!(
            "[dependencies]\nallow = ['metadata', 'own_version', 'updates', 'actions']\nlookups = true\n\
             osv_url = '{url}/osv'\nindexes = {{ {} }}\n",
            indexes.join(", ")
        )
    }
}

struct Release {
    version: &'static str,
    flaw: Flaw,
}

impl Release {
    fn time(&self) -> Option<Timestamp> {
        let hours = if self.flaw == Flaw::Young { 50 } else { 24 * 30 };
        let this_hour = Timestamp::from_second(Timestamp::now().as_second() / 3600 * 3600).unwrap();
        (self.flaw != Flaw::Undated).then(|| this_hour - SignedDuration::from_hours(hours))
    }

    fn checksum(&self) -> String {
        checksum(if self.flaw == Flaw::OtherBytes { "6.6.6" } else { self.version })
    }

    fn when<T>(&self, flaw: Flaw, value: T) -> Option<T> {
        (self.flaw == flaw).then_some(value)
    }
}

fn answer(request: &Request, flaw: Flaw) -> Reply {
    let both = [Release { version: "1.2.0", flaw: Flaw::None }, Release { version: "1.3.0", flaw }];
    let (it, each) = (&both[usize::from(!request.path.contains("1.2.0"))], both.iter());
    let parts = Vec::from_iter(request.route().split('/').skip(1));
    let text = match parts[..] {
        ["osv", ..] if flaw == Flaw::OsvDown => return Reply::new(429, ""),
        ["osv", "v1", "querybatch"] => {
            let found = |query: &Value| match (query["package"]["purl"].as_str().unwrap().ends_with("1.3.0"), flaw) {
                (true, Flaw::Advisory) => json!({"vulns": [{"id": "OLD-1"}, {"id": "GHSA-1"}]}),
                (true, Flaw::Malware) => json!({"vulns": [{"id": "MAL-1"}]}),
                (true, Flaw::MalwareAlias) if query["page_token"].is_null() => json!({"next_page_token": "2"}),
                (true, Flaw::MalwareAlias) => json!({"vulns": [{"id": "GHSA-2"}]}),
                _ => json!({"vulns": [{"id": "OLD-1"}]}),
            };
            json!({"results": Vec::from_iter(request.json["queries"].as_array().unwrap().iter().map(found))}).to_string()
        }
        ["osv", "v1", "vulns", id] => json!({"id": id, "aliases": Vec::from_iter((id == "GHSA-2").then_some("MAL-2"))}).to_string(),
        _ if flaw == Flaw::IndexDown => return Reply::new(503, ""),
        _ if flaw == Flaw::Garbled => "{\"cut\": <".into(),
        ["cargo", "le", "ft", "left"] => String::from_iter(each.map(|it| {
            let links = it.when(Flaw::InstallScript, "z");
            format!("{}\n", json!({"vers": it.version, "cksum": it.checksum(), "yanked": it.flaw == Flaw::Withdrawn, "pubtime": it.time().map(|it| it.to_string()), "links": links}))
        })),
        ["npm", "left"] => {
            let version = |it: &Release| {
                let dist = json!({"integrity": format!("sha512-{}", it.checksum()), "attestations": (it.flaw != Flaw::LostProvenance).then_some("x")});
                let needs = it.when(Flaw::NewDependency, json!({"evil": "1"})).unwrap_or(json!({}));
                let scripts = json!({"postinstall": it.when(Flaw::InstallScript, "node x.js")});
                (it.version, json!({"dist": dist, "deprecated": it.when(Flaw::Withdrawn, "no"), "scripts": scripts, "dependencies": needs}))
            };
            let times = Value::from_iter(each.clone().map(|it| (it.version, it.time().map(|it| it.to_string()))));
            json!({"versions": Value::from_iter(each.map(version)), "time": times}).to_string()
        }
        ["pip", "simple", "left", ""] if request.headers["accept"].ends_with("simple.v1+json") => {
            let file = |it: &Release| {
                let name = format!("left-{}{}", it.version, it.when(Flaw::InstallScript, ".tar.gz").unwrap_or("-py3-none-any.whl"));
                json!({"filename": name, "url": format!("../../files/{name}"), "hashes": {"sha256": it.checksum()}, "upload-time": it.time().map(|it| it.to_string()),
                    "yanked": it.when(Flaw::Withdrawn, json!("no")).unwrap_or(json!(false)), "provenance": (it.flaw != Flaw::LostProvenance).then_some("x")})
            };
            json!({"files": Vec::from_iter(each.map(file))}).to_string()
        }
        ["pip", "files", name] if name.ends_with(".whl.metadata") => format!("Name: left\n{}\n", it.when(Flaw::NewDependency, "Requires-Dist: evil>=1\n").unwrap_or("")),
        ["rubygems", "info", "left"] => String::from_iter(each.filter(|it| it.flaw != Flaw::Withdrawn).map(|it| {
            let time = it.time().map(|it| format!(",created_at:{it}")).unwrap_or_default();
            format!("{} |checksum:{}{time}\n", it.version, it.checksum())
        })),
        ["maven", "org", "left", _, _] => {
            let needs = it.when(Flaw::NewDependency, "<dependency><groupId>x</groupId><artifactId>evil</artifactId></dependency>");
            let reply = Reply::new(200, format!("<project><dependencies>{}</dependencies></project>", needs.unwrap_or("")));
            let time = it.time().map(|it| jiff::fmt::rfc2822::DateTimePrinter::new().timestamp_to_rfc9110_string(&it).unwrap());
            return time.into_iter().fold(reply, |reply, time| reply.with_header("last-modified", &time));
        }
        ["go", "left", "@v", "list"] => "v1.2.0\nv1.3.0\n".into(),
        ["go", "left", "@v", _] => format!("module left\n{}", it.when(Flaw::Withdrawn, "retract (\n\t[v1.2.9, v1.3.1] // bad\n)\n").unwrap_or("")),
        ["go", "sumdb", "sum.golang.org", "lookup", "left@v1.3.0"] => format!("7\nleft v1.3.0 h1:{0}\nleft v1.3.0/go.mod h1:{0}\n", it.checksum()),
        ["actions", "repos", "org", "left", ref rest @ ..] => match rest {
            [] => json!({"default_branch": "main"}),
            ["git", "ref", "tags", "v1.3.0"] => json!({"object": {"type": "tag", "sha": "abc"}}),
            ["git", "tags", "abc"] => json!({"object": {"type": "commit", "sha": it.checksum()}}),
            ["compare", range] => json!({"status": if range.starts_with("release") && flaw != Flaw::OnAFork { "behind" } else { "diverged" }}),
            ["branches"] => json!([{"name": "main"}, {"name": "release"}]),
            _ => json!({"published_at": it.time().map(|it| it.to_string()), "immutable": flaw != Flaw::Undated}),
        }
        .to_string(),
        ["actions", "advisories"] => json!(Vec::from_iter(it.when(Flaw::Advisory, json!({"ghsa_id": "GHSA-1"})))).to_string(),
        _ => return Reply::new(404, ""),
    };
    Reply::new(200, text)
}
