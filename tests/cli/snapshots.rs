//! `chiba snapshot`.
