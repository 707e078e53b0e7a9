//! Hands libFuzzer's inputs to the target that `$FUZZ_TARGET` names.
//!
//! The targets lie beside their parsers, where the workspace lints them and runs them on their seeds.

#![no_main]

use std::sync::OnceLock;
use std::{env, fs};

use werkrevisor_gate::fuzzing as comment;
use werkrevisor_llm::fuzzing::answer;
use werkrevisor_rules::fuzzing::{config, diff, edits};
use werkrevisor_sandbox::fuzzing::{manifest, proxy, report};

type Check = fn(&[u8]);

static CHECK: OnceLock<Check> = OnceLock::new();

/// Writes the target's seeds into `$FUZZ_CORPUS`.
fn prepare() -> Check {
    let (check, seeds): (Check, _) = match env::var("FUZZ_TARGET").as_deref() {
        Ok("answer") => (answer::check, answer::seeds()),
        Ok("comment") => (comment::check, comment::seeds()),
        Ok("config") => (config::check, config::seeds()),
        Ok("diff") => (diff::check, diff::seeds()),
        Ok("edits") => (edits::check, edits::seeds()),
        Ok("manifest") => (manifest::check, manifest::seeds()),
        Ok("proxy") => (proxy::check, proxy::seeds()),
        Ok("report") => (report::check, report::seeds()),
        _ => panic!("start this through fuzz/run"),
    };
    let corpus = env::var("FUZZ_CORPUS").expect("start this through fuzz/run");
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(format!("{corpus}/seed-{number}"), seed).expect("the corpus is writable");
    }
    check
}

libfuzzer_sys::fuzz_target!(init: CHECK.get_or_init(prepare), |input: &[u8]| {
    CHECK.get_or_init(prepare)(input);
});
