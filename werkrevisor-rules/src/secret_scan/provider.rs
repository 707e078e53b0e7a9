//! Tokens that a provider gives a shape of their own.

use Alphabet::{Alphanumeric, Base32, Base64, Dotted, Hex, Path, Query, UrlSafe};

use super::randomness::{is_placeholder, wordiness};
use super::{Certainty, Found, ends_with_word, run_end};

/// With fewer characters after the prefix, a value is not even a part of a token worth hiding.
const MIN_BODY: usize = 16;
const UNBOUNDED: usize = usize::MAX;

const AWS_KEY: &str = "an AWS access key";
const ENCODED_KEY: &str = "a private key in Base64";
const GITHUB: &str = "a GitHub token";
const GITLAB: &str = "a GitLab token";
const JWT: &str = "a JSON Web Token";
const OPENAI: &str = "an OpenAI key";
const SHOPIFY: &str = "a Shopify token";
const SLACK: &str = "a Slack token";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alphabet {
    Hex,
    Base32,
    Alphanumeric,
    Base64,
    /// Letters, digits, `-` and `_`.
    UrlSafe,
    /// The same with dots.
    Dotted,
    /// The same with slashes.
    Path,
    /// Base64 as it stands in a URL.
    Query,
}

impl Alphabet {
    pub(crate) fn has(self, byte: u8) -> bool {
        let alphanumeric_or = |more: &[u8]| byte.is_ascii_alphanumeric() || more.contains(&byte);
        match self {
            Hex => matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
            Base32 => matches!(byte, b'A'..=b'Z' | b'2'..=b'7'),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            Base64 => alphanumeric_or(b"+/="),
            UrlSafe => alphanumeric_or(b"-_"),
            Dotted => alphanumeric_or(b"-_."),
            Query => alphanumeric_or(b"+/=%"),
            Path => alphanumeric_or(b"-_/"),
        }
    }
}

/// A prefix, and the alphabet and the length of the body after it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) name: &'static str,
    pub(crate) prefix: &'static str,
    pub(crate) alphabet: Alphabet,
    pub(crate) min: usize,
    pub(crate) max: usize,
    /// How many dots the body has at least.
    pub(crate) dots: usize,
    pub(crate) certainty: Certainty,
}

const fn shape(
    name: &'static str,
    prefix: &'static str,
    alphabet: Alphabet,
    min: usize,
    max: usize,
) -> Shape {
    Shape { name, prefix, alphabet, min, max, dots: 0, certainty: Certainty::Certain }
}

impl Shape {
    /// The prefix is too common, or such tokens are often short-lived, public or for tests.
    const fn likely(self) -> Self {
        Self { certainty: Certainty::Likely, ..self }
    }

    const fn dots(self, dots: usize) -> Self {
        Self { dots, ..self }
    }
}

