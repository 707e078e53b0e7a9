//! The report of a checkup.

use werkrevisor_core::internal::Health;
use werkrevisor_core::internal::text::count;
use werkrevisor_host::Checkup;

use crate::page::Cell::Text;
use crate::page::{Medium, Page};

/// A line for each check, then their count.
pub(crate) fn checkup(it: &Checkup, medium: Medium) -> String {
    let mut page = Page::new(medium);
    let rows = it.checks.iter().map(|check| {
        let subject = match &check.repository {
            Some(repository) => format!("{} for {repository}", check.subject),
            None => check.subject.clone(),
        };
        vec![Text(check.status.as_str().into()), Text(subject), Text(check.message.clone())]
    });
    page.table(&["Status", "check", "result"], rows);
    let with = |status| it.checks.iter().filter(|check| check.status == status).count();
    let warnings = count(with(Health::Warning), "warning");
    page.paragraph(format!(
        "{} ok, {warnings}, {} failed.",
        with(Health::Ok),
        with(Health::Failed)
    ));
    page.finish()
}
