//! The answers of the running application.

use serde::{Deserialize, Serialize};

/// What the application answered on base and on head.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Smoke {
    /// One entry for each of `[checks] smoke.requests`.
    pub exchanges: Vec<Exchange>,
}

/// One request and its replies. A boot that reached a limit other than time adds no reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exchange {
    /// The method and the path.
    pub request: String,
    /// The reply of base.
    pub base: Option<Reply>,
    /// The reply of each boot of head, of at most [`Exchange::HEAD_BOOTS`].
    pub head: Vec<Reply>,
}

impl Exchange {
    /// How many boots of head must fail a request for it to be broken.
    pub const HEAD_BOOTS: usize = 2;

    /// A request with these replies.
    pub fn new(request: impl Into<String>, base: Option<Reply>, head: Vec<Reply>) -> Self {
        Self { request: request.into(), base, head }
    }

    /// Whether base answered well and head has only failed so far.
    pub fn is_suspect(&self) -> bool {
        self.base.as_ref().is_some_and(Reply::is_well)
            && !self.head.is_empty()
            && !self.head.iter().any(Reply::is_well)
    }

    /// Whether every boot confirmed the suspicion.
    pub fn is_broken(&self) -> bool {
        self.is_suspect() && self.head.len() >= Self::HEAD_BOOTS
    }
}

/// What came back for a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reply {
    /// An HTTP answer.
    #[non_exhaustive]
    Answered {
        /// Its status.
        status: u16,
        /// The start of its body.
        body: String,
    },
    /// The port was open, but no HTTP answer came.
    Unanswered,
    /// The application never listened on its port.
    NeverListened,
}

impl Reply {
    /// An HTTP answer with `status` and the start of its body.
    pub fn answered(status: u16, body: impl Into<String>) -> Self {
        Self::Answered { status, body: body.into() }
    }

    /// Whether it is an answer, and no error.
    pub fn is_well(&self) -> bool {
        matches!(self, Self::Answered { status: ..400, .. })
    }
}
