//! Internal: lowering from CIR to BIR to LIR.