pub(crate) const SHAPES: &[Shape] = &[
    shape(AWS_KEY, "AKIA", Base32, 16, 16),
    shape("a temporary AWS access key", "ASIA", Base32, 16, 16).likely(),
    shape("an Amazon Bedrock key", "ABSKQmVkcm9ja0FQSUtleS", Base64, 80, 300),
    shape(GITHUB, "ghp_", Alphanumeric, 36, 36),
    shape(GITHUB, "gho_", Alphanumeric, 36, 36),
    shape(GITHUB, "ghu_", Alphanumeric, 36, 36),
    shape(GITHUB, "ghr_", Alphanumeric, 36, 76),
    // The newer installation tokens hold an app id and a JSON Web Token.
    shape(GITHUB, "ghs_", Dotted, 36, UNBOUNDED),
    shape(GITHUB, "github_pat_", UrlSafe, 82, 82),
    shape(GITLAB, "glpat-", Dotted, 20, 320),
    shape(GITLAB, "gldt-", Dotted, 20, 320),
    shape(GITLAB, "glrt-", Dotted, 20, 320),
    shape(GITLAB, "glptt-", UrlSafe, 20, 40),
    shape(GITLAB, "gloas-", Hex, 64, 64),
    shape(SLACK, "xoxb-", UrlSafe, 36, 80),
    shape(SLACK, "xoxp-", UrlSafe, 40, 200),
    shape(SLACK, "xapp-1-", UrlSafe, 60, 120),
    shape("a Slack webhook", "hooks.slack.com/services/", Path, 43, 56),
    shape("a Discord webhook", "discord.com/api/webhooks/", Path, 78, 100),
    shape("a Stripe key", "sk_live_", Alphanumeric, 24, 247),
    shape("a Stripe key", "rk_live_", Alphanumeric, 24, 247),
    shape("a Stripe test key", "sk_test_", Alphanumeric, 24, 247).likely(),
    shape("a webhook signing secret", "whsec_", Base64, 32, 64).likely(),
    shape(OPENAI, "sk-proj-", UrlSafe, 48, 200),
    shape(OPENAI, "sk-svcacct-", UrlSafe, 48, 200),
    shape(OPENAI, "sk-admin-", UrlSafe, 48, 200),
    shape("an Anthropic key", "sk-ant-", UrlSafe, 90, 130),
    shape("an OpenRouter key", "sk-or-v1-", Hex, 64, 64),
    shape("a model provider's key", "sk-", Alphanumeric, 32, 64).likely(),
    shape("a Groq key", "gsk_", Alphanumeric, 52, 52),
    shape("an xAI key", "xai-", Alphanumeric, 80, 80),
    shape("a Perplexity key", "pplx-", Alphanumeric, 48, 48),
    shape("a Replicate token", "r8_", Alphanumeric, 37, 37),
    shape("a Hugging Face token", "hf_", Alphanumeric, 34, 34),
    // Apps for Firebase and Maps ship theirs to every user.
    shape("a Google API key", "AIza", UrlSafe, 35, 35).likely(),
    // So do desktop apps, and nothing tells theirs from that of a server.
    shape("a Google OAuth client secret", "GOCSPX-", UrlSafe, 28, 28).likely(),
    shape("a Google access token", "ya29.", Dotted, 60, UNBOUNDED).likely(),
    shape("an Azure storage key", "AccountKey=", Base64, 88, 88),
    shape("an npm token", "npm_", Alphanumeric, 36, 36),
    shape("a PyPI token", "pypi-AgEIcHlwaS5vcmc", UrlSafe, 70, UNBOUNDED),
    shape("a crates.io token", "cio", Alphanumeric, 32, 32).likely(),
    shape("a RubyGems key", "rubygems_", Hex, 48, 48),
    shape("a Docker Hub token", "dckr_pat_", UrlSafe, 27, 36),
    shape("a SendGrid key", "SG.", Dotted, 66, 66).dots(1),
    shape("a Brevo key", "xkeysib-", UrlSafe, 81, 81),
    shape(SHOPIFY, "shpat_", Hex, 32, 32),
    shape(SHOPIFY, "shpca_", Hex, 32, 32),
    shape(SHOPIFY, "shpss_", Hex, 32, 32),
    shape("a Square secret", "sq0csp-", UrlSafe, 43, 43),
    shape("a DigitalOcean token", "dop_v1_", Hex, 64, 64),
    shape("a DigitalOcean token", "doo_v1_", Hex, 64, 64),
    shape("a Databricks token", "dapi", Hex, 32, 32),
    shape("a Doppler token", "dp.pt.", Alphanumeric, 40, 44),
    shape("a Vault token", "hvs.", UrlSafe, 24, UNBOUNDED),
    shape("a Pulumi token", "pul-", Hex, 40, 40),
    shape("a Postman key", "PMAK-", UrlSafe, 59, 59),
    shape("a Linear key", "lin_api_", Alphanumeric, 40, 40),
    shape("a Notion token", "ntn_", Alphanumeric, 46, 46),
    shape("a Figma token", "figd_", UrlSafe, 40, 40),
    shape("an Atlassian token", "ATATT3", UrlSafe, 150, 250),
    shape("a Grafana token", "glsa_", UrlSafe, 41, 41),
    shape("a Sentry token", "sntryu_", Hex, 64, 64),
    shape("a SonarQube token", "squ_", Hex, 40, 40),
    shape("a Supabase token", "sbp_", Hex, 40, 40),
    shape("a PlanetScale token", "pscale_tkn_", UrlSafe, 32, 64),
    shape("a Tailscale key", "tskey-", UrlSafe, 40, 90),
    shape("an age secret key", "AGE-SECRET-KEY-1", Alphanumeric, 58, 58),
    shape("a signature that grants access to Azure", "sig=", Query, 43, 72).likely(),
    shape("a Telegram bot token", ":AA", UrlSafe, 32, 33).likely(),
    shape("a Mailgun key", "key-", Hex, 32, 32).likely(),
    shape("a Terraform Cloud token", "atlasv1.", UrlSafe, 60, 70).likely(),
    shape("a Heroku key", "HRKU-", UrlSafe, 36, 60).likely(),
    shape("a Netlify token", "nfp_", Alphanumeric, 36, 36).likely(),
    shape("a CircleCI token", "CCIPAT_", UrlSafe, 60, 66).likely(),
    shape("a Buildkite token", "bkua_", Hex, 40, 40).likely(),
    shape("a NuGet key", "oy2", Alphanumeric, 43, 43).likely(),
    shape("a New Relic key", "NRAK-", Alphanumeric, 27, 27).likely(),
    shape("a Supabase key", "sb_secret_", UrlSafe, 31, 31).likely(),
    shape("a LangSmith key", "lsv2_", UrlSafe, 46, 46).likely(),
    shape("a Pinecone key", "pcsk_", UrlSafe, 60, 80).likely(),
    shape("an NVIDIA key", "nvapi-", UrlSafe, 64, 64).likely(),
    shape("an Alibaba Cloud key", "LTAI", Alphanumeric, 20, 20).likely(),
    // Each is the start of a PEM header in Base64.
    // PRIVATE KEY
    shape(ENCODED_KEY, "LS0tLS1CRUdJTiBQUklWQVRFIEtF", Base64, 30, UNBOUNDED).likely(),
    // RSA PRIVATE
    shape(ENCODED_KEY, "LS0tLS1CRUdJTiBSU0EgUFJJVkFU", Base64, 30, UNBOUNDED).likely(),
    // EC PRIVATE
    shape(ENCODED_KEY, "LS0tLS1CRUdJTiBFQyBQUklWQVRF", Base64, 30, UNBOUNDED).likely(),
    // DSA PRIVATE
    shape(ENCODED_KEY, "LS0tLS1CRUdJTiBEU0EgUFJJVkFU", Base64, 30, UNBOUNDED).likely(),
    // OPENSSH PRIVATE
    shape(ENCODED_KEY, "LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZB", Base64, 30, UNBOUNDED).likely(),
    // PGP PRIVATE
    shape(ENCODED_KEY, "LS0tLS1CRUdJTiBQR1AgUFJJVkFU", Base64, 30, UNBOUNDED).likely(),
    // ENCRYPTED PRIVATE
    shape(ENCODED_KEY, "LS0tLS1CRUdJTiBFTkNSWVBURUQgUFJJVkFU", Base64, 30, UNBOUNDED).likely(),
    // The JSON of a Google service account.
    shape(ENCODED_KEY, "ewogICJ0eXBlIjogInNlcnZpY2VfYWNjb3Vu", Base64, 30, UNBOUNDED).likely(),
    shape(ENCODED_KEY, "eyJ0eXBlIjoic2VydmljZV9hY2NvdW50", Base64, 30, UNBOUNDED).likely(),
    shape(JWT, "eyJ", Dotted, 60, UNBOUNDED).dots(2).likely(),
];

