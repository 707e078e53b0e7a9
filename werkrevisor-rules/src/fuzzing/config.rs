//! The bytes of a config file, as the host's and as a repository's.

use std::path::Path;

use werkrevisor_core::internal::config::HostConfig;
use werkrevisor_core::internal::text;
use werkrevisor_core::testing::ChangeBuilder;

const CODE: &str = "db.execute(f\"{query}\")\n";
const HOST: &str =
    "paths.dangerous = ['src/']\n[[rules]]\nname = 'a'\nadded = 'execute'\nmessage = 'm'\n";

/// Panics if `input` breaks an invariant.
pub fn check(input: &[u8]) {
    let change = ChangeBuilder::new().added("src/a.py", CODE).added("Dockerfile", CODE);
    match HostConfig::from_file(Path::new("config.toml"), input, None) {
        Ok(host) => {
            let reviewer = crate::reviewer(host.for_repository("main:team/shop"));
            assert_eq!(change.clone().screen(&reviewer).into_review().files.len(), 2);
        }
        Err(error) => {
            assert!(!error.to_string().contains(|c| c != '\n' && text::is_unprintable(c)))
        }
    }
    // No repository can take back what the host asks for.
    let strict = crate::reviewer(HOST.parse().unwrap_or_default());
    let review =
        change.unchanged(".werkrevisor.toml", &text::decode(input)).screen(&strict).into_review();
    for code in ["custom_rule", "dangerous_path"] {
        assert!(review.reasons.iter().any(|it| it.code == code), "{code}");
    }
}

/// The inputs to start from.
pub fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        HOST,
        "[repositories.'main:team/*'.size]\nmax_files = 1\nexclude = ['!*.py', 'a/**/[a-c]?']\n",
        "[paths]\ndangerous = ['!src/']\n[dependencies]\nallow = ['updates']\nmin_age_days = 3\n",
        "[[rules]]\nname = 'b'\npaths = ['src/**']\nremoved = '(a|b)+\\d'\nverdict = 'RED'\nmessage = 'm'\n",
        "[[forges]]\nname = 'main'\nkind = 'gitea'\nurl = 'https://a.example'\n[[notify]]\nurl_env = 'A'\n",
        "[gate]\nauthors = ['a']\nreviewers = [{ paths = ['db'], users = ['b'] }]\n[budget]\nper_day_usd = 1.5\n",
    ];
    let marked = |seed: &str| format!("\u{feff}{}", seed.replace('\n', "\r\n"));
    let wide = marked(HOST).encode_utf16().flat_map(u16::to_le_bytes).collect();
    seeds.into_iter().map(Vec::from).chain([marked(HOST).into(), wide]).collect()
}

#[test]
fn the_seeds_pass() {
    seeds().iter().for_each(|seed| check(seed));
}
