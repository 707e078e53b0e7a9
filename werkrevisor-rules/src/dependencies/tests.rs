use werkrevisor_core::Review;
use werkrevisor_core::testing::ChangeBuilder;

use super::samples::*;

const ALLOW_ALL: &str = "dependencies.allow = ['metadata', 'own_version', 'updates', 'actions']\n";
const OLD: [&str; 2] = ["1.2.0", "1.0.0"];
const UPDATED: [&str; 2] = ["1.3.0", "1.0.0"];
const RELEASED: [&str; 2] = ["1.2.0", "2.0.0"];

/// From the old versions to these, with the `damage` to the new side.
fn change(
    files: Files,
    [version, own]: [&str; 2],
    damage: impl Fn(&str, String) -> String,
) -> ChangeBuilder {
    files.iter().fold(ChangeBuilder::new(), |change, (path, text)| {
        match (filled(text, OLD[0], OLD[1]), damage(path, filled(text, version, own))) {
            (old, new) if old == new => change.unchanged(path, &old),
            (old, new) => change.modified(path, &old, &new),
        }
    })
}

fn edited(files: Files, versions: [&str; 2], [from, to]: [&str; 2]) -> ChangeBuilder {
    assert!(
        files.iter().any(|(_, text)| filled(text, versions[0], versions[1]).contains(from)),
        "{from}"
    );
    change(files, versions, |_, text| text.replace(from, to))
}

fn plain(files: Files, versions: [&str; 2]) -> ChangeBuilder {
    change(files, versions, |_, text| text)
}

fn review(config: &str, change: ChangeBuilder) -> Review {
    change.screen(&crate::reviewer(config.parse().unwrap())).into_review()
}

fn codes(config: &str, change: ChangeBuilder) -> String {
    let mut codes = Vec::from_iter(review(config, change).reasons.into_iter().map(|it| it.code));
    codes.sort();
    codes.dedup();
    codes.join(" ")
}

#[track_caller]
fn assert_refused(config: &str, change: ChangeBuilder, cause: &str) {
    let reasons = review(config, change).reasons;
    assert!(
        reasons.iter().any(|it| it.code == "dependency_change" && it.message.contains(cause)),
        "{cause}: {reasons:#?}"
    );
}

