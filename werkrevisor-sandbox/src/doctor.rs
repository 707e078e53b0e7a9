//! What a host lacks for boxes.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use werkrevisor_core::Side;
use werkrevisor_core::checks::{Sensor, Step};
use werkrevisor_core::config::Config;
use werkrevisor_core::internal::{Diagnosis, Health};

use crate::BoxError;
use crate::jail::{Account, Jail, Job, admit_toolchain, find_bubblewrap, workspaces_folder};

/// The first with `--disable-userns`.
const OLDEST_BUBBLEWRAP: (u32, u32) = (0, 8);
/// The first that counts the processes of each box apart.
const OLDEST_LINUX: (u32, u32) = (5, 14);

/// Each tool that installs a project, with the file that calls for it.
const TOOLS: [(&str, &str); 9] = [
    ("cargo", "Cargo.toml"),
    ("go", "go.mod"),
    ("mvn", "pom.xml"),
    ("npm", "package-lock.json"),
    ("pnpm", "pnpm-lock.yaml"),
    ("poetry", "poetry.lock"),
    ("python3", "pyproject.toml"),
    ("uv", "uv.lock"),
    ("yarn", "yarn.lock"),
];

/// Each sensor with its name, what it proved, and what it needs beside `bash`.
const SENSORS: [(Sensor, &str, &str, &str); 4] = [
    (Sensor::Decoy, "decoy sensor", "a decoy being opened", "inotify"),
    (Sensor::Writes, "write sensor", "writes outside the workspace", "inotify and ptrace rights"),
    (Sensor::Proxy, "proxy", "the decoy's token in a request", "a bash with /dev/tcp"),
    (Sensor::Connections, "connection sensor", "a connection", "kernel.yama.ptrace_scope below 3"),
];

/// Checks all that a box needs, and then starts the self-test. It blocks.
pub(crate) fn examine(config: &Config, checkout: Option<&Path>) -> Vec<Diagnosis> {
    let sandbox = &config.sandbox;
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let mut checks = vec![
        check("kernel", at_least(OLDEST_LINUX, "Linux", &release)),
        check("bubblewrap", bubblewrap()),
    ];
    match Account::choose(sandbox.run_as.as_deref()) {
        Err(error) => checks.push(check("box account", Err(error))),
        Ok(account) => {
            let name = if account.dropped().is_some() { sandbox.run_as.as_ref() } else { None };
            let name = name.map_or("the account that runs werkrevisor", String::as_str);
            checks.push(Diagnosis::new(Health::Ok, "box account", format!("boxes run as {name}")));
            let dir = workspaces_folder(sandbox, account);
            checks.push(check("workspaces", dir.map(|it| format!("they go to {}", it.display()))));
            checks.extend(sandbox.toolchains.iter().map(|path| {
                let usable = admit_toolchain(path).and_then(|()| account.reach("toolchains", path));
                check("toolchain", usable.map(|()| format!("boxes can read {}", path.display())))
            }));
        }
    }
    if checks.iter().all(|check| check.status == Health::Ok) {
        checks.extend(self_test(config, checkout));
    }
    checks
}

fn check(subject: &str, outcome: Result<String, impl ToString>) -> Diagnosis {
    match outcome {
        Ok(message) => Diagnosis::new(Health::Ok, subject, message),
        Err(error) => Diagnosis::new(Health::Failed, subject, error.to_string()),
    }
}

fn bubblewrap() -> Result<String, String> {
    let path = find_bubblewrap().map_err(|error| error.to_string())?;
    let said = Command::new(&path).arg("--version").env_clear().output();
    let said =
        said.map_err(|error| format!("{} does not run: {error}; reinstall it", path.display()))?;
    let said = String::from_utf8_lossy(&said.stdout);
    at_least(OLDEST_BUBBLEWRAP, "bubblewrap", said.split_whitespace().last().unwrap_or_default())
}

