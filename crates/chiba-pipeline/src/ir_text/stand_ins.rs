//! Lets the prelude answer about types that only a file of IR knows, by putting plain records in their places.

use std::sync::Arc;

use chiba_ir::bir::{self, Op, Terminator};
use chiba_ir::cir::{self, ExprKind, Pattern, PatternKind, Statement};
use chiba_ir::{IntType, Layout, Name, Path, Symbol, Type};

pub(super) fn is_in_prelude(path: &Path) -> bool {
    path.as_str().split_once('.').is_some_and(|(namespace, _)| namespace == Path::PRELUDE)
}

pub(super) fn has_foreign_types(types: &[Type]) -> bool {
    !StandIns::hide(types).0.is_empty()
}

/// Each stand-in, with the type that it hides.
#[derive(Default)]
pub(super) struct StandIns(Vec<(Type, Type)>);

impl StandIns {
    /// Gives `types` with only the prelude's names in them.
    pub fn hide(types: &[Type]) -> (Self, Vec<Type>) {
        let (mut this, mut types) = (Self::default(), types.to_vec());
        let mut hide = |ty: &Type| match ty {
            Type::Named(named) if !is_in_prelude(&named.path) => Some(this.stand_in(ty)),
            _ => None,
        };
        types.iter_mut().for_each(|ty| replace(ty, &mut hide));
        (this, types)
    }

    /// Gives a stand-in for each of `types` as a whole.
    pub fn hide_all(types: &[Type]) -> (Self, Vec<Type>) {
        let mut this = Self::default();
        let types = types.iter().map(|ty| this.stand_in(ty)).collect();
        (this, types)
    }

    fn stand_in(&mut self, hidden: &Type) -> Type {
        if let Some((known, _)) = self.0.iter().find(|(_, other)| other == hidden) {
            return known.clone();
        }
        // No source can name such a field.
        let field = chiba_ir::Field::new(Name::new(&format!("#{}", self.0.len())), Type::Int(IntType::I64));
        let stand_in = Type::Record([field].into());
        self.0.push((stand_in.clone(), hidden.clone()));
        stand_in
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn restore(&self, ty: &mut Type) {
        replace(ty, &mut |ty| self.0.iter().find(|(stand_in, _)| stand_in == ty).map(|(_, hidden)| hidden.clone()));
    }

    pub fn restore_layout(&self, layout: &mut Layout) {
        match layout {
            Layout::Record(fields) => fields.iter_mut().for_each(|field| self.restore(&mut field.ty)),
            Layout::Data(variants) => {
                variants.iter_mut().flat_map(|it| &mut it.payload).for_each(|ty| self.restore(ty))
            }
            _ => {}
        }
    }

    fn restore_symbol(&self, symbol: &mut Symbol) {
        Arc::make_mut(&mut symbol.type_args).iter_mut().for_each(|ty| self.restore(ty));
    }

    pub fn restore_cir(&self, function: &mut cir::Function) {
        self.restore_symbol(&mut function.symbol);
        function.params.iter_mut().for_each(|param| self.restore(&mut param.ty));
        self.restore(&mut function.result);
        function.body.walk_mut(&mut |expr| {
            self.restore(&mut expr.ty);
            match &mut expr.kind {
                ExprKind::Call { callee, .. } => self.restore_symbol(callee),
                ExprKind::Closure { params, .. } => params.iter_mut().for_each(|param| self.restore(&mut param.ty)),
                ExprKind::Shift { continuation, .. } => self.restore(&mut continuation.ty),
                ExprKind::Match { arms, .. } => arms.iter_mut().for_each(|arm| self.restore_pattern(&mut arm.pattern)),
                ExprKind::Block { statements, .. } => {
                    for statement in statements {
                        if let Statement::Let(pattern, _) = statement {
                            self.restore_pattern(pattern);
                        }
                    }
                }
                _ => {}
            }
        });
    }

    fn restore_pattern(&self, pattern: &mut Pattern) {
        self.restore(&mut pattern.ty);
        match &mut pattern.kind {
            PatternKind::As(_, inner) => self.restore_pattern(inner),
            PatternKind::Fields(fields) => fields.iter_mut().for_each(|(_, part)| self.restore_pattern(part)),
            PatternKind::Variant { args, .. } => args.iter_mut().for_each(|part| self.restore_pattern(part)),
            _ => {}
        }
    }

    pub fn restore_bir(&self, function: &mut bir::Function) {
        self.restore_symbol(&mut function.symbol);
        for block in &mut function.blocks {
            for inst in &mut block.insts {
                if let Op::Call { callee: symbol, .. } | Op::Closure { function: symbol, .. } = &mut inst.op {
                    self.restore_symbol(symbol);
                }
            }
            if let Terminator::TailCall { callee, .. } = &mut block.terminator {
                self.restore_symbol(callee);
            }
        }
    }
}

/// Replaces each outermost part of `ty` for which `new` gives another.
pub(super) fn replace(ty: &mut Type, new: &mut dyn FnMut(&Type) -> Option<Type>) {
    if let Some(new) = new(ty) {
        *ty = new;
        return;
    }
    let mut visit = |part: &mut Type| replace(part, new);
    match ty {
        Type::Array(inner) | Type::Ref(inner) | Type::Ptr(inner) => visit(Arc::make_mut(inner)),
        Type::Tuple(items) => Arc::make_mut(items).iter_mut().for_each(visit),
        Type::Record(fields) => Arc::make_mut(fields).iter_mut().for_each(|field| visit(&mut field.ty)),
        Type::Named(named) => Arc::make_mut(named).args.iter_mut().for_each(visit),
        Type::Function(signature) => {
            let signature = Arc::make_mut(signature);
            signature.params.iter_mut().chain([&mut signature.result]).for_each(visit);
        }
        Type::Continuation(continuation) => {
            let continuation = Arc::make_mut(continuation);
            [&mut continuation.param, &mut continuation.answer].into_iter().for_each(visit);
        }
        _ => {}
    }
}
