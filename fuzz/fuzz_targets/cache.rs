#![no_main]

chiba_fuzz::fuzz_bytes!(chiba_fuzz::CACHE);
