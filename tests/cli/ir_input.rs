//! IR text as the input of `emit` and of a plugin.
