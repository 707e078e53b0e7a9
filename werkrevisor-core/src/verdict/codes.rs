//! The reason codes that the pipeline gives. Each rule brings its own.

use crate::Verdict::{Error, Green, Orange, Yellow};
use crate::{Reason, ReasonCode};

/// Every code of this module.
pub(crate) const ALL: &[ReasonCode] = &[
    INPUT_TOO_LARGE,
    REVIEW_ABANDONED,
    NOT_REVIEWED,
    MODEL_FAILED,
    MODEL_FINDING,
    MODEL_RISK_HIGH,
    MODEL_SECURITY_CONCERN,
    MODEL_RECOMMENDATION,
    CONTEXT_INCOMPLETE,
    SECOND_LOOK_FAILED,
    CONTEXT_REDUCED,
    EXCERPT_SELECTION_FAILED,
    BUDGET_EXHAUSTED,
    FINDING_NOT_JUDGED,
    PR_DOC_QUALITY,
    CHECK_CRITICAL,
    CHECK_WARNING,
    LIFTED,
];

/// The change is too large to load.
pub(crate) const INPUT_TOO_LARGE: ReasonCode =
    ReasonCode::new("input_too_large", Error, "The change is too large to load.").explained(
        "The diff is above 64 MiB or has more than 20,000 files, so nothing was reviewed.\n\
         Check that the base is the right one, or split the change.",
    );

/// The server could not finish a review.
pub const REVIEW_ABANDONED: ReasonCode =
    ReasonCode::new("review_abandoned", Error, "The server could not finish a review.").explained(
        "Each of its tries failed, for example because git could not fetch the change.\n\
         Not even the rules have decided, so no approval opens the gate.\n\
         The message names the cause. Fix it, then comment `/werkrevisor review` or push.",
    );

/// The gate has no review that counts, and this run made none.
pub const NOT_REVIEWED: ReasonCode =
    ReasonCode::new("not_reviewed", Yellow, "The pull request has no review that counts.")
        .explained(
            "A run with `--gate-only`, for an event or on a draft makes no review.\n\
         It then shows what the rules say, with this reason, so that nobody takes that for GREEN.\n\
         Run the gate without `--gate-only`, or comment `/werkrevisor review`.",
        );

/// The model gave no complete, valid answer.
pub const MODEL_FAILED: ReasonCode =
    ReasonCode::new("model_failed", Error, "The model gave no complete, valid answer.").explained(
        "The provider failed or timed out, the model refused, answered in prose or was cut off, \
         or the server dropped a part of the prompt.\n\
         None of these ever reads as \"no findings\".\n\
         The message names the cause. Fix it and run the review again.",
    );

/// The model reports a defect.
pub const MODEL_FINDING: ReasonCode =
    ReasonCode::new("model_finding", Orange, "The model reports a defect.").explained(
        "The colour depends on the finding, and is never RED.\n\
         A low finding is a hint, and an unknown severity counts as medium.\n\n\
         With a judge, a medium or high finding is a hint below `[review] finding_severity_min`.\n\
         Else it is ORANGE from `finding_real_min` on, and YELLOW below it.\n\n\
         Without a judge, one high finding or `[review] orange_min_medium` medium ones are ORANGE. \
         Fewer medium ones are YELLOW.\n\n\
         A finding whose path, lines or quote do not fit the code keeps its colour and is marked \
         as unplaced.",
    );

/// The model rates the change as risky.
pub const MODEL_RISK_HIGH: ReasonCode =
    ReasonCode::new("model_risk_high", Yellow, "The model rates the change as risky.").explained(
        "The model answered `risk_level: high`: a mistake here would do much harm, \
         whether or not it found one.\nHave a human read the change.",
    );

/// The model has a security concern.
pub const MODEL_SECURITY_CONCERN: ReasonCode =
    ReasonCode::new("model_security_concern", Yellow, "The model has a security concern.")
        .explained(
            "The model named a concern about security, or text in the change that tries to steer \
             the review.\nHave a human check it.",
        );

/// The model advises caution or changes.
pub(crate) const MODEL_RECOMMENDATION: ReasonCode =
    ReasonCode::new("model_recommendation", Green, "The model advises caution or changes.")
        .explained(
            "Models are cautious by habit, so a recommendation alone is a hint.\n\
             Only findings, a high risk and a security concern change the colour.",
        );

/// A part of the change was not reviewed.
pub const CONTEXT_INCOMPLETE: ReasonCode = ReasonCode::new(
    "context_incomplete",
    Yellow,
    "A part of the change was not reviewed.",
)
.explained(
    "The model did not see a part of the diff, a file could not be read, or not all earlier \
             commits could be searched for secrets.\n\
             An added line that was redacted for the model counts as not seen.\n\
             With `[llm] explore`, so does an answer that `max_turns` or another bound forced.\n\
             Only lock files, images, fonts and `[paths] generated` need no review.\n\
             Have a human read the named files, or raise `[llm] max_input_tokens` or `max_calls`.",
);

