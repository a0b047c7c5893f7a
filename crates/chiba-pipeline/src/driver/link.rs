//! Runs the plugins' link steps, hands the live units' code to the linker, and words its errors.

use std::collections::BTreeMap;
use std::path::Path;

use chiba_ir::{Symbol, bir};
use chiba_native::{Code, Export, Foreign, LinkError, Obstacle, OptLevel};
use chiba_plugin::{Build, Error, LinkRequest, c_name};
use chiba_sema::Unit;
use rustc_hash::FxHashSet;

use super::diagnostics::{PLUGIN_ERROR, error, label_in, of_plugin};
use super::direct::{self, Resident};
use super::take_overs::{TakeOvers, clash_in, slot};
use super::units::{State, Units};
use crate::config::is_for_wasm;
use crate::database::{Database, Db, PluginSlot, unit_of};
use crate::queries::{self, Culprit, Exit, TakenOver};
use crate::report::{Diagnostic, Linked, PluginArtifact, PluginBlame, Scc};

const LINK: &str = "link";

pub(crate) enum Destination<'a> {
    Once(&'a Path),
    /// Later builds will go there too.
    Lasting {
        out: &'a Path,
        hiding_place: &'a Path,
        resident: &'a mut Resident,
    },
}

impl Destination<'_> {
    fn path(&self) -> &Path {
        let (Self::Once(out) | Self::Lasting { out, .. }) = self;
        out
    }
}

pub(crate) struct Linker<'a> {
    db: &'a Database,
    units: &'a Units,
    take_overs: &'a TakeOvers,
    /// What the link steps made besides a program.
    pub artifacts: Vec<PluginArtifact>,
}

impl<'a> Linker<'a> {
    pub fn new(db: &'a Database, units: &'a Units, take_overs: &'a TakeOvers) -> Self {
        Self { db, units, take_overs, artifacts: Vec::new() }
    }

    pub fn link(&mut self, to: Destination<'_>) -> Result<Linked, Box<Diagnostic>> {
        let (db, options) = (self.db, self.db.shared().options);
        let entry = options.start(db).as_ref().map(|_| unit_of(db, &queries::entry_symbol()));
        let entry_taken = entry.and_then(|entry| self.uncallable(entry));
        // A plugin that runs at both hooks links once.
        let with_link_step = options.root(db).plugins(db).filter(|plugin| plugin.runner(db).has_link_step);
        let by_name: BTreeMap<&str, PluginSlot> =
            with_link_step.map(|plugin| (&*plugin.runner(db).name, plugin)).collect();
        let mut program = None;
        for plugin in by_name.into_values() {
            program = self.run_link_step(plugin, entry_taken)?.or(program);
        }
        match (entry, entry_taken, program) {
            (None, ..) => return Ok(Linked::Library),
            (_, None, _) if is_for_wasm(options.root(db).build(db)) => {
                let message = "no plugin took over the program's entry, so there is no WebAssembly module";
                let help = "end the chain of `before-lir` with `wasm`".to_owned();
                return Err(Box::new(Diagnostic { help: Some(help), ..error(LINK, message.to_owned()) }));
            }
            (_, None, _) => self.link_natively(to)?,
            (_, Some(_), Some(program)) => {
                chiba_native::write_program(&program, to.path()).map_err(|fault| error(LINK, fault.to_string()))?
            }
            (_, Some(taken), None) => {
                let message =
                    format!("the plugin `{}` took over the program's entry, but made no program", taken.culprit.plugin);
                return Err(Box::new(of_plugin(db, &taken.culprit, (None, None), error(LINK, message))));
            }
        }
        Ok(Linked::Executable)
    }

