use super::*;

fn layered(repository: &str, host: &str) -> Config {
    let host = HostConfig::parse("host.toml", host).unwrap().for_repository("Team/Shop");
    host.over(&RepositoryConfig::parse(repository).unwrap()).unwrap()
}

fn host_error(text: &str) -> String {
    HostConfig::parse("host.toml", text).unwrap_err().to_string()
}

#[test]
fn a_byte_that_does_not_decode_counts_by_where_it_stands() {
    let read = |bytes: &[u8]| HostConfig::from_file(Path::new("host.toml"), bytes, None);
    assert!(read(b"# caf\xe9\nsize.max_files = 1").unwrap().warnings.is_empty());
    let free_text = read(b"\nreview.extra_instructions = 'caf\xe9'").unwrap();
    assert_eq!(free_text.warnings[0].line, Some(2));
    for ambiguous in [
        &b"paths.dangerous = ['a',\n'\xee\xef/']"[..],
        b"\n[repositories.'\xe9/b'.size]",
        b"[[forges]]\nurl = '\xe9'",
    ] {
        let error = read(ambiguous).unwrap_err().to_string();
        assert!(error.starts_with("host.toml:2: ") && error.contains("as UTF-8"), "{error}");
    }
}

#[test]
fn the_later_layer_wins() {
    let key = |section: &str, value: u32| format!("[{section}review]\nmax_findings = {value}\n");
    let table = key("repositories.\"team/shop\".", 3);
    let other_table = key("repositories.\"team/blog\".", 4);
    assert_eq!(layered("", "").review.max_findings, 5);
    assert_eq!(layered(&key("", 1), "").review.max_findings, 1);
    assert_eq!(layered(&key("", 1), &(key("", 2) + &other_table)).review.max_findings, 2);
    assert_eq!(layered(&key("", 1), &(key("", 2) + &table)).review.max_findings, 3);
}

#[test]
fn between_host_and_repository_the_lower_size_limit_holds() {
    let size = layered(
        "size = { max_changed_lines = 100, max_files = 90 }",
        "size = { max_changed_lines = 500, max_files = 50 }",
    )
    .size;
    assert_eq!((size.max_changed_lines, size.max_files), (100, 50));
    assert_eq!(layered("size.max_files = 90", "").size.max_files, 90);
    assert_eq!(layered("", "size.max_files = 90").size.max_files, 90);
}

#[test]
fn dangerous_paths_schema_paths_and_instructions_add_up() {
    let config = layered(
        "paths = { dangerous = ['pay/', '!auth/'], db_schema = ['a/'] }\nreview.extra_instructions = 'One.'",
        "paths = { dangerous = ['auth/'], db_schema = ['b/'] }\nreview.extra_instructions = 'Two.'",
    );
    assert!(["pay/x", "auth/x"].iter().all(|&path| config.paths.dangerous.contains(&path.into())));
    assert!(["a/x", "b/x"].iter().all(|&path| config.paths.db_schema.contains(&path.into())));
    assert_eq!(config.review.extra_instructions, "One.\n\nTwo.");
}

#[test]
fn paths_are_relative_to_the_host_config_under_any_repository_file() {
    let text = "cache.dir = 'c'\n[repositories.'a/b'.sandbox]\ntoolchains = ['~/go', '/opt/x']";
    let (file, home) = (Path::new("/etc/host.toml"), Some(Path::new("/me")));
    let host = HostConfig::from_file(file, text.as_bytes(), home).unwrap().for_repository("a/b");
    let mut config = host.over(&RepositoryConfig::default()).unwrap();
    let paths: Vec<_> = config.paths_mut().map(|path| path.clone()).collect();
    assert_eq!(paths, ["/etc/c", "/me/go", "/opt/x"].map(Path::new));
    assert_eq!(&config, host.config());
}

#[test]
fn a_repository_cannot_name_a_model_endpoint() {
    let text = "[llm]\nbase_url = 'https://elsewhere.test'\n[engine]\nmode = 7";
    assert_eq!(layered(text, ""), Config::default());
    let file = RepositoryConfig::parse(text).unwrap();
    let stray: Vec<_> = file.stray_keys().iter().map(|key| (key.line, key.to_string())).collect();
    assert_eq!(stray[0], (2, "[llm] base_url is host-only; move it to the host config".into()));
    assert_eq!(stray[1].0, 4);
}

