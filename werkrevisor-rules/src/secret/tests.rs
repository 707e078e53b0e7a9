use std::borrow::Cow;

use werkrevisor_core::Redactor;
use werkrevisor_core::testing::ChangeBuilder;

use super::samples::{alphanumeric, armored, github_token, key_lines, random, token};
use super::*;
use crate::SecretRedactor;
use crate::secret_scan::provider::{Alphabet, SHAPES};
use crate::test_support::{brief, reasons, screen};

const RSA: &str = "RSA PRIVATE KEY";

fn found(change: ChangeBuilder) -> String {
    brief(Secrets, "", change).join(", ")
}

fn adding(path: &str, text: &str) -> ChangeBuilder {
    ChangeBuilder::new().added(path, text)
}

/// The colour for `text` in production code, or nothing.
fn colour(text: &str) -> String {
    found(adding("app.py", text)).split(' ').next().unwrap().to_owned()
}

fn redact(text: &str) -> Cow<'_, str> {
    SecretRedactor.redact(text)
}

#[test]
fn each_shape_is_reported_by_name_and_redacted() {
    let certain = SHAPES.iter().filter(|shape| shape.certainty == Certainty::Certain);
    assert!(certain.map(|shape| shape.name).collect::<HashSet<_>>().len() >= 30);
    for shape in SHAPES {
        let text = format!("connect(\"{}\")\n", token(shape, 1));
        let reasons = reasons(Secrets, "", adding("app.py", &text));
        let [reason] = &reasons[..] else { panic!("{shape:?}: {reasons:?}") };
        assert_eq!(reason.verdict == Red, shape.certainty == Certainty::Certain, "{shape:?}");
        assert!(reason.message.contains(shape.name), "{reason:?}");
        assert_eq!(redact(&text), "connect(\"[REDACTED]\")\n");
    }
}

#[test]
fn a_lookalike_of_each_shape_is_nothing() {
    for shape in SHAPES {
        let (token, prefix) = (token(shape, 1), shape.prefix);
        let filled = |text: &str| format!("{prefix}{}", &text.repeat(shape.min)[..shape.min]);
        for lookalike in [
            token[..token.len() - 1].to_owned(),
            format!("{}EXAMPLE", &token[..token.len() - 7]),
            format!("word{token}"),
            filled("X"),
            filled("0123456789abcdef"),
            filled("a1b2c3d4e5f6"),
            filled("theNameOfAnotherLongFunction"),
        ] {
            // A prefix that is an assignment leaves a random value for a secret name.
            let colour = colour(&lookalike);
            assert!(
                colour.is_empty() || prefix.ends_with('=') && colour == "YELLOW",
                "{lookalike}"
            );
        }
    }
}

#[test]
fn chance_hardly_ever_makes_a_token_look_made_up() {
    let shapes = SHAPES.iter().cycle().take(SHAPES.len() * 100);
    let missed = shapes.zip(0..).filter(|&(shape, seed)| {
        secrets(&token(shape, seed)).iter().all(|found| found.certainty < shape.certainty)
    });
    assert!(missed.count() * 1000 <= SHAPES.len() * 100);
}

#[test]
fn a_token_is_found_in_any_surroundings() {
    let token = github_token();
    let app = format!("ghs_4711_eyJ{0}.eyJ{0}.{0}", alphanumeric(200));
    assert_eq!(redact(&format!("{app}.")), "[REDACTED].");
    for text in [
        app,
        format!("TOKEN={token}"),
        format!("https://bot:{token}@host.org/a"),
        format!("\"first\\n{token}\""),
        format!("?auth%3D{token}&ä"),
        format!("wait(nanoseconds, '{token}')"),
    ] {
        assert_eq!(found(adding("app.py", &text)), "RED secret app.py:1", "{text}");
    }
    assert_eq!(found(adding("package-lock.json", &token)), "RED secret package-lock.json:1");
    let signer = format!("?X-Amz-Credential={}%2F2024", super::samples::token(&SHAPES[0], 1));
    assert_eq!(colour(&signer), "");
}

