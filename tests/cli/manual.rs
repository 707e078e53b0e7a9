//! The manual and the example configs stay true.

use std::fs;
use std::path::{Path, PathBuf};

use werkrevisor_core::internal::config::{HostConfig, RepositoryConfig};

use crate::support::{Project, violations};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn the_reason_reference_is_current_and_explains_every_code() {
    let generated = Project::new(&[]).run(&["explain", "--format", "markdown"]).stdout;
    assert!(
        read("docs/reasons.md") == generated,
        "run: werkrevisor explain --format markdown > docs/reasons.md"
    );
    for code in werkrevisor_rules::reason_codes() {
        assert!(code.name.chars().all(|c| c.is_ascii_lowercase() || c == '_'), "{}", code.name);
        assert!(code.summary.ends_with('.') && code.explanation.len() > 40, "{}", code.name);
    }
}

#[test]
fn every_config_key_is_in_the_manual() {
    let page = read("docs/configuration.md");
    for setting in HostConfig::default().settings(&RepositoryConfig::default()).unwrap() {
        let mut sections = page.split("\n### ");
        let section = sections.find(|text| text.starts_with(&format!("`[{}]`", setting.section)));
        assert!(
            section.is_some_and(|text| text.contains(&format!("`{}`", setting.key))),
            "{setting:?}"
        );
    }
}

#[test]
fn every_example_config_loads_and_fits_the_schema() {
    let schema = werkrevisor_core::internal::config::schema();
    let mut examples: Vec<_> = files_in("config").into_iter().map(read).collect();
    for page in files_in("docs")
        .into_iter()
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .map(read)
    {
        let blocks = page.split("```toml\n").skip(1);
        examples.extend(blocks.map(|rest| rest.split("```").next().unwrap().to_owned()));
    }
    assert!(examples.len() > 4);
    for text in examples {
        HostConfig::parse("example", &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(violations(schema.clone(), &toml::from_str(&text).unwrap()), None);
    }
    for file in [".werkrevisor.toml", "config/repository.toml", "config/hsadmin-ng.toml"] {
        RepositoryConfig::parse(&read(file)).unwrap().refuse_stray_keys().unwrap();
    }
}
