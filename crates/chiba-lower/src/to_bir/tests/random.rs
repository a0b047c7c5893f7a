//! Random programs that mix objects, cells, closures and jumps must do the same after lowering.

use std::mem;

use super::{End, Program, reference};

const SEEDS: u64 = 80;

const INT: &str = "i64";
const BOOL: &str = "bool";
const UNIT: &str = "()";
const TEXT: &str = "String";
const TREE: &str = "Tree";
const PAIR: &str = "(Tree, i64)";
const COUNTER: &str = "Ref[i64]";
const CELL: &str = "Ref[Tree]";
const ARRAY: &str = "Array[Tree]";
const FUNCTION: &str = "(Tree) => Tree";
const TYPES: [&str; 12] = [INT, BOOL, UNIT, TEXT, TREE, TREE, PAIR, COUNTER, CELL, CELL, ARRAY, FUNCTION];

const LIBRARY: &str = "
    fn weigh(%0: Tree): i64 = match %0 {
        .Leaf -> 1i64,
        .Link(%1: i64, %2: Tree) -> (%1 + (call weigh(%2): i64 * 3i64)),
        .Fork(%3: Tree, _: (), _: Tree) -> (call weigh(%3): i64 * 7i64),
    }
    fn exchange(%0: Ref[Tree], %1: Tree): Tree = { let %2: Tree = @ref_get(%0); @ref_set(%0, %1); %2 }";

struct Generator {
    rng: fastrand::Rng,
    ids: u32,
    locals: Vec<(u32, &'static str)>,
    loops: Vec<u32>,
    result: &'static str,
}

impl Generator {
    fn program(seed: u64) -> String {
        let rng = fastrand::Rng::with_seed(seed);
        let mut generator = Self { rng, ids: 0, locals: Vec::new(), loops: Vec::new(), result: INT };
        format!("fn main(): i64 = {}{LIBRARY}", generator.block(INT, 12, 4))
    }

    fn fresh(&mut self) -> u32 {
        self.ids += 1;
        self.ids
    }

    fn binder(&mut self, ty: &'static str) -> String {
        let id = self.fresh();
        self.locals.push((id, ty));
        format!("%{id}: {ty}")
    }

