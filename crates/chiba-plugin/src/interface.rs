//! What new IR must keep of the unit that it replaces.

use chiba_ir::Symbol;
use chiba_ir::bir::Linkage;

use crate::Error;
use crate::recording::Ir;

impl Ir {
    /// Other units were checked against the old functions, and are not looked at again.
    pub fn check_interface_of(&self, new: &Ir) -> Result<(), Error> {
        match (self, new) {
            (Ir::Cir(old), Ir::Cir(new)) => {
                let [old, new] = [old, new]
                    .map(|unit| unit.functions.iter().map(|it| (&it.symbol, (it.kind, it.signature()))).collect());
                same_functions(old, new)
            }
            (Ir::Bir(old), Ir::Bir(new)) => {
                let [old, new] = [old, new].map(|unit| {
                    let public = unit.functions.iter().filter(|function| function.linkage == Linkage::Public);
                    public.map(|function| (&function.symbol, &function.signature)).collect()
                });
                same_functions(old, new)
            }
            _ => Err(Error::new("is IR of another layer")),
        }
    }
}

fn same_functions<S: PartialEq>(mut old: Vec<(&Symbol, S)>, mut new: Vec<(&Symbol, S)>) -> Result<(), Error> {
    old.sort_by_key(|(symbol, _)| *symbol);
    new.sort_by_key(|(symbol, _)| *symbol);
    for (symbol, signature) in &old {
        let fault = match new.binary_search_by_key(symbol, |(symbol, _)| *symbol) {
            Err(_) => "removes",
            Ok(index) if new[index].1 != *signature => "changes the signature of",
            Ok(_) => continue,
        };
        return Err(Error::new(format!("{fault} `{symbol}`, which other units may use")).in_function((*symbol).clone()));
    }
    match new.iter().find(|(symbol, _)| old.binary_search_by_key(symbol, |(symbol, _)| *symbol).is_err()) {
        Some((added, _)) => Err(Error::new(format!("adds `{added}`, which is no member of the unit"))),
        None => Ok(()),
    }
}
