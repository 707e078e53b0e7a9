//! Telling a runner that broke off from one whose tests failed.

use werkrevisor_core::internal::text::missing_program;

use crate::checks::results::without_colours;
use crate::excerpt;

const MAX_CAUSE_CHARS: usize = 300;
/// The exit codes of a program that was killed or broke down.
const SIGNALS: [(i32, &str); 5] =
    [(132, "SIGILL"), (134, "SIGABRT"), (135, "SIGBUS"), (137, "SIGKILL"), (139, "SIGSEGV")];

/// Why the runner broke off, if it did. Mocha exits with the number of its failures, so with
/// `names_failures` no exit code is a signal.
pub(super) fn cause(code: i32, output: &str, names_failures: bool) -> Option<String> {
    let output = without_colours(output);
    // What a failed test printed comes later, and may be a run of pytest itself.
    let own = output
        .lines()
        .take_while(|line| !line.contains("= FAILURES =") && !line.contains("= ERRORS ="));
    // pytest can crash again while it ends, and then has any exit code.
    let internal = own.filter(|line| line.starts_with("INTERNALERROR> ")).last();

    let missing = output.lines().rfind(|line| missing_program(line).is_some());
    let cause = match code {
        1.. if internal.is_some() => internal?,
        2 => output
            .lines()
            .rfind(|line| {
                line.starts_with("!!!")
                    && (line.contains("KeyboardInterrupt") || line.contains("Exit: "))
            })?
            .trim_matches(['!', ' ']),
        _ if names_failures => return None,
        1.. if missing.is_some() => missing?,
        _ => {
            return SIGNALS
                .iter()
                .find(|it| it.0 == code)
                .map(|it| format!("it was ended by {}", it.1));
        }
    };
    Some(excerpt::start(cause, MAX_CAUSE_CHARS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failed_tests_are_no_crash() {
        let internal = "INTERNALERROR> Traceback\nINTERNALERROR> KeyError: 1\n314 passed";
        assert_eq!(cause(1, internal, true).unwrap(), "INTERNALERROR> KeyError: 1");
        assert_eq!(cause(1, &format!("=== FAILURES ===\n{internal}"), true), None);
        assert_eq!(cause(3, "not ok 3", true), None);
        assert_eq!(cause(2, "!!!! KeyboardInterrupt !!!!", false).unwrap(), "KeyboardInterrupt");
        assert_eq!(cause(2, "!!!! Interrupted: 1 error during collection !!!!", false), None);
        assert_eq!(cause(1, "sh: 1: jest: not found", false).unwrap(), "sh: 1: jest: not found");
        assert_eq!(cause(139, "", false).unwrap(), "it was ended by SIGSEGV");
        assert_eq!(cause(139, "", true), None);
    }
}
