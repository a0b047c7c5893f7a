//! The text of the live units at one layer.

use chiba_ir::{Path, Symbol};
use chiba_plugin::Hook;
use chiba_plugin::recording::Ir;
use chiba_sema::Unit;

use super::diagnostics::error;
use super::units::Units;
use crate::database::{Database, Db};
use crate::queries::{self, Exit, Through, Walk};
use crate::report::{Diagnostic, Layer};

pub(crate) fn emit(
    db: &Database,
    units: &Units,
    layer: Layer,
    def: Option<&str>,
    after: Option<&str>,
) -> Result<String, Box<Diagnostic>> {
    let through = after.map_or(Ok(Through::None), |plugin| point_in_chain(db, layer, plugin))?;
    let wanted = wanted(db, units, def);
    if let Some(def) = def.filter(|_| wanted.is_empty()) {
        return Err(Box::new(nothing_to_emit(db, def)));
    }
    let texts: Vec<String> = wanted.into_iter().map(|unit| text_of(db, unit, layer, through)).collect();
    Ok(texts.join("\n"))
}

/// The CIR or BIR of which [`emit`] gives the text.
pub(crate) fn units_at(db: &Database, units: &Units, layer: Layer, def: Option<&str>, after: Option<&str>) -> Vec<Ir> {
    let through = after.map_or(Through::None, Through::After);
    let ir_of = |unit| match layer {
        Layer::Cir => Walk::new(db, unit).cir_after(through).ok().filter(|it| it.ir(db).hook() == Hook::BeforeBir),
        Layer::Bir => Walk::new(db, unit).bir_after(through).ok(),
        Layer::Lir => None,
    };
    wanted(db, units, def).into_iter().filter_map(ir_of).map(|version| version.ir(db).unpack()).collect()
}

fn wanted(db: &Database, units: &Units, def: Option<&str>) -> Vec<Unit> {
    let is_wanted = |symbol: &Symbol| match def {
        Some(def) => symbol.path.as_str() == def,
        None => !chiba_sema::is_from_prelude(db, &symbol.path),
    };
    let leader = |unit| units.leader(unit);
    let mut wanted: Vec<Unit> =
        units.live(db).into_iter().filter(|unit| is_wanted(unit.symbol(db))).map(leader).collect();
    wanted.sort_by_key(|unit| unit.symbol(db));
    wanted.dedup();
    wanted
}

fn point_in_chain<'a>(db: &Database, layer: Layer, plugin: &'a str) -> Result<Through<'a>, Box<Diagnostic>> {
    let refuse = |message| Box::new(error("unknown-plugin", message));
    let hook = match layer {
        Layer::Cir => Hook::BeforeBir,
        Layer::Bir => Hook::BeforeLir,
        Layer::Lir => return Err(refuse("no plugin runs on LIR, so there is no point after one".into())),
    };
    let mut slots = db.shared().options.lanes(db).flat_map(|lane| lane.chain(db, hook).order(db));
    if !slots.any(|slot| *slot.runner(db).name == *plugin) {
        return Err(refuse(format!("no plugin `{plugin}` runs at `{}` in this build", hook.name())));
    }
    Ok(Through::After(plugin))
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

fn text_of(db: &Database, unit: Unit, layer: Layer, through: Through<'_>) -> String {
    let mut walk = Walk::new(db, unit);
    let version = match layer {
        Layer::Cir => walk.cir_after(through),
        Layer::Bir => walk.bir_after(through),
        Layer::Lir => walk.bir_after(Through::All),
    };
    let comment = |what: String| format!("// {}: {what}\n", unit.symbol(db).to_string().escape_debug());
    let mut text = String::new();
    for culprit in walk.trail.take_overs.iter().map(|taken| &taken.culprit) {
        text += &comment(format!("taken over by {} at {}", culprit.plugin.escape_debug(), culprit.hook.name()));
    }
    text + &match version.map(|version| (version, version.ir(db).unpack())) {
        Ok((version, _)) if layer == Layer::Lir => queries::take_lir(db, version).to_string(),
        Ok((_, Ir::Cir(unit))) => unit.to_string(),
        Ok((_, Ir::Bir(unit))) if layer == Layer::Bir => unit.to_string(),
        Ok(_) | Err(Exit::TakenOver(_)) => String::new(),
        Err(Exit::MemberOf(_) | Exit::Failed(_) | Exit::Waiting(_) | Exit::Blocked(_)) => {
            comment("it has no IR at this layer".into())
        }
    }
}
