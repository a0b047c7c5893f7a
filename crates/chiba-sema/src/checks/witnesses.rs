//! The type arguments of a method that generic code finds by its receiver alone, such as `to_string`.
//!
//! No inference runs at such a call, so its requirements are met here, by fields and by the types' own methods.

use chiba_ir::{FloatType, IntType};
use chiba_syntax::surface::{Literal, Visibility};

use crate::infer::{Scheme, casts, constant, field_of};
use crate::reads::Reader;
use crate::ty::{Access, Head, Prim, Requirement, Ty};

/// Methods that meet each other's requirements may go on for ever.
const MOST_METHODS: u32 = 1000;

/// Fills in the type arguments that follow from those in `bound`. Gives `None` if a requirement is not met.
pub(crate) fn complete_type_args(reader: &Reader<'_>, scheme: &Scheme, bound: Vec<Option<Ty>>) -> Option<Vec<Ty>> {
    Solver { reader, fuel: MOST_METHODS }.complete(scheme, bound, 0)
}

struct Solver<'a, 'db> {
    reader: &'a Reader<'db>,
    fuel: u32,
}

fn filled(bound: &[Option<Ty>]) -> Vec<Ty> {
    bound.iter().map(|arg| arg.clone().unwrap_or(Ty::UNIT)).collect()
}

/// Whether a value of type `actual` passes for `wanted`.
fn passes(actual: &Ty, wanted: &Ty, bound: &mut [Option<Ty>]) -> bool {
    wanted.matches(&actual.view().filter(|view| view.head() == wanted.head()).unwrap_or_else(|| actual.clone()), bound)
}

/// The same, for a member, which may be a function that takes or gives views.
fn member_passes(actual: &Ty, wanted: &Ty, bound: &mut [Option<Ty>]) -> bool {
    let parts = [actual, wanted].map(|ty| ty.args_of(&Head::Function).and_then(<[Ty]>::split_last));
    let [Some((result, params)), Some((wanted_result, args))] = parts else { return passes(actual, wanted, bound) };
    let takes = |(param, arg): (&Ty, &Ty)| {
        arg.view().filter(|view| view.head() == param.head()).unwrap_or_else(|| arg.clone()).matches(param, bound)
    };
    params.len() == args.len() && params.iter().zip(args).all(takes) && passes(result, wanted_result, bound)
}

impl Solver<'_, '_> {
    fn complete(&mut self, scheme: &Scheme, mut bound: Vec<Option<Ty>>, depth: u32) -> Option<Vec<Ty>> {
        let (late, early): (Vec<_>, Vec<_>) =
            scheme.requirements.iter().partition(|it| matches!(it.access, Access::Literal(_) | Access::Cast));
        for requirement in early.into_iter().chain(late) {
            if let (Access::Literal(literal), Ty::Param(index)) = (&requirement.access, &requirement.subject) {
                let is_float = matches!(literal, Literal::Float { .. });
                let default = if is_float { Prim::Float(FloatType::F64) } else { Prim::Int(IntType::I64) };
                bound[*index as usize].get_or_insert(Ty::Prim(default));
            }
            let subject = requirement.subject.substitute(&filled(&bound));
            if subject.head().is_some() {
                self.meet(requirement, &subject, &mut bound, depth).filter(|&fits| fits)?;
            } else {
                // The uses of the generic code that has this parameter are checked in their turn.
                requirement.ty.walk(&mut |part| {
                    if let Ty::Param(index) = part {
                        bound[*index as usize].get_or_insert_with(|| subject.clone());
                    }
                });
            }
        }
        Some(filled(&bound))
    }

    fn meet(&mut self, wanted: &Requirement, subject: &Ty, bound: &mut [Option<Ty>], depth: u32) -> Option<bool> {
        let field = |name| field_of(self.reader, subject, name).filter(|it| it.1 == Visibility::Public).map(|it| it.0);
        Some(match &wanted.access {
            Access::Field(name) => wanted.ty.matches(&field(name)?, bound),
            Access::Member(name) | Access::Repacking(name) | Access::Call(name) => {
                let found = field(name).map(|ty| (ty, Ty::UNIT));
                let (actual, witness) = found.or_else(|| self.method(subject, name, depth))?;
                member_passes(&actual, &wanted.ty, bound) && wanted.witness.matches(&witness, bound)
            }
            Access::Index => matches!(wanted.ty.args(), [_, result] if result.matches(&subject.element()?, bound)),
            Access::Slice => {
                let view = Some(subject.view().unwrap_or_else(|| subject.clone())).filter(Ty::is_view)?;
                wanted.ty.args().last()?.matches(&view, bound)
            }
            Access::View => passes(subject, &wanted.ty, bound),
            Access::Literal(literal) => match (subject.prim()?, literal) {
                (prim @ Prim::Float(_), _) | (prim @ Prim::Int(_), Literal::Int { .. }) => {
                    constant(literal, Some(prim)).is_some()
                }
                _ => false,
            },
            Access::Cast => *subject == wanted.ty || casts(subject, &wanted.ty),
        })
    }

    /// The type of a method without its `self`, and its witness.
    fn method(&mut self, subject: &Ty, name: &str, depth: u32) -> Option<(Ty, Ty)> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| depth < 64)?;
        let reader = self.reader;
        let (method, owner) = [Some(subject.clone()), subject.view()].into_iter().flatten().find_map(|owner| {
            let head = owner.head()?;
            let mut methods = reader.methods(head.home())?.get(&head, name).iter();
            Some((methods.find(|it| it.visibility == Visibility::Public && it.receiver.overlaps(&owner))?, owner))
        })?;
        let item = reader.item(&method.id).filter(|&item| reader.signature(item).takes_self)?;
        let scheme = reader.scheme(item);
        let (receiver, params) = scheme.params.split_first()?;
        let mut bound = vec![None; scheme.generics.len()];
        let args = receiver.matches(&owner, &mut bound).then(|| self.complete(scheme, bound, depth + 1))??;
        let ty = Ty::function(params.to_vec(), scheme.result.clone()).substitute(&args);
        Some((ty, Ty::app(Head::Named(method.id.clone()), args)))
    }
}
