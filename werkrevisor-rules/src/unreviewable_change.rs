use werkrevisor_core::{
    Content, File, FileMode, FileStatus, Hunk, Outcome, Reason, ReasonCode, Rule, Side, Subject,
    Verdict,
};

const CODE: ReasonCode = ReasonCode::new(
    "unreviewable_change",
    Verdict::Yellow,
    "The diff does not show what this change does.",
)
.explained(
    "A binary file, a Git LFS pointer, a symbolic link, a submodule or a source file with a NUL byte changed.\n\
     Neither the rules nor a model can read what is behind it, so a human checks where it came from.\n\
     Images and fonts are exempt, unless their first bytes belie their name or they become executable.\n\
     Code behind 150 columns of white space counts too, since a review page does not show it.",
);

pub(crate) struct UnreviewableChange;

impl Rule for UnreviewableChange {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        outcome.extend(subject.files().filter_map(|file| Some(why(file)?.at(&file.path))));
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}

fn why(file: File<'_>) -> Option<Reason> {
    if file.has_mode(FileMode::Submodule) {
        Some(CODE.reason("a submodule changed, and the diff does not show its code"))
    } else if file.has_mode(FileMode::Symlink) {
        Some(CODE.reason("a symbolic link changed; check where it points"))
    } else if matches!(file.content, Content::Binary(_)) {
        let message = if file.new_mode == Some(FileMode::Executable) {
            "is binary and executable, and has no diff to read"
        } else {
            "is binary or holds a NUL byte, so it has no diff to read"
        };
        (!file.is_media()).then(|| CODE.reason(message))
    } else if file.hunks().iter().any(|hunk| hunk.body().contains('\0')) {
        // Git looks for a NUL only at the start of a file; other tools stop reading at any.
        let (line, _) = file.added_lines().find(|(_, text)| text.contains('\0'))?;
        Some(CODE.reason("holds a NUL byte, behind which tools may hide the rest").on_line(line))
    } else if is_lfs_pointer(file) {
        let is_media = file.has_media_name() && file.new_mode != Some(FileMode::Executable);
        (!is_media).then(|| CODE.reason("is stored in Git LFS, so the diff shows only a pointer"))
    } else if poses_as_media(file) {
        Some(CODE.reason(
            "is named like an image, a font or a recording, but holds text or becomes executable",
        ))
    } else {
        let line = line_with_far_code(file)?;
        Some(CODE.reason("has code far to the right, behind white space").on_line(line))
    }
}

/// Whether the latest version is nothing but a pointer.
fn is_lfs_pointer(file: File<'_>) -> bool {
    let [hunk] = file.hunks() else { return false };
    let side = if file.status == FileStatus::Deleted { Side::Old } else { Side::New };
    let keys = ["version https://git-lfs.", "oid sha256:", "size ", "ext-"];
    let is_field =
        |line: &str| keys.iter().any(|key| line.starts_with(key)) && line.split(' ').count() == 2;
    let mut lines = hunk.lines().filter(|line| line.number(side).is_some()).peekable();
    hunk.range(side).start == 1 && lines.peek().is_some() && lines.all(|line| is_field(line.text))
}

fn poses_as_media(file: File<'_>) -> bool {
    let becomes_executable =
        file.new_mode == Some(FileMode::Executable) && file.old_mode != file.new_mode;
    (file.added() > 0 || becomes_executable)
        && (file.has_media_name()
            || matches!(
                file.path.extension().as_str(),
                "mp3" | "mp4" | "wav" | "ogg" | "webm" | "mov"
            ))
}

