//! `#[export]` on an item that may never become code, so that no back end would see it.

use chiba_ir::bir::Function;
use chiba_syntax::surface::ItemKind;

use crate::db::Db;
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::infer::scheme;
use crate::items::Item;

pub(super) fn check<'db>(db: &'db dyn Db, item: Item<'db>, problems: &mut Problems) {
    let header = item.header(db);
    let Some(export) = header.attributes.iter().find(|it| it.name.name == Function::EXPORT_ATTRIBUTE) else { return };
    let invalid = |message| Diagnostic::new(Code::InvalidAttribute, export.name.site, message);
    if !matches!(header.kind, ItemKind::Function(_)) {
        problems.report(invalid("only a function can be exported"));
    } else if !scheme(db, item).generics.is_empty() {
        let help = "write out the types of its parameters, or export a function that calls it with fixed types";
        problems.report(invalid("a generic function cannot be exported").help(help));
    }
}
