//! Reviews through real model servers. They prove the wire format, not the quality of a review.
//!
//! `tests/real-model/run` sets the servers up and runs these tests.

use crate::support::{Project, Run};

fn url(variable: &str) -> String {
    std::env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} is not set; use tests/real-model/run"))
}

fn project(provider: &str, base_url: &str) -> Project {
    let project = Project::new(&[("total.py", "def total(xs):\n    return sum(xs)\n")]);
    project.commit(&[("total.py", "def total(xs):\n    return sum(xs) + 1\n")]);
    project.configure(&format!(
        "engine.mode = 'llm'\n[llm]\nprovider = '{provider}'\nbase_url = '{base_url}'\n\
         model = 'smol'\nmax_output_tokens = 2500\ntimeout_seconds = 900"
    ));
    project
}

#[track_caller]
fn assert_complete(run: &Run) {
    let review = run.json();
    assert_eq!(review["model_review"], "complete", "{}", run.stdout);
    let call = &review["usage"]["calls"][0];
    assert!(call["input_tokens"].as_u64() > Some(1000) && call["estimated"] == false, "{call}");
}

#[test]
#[ignore = "opt-in: needs llama.cpp"]
fn llama_cpp_gives_a_complete_review() {
    assert_complete(&project("openai", &format!("{}/v1", url("LLAMA_CPP_URL"))).review());
}

#[test]
#[ignore = "opt-in: needs Ollama"]
fn ollama_gives_a_complete_review_although_its_default_context_is_too_small() {
    assert_complete(&project("ollama", &url("OLLAMA_URL")).review());
}

#[test]
#[ignore = "opt-in: needs Ollama"]
fn ollamas_silent_cut_behind_its_openai_layer_is_error() {
    let project = project("openai", &format!("{}/v1", url("OLLAMA_URL")));
    let run = project.reconfigure("= 2500", "= 20").review();
    assert_eq!((&*run.summary(), run.exit), ("ERROR model_failed", 3));
    assert!(run.stdout.contains("silently cut the prompt to 512 tokens"), "{}", run.stdout);
}

#[test]
#[ignore = "opt-in: needs Ollama"]
fn a_model_behind_ollama_calls_a_tool() {
    let project = project("ollama", &url("OLLAMA_URL"));
    let run = project.reconfigure("'smol'", "'tools'\nexplore = true").run(&["doctor"]);
    assert!(run.exit == 0 && run.stdout.contains("calls a tool"), "{run:?}");
}
