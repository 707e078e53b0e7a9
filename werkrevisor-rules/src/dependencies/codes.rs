use werkrevisor_core::ReasonCode;
use werkrevisor_core::Verdict::{Orange, Yellow};

pub(super) const CHANGE: ReasonCode =
    ReasonCode::new("dependency_change", Yellow, "An edit of a manifest, a lock file or an action is not allowed.").explained(
        "Only the edits that `[dependencies] allow` names pass, and only in a file that can be read whole.\n\
         A new or removed package, a major version, another source and an unknown key always need a human.\n\
         So does a release that is withdrawn, or has a new advisory, install script or dependency.\n\
         Scripts and test settings do even where `auto_approvable` names the file's kind.",
    );

pub(super) const TOO_YOUNG: ReasonCode =
    ReasonCode::new("dependency_too_young", Yellow, "A release is younger than `min_age_days`.").explained(
        "Most poisoned releases are found within days. The message has the date, and the gate looks again then.",
    );

pub(super) const UNVERIFIED: ReasonCode =
    ReasonCode::new("dependency_unverified", Yellow, "An update is allowed, but was not looked up.").explained(
        "The host has not set `[dependencies] lookups`, or a look-up failed. The gate tries a failed one again.",
    );

pub(super) const SUSPECT: ReasonCode =
    ReasonCode::new("dependency_suspect", Orange, "A release is reported as malware, or its checksum is not the index's.").explained(
        "Do not install it before you have read the advisory, or found out where the checksum came from.\n\
         It is not RED, because such reports have been wrong.",
    );
