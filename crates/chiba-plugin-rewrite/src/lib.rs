//! Internal: the built-in rewriting plugins.

mod const_fold;
mod domain_rewrite;
mod simplify_cfg;

pub use const_fold::ConstFold;
pub use domain_rewrite::DomainRewrite;
pub use simplify_cfg::SimplifyCfg;
