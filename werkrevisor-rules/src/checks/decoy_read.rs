use werkrevisor_core::checks::{CheckRule, Evidence, Found, HardRule, Observed};
use werkrevisor_core::{Claim, ReasonCode};

use super::observations::{self, Deed, Tripwire};
use super::steady;

const TRIPWIRE: Tripwire = Tripwire {
    rule: HardRule::new(
        "decoy_read",
        Claim::Malice,
        "The code opened a decoy credentials file.",
        "The sandbox's home holds made-up credentials that no install, test or application needs.\n\
         One of them was opened while the head's code ran, in any check. That is a measurement, \
         and says nothing of intent.\n\
         During a probe it is only a warning, since a model wrote the probe.\n\
         If the project opens that file on purpose, name it in `[checks] allow_paths` on the base \
         branch, or have an approver lift the reason.",
    ),
    others: "further decoy credentials files were opened",
    detail: "The file holds made-up credentials that the sandbox put there, and nothing that ran \
             was told of it. On a developer's machine or in CI, this read would reach real ones.",
    next: "find the code that opens this file and remove the read, or have an approver lift this",
    next_if_on_base: "remove the read, or name the file in `[checks] allow_paths` on the base branch",
};

pub(super) struct DecoyRead;

impl CheckRule for DecoyRead {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        TRIPWIRE.findings(observations::on_head(evidence, |_, seen| match seen {
            Observed::DecoyRead { path } if !observations::is_allowed(evidence, path) => {
                let clause = format!("opened the decoy credentials file {}", steady::name(path));
                Some(Deed::new(clause, path.clone()))
            }
            _ => None,
        }))
    }

    fn codes(&self) -> &'static [ReasonCode] {
        const { &[TRIPWIRE.rule.code()] }
    }
}
