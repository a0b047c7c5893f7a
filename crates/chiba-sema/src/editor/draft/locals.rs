//! The locals and the `use` statements that are in scope at a place in a body.

use chiba_syntax::surface::{Expr, ExprId, Pat, PatId, Statement};

use super::{Code, Draft};
use crate::diagnostic::Problems;
use crate::names::Imported;

impl Draft<'_> {
    /// Walks from the body's root to `offset`.
    pub(super) fn enter(&mut self, code: &Code, offset: u32) {
        let holds = |id: &ExprId| code.map.span((*id).into()).range().contains(&(offset as usize));
        let mut next = Some(code.body.root).filter(holds);
        if next.is_some() {
            code.body.params.iter().for_each(|&param| self.bind(code, param));
        }
        while let Some(id) = next.take() {
            code.body[id].for_each_child(|child| next = next.or(Some(child).filter(holds)));
            match &code.body[id] {
                Expr::Block { statements, .. } => self.pass(code, statements, offset),
                Expr::Lambda(lambda) if next.is_some() => lambda.params.iter().for_each(|it| self.bind(code, it.0)),
                Expr::IfLet { pattern, then: body, .. } | Expr::Shift { continuation: pattern, body, .. }
                    if next == Some(*body) =>
                {
                    self.bind(code, *pattern);
                }
                Expr::Match { arms, .. } => {
                    let is_inside = |part: Option<ExprId>| next.is_some() && part == next;
                    let arm = arms.iter().find(|arm| is_inside(arm.guard) || is_inside(Some(arm.body)));
                    arm.into_iter().for_each(|arm| self.bind(code, arm.pattern));
                }
                _ => {}
            }
        }
    }

    /// Takes in the statements that end before `offset`.
    fn pass(&mut self, code: &Code, statements: &[Statement], offset: u32) {
        for statement in statements {
            match statement {
                Statement::Let { pattern, value, .. } if code.map.span((*value).into()).end <= offset => {
                    self.bind(code, *pattern);
                }
                Statement::Use(import) if code.map.span(import.site).end <= offset => {
                    let (import, from) = (std::slice::from_ref(&**import), self.scope.namespace());
                    self.block_imports.push(Imported::resolve(&self.reader, from, import, &mut Problems::default()));
                }
                _ => {}
            }
        }
    }

    fn bind(&mut self, code: &Code, id: PatId) {
        match &code.body[id] {
            Pat::Missing | Pat::Wildcard | Pat::Literal(_) => {}
            Pat::Name(_) if code.resolution.patterns.contains_key(&id) => {}
            Pat::Name(_) => self.locals.push(id),
            Pat::Bind { pattern, .. } => {
                self.locals.push(id);
                self.bind(code, *pattern);
            }
            Pat::Tuple(parts) | Pat::Variant { args: parts, .. } => parts.iter().for_each(|&it| self.bind(code, it)),
            Pat::Record { fields, .. } => fields.iter().for_each(|(_, part)| self.bind(code, *part)),
        }
    }
}
