//! Internal: the built-in rewriting plugins.

mod const_fold;
mod simplify_cfg;

pub use const_fold::ConstFold;
pub use simplify_cfg::SimplifyCfg;
