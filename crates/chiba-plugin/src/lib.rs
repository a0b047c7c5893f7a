//! The interface for Chiba compiler plugins.
