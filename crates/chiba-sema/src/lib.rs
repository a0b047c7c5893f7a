//! Internal: the queries from Chiba source to CIR.
