//! A large synthetic package for measuring builds, shared by the benchmarks and `cargo xtask`.
//!
//! Each module is a set of stages that stir an integer. Every stage is reachable from `main`, which prints the sum of
//! the modules' results.

use std::fmt::Write;
use std::ops::Range;

pub const STAGES: usize = 100;
pub const MODULUS: i64 = 1_000_003;
pub const FUEL: i64 = 3;
pub const MANIFEST: &str = "[package]\nname = \"synthetic\"\nversion = \"0.1.0\"\n";
const SEED: u64 = 0xC41B_A000;

/// What the stages of a program are made of.
pub type Recipes = [Recipe; 4];
pub const PLAIN: Recipes = [Recipe::Loop, Recipe::Record, Recipe::Match, Recipe::Tuple];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "only `cargo xtask bench` uses the last four")]
pub enum Recipe {
    Loop,
    Record,
    Match,
    Tuple,
    GenericType,
    GenericFunction,
    Strings,
    Arrays,
}

pub struct Stage {
    pub recipe: Recipe,
    pub a: i64,
    pub b: i64,
    /// A module, and one of its stages.
    pub callee: (usize, usize),
}

/// The last three fields are for edits, and each shows in the module's result.
pub struct Module {
    pub index: usize,
    /// Those after stage 0, which calls nothing.
    pub stages: Vec<Stage>,
    pub constant: i64,
    /// The result of `width`, and the width of its type. The next module calls it.
    pub width: i64,
    /// The numbers in the names of some small functions, of which the last is called.
    pub extras: Range<i64>,
}

/// The manifest and the sources of a plain program, by their paths relative to the package's folder.
pub fn package(modules: usize) -> Vec<(String, String)> {
    let fixed = [("chiba.toml".to_owned(), MANIFEST.to_owned()), entry(modules)];
    fixed.into_iter().chain((0..modules).map(|index| Module::new(index, PLAIN).file())).collect()
}

impl Module {
    pub fn new(index: usize, recipes: Recipes) -> Self {
        let mut rng = fastrand::Rng::with_seed(SEED + index as u64);
        let stages = (1..STAGES).map(|stage| Stage {
            recipe: recipes[rng.usize(..recipes.len())],
            a: rng.i64(2..1000),
            b: rng.i64(2..1000),
            callee: callee(index, stage, &mut rng),
        });
        Self { index, stages: stages.collect(), constant: 0, width: 32, extras: 0..1 }
    }

    /// The module whose `width` it calls.
    pub fn neighbour(&self) -> usize {
        self.index.saturating_sub(1)
    }

    /// Its path and its text.
    pub fn file(&self) -> (String, String) {
        let Self { index, constant, width, .. } = *self;
        let qualifier = |module| if module == index { String::new() } else { format!("part{module}.") };
        let mut text = format!(
            "namespace part{index}

type Window = {{ start: i64, width: i64 }}

data Signal = {{ Quiet, Pulse(i64), Burst(i64, i64) }}

def width(): i{width} = {width}

def stage0(value: i64, fuel: i64): i64 = value + fuel + {constant}
"
        );
        if self.stages.iter().any(|stage| !PLAIN.contains(&stage.recipe)) {
            text.push_str(GENERICS);
        }
        for (number, stage) in (1..).zip(&self.stages) {
            let (body, qualifier, callee) = (stage.body(), qualifier(stage.callee.0), stage.callee.1);
            _ = write!(
                text,
                "
def stage{number}(value: i64, fuel: i64): i64 = {{
    if fuel == 0 {{ return value }}
{body}
    {qualifier}stage{callee}(stirred % {MODULUS}, fuel - 1) + {number}
}}
"
            );
        }
        self.extras.clone().for_each(|extra| _ = writeln!(text, "\ndef extra{extra}(): i64 = {extra}"));
        let (extra, neighbour) = (self.extras.end - 1, qualifier(self.neighbour()));
        _ = writeln!(text, "\ndef marks(): i64 = stage0(0, 0) + extra{extra}() + ({neighbour}width() as i64)");
        text.push_str("\ndef all(value: i64): i64 = {\n");
        (1..STAGES).for_each(|stage| _ = writeln!(text, "    let value = stage{stage}(value, {FUEL})"));
        (format!("src/part{index}.chiba"), text + "    value + marks()\n}\n")
    }
}

