//! Builds the CIR of one unit, from checked bodies and the unit's type arguments.
//!
//! Whatever it reads by name it reads through a small query of its own (`plan`, `probes`), so that an edit to a
//! neighbour of the unit's definitions does not build it again.

mod attribute;
mod bridge;
mod call;
mod continuation;
mod control;
mod expr;
mod generated;
mod library;
mod member;
mod node;
mod operator;
mod overlay;
mod overload;
mod pattern;
mod plans;
mod prefixed;
mod probes;
mod snippets;
mod unions;

use chiba_digest::{Digest, Digester};
use chiba_ir::cir::{self, FunctionKind, LocalId, LoopId, Origin, Param};
use chiba_ir::{Symbol, Type};
use chiba_syntax::surface::{Body, ExprId, ItemKind, Site};
use rustc_hash::FxHashMap;

pub use plans::{Member, Plan, Role, package_of, plan};
pub use probes::{Answers, Topic, UnitDeclarations};
pub use snippets::{snippet, snippet_path};

use crate::db::{Db, Unit};
use crate::declared::{Implementation, signature};
use crate::infer::{Inference, inference, scheme};
use crate::names::{Resolution, resolution};
use crate::ty::Ty;

/// For each function, the source expression of each [`Origin`].
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Origins(Vec<(Symbol, Vec<ExprId>)>);

impl Origins {
    pub fn site(&self, function: &Symbol, origin: Origin) -> Option<Site> {
        let (_, exprs) = self.0.iter().find(|(symbol, _)| symbol == function)?;
        exprs.get(origin.0 as usize).map(|&expr| expr.into())
    }
}

/// A query of its own, since only a diagnostic needs it.
#[salsa::tracked]
pub fn origins(db: &dyn Db, unit: Unit) -> Option<Origins> {
    let Plan::Build(_, members) = plan(db, unit) else { return None };
    Some(construct(db, members, &UnitDeclarations::new(db, unit))?.1)
}

/// A digest of all that [`construct`] reads, apart from what it asks of its declarations.
pub fn recipe<'db>(db: &'db dyn Db, members: &[Member<'db>]) -> Digest {
    let mut digester = Digester::for_large_value();
    for &Member { item, ref symbol } in members {
        digester.add(&(symbol, item.header(db), &signature(db, item).convention, scheme(db, item)));
        digester.add(&item.body(db).as_ref().map(|body| (body, resolution(db, item), inference(db, item))));
    }
    digester.digest()
}

/// Gives `None` if the unit leans on a type that has an error. Call it from a query.
pub fn construct<'db>(
    db: &'db dyn Db,
    members: &[Member<'db>],
    declarations: &UnitDeclarations<'db>,
) -> Option<(cir::Unit, Origins)> {
    let (mut functions, mut origins) = (Vec::new(), Origins::default());
    for member in members {
        let mut function = match signature(db, member.item).convention.implementation {
            Implementation::Generated(kind) => generated::function(kind, &member.symbol, declarations)?,
            _ => Builder::new(db, member, declarations)?.function(db, member)?,
        };
        // Until here, an origin is the number of a source expression.
        let mut exprs = Vec::new();
        function.body.walk_mut(&mut |expr| {
            exprs.push(ExprId(expr.origin.0));
            expr.origin = Origin(exprs.len() as u32 - 1);
        });
        origins.0.extend(member.item.body(db).is_some().then(|| (member.symbol.clone(), exprs)));
        functions.push(function);
    }
    Some((cir::Unit::new(functions), origins))
}

struct Builder<'a, 'db> {
    body: &'a Body,
    resolution: &'a Resolution,
    inference: &'a Inference,
    type_args: &'a [Type],
    declarations: &'a UnitDeclarations<'db>,
    /// The local of each pattern that binds one.
    bindings: Vec<LocalId>,
    locals: node::Locals,
    loops: FxHashMap<ExprId, LoopId>,
    loop_count: u32,
    delimiters: FxHashMap<ExprId, cir::DelimiterId>,
    /// The expressions whose value a pipe has put in a local.
    piped: FxHashMap<ExprId, cir::Expr>,
    /// The hidden parameter of a `#[track_caller]` function.
    caller: Option<LocalId>,
    /// Set when a method or a layout that generic code needs is missing, which is an error of the type's.
    is_incomplete: bool,
}

impl<'a, 'db> Builder<'a, 'db> {
    fn new(db: &'db dyn Db, member: &'a Member<'db>, declarations: &'a UnitDeclarations<'db>) -> Option<Self> {
        let body = member.item.body(db).as_deref()?;
        Some(Self {
            body,
            resolution: resolution(db, member.item),
            inference: inference(db, member.item),
            type_args: &member.symbol.type_args,
            declarations,
            bindings: vec![LocalId(0); body.pats.len()],
            locals: node::Locals::default(),
            loops: FxHashMap::default(),
            loop_count: 0,
            delimiters: FxHashMap::default(),
            piped: FxHashMap::default(),
            caller: None,
            is_incomplete: false,
        })
    }

    fn function(mut self, db: &'db dyn Db, member: &Member<'db>) -> Option<cir::Function> {
        let (header, scheme, body) = (member.item.header(db), scheme(db, member.item), self.body);
        let types: Vec<Type> = scheme.params.iter().map(|ty| self.ty(ty)).collect();
        let (mut params, unpacking) = self.params(body.params.iter().copied().zip(types), body.root);
        if signature(db, member.item).convention.tracks_caller {
            let local = self.locals.fresh();
            self.caller = Some(local);
            params.push(Param::new(local, library::site_type()));
        }
        let mut value = node::block(unpacking, self.expr(body.root));
        self.complete_unions(&mut value);
        let mut function = cir::Function::new(member.symbol.clone(), params, self.ty(&scheme.result), value);
        function.attributes = attribute::convert(&header.attributes);
        if matches!(header.kind, ItemKind::Static { .. }) {
            function.kind = FunctionKind::Static;
        }
        (!self.is_incomplete).then_some(function)
    }

    fn ty(&self, ty: &Ty) -> Type {
        ty.to_ir(self.type_args).expect("the types of a sound body hold no error")
    }

    fn type_of(&self, id: ExprId) -> Type {
        self.ty(self.inference.expr_type(id))
    }
}
