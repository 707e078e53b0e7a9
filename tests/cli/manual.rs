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

/// The README and the pages in `docs`.
fn pages() -> Vec<PathBuf> {
    let mut pages = files_in("docs");
    pages.retain(|path| path.extension().is_some_and(|it| it == "md"));
    pages.push(root().join("README.md"));
    pages
}

/// The lines of a page outside of its code blocks.
fn prose(page: &Path) -> Vec<String> {
    let text = read(page);
    text.split("```").step_by(2).flat_map(str::lines).map(str::to_owned).collect()
}

/// The targets of a page's links and images, other than those on the web.
fn relative_links(page: &Path) -> Vec<String> {
    let mut links = Vec::new();
    for line in prose(page) {
        let outside_code: String = line.split('`').step_by(2).collect();
        for (start, end) in [("](", ')'), ("src=\"", '"')] {
            let targets = outside_code.split(start).skip(1);
            links.extend(targets.map(|rest| rest.split(end).next().unwrap().to_owned()));
        }
    }
    links.retain(|link| !link.contains("://"));
    links
}

/// The anchors that a forge gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &String| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    prose(page).iter().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_relative_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in relative_links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target =
                if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let is_there = target.exists()
                && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor));
            if !is_there {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(relative_links(&root().join("README.md")).len() > 10);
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
    for page in pages().into_iter().map(read) {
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
