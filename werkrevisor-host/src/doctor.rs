//! Gathering what each part says of the installation.

use std::path::Path;
use werkrevisor_gate::Notifier;

use serde::Serialize;
use werkrevisor_core::config::REPOSITORY_FILE;
use werkrevisor_core::internal::{Diagnosis, Health};
use werkrevisor_core::{Redactor, Review};
use werkrevisor_forge::Repository;
use werkrevisor_llm::DiskCache;
use werkrevisor_rules::SecretRedactor;

use crate::protect::receipts;
use crate::usage::{Delivery, UsageFile};
use crate::wiring::CachePlace;
use crate::{Host, HostError, Receiver, advice, environment, repository_config};

/// All diagnoses of one run. Serialized, it is the JSON report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checkup {
    /// The version of the JSON format.
    pub schema: u32,
    /// That of the worst diagnosis.
    pub status: Health,
    /// The diagnoses, in the order in which they were made.
    pub checks: Vec<Diagnosis>,
}

impl Checkup {
    /// `checks` without secrets, and without those of a repository that repeat a general one.
    fn new(mut checks: Vec<Diagnosis>) -> Self {
        let general: Vec<_> = checks.iter().filter(|it| it.repository.is_none()).cloned().collect();
        checks.retain(|it| {
            it.repository.is_none() || !general.contains(&it.clone().for_repository(None))
        });
        for check in &mut checks {
            check.message = SecretRedactor.redact(&check.message).into_owned();
        }
        let status = checks.iter().map(|check| check.status).max().unwrap_or(Health::Ok);
        Self { schema: Review::SCHEMA, status, checks }
    }
}

impl Host {
    /// Checks the config, the folders, the sandbox, the models and the forges.
    ///
    /// Each model gets one tiny call, and forges are only read: for the local `repository`, and for
    /// the repositories or pull requests at `urls`. It blocks during the sandbox's self-test.
    #[doc(hidden)]
    pub async fn doctor(
        &self,
        repository: Option<&Repository>,
        urls: &[String],
    ) -> Result<Checkup, HostError> {
        let found = match self.file() {
            Some(file) => format!("{} is valid", file.display()),
            None => "there is no host config, so only the rules review".into(),
        };
        let mut checks = vec![Diagnosis::new(Health::Ok, "config", found)];
        if let Some(repository) = repository {
            checks.extend(own_config(repository)?);
            checks.push(history(repository));
        }
        let (layers, checkout) = (self.layers(), repository.and_then(Repository::work_dir));
        checks.extend(advice(layers, false));
        for (name, _) in layers.scopes() {
            let host = self.for_repository(name);
            let stores = cache(&host, checkout).into_iter().chain(usage_file(&host));
            let own = stores.chain(werkrevisor_sandbox::doctor_for(host.config(), checkout));
            checks.extend(own.map(|check| check.for_repository(name)));
        }
        let name = repository.and_then(Repository::name);
        checks.extend(werkrevisor_llm::doctor(layers, &environment, &SecretRedactor).await);
        let (name, receipts) = (name.as_deref(), receipts());
        checks.extend(werkrevisor_forge::doctor(layers, urls, name, &receipts, &environment).await);
        checks.extend(Receiver::all(layers, None).iter().map(receiver));
        checks.extend(usage_servers(self).await);
        Ok(Checkup::new(checks))
    }
}

fn own_config(repository: &Repository) -> Result<Option<Diagnosis>, HostError> {
    let check = |status, message: String| Diagnosis::new(status, "repository config", message);
    let source = match repository.current_files() {
        Ok(source) => source,
        Err(error) => return Ok(Some(check(Health::Failed, error.to_string()))),
    };
    Ok(repository_config(&*source)?.map(|own| match own.stray_keys() {
        [] => check(Health::Ok, format!("{REPOSITORY_FILE} is valid")),
        keys => {
            let keys: Vec<_> = keys.iter().map(|key| format!("line {}: {key}", key.line)).collect();
            check(Health::Warning, format!("{REPOSITORY_FILE}, {}", keys.join("; ")))
        }
    }))
}

/// Nothing is posted, since people would read it.
fn receiver(receiver: &Receiver) -> Diagnosis {
    match receiver.url() {
        Ok(_) => {
            Diagnosis::new(Health::Ok, "notify", format!("{} holds an address", receiver.name()))
        }
        Err(cause) => Diagnosis::new(Health::Failed, "notify", cause),
    }
}

fn history(repository: &Repository) -> Diagnosis {
    if repository.is_shallow() {
        let message = "the clone is shallow and may lack a merge base; run `git fetch --unshallow`";
        Diagnosis::new(Health::Warning, "clone", message)
    } else {
        Diagnosis::new(Health::Ok, "clone", "it has its whole history")
    }
}

fn cache(host: &Host, checkout: Option<&Path>) -> Option<Diagnosis> {
    let (status, message) = match host.cache_place(checkout) {
        CachePlace::Unwanted => return None,
        CachePlace::NoHome => {
            (Health::Warning, "it is off, since there is no home folder; set [cache] dir".into())
        }
        CachePlace::InCheckout => {
            (Health::Warning, "it is off, since it lies in the repository; move [cache] dir".into())
        }
        CachePlace::Folder(dir) => match (DiskCache::new(&dir).try_writing(), dir.display()) {
            (Ok(()), dir) => (Health::Ok, format!("{dir} is writable")),
            (Err(error), dir) => (
                Health::Failed,
                format!("cannot write {dir}: {error}; fix that, or move [cache] dir"),
            ),
        },
    };
    Some(Diagnosis::new(status, "cache", message))
}

/// Each server is asked once for each token.
async fn usage_servers(host: &Host) -> Vec<Diagnosis> {
    let (mut checks, mut asked) = (Vec::new(), Vec::new());
    for (name, config) in host.layers().scopes() {
        let access = (&config.usage.url, &config.usage.token_env);
        if let Some(delivery) = Delivery::new(&config.usage, &host.warn)
            && !asked.contains(&access)
        {
            asked.push(access);
            checks.extend(delivery.doctor().await.map(|check| check.for_repository(name)));
        }
    }
    checks
}

fn usage_file(host: &Host) -> Option<Diagnosis> {
    let path = host.config().usage.file.clone()?;
    let (status, message) = match UsageFile::open(path.clone()) {
        Ok(_) => (Health::Ok, format!("{} is writable", path.display())),
        Err(failure) => (Health::Failed, format!("{failure}; fix that, or move [usage] file")),
    };
    Some(Diagnosis::new(status, "usage file", message))
}
