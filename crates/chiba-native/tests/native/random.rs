//! Random functions, which must compute the same whichever code generator each of them goes to.

use std::fmt::Write;

use chiba_lir::Type::{self, F32, F64, I8, I16, I32, I64};
use chiba_lir::Unit;
use chiba_native::OptLevel;
use fastrand::Rng;

use crate::support::{build_mixed, lir, run, start};

const TYPES: [Type; 6] = [I8, I16, I32, I64, F32, F64];
const FUNCTIONS: usize = 6;
/// The fuel, the checksum, and memory to play with.
const STATE: &str = r#"address storage "state" 512"#;

struct Signature {
    params: Vec<Type>,
    result: Type,
}

/// A node of the flow graph. It becomes two blocks, of which the first leaves if the fuel is spent.
struct Node {
    params: Vec<Type>,
    /// The nodes whose values it may use.
    dominators: Vec<usize>,
    successors: Vec<usize>,
}

struct Writer<'a> {
    random: &'a mut Rng,
    signatures: &'a [Signature],
    function: usize,
    text: String,
    names: usize,
    visible: Vec<(String, Type)>,
}

fn types(random: &mut Rng, most: usize) -> Vec<Type> {
    let count = [0, random.usize(..4), random.usize(..most)][random.usize(..3)];
    (0..count).map(|_| TYPES[random.usize(..6)]).collect()
}

/// Any edge that keeps the dominators true may be there, so loops have several ways in.
fn graph(random: &mut Rng, params: &[Type]) -> Vec<Node> {
    let mut nodes = vec![Node { params: params.to_vec(), dominators: Vec::new(), successors: Vec::new() }];
    for index in 1..random.usize(1..12) {
        let parent = random.choice((0..index).filter(|&node| nodes[node].successors.len() < 2).collect::<Vec<_>>());
        let parent = parent.unwrap();
        nodes[parent].successors.push(index);
        let mut dominators = [&nodes[parent].dominators[..], &[parent]].concat();
        dominators.truncate(random.usize(1..dominators.len() + 2));
        nodes.push(Node { params: types(random, 24), dominators, successors: Vec::new() });
    }
    for index in 0..nodes.len() {
        let above = [&nodes[index].dominators[..], &[index]].concat();
        let allowed: Vec<_> = (1..nodes.len()).filter(|&to| above.starts_with(&nodes[to].dominators)).collect();
        while nodes[index].successors.len() < 2 && !allowed.is_empty() && random.u8(..5) > 0 {
            nodes[index].successors.push(allowed[random.usize(..allowed.len())]);
        }
    }
    nodes
}

