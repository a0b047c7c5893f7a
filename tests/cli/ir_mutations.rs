//! Small changes to real IR text are refused or lowered, and never crash a stage. `CHIBA_MUTATIONS` sets how many
//! are made for each program and layer; with it, all of `tests/run` is used.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, thread};

use chiba_pipeline::{Config, Goal, IrText, Layer, Observer, Optimization, Session, Step};
use fastrand::Rng;

const USUAL_PROGRAMS: [&str; 2] =
    ["records_copy_with_changes", "a_one_shot_continuation_traps_when_a_loop_calls_it_again"];
const USUAL_MUTATIONS: usize = 150;
/// Any word of a family may take the place of another.
const FAMILIES: [&str; 6] = [
    "i64 u64 u8 i8 u16 u32 f64 f32 bool object ptr Never String rune",
    "retain release tag array_len array_data load neg not cast bitcast return",
    "add sub mul div rem shl shr and eq lt",
    "break continue reset resetn loop",
    "call tail_call closure call_closure tail_call_closure field capture",
    "Cont1 ContN Array Ref Ptr",
];

struct Unobserved;

impl Observer for Unobserved {
    fn step(&self, _step: Step) {}
}

fn release_session() -> Session {
    let mut session = Session::new(NonZeroUsize::MIN, Arc::new(Unobserved), None).unwrap();
    session.configure(Config { optimization: Optimization::Release, ..Config::default() });
    session
}

/// Each public function with its local ones, and with the layouts of the whole text.
fn pieces(text: &str) -> Vec<String> {
    let is_layout = |line: &&str| line.starts_with("declare type") || line.starts_with("declare data");
    let layouts = Vec::from_iter(text.lines().filter(is_layout)).join("\n");
    let mut pieces: Vec<String> = Vec::new();
    for function in text.split("\n\n").filter(|part| !part.starts_with("declare")) {
        match pieces.last_mut() {
            Some(piece) if function.starts_with("local") => *piece += &format!("\n{function}"),
            _ => pieces.push(format!("{layouts}\n{function}")),
        }
    }
    pieces.retain(|piece| piece.len() < 6000);
    pieces
}

fn mutate(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let (at, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    match rng.u8(..10) {
        0 | 1 => _ = lines.remove(at),
        2 => lines.insert(at, lines[other].clone()),
        3 => lines.swap(at, other),
        4 => lines[at] = lines[other].clone(),
        5 => lines.insert(at, rng.choice(["return ();", "(loop #99 ()): Never;", "check_stack"]).unwrap().into()),
        _ => lines[at] = with_another_word(&lines[at], rng),
    }
    lines.join("\n")
}

fn with_another_word(line: &str, rng: &mut Rng) -> String {
    let mut other = |word: &str| match (word.strip_prefix('b').map(str::parse::<u32>), word.parse::<u32>()) {
        (Some(Ok(block)), _) => Some(format!("b{}", rng.u32(..block + 4))),
        (_, Ok(number)) => Some(rng.u32(number.saturating_sub(4)..=number.saturating_add(2)).to_string()),
        _ => {
            let family = FAMILIES.iter().find(|family| family.split(' ').any(|member| member == word))?;
            rng.choice(Vec::from_iter(family.split(' '))).map(str::to_owned)
        }
    };
    let words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
    let changes = words.filter_map(|word| {
        let start = word.as_ptr().addr() - line.as_ptr().addr();
        Some([&line[..start], &other(word)?, &line[start + word.len()..]].concat())
    });
    let changes: Vec<String> = changes.collect();
    rng.choice(changes).unwrap_or_else(|| line.to_owned())
}

fn try_mutations(programs: &[PathBuf], count: usize) {
    let (mut reader, mut lowered, mut crashes) = (release_session(), 0, 0);
    for (program, seed) in programs.iter().zip(0..) {
        let (mut compiler, mut rng) = (release_session(), Rng::with_seed(seed));
        compiler.set_file("main.chiba", fs::read_to_string(program).unwrap().into());
        compiler.build(Goal::Check);
        for layer in [Layer::Cir, Layer::Bir] {
            let pieces =
                pieces(&(compiler.emit(layer, None, None).unwrap() + &compiler.emit_appendix(layer, None, None)));
            for _ in 0..count {
                let Some(piece) = rng.choice(&pieces) else { break };
                let text = (0..rng.u8(1..3)).fold(format!("\n\n{piece}"), |text, _| mutate(&text, &mut rng));
                let lower =
                    || IrText::parse("f", &text, None).is_ok_and(|it| reader.lower_text(&it, Layer::Lir, None).is_ok());
                match catch_unwind(AssertUnwindSafe(lower)) {
                    Ok(is_valid) => lowered += usize::from(is_valid),
                    Err(_) => {
                        eprintln!("this crashed:\n{text}\n");
                        crashes += 1;
                    }
                }
            }
        }
        eprintln!("{lowered} were lowered up to {}", program.display());
    }
    assert_eq!(crashes, 0);
    assert!(lowered > count / 10, "only {lowered} were valid");
}

#[test]
fn mutated_ir_is_refused_or_lowered() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/run");
    let count: Option<usize> = env::var("CHIBA_MUTATIONS").ok().map(|count| count.parse().unwrap());
    let mut programs: Vec<PathBuf> = USUAL_PROGRAMS.map(|name| folder.join(format!("{name}.chiba"))).into();
    if count.is_some() {
        programs = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        programs.retain(|path| path.extension().is_some_and(|extension| extension == "chiba"));
        programs.sort();
        Rng::with_seed(0).shuffle(&mut programs);
    }
    let work = move || try_mutations(&programs, count.unwrap_or(USUAL_MUTATIONS));
    thread::Builder::new().stack_size(64 << 20).spawn(work).unwrap().join().unwrap();
}
