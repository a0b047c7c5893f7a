//! Snapshot tests for plugins: Chiba source goes in, and the text that `chiba snapshot` would record comes out.
//!
//! ```
//! use chiba::plugin::ir::cir::{Const, Expr, ExprKind, Unit};
//! use chiba::plugin::{Context, Hook, Metadata, Outcome, Plugin};
//! use chiba::testing::{Layer, Snapshot};
//!
//! struct Optimist;
//!
//! impl Plugin for Optimist {
//!     fn metadata(&self) -> Metadata {
//!         Metadata::new("optimist", "1.0.0", &[Hook::BeforeBir])
//!     }
//!
//!     fn before_bir(&self, unit: &Unit, _context: &Context<'_>) -> Outcome<Unit> {
//!         let mut new = unit.clone();
//!         new.rewrite(&mut |expr| (expr.kind == ExprKind::Const(Const::Bool(false))).then(|| Expr::bool(true)));
//!         if new == *unit { Outcome::Decline } else { Outcome::Rewrite(new) }
//!     }
//! }
//!
//! let text = Snapshot::new("def luck(): i64 = if false { 7 } else { 13 }")
//!     .plugin(Hook::BeforeBir, Optimist)
//!     .built_in(Hook::BeforeBir, "const-fold")
//!     .layers([Layer::Cir])
//!     .text();
//!
//! // With insta: `insta::assert_snapshot!(text)`.
//! assert!(text.contains("before-bir: optimist rewrite\nbefore-bir: const-fold rewrite\n"));
//! assert!(text.ends_with("fn main.luck(): i64 = 7i64\n"));
//! ```

mod chain;

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::sync::Arc;

use chiba_manifest::BaseProfile;
use chiba_pipeline::{
    Config, Diagnostic, Goal, Home, Journeys, Observer, Optimization, SccId, Session, Severity, Step, Text,
};
use chiba_plugin::{Build, Hook, Plugin};

use crate::args::Target;
use crate::report::{Palette, Renderer};
use crate::snapshot::text::render;
use crate::{problem, stack};
use chain::Chain;

const PACKAGE: &str = "app";
const FILE: &str = "src/main.chiba";

/// A build of one source text, in memory. It uses no file and no cache.
#[derive(Debug, Clone)]
#[must_use]
pub struct Snapshot {
    source: Arc<str>,
    chain: Chain,
    target: Target,
    profile: String,
    definitions: Option<Vec<String>>,
    layers: Vec<Layer>,
}

/// What a snapshot shows besides outcomes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layer {
    /// CIR, as first made and after each plugin that changed it.
    Cir,
    /// The same for BIR.
    Bir,
    /// LIR.
    Lir,
    /// The artifacts of take-overs, as text.
    Artifacts,
}

impl Snapshot {
    /// Starts with no plugin, the native target, the `dev` profile, and all definitions and layers. The source is the
    /// file `src/main.chiba` of a package `app`, and needs no entry.
    pub fn new(source: &str) -> Self {
        Self {
            source: source.into(),
            chain: Chain::default(),
            target: Target::Native,
            profile: BaseProfile::Dev.name().to_owned(),
            definitions: None,
            layers: vec![Layer::Cir, Layer::Bir, Layer::Lir, Layer::Artifacts],
        }
    }

    /// Adds a plugin to the end of a hook's chain.
    pub fn plugin(mut self, hook: Hook, plugin: impl Plugin + 'static) -> Self {
        self.chain.add_own(hook, plugin);
        self
    }

    /// Adds a built-in plugin, such as `const-fold`, to the end of a hook's chain.
    pub fn built_in(mut self, hook: Hook, name: &str) -> Self {
        self.chain.add_built_in(hook, name);
        self
    }

    /// Sets the arguments of the plugin that was added last, as the text of a JSON object or a `serde_json::Value`.
    ///
    /// # Panics
    ///
    /// If they are no JSON object, or no plugin has been added.
    #[track_caller]
    pub fn args(mut self, json: impl Display) -> Self {
        let args = serde_json::from_str(&json.to_string()).expect("the arguments are no JSON object");
        *self.chain.last_args().expect("`args` must follow the plugin that they are for") = args;
        self
    }

