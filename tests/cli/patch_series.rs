//! A series from `git format-patch` is reviewed as the change that it adds up to.

use werkrevisor_core::{Change, LineKind};

use crate::support::Project;

#[test]
fn a_secret_that_comes_and_goes_is_reported() {
    let project = Project::new(&[]);
    let secret = ["ghp", "_Zk8Qw3Xv7Lm2Rp9Tn4Bc6Hd", "1Jf5Gs0Yw8Vx3"].concat();
    project.commit(&[("a.py", &format!("t = '{secret}'\n"))]).commit(&[("a.py", "t = load()\n")]);
    project.write("../series", project.git(&["format-patch", "--stdout", "-2"]) + "\n");
    let run = project.run(&["review", "--diff", "../series", "--format", "json"]);
    assert_eq!(run.summary(), "YELLOW possible_secret");
    assert_eq!(run.each("files", "status"), ["added"]);
}

#[test]
fn the_joined_hunks_turn_the_first_version_into_the_last() {
    let text = |lines: &[usize]| lines.iter().map(|it| format!("{it}\n")).collect::<String>();
    let first = Vec::from_iter(0..60);
    let project = Project::new(&[("a0", &text(&first))]);
    let (mut lines, mut name) = (first.clone(), 0);
    for count in 1..=24 {
        let at = count * 37 % (lines.len() - 3);
        lines.splice(at..at + count % 4, (0..1 + count % 3).map(|it| 100 * count + it));
        if count % 7 == 0 {
            project.git(&["mv", &format!("a{name}"), &format!("a{}", name + 1)]);
            name += 1;
        }
        project.commit(&[(&format!("a{name}"), &text(&lines))]);
        let series = project.git(&["format-patch", "--stdout", &format!("-{count}")]) + "\n";
        let [file] = &Change::from_diff(series).unwrap().files[..] else { panic!("{count}") };
        assert_eq!(file.path.as_str(), format!("a{name}"));
        let mut result = first.clone();
        for line in file.lines() {
            let number: usize = line.text.parse().unwrap();
            assert!(line.old.is_none_or(|old| first[old as usize - 1] == number));
            match line.kind {
                LineKind::Removed => result.retain(|&it| it != number),
                _ => assert_eq!(lines[line.new.unwrap() as usize - 1], number),
            }
        }
        for (number, added) in file.added_lines() {
            result.insert(number as usize - 1, added.parse().unwrap());
        }
        assert_eq!(result, lines, "{count}");
    }
}
