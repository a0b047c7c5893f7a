//! Any source gets diagnostics, or else code. A compiler with debug assertions verifies each layer on the way.

use std::fs;

use chiba_pipeline::{Config, Goal, Session};
use chiba_plugin_gpu::GpuKernel;
use chiba_plugin_rewrite::{ConstFold, SimplifyCfg};

use crate::sessions::{self, FILE, Lasting, enabled, judge};
use crate::{Seeds, Verdict, samples, wasm};

static WITH_PLUGINS: Lasting = Lasting::new(|| Config {
    before_bir: vec![enabled(ConstFold), enabled(GpuKernel)],
    before_lir: vec![enabled(SimplifyCfg)],
    ..Config::default()
});
static RELEASE: Lasting = Lasting::new(sessions::release);
static WASM: Lasting = Lasting::new(sessions::wasm);

pub fn run(text: &str) -> Verdict {
    let build = |session: &mut Session| {
        session.set_file(FILE, text.into());
        let diagnostics = session.build(Goal::Code);
        for diagnostic in &diagnostics {
            let blamed = diagnostic.plugin.as_ref().map(|blame| blame.plugin.as_str());
            assert!(!matches!(blamed, Some("const-fold" | "simplify-cfg")), "{diagnostic:?}");
        }
        judge(&diagnostics)
    };
    // One kind of build for each input leaves time for three times as many inputs.
    match text.len() % 3 {
        0 => WITH_PLUGINS.with(build),
        1 => RELEASE.with(build),
        _ => WASM.with(|session| {
            let verdict = build(session);
            if verdict == Verdict::Accepted && session.has_entry() { link_module(session) } else { verdict }
        }),
    }
}

fn link_module(session: &mut Session) -> Verdict {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("main.wasm");
    if let Err(diagnostic) = session.link(&out) {
        return judge(&[*diagnostic]);
    }
    wasm::validate(&fs::read(out).unwrap());
    Verdict::Accepted
}

/// Each paragraph is a seed too, since short inputs are quick.
pub fn seeds() -> Seeds {
    let programs = samples::programs();
    let paragraphs = programs.iter().flat_map(|program| program.split("\n\n")).map(str::to_owned);
    samples::into_seeds(Vec::from_iter(programs.iter().cloned().chain(paragraphs)))
}
