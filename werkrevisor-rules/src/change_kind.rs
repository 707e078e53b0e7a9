use werkrevisor_core::config::Config;
use werkrevisor_core::{Kind, Outcome, ReasonCode, Rule, Subject, Verdict};

const CODE: ReasonCode =
    ReasonCode::new("change_kind", Verdict::Yellow, "This kind of change needs a human.")
        .explained(
            "Each file is `main`, `tests`, `docs`, `build`, `dependencies` or `other`.\n\
         A change of one kind has that kind, main code with its tests or docs is `main`, and any \
         other blend is `mixed`.\n\
         The kind of the change and that of each file must be in `[change_kinds] auto_approvable`, \
         where `other` counts as `mixed`.\n\
         So a stray file never makes a dependency change approvable.\n\
         By default, build and dependency changes need a human, because they bring in code that \
         the diff does not show.\n\
         A file whose every edit `[dependencies] allow` names counts as `mixed`.",
        );

pub(crate) fn needs_a_human(kind: Kind, config: &Config) -> bool {
    let counts_as = if kind == Kind::Other { Kind::Mixed } else { kind };
    !config.change_kinds.auto_approvable.iter().any(|it| [kind, counts_as].contains(it))
}

pub(crate) struct ChangeKind;

impl Rule for ChangeKind {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let needs_a_human = |kind: &Kind| needs_a_human(*kind, subject.config());
        let allowed = &outcome.dependencies.allowed;
        let mut reasons = Vec::from_iter(subject.files().filter_map(|file| {
            let is_excused = allowed.contains(&file.path) && !needs_a_human(&Kind::Mixed);
            let kind = file.kinds().find(needs_a_human).filter(|_| !is_excused)?;
            Some(CODE.reason(format!("a change of kind {kind} needs a human")).at(&file.path))
        }));
        if reasons.is_empty() && (allowed.is_empty() || needs_a_human(&Kind::Mixed)) {
            let kind = subject.kind().filter(needs_a_human);
            reasons.extend(
                kind.map(|kind| CODE.reason(format!("a change of kind {kind} needs a human"))),
            );
        }
        outcome.extend(reasons);
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{adding, brief};

    #[test]
    fn a_stray_file_never_makes_a_dependency_change_approvable() {
        let found = brief(ChangeKind, "", adding("package.json notes.xyz a.py"));
        assert_eq!(found, ["YELLOW change_kind package.json"]);
    }

    #[test]
    fn the_blend_itself_must_be_approvable_and_other_counts_as_mixed() {
        let config = "change_kinds.auto_approvable = ['main', 'tests', 'docs']";
        assert_eq!(brief(ChangeKind, config, adding("a.py tests/a.py a.md")), [""; 0]);
        assert_eq!(brief(ChangeKind, config, adding("tests/a.py a.md")), ["YELLOW change_kind"]);
        assert_eq!(brief(ChangeKind, config, adding("a.xyz")), ["YELLOW change_kind a.xyz"]);
        assert_eq!(brief(ChangeKind, "", adding("a.xyz")), [""; 0]);
    }

    #[test]
    fn build_scripts_need_a_human_and_their_lookalikes_do_not() {
        let scripts =
            "build/bundle.ts build.ps1 build.cake eng/pack.ps1 App.props versions.properties";
        assert_eq!(brief(ChangeKind, "", adding(scripts)).len(), 6);
        let others =
            "build/README.md build/bundle.test.ts src/build/a.ts m/src/test/resources/a.props";
        assert_eq!(brief(ChangeKind, "", adding(others)), [""; 0]);
    }

    #[test]
    fn a_build_file_that_is_renamed_to_a_document_is_still_a_build_change() {
        let change = adding("").renamed("Makefile", "notes.md", "x", "x");
        assert_eq!(brief(ChangeKind, "", change), ["YELLOW change_kind notes.md"]);
    }
}