#[test]
fn a_private_key_is_red_in_every_form_and_leaves_no_line() {
    let lines = key_lines(1);
    let putty = format!("Private-Lines: 13\n{}\nPrivate-MAC: 00\n", lines.join("\n"));
    let pgp = armored("PGP PRIVATE KEY BLOCK", &lines, "\n").replacen('\n', "\nVersion: 2\n\n", 1);
    let forms =
        ["\n", "\r\n", "\\n", " ", "\\n\" +\n    \"", "\n# "].map(|it| armored(RSA, &lines, it));
    for text in forms.into_iter().chain([putty, pgp, armored("OPENSSH PRIVATE KEY", &lines, "\n")])
    {
        assert_eq!(colour(&text), "RED", "{text}");
        let redacted = redact(&text);
        assert!(lines.iter().all(|line| !redacted.contains(&line[1..9])), "{redacted}");
        assert_eq!(redacted.lines().count(), text.lines().count());
    }
    assert_eq!(colour(&armored("ENCRYPTED PRIVATE KEY", &lines, "\n")), "YELLOW");
}

#[test]
fn a_header_a_shortened_key_and_a_certificate_are_nothing() {
    let lines = key_lines(1);
    let certificate = armored("CERTIFICATE", &lines, "\n");
    for text in [
        armored(RSA, &[], "\n"),
        armored(RSA, &[lines[0].clone(), "...".into()], "\n"),
        armored(RSA, &vec!["x".repeat(64); 20], "\n"),
        armored(RSA, &[], "\n") + &certificate,
        certificate,
    ] {
        assert_eq!(colour(&text), "", "{text}");
    }
}

#[test]
fn a_new_body_under_an_old_header_is_red() {
    let [old, new] = [1, 2].map(|seed| armored(RSA, &key_lines(seed), "\n"));
    assert_eq!(found(ChangeBuilder::new().modified("key", &old, &new)), "RED secret key:2");
}

#[test]
fn a_random_value_for_a_secret_name_is_yellow() {
    for value in [alphanumeric(24), random(Alphabet::Hex, 32, 1)] {
        for form in [
            "DB_PASSWORD=@",
            "  client-secret: @",
            "{\"apiKey\": \"@\"}",
            "const TOKEN: &str = \"@\";",
            "token := `@`",
            "config['SECRET_KEY'] = b'@'",
            ":password => '@'",
            "<password>@</password>",
            "setPassword(\"@\")",
            "put('password', '@')",
            "Authorization: Bearer @",
        ] {
            let text = form.replace('@', &value);
            assert_eq!(found(adding("app.py", &text)), "YELLOW possible_secret app.py:1", "{text}");
            assert_eq!(redact(&text), form.replace('@', "[REDACTED]"));
        }
        assert_eq!(colour(&format!("postgres://app:{value}@db/app")), "YELLOW");
    }
}

#[test]
fn references_names_and_hashes_are_left_alone() {
    let value = alphanumeric(40);
    for text in [
        "password = \"${DB_PASSWORD_2}\"".to_owned(),
        "token: ${{ secrets.TOKEN }}".to_owned(),
        "token = settings.oauth2.v4Token".to_owned(),
        "api_key = 'your-api-key-0815-here'".to_owned(),
        "secret = base64EncodedClientSecret".to_owned(),
        "postgres://user:password@localhost:5432/db".to_owned(),
        "http://host:8080/a@b".to_owned(),
        format!("password_hash = '{value}'"),
        "https://user1:password1@host1.com".to_owned(),
        format!("password: 'SCRAM-SHA-256$4096:{value}${value}'"),
        format!("describe('a valid token', '{value}')"),
        format!("cache_key = '{value}'"),
        format!("nextPageToken: '{value}'"),
        format!("\"integrity\": \"sha512-{}==\"", random(Alphabet::Base64, 86, 1)),
        format!("checksum = \"{}\"", random(Alphabet::Hex, 64, 1)),
    ] {
        assert_eq!(colour(&text), "", "{text}");
        assert!(matches!(redact(&text), Cow::Borrowed(_)), "{text}");
    }
}

