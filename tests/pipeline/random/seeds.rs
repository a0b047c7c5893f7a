//! Which seeds a random test runs. `tests/programs` uses this too.

use std::ops::Range;

pub fn chosen_or(default: Range<u64>) -> Range<u64> {
    std::env::var("CHIBA_SEEDS").map_or(default, |text| {
        let (start, end) = text.split_once("..").expect("CHIBA_SEEDS is a range, such as 0..300");
        start.parse().unwrap()..end.parse().unwrap()
    })
}
