//! What werkrevisor's own crates share. It is no API: any release may change or drop any of it.
//!
//! Those crates depend on exactly the same version of this one.

pub use crate::cache::{Cache, CacheKey};
pub use crate::checkup::*;
pub use crate::paths::Glob;
pub use crate::record::UsageRecord;
pub use crate::sheet::ListError;

/// Opens private modules of the crate's root here, under their own names.
macro_rules! share {
    ($($module:ident),*) => {$(
        pub mod $module {
            pub use crate::$module::*;
        }
    )*};
}

share!(calibration, codes, dry_run, evaluation, forge, gate, text);

/// The public module, with the host-only sections and the means to inspect a config.
pub mod config {
    pub use crate::config::internal::*;
    pub use crate::config::*;
}

/// The public module, with the pages of the other commands and the parts of a report.
pub mod render {
    pub use crate::render::internal::*;
    pub use crate::render::*;

    pub mod outline {
        pub use crate::render::outline::*;
    }
}
