//! What modules compute, on an engine.

use std::fmt::Write;

use fastrand::Rng;
use wasmi::{Engine, Instance, Module, Store};

use crate::{entry, fragment, link_fragments};

/// Calls the export `f` of a module with only these functions, once for each input.
fn results(functions: &str, inputs: &[i64]) -> Vec<i64> {
    let engine = Engine::default();
    let module =
        Module::new(&engine, link_fragments(vec![fragment(&entry("return")), fragment(functions)]).unwrap()).unwrap();
    let mut store = Store::new(&engine, ());
    let function = Instance::new(&mut store, &module, &[]).unwrap().get_typed_func::<i64, i64>(&store, "f").unwrap();
    inputs.iter().map(|&input| function.call(&mut store, input).unwrap()).collect()
}

const PARAMS: usize = 3;
const FUEL: i64 = 40;

/// Operands are indexes into a block's values: the function's input, the block's parameters, then its results.
enum Step {
    Add(usize, usize),
    Mul(usize, usize),
    Xor(usize, usize),
    Read,
    Write(usize),
}

struct Block {
    steps: Vec<Step>,
    /// The first edge is taken if the one value is less than the other.
    test: [usize; 2],
    edges: [(usize, [usize; PARAMS]); 2],
}

fn random_block(random: &mut Rng, blocks: usize) -> Block {
    let (mut steps, mut values) = (Vec::new(), 1 + PARAMS);
    for _ in 0..random.usize(..10) {
        let (a, b) = (random.usize(..values), values - 1);
        let step = [Step::Add(a, b), Step::Mul(b, a), Step::Xor(a, b), Step::Read, Step::Write(a)];
        steps.extend(random.choice(step));
        values += usize::from(!matches!(steps.last(), Some(Step::Write(_))));
    }
    let edges = [(); 2].map(|()| (random.usize(..blocks), [(); PARAMS].map(|()| random.usize(..values))));
    Block { steps, test: [(); 2].map(|()| random.usize(..values)), edges }
}

fn interpret(blocks: &[Block], input: i64) -> i64 {
    let (mut block, mut args, mut cell) = (&blocks[0], [input, FUEL, 1], input);
    for _ in 0..FUEL {
        let mut values = [&[input], &args[..]].concat();
        for step in &block.steps {
            match *step {
                Step::Add(a, b) => values.push(values[a].wrapping_add(values[b])),
                Step::Mul(a, b) => values.push(values[a].wrapping_mul(values[b])),
                Step::Xor(a, b) => values.push(values[a] ^ values[b]),
                Step::Read => values.push(cell),
                Step::Write(a) => cell = values[a],
            }
        }
        let (next, passed) = block.edges[usize::from(values[block.test[0]] >= values[block.test[1]])];
        (block, args) = (&blocks[next], passed.map(|index| values[index]));
    }
    args.into_iter().fold(cell, i64::wrapping_sub)
}

/// Each block gets one more before it, which leaves when the fuel is spent.
fn text(blocks: &[Block]) -> String {
    let mut code = format!(
        "fn main.f(i64): i64 export \"f\" {{
        b0(%0: i64): %1: i64 = const {FUEL} %2: i64 = const 1 %3: ptr = runtime_state store %3, %0 jump b2(%1, %0, %1, %2)
        b1(%4: i64, %5: i64, %6: i64):
            %7: i64 = load %3 %8: i64 = sub %7, %4 %9: i64 = sub %8, %5 %10: i64 = sub %9, %6 return %10\n"
    );
    for (block, id) in blocks.iter().zip(1..) {
        let name = |index: usize| if index == 0 { "%0".into() } else { format!("%{}", id * 100 + index) };
        let [a, b, c, fuel, is_spent, left, is_less] = [1, 2, 3, 90, 91, 92, 93].map(name);
        let (head, body) = (2 * id, 2 * id + 1);
        _ = writeln!(code, "b{head}({fuel}: i64, {a}: i64, {b}: i64, {c}: i64): {is_spent}: bool = lt {fuel}, %2");
        _ = writeln!(code, "branch {is_spent}, b1({a}, {b}, {c}), b{body}\nb{body}: {left}: i64 = sub {fuel}, %2");
        let mut results = (1 + PARAMS..).map(name);
        for step in &block.steps {
            let op = match *step {
                Step::Add(a, b) => format!("add {}, {}", name(a), name(b)),
                Step::Mul(a, b) => format!("mul {}, {}", name(a), name(b)),
                Step::Xor(a, b) => format!("xor {}, {}", name(a), name(b)),
                Step::Read => "load %3".into(),
                Step::Write(a) => {
                    _ = writeln!(code, "store %3, {}", name(a));
                    continue;
                }
            };
            _ = writeln!(code, "{}: i64 = {op}", results.next().unwrap());
        }
        let edges = block.edges.map(|(to, args)| format!("b{}({left}, {})", 2 * to + 2, args.map(name).join(", ")));
        let (test, edges) = (block.test.map(name).join(", "), edges.join(", "));
        _ = writeln!(code, "{is_less}: bool = lt {test}\nbranch {is_less}, {edges}");
    }
    code + "}"
}

