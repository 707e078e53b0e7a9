use werkrevisor_core::internal::config::{CustomRule, REPOSITORY_FILE};
use werkrevisor_core::{File, Line, LineKind, Outcome, Reason, ReasonCode, Rule, Subject, Verdict};

const CODE: ReasonCode = ReasonCode::new(
    "custom_rule",
    Verdict::Yellow,
    "A changed line matches one of the team's own rules.",
)
.explained(
    "An entry of `[[rules]]` in the config names the pattern, the colour and the message.\n\
         The rules of the host config and of the base branch's `.werkrevisor.toml` add up.\n\
         `werkrevisor explain NAME` shows one of them.",
);

pub(crate) struct CustomRules;

impl Rule for CustomRules {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        for rule in &subject.config().rules {
            let files = subject.files().filter(|&file| applies(rule, file));
            outcome.extend(files.filter_map(|file| reason(rule, file)));
        }
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}

fn applies(rule: &CustomRule, file: File<'_>) -> bool {
    if rule.paths.globs().all(|glob| glob.as_str().starts_with('!')) {
        // The config quotes the pattern itself.
        file.path.as_str() != REPOSITORY_FILE
            && file.names().any(|name| rule.paths.decide(name).is_none())
    } else {
        file.names().any(|name| rule.paths.contains(name))
    }
}

fn reason(rule: &CustomRule, file: File<'_>) -> Option<Reason> {
    let mut lines = file.lines().filter(|line: &Line<'_>| {
        let pattern = match line.kind {
            LineKind::Added => rule.added.as_ref(),
            LineKind::Removed => rule.removed.as_ref(),
            LineKind::Context => None,
        };
        pattern.is_some_and(|pattern| pattern.matches(line.text.trim_start_matches('\u{feff}')))
    });
    let first = lines.next()?;
    let times = match lines.count() {
        0 => String::new(),
        more => format!(" ({} lines)", more + 1),
    };
    let reason = CODE.reason(format!("{}{times}: {}", rule.name, rule.message.trim()));
    let line = first.new.or_else(|| file.line_at_head(first.old?));
    Some(reason.coloured(rule.verdict.into()).at(&file.path).on_line(line))
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::config::HostConfig;
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;
    use crate::test_support::{brief, reasons};

    const RULE: &str = "[[rules]]\nname = 'no-sql'\nmessage = 'Bind it.'\n";

    #[test]
    fn a_rule_looks_at_its_lines_in_its_paths() {
        let change = ChangeBuilder::new()
            .modified("src/a.py", "run(a)\nlock()\n", "run(a)\nrun(b)\nrun(c)\n")
            .added("b.py", "run(d)\n");
        for (keys, expected) in [
            ("added = '^run'\npaths = ['src/**']", &["YELLOW custom_rule src/a.py:2"][..]),
            ("added = '^run'\npaths = ['!src/**']\nverdict = 'RED'", &["RED custom_rule b.py:1"]),
            ("removed = 'lock'\nverdict = 'GREEN'", &["GREEN custom_rule src/a.py:3"]),
            ("added = 'lock'\nremoved = 'run'", &[]),
        ] {
            assert_eq!(brief(CustomRules, &format!("{RULE}{keys}"), change.clone()), expected);
        }
        let found = reasons(CustomRules, &format!("{RULE}added = '[bc]'"), change);
        assert_eq!(found[0].message, "no-sql (2 lines): Bind it.");
    }

    #[test]
    fn a_bad_rule_is_an_error_at_its_line() {
        for (keys, line, cause) in [
            ("added = '(a'", 4, "unclosed group"),
            ("added = '(?=a)'", 4, "look-around"),
            ("added = '(a{999}){999}'", 4, "too large"),
            ("added = \"\\bdbg\"", 4, "single quotes"),
            ("added = 'a'\nverdict = 'ORANGE'", 5, "`YELLOW`"),
            ("add = 'a'", 4, "`added`"),
            ("", 1, "needs a pattern"),
        ] {
            let error = format!("{RULE}{keys}").parse::<HostConfig>().unwrap_err();
            assert!(error.line == Some(line) && error.message.contains(cause), "{error}");
        }
    }
}