#[test]
fn a_weak_password_and_a_part_of_a_token_are_only_redacted() {
    for text in ["password = 'hunter2'", "amqp://guest:guest@broker", &github_token()[..30]] {
        assert_eq!(colour(text), "");
        assert!(redact(text).contains("[REDACTED]"), "{text}");
    }
}

#[test]
fn the_token_of_a_status_badge_is_only_redacted() {
    let value = alphanumeric(32);
    let badge = format!("![Coverage](https://example.org/a/badge.svg?token={value})\n");
    assert_eq!(colour(&badge), "");
    assert!(!redact(&badge).contains(&value));
    assert_eq!(colour(&format!("[badge](https://example.org/a?token={value})\n")), "YELLOW");
    assert_eq!(colour(&format!("get('https://example.org/badges?token={value}')\n")), "YELLOW");
}

#[test]
fn a_fixture_a_mark_or_a_move_makes_it_yellow() {
    let (token, key) = (github_token(), armored(RSA, &key_lines(1), "\n"));
    for change in [
        adding("tests/a.py", &token),
        adding("examples/tls/server.key", &key),
        adding("a.py", &format!("{token} # gitleaks:allow")),
        adding("a.py", &format!("{token} # pragma: allowlist secret")),
        adding("a.py", &format!("# werkrevisor:allow\n{key}")),
        adding("a.py", &format!("    {token}")).deleted("b.py", &token),
        ChangeBuilder::new().modified("a.py", &key, &key.replace('\n', "\n  ")),
    ] {
        let found = found(change);
        assert!(found.starts_with("YELLOW possible_secret") && !found.contains(','), "{found}");
    }
    let next_line = format!("{token} # nosec\n{token}\n");
    assert_eq!(found(adding("a.py", &next_line)), "RED secret a.py:2");
    assert!(found(adding("src/main/java/com/example/A.java", &token)).starts_with("RED"));
}

#[test]
fn a_secret_on_a_removed_or_unchanged_line_is_only_noted() {
    let token = github_token();
    let holds_secret = |old: &str, new: &str| {
        let change = ChangeBuilder::new().modified("a.py", old, new);
        assert_eq!(found(change.clone()), "");
        screen(Secrets, "", change).request().holds_secret
    };
    assert!(holds_secret(&token, "x"));
    assert!(holds_secret(&format!("{token}\na\n"), &format!("{token}\nb\n")));
    assert!(!holds_secret("a", "b"));
}

#[test]
fn a_secret_that_came_and_went_names_the_commit_that_added_it() {
    let token = github_token();
    let first = || adding("a.py", &token);
    let change = adding("a.py", "x")
        .earlier_commit("aaaa", first())
        .earlier_commit("bbbb", adding("b.py", &token).deleted("a.py", &token));
    let [reason] = &reasons(Secrets, "", change)[..] else { panic!() };
    assert!(reason.is(&POSSIBLE) && reason.message.starts_with("commit aaaa added a GitHub token"));
    assert_eq!(found(first().earlier_commit("aaaa", first())), "RED secret a.py:1");
    let cut_short = adding("a.py", "x").history_gap(HistoryGap::TooLarge);
    assert_eq!(found(cut_short), "YELLOW context_incomplete");
}

#[test]
fn any_excerpt_of_a_key_is_redacted_behind_its_margin() {
    let key = armored(RSA, &key_lines(1), "\n");
    let numbered = |(line, number)| format!("{number:>3} {number:>3} +{line}\n");
    let lines: Vec<String> = key.lines().zip(98..).map(numbered).collect();
    for first in 0..lines.len() {
        for last in first..lines.len() {
            // On its own, the short last line cannot be told from other text.
            if (first, last) == (13, 13) {
                continue;
            }
            let excerpt = lines[first..=last].concat();
            let redacted = redact(&excerpt);
            for (line, shown) in excerpt.lines().zip(redacted.lines()) {
                let expected = format!("{}[REDACTED]", &line[..9]);
                assert_eq!(shown, if line.contains("-----") { line } else { &expected });
            }
        }
    }
}

