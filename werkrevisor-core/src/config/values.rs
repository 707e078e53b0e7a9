//! Config values that are checked as they are read.

use std::fmt;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

/// Looks up an environment variable. It is passed in, so no library reads the process's own.
pub type Environment<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);

/// The name of an environment variable that holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct EnvName(String);

impl EnvName {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for EnvName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then_some(Self(name)).ok_or(
            "expected the name of an environment variable, like OPENROUTER_API_KEY, not its value",
        )
    }
}

/// The address of an API, without a slash at the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct BaseUrl(String);

impl BaseUrl {
    /// The address.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(url: String) -> Result<Self, Self::Error> {
        let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"));
        let host = rest.and_then(|rest| rest.split('/').next()).unwrap_or_default();
        if host.is_empty() || url.contains(char::is_whitespace) {
            Err("expected an address that begins with https:// or http://")
        } else if host.contains('@') || url.contains(['?', '#']) {
            Err("the address must hold no credentials or query; name a key with api_key_env")
        } else {
            Ok(Self(url.trim_end_matches('/').to_owned()))
        }
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Reads a number within bounds that are given in tenths, since a float cannot be a parameter.
pub(super) fn between<'de, D: Deserializer<'de>, const MIN_TENTHS: u16, const MAX_TENTHS: u16>(
    deserializer: D,
) -> Result<f64, D::Error> {
    let (min, max) = (f64::from(MIN_TENTHS) / 10.0, f64::from(MAX_TENTHS) / 10.0);
    let number = f64::deserialize(deserializer)?;
    if (min..=max).contains(&number) {
        Ok(number)
    } else {
        Err(D::Error::custom(format!("expected a number from {min} to {max}")))
    }
}

pub(super) fn positive(number: u32) -> NonZeroU32 {
    NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN)
}

/// An account's name on a forge. Letter case does not count.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Login(String);

impl Login {
    /// The name as it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Login {
    fn from(name: T) -> Self {
        Self(name.into())
    }
}

impl PartialEq for Login {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl Eq for Login {}

impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
