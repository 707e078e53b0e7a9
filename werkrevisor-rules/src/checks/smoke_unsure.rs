use werkrevisor_core::checks::{CheckKind, CheckRule, Evidence, Exchange, Found, Reply};

use super::fold::Hit;
use super::reports;

/// A title, and what to do.
type Doubt = (&'static str, &'static str);

const NO_BASE: Doubt = (
    "the application did not answer on base, so there is nothing to compare",
    "check that `[checks] smoke` starts the application and names its port",
);
const NO_HEAD: Doubt =
    ("a request has no reply from head", "boot the application and send the request");
const ONCE: Doubt = (
    "a request that works on base failed once on head",
    "check whether the change makes this request unreliable",
);
const CHANGED: Doubt =
    ("a request gets another status on head than on base", "check that the new status is meant");

pub(super) struct SmokeUnsure;

impl CheckRule for SmokeUnsure {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let warnings = [NO_BASE, NO_HEAD, ONCE, CHANGED].into_iter().filter_map(|(title, next)| {
            let alike = reports::exchanges(evidence).filter(|it| doubt(it) == Some((title, next)));
            Some(
                Hit::of_any(CheckKind::Smoke, title, alike.map(reports::exchange_text))?
                    .warning(next),
            )
        });
        warnings.collect()
    }
}

fn doubt(exchange: &Exchange) -> Option<Doubt> {
    let Some(base @ Reply::Answered { .. }) = &exchange.base else { return Some(NO_BASE) };
    if exchange.is_broken() {
        None
    } else if exchange.head.is_empty() {
        Some(NO_HEAD)
    } else if base.is_well() && !exchange.head.iter().all(Reply::is_well) {
        Some(ONCE)
    } else {
        exchange.head.iter().any(|reply| status(reply) != status(base)).then_some(CHANGED)
    }
}

fn status(reply: &Reply) -> Option<u16> {
    match reply {
        Reply::Answered { status, .. } => Some(*status),
        _ => None,
    }
}
