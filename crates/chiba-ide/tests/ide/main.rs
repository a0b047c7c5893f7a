//! The editor features, on small programs in a session.

mod fixture;
mod sweep;
