//! Snapshots of lowering, for the tests of a plugin.
