//! `#[compile_if(…)]`.

use chiba_syntax::surface::{Attribute, AttributeArg, AttributeArgKind, Literal};

use crate::diagnostic::{Code, Diagnostic, Problems};

pub(crate) const COMPILE_IF: &str = "compile_if";

/// The values that `compile_if` tests, which mean nothing else to this crate.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Conditions {
    pub backend: String,
    pub target: String,
    pub features: Vec<String>,
}

impl Conditions {
    /// Whether what carries these attributes exists. It does if its predicate is wrong, so that its uses stay quiet.
    pub(crate) fn enable(&self, attributes: &[Attribute], problems: &mut Problems) -> bool {
        let mut enabled = true;
        for attribute in attributes.iter().filter(|attribute| attribute.name.name == COMPILE_IF) {
            let verdict = match &attribute.args[..] {
                [predicate] => self.holds(predicate),
                _ => Err(Diagnostic::new(
                    Code::InvalidAttribute,
                    attribute.name.site,
                    "`compile_if` takes one predicate",
                )
                .help("combine predicates with `all(…)` or `or(…)`")),
            };
            match verdict {
                Ok(holds) => enabled &= holds,
                Err(diagnostic) => problems.report(diagnostic),
            }
        }
        enabled
    }

    fn holds(&self, predicate: &AttributeArg) -> Result<bool, Diagnostic> {
        let invalid = |message: String| Diagnostic::new(Code::InvalidAttribute, predicate.site, message);
        match &predicate.kind {
            AttributeArgKind::KeyValue(key, value) => {
                let AttributeArgKind::Literal(Literal::String(value)) = &value.kind else {
                    return Err(invalid(format!("the value of `{key}` must be a string")));
                };
                match key.as_str() {
                    "backend" => Ok(self.backend == *value),
                    "target" => Ok(self.target == *value),
                    "feature" => Ok(self.features.iter().any(|feature| feature == value)),
                    _ => Err(invalid(format!("unknown `compile_if` key `{key}`"))
                        .label("expected `backend`, `target` or `feature`")
                        .suggest(key, ["backend", "target", "feature"])),
                }
            }
            AttributeArgKind::Call(name, args) => {
                let values = args.iter().map(|arg| self.holds(arg)).collect::<Result<Vec<_>, _>>()?;
                match (name.as_str(), &values[..]) {
                    ("all", _) => Ok(!values.contains(&false)),
                    ("or", _) => Ok(values.contains(&true)),
                    ("not", [value]) => Ok(!value),
                    ("not", _) => Err(invalid("`not` takes one predicate".into())),
                    _ => Err(invalid(format!("unknown `compile_if` predicate `{name}`"))
                        .label("expected `all`, `or` or `not`")),
                }
            }
            _ => Err(invalid("expected a predicate".into()).label(r#"such as `backend="native"` or `not(…)`"#)),
        }
    }
}
