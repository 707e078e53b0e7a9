//! Starting, and refusing to.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::harness::{ACCESS_TOKEN, Setup, wait_until};
use crate::support::{Run, binary};

fn run(args: &[&str]) -> Run {
    Run::of(Command::new(binary("werkrevisor-server")).args(args))
}

#[test]
fn it_starts_without_any_set_up_and_keeps_its_data_private() {
    let setup = Setup::without_tokens();
    let server = setup.start();
    assert_eq!(server.get("/healthz").text, "ok\n");
    assert_eq!(server.get("/readyz").text, "ready\n");
    assert_eq!(setup.data_dir().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn help_has_examples_and_wrong_usage_is_refused() {
    assert!(run(&["--help"]).stdout.contains("Examples:\n  werkrevisor-server --config"));
    let version = format!("werkrevisor-server {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(run(&["--version"]).stdout, version);
    assert!(run(&["completions", "zsh"]).stdout.starts_with("#compdef werkrevisor-server"));
    run(&[]).assert_refused(&["--config <FILE>"]);
    run(&["--config", "no-such.toml"]).assert_refused(&["error: cannot read no-such.toml: "]);
    Setup::new().variable("WERKREVISOR_LOG", "loud").refusal().assert_refused(&["is no level"]);
}

#[test]
fn a_wrong_config_is_refused_with_its_line() {
    Setup::new().server("workers", "0").refusal().assert_refused(&["server.toml:7: "]);
    Setup::new().server("lissen", "1").refusal().assert_refused(&["lissen", "listen"]);
    let setup = Setup::new().server("data_dir", "'server.toml/data'");
    setup.refusal().assert_refused(&["cannot make the folder", "set [server] data_dir"]);
}

#[test]
fn without_an_access_token_it_refuses_to_listen_beyond_loopback() {
    for address in ["'0.0.0.0:0'", "'[::]:0'"] {
        let setup = Setup::without_tokens().server("listen", address);
        let setup = setup.server("usage_token_env", "'USAGE_TOKEN'");
        setup.refusal().assert_refused(&["beyond loopback", "set [server] access_token_env"]);
    }
}

#[test]
fn a_secret_that_is_unset_short_or_used_twice_is_refused() {
    for key in ["access_token_env", "usage_token_env", "database_url_env"] {
        let run = Setup::new().server(key, "'UNSET'").refusal();
        run.assert_refused(&["UNSET is not set", key]);
    }
    let forge = "[[forges]]\nname = 'a'\nkind = 'gitea'\nurl = 'http://127.0.0.1'\nwebhook_secret_env = 'WEBHOOK_SECRET'";
    for name in ["ACCESS_TOKEN", "USAGE_TOKEN", "WEBHOOK_SECRET"] {
        let with = |value| Setup::new().config(forge).variable(name, value).refusal();
        with(" ").assert_refused(&[name, "is not set"]);
        let run = with("fifteen-letters");
        run.assert_refused(&[name, "too short", "at least 16"]);
        assert!(!run.stderr.contains("fifteen"), "{run:?}");
    }
    let run = Setup::new().variable("USAGE_TOKEN", ACCESS_TOKEN).refusal();
    run.assert_refused(&["equals the access token"]);
}

#[test]
fn a_dashboard_that_approves_without_a_token_is_warned_of() {
    let gate = "[gate]\ndashboard_approver = 'ada'";
    let server = Setup::without_tokens().config(gate).start();
    wait_until("it warns", || server.log().contains("can approve on the dashboard"));
}

#[test]
fn two_forges_of_one_name_are_refused() {
    let forge =
        |port| format!("[[forges]]\nname = 'a'\nkind = 'gitea'\nurl = 'http://127.0.0.1:{port}'");
    let run = Setup::new().config(&forge(1)).config(&forge(2)).refusal();
    run.assert_refused(&["are named \"a\"", "a name of its own"]);
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let run = Setup::new().server("listen", &format!("'{address}'")).refusal();
    assert_eq!(run.exit, 3, "{run:?}");
    assert!(run.stderr.contains(&format!("cannot listen on {address}")), "{run:?}");
}