const GENERICS: &str = "
type Boxed[T] = { item: T }

def Boxed[T].map[U](self, f: (T) => U): Boxed[U] = Boxed { item: f(self.item) }

def twice[T](f: (T) => T, x: T): T = f(f(x))
";

impl Stage {
    /// Statements that bind `stirred`.
    fn body(&self) -> String {
        let Self { a, b, .. } = self;
        match self.recipe {
            Recipe::Loop => format!(
                "    let rest = Ref.new(value)
    let digits = Ref.new({a})
    for rest.* > 0 {{
        digits := digits.* * 7 + rest.* % 10
        rest := rest.* / 10
    }}
    let stirred = digits.* + {b}"
            ),
            Recipe::Record => format!(
                "    let window = Window {{ start: value, width: {a} }}
    let wider = {{window | width: window.width + fuel}}
    let stirred = wider.start * {b} + wider.width"
            ),
            Recipe::Match => format!(
                "    let signal = if value % 5 == 0 {{ Quiet }} else if value % 2 == 0 {{ Pulse(value) }} else {{ Burst(value, {a}) }}
    let stirred = match signal {{
        Quiet => value + {b}
        Pulse(height) => height / 2 + {a}
        Burst(height, count) => height * count
    }}"
            ),
            Recipe::Tuple => format!(
                "    let scale = (x: i64): i64 => x * {a} + fuel
    let (low, high) = (scale(value % 100), scale(value / 100))
    let stirred = low + high * {b}"
            ),
            Recipe::GenericType => format!(
                "    let boxed = Boxed {{ item: value }}
    let window = boxed.map((x) => (x, fuel + {a})).map((pair) => {{
        let (start, width) = pair
        Window {{ start: start, width: width }}
    }})
    let stirred = window.item.start * {b} + window.item.width"
            ),
            Recipe::GenericFunction => format!(
                "    let text = twice((text: String): String => text.concat(\"!\"), value.to_string())
    let stirred = twice((x: i64): i64 => x + {a}, value) * {b} + (text.len() as i64)"
            ),
            Recipe::Strings => format!(
                "    let text = \"${{value}}-${{fuel * {a}}}\"
    let stirred = text.split(\"-\").fold(value, (sum, piece) => sum * {b} + (piece.len() as i64))"
            ),
            Recipe::Arrays => format!(
                "    let shifted = [value, fuel, {a}].map((x) => x + {b})
    let stirred = shifted.filter((x) => x % 3 != 0).fold(value, (sum, x) => sum + x)"
            ),
        }
    }
}

/// Mostly an earlier stage; at times one of an earlier module, or the partner in a recursive pair.
fn callee(module: usize, stage: usize, rng: &mut fastrand::Rng) -> (usize, usize) {
    match stage % 16 {
        7 if stage + 1 < STAGES => (module, stage + 1),
        8 => (module, stage - 1),
        _ if module > 0 && rng.u32(0..4) == 0 => (rng.usize(..module), rng.usize(..STAGES)),
        _ => (module, rng.usize(..stage)),
    }
}

/// The call of `bias` gives plugins something to disagree about.
pub fn entry(modules: usize) -> (String, String) {
    let calls: String = (0..modules).map(|index| format!("    let sum = sum + part{index}.all(1)\n")).collect();
    let text = format!(
        "namespace main

def bias(x: i64): i64 = x

def start(): i64 = bias(1 + 2)

def main(): () = {{
    let sum = start()
{calls}    println(\"${{sum}}\")
}}
"
    );
    ("src/main.chiba".to_owned(), text)
}
