//! The types of patterns. One that is wrong gets the error type, which keeps it from the exhaustiveness check.

use chiba_syntax::surface::{Ident, Literal, Pat, PatId};

use super::Checker;
use super::deferred::{Stuck, Task};
use crate::checks::Need;
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::names::Global;
use crate::ty::{Head, Ty};

impl Checker<'_, '_> {
    pub(super) fn bind_irrefutable(&mut self, id: PatId, ty: &Ty) {
        if matches!(self.body[id], Pat::Name(_) | Pat::Wildcard) && !self.resolution.patterns.contains_key(&id) {
            return self.pattern(id, ty);
        }
        if !self.out.problems.is_muted() {
            self.out.irrefutable.push(id);
        }
        let ty = if self.is_never(ty) { self.fresh() } else { ty.clone() };
        self.pattern(id, &ty);
    }

    pub(super) fn pattern(&mut self, id: PatId, ty: &Ty) {
        self.out.pat_types[id.0 as usize] = ty.clone();
        if self.fit_pattern(id, ty).is_none() || *ty == Ty::Error {
            // The patterns inside it that were not reached have the error type already.
            self.out.problems.taint();
            self.out.pat_types[id.0 as usize] = Ty::Error;
        }
    }

    fn fit_pattern(&mut self, id: PatId, ty: &Ty) -> Option<()> {
        let (body, resolution) = (self.body, self.resolution);
        match (&body[id], resolution.patterns.get(&id)) {
            (Pat::Missing, _) | (Pat::Variant { .. }, None) => return None,
            (Pat::Wildcard, _) | (Pat::Name(_), None) => {}
            (Pat::Bind { pattern, .. }, _) => self.pattern(*pattern, ty),
            (Pat::Name(name), Some(meaning)) => {
                self.variant(id, meaning, &Ident { name: name.clone(), site: id.into() }, &[], ty)?
            }
            (Pat::Variant { path, args }, Some(meaning)) => self.variant(id, meaning, path.last()?, args, ty)?,
            (Pat::Literal(literal), _) => self.literal_pattern(id, literal, ty)?,
            (Pat::Tuple(parts), _) => {
                let types: Vec<Ty> = parts.iter().map(|_| self.fresh()).collect();
                self.demand(id.into(), &Ty::app(Head::Tuple, types.clone()), ty).ok()?;
                parts.iter().zip(&types).for_each(|(&part, ty)| self.pattern(part, ty));
            }
            (Pat::Record { fields, .. }, named) => {
                if let Some(Global::Type(named)) = named {
                    let named = self.import(named);
                    let named = self.require_record(id.into(), named)?;
                    self.demand(id.into(), &named, ty).ok()?;
                }
                for (name, part) in fields {
                    let field = self.run(Task::PatternField(id, name.clone()), None);
                    self.pattern(*part, &field);
                }
            }
        }
        Some(())
    }

    fn literal_pattern(&mut self, id: PatId, literal: &Literal, ty: &Ty) -> Option<()> {
        let scrutinee = self.table.shallow(ty).clone();
        match literal {
            Literal::String(_) if scrutinee.is_text() || self.table.is_unconstrained(ty) => {
                self.table.allow_view(ty);
                self.run(Task::TextPattern(id), None);
                return Some(());
            }
            Literal::Float { .. } | Literal::CString(_) => {
                self.report(Diagnostic::new(Code::InvalidOperand, id, "a float or a C string cannot be a pattern"));
                return None;
            }
            _ => {}
        }
        let own = self.literal(literal, id.into(), Some(&scrutinee));
        self.demand(id.into(), &own, ty).ok()?;
        if let Literal::Int { .. } = literal {
            self.need(id.into(), Need::Integer, ty);
        }
        Some(())
    }

    pub(super) fn text_pattern(&mut self, id: PatId) -> Result<(), Stuck> {
        let ty = self.decided(self.out.pat_type(id))?;
        if !ty.is_text() && self.demand(id.into(), &Ty::STRING, &ty).is_err() {
            self.out.pat_types[id.0 as usize] = Ty::Error;
        }
        Ok(())
    }

    fn variant(&mut self, id: PatId, meaning: &Global, name: &Ident, args: &[PatId], ty: &Ty) -> Option<()> {
        let (own, index) = match meaning {
            Global::Constructor(constructor) => {
                let args = (0..self.reader.type_def(&constructor.ty)?.arity).map(|_| self.fresh()).collect();
                (Ty::app(Head::Named(constructor.ty.clone()), args), constructor.index as usize)
            }
            Global::Type(written) if !written.has_error() => {
                let own = self.import(written);
                let Some(index) = self.variant_of(&own, name) else {
                    let message = format!("`{}` has no constructor `{}`", self.show(&own), name.name);
                    let variants =
                        own.named().and_then(|id| self.reader.type_def(id)).map_or(&[][..], |def| def.variants());
                    let names = variants.iter().map(|variant| &variant.name);
                    self.report(Diagnostic::new(Code::UnknownName, name.site, message).suggest(&name.name, names));
                    return None;
                };
                (own, index)
            }
            _ => return None,
        };
        let payload = &self.reader.type_def(own.named()?)?.variants().get(index)?.payload;
        self.demand(id.into(), &own, ty).ok()?;
        if payload.len() != args.len() {
            let message = format!("`{}` holds {}", name.name, counted(payload.len(), "value"));
            self.report(
                Diagnostic::new(Code::ArgumentCount, id, message).label(format!("the pattern has {}", args.len())),
            );
            return None;
        }
        self.out.variants.insert(id, index);
        args.iter().zip(payload).for_each(|(&arg, part)| self.pattern(arg, &part.substitute(own.args())));
        Some(())
    }
}
