//! Runs each target without libFuzzer.

use std::path::Path;
use std::{fs, thread};

use chiba_fuzz::{TARGETS, Verdict, splice};

const SEEDS: usize = 12;
const STACK_BYTES: usize = 512 << 20;

fn on_deep_stack(work: fn()) {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap();
}

#[test]
fn each_target_accepts_some_seeds_and_refuses_some_mutants() {
    on_deep_stack(|| {
        for target in TARGETS {
            let seeds = Vec::from_iter((target.seeds)().take(SEEDS));
            let verdicts = Vec::from_iter(seeds.iter().map(|seed| (target.run)(seed)));
            assert!(verdicts.contains(&Verdict::Accepted), "{} accepts no seed", target.name);
            let mutant = |(text, number): (&Vec<u8>, u32)| {
                let mut out = vec![0; text.len() * 2];
                let length = splice(text, &seeds[0], &mut out, number);
                (target.run)(&out[..length])
            };
            let verdicts = Vec::from_iter(seeds.iter().zip(0..).map(mutant));
            assert!(verdicts.contains(&Verdict::Refused), "{} refuses no mutant", target.name);
        }
    });
}

/// A file's name starts with the right verdict.
#[test]
fn faults_that_were_found_stay_fixed() {
    on_deep_stack(|| {
        for folder in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("regressions")).unwrap().flatten() {
            let target = TARGETS.iter().find(|target| folder.file_name() == target.name).unwrap();
            for file in fs::read_dir(folder.path()).unwrap().flatten() {
                let name = file.file_name().into_string().unwrap();
                let expected = if name.starts_with("accepts_") { Verdict::Accepted } else { Verdict::Refused };
                println!("{}/{name}", target.name);
                assert_eq!((target.run)(&fs::read(file.path()).unwrap()), expected, "{}/{name}", target.name);
            }
        }
    });
}
