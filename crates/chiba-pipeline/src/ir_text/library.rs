//! What a session's sources, the prelude among them, can tell a file of IR.

use std::sync::Arc;

use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type, bir, cir};
use chiba_sema::{Plan, Role, Unit, UnitDeclarations};

use super::stand_ins::{StandIns, is_in_prelude};
use crate::database::{Db, unit_of};

const DYN: &str = "std.dyn";

/// Answers from outside any query.
#[derive(Clone, Copy)]
pub(super) struct Sources<'db>(pub &'db dyn Db);

/// Answers alike in all sessions with the same options, and for any type arguments.
#[derive(Clone, Copy)]
pub(super) struct Prelude<'db>(pub Sources<'db>);

#[salsa::tracked]
fn own_signature(db: &dyn Db, unit: Unit) -> Option<Signature> {
    UnitDeclarations::new(db, unit).signature(unit.symbol(db))
}

#[salsa::tracked]
fn own_static_type(db: &dyn Db, unit: Unit) -> Option<Type> {
    UnitDeclarations::new(db, unit).static_type(&unit.symbol(db).path)
}

/// The unit's symbol spells the type.
#[salsa::tracked]
fn own_layout(db: &dyn Db, unit: Unit) -> Option<Arc<Layout>> {
    let symbol = unit.symbol(db);
    UnitDeclarations::new(db, unit).layout(&NamedType::new(symbol.path.clone(), symbol.type_args.to_vec()))
}

/// Unlike the `cir` step, it is not reported, and it does not trust the type arguments.
#[salsa::tracked]
fn own_cir(db: &dyn Db, unit: Unit) -> Option<(Role, Arc<cir::Unit>)> {
    let (declarations, symbol) = (UnitDeclarations::new(db, unit), unit.symbol(db));
    if declarations.signature(symbol).is_none() {
        declarations.static_type(&symbol.path)?;
    }
    match chiba_sema::plan(db, unit) {
        Plan::Build(role, members) => {
            let (ir, _) = chiba_sema::construct(db, members, &declarations)?;
            ir.verify(&declarations).ok().map(|()| (*role, Arc::new(ir)))
        }
        Plan::MemberOf(leader) => own_cir(db, unit_of(db, leader)).clone(),
        Plan::Refused(_) | Plan::Broken => None,
    }
}

impl<'db> Sources<'db> {
    pub fn prelude(self) -> Prelude<'db> {
        Prelude(self)
    }

    /// The unit that holds `function`, before any plugin.
    pub fn cir(self, function: &Symbol) -> Option<Arc<cir::Unit>> {
        own_cir(self.0, unit_of(self.0, function)).as_ref().map(|(_, unit)| unit.clone())
    }

    pub fn bir(self, function: &Symbol) -> Option<bir::Unit> {
        chiba_lower::to_bir(&*self.cir(function)?, &self).ok()
    }

    pub fn compile(self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, String> {
        let at = |type_args: &[Type]| {
            let symbol = Symbol::instance(chiba_sema::snippet_path(definition), type_args);
            chiba_sema::snippet(self.0, unit_of(self.0, &symbol)).clone()
        };
        at(type_args).or_else(|fault| {
            let (stand_ins, type_args) = StandIns::hide(type_args);
            let mut function = at(&type_args).map_err(|_| fault)?;
            stand_ins.restore_cir(Arc::make_mut(&mut function));
            Ok(function)
        })
    }
}

impl Declarations for Sources<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        own_signature(self.0, unit_of(self.0, function)).clone()
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        own_static_type(self.0, unit_of(self.0, &Symbol::new(path.clone()))).clone()
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        own_layout(self.0, unit_of(self.0, &Symbol::instance(ty.path.clone(), ty.args.clone()))).clone()
    }
}

impl Prelude<'_> {
    fn hide(function: &Symbol) -> Option<(StandIns, Symbol)> {
        let (stand_ins, type_args) = is_in_prelude(&function.path).then(|| StandIns::hide(&function.type_args))?;
        Some((stand_ins, Symbol::instance(function.path.clone(), type_args)))
    }

    /// Generated code looks into its types, so a stand-in would give the wrong code.
    fn hidden_cir(self, function: &Symbol) -> Option<(StandIns, Arc<cir::Unit>)> {
        let ((stand_ins, function), db) = (Self::hide(function)?, self.0.0);
        let (role, unit) = own_cir(db, unit_of(db, &function)).as_ref()?;
        (stand_ins.is_empty() || *role != Role::Generated).then(|| (stand_ins, unit.clone()))
    }

    pub fn cir(self, function: &Symbol) -> Option<Arc<cir::Unit>> {
        let (stand_ins, mut unit) = self.hidden_cir(function)?;
        Arc::make_mut(&mut unit).functions.iter_mut().for_each(|function| stand_ins.restore_cir(function));
        Some(unit)
    }

    pub fn bir(self, function: &Symbol) -> Option<bir::Unit> {
        let (stand_ins, unit) = self.hidden_cir(function)?;
        let mut unit = chiba_lower::to_bir(&unit, &self.0).ok()?;
        unit.functions.iter_mut().for_each(|function| stand_ins.restore_bir(function));
        Some(unit)
    }
}

impl Declarations for Prelude<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        let (stand_ins, function) = Self::hide(function)?;
        let mut signature = self.0.signature(&function)?;
        signature.params.iter_mut().chain([&mut signature.result]).for_each(|ty| stand_ins.restore(ty));
        Some(signature)
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        is_in_prelude(path).then(|| self.0.static_type(path))?
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        // Only a `dyn` looks into its argument. For the others, each level of a deep type would copy all below it.
        let hide = if ty.path.as_str() == DYN { StandIns::hide } else { StandIns::hide_all };
        let (stand_ins, args) = is_in_prelude(&ty.path).then(|| hide(&ty.args))?;
        let mut layout = self.0.layout(&NamedType::new(ty.path.clone(), args))?;
        stand_ins.restore_layout(Arc::make_mut(&mut layout));
        Some(layout)
    }
}
