//! Internal: LIR, the machine-level IR of Chiba.
