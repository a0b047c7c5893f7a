//! A package may name only its own namespaces, the prelude's, and those of its direct dependencies.

use chiba_syntax::surface::Site;

use crate::db::{Db, Package, Standing};
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::reads::Reader;

pub(crate) fn may_use(db: &dyn Db, user: Package, owner: Package) -> bool {
    user == owner || owner.standing(db) == Standing::Prelude || user.dependencies(db).contains(&owner)
}

/// Reports a use of `namespace` by code in `from` that its package has no right to.
pub(super) fn check_dependency(reader: &Reader<'_>, from: &str, namespace: &str, site: Site, problems: &mut Problems) {
    let package_of = |name| reader.contents(name)?.package;
    let (Some(user), Some(owner), db) = (package_of(from), package_of(namespace), reader.db) else { return };
    if !may_use(db, user, owner) {
        let (user, owner) = (user.name(db), owner.name(db));
        let message = format!("the namespace `{namespace}` belongs to `{owner}`, on which `{user}` does not depend");
        let help = "a package can use only those under `[dependencies]` in its manifest";
        problems.report(Diagnostic::new(Code::UnknownImport, site, message).help(help));
    }
}