    fn scoped(&mut self, generate: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.locals.len();
        let text = generate(self);
        self.locals.truncate(outer);
        text
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Fills each `$Type$` of one of the templates with an expression.
    fn fill(&mut self, templates: &[&'static str], depth: u32) -> String {
        let mut text = String::new();
        for (index, piece) in self.one_of(templates).split('$').enumerate() {
            text += &if index % 2 == 0 { piece.to_owned() } else { self.expr(piece, depth) };
        }
        text
    }

    fn expr(&mut self, ty: &'static str, depth: u32) -> String {
        let visible: Vec<_> = self.locals.iter().filter(|local| local.1 == ty).map(|local| local.0).collect();
        let inner = depth.saturating_sub(1);
        let text = match self.rng.u32(..if depth == 0 { 4 } else { 16 }) {
            0..=3 if !visible.is_empty() => format!("%{}", self.one_of(&visible)),
            _ if depth == 0 => return self.simple(ty),
            4 => format!("if {} then {} else {}", self.expr(BOOL, inner), self.expr(ty, inner), self.expr(ty, inner)),
            5 => format!("if {} then {} else {}", self.expr(BOOL, inner), self.expr(ty, inner), self.jump(inner)),
            6 | 7 => self.matching(ty, inner),
            8 | 9 => self.block(ty, 3, inner),
            10 if self.rng.bool() => format!("#[a] {}", self.expr(ty, inner)),
            _ => self.compound(ty, inner),
        };
        format!("({text})")
    }

    fn simple(&mut self, ty: &'static str) -> String {
        let text = match ty {
            INT => self.one_of(&["0i64", "1i64", "2i64"]).into(),
            BOOL => self.one_of(&["true", "true", "false"]).into(),
            UNIT => UNIT.into(),
            TEXT => self.one_of(&[r#""a""#, r#""b""#]).into(),
            TREE => self.fill(&["variant Leaf: Tree", "variant Link($i64$, variant Leaf: Tree): Tree"], 0),
            _ => self.compound(ty, 0),
        };
        format!("({text})")
    }

    fn compound(&mut self, ty: &'static str, depth: u32) -> String {
        let templates: &[_] = match ty {
            INT => &[
                "($i64$ + $i64$)",
                "($i64$ & 1i64)",
                "call weigh($Tree$): i64",
                "$(Tree, i64)$._2",
                "@ref_get($Ref[i64]$)",
                "@ref_set($Ref[i64]$, $i64$)",
            ],
            BOOL => &["($i64$ < $i64$)", "($i64$ != $i64$)", "not($bool$)", "if $bool$ then true else $bool$"],
            UNIT if self.rng.u32(..3) == 0 => return self.bounded_loop(depth),
            UNIT => &[
                r#"foreign c "note"($i64$): ()"#,
                r#"foreign c "note"(call weigh($Tree$): i64): ()"#,
                "{ @ref_set($Ref[Tree]$, $Tree$); () }",
                "{ @ref_set($Ref[i64]$, $i64$); () }",
                "@keep_alive($Tree$)",
            ],
            TEXT => return self.simple(TEXT),
            TREE => &[
                "variant Link($i64$, $Tree$): Tree",
                "variant Fork($Tree$, $()$, $Tree$): Tree",
                "$(Tree, i64)$._1",
                "@ref_get($Ref[Tree]$)",
                "@ref_get($Ref[Tree]$)",
                "@ref_set($Ref[Tree]$, $Tree$)",
                "@array_get($Array[Tree]$, 1usize)",
                "apply $(Tree) => Tree$($Tree$)",
                "call exchange($Ref[Tree]$, $Tree$): Tree",
            ],
            PAIR if depth > 0 && self.rng.bool() => &["update $(Tree, i64)$ {_2 = $i64$}"],
            PAIR => &["($Tree$, $i64$)"],
            COUNTER => &["@ref_new($i64$)"],
            CELL => &["@ref_new($Tree$)"],
            ARRAY => &["[$Tree$, $Tree$]"],
            _ => return self.closure(depth),
        };
        self.fill(templates, depth)
    }

    fn closure(&mut self, depth: u32) -> String {
        let outer = (mem::take(&mut self.loops), mem::replace(&mut self.result, TREE));
        let text = self.scoped(|this| format!("closure({}) {}", this.binder(TREE), this.expr(TREE, depth)));
        (self.loops, self.result) = outer;
        text
    }

    fn bounded_loop(&mut self, depth: u32) -> String {
        let id = self.fresh();
        self.loops.push(id);
        let body = self.block(UNIT, 3, depth);
        self.loops.pop();
        let condition = format!("(@ref_set(%{id}, (@ref_get(%{id}) + 1i64)) < 4i64)");
        format!("{{ let %{id}: Ref[i64] = @ref_new(0i64); loop #{id} if {condition} then {body} else break #{id} }}")
    }

    fn jump(&mut self, depth: u32) -> String {
        match self.rng.choice(&self.loops).copied() {
            Some(id) if self.rng.u32(..8) > 0 => format!("{} #{id}", self.one_of(&["break", "continue"])),
            _ => format!("return {}", self.expr(self.result, depth)),
        }
    }

    fn block(&mut self, ty: &'static str, most_statements: u32, depth: u32) -> String {
        self.scoped(|this| {
            let count = this.rng.u32(1..=most_statements);
            let statements: String = (0..count).map(|_| this.statement(depth) + "; ").collect();
            format!("{{ {statements}{} }}", this.expr(ty, depth))
        })
    }

    fn statement(&mut self, depth: u32) -> String {
        let ty = self.one_of(&TYPES);
        let (value, pattern) = match self.rng.u32(..8) {
            0..=2 => return self.compound(UNIT, depth),
            3 => return self.expr(ty, depth),
            4 => (self.expr(PAIR, depth), format!("{{_1 = {}, _2 = {}}}: {PAIR}", self.binder(TREE), self.binder(INT))),
            5 => (self.expr(ty, depth), self.binder(ty)),
            _ => (self.compound(ty, depth.min(1)), self.binder(ty)),
        };
        format!("let {pattern} = {value}")
    }

    fn matching(&mut self, ty: &'static str, depth: u32) -> String {
        let tested = self.one_of(&[INT, BOOL, TEXT, TREE, TREE, PAIR, PAIR]);
        let value = self.expr(tested, depth);
        let arm = |this: &mut Self| {
            let pattern = this.pattern(tested, 2);
            let guard = if this.rng.u32(..4) == 0 { format!(" if {}", this.expr(BOOL, depth)) } else { String::new() };
            format!("{pattern}{guard} -> {}, ", this.expr(ty, depth))
        };
        let arms: String = (0..self.rng.u32(1..5)).map(|_| self.scoped(arm)).collect();
        let last = if self.rng.u32(..30) == 0 { String::new() } else { format!("_ -> {}", self.expr(ty, depth)) };
        format!("match {value} {{ {arms}{last} }}")
    }

    fn pattern(&mut self, ty: &'static str, depth: u32) -> String {
        let choice = self.rng.u32(..if depth == 0 { 2 } else { 9 });
        let mut inner = |ty| self.pattern(ty, depth - 1);
        match (choice, ty) {
            (0, _) => format!("_: {ty}"),
            (1, _) => self.binder(ty),
            (2, _) => format!("{} @ {}", self.binder(ty), self.pattern(ty, depth)),
            (3 | 4, TREE) => ".Leaf: Tree".into(),
            (5 | 6, TREE) => format!(".Link({}, {}): Tree", inner(INT), inner(TREE)),
            (_, TREE) => format!(".Fork({}, (), {}): Tree", inner(TREE), inner(TREE)),
            (_, PAIR) => format!("{{_1 = {}, _2 = {}}}: {PAIR}", self.pattern(TREE, depth), self.pattern(INT, depth)),
            _ => self.simple(ty).trim_matches(['(', ')']).into(),
        }
    }
}

#[test]
fn random_programs_keep_their_meaning_and_their_counts() {
    let mut finished = 0;
    for seed in 0..SEEDS {
        let program = Program::parse(&Generator::program(seed));
        let run = program.run();
        assert_eq!(run, reference::run(&program), "seed {seed}:\n{}", program.unit);
        finished += u64::from(matches!(run.end, End::Exit(_)));
    }
    assert!(finished > SEEDS / 2, "only a run that does not trap shows leaks");
}
