//! The pipeline through a resident session: which steps run, what plugins can do, and that no result is stale.

mod cancellation;
mod chains;
mod continuations;
mod domain_rules;
mod edits_first;
mod failures;
mod gpu_steps;
mod harness;
mod host_code;
mod kernels;
mod link_steps;
mod matrix;
mod objects;
mod operators;
mod outcomes;
mod packages;
mod random;
mod recycling;
mod release;
mod remarks;
mod requests;
mod restarts;
mod scopes;
mod snapshot_helper;
mod snapshots;
mod steps;
