use werkrevisor_core::checks::{CheckKind, CheckRule, Evidence, Found, Observed, Standing};

use super::observations::{self, Deed};
use super::steady;

pub(super) struct UnfamiliarHost;

impl CheckRule for UnfamiliarHost {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let hits = observations::on_head(evidence, |ran, seen| {
            if ran.check != CheckKind::Detonation { deed(seen) } else { None }
        });
        let next = "check the host, and name it in `[checks] allow_hosts` if it is needed";
        observations::news_and_habits(hits, "further unfamiliar hosts were tried", next)
    }
}

pub(super) fn deed(seen: &Observed) -> Option<Deed> {
    let Observed::Egress { host, port, standing: Standing::Unknown } = seen else { return None };
    let clause = format!("tried to reach the unfamiliar host {}", steady::host(host));
    Some(Deed::new(clause, observations::address(host, *port)))
}
