//! Prefixed strings. The handler's parameters say in what form it gets the parts.

use chiba_syntax::surface::ExprId;

use super::Checker;
use super::deferred::Task;
use crate::diagnostic::{Code, Diagnostic};
use crate::ty::{Head, Known, Ty};

impl Checker<'_, '_> {
    pub(super) fn prefixed(&mut self, prefix: ExprId, parts: &[ExprId]) -> Ty {
        let handler = self.infer_shallow(prefix);
        let Some((result, params)) = handler.args_of(&Head::Function).and_then(<[Ty]>::split_last) else {
            return self.abandon(parts.iter().copied());
        };
        let Some(value_type) = self.value_type(params) else {
            if params.iter().all(|ty| !self.table.resolve(ty).has_error()) {
                let message = format!("a handler of type `{}` cannot take a string's parts", self.show(&handler));
                self.report(
                    Diagnostic::new(Code::TypeMismatch, prefix, message)
                        .note("it takes a string, an array of strings, or an array of strings and an array of values"),
                );
            }
            return self.abandon(parts.iter().copied());
        };
        let is_text = self.table.shallow(&value_type).is_text();
        for (index, &part) in parts.iter().enumerate() {
            if is_text || index % 2 == 0 {
                self.infer(part, None);
                self.run(Task::Display(part), None);
            } else {
                self.check(part, &value_type);
            }
        }
        result.clone()
    }

    /// The type as which the handler takes each `${…}`, if it can be called at all.
    fn value_type(&mut self, params: &[Ty]) -> Option<Ty> {
        if let [whole] = params
            && self.table.shallow(whole).is_text()
        {
            return Some(Ty::STRING);
        }
        let text = self.element(params.first()?)?;
        if !self.table.shallow(&text).is_text() {
            self.table.unify(&text, &Ty::STRING).ok()?;
        }
        params.get(1).map_or(Some(text), |values| self.element(values))
    }

    /// The element of an array or a slice. A type that is still open becomes an array.
    fn element(&mut self, sequence: &Ty) -> Option<Ty> {
        let known = self.table.shallow(sequence);
        if known.known() == Some(Known::Slice) {
            return known.args().first().cloned();
        }
        let element = self.fresh();
        self.table.unify(sequence, &Ty::app(Head::Array, vec![element.clone()])).ok()?;
        Some(element)
    }
}
