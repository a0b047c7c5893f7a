//! Random well-typed programs that end.
//!
//! To add a construct, write a function and list it, with its weight, in its file's `EXPRESSIONS` or `STATEMENTS`. It
//! gives `None`, before it makes any part, if it cannot have the wanted type or stand here. An expression's text must
//! have exactly that type with no context, and be fit to stand before a dot.
//!
//! Programs end because a function calls only earlier ones, every loop and recursion counts, and no cell holds a
//! closure. Strings and handles stop growing at a small size.

mod calls;
mod collections;
mod continuations;
mod control;
mod items;
mod laws;
mod numbers;
mod operators;
mod patterns;
mod show;
mod text;
mod types;
mod values;

use std::collections::BTreeSet;
use std::fmt::Display;

use fastrand::Rng;

use self::items::Function;
use self::types::Ty;

/// What a program prints last, if it does not trap.
pub const END: &str = "the end\n";

pub struct Program {
    pub source: String,
    pub traps: bool,
    pub constructs: BTreeSet<&'static str>,
}

struct Construct<Make> {
    name: &'static str,
    weight: u32,
    make: Make,
}

type Expression = Construct<fn(&mut Generator, &Ty) -> Option<String>>;
type Statement = Construct<fn(&mut Generator) -> Option<String>>;

macro_rules! constructs {
    ($($weight:literal $make:ident),* $(,)?) => {
        &[$(super::Construct { name: concat!(module_path!(), "::", stringify!($make)), weight: $weight, make: $make }),*]
    };
}
use constructs;

const EXPRESSIONS: &[&[Expression]] = &[
    calls::EXPRESSIONS,
    collections::EXPRESSIONS,
    continuations::EXPRESSIONS,
    control::EXPRESSIONS,
    numbers::EXPRESSIONS,
    operators::EXPRESSIONS,
    patterns::EXPRESSIONS,
    text::EXPRESSIONS,
    values::EXPRESSIONS,
];
const STATEMENTS: &[&[Statement]] =
    &[collections::STATEMENTS, control::STATEMENTS, laws::STATEMENTS, patterns::STATEMENTS, values::STATEMENTS];

pub fn all_constructs() -> impl Iterator<Item = &'static str> {
    let expressions = EXPRESSIONS.iter().copied().flatten().map(|it| it.name);
    expressions.chain(STATEMENTS.iter().copied().flatten().map(|it| it.name))
}

pub fn generate(seed: u64) -> Program {
    let traps = seed % 4 == 3;
    let mut generator = Generator { rng: Rng::with_seed(seed), risk: traps.then_some(16), ..Generator::default() };
    items::program(&mut generator);
    let source = format!("{}\n{}\n", include_str!("library.chiba"), generator.items.join("\n\n"));
    Program { source, traps, constructs: generator.made }
}

#[derive(Default)]
struct Generator {
    rng: Rng,
    /// One in how many guards is left out.
    risk: Option<u32>,
    items: Vec<String>,
    types: Vec<Ty>,
    statics: Vec<(String, Ty)>,
    functions: Vec<Function>,
    /// The types that have a `show` function, by its number.
    shown: Vec<Ty>,
    made: BTreeSet<&'static str>,
    names: usize,
    scope: Scope,
    /// Roughly how many constructs a call of the current function runs.
    cost: u64,
}

#[derive(Clone, Default)]
struct Scope {
    locals: Vec<(String, Ty)>,
    labels: Vec<String>,
    /// The tag and the answer type of each `reset` that a `shift` may name, the outermost first.
    delimiters: Vec<(String, Ty)>,
    /// What `return` takes. A static has none.
    result: Option<Ty>,
    /// How many more constructs may nest here.
    depth: u32,
    /// Roughly how often this place runs in one call.
    repeats: u64,
}

impl Generator {
    fn expr(&mut self, ty: &Ty) -> String {
        if self.scope.depth == 0 || self.one_in(8) {
            return values::leaf(self, ty);
        }
        let text = self.construct(EXPRESSIONS, |generator, make| make(generator, ty));
        // Most values are dropped or lose their bits in the next operation. The rest stay free of effects.
        if ty.is_scalar() && self.one_in(2) { format!("seen({text})") } else { text }
    }

    fn exprs(&mut self, types: &[Ty]) -> Vec<String> {
        types.iter().map(|ty| self.expr(ty)).collect()
    }

    /// Each ends with `;`. What they bind stays in scope.
    fn statements(&mut self, least: usize, most: usize) -> String {
        let count = if self.scope.depth == 0 { 0 } else { self.rng.usize(least..=most) };
        (0..count).map(|_| self.construct(STATEMENTS, |generator, make| make(generator)) + ";\n").collect()
    }

    /// Draws by weight until one fits. Those that the program lacks weigh more.
    fn construct<Make: Copy>(
        &mut self,
        tables: &[&[Construct<Make>]],
        attempt: impl Fn(&mut Self, Make) -> Option<String>,
    ) -> String {
        self.cost += self.scope.repeats;
        self.scope.depth -= 1;
        let mut race = |it: &Construct<Make>| {
            let weight = it.weight * if self.made.contains(it.name) { 1 } else { 3 };
            (0..weight).map(|_| self.rng.u32(..)).min()
        };
        let mut order: Vec<_> = tables.iter().copied().flatten().map(|it| (race(it), it)).collect();
        order.sort_by_key(|(place, _)| *place);
        let made = order.iter().find_map(|(_, it)| Some((it.name, attempt(self, it.make)?)));
        let (name, text) = made.expect("some construct fits anywhere");
        self.made.insert(name);
        self.scope.depth += 1;
        text
    }

    /// Undoes what `make` does to the scope.
    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let made = make(self);
        self.scope = outer;
        made
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn bind(&mut self, ty: &Ty) -> String {
        let name = self.name("v");
        self.scope.locals.push((name.clone(), ty.clone()));
        name
    }

    fn bind_all(&mut self, types: &[Ty]) -> Vec<(String, Ty)> {
        types.iter().map(|ty| (self.bind(ty), ty.clone())).collect()
    }

    fn variables(&self) -> impl Iterator<Item = &(String, Ty)> {
        self.scope.locals.iter().chain(&self.statics)
    }

    fn variable_that(&mut self, test: impl Fn(&Ty) -> bool) -> Option<(String, Ty)> {
        let fitting: Vec<_> = self.variables().filter(|(_, ty)| test(ty)).cloned().collect();
        self.rng.choice(fitting)
    }

    /// Whether to leave out the guard of an operation that can trap.
    fn dares(&mut self) -> bool {
        self.risk.is_some_and(|risk| self.one_in(risk))
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}

fn commas(parts: impl IntoIterator<Item = impl Display>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}

/// Gives a type to an expression that does not have it alone.
fn ascribed(ty: &Ty, expr: &str) -> String {
    format!("({{ let it: {ty} = {expr}; it }})")
}

/// For `?` in a construct that does not always fit.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