    /// Gives the program, if this plugin has the entry.
    fn run_link_step(
        &mut self,
        plugin: PluginSlot,
        entry_taken: Option<&TakenOver>,
    ) -> Result<Option<Vec<u8>>, Box<Diagnostic>> {
        let (db, runner) = (self.db, plugin.runner(self.db));
        let own: Vec<&TakenOver> = self.take_overs.all().filter(|taken| taken.culprit.plugin == runner.name).collect();
        if own.is_empty() {
            return Ok(None);
        }
        let entry = entry_taken.filter(|taken| taken.culprit.plugin == runner.name).map(|_| queries::entry_symbol());
        let (build, units) = (
            Build::clone(db.shared().options.root(db).build(db)),
            own.iter().map(|taken| taken.result.clone()).collect(),
        );
        let request = LinkRequest::new(build, plugin.args(db).clone(), runner.timeout(), units, entry);
        let linked = queries::guard_plugin(|| runner.plugin.link(&request)).flatten().and_then(|linked| {
            let mut names = BTreeMap::new();
            for artifact in &linked.artifacts {
                queries::stays_in_folder(&artifact.name)?;
                let slot = slot(&runner.name, &artifact.name);
                if self.take_overs.is_taken(&slot) || clash_in(&names, &slot).is_some() {
                    return Err(Error::new(format!("the artifact name {:?} is taken", artifact.name)));
                }
                names.insert(slot, ());
            }
            Ok(linked)
        });
        let linked = linked.map_err(|fault| self.failed_link_step(&own, fault))?;
        self.artifacts.extend(linked.artifacts.iter().map(|artifact| PluginArtifact::new(&runner.name, artifact)));
        Ok(linked.program.filter(|_| request.entry.is_some()))
    }

    /// `own` has the take-overs of the step's plugin, and is not empty.
    fn failed_link_step(&self, own: &[&TakenOver], fault: Error) -> Diagnostic {
        let (db, Culprit { plugin, hook, .. }) = (self.db, &own[0].culprit);
        let message = format!("the link step of the plugin `{plugin}` failed: {}", fault.message);
        let blame = PluginBlame { plugin: plugin.to_string(), hook: *hook, scc: Scc::default(), request: None };
        let base = Diagnostic { notes: fault.notes, plugin: Some(blame), ..error(PLUGIN_ERROR, message) };
        let Some(function) = &fault.function else { return base };
        if let Some(at_fault) = own.iter().find(|taken| taken.culprit.members.contains(function)) {
            return of_plugin(db, &at_fault.culprit, (Some(function), fault.origin), base);
        }
        let caller = own.iter().find(|taken| taken.calls.contains(function));
        match caller.and_then(|caller| Some((caller, self.uncallable(unit_of(db, function))?))) {
            Some((caller, taken)) => self.no_way_to_call(&caller.culprit.members[0], function, taken),
            None => Diagnostic { labels: Vec::from_iter(label_in(db, function, fault.origin, "")), ..base },
        }
    }

    /// Does all of a link that can fail for the program's fault, and says whether that was possible and went well.
    pub fn rehearse(&self, resident: &mut Resident) -> bool {
        let db = self.db;
        !db.shared().options.root(db).plugins(db).any(|plugin| plugin.runner(db).has_link_step && self.has_work(plugin))
            && self.uncallable(unit_of(db, &queries::entry_symbol())).is_none()
            && self.check_calls(resident.changed()).is_ok()
            && self.can_link_directly()
            && resident.update(self.units).is_ok()
    }

    fn has_work(&self, plugin: PluginSlot) -> bool {
        self.take_overs.all().any(|taken| taken.culprit.plugin == plugin.runner(self.db).name)
    }

    fn can_link_directly(&self) -> bool {
        self.db.shared().options.opt_level(self.db) == OptLevel::None
            && self.take_overs.all().all(|taken| taken.object.is_none())
    }

    fn link_natively(&self, mut to: Destination<'_>) -> Result<(), Box<Diagnostic>> {
        self.check_calls(if let Destination::Lasting { resident, .. } = &to { resident.changed() } else { None })?;
        let written = self.can_link_directly().then(|| match &mut to {
            Destination::Once(out) => direct::lay_out(self.units).map(|program| program.write(out)),
            Destination::Lasting { out, hiding_place, resident } => {
                resident.update(self.units).map(|program| program.patch(out, hiding_place).map(drop))
            }
        });
        match written {
            Some(Ok(written)) => written.map_err(|fault| Box::new(error(LINK, fault.to_string()))),
            Some(Err(obstacle)) => self.link_by_system(to.path(), Some(obstacle)),
            None => self.link_by_system(to.path(), None),
        }
    }

