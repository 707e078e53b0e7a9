//! The change of a scenario, and the repository around it.

use std::collections::HashSet;
use std::sync::Arc;

use werkrevisor_core::config::REPOSITORY_FILE;
use werkrevisor_core::testing::ChangeBuilder;
use werkrevisor_core::{Change, Source};

use super::document::Document;
use super::format::{File, Script};
use super::{Mistake, ScenarioError};

pub(super) fn build(
    document: &Document,
    script: &Script,
) -> Result<(Change, Arc<dyn Source>), ScenarioError> {
    let config = document.part(
        "repository_config",
        &script.repository_config,
        &script.repository_config_file,
    )?;
    let config = config.as_ref().map(|part| part.text.as_str());
    let mut builder = ChangeBuilder::new();
    if let Some(config) = config {
        builder = builder.unchanged(REPOSITORY_FILE, config);
    }
    let mut paths = HashSet::new();
    for entry in &script.files {
        let file = entry.get_ref();
        for path in file.old_path.iter().chain([&file.path]) {
            if path.contains('\\') || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
                let message =
                    format!("`{path}` is no path in a repository; write it like src/a.py");
                return Err(document.malformed(entry, message));
            }
            if !paths.insert(path) {
                return Err(document.malformed(entry, format!("{path} is named twice; keep one")));
            }
        }
        builder = add(builder, file, config).map_err(|why| document.malformed(entry, why))?;
    }
    if let Some(diff) = document.part("diff", &script.diff, &script.diff_file)? {
        if let Some(file) = script.files.first() {
            return Err(document.malformed(file, "both files and a diff are given; keep one"));
        }
        builder = builder.of_diff(Change::from_diff(&diff.text).map_err(|error| {
            let message = format!("the diff cannot be read at its {error}");
            diff.error(u32::try_from(error.line).ok(), Mistake::Malformed, message)
        })?);
    }
    let (mut change, source) = builder.build();
    if change.files.is_empty() && change.exceeded.is_none() {
        let message = "nothing changes; add [[files]] whose before and after differ, or a diff";
        return Err(document.error(Mistake::Malformed, message));
    }
    change.title = script.title.clone().unwrap_or(change.title);
    change.description = script.description.clone().unwrap_or(change.description);
    Ok((change, source))
}

fn add(
    builder: ChangeBuilder,
    file: &File,
    config: Option<&str>,
) -> Result<ChangeBuilder, &'static str> {
    let path = &file.path;
    let config =
        if file.old_path.as_ref().unwrap_or(path) == REPOSITORY_FILE { config } else { None };
    if config.is_some() && file.before.is_some() {
        return Err("the repository's config is this file's text before the change; drop `before`");
    }
    let after = after(file);
    Ok(match (&file.old_path, file.before.as_deref().or(config), after.as_deref()) {
        (None, None, None) => return Err("give the file's text as `before`, `after` or both"),
        (None, None, Some(after)) => builder.added(path, after),
        (None, Some(before), None) => builder.deleted(path, before),
        (None, Some(before), Some(after)) if before == after => builder.unchanged(path, after),
        (None, Some(before), Some(after)) => builder.modified(path, before, after),
        (Some(from), Some(before), Some(after)) => builder.renamed(from, path, before, after),
        (Some(_), ..) => return Err("a renamed file needs both `before` and `after`"),
    })
}

fn after(file: &File) -> Option<String> {
    let Some(count) = file.filler_lines else { return file.after.clone() };
    let mut text = file.after.clone().unwrap_or_default();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.extend((1..=count).map(|number| format!("filler_{number}\n")));
    Some(text)
}
