//! What operators and `${…}` ask of types. On a type parameter, a need becomes an obligation of each use.

use chiba_syntax::surface::{Body, Expr, Name, Site, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

use super::OPERATOR_METHODS;
use crate::db::Db;
use crate::declared::{Generated, Implementation};
use crate::diagnostic::{Code, Diagnostic, Place, Problems};
use crate::graph::scc_of;
use crate::infer::{Inference, TO_STRING, inference};
use crate::items::{Item, ItemId};
use crate::reads::Reader;
use crate::ty::{Head, Known, Prim, Ty};

/// A recursive type or function may ask for ever larger types.
const LARGEST_FOLLOWED: u32 = 1000;
const MOST_FOLLOWED: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    Addition,
    Number,
    Integer,
    Index,
    Bits,
    Equality,
    Order,
    Display,
    Pointee,
}

impl Need {
    pub fn is_met_by(self, prim: Prim) -> bool {
        match prim {
            Prim::Int(_) | Prim::Never => true,
            Prim::Float(_) => !matches!(self, Self::Integer | Self::Index | Self::Bits),
            Prim::Bool => matches!(self, Self::Bits | Self::Equality | Self::Display | Self::Pointee),
            Prim::Rune => matches!(self, Self::Equality | Self::Order | Self::Display | Self::Pointee),
            Prim::String => matches!(self, Self::Addition | Self::Equality | Self::Order | Self::Display),
            Prim::Symbol => matches!(self, Self::Equality | Self::Display),
            Prim::Unit => self == Self::Equality,
        }
    }

    fn refusal(self, ty: &str) -> String {
        match self {
            Self::Addition => format!("`+` needs numbers or strings, not `{ty}`"),
            Self::Number => format!("expected a number, found `{ty}`"),
            Self::Integer => format!("expected an integer, found `{ty}`"),
            Self::Index => format!("an index must be an integer, not `{ty}`"),
            Self::Bits => format!("expected an integer or a `bool`, found `{ty}`"),
            Self::Equality => format!("values of type `{ty}` cannot be compared"),
            Self::Order => format!("only numbers, runes and strings have an order, not `{ty}`"),
            Self::Display => format!("`{ty}` has no public `to_string(self): String` in its own namespace"),
            Self::Pointee => format!("a pointer can reach a number, `bool`, rune or pointer, not `{ty}`"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Obligation {
    pub need: Need,
    /// In terms of the definition's type parameters.
    pub ty: Ty,
    /// The operator that asks for it, if that is outside the prelude.
    pub origin: Option<Place>,
}

fn has_param(ty: &Ty) -> bool {
    ty.has_leaf(&|leaf| matches!(leaf, Ty::Param(_)))
}

/// What a generic definition asks of its type arguments, its callees' needs included.
#[salsa::tracked]
pub(crate) fn obligations<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<Obligation> {
    let reader = Reader::for_item(db, item);
    if let Implementation::Generated(Generated::Equals | Generated::Hash) =
        reader.signature(item).convention.implementation
    {
        return vec![Obligation { need: Need::Equality, ty: Ty::Param(0), origin: None }];
    }
    // Callees in the same SCC are walked here, since asking for their obligations would be a cycle.
    let scc = scc_of(db, item);
    if scc.members.len() > 1 && reader.item(&scc.members[0]).is_some_and(|first| *asks_nothing(db, reader.open(first)))
    {
        return Vec::new();
    }
    let own_args: Vec<Ty> = (0..reader.scheme(item).generics.len() as u32).map(Ty::Param).collect();
    let mut visited = FxHashSet::from_iter([(item.id(db), own_args.clone())]);
    let (mut unvisited, mut found, mut seen) = (vec![(item, own_args)], Vec::new(), FxHashSet::default());
    while let Some((member, args)) = unvisited.pop() {
        let (id, inference) = (member.id(db), inference(db, reader.open(member)));
        let mut add = |need, ty: Ty, origin| {
            if has_param(&ty) && ty.size() <= LARGEST_FOLLOWED && seen.insert((need, ty.clone())) {
                found.push(Obligation { need, ty, origin });
            }
        };
        let place = |site| (!id.is_prelude()).then(|| Place::Item(id.clone(), site));
        for (site, need, ty) in &inference.needs {
            add(*need, ty.substitute(&args), place(*site));
        }
        for callee in &inference.callees {
            let args: Vec<Ty> = callee.type_args.iter().map(|ty| ty.substitute(&args)).collect();
            let Some(target) = args.iter().any(has_param).then(|| reader.item(&callee.id)).flatten() else { continue };
            if scc.members.binary_search(&callee.id).is_err() {
                for Obligation { need, ty, origin } in reader.obligations(target) {
                    add(*need, ty.substitute(&args), origin.clone().or_else(|| place(callee.site.into())));
                }
            } else if args.iter().all(|ty| ty.size() <= LARGEST_FOLLOWED)
                && visited.len() < scc.members.len() + LARGEST_FOLLOWED as usize
                && visited.insert((&callee.id, args.clone()))
            {
                unvisited.push((target, args));
            }
        }
    }
    found
}

/// Whether no member of an SCC asks anything of a type parameter, which saves a walk over all of them from each.
#[salsa::tracked]
fn asks_nothing<'db>(db: &'db dyn Db, first: Item<'db>) -> bool {
    let (reader, scc) = (Reader::for_item(db, first), scc_of(db, first));
    scc.members.iter().filter_map(|id| reader.item(id)).all(|member| {
        let inference = inference(db, reader.open(member));
        let generic = inference.callees.iter().filter(|callee| callee.type_args.iter().any(has_param));
        let mut outside = generic.filter(|callee| scc.members.binary_search(&callee.id).is_err());
        !inference.needs.iter().any(|(_, _, ty)| has_param(ty))
            && outside.all(|callee| reader.item(&callee.id).is_none_or(|item| reader.obligations(item).is_empty()))
    })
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
        fits.then(|| (item, bound.into_iter().map(|arg| arg.unwrap_or(Ty::UNIT)).collect()))
    })
}

/// Decides whether types meet needs. A type parameter meets any, since its uses are checked.
pub(crate) struct Prover<'a, 'db> {
    reader: &'a Reader<'db>,
    /// What has been decided, or is being decided and so is taken as true.
    known: FxHashMap<(Need, Ty), Option<(Need, Ty)>>,
    callees: Vec<ItemId>,
}

impl<'a, 'db> Prover<'a, 'db> {
    pub fn new(reader: &'a Reader<'db>) -> Self {
        Self { reader, known: FxHashMap::default(), callees: Vec::new() }
    }

