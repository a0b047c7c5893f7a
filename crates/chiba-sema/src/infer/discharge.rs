//! Meeting a requirement, once its subject is known.

use chiba_syntax::surface::{Ident, Name, Site, Visibility};

use super::Checker;
use super::deferred::Stuck;
use super::precedence::Found;
use super::requests::Request;
use crate::checks::Need;
use crate::diagnostic::{Code, Diagnostic};
use crate::ty::{Access, Head, Requirement, Ty, VarId};

/// Methods that meet each other's requirements may go on for ever.
const DEEPEST: u32 = 64;
const MOST_NESTED: usize = 20_000;

impl Checker<'_, '_> {
    pub(super) fn discharge(&mut self, index: usize) -> Result<(), Stuck> {
        let request = self.table.requests.all[index].clone();
        let subject = self.table.shallow(&request.requirement.subject).clone();
        if request.is_settled {
            return Ok(());
        } else if let (&Ty::Var(var), true) = (&subject, self.table.is_undecided(&subject)) {
            self.merge_or_wait(index, var)?;
        } else {
            let outer = std::mem::replace(&mut self.depth, request.depth + 1);
            let outcome = self.explaining(index, |this| this.meet(&request, &subject));
            self.depth = outer;
            outcome?;
        }
        self.settle(index);
        Ok(())
    }

    pub(super) fn settle(&mut self, index: usize) {
        self.table.requests.all[index].is_settled = true;
        self.table.requests.open.retain(|&other| other != index);
    }

    fn merge_or_wait(&mut self, index: usize, subject: VarId) -> Result<(), Stuck> {
        let Requirement { ty, witness, .. } = self.table.requests.all[index].requirement.clone();
        if let Some(twin) = self.table.twin(index, subject)
            && self.table.unify(&ty, &twin.ty).is_ok()
            && self.table.unify(&witness, &twin.witness).is_ok()
        {
            return Ok(());
        }
        if !self.table.requests.all[index].is_waiting {
            self.table.requests.wait(index, subject);
            // What waits for the member's type may now be left to callers too.
            let unknowns = self.table.unknowns(&ty);
            self.table.changes.extend(unknowns);
        }
        Err(Stuck(Ty::Var(subject)))
    }

    /// Adds to the errors of `work` where the request comes from.
    pub(super) fn explaining<R>(&mut self, index: usize, work: impl FnOnce(&mut Self) -> R) -> R {
        let before = self.out.problems.list.len();
        let result = work(self);
        let Request { requirement, asker: Some(asker), .. } = &self.table.requests.all[index] else { return result };
        for error in self.out.problems.list[before..].iter_mut().filter(|error| error.labels.len() == 1) {
            error.labels[0].1 = format!("`{}` needs that", asker.key());
            error.labels.push((requirement.origin.clone(), "because of this".into()));
        }
        result
    }

    fn meet(&mut self, request: &Request, subject: &Ty) -> Result<(), Stuck> {
        let Request { requirement: Requirement { access, ty, .. }, site, .. } = request;
        let ident = |name: &Name| Ident { name: name.clone(), site: *site };
        let view = subject.view().unwrap_or_else(|| subject.clone());
        match access {
            _ if *subject == Ty::Error => self.spoil(request),
            _ if request.depth > DEEPEST || (request.depth > 0 && self.table.requests.nested > MOST_NESTED) => {
                if !self.out.problems.list.iter().any(|error| error.code == Code::Limit) {
                    let message = "the methods that meet this obligation ask for others without end";
                    self.report(Diagnostic::new(Code::Limit, *site, message).help("write their parameters' types"));
                }
                self.spoil(request);
            }
            Access::Member(name) | Access::Repacking(name) | Access::Call(name) => {
                self.meet_member(request, subject, &ident(name))?;
            }
            Access::Field(name) => {
                let actual = self.field(subject, &ident(name));
                self.fit(request, subject, &actual, &actual);
            }
            Access::Index if let Some(element) = subject.element() => {
                if ty.args().len() == 2 {
                    self.meet_builtin(request, &element);
                } else {
                    self.report(Diagnostic::new(Code::ArgumentCount, *site, "an index is one integer"));
                    self.spoil(request);
                }
            }
            Access::Slice if view.is_view() => self.meet_builtin(request, &view),
            Access::Index if self.has_method(subject, "op_index") => {
                self.meet_method(request, subject, &ident(&Name::new_static("op_index")))?;
            }
            Access::Slice
                if let ([start, end, result], true) = (ty.args(), self.has_method(subject, "op_index_slice")) =>
            {
                let _ = self.demand(*site, end, start);
                let mut request = request.clone();
                request.requirement.ty = Ty::function(vec![Ty::prelude("Range", vec![start.clone()])], result.clone());
                self.meet_method(&request, subject, &ident(&Name::new_static("op_index_slice")))?;
            }
            Access::Index | Access::Slice => {
                let verb = if *access == Access::Index { "indexed" } else { "sliced" };
                let message = format!("a value of type `{}` cannot be {verb}", self.show(subject));
                self.report(Diagnostic::new(Code::InvalidOperand, *site, message));
                self.spoil(request);
            }
            Access::View => _ = self.demand(*site, &self.as_view(subject, ty).unwrap_or(subject.clone()), ty),
            Access::Literal(_) | Access::Cast => {}
        }
        Ok(())
    }

    /// Keeps a request that has failed from causing other errors.
    pub(super) fn spoil(&mut self, request: &Request) {
        self.out.problems.taint();
        self.table.poison(&request.requirement.ty);
    }

