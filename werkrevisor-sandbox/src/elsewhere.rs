//! On a system without namespaces there is no box, and so no report.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use werkrevisor_core::checks::{CheckKind, CheckReport, CheckRequest, CheckRunner, Measured};
use werkrevisor_core::config::Config;
use werkrevisor_core::internal::{Diagnosis, Health};

const CAUSE: &str = "the sandbox needs Linux; review there, or switch [sandbox] enabled off";

pub(crate) struct Sandbox {
    #[allow(dead_code, reason = "nothing runs, so nothing is kept")]
    pub(crate) cache: Option<PathBuf>,
}

#[async_trait]
impl CheckRunner for Sandbox {
    async fn run(&self, _: CheckRequest) -> Vec<CheckReport> {
        vec![CheckReport::new(CheckKind::Tests, Measured::Nothing(CAUSE.into()))]
    }
}

pub(crate) fn examine(_: &Config, _: Option<&Path>) -> Vec<Diagnosis> {
    vec![Diagnosis::new(Health::Failed, "sandbox", CAUSE)]
}
