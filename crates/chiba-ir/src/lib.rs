//! CIR and BIR, the two IRs that Chiba plugins see.