#[test]
fn redacting_keeps_line_breaks_and_is_idempotent_on_any_text() {
    let key = armored(RSA, &key_lines(1), "\n");
    let (token, value) = (github_token(), alphanumeric(20));
    let mut parts =
        vec![&*token, &value, "\n", "\\n", "\\", " ", "\"", "=", ":", "://", "@", "ä", "+"];
    parts.extend(["password", "Bearer ", "ghs_", "eyJ", ".", "[REDACTED]", "Private-Lines:"]);
    parts.extend(key.lines().step_by(7).chain(key.lines().nth(13)));
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let text: String = (0..rng.usize(..16)).map(|_| parts[rng.usize(..parts.len())]).collect();
        let once = redact(&text);
        assert_eq!(once.matches('\n').count(), text.matches('\n').count());
        assert!(matches!(redact(&once), Cow::Borrowed(_)), "{text}");
    }
}

#[test]
fn a_token_is_found_after_a_long_line_of_keywords() {
    for keyword in ["sk-proj-", "token=", "://a:", "eyJ.", "PRIVATE KEY-----"] {
        let text = format!("{} {}", keyword.repeat(50_000), github_token());
        assert_eq!(colour(&text), "RED", "{keyword}");
    }
}

#[test]
fn a_random_value_is_found_in_rarer_forms() {
    let value = alphanumeric(32);
    let (a, b, c) = (&value[..9], &value[9..20], &value[20..]);
    let plain = [
        "API_KEY = (\n    \"@\"\n)",
        "- name: DB_PASSWORD\n  value: @\n",
        "- name: \"API_TOKEN\"\r\n  value: '@'\r\n",
        "ENV API_TOKEN @",
        "Authorization: Basic @",
        "STRIPE_KEY=@",
        "client_token = \"@\"",
    ];
    let signed = [
        ("SECRET_KEY = '@'", format!("{a}({b})#{c}")),
        ("SECRET_KEY = '@'", format!("({a}${b})!{c}${a}")),
        ("DB_PASSWORD=@", format!("{a}.{b}{c}")),
    ];
    for (form, value) in plain.map(|form| (form, value.clone())).into_iter().chain(signed) {
        let text = form.replace('@', &value);
        assert_eq!(colour(&text), "YELLOW", "{text}");
        assert_eq!(redact(&text), form.replace('@', "[REDACTED]"));
    }
    for text in [
        format!("- name: DB_PASSWORD\n- name: BUILD\n  value: {value}"),
        format!("PUBLIC_KEY={value}\nCACHE_KEY={value}\na basic {value}"),
        format!("password = '{a}${{{b}}}{c}'\ntoken = '<{value}>'"),
        "STORAGE_KEY = 'settings-of-the-app-v2'\nTOKEN=settings.oauth2AccessToken".to_owned(),
        "password = '^(?=.*[0-9])(?=.*[a-z])[^ ]{8,64}$'".to_owned(),
        "ClientToken: '550e8400-e29b-41d4-a716-4466f5c4a0d7'".to_owned(),
    ] {
        assert_eq!(colour(&text), "", "{text}");
    }
}

#[test]
fn a_changed_value_below_its_name_is_found_and_redacted() {
    let value = alphanumeric(32);
    let [old, new] = ["none", &value].map(|it| format!("- name: DB_PASSWORD\n  value: {it}\n"));
    let change = ChangeBuilder::new().modified("a.yml", &old, &new);
    assert_eq!(found(change), "YELLOW possible_secret a.yml:2");
    let excerpt = format!("1 1  - name: DB_PASSWORD\n2   -  value: none\n  2 +  value: {value}\n");
    assert_eq!(redact(&excerpt), excerpt.replace(&value, "[REDACTED]"));
}