fn line_with_far_code(file: File<'_>) -> Option<u32> {
    const FAR: usize = 150;
    let may_be_blank = |bytes: &[u8]| bytes.iter().all(|byte| !byte.is_ascii_graphic());
    // Every such gap covers a whole chunk. Without tabs that may be longer than usual indentation.
    let has_gap = |hunk: &Hunk| {
        let chunk = if hunk.body().contains('\t') { 16 } else { 64 };
        hunk.body().as_bytes().chunks_exact(chunk).any(may_be_blank)
    };
    let is_far = |line: &str| {
        let mut width = 0;
        line.char_indices().any(|(at, c)| {
            if c.is_whitespace() {
                width += if c == '\t' { 4 } else { 1 };
                return false;
            }
            // A macro's backslash and a comment may be aligned anywhere.
            let is_harmless = || {
                &line[at..] == "\\" || line[at..].starts_with("//") || line[at..].starts_with("# ")
            };
            std::mem::take(&mut width) >= FAR && !is_harmless()
        })
    };
    if !file.kind().is_code() || !file.hunks().iter().any(has_gap) {
        return None;
    }
    file.added_lines().find(|(_, line)| is_far(line)).map(|(number, _)| number)
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;
    use werkrevisor_core::{BinaryFormat, FileChange, FileStatus};

    use super::*;
    use crate::test_support::{brief, reasons};

    #[test]
    fn a_binary_is_unreviewable_unless_name_and_bytes_say_image_or_font() {
        for (path, format, flagged) in [
            ("logo.PNG", BinaryFormat::Media, false),
            ("font.woff2", BinaryFormat::Unknown, false),
            ("logo.png", BinaryFormat::Other, true),
            ("run.sh", BinaryFormat::Media, true),
            ("lib.jar", BinaryFormat::Unknown, true),
            ("Cargo.lock", BinaryFormat::Other, true),
        ] {
            let file = FileChange::new(path, FileStatus::Added, Content::Binary(format));
            let found = brief(UnreviewableChange, "", ChangeBuilder::new().file(file));
            assert_eq!(found.len(), usize::from(flagged), "{path}");
        }
    }

    #[test]
    fn an_image_that_is_added_as_executable_is_reported_as_that() {
        let mut file =
            FileChange::new("a.png", FileStatus::Added, Content::Binary(BinaryFormat::Media));
        file.new_mode = Some(FileMode::Executable);
        let found = reasons(UnreviewableChange, "", ChangeBuilder::new().file(file));
        assert!(found[0].message.starts_with("is binary and executable"), "{found:?}");
    }

    #[test]
    fn a_link_or_submodule_on_either_side_is_unreviewable() {
        for (old, new, flagged) in [
            (FileMode::Regular, FileMode::Symlink, true),
            (FileMode::Submodule, FileMode::Regular, true),
            (FileMode::Regular, FileMode::Executable, false),
        ] {
            let mut file = FileChange::new("a.sh", FileStatus::Modified, Content::Text(Vec::new()));
            (file.old_mode, file.new_mode) = (Some(old), Some(new));
            let found = brief(UnreviewableChange, "", ChangeBuilder::new().file(file));
            assert_eq!(found.len(), usize::from(flagged), "{old:?} {new:?}");
        }
    }

    #[test]
    fn a_nul_is_found_wherever_it_stands() {
        let late = "x = 1\n".repeat(2000) + "\0\n";
        let change = ChangeBuilder::new().added("a.py", "\0").added("b.py", &late);
        assert_eq!(
            brief(UnreviewableChange, "", change),
            ["YELLOW unreviewable_change a.py", "YELLOW unreviewable_change b.py:2001"]
        );
    }

    #[test]
    fn a_pointer_a_borrowed_name_and_far_code_hide_what_changes() {
        let pointer = format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
            "0".repeat(64)
        );
        let after = |blanks: &str, text| format!("a();{}{text}\n", blanks.repeat(50));
        for (path, text, flagged) in [
            ("lib/a.dll", pointer.clone(), true),
            ("a.png", pointer.clone(), false),
            ("a.png", format!("{pointer}run();\n"), true),
            ("docs/lfs.md", format!("A pointer:\n{pointer}"), false),
            ("a.woff2", "run();\n".into(), true),
            ("a.svg", "<svg/>\n".into(), false),
            ("a.js", after("   ", "run();"), true),
            ("a.js", after("\t", "/* */ run();"), true),
            ("a.js", after("   ", "// why"), false),
            ("a.js", after(" ", "b();"), false),
            ("a.md", after("   ", "|"), false),
        ] {
            let found = brief(UnreviewableChange, "", ChangeBuilder::new().added(path, &text));
            assert_eq!(found.len(), usize::from(flagged), "{path}: {text}");
        }
    }
}
