//! Checks the compiler's own output, in debug builds of the compiler. A plugin's is always checked.

use chiba_sema::{Unit, UnitDeclarations};

use super::judge::verify;
use super::{Through, Version, Walk, cir, is_entry};
use crate::bug::UnitStep;
use crate::database::Db;

/// Panics if the unit's IR, as it was first made, is not valid. The program must have no error.
pub(crate) fn audit(db: &dyn Db, unit: Unit) {
    if !is_entry(db, unit) {
        cir(db, unit).iter().for_each(|constructed| _ = audit_version(db, constructed.version));
    }
    Walk::new(db, unit).bir_after(Through::None).into_iter().for_each(|version| _ = audit_version(db, version));
}

/// A query of its own, so that what the verifier reads is no dependency of any step.
#[salsa::tracked]
fn audit_version<'db>(db: &'db dyn Db, version: Version<'db>) {
    let check = || {
        if let Err(error) = verify(&version.ir(db).unpack(), &UnitDeclarations::new(db, version.unit(db))) {
            panic!("the compiler made invalid IR: {error}");
        }
    };
    UnitStep::Verify.of(|| version.scc(db), check);
}
