//! The pipeline through a resident session: which steps run, what plugins can do, and that no result is stale.

mod chains;
mod domain_rules;
mod failures;
mod harness;
mod outcomes;
mod random;
mod recycling;
mod requests;
mod snapshots;
mod steps;
