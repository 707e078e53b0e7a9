//! The SARIF report.

use serde_json::{Value, json};

use crate::support::{Project, answer, finding, model_answering, violations};

/// A report with a placed and an unplaced finding, a reason with a path, one without, and a hint.
fn report() -> Value {
    let project = Project::with_change(&[]);
    project.commit(&[("my ä/Dockerfile", "FROM scratch\n")]);
    let mut unplaced = finding("low", "[x](https://x.test)");
    unplaced["start_line"] = json!(900);
    let mut placed = finding("high", "Bug");
    placed["suggestion"] = json!("line 40");
    let mut answer = answer([placed, unplaced]);
    answer["merge_recommendation"] = json!("changes_required");
    project.use_model(&model_answering(&answer), "[size]\nmax_files = 1");
    project.run(&["review", "--format", "sarif"]).json()
}

#[test]
fn each_reason_and_finding_is_a_result_with_its_level_and_place() {
    let run = &report()["runs"][0];
    let results = run["results"].as_array().unwrap().iter().map(|result| {
        let place = &result["locations"][0]["physicalLocation"];
        let parts = [
            &result["ruleId"],
            &result["level"],
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"],
        ];
        parts.map(Value::to_string).join(" ").replace('"', "")
    });
    assert_eq!(
        Vec::from_iter(results),
        [
            "model_finding error app.py 40",
            "model_finding note app.py null",
            "dangerous_path warning my%20%C3%A4/Dockerfile null",
            "size_files warning app.py null",
            "model_recommendation note app.py null",
        ]
    );
    assert_eq!(run["tool"]["driver"]["rules"].as_array().unwrap().len(), 4);
    assert!(!run.to_string().contains("](https"));
}

#[test]
#[ignore = "needs the SARIF schema; .ci/run sets SARIF_SCHEMA"]
fn the_report_fits_the_sarif_schema() {
    let schema = std::fs::read(std::env::var("SARIF_SCHEMA").unwrap()).unwrap();
    let schema: Value = serde_json::from_slice(&schema).unwrap();
    let mut report = report();
    assert_eq!(violations(schema.clone(), &report), None);
    assert_eq!(
        violations(schema.clone(), &Project::new(&[]).run(&["review", "--format=sarif"]).json()),
        None
    );
    report["runs"][0]["results"][0]["level"] = json!("ORANGE");
    assert!(violations(schema, &report).is_some());
}
