//! The type parameters that a signature has without listing them: rows in its parameters' types, and witnesses.

use chiba_syntax::surface::{Bound, Function, GenericParam, Name, Row, Site, TypeExpr, TypeKind};

use super::Signature;
use crate::items::ItemId;
use crate::reads::Reader;
use crate::ty::{Head, Ty};

/// The rows and the bare names in some written types.
#[derive(Default)]
struct Mentions<'a> {
    rows: Vec<(&'a Row, Site)>,
    names: Vec<&'a Name>,
    /// The rows around the type that is being visited.
    around: Vec<&'a Name>,
}

impl<'a> Mentions<'a> {
    fn visit(&mut self, written: &'a TypeExpr) {
        match &written.kind {
            TypeKind::Path { path, args } => {
                if let [only] = &path[..]
                    && !self.around.contains(&&only.name)
                {
                    self.names.push(&only.name);
                }
                args.iter().for_each(|arg| self.visit(arg));
            }
            TypeKind::Tuple(parts) => parts.iter().for_each(|part| self.visit(part)),
            TypeKind::Record(fields) => fields.iter().for_each(|(_, ty)| self.visit(ty)),
            TypeKind::Function { params, result, .. } => params.iter().chain([&**result]).for_each(|it| self.visit(it)),
            TypeKind::Marked(inner, _) => self.visit(inner),
            TypeKind::Row(row) => {
                self.rows.push((row, written.site));
                self.visit_members(row);
            }
            TypeKind::Missing | TypeKind::Atom(_) | TypeKind::Dyn(_) => {}
        }
    }

    fn visit_members(&mut self, row: &'a Row) {
        self.around.push(&row.name.name);
        row.members.iter().for_each(|(_, ty)| self.visit(ty));
        self.around.pop();
    }
}

/// Declares a type parameter for each row in short form, and gives the rows with their types.
///
/// Rows of one name are one type only if the signature uses that name, since `r` is what everyone calls a row.
pub(super) fn declare_short_rows<'a>(
    generics: &'a [GenericParam],
    function: &'a Function,
    out: &mut Signature,
) -> Vec<(&'a Row, Site, Ty)> {
    let mut mentions = Mentions::default();
    let receiver_bounds = function.receiver.iter().flat_map(|it| &it.args).flat_map(|arg| &arg.bounds);
    for bound in receiver_bounds.chain(generics.iter().flat_map(|generic| &generic.bounds)) {
        if let Bound::Row(row, _) = bound {
            mentions.visit_members(row);
        }
    }
    function.params.iter().flat_map(|param| &param.ty).for_each(|ty| mentions.visit(ty));
    let inputs = mentions.rows.len();
    function.result.iter().for_each(|ty| mentions.visit(ty));
    mentions.names.extend(mentions.rows[inputs..].iter().map(|(row, _)| &row.name.name));

    let mut found = Vec::new();
    for (position, &(row, site)) in mentions.rows.iter().enumerate() {
        let name = &row.name.name;
        let known = out.generics.iter().position(|generic| generic == name);
        let index = match known.filter(|&index| index < out.listed_generics || mentions.names.contains(&name)) {
            Some(index) => index,
            None if position >= inputs => continue,
            None => {
                out.generics.push(name.clone());
                out.generics.len() - 1
            }
        };
        found.push((row, site, Ty::Param(index as u32)));
    }
    found
}

/// Adds the rows of the types that the signature applies to its type parameters, and a witness for each member that
/// a method could meet.
pub(super) fn complete_members(reader: &Reader<'_>, id: &ItemId, out: &mut Signature) {
    let Signature { generics, bounds, receiver, params, .. } = out;
    bounds.anchor(id);
    let mut inherit = |ty: &Ty| {
        let declared = ty.named().filter(|id| ty.is_open() && !id.is_prelude());
        for member in declared.and_then(|id| reader.type_def(id)).iter().flat_map(|def| &def.bounds.members) {
            let member = member.map(|part| part.substitute(ty.args()));
            let is_new = !bounds.members.iter().any(|own| own.subject == member.subject && own.access == member.access);
            if is_new && matches!(member.subject, Ty::Param(_)) {
                bounds.members.push(member);
            }
        }
    };
    params.iter().chain([&*receiver]).flatten().for_each(|ty| ty.walk(&mut inherit));
    for member in &mut bounds.members {
        if member.ty.unmarked().head().is_none_or(|head| head == Head::Function) {
            member.witness = Ty::Param(generics.len() as u32);
            generics.push(Name::new_static("_"));
        }
    }
}
