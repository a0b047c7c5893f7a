//! What written types ask of their parts: `send`, and the rules of `Atomic`.

use chiba_syntax::surface::{self, Bound, SendMark, Site};

use super::TypeReader;
use crate::checks::{AtomicRule, Need};
use crate::diagnostic::Problems;
use crate::items::ItemId;
use crate::ty::{Head, Known, Ty};

impl TypeReader<'_, '_> {
    /// On a function type `send` is part of the type. On any other it is a demand. `!send` demands nothing.
    pub(super) fn marked(&mut self, ty: Ty, mark: SendMark) -> Ty {
        match mark {
            SendMark::NotSend(_) => ty.unmarked().clone(),
            SendMark::Send(_) if ty.args_of(&Head::Function).is_some() => Ty::app(Head::Send, vec![ty]),
            SendMark::Send(site) => {
                let ty = if ty.is_dyn() { with_sent_functions(&ty) } else { ty };
                self.problems.require(site, Need::Send, &ty);
                ty
            }
        }
    }

    pub(super) fn require_of_arguments(&mut self, site: Site, id: &ItemId, header: &surface::Item, args: &[Ty]) {
        match (AtomicRule::on(id), args) {
            (Some(rule), [arg]) => self.problems.require(site, Need::Atomic(rule), arg),
            (Some(rule), _) => self.problems.require(site, Need::Atomic(rule), &Ty::app(Head::Tuple, args.to_vec())),
            (None, _) => {}
        }
        for (generic, arg) in header.generics.iter().zip(args) {
            send_bounds(&generic.bounds).for_each(|_| self.problems.require(site, Need::Send, arg));
        }
    }

    /// Takes over what the target of an alias asks of the alias's arguments.
    pub(super) fn inherit_provisos(&mut self, site: Site, alias: &Problems, args: &[Ty]) {
        for (_, need, ty) in alias.provisos.iter().filter(|(_, _, ty)| ty.is_open()) {
            self.problems.require(site, *need, &ty.substitute(args));
        }
    }
}

/// A `dyn` holds its value only through its function members, so those carry the mark.
fn with_sent_functions(ty: &Ty) -> Ty {
    let mark = |(name, member): (&surface::Name, &Ty)| {
        let is_function = member.args_of(&Head::Function).is_some();
        (name.clone(), if is_function { Ty::app(Head::Send, vec![member.clone()]) } else { member.clone() })
    };
    Known::Dyn.ty(vec![Ty::record(ty.args()[0].fields().map(mark).collect())])
}

fn send_bounds(bounds: &[Bound]) -> impl Iterator<Item = Site> {
    bounds.iter().filter_map(|bound| if let Bound::Send(SendMark::Send(site)) = bound { Some(*site) } else { None })
}
