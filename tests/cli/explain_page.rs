//! The page of `chiba explain --html`.
