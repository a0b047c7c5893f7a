//! A large synthetic package for measuring builds, shared by the benchmarks and `cargo xtask generate`.
//!
//! Each module is a set of stages that stir an integer. Every stage is reachable from `main`, which prints the result.

use std::fmt::Write;

const STAGES: usize = 100;
const SEED: u64 = 0xC41B_A000;

/// The manifest and the sources, by their paths relative to the package's folder.
pub fn package(modules: usize) -> Vec<(String, String)> {
    let manifest = "[package]\nname = \"synthetic\"\nversion = \"0.1.0\"\n";
    let fixed = [("chiba.toml".to_owned(), manifest.to_owned()), ("src/main.chiba".to_owned(), entry(modules))];
    fixed.into_iter().chain((0..modules).map(|index| module(index, 0))).collect()
}

/// A module's path and text. Two revisions differ by one constant in one function's body.
pub fn module(index: usize, revision: u64) -> (String, String) {
    let mut rng = fastrand::Rng::with_seed(SEED + index as u64);
    let mut text = format!(
        "namespace part{index}

type Window = {{ start: i64, width: i64 }}

data Signal = {{ Quiet, Pulse(i64), Burst(i64, i64) }}

def stage0(value: i64, fuel: i64): i64 = value + fuel + {revision}
"
    );
    for stage in 1..STAGES {
        let body = body(&mut rng);
        let callee = callee(index, stage, &mut rng);
        _ = write!(
            text,
            "
def stage{stage}(value: i64, fuel: i64): i64 = {{
    if fuel == 0 {{ return value }}
{body}
    {callee}(stirred % 1000003, fuel - 1) + {stage}
}}
"
        );
    }
    text.push_str("\ndef all(value: i64): i64 = {\n");
    for stage in 0..STAGES {
        _ = writeln!(text, "    let value = stage{stage}(value, 3)");
    }
    (format!("src/part{index}.chiba"), text + "    value\n}\n")
}

/// Statements that bind `stirred`.
fn body(rng: &mut fastrand::Rng) -> String {
    let (a, b) = (rng.u32(2..1000), rng.u32(2..1000));
    match rng.u32(0..4) {
        0 => format!(
            "    let rest = Ref.new(value)
    let digits = Ref.new({a})
    for rest.* > 0 {{
        digits := digits.* * 7 + rest.* % 10
        rest := rest.* / 10
    }}
    let stirred = digits.* + {b}"
        ),
        1 => format!(
            "    let window = Window {{ start: value, width: {a} }}
    let wider = {{window | width: window.width + fuel}}
    let stirred = wider.start * {b} + wider.width"
        ),
        2 => format!(
            "    let signal = if value % 5 == 0 {{ Quiet }} else if value % 2 == 0 {{ Pulse(value) }} else {{ Burst(value, {a}) }}
    let stirred = match signal {{
        Quiet => value + {b}
        Pulse(height) => height / 2 + {a}
        Burst(height, count) => height * count
    }}"
        ),
        _ => format!(
            "    let scale = (x: i64): i64 => x * {a} + fuel
    let (low, high) = (scale(value % 100), scale(value / 100))
    let stirred = low + high * {b}"
        ),
    }
}

/// Mostly an earlier stage; at times one of an earlier module, or the partner in a recursive pair.
fn callee(module: usize, stage: usize, rng: &mut fastrand::Rng) -> String {
    match stage % 16 {
        7 if stage + 1 < STAGES => format!("stage{}", stage + 1),
        8 => format!("stage{}", stage - 1),
        _ if module > 0 && rng.u32(0..4) == 0 => format!("part{}.stage{}", rng.usize(..module), rng.usize(..STAGES)),
        _ => format!("stage{}", rng.usize(..stage)),
    }
}

fn entry(modules: usize) -> String {
    let calls: String = (0..modules).map(|index| format!("    let value = part{index}.all(value)\n")).collect();
    format!("namespace main\n\ndef main(): () = {{\n    let value = 1\n{calls}    println(\"${{value}}\")\n}}\n")
}
