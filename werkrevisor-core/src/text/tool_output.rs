//! What the output of a command says.

/// What a shell, Yarn or Node says in `line` that it cannot find.
pub fn missing_program(line: &str) -> Option<&str> {
    let of_shell = || {
        let said = line.strip_suffix(": not found").or(line.strip_suffix(": command not found"))?;
        let (shell, program) = said.rsplit_once(": ")?;
        (shell.contains("sh: ") || shell.ends_with("sh")).then_some(program)
    };
    let of_node =
        || line.strip_suffix(" ENOENT")?.rsplit_once("spawn")?.1.split_once(' ').map(|it| it.1);
    line.strip_prefix("command not found: ").or_else(of_shell).or_else(of_node)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_program_is_known_in_the_words_of_each_tool() {
        for line in [
            "sh: 1: bc: not found",
            "/run/job/uv.sh: 7: bc: not found",
            "bash: bc: command not found",
            "command not found: bc",
            "Error: spawnSync bc ENOENT",
        ] {
            assert_eq!(missing_program(line), Some("bc"), "{line}");
        }
        assert_eq!(missing_program("Error: user: not found"), None);
    }
}
