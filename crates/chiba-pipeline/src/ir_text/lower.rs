//! Takes the units of a file to a later layer, with no plugins.

use std::cell::RefCell;
use std::sync::Arc;

use chiba_ir::{Declarations, Path, Symbol, bir};
use chiba_lower::LowerError;
use chiba_native::OptLevel;
use chiba_optimise::{Callees, Template};
use chiba_plugin::Hook;
use chiba_plugin::recording::Ir;
use rustc_hash::FxHashMap;

use super::contents::Contents;
use super::grouping::nodes_of;
use super::{IrText, appendix, text_of};
use crate::bug::UnitStep;
use crate::driver::diagnostics::error;
use crate::report::{Diagnostic, Layer, Step, StepKind};

pub(super) fn emit(
    input: &IrText,
    contents: &Contents<'_>,
    layer: Layer,
    def: Option<&str>,
) -> Result<String, Vec<Diagnostic>> {
    if layer == Layer::Cir && input.hook() != Hook::BeforeBir {
        let message = format!("`{}` is BIR, which cannot be turned back into CIR", input.name);
        let help = Some("`emit bir` and `emit lir` take BIR".into());
        return Err(vec![Diagnostic { help, ..error("wrong-layer", message) }]);
    }
    let (wanted, context) = match def {
        Some(def) => (units_holding(def, input, contents)?, Vec::new()),
        None => (contents.own(), contents.context()),
    };
    let lowering = Lowering { contents, templates: RefCell::default() };
    let at_layer = |indices: Vec<usize>| {
        let lower = |unit: &Ir| match layer {
            Layer::Cir => Ok(unit.clone()),
            Layer::Bir | Layer::Lir => lowering.bir(unit).map(Ir::Bir).map_err(|fault| too_large(input, &fault)),
        };
        indices.into_iter().map(|index| lower(&contents.units[index])).collect::<Result<Vec<Ir>, _>>()
    };
    let units = at_layer(wanted)?;
    if layer != Layer::Cir && input.hook() == Hook::BeforeBir {
        units.iter().for_each(|unit| lowering.report(unit, StepKind::Bir));
    }
    if layer == Layer::Lir {
        return Ok(Vec::from_iter(units.iter().map(|unit| lowering.lir(unit).to_string())).join("\n"));
    }
    let appendix = appendix::write(&units, &at_layer(context)?, contents.library.clone(), contents, contents.prelude);
    Ok(Vec::from_iter(units.iter().map(text_of)).join("\n") + &appendix)
}

pub(super) fn lir(input: &IrText, contents: &Contents<'_>) -> Result<Vec<chiba_lir::Unit>, Vec<Diagnostic>> {
    let lowering = Lowering { contents, templates: RefCell::default() };
    let lower = |index: usize| lowering.bir(&contents.units[index]).map(|unit| lowering.lir(&Ir::Bir(unit)));
    contents.own().into_iter().map(lower).collect::<Result<_, _>>().map_err(|fault| too_large(input, &fault))
}

fn units_holding(def: &str, input: &IrText, contents: &Contents<'_>) -> Result<Vec<usize>, Vec<Diagnostic>> {
    let holds = |&index: &usize| contents.units[index].members().iter().any(|member| member.path.as_str() == def);
    let found: Vec<usize> = (0..contents.units.len()).filter(holds).collect();
    if found.is_empty() {
        let help = Some("give a full path, such as `main.main`".into());
        let message = format!("there is no definition `{def}` in `{}`", input.name);
        return Err(vec![Diagnostic { help, ..error("unknown-definition", message) }]);
    }
    Ok(found)
}

fn too_large(input: &IrText, LowerError { function, message }: &LowerError) -> Vec<Diagnostic> {
    let index = nodes_of(&input.functions).iter().position(|node| node.symbol == function).unwrap_or_default();
    let fault = input.fault(input.offsets[index].header, format!("cannot compile `{function}`: {message}"));
    vec![Diagnostic { code: chiba_sema::Code::Limit.name(), ..fault }]
}

struct Lowering<'a, 'db> {
    contents: &'a Contents<'db>,
    templates: RefCell<FxHashMap<Symbol, Option<Arc<Template>>>>,
}

impl Lowering<'_, '_> {
    fn bir(&self, unit: &Ir) -> Result<Arc<bir::Unit>, LowerError> {
        let scc = || unit.members().into();
        match unit {
            Ir::Cir(unit) => {
                let lowered = UnitStep::Bir.of(scc, || chiba_lower::to_bir(unit, self.contents))?;
                UnitStep::Verify.of(scc, || {
                    debug_assert_eq!(lowered.verify(self.contents), Ok(()), "the compiler made invalid IR");
                });
                Ok(Arc::new(lowered))
            }
            Ir::Bir(unit) => Ok(unit.clone()),
        }
    }

    fn lir(&self, unit: &Ir) -> chiba_lir::Unit {
        let Ir::Bir(source) = unit else { unreachable!("LIR is made from BIR") };
        let db = self.contents.prelude.0.0;
        let options = db.shared().options;
        self.report(unit, StepKind::Lir);
        let scc = || unit.members().into();
        let optimise = || UnitStep::Optimise.of(scc, || chiba_optimise::optimise(source, self));
        let optimised = (options.opt_level(db) == OptLevel::Speed).then(optimise);
        UnitStep::Lir.of(scc, || chiba_lower::to_lir(optimised.as_ref().unwrap_or(source), options.heap(db)))
    }

    fn report(&self, unit: &Ir, kind: StepKind) {
        self.contents.prelude.0.0.shared().observer.step(Step {
            scc: unit.members().into(),
            kind,
            reason: None,
            why: None,
        });
    }
}

impl Callees for Lowering<'_, '_> {
    fn function(&self, symbol: &Symbol) -> Option<Arc<Template>> {
        let make = || {
            let unit = match self.contents.homes.get(symbol) {
                Some(&index) => self.bir(&self.contents.units[index]).ok()?,
                None => Arc::new(self.contents.prelude.bir(symbol)?),
            };
            Template::of(&unit).map(Arc::new)
        };
        self.templates.borrow_mut().entry(symbol.clone()).or_insert_with(make).clone()
    }

    fn initialiser(&self, path: &Path) -> Option<Arc<Template>> {
        self.contents.static_type(path).filter(|_| self.contents.library.is_none())?;
        self.function(&Symbol::new(path.clone()))
    }
}
