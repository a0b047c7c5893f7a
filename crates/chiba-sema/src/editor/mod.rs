//! An editor's questions about a checked program. The answers are plain data.
//!
//! They read with `Reader::untracked` and are not memoized, so they add nothing to a build.
