//! Rules as the manifest gives them, and all that can be checked without the program.

use std::collections::BTreeMap;
use std::fmt;

use chiba_plugin::{Args, Error, parse_args};
use serde::Deserialize;

use super::holes;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    #[serde(default)]
    rules: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rule, such as { from = \"f($x)\", to = \"g($x)\" }")]
struct Written {
    from: String,
    to: String,
    #[serde(default)]
    types: BTreeMap<String, String>,
}

pub(super) struct Rule {
    written: Written,
    /// Stands for `$` in `definition`.
    prefix: String,
    /// The names of the parameters of `definition`, without the prefix.
    pub holes: Vec<String>,
    /// A `def` with the two sides as the branches of an `if`, which gives them one type.
    pub definition: String,
}

impl Rule {
    pub fn all(args: &Args) -> Result<Vec<Self>, Error> {
        parse_args::<Arguments>(args)?.rules.into_iter().map(Self::new).collect()
    }

    fn new(written: Written) -> Result<Self, Error> {
        let mut prefix = String::from("hole_");
        while written.from.contains(&prefix) || written.to.contains(&prefix) {
            prefix.push('_');
        }
        let mut rule = Self { written, prefix, holes: Vec::new(), definition: String::new() };
        (rule.holes, rule.definition) = rule.define().map_err(|fault| rule.error(&format!("is not valid: {fault}")))?;
        Ok(rule)
    }

    fn define(&self) -> Result<(Vec<String>, String), String> {
        let scan = |key, text| holes::scan(text, &self.prefix).map_err(|fault| format!("`{key}` {fault}"));
        let Written { from, to, types } = &self.written;
        let (from, to) = (scan("from", from)?, scan("to", to)?);
        if !from.has_substance {
            return Err("`from` must be more than a hole".into());
        }
        if to.code.trim().is_empty() {
            return Err("`to` is empty".into());
        }
        let mut names = from.holes;
        names.sort_unstable();
        names.dedup();
        let named = to.holes.iter().map(|&name| ("to", name)).chain(types.keys().map(|name| ("types", &**name)));
        if let Some((key, name)) = named.into_iter().find(|(_, name)| !names.contains(name)) {
            return Err(format!("`{key}` names the hole `{name}`, but `from` has no `${name}`"));
        }
        let param = |name: &&str| match types.get(*name) {
            Some(ty) => Ok(format!("{}{name}: {}\n", self.prefix, scan("types", ty)?.code)),
            None => Ok(format!("{}{name}", self.prefix)),
        };
        let params = names.iter().map(param).collect::<Result<Vec<_>, String>>()?.join(", ");
        // A side may end in a line comment.
        let definition = format!("def __rule({params}) = if true {{\n{}\n}} else {{\n{}\n}}", from.code, to.code);
        Ok((names.into_iter().map(String::from).collect(), definition))
    }

    /// `fault` goes on from "the rule …", and may quote `definition`.
    pub fn error(&self, fault: &str) -> Error {
        let fault = fault.replace(&self.prefix, "$").split('\n').map(str::trim).collect::<Vec<_>>().join(" ");
        Error::new(format!("the rule {self} {fault}"))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from `{}` to `{}`", self.written.from, self.written.to)
    }
}
