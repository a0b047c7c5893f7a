//! What a union may hold: only types that any bits make a value of, so that no write can forge a reference.

use chiba_syntax::surface::{ItemKind, Name, Visibility};

use crate::db::Db;
use crate::declared::{Shape, type_def};
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::items::{Dialect, Item, ItemId};
use crate::names::scope;
use crate::reads::Reader;
use crate::ty::{Head, Prim, Ty};

/// The most parts in a union, nested ones included. A write takes code for each.
const UNION_PARTS: usize = 256;

enum Fault {
    NotPlain(Ty),
    TooLarge,
}

pub(super) fn check<'db>(db: &'db dyn Db, item: Item<'db>, problems: &mut Problems) {
    let header = item.header(db);
    let (ItemKind::Union { fields: written, .. }, Shape::Record(fields)) = (&header.kind, &type_def(db, item).shape)
    else {
        return;
    };
    let invalid = |site, message: &str| Diagnostic::new(Code::InvalidUnion, site, message);
    if scope(db, item.region(db)).dialect != Dialect::Metal {
        let diagnostic = invalid(header.name.site, "a union can be declared only in a `#![Metal]` file");
        return problems.report(diagnostic.help("for one of several things, declare a `data` type"));
    }
    if fields.is_empty() {
        problems.report(invalid(header.name.site, "a union needs a field"));
    }
    let generics: Vec<Name> = header.generics.iter().map(|generic| generic.name.name.clone()).collect();
    let mut walk = Walk { reader: &Reader::for_item(db, item), home: item.id(db).namespace(), fuel: UNION_PARTS };
    for (written, field) in written.iter().filter(|field| field.name.is_some()).zip(fields) {
        match walk.require_plain(&field.ty) {
            Ok(()) => {}
            Err(Fault::NotPlain(part)) => problems.report(
                invalid(written.ty.site, &format!("a union cannot hold a `{}`", part.show(&generics)))
                    .note("it can hold numbers, `bool` and `Ptr[T]`, also in tuples, unions and nominal records")
                    .note("a record of another namespace must have no private field"),
            ),
            Err(Fault::TooLarge) => {
                let message = format!("this union contains itself, or has more than {UNION_PARTS} parts");
                return problems.report(Diagnostic::new(Code::Limit, written.ty.site, message));
            }
        }
    }
}

/// Whether a union's fields pass the check, so that it has a layout of bounded size.
pub(crate) fn is_laid_out(reader: &Reader<'_>, union: &ItemId) -> bool {
    let mut walk = Walk { reader, home: union.namespace(), fuel: UNION_PARTS };
    reader.type_def(union).is_some_and(|def| def.member_types().into_iter().all(|ty| walk.require_plain(ty).is_ok()))
}

struct Walk<'a, 'db> {
    reader: &'a Reader<'db>,
    home: &'a str,
    fuel: usize,
}

impl Walk<'_, '_> {
    fn require_plain(&mut self, ty: &Ty) -> Result<(), Fault> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| ty.size() as usize <= UNION_PARTS).ok_or(Fault::TooLarge)?;
        match ty.head() {
            _ if *ty == Ty::Error => Ok(()),
            Some(Head::Ptr | Head::Prim(Prim::Int(_) | Prim::Float(_) | Prim::Bool)) => Ok(()),
            Some(Head::Tuple) => ty.args().iter().try_for_each(|part| self.require_plain(part)),
            Some(Head::Named(id))
                if let Some(Shape::Record(fields)) = self.reader.type_def(&id).map(|def| &def.shape)
                    && (id.namespace() == self.home || fields.iter().all(|it| it.visibility == Visibility::Public)) =>
            {
                fields.iter().try_for_each(|field| self.require_plain(&field.ty.substitute(ty.args())))
            }
            _ => Err(Fault::NotPlain(ty.clone())),
        }
    }
}