#[test]
fn a_token_is_found_after_a_colour_code() {
    for code in ["\x1b[1m", "\\033[38;5;9m", "\x1b[m"] {
        assert_eq!(colour(&format!("{code}{}", github_token())), "RED");
    }
    assert_eq!(colour(&format!("item{}", github_token())), "");
}

#[test]
fn a_token_in_a_rust_test_module_is_yellow() {
    let line = format!("const A: &str = \"{}\";\n", github_token());
    let module =
        |body: &str| format!("#[cfg(test)]\nmod tests {{\n{}{body}}}\n", "a!();\n".repeat(9));
    let edit = |new: &str| found(ChangeBuilder::new().modified("src/a.rs", &module(""), new));
    assert_eq!(found(adding("src/a.rs", &module(&line))), "YELLOW possible_secret src/a.rs:12");
    assert_eq!(edit(&module(&line)), "YELLOW possible_secret src/a.rs:12");
    assert_eq!(edit(&(module("") + &line)), "RED secret src/a.rs:13");
    assert_eq!(edit(&format!("#[cfg(test)]\nmod tests;\n{line}")), "RED secret src/a.rs:3");
}

#[test]
fn a_secret_is_found_as_a_default_in_xml_as_an_argument_and_in_a_web_key() {
    let secret = alphanumeric(32);
    for text in [
        "pw = os.getenv('DB_PASSWORD', default='@')",
        "password = os.environ.get(\"DB_LOGIN\", \"@\")",
        "pw = os.environ.get('DB_PASSWORD') or '@'",
        "const key = process.env.JWT_SECRET ?? \"@\";",
        "let t = env::var(\"API_TOKEN\").unwrap_or_else(|_| \"@\".into());",
        "password: ${DB_LOGIN:-@}",
        "spring.datasource.password=${db.login:@}",
        "<add key=\"ApiSecret\" value=\"@\"/>",
        "<entry key=\"password\">@</entry>",
        "<name>db.password</name>\n  <value>@</value>",
        "curl -s \\\n  -u bot:@ https://a.org",
        "curl --user \"bot:@\" https://a.org",
        "mysql -h db -p@ shop",
        "docker login -u bot -p @",
        "deploy --api-key @",
        "keytool -storepass @",
        "key = environ.get(\n    \"API_KEY\",\n    \"@\",\n)",
        "key = process.env.API_KEY ||\n  `@`",
        "ENV.fetch('API_KEY') { '@' }",
        "<password><![CDATA[@]]></password>",
        "{\"d\": \"@\",\n \"kty\": \"EC\"}",
        "{ kty: 'oct', k: '@' }",
    ] {
        let real = text.replace('@', &secret);
        assert_eq!(colour(&real), "YELLOW", "{text}");
        assert_eq!(redact(&real), text.replace('@', "[REDACTED]"));
        for harmless in ["changeme", "$LOGIN"] {
            assert_eq!(colour(&text.replace('@', harmless)), "", "{text}");
        }
    }
    for text in [
        "{\"kty\":\"EC\",\"x\":\"@\"}",
        "mkdir -p @",
        "url = env.TOKEN_URL || '@'",
        "sha512-ab/cio@+",
    ] {
        assert_eq!(colour(&text.replace('@', &secret)), "", "{text}");
    }
}

#[test]
fn the_key_of_a_signed_link_is_public_however_it_is_encoded() {
    let key = token(&SHAPES[0], 1);
    for text in [
        "X-Amz-Credential%3D@%252F20240105",
        "AWSAccessKeyId%3D@%26Expires",
        "\"x-amz-credential\": \"@/20240105/eu\"",
    ] {
        assert_eq!(colour(&text.replace('@', &key)), "", "{text}");
    }
    assert_eq!(colour(&format!("X-Amz-Credential is {key}")), "RED");
}
