//! CIR and BIR that pass the verifier go through the plugins and every later stage, and stay valid.

use std::fmt::Debug;

use chiba_ir::{bir, cir};
use chiba_pipeline::{ChainEntry, Config, Diagnostic, Goal, IrText, Layer};
use chiba_plugin::wire::{IrFormat, Offered};
use chiba_plugin::{Context, ErrorKind, Hook, Metadata, Outcome, Plugin};
use chiba_plugin_gpu::GpuKernel;
use chiba_plugin_rewrite::{ConstFold, SimplifyCfg};

use crate::sessions::{self, FILE, Lasting, enabled, judge};
use crate::wasm::ValidWasm;
use crate::{Seeds, Verdict, lir, samples};

static DEV: Lasting = Lasting::new(Config::default);
static RELEASE: Lasting = Lasting::new(sessions::release);
static WASM: Lasting = Lasting::new(sessions::wasm);

pub fn run_cir(text: &str) -> Verdict {
    verdict(lower_cir(text))
}

pub fn run_bir(text: &str) -> Verdict {
    verdict(lower_bir(text))
}

type Lowered<T> = Result<T, Vec<Diagnostic>>;

fn verdict(lowered: Lowered<()>) -> Verdict {
    judge(&lowered.err().unwrap_or_default())
}

fn parse(text: &str, hook: Hook) -> Lowered<IrText> {
    IrText::parse("input", text, Some(hook)).map_err(|diagnostic| vec![*diagnostic])
}

fn lower_cir(text: &str) -> Lowered<()> {
    let input = parse(text, Hook::BeforeBir)?;
    let bir = DEV.with(|session| session.lower_text(&input, Layer::Bir, None))?;
    rewrite(&input, &enabled(RoundTrip))?;
    rewrite(&input, &enabled(ConstFold))?;
    take_over(&input, &enabled(GpuKernel))?;
    if let Err(diagnostics) = lower_bir(&bir) {
        assert!(
            diagnostics.iter().all(|it| it.code == "limit"),
            "its BIR is refused: {}\n{bir}",
            diagnostics[0].message
        );
    }
    Ok(())
}

fn lower_bir(text: &str) -> Lowered<()> {
    let input = parse(text, Hook::BeforeLir)?;
    for (session, level) in [&DEV, &RELEASE].into_iter().zip(lir::LEVELS) {
        for unit in session.with(|session| session.lir_of_text(&input))? {
            chiba_native::compile(&unit, level).unwrap();
        }
    }
    rewrite(&input, &enabled(RoundTrip))?;
    rewrite(&input, &enabled(SimplifyCfg))?;
    take_over(&input, &enabled(ValidWasm))
}

/// The plugin must not fail, and the session verifies its rewrites.
fn rewrite(input: &IrText, plugin: &ChainEntry) -> Lowered<()> {
    for (_, reply) in DEV.with(|session| session.replay_text(input, plugin))?.replies {
        assert!(!matches!(reply.outcome, Outcome::Error(_)), "{:?}", reply.outcome);
    }
    Ok(())
}

/// The plugin may refuse a unit, but must not crash.
fn take_over(input: &IrText, plugin: &ChainEntry) -> Lowered<()> {
    for (_, reply) in WASM.with(|session| session.replay_text(input, plugin))?.replies {
        assert!(!matches!(&reply.outcome, Outcome::Error(it) if it.kind != ErrorKind::Answer), "{:?}", reply.outcome);
    }
    Ok(())
}

/// Makes all that a plugin in another process would be sent, and reads the IR back.
struct RoundTrip;

impl RoundTrip {
    fn check<U: Offered + PartialEq + Debug>(unit: &U) -> Outcome<U> {
        unit.facts_json();
        for format in [IrFormat::Text, IrFormat::Json] {
            assert_eq!(U::read(&unit.ir(format)).as_ref(), Ok(unit));
        }
        Outcome::Decline
    }
}

impl Plugin for RoundTrip {
    fn metadata(&self) -> Metadata {
        Metadata::new("round-trip", "1.0.0", &[Hook::BeforeBir, Hook::BeforeLir])
    }

    fn before_bir(&self, unit: &cir::Unit, _context: &Context<'_>) -> Outcome<cir::Unit> {
        Self::check(unit)
    }

    fn before_lir(&self, unit: &bir::Unit, _context: &Context<'_>) -> Outcome<bir::Unit> {
        Self::check(unit)
    }
}

pub fn cir_seeds() -> Seeds {
    samples::into_seeds(emitted(Layer::Cir))
}

pub fn bir_seeds() -> Seeds {
    samples::into_seeds(emitted(Layer::Bir))
}

/// The text of each plain function of the samples, with the declarations that it needs.
pub fn emitted(layer: Layer) -> impl Iterator<Item = String> {
    let mut session = sessions::new(Config::default(), None);
    samples::programs().into_iter().flat_map(move |program| {
        let mut texts = Vec::new();
        session.set_file(FILE, program.as_str().into());
        if judge(&session.build(Goal::Check)) == Verdict::Refused {
            return texts;
        }
        for name in program.lines().filter_map(|line| line.strip_prefix("def ")?.split(['(', ':', '[']).next()) {
            let path = format!("main.{name}");
            if let Ok(text) = session.emit(layer, Some(&path), None) {
                texts.push(text + &session.emit_appendix(layer, Some(&path), None));
            }
        }
        // Only a whole program has callees to inline.
        texts.extend(session.emit(layer, None, None).map(|text| text + &session.emit_appendix(layer, None, None)));
        texts
    })
}