/// For the first and the second byte of a prefix, the shapes that have it there, as bits.
static STARTS: [[u128; 256]; 2] = {
    let (mut table, mut index) = ([[0; 256]; 2], 0);
    while index < SHAPES.len() {
        let prefix = SHAPES[index].prefix.as_bytes();
        table[0][prefix[0] as usize] |= 1 << index;
        table[1][prefix[1] as usize] |= 1 << index;
        index += 1;
    }
    table
};

/// The index of the first shape whose prefix `text` begins with.
fn shape_at(text: &[u8]) -> Option<usize> {
    let &[first, second] = text.first_chunk()?;
    let mut candidates = STARTS[0][usize::from(first)] & STARTS[1][usize::from(second)];
    loop {
        let index = candidates.trailing_zeros() as usize;
        if text.starts_with(SHAPES.get(index)?.prefix.as_bytes()) {
            return Some(index);
        }
        candidates &= candidates - 1;
    }
}

pub(crate) struct Matcher {
    /// For each shape, how far it has read. A run of prefixes is read once, not once for each.
    read_to: [usize; SHAPES.len()],
}

impl Matcher {
    pub(crate) fn new() -> Self {
        Self { read_to: [0; SHAPES.len()] }
    }

    /// The token that starts `at`.
    pub(crate) fn find(&mut self, text: &[u8], at: usize) -> Option<Found> {
        // Telegram's prefix follows the number of the bot.
        let follows_number = text[at] == b':' && text[..at].last().is_some_and(u8::is_ascii_digit);
        if !follows_number && !starts_a_word(&text[..at]) {
            return None;
        }
        let index = shape_at(&text[at..])?;
        let (shape, read_to) = (&SHAPES[index], &mut self.read_to[index]);
        if at < *read_to {
            return None;
        }
        let start = at + shape.prefix.len();
        *read_to =
            run_end(text, start, |byte| shape.alphabet.has(byte) || byte.is_ascii_alphanumeric());
        let full_stops = text[start..*read_to].iter().rev().take_while(|&&byte| byte == b'.');
        let end = *read_to - full_stops.count();
        let certainty = judge(shape, &text[start..end])?;
        if is_in_digest(&text[..at]) {
            return None;
        }
        let is_public = shape.alphabet == Base32 && names_a_signer(&text[..at], &text[end..]);
        Some(Found::new(at..end, shape.name, if is_public { Certainty::Unsure } else { certainty }))
    }
}

