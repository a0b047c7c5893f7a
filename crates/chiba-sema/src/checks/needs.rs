//! What operators and `${…}` ask of types. Also `send`, atomics and the tuple bridge.

use chiba_syntax::surface::{Name, Site, Visibility};
use rustc_hash::FxHashMap;

use super::witnesses::complete_type_args;
use super::{AtomicRule, bridge, operators};
use crate::diagnostic::{Code, Diagnostic};
use crate::infer::{TO_STRING, field_of, shows_itself};
use crate::items::{Item, ItemId};
use crate::operators::Operator;
use crate::reads::Reader;
use crate::ty::{Head, Known, Prim, Ty};

/// A recursive type or function may ask for ever larger types.
pub(super) const LARGEST_FOLLOWED: u32 = 1000;
const MOST_FOLLOWED: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    /// An operator other than `==`, on operands of one type.
    Operator(Operator),
    /// An operator on a pair of types.
    Mixed(Operator),
    /// `<=` and `>=` call the type's `op_eq`, if it has one.
    OrEqual,
    Integer,
    Index,
    Equality,
    /// Equality by structure alone, which a hash can follow.
    Key,
    Display,
    Pointee,
    Send,
    Atomic(AtomicRule),
    /// On the pair of a `data` type and a tuple, in code that sees constructors of this visibility.
    Bridge(Visibility),
    /// A member is a field. The type is `{name: (owner, type of the field)}`.
    Field,
}

/// A need, and the part of a type that does not meet it.
pub(crate) type Fault = (Need, Ty);

impl Need {
    pub fn is_met_by(self, prim: Prim) -> bool {
        match self {
            Self::Atomic(rule) => rule.refusal(&Ty::Prim(prim), &|_| String::new()).is_none(),
            Self::Operator(op) => operators::is_built_in(op, prim),
            Self::Mixed(_) | Self::Bridge(_) | Self::Field => false,
            Self::OrEqual | Self::Equality | Self::Key | Self::Send => true,
            Self::Integer | Self::Index => matches!(prim, Prim::Int(_) | Prim::Never),
            Self::Display => prim != Prim::Unit,
            Self::Pointee => !matches!(prim, Prim::Unit | Prim::String | Prim::Symbol),
        }
    }

    fn refusal(self, reader: &Reader<'_>, part: &Ty, generics: &[Name]) -> (Code, String) {
        let show = &|ty: &Ty| ty.show(generics);
        let ty = show(part);
        let message = match self {
            Self::Send => return (Code::NotSend, format!("`{ty}` is not `send`")),
            Self::Atomic(rule) => return (Code::InvalidAtomic, rule.refusal(part, show).unwrap_or_default()),
            Self::Bridge(access) => {
                return (Code::InvalidBridge, bridge::refusal(reader, access, part, show).unwrap_or_default());
            }
            Self::Operator(op) => operators::refusal(op, std::slice::from_ref(part), show),
            Self::Mixed(op) => operators::refusal(op, part.args(), show),
            Self::Integer => format!("expected an integer, found `{ty}`"),
            Self::Index => format!("an index must be an integer, not `{ty}`"),
            Self::Equality | Self::OrEqual => format!("values of type `{ty}` cannot be compared"),
            Self::Key => format!("a key of a `Map` is compared by structure, and `{ty}` is not"),
            Self::Display => format!("`{ty}` has no public `to_string(self): String` in its own namespace"),
            Self::Field => format!("a pattern or an update needs a field of the very type in the bound, in `{ty}`"),
            Self::Pointee => format!("a pointer can reach a number, `bool`, rune or pointer, not `{ty}`"),
        };
        (Code::InvalidOperand, message)
    }
}

