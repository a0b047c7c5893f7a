//! What a call means, for both code generators.

use chiba_lir::{Call, Callee, Import, Reg, Symbol, Unit};

/// The name of no real C function. A call of it goes to the address in its first argument, with the others.
const CALL_POINTER: &str = "chiba_call_pointer";

fn import_of<'a>(unit: &'a Unit, call: &Call) -> Option<&'a Import> {
    if let Callee::Direct(Symbol::Import(id)) = call.callee { Some(&unit.imports[id.index()]) } else { None }
}

/// Whether it follows C's convention rather than Chiba's.
pub fn is_foreign(unit: &Unit, call: &Call) -> bool {
    import_of(unit, call).is_some_and(Import::is_foreign)
}

/// What really runs, and with what. Only an `I64` is an address.
pub fn callee_and_args<'a>(unit: &Unit, call: &'a Call, is_address: impl Fn(Reg) -> bool) -> (Callee, &'a [Reg]) {
    match (import_of(unit, call), &call.args[..]) {
        (Some(Import::C(name)), &[address, ref rest @ ..]) if name.as_str() == CALL_POINTER && is_address(address) => {
            (Callee::Indirect(address), rest)
        }
        _ => (call.callee, &call.args),
    }
}
