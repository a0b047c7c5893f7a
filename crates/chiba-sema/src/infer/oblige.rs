//! Making requirements: of a value whose type only callers know, of a callee's type arguments, and of a packed value.

use chiba_syntax::surface::{Expr, ExprId, Ident, Site};

use super::deferred::{Task, index_exprs};
use super::requests::Request;
use super::table::Kind;
use super::{CallParts, Checker, Meaning, peel_type_args};
use crate::diagnostic::Place;
use crate::items::ItemId;
use crate::ty::{Access, Head, Requirement, Ty};

impl Checker<'_, '_> {
    /// Records a request without trying it.
    pub(super) fn note_request(
        &mut self,
        requirement: Requirement,
        site: Site,
        expr: ExprId,
        asker: Option<&ItemId>,
    ) -> usize {
        let requests = &mut self.table.requests;
        requests.nested += usize::from(self.depth > 0);
        let (asker, depth) = (asker.cloned(), self.depth);
        requests.all.push(Request { requirement, site, expr, asker, depth, is_waiting: false, is_settled: false });
        requests.all.len() - 1
    }

    pub(super) fn requirement(&mut self, site: Site, subject: &Ty, access: Access, ty: &Ty) -> Requirement {
        let witness = if access.method().is_some() { self.fresh() } else { Ty::UNIT };
        let origin = Place::Item(self.item.id(self.reader.db).clone(), site);
        Requirement { subject: subject.clone(), access, ty: ty.clone(), witness, origin }
    }

    /// Asks something of a type for an expression of this body, and gives the witness.
    pub(super) fn require(&mut self, site: Site, subject: &Ty, access: Access, ty: &Ty) -> Ty {
        let requirement = self.requirement(site, subject, access, ty);
        let witness = requirement.witness.clone();
        let expr = if let Site::Expr(id) = site { id } else { self.body.root };
        let index = self.note_request(requirement, site, expr, None);
        self.run(Task::Request(index), None);
        witness
    }

    /// Asks at a use what a definition or a type asks of its type arguments.
    pub(super) fn require_all(&mut self, site: Site, expr: ExprId, asker: &ItemId, requirements: Vec<Requirement>) {
        let mut indexes = Vec::new();
        for requirement in requirements {
            let (subject, access) = (requirement.subject.clone(), requirement.access.clone());
            match (&access, requirement.ty.args().last()) {
                (Access::View, _) => self.table.allow_view(&subject),
                (Access::Slice, Some(result)) => self.table.note_slice(result),
                _ => {}
            }
            let index = self.note_request(requirement, site, expr, Some(asker));
            match access {
                Access::Literal(literal) => {
                    let is_float = matches!(literal, chiba_syntax::surface::Literal::Float { .. });
                    let number = self.table.fresh(if is_float { Kind::Float } else { Kind::Number });
                    self.explaining(index, |this| _ = this.demand(site, &subject, &number));
                    self.check_at_end(index);
                }
                Access::Cast => self.check_at_end(index),
                _ => {
                    self.run(Task::Request(index), None);
                    indexes.push(index);
                }
            }
        }
        if self.depth == 0 {
            self.asked.insert(expr, indexes);
        }
    }

    pub(super) fn check_at_end(&mut self, index: usize) {
        self.table.requests.open.push(index);
        self.late_requests.push(index);
    }

    /// Lets what an argument has shown decide the members that the callee asks for, and so the other arguments.
    pub(super) fn retry_requests(&mut self, path: ExprId) {
        for index in self.asked.get(&path).cloned().unwrap_or_default() {
            let _ = self.discharge(index);
        }
    }

    /// Holds the arguments of a declared type to the rows of its parameters.
    pub(super) fn require_type_bounds(&mut self, site: Site, ty: &Ty) {
        let Some(id) = ty.named().filter(|id| !ty.args().is_empty() && !id.is_prelude()) else { return };
        let Some(def) = self.reader.type_def(id).filter(|def| !def.bounds.members.is_empty()) else { return };
        let at_use = |member: &Requirement| Requirement {
            witness: self.fresh(),
            ..member.map(|part| part.substitute(ty.args()))
        };
        let requirements = def.bounds.members.iter().map(at_use).collect();
        self.require_all(site, self.body.root, id, requirements);
    }

    /// The same for each type inside a written one.
    pub(super) fn require_written_bounds(&mut self, site: Site, ty: &Ty) {
        ty.walk(&mut |part| self.require_type_bounds(site, part));
    }

