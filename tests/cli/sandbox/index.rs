//! A small package index for npm, pip and Cargo, on loopback. Its packages are built when it starts.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Reply, Server};

/// A build backend in the source archive itself, so that no other package is needed.
const BACKEND: &str = r#"
import runpy, zipfile

def build_wheel(wheel_directory: str, *_: object, **__: object) -> str:
    runpy.run_path("on_install.py")
    wheel, info = "NAME-1.0.0-py3-none-any.whl", "NAME-1.0.0.dist-info"
    with zipfile.ZipFile(f"{wheel_directory}/{wheel}", "w") as archive:
        archive.write("on_load.py", "NAME_module/__init__.py")
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: NAME\nVersion: 1.0.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return wheel
"#;

/// Version 1.0.0 of a package, whose name is one word of four letters or more.
#[derive(Clone, Copy, Default)]
pub(super) struct Package<'a> {
    pub(super) name: &'a str,
    /// The code that its install runs.
    pub(super) on_install: &'a str,
    /// The code that runs when it is loaded. For Cargo it is the library.
    pub(super) on_load: &'a str,
    /// The only system that npm installs it on.
    pub(super) os: Option<&'a str>,
}

#[derive(Default)]
pub(super) struct Index {
    /// By host and path.
    answers: HashMap<String, Reply>,
    pub(super) last_archive: Vec<u8>,
}

impl Index {
    pub(super) fn add_npm(&mut self, Package { name, on_install, on_load, os }: Package<'_>) {
        let mut manifest = json!({
            "name": name,
            "version": "1.0.0",
            "os": Vec::from_iter(os),
            "scripts": {"postinstall": "node on-install.js"},
        });
        let files = [
            ("package.json", &*manifest.to_string()),
            ("on-install.js", on_install),
            ("index.js", on_load),
        ];
        let place = format!("npm.test/{name}/-/{name}-1.0.0.tgz");
        self.add_archive(&place, "package", &files);
        let sum = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &self.last_archive));
        manifest["dist"] = json!({"tarball": format!("http://{place}"), "shasum": sum});
        let versions = json!({"1.0.0": manifest});
        let package = json!({"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": versions});
        self.add_json(&format!("npm.test/{name}"), &package);
    }

    pub(super) fn add_pip(&mut self, Package { name, on_install, on_load, .. }: Package<'_>) {
        let project =
            "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']";
        let files = [
            ("pyproject.toml", project),
            ("backend.py", &BACKEND.replace("NAME", name)),
            ("on_install.py", on_install),
            ("on_load.py", on_load),
        ];
        let stem = format!("{name}-1.0.0");
        self.add_archive(&format!("pip.test/{name}/{stem}.tar.gz"), &stem, &files);
        let page = format!("<!DOCTYPE html><a href='{stem}.tar.gz'>{stem}.tar.gz</a>");
        let page = Reply::new(200, page).with_header("content-type", "text/html");
        self.answers.insert(format!("pip.test/{name}/"), page);
    }

    pub(super) fn add_cargo(&mut self, Package { name, on_install, on_load, .. }: Package<'_>) {
        let files = [
            (
                "Cargo.toml",
                &*format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'"),
            ),
            ("build.rs", &format!("fn main() {{ {on_install} }}")),
            ("src/lib.rs", on_load),
        ];
        let place = format!("cargo.test/crates/{name}/1.0.0/download");
        let sum = self.add_archive(&place, &format!("{name}-1.0.0"), &files);
        let version =
            json!({"name": name, "vers": "1.0.0", "deps": [], "features": {}, "cksum": sum});
        self.add_json(&format!("cargo.test/{}/{}/{name}", &name[..2], &name[2..4]), &version);
        self.add_json("cargo.test/config.json", &json!({"dl": "http://cargo.test/crates"}));
    }

    fn add_json(&mut self, place: &str, value: &Value) {
        let reply = Reply::new(200, value).with_header("content-type", "application/json");
        self.answers.insert(place.into(), reply);
    }

    /// Serves `files` in `folder` as a gzipped tar file, and returns its SHA-256.
    fn add_archive(&mut self, place: &str, folder: &str, files: &[(&str, &str)]) -> String {
        let root = TempDir::new().unwrap();
        for (name, content) in files {
            let file = root.path().join(folder).join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, content).unwrap();
        }
        let tar =
            Command::new("tar").args(["-czf", "-", folder]).current_dir(&root).output().unwrap();
        assert!(tar.status.success(), "{tar:?}");
        let length = tar.stdout.len();
        let head =
            format!("HTTP/1.1 200 OK\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n");
        self.answers.insert(place.into(), Reply::Raw([head.as_bytes(), &tar.stdout].concat()));
        self.last_archive = tar.stdout;
        hex::encode(digest(&SHA256, &self.last_archive))
    }

    pub(super) fn start(self) -> Server {
        Server::start(move |request| {
            let place = format!("{}{}", request.headers["host"], request.route());
            self.answers.get(&place).cloned().unwrap_or_else(|| Reply::new(404, "not found"))
        })
    }
}

/// The keys of `[sandbox]` that lead the indexes of [`super::sandbox`] to `server`.
pub(super) fn addresses(server: &Server) -> String {
    ["npm.test", "pip.test", "cargo.test"].map(|host| address(host, server)).concat()
}

/// The key of `[sandbox]` that leads `host` to `server`.
pub(super) fn address(host: &str, server: &Server) -> String {
    format!("addresses.'{host}' = '{}'\n", server.url.trim_start_matches("http://"))
}
