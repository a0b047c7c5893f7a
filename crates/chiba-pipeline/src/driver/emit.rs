//! The text of the live units at one layer.

use chiba_ir::{Path, Symbol};
use chiba_plugin::Hook;
use chiba_sema::Unit;

use super::diagnostics::error;
use super::units::Units;
use crate::database::{Database, Db};
use crate::queries::{self, Exit, Ir, Through};
use crate::report::{Diagnostic, Layer};

pub(crate) fn emit(
    db: &Database,
    units: &Units,
    layer: Layer,
    def: Option<&str>,
    after: Option<&str>,
) -> Result<String, Box<Diagnostic>> {
    let through = after.map_or(Ok(Through::None), |plugin| point_in_chain(db, layer, plugin))?;
    let is_wanted = |symbol: &Symbol| match def {
        Some(def) => symbol.path.as_str() == def,
        None => !chiba_sema::is_from_prelude(db, &symbol.path),
    };
    let leader = |unit: Unit| match queries::lowered(db, unit) {
        Err(Exit::MemberOf(_)) => units.node(unit).demands[0],
        _ => unit,
    };
    let mut wanted: Vec<Unit> =
        units.live(db).into_iter().filter(|unit| is_wanted(unit.symbol(db))).map(leader).collect();
    wanted.sort_by_key(|unit| unit.symbol(db));
    wanted.dedup();
    if let Some(def) = def.filter(|_| wanted.is_empty()) {
        return Err(Box::new(nothing_to_emit(db, def)));
    }
    let texts: Vec<String> = wanted.into_iter().map(|unit| text_of(db, unit, layer, through)).collect();
    Ok(texts.join("\n"))
}

fn point_in_chain(db: &Database, layer: Layer, plugin: &str) -> Result<Through, Box<Diagnostic>> {
    let refuse = |message| Box::new(error("unknown-plugin", message));
    let hook = match layer {
        Layer::Cir => Hook::BeforeBir,
        Layer::Bir => Hook::BeforeLir,
        Layer::Lir => return Err(refuse("no plugin runs on LIR, so there is no point after one".into())),
    };
    let order = db.shared().options.chain(db, hook).order(db);
    let slot = order.iter().find(|slot| *slot.runner(db).name == *plugin);
    slot.map(|&slot| Through::After(slot))
        .ok_or_else(|| refuse(format!("no plugin `{plugin}` runs at `{}` in this build", hook.name())))
}

fn nothing_to_emit(db: &Database, def: &str) -> Diagnostic {
    if chiba_sema::place_of(db, &Path::new(def), None).is_some() {
        let note = "a type or an extern has no code of its own, and a generic or prelude function has some only where it is used";
        return Diagnostic {
            notes: vec![note.into()],
            ..error("unknown-definition", format!("`{def}` has no code in this build"))
        };
    }
    let help = Some("give a full path, such as `main.main`".into());
    Diagnostic { help, ..error("unknown-definition", format!("there is no definition `{def}`")) }
}

fn text_of(db: &Database, unit: Unit, layer: Layer, through: Through) -> String {
    let version = match layer {
        Layer::Cir => queries::cir_after(db, unit, through).map(|(version, _)| version),
        Layer::Bir => queries::bir_after(db, unit, through),
        Layer::Lir => queries::lowered(db, unit).clone(),
    };
    let comment = |what: String| format!("// {}: {what}\n", unit.symbol(db).to_string().escape_debug());
    match version.map(|version| (version, version.ir(db))) {
        Ok((version, _)) if layer == Layer::Lir => queries::lir(db, version).unit.to_string(),
        Ok((_, Ir::Cir(unit))) => unit.to_string(),
        Ok((_, Ir::Bir(unit))) => unit.to_string(),
        Err(Exit::TakenOver(taken)) => {
            comment(format!("taken over by {} at {}", taken.culprit.plugin, taken.culprit.hook.name()))
        }
        Err(Exit::MemberOf(_) | Exit::Failed(_)) => comment("it has no IR at this layer".into()),
    }
}