#[test]
fn an_unknown_key_is_shown_with_its_line_and_the_nearest_known_one() {
    assert_eq!(
        host_error("max_files = 3\n[size]\nmaxfiles = 1\n[revue]\nx = 1"),
        "host.toml:1: unknown keys: max_files, maxfiles, revue\n  \
             line 1: max_files stands outside of any section; the nearest key is [size] max_files\n  \
             line 3: [size] maxfiles is unknown; the nearest key is [size] max_files\n  \
             line 4: [revue] is unknown; the nearest section is [review]"
    );
    assert!(host_error("[repositories.\"a/b\".llm]\nmodle = 'x'").contains("[llm] model"));
}

#[test]
fn a_wrong_value_is_shown_with_its_line() {
    for (text, expected) in [
        ("\n[size\n", "host.toml:2: no valid TOML"),
        ("```toml\n[size]\n```", "host.toml:1: no valid TOML: this line is a Markdown fence"),
        ("[size]\nmax_files =\u{a0}3", "host.toml:2: no valid TOML: this line has a no-break"),
        ("llm.model = “a”", "host.toml:1: no valid TOML: this line has typographic quotes"),
        ("size = 3", "host.toml:1: size must be a section"),
        (
            "[paths]\ndangerous = [\n'a',\n'*.{a,b}',\n]",
            "host.toml:2: [paths] dangerous: the pattern `*.{a,b}`",
        ),
        ("[llm]\ntimeout_seconds = 0", "host.toml:2: [llm] timeout_seconds: found integer `0`"),
        ("[llm]\ntoken_count_factor = nan", "host.toml:2: [llm] token_count_factor: expected a"),
        ("[llm]\nbase_url = 'localhost'", "host.toml:2: [llm] base_url: expected an address"),
        ("[engine]\nmode = 'llm'", "host.toml:2: this mode needs a model; set [llm] model"),
    ] {
        assert!(host_error(text).starts_with(expected), "{}", host_error(text));
    }
}

#[test]
fn a_key_pasted_in_place_of_its_name_is_not_repeated() {
    let error = host_error("[llm]\napi_key_env = 'sk-very-private'");
    assert!(error.contains("not its value") && !error.contains("very-private"), "{error}");
}

#[test]
fn a_config_above_one_mebibyte_is_refused() {
    assert!(host_error(&"#".repeat(crate::config::MAX_BYTES + 1)).contains("at most 1 MiB"));
}

#[test]
fn tables_add_up_and_the_more_specific_one_wins_wherever_it_stands() {
    let forge = |name| {
        format!("[[forges]]\nname = '{name}'\nkind = 'gitea'\nurl = 'https://{name}.test'\n")
    };
    let tables = "[repositories]
        'team/shop'.size.max_files = 1
        'Main:team/*'.size.max_files = 3
        'team/s*'.size.max_files = 2
        'team/*'.size = { max_files = 4, max_changed_lines = 9 }
        '*'.size.max_files = 5\n";
    let size = |forges: &str, name| {
        let host = HostConfig::parse("", &format!("{tables}{forges}")).unwrap();
        let size = host.for_repository(name).config().size.clone();
        (size.max_files, size.max_changed_lines)
    };
    let both = forge("main") + &forge("side");
    let names = ["main:Team/Shop", "main:team/site", "main:team/blog", "side:team/blog", "a/b", ""];
    let expected = [(1, 9), (2, 9), (3, 9), (4, 9), (5, 800), (30, 800)];
    assert_eq!(names.map(|name| size(&both, name)), expected);
    assert_eq!([size(&both, "team/blog"), size(&forge("main"), "team/blog")], [(4, 9), (3, 9)]);
    assert_eq!(size(&forge("main"), "https://github.com:team/blog"), (4, 9));
}

#[test]
fn a_table_may_build_on_a_wider_one_and_patterns_must_fit_where_they_meet() {
    let model = "repositories.'team/*'.llm.model = 'm'\nrepositories.'team/a'.engine.mode = 'llm'";
    assert!(model.parse::<HostConfig>().is_ok());
    let clash = "engine.mode = 'llm'\nllm.model = 'm'\nrepositories.'team/*'.budget.per_day_usd = 1
                 repositories.'*/shop'.llm.provider = 'openai'";
    assert!(host_error(clash).contains("a budget needs prices"));
    assert!(clash.replace("*/shop", "other/*").parse::<HostConfig>().is_ok());
}

#[test]
fn a_table_that_can_hold_for_no_repository_is_a_warning() {
    for (name, fault) in [("team", "owner/name"), ("mian:team/*", "[[forges]]")] {
        let host: HostConfig =
            format!("\nrepositories.'{name}'.size.max_files = 1").parse().unwrap();
        let warning = host.warnings[0].to_string();
        assert!(warning.starts_with("config:2:") && warning.contains(fault), "{warning}");
    }
}
