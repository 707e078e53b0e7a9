//! Gathering the facts about releases, for the rules to decide on.

use std::collections::{BTreeMap, BTreeSet};

use super::{Reviewer, Screening};
use crate::verdict::Lookups;

/// A change with more is no routine update.
const MAX_QUERIES: usize = 500;

impl Reviewer {
    /// Looks the changed packages up, unless that is done. `earlier` tells what was seen before.
    #[doc(hidden)]
    pub async fn look_up<'a>(
        &self,
        screening: &'a mut Screening,
        earlier: Option<&Lookups>,
    ) -> Option<&'a Lookups> {
        let (subject, outcome) = screening.parts_mut();
        let updates = outcome.dependencies.updates.iter();
        // Those that need proof go first.
        let queries = BTreeSet::from_iter(
            updates.filter_map(|it| Some((!it.needs_proof, it.query.as_ref()?))),
        );
        let queries = BTreeSet::from_iter(
            queries.into_iter().take(MAX_QUERIES).map(|(_, query)| query.clone()),
        );
        if let Some(index) = &self.index
            && outcome.dependencies.lookups.is_none()
            && !queries.is_empty()
        {
            let queries = Vec::from_iter(queries);
            let (now, facts) = index.look_up(&queries).await;
            let facts = BTreeMap::from_iter(queries.into_iter().zip(facts));
            let first_seen = earlier.map(|it| it.first_seen.clone()).unwrap_or_default();
            outcome.dependencies.lookups = Some(Lookups { first_seen, ..Lookups::default() });
            self.rules.iter().for_each(|rule| rule.check_releases(subject, &facts, now, outcome));
        }
        outcome.dependencies.lookups.as_ref()
    }
}