/// The graphs are often irreducible, their edges swap parameters, and their reads lie between writes.
#[test]
fn any_graph_of_blocks_computes_what_it_says() {
    let mut random = Rng::with_seed(2);
    for _ in 0..300 {
        let count = random.usize(1..7);
        let blocks: Vec<_> = (0..count).map(|_| random_block(&mut random, count)).collect();
        let (text, inputs) = (text(&blocks), [3, random.i64(..), random.i64(..)]);
        assert_eq!(results(&text, &inputs), inputs.map(|input| interpret(&blocks, input)), "{text}");
    }
}

#[test]
fn a_huge_switch_finds_each_case() {
    for (first, stride, count) in [(-5, 1, 70_000), (i64::MIN, 1 << 50, 3000), (i64::MAX - 399, 2, 200)] {
        let key = |case: i64| first + case * stride;
        let cases: Vec<_> = (0..count).map(|case| format!("{}: b{}", key(case), 2 + case % 7)).collect();
        let arms = (1..9).map(|arm| format!("b{arm}: %{arm}: i64 = const {arm} return %{arm}\n"));
        let (cases, arms) = (cases.join(", "), arms.collect::<String>());
        let text = format!("fn main.f(i64): i64 export \"f\" {{ b0(%0: i64): switch %0 [{cases}] else b1\n{arms}}}");
        let misses = [first.wrapping_sub(1), key(count - 1) + 1, first.wrapping_add(1 << 32)];
        let inputs: Vec<_> = (0..count).step_by(11).map(key).chain(misses).collect();
        let expected: Vec<_> = (0..count).step_by(11).map(|case| 2 + case % 7).chain([1; 3]).collect();
        assert_eq!(results(&text, &inputs), expected);
    }
}

#[test]
fn a_long_chain_of_values_is_emitted_without_deep_recursion() {
    let chain: String = (0..40_000).map(|value| format!("%{}: i64 = add %{value}, %0\n", value + 1)).collect();
    let text = format!("fn main.f(i64): i64 export \"f\" {{ b0(%0: i64): {chain} return %40000 }}");
    assert_eq!(results(&text, &[2]), [80_002]);
}

/// The checking allocator relies on this. The helpers here add 1 and 100 to the first word of the run-time state.
#[test]
fn a_count_goes_to_the_helpers_if_the_object_is_dead_or_dying() {
    let helper = |name: &str, weight: u8| {
        format!(
            "fn std.rt_{name}(ptr) {{ b0(%0: ptr):
                %1: ptr = runtime_state %2: i64 = load %1 %3: i64 = const {weight} %4: i64 = add %2, %3 store %1, %4 return }}"
        )
    };
    let function = r#"fn main.f(i64): i64 export "f" { b0(%0: i64):
        %1: ptr = runtime_state %2: i64 = const 0 store %1, %2
        %3: object = const "text" %4: ptr = array_data %3 %5: i64 = cast %4 %6: i64 = const 24 %7: i64 = sub %5, %6
        %8: ptr = cast %7 %9: u32 = cast %0
        store %8, %9 retain %3 store %8, %9 release %3
        %10: object = const immediate 65535 retain %10 release %10
        %11: i64 = load %1 return %11 }"#;
    let functions = [function, &helper("retain", 1), &helper("release", 100)].join("\n");
    assert_eq!(results(&functions, &[0, 1, 2]), [101, 100, 0]);
}