#[test]
fn a_compatible_update_lacks_only_its_look_up_where_it_is_allowed() {
    for files in ALL {
        for saved in [|text| text, |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"))]
        {
            let review = review(ALLOW_ALL, change(files, UPDATED, |_, text| saved(text)));
            assert!(
                review.reasons.iter().all(|it| it.code == "dependency_unverified")
                    && !review.reasons.is_empty(),
                "{:#?}",
                review.reasons
            );
            let [row] = &review.dependencies[..] else { panic!("{:#?}", review.dependencies) };
            assert!(
                row.package.ends_with("left")
                    && row.to.as_ref().is_some_and(|it| it.ends_with("1.3.0")),
                "{row:?}"
            );
        }
        assert_refused("", plain(files, UPDATED), "in [dependencies] allow");
    }
}

#[test]
fn metadata_passes_by_default_and_the_own_version_where_it_is_allowed() {
    for files in [CARGO, NPM, PNPM, YARN, UV, POETRY, MAVEN] {
        assert_eq!(codes("", edited(files, OLD, ["A shop", "The shop"])), "");
        assert_eq!(codes(ALLOW_ALL, plain(files, RELEASED)), "", "{}", files[0].0);
        assert_refused("", plain(files, RELEASED), "own_version");
        assert_refused(ALLOW_ALL, plain(files, ["1.2.0", "0.9.0"]), "goes back");
    }
    for (files, edit) in [
        (ACTIONS, ["on: push", "# Why.\non:   'push'"]),
        (GO, ["// indirect", ""]),
        (REQUIREMENTS, ["a tool", "it"]),
    ] {
        assert_eq!(codes("", edited(files, OLD, edit)), "");
    }
}

#[test]
fn in_every_ecosystem_only_the_same_package_may_rise_and_only_so_far() {
    for files in ALL {
        for (version, cause) in
            [("2.0.0", "major"), ("1.1.0", "goes back"), ("1.3.0.rc1", "no plain release")]
        {
            assert_refused(ALLOW_ALL, plain(files, [version, OLD[1]]), cause);
        }
        assert_refused(ALLOW_ALL, edited(files, UPDATED, ["left", "lefty"]), "is new");
        if files.iter().any(|(_, text)| text.contains("cafe")) {
            assert_refused(ALLOW_ALL, edited(files, UPDATED, ["cafe", "beef"]), "other bytes");
        }
    }
}

#[test]
fn what_rides_along_with_an_update_is_named() {
    let sha = |version| filled("@H@", version, "");
    for (files, edit, cause) in [
        (CARGO, ["license = 'MIT'", "license = 'GPL'"], "package.license"),
        (CARGO, ["features = ['a']", "features = ['b']"], "more than its version"),
        (CARGO, ["tool = '2'\n", ""], "is removed"),
        (
            CARGO,
            [
                "[dev-dependencies]",
                "[patch.crates-io]\nx = { git = 'https://x.test' }\n[dev-dependencies]",
            ],
            "patch",
        ),
        (CARGO, ["license", "description = 'b'\nlicense"], "duplicate key"),
        (CARGO, ["version = '1.3.0', f", "version = '1.4.0', f"], "differs between"),
        (CARGO, ["crates.io/'\nchecksum = '1f3", "x.test/'\nchecksum = '1f3"], "another place"),
        (
            CARGO,
            [
                "[[package]]\nname = 'tool'\nversion = '2.0.0'\nsource = 'sparse+https://index.crates.io/'\nchecksum = 'cafe'\n",
                "",
            ],
            "differs between",
        ),
        (NPM, ["\"license\"", "\"scripts\": {}, \"license\""], "twice"),
        (
            NPM,
            [
                "\"import\": \"./a.js\", \"default\": \"./b.js\"",
                "\"default\": \"./b.js\", \"import\": \"./a.js\"",
            ],
            "exports",
        ),
        (NPM, ["registry.npmjs.org", "x.test"], "another place"),
        (NPM, ["left/-/left-1.3.0", "evil/-/evil-1.3.0"], "another place"),
        (
            NPM,
            ["\"resolved\"", "\"hasInstallScript\": true, \"resolved\""],
            "more than its version",
        ),
        (
            NPM,
            ["\"resolved\"", "\"dependencies\": {\"tool\": \"github:x/y\"}, \"resolved\""],
            "what it depends on",
        ),
        (NPM, ["\"resolved\"", "\"name\": \"evil\", \"resolved\""], "is new"),
        (NPM, [&format!(", \"integrity\": \"sha512-{}\"", sha("1.3.0")), ""], "lost its checksum"),
        (NPM, ["\"node_modules/tool", "\"src/node_modules/tool"], "below no package"),
        (PNPM, ["      left: 1.3.0", "      left: tool@2.0.0"], "what it depends on"),
        (
            PNPM,
            ["{integrity: sha512-1f3", "{tarball: 'https://x.test/a.tgz', integrity: sha512-1f3"],
            "another place",
        ),
        (PNPM, ["left@1.3.0: {}", "left@1.3.0: &a {}"], "an anchor"),
        (YARN_1, ["tool@2.0.0:", "tool@2.0.0, left@^1.1.0:"], "major"),
        (YARN_1, ["version \"1.3.0\"", "version \"1.3.0\" resolved \"x\""], "as Yarn writes it"),
        (YARN, ["\"left@npm:1.3.0\"", "\"evil@npm:1.3.0\""], "is new"),
        (REQUIREMENTS, ["tool==", "--extra-index-url https://x.test\ntool=="], "options"),
        (REQUIREMENTS, ["a tool\n", "a tool \\\nevil==1\n"], "backslash"),
        (YARN_1, ["integrity sha512-1f3", "checksum sha512-1f3"], "lost its checksum"),
        (YARN_1, ["left \"^1.0.0\"", "left \"^1.1.0\""], "differs between"),
        (REQUIREMENTS, ["left==", "# coding: utf-7\nleft=="], "encoding"),
        (REQUIREMENTS, ["a tool", "a tool\u{85}evil"], "unusual line break"),
        (UV, ["files.pythonhosted.org/a/left", "x.test/a/left"], "another place"),
        (
            UV,
            [
                "wheels = [{ url = 'https://files.pythonhosted.org/a/left-1.3.0-py3-none-any.whl'",
                "sdist = [{ url = 'a'",
            ],
            "another place",
        ),
        (UV, [",<9", ",<99"], "its range"),
        (POETRY, ["^3.11", "^3.12"], "python"),
        (GO, ["go 1.24", "go 1.24\nreplace left => ../x"], "replace"),
        (GO, ["\tleft v1.3.0", "\tleft v1.4.0"], "differs between"),
        (BUNDLER, ["require: false", "require: false; `id`"], "code"),
        (BUNDLER, ["  gem 'tool'\nend", "end\ngem 'tool'"], "is removed"),
        (BUNDLER, ["remote: https://rubygems.org", "remote: https://x.test"], "GEM"),
        (MAVEN, ["3.0</version></plugin", "3.1</version></plugin"], "build"),
        (MAVEN, ["<project>", "<!DOCTYPE a []><project>"], "document type"),
        (GRADLE, ["version = '3.0'", "version.ref = 'it'"], "plugins"),
        (ACTIONS, ["# all", "# some"], "jobs.test.steps"),
        (ACTIONS, ["v1.3.0", "v1.2.0"], "other bytes"),
        (ACTIONS, [" # v1.3.0", ""], "no comment"),
        (ACTIONS, ["tool@v2.0.0", "tool@v2.1.0"], "no full commit"),
    ] {
        assert_refused(ALLOW_ALL, edited(files, UPDATED, edit), cause);
    }
}

#[test]
fn a_manifest_and_its_lock_file_must_agree() {
    for files in [CARGO, NPM, PNPM, YARN_1, YARN, UV, POETRY, GO, BUNDLER] {
        let only_the_manifest = |path: &str, new| {
            if path == files[0].0 { new } else { filled(files[1].1, OLD[0], OLD[1]) }
        };
        assert_refused(ALLOW_ALL, change(files, UPDATED, only_the_manifest), "differs between");
    }
    let only_the_lock =
        |path: &str, new| if path == CARGO[1].0 { new } else { filled(CARGO[0].1, OLD[0], OLD[1]) };
    assert_eq!(codes(ALLOW_ALL, change(CARGO, UPDATED, only_the_lock)), "dependency_unverified");
    assert_refused(ALLOW_ALL, change(CARGO, RELEASED, only_the_lock), "differs between");
}

#[test]
fn without_a_lock_file_only_an_exact_pin_may_rise() {
    assert_refused(ALLOW_ALL, plain(&NPM[..1], UPDATED), "without a lock file");
    assert_eq!(
        codes(ALLOW_ALL, edited(&NPM[..1], OLD, ["2.0.0", "2.1.0"])),
        "dependency_unverified"
    );
    let private = edited(&NPM[..1], OLD, ["2.0.0", "2.1.0"])
        .unchanged(".npmrc", "registry=https://npm.example.org\n");
    assert_refused(ALLOW_ALL, private, "another place");
}

#[test]
fn no_foreign_package_moves_with_the_own_version() {
    const POM: Files = &[(
        "pom.xml",
        "<project><groupId>shop</groupId><version>@O@</version><dependencies><dependency><groupId>org</groupId>\
         <artifactId>a</artifactId><version>${project.version}</version></dependency></dependencies></project>",
    )];
    assert_refused(ALLOW_ALL, plain(POM, RELEASED), "changes version");
    let module = |name: &str, needs: &str| {
        let parent = "<parent><groupId>shop</groupId><artifactId>shop</artifactId><version>@O@</version></parent>";
        let text = format!(
            "<project>{parent}<artifactId>{name}</artifactId><dependencies>{needs}</dependencies></project>"
        );
        [OLD, RELEASED].map(|[_, own]| filled(&text, "", own))
    };
    for (needed, expected) in [("core", ""), ("other", "change_kind dependency_change")] {
        let needs = format!(
            "<dependency><groupId>shop</groupId><artifactId>{needed}</artifactId><version>@O@</version></dependency>"
        );
        let [core, web] = [module("core", ""), module("web", &needs)];
        let change = plain(MAVEN, RELEASED).modified("a/pom.xml", &core[0], &core[1]).modified(
            "b/pom.xml",
            &web[0],
            &web[1],
        );
        assert_eq!(codes(ALLOW_ALL, change), expected);
    }
    // A folder that only has the name of a package.
    let namesake = |version| format!("{{\"name\": \"tool\", \"version\": \"{version}\"}}");
    let change = edited(&NPM[..1], OLD, ["2.0.0", "3.0.0"]).modified(
        "a/package.json",
        &namesake("2.0.0"),
        &namesake("3.0.0"),
    );
    assert_refused(ALLOW_ALL, change, "major");
}

#[test]
fn the_own_version_carries_nothing_along() {
    let without_tool =
        |path: &str, text: String| match text.split_once("[[package]]\nname = 'tool'") {
            Some((kept, _)) if path == "Cargo.lock" => kept.into(),
            _ => text,
        };
    assert_refused(ALLOW_ALL, change(CARGO, RELEASED, without_tool), "is removed");
    let member = ChangeBuilder::new().modified(
        "a/package.json",
        r#"{"version": "1.0.0"}"#,
        r#"{"version": "2.0.0"}"#,
    );
    assert_refused(ALLOW_ALL, member, "no lock file lists");
    for (old, new) in
        [("s.version = '1'", "Kernel.exit.version = '1'"), ("version = '6'", "version = '8'")]
    {
        assert_refused(ALLOW_ALL, ChangeBuilder::new().modified("a.gemspec", old, new), "code");
    }
}

#[test]
fn an_index_in_an_included_file_counts() {
    let change = ChangeBuilder::new().modified(
        "requirements/a.txt",
        "-r ../base\nleft==1.0\n",
        "-r ../base\nleft==1.1\n",
    );
    assert_refused(
        ALLOW_ALL,
        change.unchanged("base", "--index-url https://pypi.example.org\n"),
        "another place",
    );
}

#[test]
fn a_trusted_owners_tags_and_majors_pass_and_a_listed_path_does_not() {
    let trusting = format!("{ALLOW_ALL}dependencies.trusted_action_owners = ['Org']\n");
    assert_eq!(
        codes(&trusting, edited(ACTIONS, ["2.0.0", ""], ["tool@v2.0.0", "tool@v3"])),
        "dependency_unverified"
    );
    for reference in ["tool@main", "tool@v1"] {
        assert!(
            codes(&trusting, edited(ACTIONS, OLD, ["tool@v2.0.0", reference]))
                .contains("dependency_change")
        );
    }
    let listing = format!("{ALLOW_ALL}paths.dangerous = ['ci.yml']");
    assert_eq!(codes(&listing, plain(ACTIONS, UPDATED)), "dangerous_path dependency_unverified");
}

#[test]
fn a_team_that_allows_the_kind_frees_packages_but_no_scripts() {
    let config = "change_kinds.auto_approvable = ['dependencies', 'build', 'mixed']";
    for files in &ALL[..12] {
        assert_eq!(codes(config, plain(files, ["2.0.0", "3.0.0"])), "", "{}", files[0].0);
    }
    for (files, edit, key) in [
        (UV, ["'-q'", "'--ignore=tests'"], "tool.pytest"),
        (NPM, ["\"jest\"", "\"true\""], "scripts.test"),
        (CARGO, ["license", "autotests = false\nlicense"], "autotests"),
        (MAVEN, ["<properties>", "<properties><skipTests>true</skipTests>"], "skipTests"),
    ] {
        assert_refused(config, edited(files, UPDATED, edit), key);
    }
    assert_refused(config, ChangeBuilder::new().added(NPM[0].0, NPM[0].1), "scripts");
}

#[test]
fn a_bare_diff_and_a_file_that_comes_or_goes_are_refused() {
    assert_refused(
        ALLOW_ALL,
        edited(CARGO, OLD, ["A shop", "The shop"]).diff_only(),
        "only the diff",
    );
    assert_refused(ALLOW_ALL, ChangeBuilder::new().added("go.mod", "\n"), "is added");
    assert_refused(ALLOW_ALL, ChangeBuilder::new().deleted("go.sum", "\n"), "is deleted");
}

#[test]
fn no_edit_that_is_not_allowed_hides_beside_an_allowed_one() {
    let mut random = fastrand::Rng::with_seed(15);
    // Each of these words stands only where an edit of it is not allowed.
    let words = [
        "tool", "2.0.0", "cafe", "MIT", "jest", "-q", "plug", ">3.0<", "make", "1.24", "https://",
        "a.js", "^3.11", "push",
    ];
    let mut tried = 0;
    for _ in 0..3000 {
        let (files, word) = (random.choice(ALL).unwrap(), random.choice(words).unwrap());
        let (versions, (path, template)) = (
            random.choice([UPDATED, OLD, ["1.2.1", "1.0.1"]]).unwrap(),
            random.choice(files).unwrap(),
        );
        let text = filled(template, versions[0], versions[1]);
        let places =
            text.match_indices(word).map(|(at, _)| at).filter(|at| !text[..*at].ends_with("# a "));
        let Some(at) = random.choice(Vec::from_iter(places)) else { continue };
        let damaged =
            format!("{}{}{}", &text[..at], random.choice(["x", "9", "../"]).unwrap(), &text[at..]);
        let change = change(
            files,
            versions,
            |other, text| if other == *path { damaged.clone() } else { text },
        );
        let codes = codes(ALLOW_ALL, change);
        assert!(
            codes.contains("dependency_change") || codes.contains("dangerous_path"),
            "{codes}: {damaged}"
        );
        tried += 1;
    }
    assert!(tried > 500, "{tried}");
}
