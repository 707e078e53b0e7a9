//! `werkrevisor config`

use std::fmt::Write;
use std::process::ExitCode;

use werkrevisor_core::internal::config::{
    self, CustomRule, Origin, REPOSITORY_FILE, RepositoryConfig,
};
use werkrevisor_core::internal::text::{count, printable};
use werkrevisor_core::{RepoPath, Snapshot};
use werkrevisor_host::{Host, repository_config};

use crate::args::ConfigFiles;
use crate::commands::ConfigCommand;
use crate::failure::Failure;
use crate::output;

pub(crate) fn run(command: &ConfigCommand) -> Result<ExitCode, Failure> {
    match command {
        ConfigCommand::Check(files) => check(&Layers::load(files)?)?,
        ConfigCommand::Show(files) => show(&Layers::load(files)?)?,
        ConfigCommand::Schema => output::print_json(&config::schema())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The config files as they are now, with edits that are not committed yet.
struct Layers {
    host: Host,
    own: Option<RepositoryConfig>,
    /// The repository's files; none outside of a repository.
    files: Option<Vec<RepoPath>>,
}

impl Layers {
    fn load(args: &ConfigFiles) -> Result<Self, Failure> {
        let host = crate::runtime::host(args.config.path.as_deref())?;
        let Some(repository) = args.repo.open_if_any()? else {
            return Ok(Self { host, own: None, files: None });
        };
        let source = repository.current_files()?;
        let own = repository_config(&*source)?;
        let host = host.for_repository(repository.name().as_deref());
        Ok(Self { host, own, files: Some(source.list(Snapshot::Head)?) })
    }
}

/// The `[[rules]]` that hold here, each with its layer.
pub(crate) fn custom_rules(files: &ConfigFiles) -> Result<Vec<(CustomRule, Origin)>, Failure> {
    let Layers { host, own, .. } = Layers::load(files)?;
    let own = own.unwrap_or_default();
    Ok(host.layers().custom_rules(&own).map(|(rule, origin)| (rule.clone(), origin)).collect())
}

/// A rule as it would stand in a config.
pub(crate) fn rule_as_toml(rule: &CustomRule, origin: Origin) -> String {
    format!("\n{:<40} # {origin}\n{}", "[[rules]]", rule.to_toml())
}

fn check(layers: &Layers) -> Result<(), Failure> {
    let own = layers.own.clone().unwrap_or_default();
    own.refuse_stray_keys()?;
    let host_file = layers.host.file().map(|path| path.display().to_string());
    let host_file = host_file.as_deref();
    let mut lines: Vec<_> = [host_file, layers.own.as_ref().map(|_| REPOSITORY_FILE)]
        .into_iter()
        .flatten()
        .map(|file| format!("{file} is valid."))
        .collect();
    if lines.is_empty() {
        lines.push(
            "There is no config, so the defaults hold. `werkrevisor init` writes one.".into(),
        );
    }
    lines.extend(own.warnings.iter().map(|warning| format!("warning: {warning}")));
    if let Some(files) = &layers.files {
        lines.extend(layers.host.layers().dead_patterns(&own, files).iter().map(|dead| {
            let file = match host_file {
                Some(file) if dead.origin != Origin::Repository => file,
                _ => REPOSITORY_FILE,
            };
            let files = count(files.len(), "file");
            format!(
                "warning: {file}:{}: {}: `{}` matches none of {files}",
                dead.line, dead.key, dead.pattern
            )
        }));
    }
    output::print(&lines.iter().map(|line| printable(line) + "\n").collect::<String>())
}

fn show(layers: &Layers) -> Result<(), Failure> {
    let own = layers.own.clone().unwrap_or_default();
    let settings = layers.host.layers().settings(&own)?;
    let mut text = String::from("# Path lists add to the built-in ones.\n");
    for section in settings.chunk_by(|a, b| a.section == b.section) {
        let _ = writeln!(text, "\n[{}]", section[0].section);
        for setting in section {
            let origins: Vec<_> = setting.origins.iter().map(Origin::to_string).collect();
            let origin =
                if origins.is_empty() { "default".to_owned() } else { origins.join(" and ") };
            let _ = match &setting.value {
                Some(value) => {
                    writeln!(text, "{:<40} # {origin}", format!("{} = {value}", setting.key))
                }
                None => writeln!(text, "# {} is unset", setting.key),
            };
        }
    }
    text.extend(
        layers.host.layers().custom_rules(&own).map(|(rule, origin)| rule_as_toml(rule, origin)),
    );
    output::print(&text)
}
