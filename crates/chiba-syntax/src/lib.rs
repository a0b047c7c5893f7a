//! Internal: the lexer, the parser and the lossless tree of Chiba.
