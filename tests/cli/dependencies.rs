//! Updates of packages and actions, looked up at a stand-in for their indexes.

use crate::support::index::{Flaw, Index, checksum};
use crate::support::{Project, answer, model_answering, prompt_of};

type Files = &'static [(&'static str, &'static str)];

const CARGO: Files = &[(
    "Cargo.lock",
    "[[package]]\nname = 'left'\nversion = '@V@'\nsource = 'sparse+https://index.crates.io/'\nchecksum = '@H@'\n",
)];
const NPM: Files = &[(
    "package-lock.json",
    r#"{"packages": {"node_modules/left": {"version": "@V@", "integrity": "sha512-@H@"}}}"#,
)];
const NPM_PIN: Files = &[("package.json", r#"{"dependencies": {"left": "@V@"}}"#)];
const PIP: Files = &[("requirements.txt", "left==@V@ --hash=sha256:@H@\n")];
const PIP_PIN: Files = &[("requirements.txt", "left==@V@\n")];
const GO: Files =
    &[("go.mod", "require left v@V@\n"), ("go.sum", "left v@V@ h1:@H@\nleft v@V@/go.mod h1:@H@\n")];
const BUNDLER: Files = &[(
    "Gemfile.lock",
    "GEM\n  remote: https://rubygems.org/\n  specs:\n    left (@V@)\nCHECKSUMS\n  left (@V@) sha256=@H@\n",
)];
const MAVEN: Files = &[("gradle/libs.versions.toml", "libraries.a = 'org:left:@V@'\n")];
const ACTION: Files =
    &[(".github/workflows/a.yml", "jobs:\n  a:\n    steps:\n      - uses: org/left@@H@ # v@V@\n")];

fn filled(text: &str, version: &str) -> String {
    text.replace("@V@", version).replace("@H@", &checksum(version))
}

fn updating(files: Files) -> Project {
    let at =
        |version| Vec::from_iter(files.iter().map(|(path, text)| (*path, filled(text, version))));
    let [old, new] = [at("1.2.0"), at("1.3.0")];
    let project = Project::new(&Vec::from_iter(old.iter().map(|(path, text)| (*path, &**text))));
    project.commit(&Vec::from_iter(new.iter().map(|(path, text)| (*path, &**text))));
    project
}

#[test]
fn an_update_is_green_and_each_of_its_dangerous_twins_is_not() {
    use Flaw::*;
    let index = Index::start(None);
    let everywhere = [None, Young, Advisory, IndexDown, Garbled];
    for (files, more) in [
        (
            CARGO,
            &[Undated, Withdrawn, OtherBytes, InstallScript, Malware, MalwareAlias, OsvDown][..],
        ),
        (NPM, &[Undated, Withdrawn, OtherBytes, InstallScript, LostProvenance, Malware]),
        (NPM_PIN, &[NewDependency]),
        (PIP, &[Undated, Withdrawn, OtherBytes, InstallScript, LostProvenance, Malware]),
        (PIP_PIN, &[NewDependency]),
        (GO, &[Withdrawn, OtherBytes, Malware]),
        (BUNDLER, &[Undated, OtherBytes, Malware]),
        (MAVEN, &[Undated, NewDependency, Malware]),
        (ACTION, &[OtherBytes, OnAFork]),
    ] {
        let project = updating(files);
        for flaw in everywhere.iter().chain(more) {
            // Go has no date to trust.
            let age = if files == GO && *flaw != Young { "min_age_days = 0" } else { "" };
            project.configure(&format!("cache.enabled = false\n{}{age}", index.config()));
            index.set(*flaw);
            let (expected, cause) = match flaw {
                None => ("GREEN", ""),
                Young => ("YELLOW dependency_too_young", "too young until 20"),
                Undated => ("YELLOW dependency_unverified", "no date"),
                IndexDown | OsvDown | Garbled => {
                    ("YELLOW dependency_unverified", "could not be looked up")
                }
                OtherBytes => ("ORANGE dependency_suspect", "another"),
                Malware | MalwareAlias => ("ORANGE dependency_suspect", "malware"),
                Withdrawn | OnAFork => ("YELLOW dependency_change", "1.3.0 is "),
                Advisory => ("YELLOW dependency_change", "new advisory GHSA-1"),
                InstallScript => ("YELLOW dependency_change", "runs new code"),
                LostProvenance => ("YELLOW dependency_change", "provenance"),
                NewDependency => ("YELLOW dependency_change", "evil"),
            };
            let run = project.review();
            assert!(
                run.summary() == expected && run.stdout.contains(cause),
                "{} {flaw:?}: {}",
                files[0].0,
                run.stdout
            );
        }
    }
}

#[test]
fn a_tag_that_can_move_is_as_old_as_it_is_known() {
    let (project, index) = (updating(ACTION), Index::start(Flaw::Undated));
    let run = project.configure(&index.config()).review();
    assert_eq!(
        (run.summary(), run.each("dependencies", "age_days")),
        ("YELLOW dependency_too_young".into(), vec!["0".into()])
    );
}

#[test]
fn an_answer_is_cached_and_a_failure_is_not() {
    let (project, index) = (updating(CARGO), Index::start(Flaw::OsvDown));
    project.configure(&index.config());
    assert_eq!(project.review().verdict(), "YELLOW");
    index.set(Flaw::None);
    assert_eq!(project.review().verdict(), "GREEN");
    let calls = index.server.requests().len();
    assert_eq!(
        (project.review().verdict(), index.server.requests().len()),
        ("GREEN".into(), calls)
    );
}

#[test]
fn nothing_leaves_the_machine_unasked() {
    let (project, index) = (updating(NPM), Index::start(Flaw::None));
    project.configure(&index.config().replace("lookups = true", ""));
    assert_eq!(project.review().summary(), "YELLOW dependency_unverified");
    project.configure(&index.config());
    assert!(project.run(&["dry-run", "--last", "1"]).stdout.contains("lookups = true"));
    assert!(project.run(&["review", "--rules-only"]).stdout.starts_with("YELLOW"));
    project.configure(&(index.config() + "private_prefixes = ['le']"));
    assert!(project.review().summary().contains("dependency_change"));
    assert!(index.server.requests().is_empty());

    project.configure(&index.config().replace("osv_url", "# osv_url"));
    assert!(project.review().stdout.contains("its name may be private"));
}

#[test]
fn malware_is_orange_even_where_the_kind_is_approvable() {
    let (project, index) = (updating(NPM), Index::start(Flaw::None));
    project.configure(&format!(
        "cache.enabled = false\nchange_kinds.auto_approvable = ['dependencies']\n{}",
        index.config()
    ));
    for (flaw, expected) in [
        (Flaw::Young, "GREEN"),
        (Flaw::IndexDown, "GREEN"),
        (Flaw::Malware, "ORANGE dependency_suspect"),
    ] {
        index.set(flaw);
        assert_eq!(project.review().summary(), expected);
    }
}

#[test]
fn the_comment_has_a_table_and_the_model_is_told_what_is_verified() {
    let (project, index, model) =
        (updating(NPM_PIN), Index::start(Flaw::Young), model_answering(&answer([])));
    project.use_model(&model, &index.config());
    assert!(project.comment().contains("| left | 1.2.0 | 1.3.0 | 2 days | is too young until"));
    index.set(Flaw::None);
    project.review();
    let told =
        model.requests().into_iter().map(|it| prompt_of(&it).contains("A program has verified"));
    assert_eq!(Vec::from_iter(told), [false, true]);
}

#[test]
fn a_dry_run_says_what_each_setting_would_pass() {
    let project = updating(NPM_PIN);
    project
        .commit(&[("package.json", r#"{"version": "1.0.0", "dependencies": {"left": "1.3.0"}}"#)]);
    project
        .commit(&[("package.json", r#"{"version": "1.1.0", "dependencies": {"left": "1.4.0"}}"#)]);
    project
        .commit(&[("package.json", r#"{"version": "1.2.0", "dependencies": {"left": "1.4.0"}}"#)]);
    let run = project.run(&["dry-run", "--head", "topic", "--format", "json"]);
    assert_eq!(
        run.each("would_pass", "allow"),
        [r#"["own_version"]"#, r#"["updates"]"#, r#"["own_version","updates"]"#]
    );
    assert_eq!(run.each("would_pass", "commits"), ["1", "1", "3"]);
}

#[test]
fn a_repository_can_raise_the_age_but_neither_lower_it_nor_name_an_index() {
    let index = Index::start(Flaw::None);
    for (own, host, expected) in [(40, 7, "YELLOW"), (0, 40, "YELLOW"), (7, 7, "GREEN")] {
        let config =
            format!("[dependencies]\nmin_age_days = {own}\nosv_url = 'http://osv.example.test'\n");
        let project = Project::new(&[
            (".werkrevisor.toml", &config),
            (CARGO[0].0, &filled(CARGO[0].1, "1.2.0")),
        ]);
        project.commit(&[(CARGO[0].0, &filled(CARGO[0].1, "1.3.0"))]);
        let run = project.configure(&format!("{}min_age_days = {host}", index.config())).review();
        assert!(
            run.verdict() == expected && run.summary().ends_with("repository_config_ignored"),
            "{run:?}"
        );
    }
}
