//! What a union may hold. Past this check, it is a record whose fields are kept in step.

use chiba_syntax::surface::{FieldDecl, Ident};

use super::FieldDef;
use crate::diagnostic::{Code, Diagnostic};
use crate::items::Dialect;
use crate::names::TypeReader;
use crate::ty::{Head, Prim, Ty};

pub(super) fn check(name: &Ident, written: &[FieldDecl], fields: &[FieldDef], types: &mut TypeReader<'_, '_>) {
    let invalid = |site, message: &str| Diagnostic::new(Code::InvalidUnion, site, message);
    if types.lookup.scope.dialect != Dialect::Metal {
        let diagnostic = invalid(name.site, "a union can be declared only in a `#![Metal]` file");
        return types.problems.report(diagnostic.help("for one of several things, declare a `data` type"));
    }
    if fields.is_empty() {
        types.problems.report(invalid(name.site, "a union needs a field"));
    }
    for (written, FieldDef { ty, .. }) in written.iter().filter(|field| field.name.is_some()).zip(fields) {
        let is_plain = matches!(ty, Ty::Error | Ty::Prim(Prim::Int(_) | Prim::Float(_) | Prim::Bool));
        if !is_plain && ty.args_of(&Head::Ptr).is_none() {
            let diagnostic = invalid(written.ty.site, &format!("a union cannot hold a `{}`", ty.show(types.generics)));
            types.problems.report(diagnostic.note("only numbers, `bool` and `Ptr[T]` can be read from any bits"));
        }
    }
}
