//! Internal: machine code and executables from LIR.
