use werkrevisor_core::checks::{CheckRule, Evidence, Found, Observed};

use super::observations::{self, Deed};
use super::steady;

pub(super) struct OutsideWrite;

impl CheckRule for OutsideWrite {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let hits = observations::on_head(evidence, |_, seen| match seen {
            Observed::OutsideWrite { path, refused }
                if !observations::is_allowed(evidence, path) =>
            {
                let verb = if *refused { "tried to write" } else { "wrote" };
                let deed = Deed::new(format!("{verb} outside the workspace"), path.clone());
                Some(Deed { habit: steady::path(path), ..deed })
            }
            _ => None,
        });
        let next = "write into the workspace, or name the path in `[checks] allow_paths`";
        observations::news_and_habits(hits, "further commands wrote outside the workspace", next)
    }
}
