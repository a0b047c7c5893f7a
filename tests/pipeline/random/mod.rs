//! After any edit, a session equals a cold one, whether it is resident or has started from the cache.
//!
//! `CHIBA_SEEDS=100..400` runs those seeds in place of the few that run by default.

mod aimed;
mod catalogue;
mod causes;
mod model;
mod seeds;

use std::ops::Range;

use chiba_pipeline::{ChainEntry, Chains, Config, Goal, Lowering, Optimization};
use chiba_plugin::{Artifact, Outcome, Scope, TakeOver};
use chiba_plugin_rewrite::{ConstFold, SimplifyCfg};
use fastrand::Rng;

use self::model::Model;
use crate::harness::custom::Custom;
use crate::harness::plugins::{Ir, describe, entry, forbidding, plugin, replacing};
use crate::harness::{HOOKS, LAYERS, Project, member};

const DEFAULT_SEEDS: Range<u64> = 0..6;
const EDITS: usize = 9;

fn two_packages(jobs: usize) -> Project {
    Project::with_jobs(jobs, &[]).using(member(model::PACKAGE, &[]))
}

#[test]
fn a_resident_session_equals_a_cold_one() {
    let seeds = seeds::chosen_or(DEFAULT_SEEDS);
    let states = seeds.clone().count() * EDITS;
    let valid: usize = seeds.map(run_seed).sum();
    println!("{valid} of {states} states had no error");
    assert!((states * 2 / 5..states).contains(&valid), "too few states of one kind to show much");
}

/// Gives the number of states that had no error.
fn run_seed(seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed);
    let mut resident = two_packages(rng.usize(1..=2)).with_cache();
    let mut model = Model::new(&mut rng);
    resident.config.before_bir = vec![replacing("swap", 100, 101), peeking(), kernels(), entry(ConstFold)];
    resident.config.before_lir = vec![replacing("swap", 101, 102), entry(SimplifyCfg)];
    if seed % 6 == 2 {
        resident.config.optimization = Optimization::Release;
    }
    // A wide plugin makes each build walk the whole program, which might hide a missed reader.
    if seed % 4 == 1 {
        let (scope, place) = (if rng.bool() { Scope::Package } else { Scope::Target }, rng.usize(..3));
        resident.config.before_bir.insert(place, census("census", scope));
        resident.chain(HOOKS[rng.usize(..2)]).push(census("recount", Scope::Package));
    }
    let (mut last_valid, mut valid) = ((model.clone(), resident.config.clone()), 0);
    for step in 0..EDITS {
        // The cancelled build is of a state that no later one has.
        if step > 0 && rng.u8(..3) == 0 {
            let mut abandoned = model.clone();
            abandoned.edit(&mut rng);
            resident.set_files(abandoned.render());
            let scale = rng.u32(2..9);
            _ = resident.build_cancelled_after(rng.usize(..1 << scale), Goal::Code);
        }
        // Most seeds restart now and then; the others show what only a long life would.
        if seed % 3 != 1 && step > 0 && rng.bool() {
            resident.restart();
        }
        resident.set_files(model.render());
        if rng.u8(..8) == 0 {
            resident.build_to(Goal::Syntax);
        }
        // Checking the edits first has a generator of its own, so that it does not change which edits are made.
        if Rng::with_seed(seed << 8 | step as u64).bool() {
            resident.check_edits();
        }
        // Some seeds link every state, and the others let changes pile up between links.
        let goal = if rng.u8(..3) == 0 || seed % 3 != 2 { Goal::Code } else { Goal::Check };
        let _report = ReportOnPanic { seed, step, model: model.clone() };
        if !resident.assert_equals_cold(goal).has_errors() {
            (last_valid, valid) = ((model.clone(), resident.config.clone()), valid + 1);
        } else if rng.u8(..4) > 0 {
            (model, resident.config) = last_valid.clone();
        }
        (0..rng.u8(1..=2)).for_each(|_| model.edit(&mut rng));
        // A new configuration makes everything dirty, which would hide a missed reader if it came often.
        if rng.u8(..6) == 0 {
            reconfigure(&mut resident, &mut rng);
        }
    }
    valid
}

fn reconfigure(project: &mut Project, rng: &mut Rng) {
    let chain = project.chain(HOOKS[rng.usize(..2)]);
    match rng.u8(..8) {
        0 | 1 => rng.shuffle(chain),
        2 => chain.iter_mut().filter_map(|it| it.args.get_mut("new")).for_each(|new| *new = rng.u8(99..103).into()),
        3 => match chain.iter().position(|it| it.plugin.metadata().name == "ban") {
            Some(index) => _ = chain.remove(index),
            None => chain.insert(rng.usize(..chain.len()), forbidding("ban", 8)),
        },
        4 => {
            let own = Chains { before_bir: vec![peeking(), census("own", Scope::Package)], before_lir: Vec::new() };
            let chains = &mut project.config.packages[0].chains;
            *chains = chains.take().xor(Some(own));
        }
        5 => project.config.packages[0].lowering = if rng.bool() { Lowering::All } else { Lowering::OnDemand },
        _ => toggle_feature(&mut project.config),
    }
}

fn toggle_feature(config: &mut Config) {
    if config.build.features.pop().is_none() {
        config.build.features.push("fast".into());
    }
}

/// Rewrites a constant to a digest of the unit's callees.
fn peeking() -> ChainEntry {
    plugin("peek", |ir, context| {
        if ir.is_prelude() || !ir.ints().contains(&102) {
            return Outcome::Decline;
        }
        let seen: String = ir.callees().iter().map(|callee| describe(context, callee)).collect();
        ir.replace(102, seen.bytes().map(i128::from).sum::<i128>() % 90 + 10)
    })
}

/// Rewrites a constant to a digest of all the units in its call.
fn census(name: &str, scope: Scope) -> ChainEntry {
    let digest = |all: &[Ir]| all.iter().flat_map(Ir::ints).fold(all.len() as i128, |sum, int| sum ^ (int & 63));
    Custom::of_all(name, scope, move |ir, all, _| {
        if ir.ints().contains(&7) { ir.replace(7, digest(all) % 60 + 10) } else { Outcome::Decline }
    })
    .entry()
}

/// Takes `kernel` over, with an artifact that holds its callees.
fn kernels() -> ChainEntry {
    plugin("kernels", |ir, context| {
        if !ir.symbol().path.as_str().ends_with(".kernel") {
            return Outcome::Decline;
        }
        let callees: String = ir.callees().iter().map(|callee| describe(context, callee)).collect();
        let artifact = Artifact::new(ir.symbol().to_string(), ir.text() + &callees);
        Outcome::TakeOver(TakeOver::new(vec![artifact]).with_calls(ir.callees()))
    })
}

struct ReportOnPanic {
    seed: u64,
    step: usize,
    model: Model,
}

impl Drop for ReportOnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}, edit {}:", self.seed, self.step);
            self.model.render().iter().for_each(|(path, text)| eprintln!("// {path}\n{text}"));
        }
    }
}

#[test]
fn output_is_the_same_at_any_number_of_jobs() {
    let mut project = two_packages(1).with(HOOKS[0], [peeking(), kernels(), entry(ConstFold)]);
    project.set_files(Model::new(&mut Rng::with_seed(1)).render());
    let [one, two] = [1, 2].map(|jobs| {
        let mut cold = project.cold(jobs).built();
        (LAYERS.map(|layer| cold.emit(layer)), cold.session.artifacts(), cold.executable().unwrap())
    });
    assert!(one == two && !one.2.is_empty());
}
