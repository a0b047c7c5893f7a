//! Which types may cross threads.

use chiba_syntax::surface::{self, ItemKind, Name, SendMark, TypeKind};
use rustc_hash::FxHashSet;

use super::needs::{Fault, Need, Prover};
use crate::declared::{Shape, TypeDef};
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::items::ItemId;
use crate::ty::{Head, Ty};

pub(crate) fn mark_of(header: &surface::Item) -> Option<SendMark> {
    match header.kind {
        ItemKind::Record { send, .. } | ItemKind::Data { send, .. } | ItemKind::Union { send, .. } => send,
        _ => None,
    }
}

impl Prover<'_, '_> {
    pub(super) fn refute_send(&mut self, ty: &Ty) -> Option<Fault> {
        let fault = Some((Need::Send, ty.clone()));
        match ty.head()? {
            Head::Ptr | Head::Send => None,
            Head::Named(id) if matches!(id.path().as_str(), "std.Atomic" | "std.UnsafeRef") => None,
            Head::Named(id) if matches!(id.path().as_str(), "std.Vec" | "std.Map" | "std.StringBuilder") => fault,
            Head::Named(id) if self.is_declared_local(&id) => fault,
            Head::Array | Head::Tuple | Head::Record(_) | Head::Named(_) => {
                self.parts(ty).iter().find_map(|(_, part)| self.refute(Need::Send, part))
            }
            _ => fault,
        }
    }

    fn is_declared_local(&self, id: &ItemId) -> bool {
        matches!(self.reader.header(id).and_then(mark_of), Some(SendMark::NotSend(_)))
    }

    /// The types that a value holds, each with the name of its field or constructor if it has one.
    fn parts(&self, ty: &Ty) -> Vec<(Option<Name>, Ty)> {
        let part = |name: &Name, part: &Ty| (Some(name.clone()), part.substitute(ty.args()));
        match (ty.named().and_then(|id| self.reader.type_def(id)), ty.head()) {
            (Some(TypeDef { shape: Shape::Record(fields), .. }), _) => {
                fields.iter().map(|field| part(&field.name, &field.ty)).collect()
            }
            (Some(def), _) => {
                def.variants().iter().flat_map(|it| it.payload.iter().map(|ty| part(&it.name, ty))).collect()
            }
            (None, Some(Head::Record(names))) => names.iter().cloned().map(Some).zip(ty.args().to_vec()).collect(),
            (None, _) => ty.args().iter().map(|part| (None, part.clone())).collect(),
        }
    }

    /// Says where in `whole` the `part` that is not `send` lies, and why it is not.
    pub(super) fn explain_send(
        &mut self,
        mut diagnostic: Diagnostic,
        whole: &Ty,
        part: &Ty,
        generics: &[Name],
    ) -> Diagnostic {
        let (mut steps, mut seen, mut at) = (Vec::new(), FxHashSet::default(), whole.clone());
        while at != *part && seen.insert(at.clone()) {
            let mut parts = self.parts(&at).into_iter().filter(|(_, ty)| !seen.contains(ty));
            let Some((name, next)) = parts.find(|(_, ty)| self.refute(Need::Send, ty).is_some_and(|it| it.1 == *part))
            else {
                break;
            };
            steps.extend(name.map(|name| format!("`{name}`")));
            at = next;
        }
        if whole != part {
            let way = if steps.is_empty() { String::new() } else { format!(", by way of {}", steps.join(", then ")) };
            diagnostic = diagnostic.note(format!("it is part of `{}`{way}", whole.show(generics)));
        }
        match part.head() {
            Some(Head::Function) => {
                diagnostic.help("a function type is `send` only if it is marked: `((A) => B) send`")
            }
            Some(Head::Named(id)) if self.is_declared_local(&id) => diagnostic.note("it is declared `!send`"),
            _ => diagnostic,
        }
    }

    /// An alias is its target, so `!send` cannot change what it is.
    pub(super) fn check_alias_mark(&mut self, header: &surface::Item, def: &TypeDef, problems: &mut Problems) {
        if let (ItemKind::Alias(written), Shape::Alias(target)) = (&header.kind, &def.shape)
            && let TypeKind::Marked(_, SendMark::NotSend(site)) = written.kind
            && !target.has_error()
            && self.refute(Need::Send, target).is_none()
        {
            let diagnostic = Diagnostic::new(Code::NotSend, site, "an alias cannot take `send` away from its target");
            problems.report(diagnostic.help("declare a record or a `data` type as `!send` instead"));
        }
    }
}
