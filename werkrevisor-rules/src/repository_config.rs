use werkrevisor_core::Verdict::{Green, Red, Yellow};
use werkrevisor_core::internal::config::{REPOSITORY_FILE, RepositoryConfig, StrayKey};
use werkrevisor_core::{
    Content, File, FileMode, Outcome, ReadError, Reason, ReasonCode, RepoPath, Rule, Side, Subject,
};

const CHANGED: ReasonCode =
    ReasonCode::new("repository_config_changed", Yellow, "The change edits `.werkrevisor.toml`.")
        .explained(
            "The file sets the bar for every later change, so a human reads the edit.\n\
             It has no effect on this review, which the file at the tip of the base branch governs.",
        );

const UNKNOWN: ReasonCode = ReasonCode::new(
    "repository_config_unknown",
    Yellow,
    "The edited `.werkrevisor.toml` has an unknown or host-only key.",
)
.explained(
    "The key would be ignored.\n\
     This is not RED, because the key may belong to an older or a newer version of werkrevisor.\n\
     Correct it, or move it to the host config.",
);

const INVALID: ReasonCode = ReasonCode::new(
    "repository_config_invalid",
    Red,
    "The edited `.werkrevisor.toml` cannot be used.",
)
.explained(
    "It is no valid TOML, has a wrong value, is above 1 MiB or is no text file.\n\
     Once merged, none of its settings would hold. The message names the line to correct.",
);

const IGNORED: ReasonCode = ReasonCode::new(
    "repository_config_ignored",
    Green,
    "The base branch's `.werkrevisor.toml` has an unknown or host-only key.",
)
.explained(
    "The key has no effect, and the others hold. Correct it, or move it to the host config.",
);

const BROKEN: ReasonCode = ReasonCode::new(
    "repository_config_broken",
    Yellow,
    "The base branch's `.werkrevisor.toml` cannot be used.",
)
.explained(
    "None of its settings hold, so no change is GREEN until it is repaired.\n\
     The defaults and the host config govern meanwhile, so that a pull request can repair it.",
);

pub(crate) struct RepositoryConfigRule;

impl Rule for RepositoryConfigRule {
    fn needs(&self, file: File<'_>, side: Side) -> bool {
        side == Side::New && file.path.as_str() == REPOSITORY_FILE
    }

    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let path = RepoPath::from(REPOSITORY_FILE);
        let is_config = |name: &RepoPath| name.as_str().eq_ignore_ascii_case(REPOSITORY_FILE);
        for file in subject.files().filter(|file| file.names().any(is_config)) {
            let message =
                "changes the review's own config; the base branch's version governs this review";
            outcome.report(CHANGED.reason(message).at(&file.path));
            if file.path_on(Side::New) == Some(&path) {
                outcome.extend(check_new_version(file).into_iter().map(|reason| reason.at(&path)));
            }
        }
        // Lines of the base's version stand in the message, since a reason's line is one at the head.
        match subject.base_config() {
            Ok(stray) => outcome.extend(stray.iter().map(|key| {
                IGNORED.reason(format!("on the base branch, line {}: {key}", key.line)).at(&path)
            })),
            Err(error) => {
                let line = error.line.map(|line| format!(", line {line}")).unwrap_or_default();
                let message = format!("unusable on the base branch{line}: {}", error.message);
                outcome.report(BROKEN.reason(message).at(&path));
            }
        }
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CHANGED, UNKNOWN, INVALID, IGNORED, BROKEN]
    }
}

fn check_new_version(file: File<'_>) -> Vec<Reason> {
    let unknown = |config: RepositoryConfig| {
        let reason = |key: &StrayKey| UNKNOWN.reason(key.to_string()).on_line(key.line);
        config.stray_keys().iter().map(reason).collect()
    };
    let is_link = matches!(file.new_mode, Some(FileMode::Symlink | FileMode::Submodule));
    let is_new_binary =
        matches!(file.content, Content::Binary(_)) && file.path_on(Side::Old).is_none();
    if is_link || (is_new_binary && file.text(Side::New).is_none()) {
        return vec![INVALID.reason(ReadError::NotText.to_string())];
    }
    match (file.text(Side::New), file.read_error(Side::New)) {
        (Some(text), _) => RepositoryConfig::parse(text)
            .map_or_else(|error| vec![INVALID.reason(error.message).on_line(error.line)], unknown),
        (None, Some(error @ (ReadError::NotText | ReadError::TooLarge { .. }))) => {
            vec![INVALID.reason(error.to_string())]
        }
        // The start of the file shows its own keys for certain, but may break off inside a value.
        (None, _) => {
            let start = file.hunks().first().filter(|hunk| hunk.range(Side::New).start == 1);
            let start = start.and_then(|hunk| RepositoryConfig::parse(&hunk.text(Side::New)).ok());
            start.map(unknown).unwrap_or_default()
        }
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;
    use crate::test_support::brief;

    const VALID: &str = "[size]\nmax_files = 3\n";

    fn found(change: ChangeBuilder) -> String {
        let reasons = brief(RepositoryConfigRule, "", change).join(", ");
        reasons.replace("repository_config_", "").replace(" .werkrevisor.toml", "")
    }

    #[test]
    fn an_edit_is_yellow_and_an_unusable_one_red() {
        for (new, expected) in [
            ("[size]\nmax_files = 4\n", "YELLOW changed"),
            ("[size]\nmax_file = 4\n", "YELLOW changed, YELLOW unknown:2"),
            ("[llm]\nmodel = 'mine'\n", "YELLOW changed, YELLOW unknown:2"),
            ("[size]\nmax_files = 'four'\n", "RED invalid:2, YELLOW changed"),
            ("[size\n", "RED invalid:1, YELLOW changed"),
            ("\0", "RED invalid, YELLOW changed"),
        ] {
            assert_eq!(found(ChangeBuilder::new().modified(REPOSITORY_FILE, VALID, new)), expected);
        }
    }

    #[test]
    fn deleting_or_moving_the_file_is_an_edit() {
        assert_eq!(found(ChangeBuilder::new().deleted(REPOSITORY_FILE, VALID)), "YELLOW changed");
        let moved = ChangeBuilder::new().renamed(REPOSITORY_FILE, "old.txt", VALID, "[");
        assert_eq!(found(moved), "YELLOW changed old.txt");
    }

    #[test]
    fn with_only_a_diff_red_needs_the_whole_file() {
        let edit = |new| ChangeBuilder::new().modified(REPOSITORY_FILE, VALID, new).diff_only();
        assert_eq!(found(edit("[size]\nexclude = [\n")), "YELLOW changed");
        assert_eq!(found(edit("[size]\nmax_file = 4\n")), "YELLOW changed, YELLOW unknown:2");
        let added = ChangeBuilder::new().added(REPOSITORY_FILE, "[size\n").diff_only();
        assert_eq!(found(added), "RED invalid:1, YELLOW changed");
    }

    #[test]
    fn a_stray_key_on_the_base_is_a_hint_and_a_broken_file_can_be_repaired() {
        let base = |text| ChangeBuilder::new().unchanged(REPOSITORY_FILE, text).added("a.py", "x");
        assert_eq!(found(base("[size]\nmax_file = 4\n")), "GREEN ignored");
        assert_eq!(found(base("[size\n")), "YELLOW broken");
        let repair = ChangeBuilder::new().modified(REPOSITORY_FILE, "[size\n", VALID);
        assert_eq!(found(repair), "YELLOW changed, YELLOW broken");
    }
}
