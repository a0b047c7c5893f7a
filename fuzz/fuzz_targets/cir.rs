#![no_main]

chiba_fuzz::fuzz_text!(chiba_fuzz::CIR);