    fn link_by_system(&self, out: &Path, obstacle: Option<Obstacle>) -> Result<(), Box<Diagnostic>> {
        let (db, units) = (self.db, self.units);
        let compiled = |unit| Some((unit, &**direct::code_of(units, unit)?));
        let (owners, code): (Vec<Unit>, Vec<&Code>) = units.live(db).into_iter().filter_map(compiled).unzip();
        let mut foreign = Foreign::default();
        let mut with_objects = Vec::new();
        for (taken, index) in self.take_overs.all().filter_map(|taken| Some((taken, taken.object?))) {
            foreign.objects.push(&taken.result.artifacts[index].bytes);
            let others = taken.calls.iter().filter(|callee| !taken.culprit.members.contains(callee));
            // A function that is itself in an object has its C name there.
            let has_object = |callee| {
                self.take_overs.all().any(|other| other.object.is_some() && other.culprit.members.contains(callee))
            };
            foreign.exports.extend(
                others
                    .filter(|callee| !has_object(callee))
                    .map(|it| Export { c_name: c_name(it), function: it.to_string() }),
            );
            with_objects.push(format!("`{}` for `{}`", taken.culprit.plugin, taken.culprit.members[0]));
        }
        chiba_native::link(&code, &foreign, bir::Function::ENTRY, out).map_err(|fault| {
            // With no linker to ask, the shared libraries have the last word.
            let fault = match (fault, obstacle) {
                (fault @ LinkError::LinkerNotFound { .. }, Some(Obstacle::CFunction(name))) => {
                    chiba_native::caller_of(&code, bir::Function::ENTRY, &name)
                        .map_or(fault, |unit| LinkError::UndefinedForeign { name, unit })
                }
                (fault, _) => fault,
            };
            let mut diagnostic = error(LINK, fault.to_string());
            if let LinkError::UndefinedForeign { unit, .. } = fault {
                diagnostic.labels.extend(label_in(
                    db,
                    owners[unit].symbol(db),
                    None,
                    "it is called from this definition's SCC",
                ));
            }
            if !with_objects.is_empty() {
                diagnostic.notes.push(format!("the link has native objects from plugins: {}", with_objects.join(", ")));
            }
            Box::new(diagnostic)
        })
    }

    /// The take-over that left no way for native code to call a unit.
    fn uncallable(&self, unit: Unit) -> Option<&'a TakenOver> {
        match &self.units.node(unit)?.state {
            State::Left(Exit::TakenOver(taken)) => Some(taken),
            State::Left(Exit::MemberOf(_)) => self.uncallable(*self.units.demands(unit).first()?),
            _ => None,
        }
    }

    /// `changed` has the only units that may differ from a program that passed, if there was one.
    fn check_calls(&self, changed: Option<&FxHashSet<Unit>>) -> Result<(), Box<Diagnostic>> {
        let is_harmless = |&unit: &Unit| self.uncallable(unit).is_none() && self.check_callees(unit).is_ok();
        if self.take_overs.all_have_host_code() || changed.is_some_and(|changed| changed.iter().all(is_harmless)) {
            return Ok(());
        }
        self.units.live(self.db).into_iter().try_for_each(|caller| self.check_callees(caller))
    }

    fn check_callees(&self, caller: Unit) -> Result<(), Box<Diagnostic>> {
        // This spares the query for a unit that came from a checkpoint.
        if direct::code_of(self.units, caller).is_none()
            || self.units.demands(caller).iter().all(|&callee| self.uncallable(callee).is_none())
        {
            return Ok(());
        }
        let db = self.db;
        let mut callees = queries::lowered(db, caller).native_calls(db);
        let Some((callee, taken)) = callees.find_map(|callee| Some((callee, self.uncallable(unit_of(db, callee))?)))
        else {
            return Ok(());
        };
        Err(Box::new(self.no_way_to_call(caller.symbol(db), callee, taken)))
    }

    fn no_way_to_call(&self, caller: &Symbol, callee: &Symbol, taken: &TakenOver) -> Diagnostic {
        let (db, plugin) = (self.db, &taken.culprit.plugin);
        let message =
            format!("`{caller}` calls `{callee}`, but the plugin `{plugin}` took that over and left no way to call it");
        let mut diagnostic = of_plugin(db, &taken.culprit, (Some(callee), None), error(LINK, message));
        diagnostic.labels.extend(label_in(db, caller, None, "the caller"));
        diagnostic
    }
}
