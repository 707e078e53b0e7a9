//! `calibrate` finds the judge's thresholds from usage records and labels.

use serde_json::{Value, json};

use crate::support::{Project, Run, answer, finding, jev_rating, model_answering};

const USAGE: &str = "../.config/werkrevisor/usage.jsonl";

/// A project with the record of one real review, whose finding was judged 0.72 and 2.6.
fn reviewed() -> Project {
    let project = Project::with_change(&[]);
    let model = model_answering(&answer([finding("high", "Bug")]));
    project.use_judge(&model, &jev_rating(0.72, 2.6), "[usage]\nfile = 'usage.jsonl'").review();
    project
}

/// Replaces the record by one for each `(label, real, severity)`, and returns the labels' text.
fn with_sample(project: &Project, sample: &[(&str, f64, f64)]) -> String {
    let mut record = project.records().remove(0);
    let (mut records, mut labels) = (String::new(), String::new());
    for (number, (label, real, severity)) in sample.iter().enumerate() {
        record["findings"][0]["id"] = json!(format!("f{number}"));
        record["findings"][0]["judgment"] = json!({"real": real, "severity": severity});
        records += &format!("{record}\n");
        labels += &format!("f{number}\t{label}\n");
    }
    project.write(USAGE, records);
    labels
}

fn calibrate(project: &Project, labels: &str, more: &[&str]) -> Run {
    project.write("labels", labels);
    project.run(&[&["calibrate", "--labels", "labels"], more].concat())
}

fn report(project: &Project, labels: &str) -> Value {
    calibrate(project, labels, &["--format", "json"]).json()
}

fn configured(report: &Value) -> &Value {
    report["pairs"].as_array().unwrap().iter().find(|pair| pair["configured"] == true).unwrap()
}

#[test]
fn a_small_sample_gets_its_figures_with_ties_as_half_and_no_recommendation() {
    let project = reviewed();
    let labels = with_sample(
        &project,
        &[("real", 0.9, 2.8), ("real", 0.6, 2.5), ("real", 0.7, 2.0), ("real", 0.2, 2.9)]
            .into_iter()
            .chain([("false", 0.6, 2.6), ("false", 0.1, 1.0)])
            .collect::<Vec<_>>(),
    );
    let report = report(&project, &labels);
    assert_eq!(report["auc"], 6.5 / 8.0);
    assert_eq!(
        *configured(&report),
        json!({
            "finding_real_min": 0.6, "finding_severity_min": 2.5, "configured": true, "real_orange": 2,
            "false_orange": 1, "real_hints": 1, "precision": 2.0 / 3.0, "recall": 0.5,
        })
    );
    assert_eq!(report["recommendation"], Value::Null);
    let text = calibrate(&project, &labels, &[]).stdout;
    assert!(
        text.contains("0.81") && text.contains("too small") && !text.contains("[review]"),
        "{text}"
    );
}

#[test]
fn the_recommendation_is_a_config_that_separates_the_sample() {
    let project = reviewed();
    let labels = with_sample(&project, &[("real", 0.85, 2.2), ("false", 0.75, 2.7)].repeat(15));
    let page = calibrate(&project, &labels, &["--format", "markdown"]).stdout;
    let lines = page.split("```toml\n").nth(1).unwrap().trim_end().trim_end_matches('`');
    assert_eq!(lines, "[review]\nfinding_real_min = 0.8\nfinding_severity_min = 2.0\n");
    project.reconfigure("[usage]", &format!("{lines}[usage]"));
    let report = report(&project, &labels);
    assert_eq!(*configured(&report), report["recommendation"]);
    assert!(configured(&report)["precision"] == 1.0 && configured(&report)["recall"] == 1.0);
}

