//! What the edits of one file need, before anything is looked up.

use std::collections::BTreeSet;

use werkrevisor_core::config::{Allow, Dependencies};
use werkrevisor_core::internal::releases::{Query, Registry, Update};
use werkrevisor_core::internal::text::{count, shorten};
use werkrevisor_core::{
    DependencyChange, File, FileStatus, Kind, LineKind, Outcome, Redactor, Subject,
};
use werkrevisor_manifests::{Edit, Layout, Obstacle, PackageEdit};

use super::codes;
use super::origins::Origins;
use crate::change_kind::needs_a_human;
use crate::dangerous_path::danger_of;
use crate::secret_scan::SecretRedactor;

/// Of one file. The table has more.
const MAX_NAMED: usize = 5;

pub(super) fn assess(
    subject: &Subject,
    file: File<'_>,
    layout: Layout,
    edits: Result<Vec<Edit>, String>,
    outcome: &mut Outcome,
) {
    let (config, registry) = (subject.config(), layout.registry);
    let policy = &config.dependencies;
    // Else the team lets such files pass by their kind.
    let is_guarded = file.kinds().any(|kind| needs_a_human(kind, config))
        || danger_of(&file.path, &config.paths.dangerous).is_some();
    let (mut needs, mut problems, mut keys, mut packages) =
        (BTreeSet::new(), Vec::new(), Vec::new(), Vec::new());
    for edit in edits.iter().flatten() {
        match edit {
            Edit::Metadata => _ = needs.insert(Allow::Metadata),
            Edit::OwnVersion { name, obstacle, .. } => {
                needs.insert(Allow::OwnVersion);
                let name = if name.is_empty() { "the project" } else { name };
                problems.extend(obstacle.map(|it| format!("the version of {name} {it}")));
            }
            Edit::Key { name, is_script } => {
                keys.extend((is_guarded || *is_script).then_some(name.as_str()))
            }
            Edit::Package(it) => packages.push(it),
        }
    }
    let mut updates = Vec::new();
    if !packages.is_empty() {
        needs.insert(if registry == Registry::Actions { Allow::Actions } else { Allow::Updates });
        let origins = Origins::around(subject, &file.path, registry);
        updates.extend(packages.iter().map(|edit| update(edit, file, registry, &origins, policy)));
    }
    problems.extend(
        updates
            .iter()
            .filter_map(|it| Some(format!("{} {}", named(&it.row), it.row.obstacle.as_ref()?))),
    );
    needs.extend(needs.is_empty().then_some(Allow::Metadata));
    needs.retain(|it| !policy.allow.contains(it));

    let of_the_file = match (&edits, file.status) {
        (Err(cause), _) => Some(format!("its edits cannot be told: {cause}"))
            .filter(|_| is_guarded || layout.has_scripts()),
        (_, FileStatus::Modified) if file.old_mode == file.new_mode => None,
        (_, FileStatus::Modified) => is_guarded.then(|| "changes its mode".into()),
        (_, status) => is_guarded.then(|| format!("is {}", status.as_str())),
    };
    let of_the_file = of_the_file
        .or_else(|| (!keys.is_empty()).then(|| format!("changes {}", listed(&keys, ", "))));
    let is_harmless = of_the_file.is_none() && problems.is_empty();
    // Any other edit of a workflow is a dangerous path, and that says it all.
    let is_worth_a_reason = match registry {
        Registry::Actions => {
            file.lines().any(|line| line.kind != LineKind::Context && line.text.contains("uses:"))
        }
        _ => is_guarded || !matches!(file.kind(), Kind::Tests | Kind::Docs),
    };
    let mut messages = Vec::from_iter(of_the_file);
    if is_guarded && file.status == FileStatus::Modified {
        messages.extend((!problems.is_empty()).then(|| listed(&problems, "; ")));
    }
    let is_allowed = is_guarded && is_harmless && needs.is_empty();
    if is_guarded && is_harmless && !is_allowed {
        let words = Vec::from_iter(needs.iter().map(|it| format!("\"{}\"", it.as_str())));
        messages.push(format!("would need {} in [dependencies] allow", words.join(" and ")));
        let is_listed = config.paths.dangerous.contains(&file.path);
        outcome.dependencies.lacking.extend((!is_listed).then(|| (file.path.clone(), needs)));
    }
    outcome.extend(
        messages
            .into_iter()
            .filter(|_| is_worth_a_reason)
            .map(|it| codes::CHANGE.reason(it).at(&file.path)),
    );

    updates.iter_mut().for_each(|it| it.needs_proof = is_allowed && it.query.is_some());
    let unproven = updates.iter().filter(|it| it.needs_proof).count();
    if unproven > 0 {
        let way_out = if policy.lookups { "" } else { "; the host can set [dependencies] lookups" };
        let message =
            format!("has {} allowed but not looked up{way_out}", count(unproven, "update"));
        outcome.report(codes::UNVERIFIED.reason(message).at(&file.path));
    }
    outcome.dependencies.allowed.extend(is_allowed.then(|| file.path.clone()));
    if file.status != FileStatus::Deleted && (is_worth_a_reason || is_allowed) {
        outcome.dependencies.updates.append(&mut updates);
    }
}

