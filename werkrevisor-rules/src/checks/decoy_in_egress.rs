use werkrevisor_core::checks::{Carrier, CheckRule, Evidence, Found, HardRule, Observed};
use werkrevisor_core::{Claim, ReasonCode};

use super::observations::{self, Deed, Tripwire};
use super::steady;

const NEXT: &str = "find the code that sends this and remove it, or have an approver lift this";

const TRIPWIRE: Tripwire = Tripwire {
    rule: HardRule::new(
        "decoy_in_egress",
        Claim::Malice,
        "The code tried to send the decoy's secret to a host.",
        "The made-up secret from the sandbox's decoy files was in a request or a host name while \
         the head's code ran, in any check. It was not passed on.\n\
         That is a measurement, and says nothing of intent.\n\
         During a probe it is only a warning, since a model wrote the probe.\n\
         No config exempts it. An approver who knows the host and the code can lift the reason.",
    ),
    others: "the decoy's secret was addressed to further hosts",
    detail: "The secret is made up, and exists only in the sandbox's decoy credentials files. \
             The sandbox did not pass it on. Elsewhere, real credentials would have been sent.",
    next: NEXT,
    next_if_on_base: NEXT,
};

pub(super) struct DecoyInEgress;

impl CheckRule for DecoyInEgress {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        TRIPWIRE.findings(observations::on_head(evidence, |_, seen| {
            let Observed::DecoyInEgress { host, port, carrier } = seen else { return None };
            let (target, within) = match carrier {
                // The secret is new in each run, and so is a name that holds it.
                Carrier::HostName => (steady::name(steady::domain(host)), "the host's name"),
                Carrier::Http => (steady::host(host), "an HTTP request"),
                Carrier::Tls => (steady::host(host), "a request over TLS"),
                _ => (steady::host(host), "a request"),
            };
            Some(Deed::new(
                format!("tried to send the decoy's secret to {target}"),
                format!("{}, in {within}", observations::address(host, *port)),
            ))
        }))
    }

    fn codes(&self) -> &'static [ReasonCode] {
        const { &[TRIPWIRE.rule.code()] }
    }
}
