//! What werkrevisor's own crates share. It is no API: any release may change or drop any of it.
//!
//! Those crates depend on exactly the same version of this one.

mod diagnosis;

pub use diagnosis::{Diagnosis, Health};

pub use crate::config::paths::Glob;

/// The codes of the reasons that the pipeline itself gives.
pub mod codes {
    pub use crate::verdict::codes::*;
}

/// The port of package indexes.
pub mod releases {
    pub use crate::rules::releases::*;
}

/// Escaping, comparing and shortening text.
pub mod text {
    pub use crate::text::*;
}

/// The public module, with the host-only sections and the means to inspect a config.
pub mod config {
    pub use crate::config::internal::*;
    pub use crate::config::*;
}

/// The public module, with the parts that its reports are made of.
pub mod render {
    pub use crate::render::internal::*;
    pub use crate::render::*;

    pub mod outline {
        pub use crate::render::outline::*;
    }
}
