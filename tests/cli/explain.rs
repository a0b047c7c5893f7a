//! `chiba explain` as text.
