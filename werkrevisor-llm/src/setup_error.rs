//! Why a config gives no client.

/// A config from which no client can be built. Nothing has been sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The variable that should hold a key is unset or empty.
    #[error(
        "the variable {variable} is not set; put the key for [{section}] there, or name another variable with api_key_env"
    )]
    #[non_exhaustive]
    MissingKey {
        /// The section of the config.
        section: &'static str,
        /// The name of the variable.
        variable: String,
    },
    /// The variable holds something that cannot be sent as a key.
    #[error(
        "the variable {variable} holds a space or a character that no key has; set it to the key alone"
    )]
    #[non_exhaustive]
    MalformedKey {
        /// The name of the variable.
        variable: String,
    },
    /// A key of the config is missing or has a value that cannot be used.
    #[error("[{section}] {key} is missing or cannot be used; set it in the host config")]
    #[non_exhaustive]
    Setting {
        /// The section of the config.
        section: &'static str,
        /// The key.
        key: &'static str,
    },
}
