use werkrevisor_core::checks::{CheckKind, CheckRule, Evidence, Found, HardRule};
use werkrevisor_core::{Claim, ReasonCode};

use super::observations::{self, Tripwire};
use super::unfamiliar_host;

const NEXT: &str = "drop the dependency, or check the host and name it in `[checks] allow_hosts` on the base branch";

const TRIPWIRE: Tripwire = Tripwire {
    rule: HardRule::new(
        "unknown_egress",
        Claim::Malice,
        "The install of a new dependency tried to reach an unknown host.",
        "Each added or re-versioned dependency is installed alone. One of them looked up or \
         contacted a host that is neither a package index nor in `[checks] allow_hosts`.\n\
         That is a measurement, and says nothing of intent: some packages download a binary.\n\
         In any other check, an unknown host is only a warning.\n\
         Name a host that you know in `allow_hosts` on the base branch, or have an approver lift \
         the reason.",
    ),
    others: "installs of new dependencies tried to reach further unfamiliar hosts",
    detail: "The dependency was installed alone, so the attempt came from it or from what it pulls \
             in. The host is neither a package index nor allowed, and nothing reached it.",
    next: NEXT,
    next_if_on_base: NEXT,
};

pub(super) struct UnknownEgress;

impl CheckRule for UnknownEgress {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        TRIPWIRE.findings(observations::on_head(evidence, |ran, seen| {
            if ran.check == CheckKind::Detonation { unfamiliar_host::deed(seen) } else { None }
        }))
    }

    fn codes(&self) -> &'static [ReasonCode] {
        const { &[TRIPWIRE.rule.code()] }
    }
}