    /// Sets the target, as `--target` does. For WASM, `wasm` ends the chain unless another plugin has a link step.
    ///
    /// # Panics
    ///
    /// If there is no such target.
    #[track_caller]
    pub fn target(self, name: &str) -> Self {
        let Ok(target) = Target::parse(name) else {
            panic!("there is no target `{name}`; the targets are {:?}", Target::ALL.map(Target::name));
        };
        Self { target, ..self }
    }

    /// Sets the profile, whose name plugins see. Only `release` optimises.
    pub fn profile(self, name: &str) -> Self {
        Self { profile: name.to_owned(), ..self }
    }

    /// Shows only the SCCs of the definitions with these full paths, such as `main.f`. They may be the prelude's.
    pub fn definitions(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { definitions: Some(paths.into_iter().map(Into::into).collect()), ..self }
    }

    /// Shows only these layers. With none, the outcomes are left.
    pub fn layers(self, layers: impl IntoIterator<Item = Layer>) -> Self {
        Self { layers: layers.into_iter().collect(), ..self }
    }

    /// Runs both hooks, as `chiba check` does, and gives the record of each SCC, sorted and parted by empty lines.
    /// If there is an error, in the source or the chain or from a plugin, it gives the diagnostics instead.
    ///
    /// The text is for people, and follows the compiler's lowering from one version to the next.
    #[must_use]
    pub fn text(&self) -> String {
        let records = stack::on_deep_stack(|| self.records()).unwrap_or_else(|problem| Err(vec![*problem]));
        records.unwrap_or_else(|diagnostics| {
            let mut text = String::new();
            Renderer::new(Palette::Plain, None).render_all(&diagnostics, |one| text += one);
            text
        })
    }

    fn records(&self) -> Result<String, Vec<Diagnostic>> {
        let session = Session::new(NonZeroUsize::MIN, Arc::new(Unobserved), None);
        let mut session = session.map_err(|cause| vec![*problem::no_thread(cause)])?;
        let is_release = self.profile == BaseProfile::Release.name();
        session.configure(Config {
            build: Build::new(PACKAGE.to_owned(), self.target.triple(), self.profile.clone(), Vec::new()),
            optimization: if is_release { Optimization::Release } else { Optimization::Dev },
            ..self.chain.config(self.target)?
        });
        session.set_file(FILE, self.source.clone());
        let diagnostics = session.build(Goal::Check);
        if diagnostics.iter().any(|it| it.severity == Severity::Error) {
            return Err(diagnostics);
        }
        let texts = Vec::from_iter(self.layers.iter().map(|layer| match layer {
            Layer::Cir => Text::Cir,
            Layer::Bir => Text::Bir,
            Layer::Lir => Text::Lir,
            Layer::Artifacts => Text::Artifacts,
        }));
        session.journeys(|journeys| Ok(journeys.map(&self.chosen(journeys)?, &texts, |it| render(&it)).join("\n")))
    }

    fn chosen(&self, journeys: &Journeys<'_>) -> Result<Vec<SccId>, Vec<Diagnostic>> {
        let mut all = journeys.all();
        let Some(definitions) = &self.definitions else {
            let homes = journeys.map(&all, &[], |journey| journey.home);
            return Ok(all.into_iter().zip(homes).filter(|(_, home)| *home == Home::Root).map(|it| it.0).collect());
        };
        let found = journeys.of_definitions(&Vec::from_iter(definitions.iter().map(String::as_str)));
        if let Some((path, _)) = definitions.iter().zip(&found).find(|(_, sccs)| sccs.is_empty()) {
            let (message, help) = (format!("`{path}` has no code in this build"), "give a full path, such as `main.f`");
            return Err(vec![*problem::error_with_help("unknown-definition", message, help)]);
        }
        all.retain(|scc| found.iter().any(|sccs| sccs.contains(scc)));
        Ok(all)
    }
}

struct Unobserved;

impl Observer for Unobserved {
    fn step(&self, _step: Step) {}
}