    /// Gives the need and the part of the type that is at fault, if one is.
    pub fn refute(&mut self, need: Need, ty: &Ty) -> Option<(Need, Ty)> {
        let app = match ty {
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
            (_, Head::Atom(_), _) => self.refute(need, &Ty::SYMBOL),
            (_, _, Some(Known::Str)) if need.is_met_by(Prim::String) => None,
            (Need::Pointee | Need::Equality, Head::Ptr, _) => None,
            (Need::Equality, Head::Array | Head::Tuple | Head::Record(_), _)
            | (Need::Equality, _, Some(Known::Slice)) => app.args.iter().find_map(|part| self.refute(need, part)),
            (Need::Equality, Head::Named(id), None) if !self.reader.is_union(ty) => {
                let members = self.reader.type_def(id).map(|def| def.member_types()).unwrap_or_default();
                let fault = members.into_iter().find_map(|member| self.refute(need, &member.substitute(&app.args)));
                // A handle's `Ref` is no business of its user's.
                let is_handle =
                    |(_, part): &(Need, Ty)| id.is_prelude() && !app.args.iter().any(|arg| contains(arg, part));
                fault.map(|fault| if is_handle(&fault) { key.clone() } else { fault })
            }
            (Need::Display, ..) if let Some((method, args)) = display_method(self.reader, ty) => {
                self.callees.push(method.id(self.reader.db).clone());
                let obligations = if args.is_empty() { &[] } else { self.reader.obligations(method) };
                obligations.iter().find_map(|inner| self.refute(inner.need, &inner.ty.substitute(&args)))
            }
            _ => Some(key.clone()),
        };
        self.known.insert(key, fault.clone());
        fault
    }

    fn has_operator_methods(&self, ty: &Ty) -> bool {
        let Some(head) = ty.head() else { return false };
        let methods = self.reader.methods(head.home());
        methods.is_some_and(|table| OPERATOR_METHODS.iter().any(|name| !table.get(&head, name).is_empty()))
    }

    fn check(&mut self, site: Site, need: Need, ty: &Ty, generics: &[Name]) -> Option<Diagnostic> {
        let (need, part) = self.refute(need, ty)?;
        if part.size() > LARGEST_FOLLOWED || self.known.len() > MOST_FOLLOWED {
            let message = format!("the types inside `{}` are too large or too many for this", ty.show(generics));
            return Some(Diagnostic::new(Code::Limit, site, message));
        }
        if need != Need::Display && self.has_operator_methods(&part) {
            return Some(Diagnostic::unsupported(site, "operator methods"));
        }
        let diagnostic = Diagnostic::new(Code::InvalidOperand, site, need.refusal(&part.show(generics)));
        Some(match part.args_of(&Head::Ref) {
            _ if part != *ty => diagnostic.note(format!("it is part of `{}`", ty.show(generics))),
            Some(_) => diagnostic.help("read the `Ref` with `.*`"),
            None => diagnostic,
        })
    }
}

fn contains(ty: &Ty, part: &Ty) -> bool {
    ty == part || ty.args().iter().any(|arg| contains(arg, part))
}

/// Checks a body's own needs and its callees' obligations, and gives the methods that those will call.
pub(super) fn check(
    reader: &Reader<'_>,
    body: &Body,
    inference: &Inference,
    generics: &[Name],
    problems: &mut Problems,
) -> Vec<ItemId> {
    let mut prover = Prover::new(reader);
    let mut refused = FxHashSet::default();
    for (site, need, ty) in &inference.needs {
        let Some(diagnostic) = prover.check(*site, *need, ty, generics) else { continue };
        // `a + b + c` is one mistake.
        let mut repeats = false;
        if let Site::Expr(id) = *site
            && let Expr::Binary(_, left, right) = body[id]
        {
            repeats = [left, right].iter().any(|&operand| refused.contains(&Site::from(operand)));
        }
        refused.insert(*site);
        if !repeats {
            problems.report(diagnostic);
        }
    }
    for callee in inference.callees.iter().filter(|callee| !callee.type_args.is_empty()) {
        let Some(item) = reader.item(&callee.id).filter(|_| callee.convention.implementation.has_unit()) else {
            continue;
        };
        let unmet = reader.obligations(item).iter().find_map(|Obligation { need, ty, origin }| {
            let diagnostic = prover.check(callee.site.into(), *need, &ty.substitute(&callee.type_args), generics)?;
            let mut diagnostic = diagnostic.label(format!("`{}` needs that", callee.id.key()));
            diagnostic.labels.extend(origin.clone().map(|place| (place, "because of this".into())));
            Some(diagnostic)
        });
        unmet.into_iter().for_each(|diagnostic| problems.report(diagnostic));
    }
    prover.callees.sort();
    prover.callees.dedup();
    prover.callees
}