fn at_least(oldest: (u32, u32), name: &str, version: &str) -> Result<String, String> {
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map_while(|it| it.parse().ok());
    if numbers.next().zip(numbers.next()) >= Some(oldest) {
        return Ok(format!("{name} {version}"));
    }
    Err(format!("{name} {version} is too old; install {}.{} or later", oldest.0, oldest.1))
}

fn self_test(config: &Config, checkout: Option<&Path>) -> Vec<Diagnosis> {
    let jail = match Jail::new(config, Arc::default()) {
        Ok(jail) => jail,
        // Its own text would send the reader here.
        Err(BoxError::System { doing, source }) => {
            let needs = "a box needs /proc, inotify and seccomp's notifications";
            return vec![check("box", Err(format!("cannot {doing}: {source}; {needs}")))];
        }
        Err(error) => return vec![check("box", Err(error))],
    };
    let sensors = SENSORS.map(|(sensor, subject, sees, needs)| {
        if jail.unarmed.contains(&sensor) {
            let message = format!("it failed the self-test; that needs bash, and {needs}");
            Diagnosis::new(Health::Failed, subject, message)
        } else {
            Diagnosis::new(Health::Ok, subject, format!("the self-test showed it {sees}"))
        }
    });
    [Diagnosis::new(Health::Ok, "box", "a box starts")]
        .into_iter()
        .chain(sensors)
        .chain([tools(&jail, checkout)])
        .collect()
}

/// Which tools boxes lack. That is a warning if `checkout` needs one.
fn tools(jail: &Jail, checkout: Option<&Path>) -> Diagnosis {
    let names = TOOLS.map(|(tool, _)| tool).join(" ");
    let asking = format!("for it in {names}; do command -v $it >/dev/null || echo $it; done");
    let job = Job::new(Side::Old, Step::Install, asking);
    let said = match jail.workspace().and_then(|workspace| jail.run(&workspace, &job)) {
        Ok(ran) => ran.output,
        Err(error) => return check("tools", Err(error)),
    };
    let (missing, found): (Vec<_>, Vec<_>) =
        TOOLS.into_iter().partition(|(tool, _)| said.lines().any(|it| it == *tool));
    let list = |tools: &[(&str, &str)]| match tools {
        [] => "nothing".to_owned(),
        tools => Vec::from_iter(tools.iter().map(|it| it.0)).join(", "),
    };
    let needed =
        missing.iter().filter(|(_, file)| checkout.is_some_and(|it| it.join(file).exists()));
    match &Vec::from_iter(needed.copied())[..] {
        [] => check(
            "tools",
            Ok::<_, String>(format!("boxes find {}, and lack {}", list(&found), list(&missing))),
        ),
        needed => {
            let message = format!(
                "this repository needs {}, which boxes lack; install that in /usr, or in a folder of [sandbox] toolchains",
                list(needed)
            );
            Diagnosis::new(Health::Warning, "tools", message)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::config;

    #[test]
    fn versions_compare_by_number() {
        for version in ["0.8.0", "0.12.0", "1.0-rc1"] {
            assert!(at_least((0, 8), "it", version).is_ok(), "{version}");
        }
        for version in ["0.6.1", "", "new"] {
            assert!(at_least((0, 8), "it", version).unwrap_err().contains("0.8 or later"));
        }
    }

    #[test]
    #[ignore = "needs bubblewrap"]
    fn a_fit_host_passes_with_each_sensor() {
        let checks = examine(&config(""), None);
        assert!(checks.iter().all(|check| check.status == Health::Ok), "{checks:#?}");
        assert!(SENSORS.iter().all(|(_, name, ..)| checks.iter().any(|it| it.subject == *name)));
    }

    #[test]
    #[ignore = "needs bubblewrap"]
    fn a_toolchain_out_of_reach_is_named() {
        let checks =
            examine(&config("sandbox.toolchains = ['/usr', '/opt/no-such-toolchain']"), None);
        let failed: Vec<_> = checks.iter().filter(|it| it.status == Health::Failed).collect();
        assert!(matches!(failed[..], [it] if it.message.contains("reach /opt/no-such-toolchain")));
    }
}
