use werkrevisor_core::checks::{CheckKind, CheckRule, Evidence, Found, Reply, Weight};
use werkrevisor_core::{ReasonCode, Verdict};

use super::fold::{Hit, fold};
use super::{reports, steady};

const CODE: ReasonCode =
    ReasonCode::new("smoke_failed", Verdict::Orange, "A request works on base and fails on head.")
        .explained(
            "Base answered one of `[checks] smoke.requests` with a status below 400.\n\
             In two boots, head answered with an error, not at all, or never listened.\n\
             The sandbox may lack something that the new code needs, so this is not RED.\n\
             Boot the application and send the request.",
        );

const DETAIL: &str = "Base answered this request well, and head failed it in each boot. Either the \
                      change breaks it, or the new code needs something that the sandbox lacks.";
const NEXT: &str = "boot the application, send this request and fix what fails";

pub(super) struct SmokeFailed;

impl CheckRule for SmokeFailed {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let hits = reports::exchanges(evidence).filter(|it| it.is_broken()).map(|exchange| {
            let body = match exchange.head.last() {
                Some(Reply::Answered { body, .. }) => body.as_str(),
                _ => "",
            };
            let body = body.lines().take(3).map(str::to_owned);
            let title =
                format!("{} works on base and fails on head", steady::name(&exchange.request));
            Hit::new(
                CheckKind::Smoke,
                title,
                [reports::exchange_text(exchange)].into_iter().chain(body),
            )
        });
        let hits = fold(hits, "further requests work on base and fail on head");
        hits.into_iter().map(|hit| hit.weighed(&CODE, Weight::critical(DETAIL, NEXT))).collect()
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}
