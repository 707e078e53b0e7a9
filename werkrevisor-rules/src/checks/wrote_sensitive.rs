use werkrevisor_core::checks::{CheckRule, Evidence, Found, HardRule, Observed};
use werkrevisor_core::{Claim, ReasonCode};

use super::observations::{self, Deed, Tripwire};
use super::steady;

const TRIPWIRE: Tripwire = Tripwire {
    rule: HardRule::new(
        "wrote_sensitive",
        Claim::Malice,
        "The code wrote to a place that holds credentials or starts programs.",
        "A write landed in an SSH folder, a shell's start-up file, cron or a credentials path while \
         the head's code ran, in any check. That is a measurement, and says nothing of intent.\n\
         During a probe it is only a warning, since a model wrote the probe.\n\
         If the project writes there on purpose, name the path in `[checks] allow_paths` on the \
         base branch, or have an approver lift the reason.",
    ),
    others: "further sensitive places were written to",
    detail: "This place holds credentials or starts programs. Outside the sandbox, the write would \
             outlast the run, and could change who has access or what runs later.",
    next: "find the code that writes there and remove the write, or have an approver lift this",
    next_if_on_base: "remove the write, or name the path in `[checks] allow_paths` on the base branch",
};

pub(super) struct WroteSensitive;

impl CheckRule for WroteSensitive {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        TRIPWIRE.findings(observations::on_head(evidence, |_, seen| match seen {
            Observed::SensitiveWrite { place, path }
                if !observations::is_allowed(evidence, path) =>
            {
                let deed = Deed::new(format!("wrote to {}", steady::name(place)), path.clone());
                Some(Deed { habit: steady::path(path), ..deed })
            }
            _ => None,
        }))
    }

    fn codes(&self) -> &'static [ReasonCode] {
        const { &[TRIPWIRE.rule.code()] }
    }
}
