//! Drives a session in process: which steps run after an edit, and what plugins may do.
