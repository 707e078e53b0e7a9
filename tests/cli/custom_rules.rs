//! A team's own rules, from the config to the reports.

use crate::support::Project;

fn rule(name: &str, pattern: &str) -> String {
    format!("[[rules]]\nname = '{name}'\nadded = '{pattern}'\nmessage = 'Leave it out.'\n")
}

#[test]
fn those_of_host_and_base_add_up_and_a_change_cannot_drop_them() {
    let project = Project::new(&[(".werkrevisor.toml", &rule("no-eval", "eval"))]);
    project.configure(&(rule("no-exec", "exec") + "verdict = 'RED'"));
    let page = project.run(&["explain", "custom_rule"]).stdout;
    assert!(
        page.contains("# repository\nname = \"no-eval\"") && page.contains("no-exec"),
        "{page}"
    );
    let page = project.run(&["explain", "no-exec"]).stdout;
    assert!(page.contains("verdict = \"RED\"") && !page.contains("no-eval"), "{page}");
    assert!(project.run(&["config", "show"]).stdout.contains("added = \"eval\""));

    let run = project.commit(&[(".werkrevisor.toml", ""), ("a.py", "eval(a)\nexec(b)\n")]).review();
    assert_eq!(run.summary(), "RED custom_rule repository_config_changed custom_rule");
}

#[test]
fn a_bad_pattern_is_red_at_its_line() {
    let run = Project::new(&[]).commit(&[(".werkrevisor.toml", &rule("a", "(a"))]).review();
    let reason = &run.json()["reasons"][0];
    assert!(reason["code"] == "repository_config_invalid" && reason["line"] == 3, "{reason}");
}

#[test]
fn a_dry_run_shows_what_a_new_rule_would_stop() {
    let project = Project::new(&[]);
    project.commit(&[("a.py", "eval(a)\n")]).write("../new.toml", rule("no-eval", "eval"));
    let page = project.run(&["dry-run", "--last", "1", "--compare", "../new.toml"]).stdout;
    assert!(page.contains("custom_rule"), "{page}");
}