/// The `to_string` that generic code calls on a type, with its type arguments.
pub(crate) fn display_method<'db>(reader: &Reader<'db>, ty: &Ty) -> Option<(Item<'db>, Vec<Ty>)> {
    let head = ty.head()?;
    reader.methods(head.home())?.get(&head, TO_STRING).iter().find_map(|method| {
        let item = reader.item(&method.id).filter(|_| method.visibility == Visibility::Public)?;
        let scheme = reader.scheme(item);
        let mut bound = vec![None; scheme.generics.len()];
        let fits = matches!(&scheme.params[..], [receiver] if receiver.matches(ty, &mut bound))
            && (scheme.result == Ty::STRING || scheme.result.has_error());
        Some((item, fits.then(|| complete_type_args(reader, scheme, bound))??))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum TypeSource {
    Checker,
    /// It has lost `send` marks and the types of single atoms.
    Cir,
}

/// Decides whether types meet needs. A type parameter meets any, since its uses are checked.
pub(crate) struct Prover<'a, 'db> {
    pub(super) reader: &'a Reader<'db>,
    source: TypeSource,
    /// What has been decided, or is being decided and so is taken as true.
    known: FxHashMap<(Need, Ty), Option<Fault>>,
    pub(super) callees: Vec<ItemId>,
}

impl<'a, 'db> Prover<'a, 'db> {
    pub fn new(reader: &'a Reader<'db>) -> Self {
        Self { reader, source: TypeSource::Checker, known: FxHashMap::default(), callees: Vec::new() }
    }

    /// For types that come back from CIR.
    pub fn for_instance(reader: &'a Reader<'db>) -> Self {
        Self { source: TypeSource::Cir, ..Self::new(reader) }
    }

    /// A declared type, with no more detail than the types that are being proved.
    pub(super) fn comparable(&self, declared: &Ty) -> Ty {
        if self.source == TypeSource::Cir { declared.erased() } else { declared.clone() }
    }

    /// Gives the need and the part of the type that is at fault, if one is.
    pub fn refute(&mut self, need: Need, ty: &Ty) -> Option<Fault> {
        let app = match ty {
            _ if self.source == TypeSource::Cir && matches!(need, Need::Send | Need::Bridge(_)) => return None,
            Ty::Prim(prim) => return (!need.is_met_by(*prim)).then(|| (need, ty.clone())),
            Ty::App(_) if ty.size() > LARGEST_FOLLOWED || self.known.len() > MOST_FOLLOWED => {
                return Some((need, ty.clone()));
            }
            Ty::App(app) => app,
            Ty::Error | Ty::Var(_) | Ty::Param(_) => return None,
        };
        let key = (need, ty.clone());
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        self.known.insert(key.clone(), None);
        let fault = match (need, &app.head, ty.known()) {
            (Need::Atomic(rule), ..) => rule.refusal(ty, &|_| String::new()).map(|_| key.clone()),
            (Need::Bridge(access), ..) => {
                bridge::refusal(self.reader, access, ty, &|_| String::new()).map(|_| key.clone())
            }
            (Need::Mixed(op), ..) => self.refute_mixed(op, ty),
            (Need::OrEqual, ..) => self.refute_call(Operator::Eq, &[ty.clone(), ty.clone()]).flatten(),
            (Need::Field, ..) => ty.fields().find_map(|(name, field)| {
                let [owner, wanted] = field.args() else { return None };
                let fits = |(actual, _): (Ty, _)| actual.overlaps(wanted);
                let is_met = owner.head().is_none() || field_of(self.reader, owner, name).is_some_and(fits);
                (!is_met).then(|| (need, owner.clone()))
            }),
            (_, Head::Atom(_), _) => self.refute(need, &Ty::SYMBOL),
            (_, _, Some(Known::Str)) if need.is_met_by(Prim::String) => None,
            (Need::Send, ..) => self.refute_send(ty),
            (Need::Operator(op), ..) => self.refute_operator(op, ty),
            (Need::Pointee | Need::Equality | Need::Key, Head::Ptr, _) => None,
            (Need::Equality | Need::Key, Head::Array | Head::Tuple | Head::Record(_), _)
            | (Need::Equality | Need::Key, _, Some(Known::Slice)) => {
                app.args.iter().find_map(|part| self.refute(need, part))
            }
            (Need::Equality, ..) if self.has_own_equality(ty) => self.refute_operator(Operator::Eq, ty),
            (Need::Key, ..) if self.has_own_equality(ty) => Some(key.clone()),
            (Need::Equality | Need::Key, Head::Named(id), None) if !self.reader.is_union(ty) => {
                let members = self.reader.type_def(id).map(|def| def.member_types()).unwrap_or_default();
                let fault = members.into_iter().find_map(|member| self.refute(need, &member.substitute(&app.args)));
                // A handle's `Ref` is no business of its user's.
                let is_handle = |(_, part): &Fault| id.is_prelude() && !app.args.iter().any(|arg| contains(arg, part));
                fault.map(|fault| if is_handle(&fault) { key.clone() } else { fault })
            }
            (Need::Display, ..) if shows_itself(ty) => None,
            (Need::Display, ..) if let Some((method, args)) = display_method(self.reader, ty) => {
                self.refute_use(method, &args)
            }
            _ => Some(key.clone()),
        };
        self.known.insert(key, fault.clone());
        fault
    }

    /// Notes that an instance will call `method`, and checks what that asks in turn.
    pub(super) fn refute_use(&mut self, method: Item<'db>, args: &[Ty]) -> Option<Fault> {
        self.callees.push(method.id(self.reader.db).clone());
        let obligations = if args.is_empty() { &[] } else { self.reader.obligations(method) };
        let own = obligations.iter().find_map(|inner| self.refute(inner.need, &inner.ty.substitute(args)));
        let reader = self.reader;
        let mut witnesses = reader.scheme(method).requirements.iter().map(|it| it.witness.substitute(args));
        own.or_else(|| witnesses.find_map(|witness| self.refute_use(reader.item(witness.named()?)?, witness.args())))
    }

    pub(super) fn check(&mut self, site: Site, need: Need, ty: &Ty, generics: &[Name]) -> Option<Diagnostic> {
        let (unmet, part) = self.refute(need, ty)?;
        if part.size() > LARGEST_FOLLOWED || self.known.len() > MOST_FOLLOWED {
            let message = format!("the types inside `{}` are too large or too many for this", ty.show(generics));
            return Some(Diagnostic::new(Code::Limit, site, message));
        }
        let (code, message) = unmet.refusal(self.reader, &part, generics);
        let mut diagnostic = Diagnostic::new(code, site, message);
        if unmet == Need::Key && self.has_own_equality(&part) {
            diagnostic = diagnostic.note("it has an `op_eq`, with which no hash is known to agree");
        }
        Some(match part.args_of(&Head::Ref) {
            _ if unmet == Need::Send => self.explain_send(diagnostic, ty, &part, generics),
            _ if matches!(need, Need::Mixed(_) | Need::Field) => diagnostic,
            _ if part != *ty => diagnostic.note(format!("it is part of `{}`", ty.show(generics))),
            Some(_) => diagnostic.help("read the `Ref` with `.*`"),
            None => diagnostic,
        })
    }
}

fn contains(ty: &Ty, part: &Ty) -> bool {
    ty == part || ty.args().iter().any(|arg| contains(arg, part))
}
