//! An incremental compiler for the Chiba language.
