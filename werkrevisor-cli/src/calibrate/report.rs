//! The report of a calibration.

use werkrevisor_core::internal::text::count;
use werkrevisor_host::calibration::{Calibration, MIN_AUC, MIN_OF_EACH, MIN_SAMPLE, Pair};

use crate::page::Cell::{Code, Figure, Text};
use crate::page::{Medium, Page};

/// The sample, what each pair of thresholds makes of it, and the pair to take.
pub(crate) fn calibration(it: &Calibration, medium: Medium) -> String {
    let mut page = Page::new(medium);
    let labelled = it.real_findings + it.false_findings;
    page.paragraph(format!(
        "{} in {}: {} real, {} false, {} without a label.",
        count(labelled + it.unlabelled_findings, "judged finding"),
        count(it.records, "record"),
        it.real_findings,
        it.false_findings,
        it.unlabelled_findings,
    ));
    if it.skipped_lines > 0 {
        page.paragraph(format!("Skipped as no whole record: {}.", count(it.skipped_lines, "line")));
    }
    let unmatched = it.unmatched_labels.iter().map(|id| vec![Code(id.clone())]);
    page.table(&["Labels that match no judged finding"], unmatched);
    if it.judge_models.len() > 1 {
        page.paragraph(
            "The judgments come from several models. Thresholds hold for one, so label the findings of one alone.",
        );
    }
    page.table(&["Judged by"], it.judge_models.iter().map(|model| vec![Code(model.clone())]));
    page.paragraph(match it.auc {
        Some(auc) => format!("The AUC of `real` is {auc:.2}; 0.5 is chance, 1 is perfect."),
        None => "There is no AUC without both real and false findings.".into(),
    });

    let row = |pair: &Pair| {
        let is_recommended = it.recommendation.as_ref() == Some(pair);
        let marks = [(pair.configured, "configured"), (is_recommended, "recommended")];
        let marks: Vec<_> = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        let figures = [
            format!("{:?}", pair.finding_severity_min),
            format!("{:?}", pair.finding_real_min),
            pair.real_orange.to_string(),
            pair.false_orange.to_string(),
            percent(pair.precision),
            percent(pair.recall),
            pair.real_hints.to_string(),
        ];
        figures.into_iter().map(Figure).chain([Text(marks.join(", "))]).collect()
    };
    let headings = [
        "Severity from",
        "real from",
        "real ORANGE",
        "false ORANGE",
        "precision",
        "recall",
        "real as hint",
        "",
    ];
    if labelled > 0 {
        page.table(&headings, it.pairs.iter().map(row));
    }
    page.paragraph(advice(it, medium));
    page.finish()
}

fn advice(it: &Calibration, medium: Medium) -> String {
    let Some(pair) = &it.recommendation else {
        return if it.sample_too_small {
            format!(
                "The sample is too small for a recommendation: label at least {MIN_SAMPLE} judged findings, \
                 with {MIN_OF_EACH} real and {MIN_OF_EACH} false ones among them."
            )
        } else if it.auc < Some(MIN_AUC) {
            "No recommendation: this judge hardly tells real findings from false ones; try another."
                .into()
        } else {
            "No recommendation: none of these pairs gives ORANGE to a real finding.".into()
        };
    };
    let lines = format!(
        "[review]\nfinding_real_min = {:?}\nfinding_severity_min = {:?}",
        pair.finding_real_min, pair.finding_severity_min
    );
    format!(
        "Recommended for the host config, with a precision of {} and a recall of {} on this sample:\n\n{}",
        percent(pair.precision),
        percent(pair.recall),
        if medium == Medium::Markdown { format!("```toml\n{lines}\n```") } else { lines },
    )
}

fn percent(share: Option<f64>) -> String {
    share.map_or_else(|| "n/a".into(), |share| format!("{:.0}%", share * 100.0))
}