#[test]
fn a_judge_that_guesses_or_a_one_sided_sample_gets_no_recommendation() {
    let project = reviewed();
    let labels = with_sample(&project, &[("real", 0.7, 2.7), ("false", 0.7, 2.7)].repeat(15));
    assert!(calibrate(&project, &labels, &[]).stdout.contains("hardly tells"));
    let text = calibrate(&project, &labels.replace("false", "real"), &[]).stdout;
    assert!(text.contains("no AUC") && text.contains("too small"), "{text}");
}

#[test]
fn a_finding_counts_once_by_its_latest_judgment_and_a_torn_line_is_counted() {
    let project = reviewed();
    let record = project.records().remove(0);
    let mut older = record.clone();
    older["time"] = json!("2020-01-01T00:00:00Z");
    older["findings"][0]["judgment"]["severity"] = json!(0.5);
    project.write("old", format!("{:.90}\n\n{older}\n", record.to_string()));
    let labels = format!("{},real\ngone,false\n", record["findings"][0]["id"]);
    let options = ["--usage", USAGE, "--usage", "old", "--format", "json"];
    let report = calibrate(&project, &labels, &options).json();
    let counts =
        ["records", "skipped_lines", "real_findings", "false_findings"].map(|key| &report[key]);
    assert_eq!(counts, [2, 1, 1, 0]);
    assert_eq!(configured(&report)["real_orange"], 1);
    assert_eq!(report["unmatched_labels"], json!(["gone"]));
}

#[test]
fn judgments_of_several_models_are_pointed_out() {
    let project = reviewed();
    let labels = with_sample(&project, &[("real", 0.9, 2.8), ("false", 0.1, 1.0)]);
    assert!(!calibrate(&project, &labels, &[]).stdout.contains("several models"));
    let records = std::fs::read_to_string(project.repo().join(USAGE)).unwrap();
    project.write(USAGE, records.replacen("jev-1.13.0", "jev-1.14.0", 1));
    let text = calibrate(&project, &labels, &[]).stdout;
    assert!(text.contains("several models") && text.contains("jev-1.14.0"), "{text}");
}

#[test]
fn labels_are_read_as_people_and_spreadsheets_write_them() {
    let project = reviewed();
    let labels = with_sample(&project, &[("real", 0.9, 2.8), ("false", 0.1, 1.0)]);
    let expected = report(&project, &labels);
    for labels in [
        "\u{feff}Finding ID;Label\r\n\"f0\";\"TRUE\"\r\nf1;No\r\n;\r\n",
        "note,label,,id\nsure,real,,f0\n,false,,f1\n",
        "# May, June; all\n\nf0, 1\nF1 ,0,a note; with more\nf0,yes",
    ] {
        assert_eq!(report(&project, labels), expected, "{labels}");
    }
}

#[test]
fn an_unreadable_or_conflicting_label_is_refused_with_its_line() {
    let project = reviewed();
    for (labels, parts) in [
        ("f0,rael\nf1,false\n", ["labels:1:", "`rael`"]),
        ("id,label\r\n\r\nf0,real\r\nf1\r\n", ["labels:4:", "`f1` and nothing"]),
        ("f0,real\n# again\nf0,false\n", ["labels:3:", "in line 1"]),
        ("f0,real\n\"f1,false\n", ["labels:2:", "quote"]),
        ("id,label\n", ["labels:1:", "no label"]),
    ] {
        calibrate(&project, labels, &[]).assert_refused(&parts);
    }
    calibrate(&project, "f0,real", &["--usage", "gone"]).assert_refused(&["cannot read gone"]);
    calibrate(project.configure(""), "f0,real", &[]).assert_refused(&["--usage", "[usage] file"]);
}

#[test]
fn a_title_above_the_header_changes_nothing() {
    let project = reviewed();
    let labels = with_sample(&project, &[("real", 0.9, 2.8), ("false", 0.1, 1.0)]);
    let titled = format!("Findings of May, checked\n\nid\tlabel\n{labels}");
    assert_eq!(report(&project, &titled), report(&project, &labels));
}
