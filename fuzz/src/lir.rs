//! LIR that passes the verifier prints as it reads, and both generators make code of it.

use chiba_lir::Unit;
use chiba_native::OptLevel;
use chiba_pipeline::Layer;

use crate::{Seeds, Verdict, ir, samples};

pub const LEVELS: [OptLevel; 2] = [OptLevel::None, OptLevel::Speed];

pub fn run(text: &str) -> Verdict {
    let Some(unit) = text.parse::<Unit>().ok().filter(|unit| unit.verify().is_ok()) else { return Verdict::Refused };
    assert_eq!(unit.to_string().parse::<Unit>().as_ref(), Ok(&unit));
    for level in LEVELS {
        chiba_native::compile(&unit, level).unwrap();
    }
    Verdict::Accepted
}

pub fn seeds() -> Seeds {
    let tests = samples::raw_strings(&["crates/chiba-lir/tests", "crates/chiba-native/tests"]);
    samples::into_seeds(ir::emitted(Layer::Lir).chain(tests))
}