    fn meet_builtin(&mut self, request: &Request, result: &Ty) {
        let Requirement { ty, witness, .. } = &request.requirement;
        let Some((wanted, positions)) = ty.args().split_last() else { return };
        positions.iter().for_each(|position| self.integer_operand(request.site, position));
        let _ = self.demand(request.site, result, wanted);
        let _ = self.table.unify(witness, &Ty::UNIT);
    }

    fn has_method(&self, ty: &Ty, name: &str) -> bool {
        [Some(ty.clone()), ty.view()].iter().flatten().any(|ty| !matches!(self.find_method(ty, name), Found::None))
    }

    fn meet_member(&mut self, request: &Request, subject: &Ty, name: &Ident) -> Result<(), Stuck> {
        let wanted = &request.requirement;
        let (actual, witness) = match (self.table.given(subject, &name.name), self.find_field(subject, &name.name)) {
            (Some(given), _) => (given.ty.clone(), given.witness.clone()),
            (_, Some((field, Visibility::Public))) => (field, Ty::UNIT),
            (_, None)
                if subject.head().is_some()
                    && self.table.shallow(&wanted.ty).unmarked().head() == Some(Head::Function) =>
            {
                return self.meet_method(request, subject, name);
            }
            _ if self.has_method(subject, &name.name) => return self.meet_method(request, subject, name),
            _ => (self.field(subject, name), Ty::UNIT),
        };
        self.fit_converting(request, subject, &actual);
        let _ = self.table.unify(&wanted.witness, &witness);
        Ok(())
    }

    fn meet_method(&mut self, request: &Request, subject: &Ty, name: &Ident) -> Result<(), Stuck> {
        if let (Found::One(method), _) = self.choose_method(subject, &name.name)
            && !self.may_await(method)
        {
            let message = format!("the type of `{}` is needed here, but may depend on this definition", method.key());
            self.report(Diagnostic::new(Code::CannotInfer, name.site, message).help("write its whole signature"));
            self.spoil(request);
            return Ok(());
        }
        let Some(mut instance) = self.method_instance(request.expr, subject, name, None)? else {
            self.spoil(request);
            return Ok(());
        };
        let receiver = instance.params.remove(0);
        let _ = self.demand(name.site, &self.as_view(subject, &receiver).unwrap_or(subject.clone()), &receiver);
        self.fit_converting(request, subject, &Ty::function(instance.params, instance.result));
        self.method_witnesses.push((request.requirement.witness.clone(), instance.callee));
        Ok(())
    }

    /// A member may have a type that passes for the wanted one.
    fn fit_converting(&mut self, request: &Request, subject: &Ty, actual: &Ty) {
        let mut actual = self.table.shallow(actual).clone();
        let mut wanted = self.table.shallow(&request.requirement.ty).clone();
        let is_marked = wanted.args_of(&Head::Send).is_some();
        if [&actual, &wanted].iter().all(|ty| ty.unmarked().args_of(&Head::Function).is_some()) {
            if is_marked && actual.args_of(&Head::Send).is_none() {
                // A bound method holds its receiver.
                self.need(request.site, Need::Send, subject);
            }
            (actual, wanted) = (actual.unmarked().clone(), wanted.unmarked().clone());
        }
        let mut offered = actual.clone();
        if let Access::Repacking(_) = request.requirement.access
            && let Some((result, params)) = actual.args_of(&Head::Function).and_then(<[Ty]>::split_last)
            && let Some(whole) = wanted.args().last()
            && self.table.shallow(result).head() == subject.head()
            && self.table.resolve(result).overlaps(&self.table.resolve(subject))
            && self.table.unify(result, subject).is_ok()
        {
            offered = Ty::function(params.to_vec(), whole.clone());
        }
        let converted = self.as_view(&offered, &wanted).or_else(|| self.adapted(&offered, &wanted));
        let mut offered = converted.unwrap_or(offered);
        if is_marked && offered.args_of(&Head::Function).is_some() {
            offered = Ty::app(Head::Send, vec![offered]);
        }
        self.fit(request, subject, &actual, &offered);
    }

    fn fit(&mut self, request: &Request, subject: &Ty, actual: &Ty, offered: &Ty) {
        let Requirement { access, ty, .. } = &request.requirement;
        let (found, wanted) = (self.show(actual), self.show(ty));
        if self.table.unify(offered, ty).is_err() {
            let name = if let Access::Field(name) = access { name } else { access.method().unwrap_or_default() };
            let owner = self.show(subject);
            let message = format!("the member `{name}` of `{owner}` has type `{found}`, but `{wanted}` is needed");
            self.report(Diagnostic::new(Code::TypeMismatch, request.site, message));
            self.spoil(request);
        }
    }

    /// The type of a field of a rigid type, where a method would not do.
    pub(super) fn bounded_field(&mut self, subject: &Ty, name: &Ident) -> Ty {
        let Some(Requirement { ty, witness, .. }) = self.table.given(subject, &name.name).cloned() else {
            return self.refuse_unbounded(subject, &name.name, name.site);
        };
        // Any other member is a field of that very type, since neither a method nor a conversion could give it.
        if witness != Ty::UNIT || ty.is_view() || ty == Ty::SYMBOL {
            let field = Ty::app(Head::Tuple, vec![subject.clone(), ty.clone()]);
            self.need(name.site, Need::Field, &Ty::record(vec![(name.name.clone(), field)]));
        }
        ty
    }

    fn refuse_unbounded(&mut self, subject: &Ty, name: &str, site: Site) -> Ty {
        let shown = self.show(subject);
        let diagnostic = Diagnostic::new(Code::UnknownField, site, format!("`{shown}` has no member `{name}`"));
        self.fail(diagnostic.help(format!("a type parameter has only what its row lists; add `{name}` to its bound")))
    }
}
