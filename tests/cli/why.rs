//! `chiba watch --why`.
