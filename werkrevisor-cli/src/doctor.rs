//! `werkrevisor doctor`

use std::path::Path;
use std::process::ExitCode;

use clap::Args;
use werkrevisor_core::internal::config::{Mode, REPOSITORY_FILE};
use werkrevisor_core::internal::{Check, Checkup, Health, render};
use werkrevisor_forge::Repository;
use werkrevisor_llm::DiskCache;
use werkrevisor_rules::SecretRedactor;

use crate::args::{ConfigFiles, PageFormat};
use crate::failure::Failure;
use crate::host_config::{Host, environment, is_inside};
use crate::usage::{Delivery, UsageFile};
use crate::{config, output};

const HELP: &str = "\
Each configured model gets one tiny call, which holds none of your code. Forges and the server are only read.

Examples:
  werkrevisor doctor
  werkrevisor doctor --config /etc/werkrevisor.toml --format json

Exit codes:
  0  no check failed
  1  a check failed
  2  wrong usage or config";

#[derive(Args)]
#[command(after_help = HELP)]
pub(crate) struct DoctorArgs {
    #[command(flatten)]
    files: ConfigFiles,
    /// The page of a repository or pull request whose token and branch protection to check
    #[arg(long, value_name = "URL")]
    url: Vec<String>,
    /// The format of the report
    #[arg(long, value_enum, default_value_t)]
    format: PageFormat,
}

pub(crate) fn run(args: &DoctorArgs) -> Result<ExitCode, Failure> {
    let host = Host::load(&args.files.config)?;
    let repository = args.files.repo.open_if_any()?;
    let found = match &host.file {
        Some(file) => format!("{} is valid", file.display()),
        None => "there is no host config, so only the rules review".into(),
    };
    let mut checks = vec![Check::new(Health::Ok, "config", found)];
    if let Some(repository) = &repository {
        checks.extend(own_config(repository)?);
        checks.push(history(repository));
    }
    checks.extend(host.layers().advice());
    let checkout = repository.as_ref().and_then(Repository::work_dir);
    for (name, _) in host.layers().scopes() {
        let host = host.for_repository(name);
        let stores = cache(&host, checkout).into_iter().chain(usage_file(&host));
        let own = stores.chain(werkrevisor_sandbox::doctor(host.config()));
        checks.extend(own.map(|check| check.for_repository(name)));
    }
    let progress = output::spinner("asking the models and the forges".into());
    let name = repository.as_ref().and_then(Repository::name);
    crate::block_on(async {
        checks.extend(werkrevisor_llm::doctor(host.layers(), &environment, &SecretRedactor).await);
        checks.extend(
            werkrevisor_forge::doctor(host.layers(), &args.url, name.as_deref(), &environment)
                .await,
        );
        checks.extend(usage_servers(&host).await);
    })?;
    progress.finish_and_clear();

    let checkup = Checkup::new(checks, &SecretRedactor);
    output::print_page(args.format, &checkup, |medium| render::checkup(&checkup, medium))?;
    Ok(ExitCode::from(u8::from(checkup.status == Health::Failed)))
}

fn own_config(repository: &Repository) -> Result<Option<Check>, Failure> {
    let check = |status, message: String| Check::new(status, "repository config", message);
    let source = match repository.current_files() {
        Ok(source) => source,
        Err(error) => return Ok(Some(check(Health::Failed, error.to_string()))),
    };
    Ok(config::read_own(&*source)?.map(|own| match own.stray_keys() {
        [] => check(Health::Ok, format!("{REPOSITORY_FILE} is valid")),
        keys => {
            let keys: Vec<_> = keys.iter().map(|key| format!("line {}: {key}", key.line)).collect();
            check(Health::Warning, format!("{REPOSITORY_FILE}, {}", keys.join("; ")))
        }
    }))
}

fn history(repository: &Repository) -> Check {
    if repository.is_shallow() {
        let message = "the clone is shallow and may lack a merge base; run `git fetch --unshallow`";
        Check::new(Health::Warning, "clone", message)
    } else {
        Check::new(Health::Ok, "clone", "it has its whole history")
    }
}

fn cache(host: &Host, checkout: Option<&Path>) -> Option<Check> {
    if !host.config().cache.enabled || host.config().engine.mode == Mode::Rules {
        return None;
    }
    let (status, message) = match host.cache_dir() {
        None => {
            (Health::Warning, "it is off, since there is no home folder; set [cache] dir".into())
        }
        Some(dir) if checkout.is_some_and(|checkout| is_inside(&dir, checkout)) => {
            (Health::Warning, "it is off, since it lies in the repository; move [cache] dir".into())
        }
        Some(dir) => match (DiskCache::new(&dir).try_writing(), dir.display()) {
            (Ok(()), dir) => (Health::Ok, format!("{dir} is writable")),
            (Err(error), dir) => (
                Health::Failed,
                format!("cannot write {dir}: {error}; mend that, or move [cache] dir"),
            ),
        },
    };
    Some(Check::new(status, "cache", message))
}

/// Each server is asked once for each token.
async fn usage_servers(host: &Host) -> Vec<Check> {
    let (mut checks, mut asked) = (Vec::new(), Vec::new());
    for (name, config) in host.layers().scopes() {
        let access = (&config.usage.url, &config.usage.token_env);
        if let Some(delivery) = Delivery::new(&config.usage).filter(|_| !asked.contains(&access)) {
            asked.push(access);
            checks.extend(delivery.doctor().await.map(|check| check.for_repository(name)));
        }
    }
    checks
}

fn usage_file(host: &Host) -> Option<Check> {
    let path = host.usage_file()?;
    let (status, message) = match UsageFile::open(path.clone()) {
        Ok(_) => (Health::Ok, format!("{} is writable", path.display())),
        Err(failure) => (Health::Failed, format!("{failure}; mend that, or move [usage] file")),
    };
    Some(Check::new(status, "usage file", message))
}
