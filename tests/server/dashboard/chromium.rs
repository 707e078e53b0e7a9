//! Headless Chromium, driven through WebDriver.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::blocking::Client;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{ACCESS_TOKEN, PATIENCE, Running, wait_until};

pub(super) const TAB: char = '\u{e004}';
pub(super) const ENTER: char = '\u{e007}';
pub(super) const DESKTOP: u32 = 1280;
pub(super) const PHONE: u32 = 360;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub(super) struct Chromium {
    driver: Child,
    client: Client,
    /// The address of the session, once there is one.
    url: String,
    home: TempDir,
}

/// The driver and its port, or else what it printed.
fn start_driver(home: &Path) -> Result<(Child, String), String> {
    let mut command = Command::new("chromedriver");
    command.arg("--port=0").env("HOME", home).env("TMPDIR", home);
    let driver = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut driver = driver.unwrap_or_else(|error| panic!("chromedriver must be on PATH: {error}"));
    let mut said = String::new();
    let lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
    let port = lines.inspect(|line| said += line).find_map(|line| {
        Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
    });
    match port {
        Some(port) => Ok((driver, port)),
        None => Err(format!("{said} ({:?})", driver.wait())),
    }
}

impl Chromium {
    pub(super) fn start() -> Self {
        let home = TempDir::new().unwrap();
        // The driver ends if the port that it got for one IP version is taken in the other.
        let started = start_driver(home.path()).or_else(|_| start_driver(home.path()));
        let (driver, port) = started.unwrap_or_else(|said| panic!("chromedriver ended: {said}"));
        let client = Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE);
        let url = format!("http://127.0.0.1:{port}/session");
        let mut it = Self { driver, client: client.build().unwrap(), url, home };
        let mut args = Vec::from(FLAGS.map(String::from));
        args.push(format!("--user-data-dir={}", it.home.path().join("profile").display()));
        args.extend(geteuid().is_root().then(|| "--no-sandbox".into()));
        // With that behaviour, a dialog fails the next command.
        let wishes = json!({"goog:chromeOptions": {"args": args}, "unhandledPromptBehavior": "ignore",
                            "goog:loggingPrefs": {"browser": "ALL"}});
        let session = it.call("", json!({"capabilities": {"alwaysMatch": wishes}}));
        it.url = format!("{}/{}", it.url, session["sessionId"].as_str().unwrap());
        it.emulate(DESKTOP, "light");
        it
    }

    #[track_caller]
    fn call(&self, path: &str, body: Value) -> Value {
        let answer = self.client.post(format!("{}{path}", self.url)).body(body.to_string());
        let mut answer: Value =
            serde_json::from_str(&answer.send().unwrap().text().unwrap()).unwrap();
        assert!(answer["value"]["error"].is_null(), "{path}: {answer}");
        answer["value"].take()
    }

    fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.call("/goog/cdp/execute", json!({"cmd": command, "params": parameters}))
    }

    pub(super) fn emulate(&self, width: u32, scheme: &str) {
        let screen =
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
        self.devtools("Emulation.setScrollbarsHidden", json!({"hidden": true}));
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.devtools("Emulation.setEmulatedMedia", json!({"features": features}));
    }

    pub(super) fn open(&self, server: &Running, path: &str) {
        self.call("/url", json!({"url": format!("{}{path}", server.url)}));
    }

    /// The value of a JavaScript expression.
    #[track_caller]
    pub(super) fn value(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    pub(super) fn text(&self) -> String {
        self.value("document.body?.textContent ?? ''").as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(super) fn wait_for(&self, words: &str) {
        wait_until(&format!("the page says {words}"), || {
            self.text().contains(words) && self.value("document.readyState") == "complete"
        });
    }

    pub(super) fn press(&self, keys: impl IntoIterator<Item = char>) {
        let strokes = keys
            .into_iter()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard =
            json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()});
        self.call("/actions", json!({"actions": [keyboard]}));
    }

    /// Presses Tab until the control with these words has the focus, which must be visible.
    #[track_caller]
    pub(super) fn tab_to(&self, words: &str) {
        let is_reached = (0..40).any(|_| {
            self.press([TAB]);
            self.value("document.activeElement.textContent.trim()") == words
        });
        assert!(is_reached, "Tab does not reach {words}");
        assert_eq!(self.value("getComputedStyle(document.activeElement).outlineStyle"), "solid");
    }

    /// Clicks the first button or link with these words, and waits for a page with the `outcome`.
    #[track_caller]
    pub(super) fn click(&self, words: &str, outcome: &str) {
        self.value(&format!(
            "[...document.querySelectorAll('a, button')].find(it => it.textContent.trim() == {}).click()",
            json!(words)
        ));
        self.wait_for(outcome);
    }

    /// The text of each element that `selector` finds and that is not folded away, with single spaces.
    pub(super) fn shown(&self, selector: &str) -> Vec<String> {
        let texts = self.value(&format!(
            "[...document.querySelectorAll({})].filter(it => it.checkVisibility())
                .map(it => it.textContent.trim().replace(/\\s+/g, ' '))",
            json!(selector)
        ));
        serde_json::from_value(texts).unwrap()
    }

    pub(super) fn cookie(&self, name: &str) -> String {
        let all = self.devtools("Network.getCookies", json!({}));
        let cookie = all["cookies"].as_array().unwrap().iter().find(|it| it["name"] == name);
        format!("{name}={}", cookie.unwrap()["value"].as_str().unwrap())
    }

    /// Opens `path` by way of the login, with the keyboard alone.
    pub(super) fn log_in(&self, server: &Running, path: &str) {
        self.open(server, path);
        wait_until("the field has the focus", || {
            self.value("document.activeElement.name") == "token"
        });
        self.press(ACCESS_TOKEN.chars().chain([ENTER]));
        self.wait_for("Log out");
    }

    /// What the console has got since the last call, such as breaches of the content policy.
    pub(super) fn complaints(&self) -> Value {
        self.call("/se/log", json!({"type": "browser"}))
    }

    /// Saves the whole page, if `SCREENSHOTS` names a folder.
    pub(super) fn screenshot(&self, name: &str) {
        let Some(folder) = std::env::var_os("SCREENSHOTS") else { return };
        let clip = self.value(
            "{x: 0, y: 0, scale: 1, width: innerWidth, height: document.documentElement.scrollHeight}",
        );
        let wishes = json!({"captureBeyondViewport": true, "clip": clip});
        let image = self.devtools("Page.captureScreenshot", wishes);
        let image = BASE64_STANDARD.decode(image["data"].as_str().unwrap()).unwrap();
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(Path::new(&folder).join(format!("{name}.png")), image).unwrap();
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        let _ = self.client.delete(&self.url).send();
        let _ = kill_process_group(Pid::from_child(&self.driver), Signal::KILL);
        let _ = self.driver.wait();
    }
}