/// The second review of what would be GREEN gave no answer.
pub const SECOND_LOOK_FAILED: ReasonCode =
    ReasonCode::new("second_look_failed", Yellow, "The second look did not complete.").explained(
        "The first review found nothing, but the one that `[llm] second_look` asks for failed.\n\
         The message names the cause. Review again, or have a human look.",
    );

/// The model got less context than configured.
pub(crate) const CONTEXT_REDUCED: ReasonCode =
    ReasonCode::new("context_reduced", Green, "The model got less context than configured.")
        .explained(
            "The prompt was above `[llm] max_input_tokens`, or the provider found it too long.\n\
         It first loses the full files, then the excerpts, and is then split into several calls.\n\
         The model still saw every changed line, or there is a `context_incomplete` too.",
        );

/// The cheap model's selection was unusable.
pub(crate) const EXCERPT_SELECTION_FAILED: ReasonCode = ReasonCode::new(
    "excerpt_selection_failed",
    Green,
    "The cheap model's selection was unusable.",
)
.explained(
    "It failed, named something other than lines of the file, or more than `[excerpt] max_lines`.\n\
         The file got the fixed window instead.",
);

/// A budget did not admit a call.
pub const BUDGET_EXHAUSTED: ReasonCode =
    ReasonCode::new("budget_exhausted", Yellow, "A budget did not admit a call.").explained(
        "The call would have overdrawn a limit of `[budget]`, so a part of the review is missing.\n\
         Have a human review the change, or review it again when there is money.",
    );

/// The judge could not rate a finding.
pub(crate) const FINDING_NOT_JUDGED: ReasonCode =
    ReasonCode::new("finding_not_judged", Yellow, "The judge could not rate a finding.").explained(
        "The call failed, or a value was out of range.\n\
         That neither hides the finding nor blocks the change. Have a human check the finding.",
    );

/// The judge sees a flaw in a PR document.
pub(crate) const PR_DOC_QUALITY: ReasonCode =
    ReasonCode::new("pr_doc_quality", Green, "The judge sees a flaw in a PR document.").explained(
        "In combined mode the judge rates each changed PR document: does it state the problem, are \
         its scenarios clear, does it match the change?\n\
         The three `pr_doc_*_min` keys of `[classifier]` are the thresholds.",
    );

/// The model reads a defect from the reports of the checks.
pub(crate) const CHECK_CRITICAL: ReasonCode =
    ReasonCode::new("check_critical", Orange, "The model reads a defect from the checks' reports.")
        .explained(
            "The model gets the reports and what the rules found in them, and may add findings.\n\
             Its reading is not certain, so it is never RED, and it cannot lower a rule's finding.\n\
             Check the finding against its evidence.",
        );

/// A check showed something that is worth a glance.
pub const CHECK_WARNING: ReasonCode =
    ReasonCode::new("check_warning", Yellow, "A check showed something that is worth a glance.")
        .explained(
            "The finding names what it is:\n\n\
             - a flaky, a new failing or an unconfirmed failing test, fewer tests that ran, or none\n\
             - a base too broken to compare, a head without results, or a failed install\n\
             - more added lines without a test than `[checks] max_uncovered_lines`\n\
             - a command that reached a limit of `[sandbox]`\n\
             - a smoke request whose status changed, that failed once, or that base did not answer\n\
             - a new dependency that failed to install or was not installed\n\
             - an unfamiliar host or a write outside the workspace, unless base did the same\n\
             - a decoy or a sensitive path that was touched during a probe, which a model wrote\n\
             - a warning from the model's reading of the reports\n\n\
             Have a human look at the evidence.",
        );

/// An approver lifted a RED reason.
pub(crate) const LIFTED: ReasonCode = ReasonCode::new("lifted", Yellow, "An approver lifted a RED reason.").explained(
    "With the comment `/werkrevisor lift <reason>`, an approver takes responsibility for what a rule found.\n\
     The review is then completed, with the checks run anew, and decided again, and the change still needs an approval.\n\
     A lift carries over to a new head with the same patch and base branch, and covers no new RED.",
);

impl Reason {
    /// Whether a finding says all that it says.
    #[doc(hidden)]
    pub fn repeats_a_finding(&self) -> bool {
        self.is(&MODEL_FINDING) || (self.finding.is_some() && !self.is(&LIFTED) && !self.is_hint())
    }
}