    /// Converts a value to a `dyn`.
    pub(super) fn pack(&mut self, id: ExprId, actual: &Ty, target: &Ty) {
        let members = target.dyn_members().unwrap_or(Ty::Error);
        let (site, errors) = (self.value_site(id).into(), self.out.problems.list.len());
        let mut witnesses = Vec::new();
        for (name, ty) in members.fields() {
            let gives_whole = ty.unmarked().args_of(&Head::Function).is_some_and(|parts| parts.last() == Some(target));
            let access = if gives_whole { Access::Repacking(name.clone()) } else { Access::Member(name.clone()) };
            witnesses.push(self.require(site, actual, access, ty));
        }
        let note = format!("it is packed as a `{}`", self.show(target));
        self.out.problems.list[errors..].iter_mut().for_each(|error| error.notes.push(note.clone()));
        self.out.coercions.insert(id, target.clone());
        self.out.packs.insert(id, Ty::app(Head::Tuple, witnesses));
    }

    /// The member `id` of a value whose type has no head.
    pub(super) fn open_member(&mut self, id: ExprId, subject: &Ty, name: &Ident) -> Ty {
        if let Some(Requirement { ty, witness, .. }) = self.table.given(subject, &name.name).cloned() {
            self.out.witnesses.insert(id, witness);
            return ty;
        }
        if !self.table.is_unconstrained(subject) {
            return self.field(subject, name);
        }
        let ty = self.fresh();
        let witness = self.require(id.into(), subject, Access::Member(name.name.clone()), &ty);
        self.out.witnesses.insert(id, witness);
        ty
    }

    fn open_field(&mut self, subject: &Ty, name: &Ident) -> Ty {
        let ty = self.fresh();
        self.require(name.site, subject, Access::Field(name.name.clone()), &ty);
        ty
    }

    /// A call, an index or a slice, whose witness is kept at `id`.
    fn open_call(&mut self, id: ExprId, subject: &Ty, access: Access, args: &[ExprId]) -> Ty {
        let (params, result) = (args.iter().map(|&arg| self.infer(arg, None)).collect(), self.fresh());
        let witness = self.require(id.into(), subject, access, &Ty::function(params, result.clone()));
        self.out.witnesses.insert(id, witness);
        result
    }

    /// Does an operation on a type that stays unknown, by leaving it to callers. `None` is for one that cannot be left.
    pub(super) fn oblige(&mut self, task: &Task, subject: &Ty) -> Option<Ty> {
        let body = self.body;
        let id = match task {
            Task::PatternField(_, name) => return Some(self.open_field(subject, name)),
            Task::Operation(id) => *id,
            _ => return None,
        };
        Some(match &body[id] {
            Expr::Member { name, .. } => self.open_member(id, subject, name),
            Expr::Brackets { args, .. } if !args.is_empty() && index_exprs(args).count() == args.len() => {
                self.open_call(id, subject, Access::Index, &Vec::from_iter(index_exprs(args)))
            }
            Expr::Slice { start, end, .. } => self.open_call(id, subject, Access::Slice, &[*start, *end]),
            Expr::Update { fields, .. } => {
                for (name, value) in fields {
                    let ty = self.open_field(subject, name);
                    self.check(*value, &ty);
                }
                subject.clone()
            }
            Expr::Assign { place, value } if let Expr::Member { base, name } = &body[*place] => {
                let ty = if self.infer_shallow(*base).args_of(&Head::Ref).is_some() {
                    self.out.meanings.insert(id, Meaning::FieldUpdate);
                    self.open_field(subject, name)
                } else {
                    // Nothing says that the value is a `Ref`, so its member is one.
                    let (content, member) = (self.fresh(), self.open_member(*place, subject, name));
                    let _ = self.demand((*place).into(), &member, &Ty::app(Head::Ref, vec![content.clone()]));
                    self.set_type(*place, member);
                    content
                };
                self.check(*value, &ty);
                ty
            }
            Expr::Call { .. } | Expr::Pipe { .. } => {
                let CallParts { callee, args } = CallParts::of(body, id);
                let (path, None) = peel_type_args(body, self.resolution, callee) else { return None };
                let Expr::Member { name, .. } = &body[path] else { return None };
                self.open_call(path, subject, Access::Call(name.name.clone()), &args)
            }
            _ => return None,
        })
    }

    /// Leaves to callers a conversion of a value whose type they decide, if they can make it.
    pub(super) fn oblige_conversion(&mut self, id: ExprId, actual: &Ty, expected: &Ty) -> Option<()> {
        let expected = self.table.shallow(expected).clone();
        if expected.is_dyn() && self.is_in_signature(actual) {
            self.pack(id, actual, &expected);
        } else if expected.is_view() && (self.is_from_member(actual) || self.leaves_view_to_callers(actual)) {
            self.require_view(id.into(), actual, &expected);
        } else if let Some(view) = self.table.shallow(actual).view().filter(|_| self.table.is_slice(&expected)) {
            let _ = self.table.unify(&expected, &view);
            self.coerce_now(id, actual, &expected);
        } else {
            return None;
        }
        Some(())
    }
}
