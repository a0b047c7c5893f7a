//! The bodies of the fuzz targets, which `docs/fuzzing.md` describes. Each panics on a fault, and none runs what it is given.

mod cache;
mod checker;
mod corpus;
mod ir;
mod lir;
mod manifest;
mod parser;
mod protocol;
mod samples;
mod sessions;
mod splice;
mod wasm;

pub use corpus::seed_if_asked;
pub use splice::splice;

pub struct Target {
    pub name: &'static str,
    /// It recurses as the compiler does, so it needs as large a stack.
    pub run: fn(&[u8]) -> Verdict,
    /// Makes inputs to start from, out of the repository's tests, examples and docs.
    pub seeds: fn() -> Seeds,
}

/// They are made on demand, since some take a build.
pub type Seeds = Box<dyn Iterator<Item = Vec<u8>>>;

/// What the compiler made of an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    Refused,
}

impl Verdict {
    fn accepted_if(is_accepted: bool) -> Self {
        if is_accepted { Self::Accepted } else { Self::Refused }
    }
}

pub const PARSER: Target = Target { name: "parser", run: |it| as_text(it, parser::run), seeds: checker::seeds };
pub const CHECKER: Target = Target { name: "checker", run: |it| as_text(it, checker::run), seeds: checker::seeds };
pub const CIR: Target = Target { name: "cir", run: |it| as_text(it, ir::run_cir), seeds: ir::cir_seeds };
pub const BIR: Target = Target { name: "bir", run: |it| as_text(it, ir::run_bir), seeds: ir::bir_seeds };
pub const LIR: Target = Target { name: "lir", run: |it| as_text(it, lir::run), seeds: lir::seeds };
pub const MANIFEST: Target = Target { name: "manifest", run: |it| as_text(it, manifest::run), seeds: manifest::seeds };
pub const PROTOCOL: Target = Target { name: "protocol", run: protocol::run, seeds: protocol::seeds };
pub const CACHE: Target = Target { name: "cache", run: cache::run, seeds: cache::seeds };

pub const TARGETS: [Target; 8] = [PARSER, CHECKER, CIR, BIR, LIR, MANIFEST, PROTOCOL, CACHE];

fn as_text(input: &[u8], run: fn(&str) -> Verdict) -> Verdict {
    run(&String::from_utf8_lossy(input))
}

/// Defines libFuzzer's entry points for a target.
#[macro_export]
macro_rules! fuzz_bytes {
    ($target:expr) => {
        libfuzzer_sys::fuzz_target!(init: $crate::seed_if_asked(&$target), |input: &[u8]| {
            ($target.run)(input);
        });
    };
}

/// The same, with mutations that suit text.
#[macro_export]
macro_rules! fuzz_text {
    ($target:expr) => {
        $crate::fuzz_bytes!($target);

        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            if seed.is_multiple_of(3) {
                return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
            }
            let text = data[..size].to_vec();
            $crate::splice(&text, &text, &mut data[..max_size], seed)
        });

        libfuzzer_sys::fuzz_crossover!(|text: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
            $crate::splice(text, donor, out, seed)
        });
    };
}
