//! Which added lines of main code the tests on head ran, from LCOV or Cobertura.

use std::collections::{BTreeMap, HashMap};

use werkrevisor_core::checks::{Coverage, Uncovered};
use werkrevisor_core::{Kind, Subject};

use super::tree::Tree;
use super::xml::{self, Node};

const MAX_ROOTS: usize = 32;

/// What a coverage file says.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Hits {
    /// The folders that relative names may start from.
    roots: Vec<String>,
    /// Each file's name, and its measured lines with whether they ran. A name may repeat.
    files: Vec<(String, Vec<(u32, bool)>)>,
}

impl Hits {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        if text.starts_with('<') { Self::cobertura(text) } else { Self::lcov(text) }
    }

    fn lcov(text: &str) -> Result<Self, String> {
        let mut hits = Self::default();
        for line in text.lines().map(str::trim) {
            if let Some(name) = line.strip_prefix("SF:") {
                hits.files.push((name.into(), Vec::new()));
            } else if let Some(data) = line.strip_prefix("DA:") {
                let mut fields = data.split(',');
                hits.add(fields.next(), fields.next()).ok_or("a line of its LCOV is malformed")?;
            }
        }
        if hits.files.is_empty() {
            Err("it is neither LCOV nor Cobertura".into())
        } else {
            Ok(hits)
        }
    }

    fn cobertura(text: &str) -> Result<Self, String> {
        let mut hits = Self::default();
        let mut source: Option<String> = None;
        let root = xml::walk(text, |node| match node {
            Node::Open(element) => match element.name() {
                "source" => source = Some(String::new()),
                "class" => {
                    hits.files.push((element.attribute("filename").unwrap_or_default(), Vec::new()))
                }
                "line" => {
                    let [number, count] = ["number", "hits"].map(|name| element.attribute(name));
                    hits.add(number.as_deref(), count.as_deref());
                }
                _ => {}
            },
            Node::Text(text) => source.iter_mut().for_each(|source| source.push_str(text)),
            Node::Close(_) => hits.roots.extend(source.take().map(|it| it.trim().to_owned())),
        })?;
        hits.roots.retain(|root| !root.is_empty() && root.len() < 1000);
        hits.roots.truncate(MAX_ROOTS);
        // Clover's root has the same name, and no lines of this form.
        let has_lines = hits.files.iter().any(|(_, lines)| !lines.is_empty());
        if root == "coverage" && has_lines {
            Ok(hits)
        } else {
            Err("it is no Cobertura report with lines".into())
        }
    }

    fn add(&mut self, number: Option<&str>, count: Option<&str>) -> Option<()> {
        let line = (number?.parse().ok()?, count?.parse::<f64>().ok()? > 0.0);
        self.files.last_mut().map(|(_, lines)| lines.push(line))
    }

    /// A line that the file does not measure, such as a comment, counts neither way.
    pub(super) fn of_change(&self, subject: &Subject, head: &Tree) -> Coverage {
        let mut measured = HashMap::<_, BTreeMap<u32, bool>>::new();
        for (name, lines) in &self.files {
            let mut roots = if name.starts_with('/') { [].iter() } else { self.roots.iter() };
            let rooted = roots.find_map(|root| head.locate("", &format!("{root}/{name}")));
            if let Some(path) = rooted.or_else(|| head.locate("", name)) {
                let known = measured.entry(path).or_default();
                for (number, has_run) in lines {
                    *known.entry(*number).or_default() |= has_run;
                }
            }
        }
        let mut coverage = Coverage::default();
        for file in subject.files().filter(|file| file.kind() == Kind::Main) {
            let Some(known) = measured.get(&file.path) else { continue };
            let mut lines = Vec::new();
            for (number, _) in file.added_lines() {
                match known.get(&number) {
                    Some(true) => coverage.covered += 1,
                    Some(false) => lines.push(number),
                    None => {}
                }
            }
            if !lines.is_empty() {
                coverage.uncovered.push(Uncovered::new(file.path.clone(), lines));
            }
        }
        coverage
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::Snapshot;
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;
    use crate::checks::tests::request;

    fn measured(report: &str) -> (u32, Vec<(String, Vec<u32>)>) {
        let change = ChangeBuilder::new()
            .modified("src/a.py", "old\n", "old\nrun\nmissed\n# comment\n")
            .unchanged("other/a.py", "")
            .added("tests/test_a.py", "missed\n");
        let request = request(change, "", "");
        let head = Tree::of(&*request.source, Snapshot::Head).unwrap();
        let coverage = Hits::parse(report).unwrap().of_change(&request.subject, &head);
        let files = coverage.uncovered.into_iter().map(|it| (it.path.to_string(), it.lines));
        (coverage.covered, files.collect())
    }

    #[test]
    fn only_measured_added_lines_of_main_code_count() {
        let lcov = "SF:/ws/src/a.py\nDA:1,0\nDA:2,0\nDA:3,0\nend_of_record\n\
                    SF:./src/a.py\nDA:2,7,abc\nend_of_record\nSF:tests/test_a.py\nDA:1,0\n";
        let cobertura = r#"<?xml version="1.0"?><!DOCTYPE coverage SYSTEM "coverage.dtd">
            <coverage><sources><source>/ws/src</source></sources><classes><class filename="a.py">
            <lines><line number="1" hits="0"/><line number="2" hits="1"/><line number="3" hits="0"/>
            </lines></class></classes></coverage>"#;
        for report in [lcov, cobertura] {
            assert_eq!(measured(report), (1, vec![("src/a.py".into(), vec![3])]));
        }
    }

    #[test]
    fn other_files_are_refused() {
        for text in ["", "{}", "SF:a\nDA:x\n", "<report/>", "<coverage><line num='1'/></coverage>"]
        {
            assert!(Hits::parse(text).is_err(), "{text}");
        }
    }
}