/// Whether the key between these texts is that of a signed URL or form, which names it in public.
fn names_a_signer(before: &[u8], after: &[u8]) -> bool {
    let is_parameter = ["credential=", "accesskeyid=", "credential%3d", "accesskeyid%3d"]
        .iter()
        .any(|name| ends_with_word(before, name));
    let scope =
        ["/", "%2F", "%2f", "%252F"].iter().find_map(|it| after.strip_prefix(it.as_bytes()));
    let has_date = scope.is_some_and(|scope| run_end(scope, 0, |byte| byte.is_ascii_digit()) == 8);
    has_date || is_parameter && matches!(after, [b'/' | b'%' | b'&', ..] | [b'\\', b'u', ..])
}

/// Whether `before` ends inside the hash of a package, where chance can spell a prefix.
fn is_in_digest(before: &[u8]) -> bool {
    let length = before.iter().rev().take(88).take_while(|&&byte| Base64.has(byte)).count();
    let lead = &before[..before.len() - length];
    ["sha512-", "sha384-", "sha256-", "sha1-", "h1:"].iter().any(|name| ends_with_word(lead, name))
}

/// Whether a new word can start after `before`, which may end in an escape such as `\n` or `%3D`.
fn starts_a_word(before: &[u8]) -> bool {
    const MAX_COLOUR_CODE: usize = 40;
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'7', _] | [] => true,
        [code @ .., b'm'] => {
            // A terminal's colour code, such as `ESC[1;31m`.
            let mut code = code.iter().rev().take(MAX_COLOUR_CODE);
            code.find(|byte| !byte.is_ascii_digit() && **byte != b';') == Some(&b'[')
        }
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

fn judge(shape: &Shape, body: &[u8]) -> Option<Certainty> {
    // A short body reads like words by chance too often.
    let max_wordiness = if body.len() < 20 {
        90
    } else if body.len() < 30 {
        70
    } else {
        62
    };
    if body.len() < MIN_BODY
        || !body.iter().any(u8::is_ascii_alphabetic)
        || wordiness(body) > max_wordiness
        || is_placeholder(body)
    {
        return None;
    }
    let fits = (shape.min..=shape.max).contains(&body.len())
        && body.iter().all(|&byte| shape.alphabet.has(byte))
        && body.iter().filter(|&&byte| byte == b'.').count() >= shape.dots;
    if fits {
        return Some(shape.certainty);
    }
    // It may be a token that was cut off, or one of a newer format. Encoded JSON alone is neither.
    let is_suspect = wordiness(body) < 45 && (shape.name != JWT || body.contains(&b'.'));
    is_suspect.then_some(Certainty::Unsure)
}