fn update(
    edit: &PackageEdit,
    file: File<'_>,
    registry: Registry,
    origins: &Origins<'_>,
    policy: &Dependencies,
) -> Update {
    let owner = edit.name.split('/').next().unwrap_or_default();
    let is_trusted = registry == Registry::Actions
        && policy.trusted_action_owners.iter().any(|it| it.eq_ignore_ascii_case(owner));
    let is_version = |text: &&String| {
        text.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
            && is_safe(text, ".-+_")
    };
    let query = edit.to.as_ref().filter(is_version).filter(|_| {
        edit.installs && is_safe(&edit.name, ".-_/@:~") && origins.is_from_the_index(edit)
    });
    let query = query.map(|to| Query {
        registry,
        name: edit.name.clone(),
        from: edit.from.as_ref().filter(is_version).cloned(),
        to: to.clone(),
        wants_dependencies: !edit.is_locked,
    });
    let obstacle = match edit.obstacle {
        Some(Obstacle::Tag | Obstacle::MajorTag | Obstacle::Major)
            if is_trusted && query.as_ref().is_some_and(|it| it.from.is_some()) =>
        {
            None
        }
        None if edit.installs && query.is_none() => Some(Obstacle::Source),
        other => other,
    };
    let mut row = DependencyChange::new(
        edit.name.clone(),
        file.path.clone(),
        [edit.from.clone(), edit.to.clone()],
    );
    row.obstacle = obstacle.map(|it| it.to_string());
    Update { row, query, checksums: edit.checksums.clone(), needs_proof: false }
}

/// Whether `text` stays one name in the path of an address.
fn is_safe(text: &str, marks: &str) -> bool {
    text.len() <= 250
        && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        && text
            .split(['/', ':'])
            .all(|part| !part.is_empty() && !part.starts_with('.') && !part.contains(".."))
}

pub(super) fn named(row: &DependencyChange) -> String {
    let version = row.to.as_ref().or(row.from.as_ref()).map_or("", String::as_str);
    format!("{} {version}", row.package).trim_end().to_owned()
}

fn listed(items: &[impl AsRef<str>], between: &str) -> String {
    let named = Vec::from_iter(items.iter().take(MAX_NAMED).map(|it| match it.as_ref() {
        // A cut could leave the start of a secret that the redactor no longer knows.
        text if text.len() > 300 => shorten(&SecretRedactor.redact(text), 300).into_owned(),
        text => text.to_owned(),
    }));
    let more = items.len().saturating_sub(MAX_NAMED);
    named.join(between)
        + &if more > 0 { format!("{between}and {more} more") } else { String::new() }
}