impl Writer<'_> {
    fn name(&mut self, ty: Type) -> String {
        self.names += 1;
        self.visible.push((format!("%v{}", self.names), ty));
        format!("%v{}", self.names)
    }

    fn define(&mut self, ty: Type, expression: &str) -> String {
        let name = self.name(ty);
        writeln!(self.text, "{name} = {expression}").unwrap();
        name
    }

    /// For addresses and the bits of NaNs, which may differ between builds.
    fn hidden(&mut self, expression: &str) -> String {
        let name = self.define(I64, expression);
        self.visible.pop();
        name
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.random.usize(..among.len())]
    }

    fn constant(&mut self, ty: Type) -> String {
        let power = 1_u64 << self.random.u32(..64);
        let choices = [0, 1, u64::MAX, power, power - 1, power.wrapping_neg(), self.random.u64(..)];
        let bits = self.pick(&choices);
        let scale = self.pick(&[1.0, -1.0, 0.37, -0.37, 2.0]);
        let number = if ty.is_float() { format!("{:?}", bits as f64 * scale) } else { ty.truncate(bits).to_string() };
        self.define(ty, &format!("const {ty} {number}"))
    }

    fn value(&mut self, ty: Type) -> String {
        let mut fitting: Vec<_> = self.visible.iter().filter(|value| value.1 == ty).collect();
        if self.random.bool() {
            fitting.drain(..fitting.len().saturating_sub(2));
        }
        match self.random.choice(fitting) {
            Some((name, _)) if self.random.u8(..6) > 0 => name.clone(),
            _ => self.constant(ty),
        }
    }

    fn integer(&mut self) -> String {
        let ty = self.pick(&TYPES[..4]);
        self.value(ty)
    }

    fn values(&mut self, types: &[Type]) -> String {
        types.iter().map(|&ty| self.value(ty)).collect::<Vec<_>>().join(", ")
    }

    fn without_nan(&mut self, ty: Type) -> String {
        let (x, other) = (self.value(ty), self.constant(ty));
        let is_number = self.define(I8, &format!("feq {x}, {x}"));
        self.define(ty, &format!("select {is_number}, {x}, {other}"))
    }

    fn comparison(&mut self) -> String {
        let ty = self.pick(&TYPES);
        let op = match ty.is_float() {
            true => self.pick(&["feq", "fne", "flt", "fle", "fgt", "fge"]),
            false => self.pick(&["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]),
        };
        let operands = self.values(&[ty, ty]);
        self.define(I8, &format!("{op} {operands}"))
    }

    fn conversion(&mut self, from: Type, to: Type) -> String {
        let names = ["truncate", "sext", "zext", "resize", "stof", "utof", "ftos", "ftou", "bitcast"];
        let accepts = |name: &&str| chiba_lir::Conversion::from_name(name).unwrap().accepts(from, to);
        let Some(name) = self.random.choice(names.into_iter().filter(accepts).collect::<Vec<_>>()) else {
            return self.value(to);
        };
        let x = if name == "bitcast" && from.is_float() { self.without_nan(from) } else { self.value(from) };
        self.define(to, &format!("{name} {to} {x}"))
    }

    fn arithmetic(&mut self, ty: Type) -> String {
        let (x, y) = (self.value(ty), self.value(ty));
        let expression = match (ty.is_float(), self.random.u8(..6)) {
            (true, 0 | 1) => format!("{} {x}", self.pick(&["fneg", "fabs", "fsqrt", "ffloor"])),
            (true, _) => format!("{} {x}, {y}", self.pick(&["fadd", "fsub", "fmul", "fdiv"])),
            (false, 0) => format!("{} {x}", self.pick(&["neg", "not"])),
            (false, 1) => format!("{} {x}, {}", self.pick(&["shl", "sshr", "ushr"]), self.integer()),
            (false, 2) => {
                let op = self.pick(&["sdiv", "udiv", "srem", "urem"]);
                // Never zero, and never -1 for a signed quotient.
                let mask = self.define(ty, &format!("const {ty} {}", if op == "sdiv" { -4 } else { -1 }));
                let one = self.define(ty, &format!("const {ty} 1"));
                let masked = self.define(ty, &format!("and {y}, {mask}"));
                format!("{op} {x}, {}", self.define(ty, &format!("or {masked}, {one}")))
            }
            (false, _) => format!("{} {x}, {y}", self.pick(&["add", "sub", "mul", "and", "or", "xor"])),
        };
        self.define(ty, &expression)
    }

    /// The text of a call of a later function.
    fn call(&mut self, callee: usize) -> String {
        let (args, function) = (self.values(&self.signatures[callee].params), format!(r#"function "f{callee}""#));
        let callee = if self.random.bool() { function } else { self.hidden(&format!("address {function}")) };
        format!("{callee}({args})")
    }

    fn memory(&mut self, ty: Type) -> String {
        let mut base = self.hidden(STATE);
        if self.random.bool() {
            let step = self.define(I64, "const i64 8");
            base = self.hidden(&format!("add {base}, {step}"));
        }
        let stored = if ty.is_float() { self.without_nan(ty) } else { self.value(ty) };
        let near = self.pick(&[16, 120, 300]);
        writeln!(self.text, "store [{base}, {}], {stored}", near + self.random.u32(..12)).unwrap();
        let offset = near + self.random.u32(..12);
        self.define(ty, &format!("load {ty} [{base}, {offset}]"))
    }

    /// Mixes a value into the checksum.
    fn observe(&mut self, ty: Type) {
        let bits = match ty {
            I64 => self.value(I64),
            F64 | F32 => {
                let x = self.without_nan(ty);
                let x = if ty == F32 { self.define(F64, &format!("resize f64 {x}")) } else { x };
                self.define(I64, &format!("bitcast i64 {x}"))
            }
            _ => self.conversion(ty, I64),
        };
        let (state, factor) = (self.hidden(STATE), self.hidden("const i64 1000003"));
        let sum = self.hidden(&format!("load i64 [{state}, 8]"));
        let sum = self.hidden(&format!("mul {sum}, {factor}"));
        let sum = self.hidden(&format!("add {sum}, {bits}"));
        writeln!(self.text, "store [{state}, 8], {sum}").unwrap();
    }

    fn instruction(&mut self) {
        let (ty, other) = (self.pick(&TYPES), self.pick(&TYPES));
        let choice = self.random.u8(..20);
        if (8..12).contains(&choice) {
            return self.observe(ty);
        }
        match choice {
            0 if self.function + 1 < FUNCTIONS => {
                let callee = self.random.usize(self.function + 1..FUNCTIONS);
                let (call, result) = (self.call(callee), self.signatures[callee].result);
                self.define(result, &format!("call {result} {call}"))
            }
            1 => self.comparison(),
            2 => self.memory(ty),
            3 => {
                let expression = format!("select {}, {}", self.integer(), self.values(&[ty, ty]));
                self.define(ty, &expression)
            }
            4..8 => self.conversion(ty, other),
            _ => self.arithmetic(ty),
        };
    }

    fn target(&mut self, nodes: &[Node], to: usize) -> String {
        let args = self.values(&nodes[to].params);
        if args.is_empty() { format!("b{}", to * 2) } else { format!("b{}({args})", to * 2) }
    }

    fn terminator(&mut self, nodes: &[Node], node: &Node) -> String {
        let result = self.signatures[self.function].result;
        match node.successors[..] {
            [to] => format!("jump {}", self.target(nodes, to)),
            [first, second] if nodes[first].params.is_empty() && nodes[second].params.is_empty() => {
                let step = self.pick(&[1, 2, 20]);
                let cases: Vec<_> =
                    (0..self.random.u8(1..9)).map(|i| format!("{}: b{}", i * step, first * 2)).collect();
                format!("switch {} [{}], b{}", self.integer(), cases.join(", "), second * 2)
            }
            [first, second] => {
                let (then, otherwise) = (self.target(nodes, first), self.target(nodes, second));
                let condition = if self.random.bool() { self.comparison() } else { self.integer() };
                format!("branch {condition}, {then}, {otherwise}")
            }
            _ => match (self.function + 1..FUNCTIONS).find(|&callee| self.signatures[callee].result == result) {
                Some(callee) if self.random.u8(..4) > 0 => format!("tail_call {}", self.call(callee)),
                _ => format!("return {}", self.value(result)),
            },
        }
    }

    fn function(mut self) -> Unit {
        let Signature { ref params, result } = self.signatures[self.function];
        let nodes = graph(self.random, params);
        let (exit, mut defined) = (nodes.len() * 2, Vec::<Vec<_>>::new());
        for (index, node) in nodes.iter().enumerate() {
            self.visible = node.dominators.iter().flat_map(|&above| defined[above].clone()).collect();
            let inherited = self.visible.len();
            let params: Vec<_> = node.params.iter().map(|&ty| format!("{}: {ty}", self.name(ty))).collect();
            let params = if params.is_empty() { String::new() } else { format!("({})", params.join(", ")) };
            writeln!(self.text, "b{}{params}:", index * 2).unwrap();
            let (state, one) = (self.hidden(STATE), self.hidden("const i64 1"));
            let fuel = self.hidden(&format!("load i64 [{state}, 0]"));
            let fuel = self.hidden(&format!("sub {fuel}, {one}"));
            writeln!(self.text, "store [{state}, 0], {fuel}").unwrap();
            let is_spent = self.hidden(&format!("slt {fuel}, {one}"));
            let heat = self.pick(&["", "", "", " cold"]);
            writeln!(self.text, "branch {is_spent}, b{exit}, b{0}\nb{0}{heat}:", index * 2 + 1).unwrap();
            (0..self.pick(&[0, 4, 12, 50])).for_each(|_| self.instruction());
            let terminator = self.terminator(&nodes, node);
            writeln!(self.text, "{terminator}").unwrap();
            defined.push(self.visible.split_off(inherited));
        }
        let (name, blocks) = (self.function, self.text);
        lir(&format!(r#"public "f{name}" -> {result} {{ {blocks} b{exit}: %r = const {result} 3 return %r }}"#))
    }
}

/// It calls each function a few times, and shows the checksum after each call.
fn program(seed: u64) -> Vec<Unit> {
    let random = &mut Rng::with_seed(seed);
    let results = [TYPES[random.usize(..6)], TYPES[random.usize(..6)]];
    let signature = |_| Signature { params: types(random, 40), result: results[random.usize(..2)] };
    let signatures: Vec<_> = (0..FUNCTIONS).map(signature).collect();
    let writer = |random, function| Writer {
        random,
        signatures: &signatures,
        function,
        text: String::new(),
        names: 0,
        visible: Vec::new(),
    };
    let mut seeds: Vec<_> = (0..FUNCTIONS).map(|_| random.fork()).collect();
    let mut units: Vec<_> = seeds.iter_mut().zip(0..).map(|(random, index)| writer(random, index).function()).collect();
    let mut main = writer(random, 0);
    for callee in (0..FUNCTIONS).cycle().take(4 * FUNCTIONS) {
        let (state, fuel) = (main.hidden(STATE), main.hidden("const i64 300"));
        writeln!(main.text, "store [{state}, 0], {fuel}").unwrap();
        let (call, result) = (main.call(callee), signatures[callee].result);
        main.define(result, &format!("call {result} {call}"));
        main.observe(result);
        let sum = main.hidden(&format!("load i64 [{state}, 8]"));
        writeln!(main.text, r#"call function "show"({sum})"#).unwrap();
    }
    units.push(start(&(main.text + "return")));
    units
}

/// `CHIBA_SEEDS=0..1000` runs more.
#[test]
fn both_generators_agree_alone_and_mixed() {
    let seeds = std::env::var("CHIBA_SEEDS").unwrap_or_else(|_| "0..12".into());
    let (first, end) = seeds.split_once("..").expect("CHIBA_SEEDS is a range");
    let folder = tempfile::tempdir().unwrap();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let units = program(seed);
        let mixes = [
            [OptLevel::Speed; 2],
            [OptLevel::None; 2],
            [OptLevel::None, OptLevel::Speed],
            [OptLevel::Speed, OptLevel::None],
        ];
        let mut outputs = mixes.iter().zip(0..).map(|(levels, index)| {
            let out = folder.path().join(format!("mix{index}"));
            build_mixed(&units, levels, &out).unwrap();
            (levels, run(&out))
        });
        let (_, expected) = outputs.next().unwrap();
        assert_eq!(expected.lines().count(), 4 * FUNCTIONS);
        outputs.for_each(|(levels, output)| assert_eq!(output, expected, "seed {seed}, at {levels:?}"));
    }
}
