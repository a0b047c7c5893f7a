//! Internal: the built-in rewriting plugins.
