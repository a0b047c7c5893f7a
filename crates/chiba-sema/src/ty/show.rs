//! Types as diagnostics spell them.

use std::fmt::Write;

use chiba_syntax::surface::Name;

use super::{Head, Known, Ty};

impl Ty {
    /// The type as source would spell it, with the given names for its parameters.
    pub fn show(&self, generics: &[Name]) -> String {
        self.show_with(&|leaf| match leaf {
            Ty::Param(index) => generics.get(*index as usize).map_or("_".into(), Name::to_string),
            _ => "_".into(),
        })
    }

    pub fn show_with(&self, leaf: &dyn Fn(&Ty) -> String) -> String {
        let mut text = String::new();
        self.write(&mut text, leaf);
        text
    }

    fn write(&self, text: &mut String, leaf: &dyn Fn(&Ty) -> String) {
        const LONGEST_SHOWN: usize = 200;
        let app = match self {
            _ if text.len() > LONGEST_SHOWN => return text.push('…'),
            Ty::Prim(prim) => return text.push_str(&prim.to_ir().to_string()),
            Ty::App(app) => app,
            _ => return text.push_str(&leaf(self)),
        };
        let list = |text: &mut String, open: &str, parts: &[Ty], labels: &[Name], close: &str| {
            text.push_str(open);
            for (index, part) in parts.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { ", " });
                if let Some(label) = labels.get(index) {
                    let _ = write!(text, "{label}: ");
                }
                part.write(text, leaf);
                if text.ends_with('…') {
                    break;
                }
            }
            text.push_str(close);
        };
        match &app.head {
            Head::Prim(prim) => Ty::Prim(*prim).write(text, leaf),
            Head::Atom(name) => text.push_str(&format!(":{name}")),
            Head::Array => list(text, "Array[", &app.args, &[], "]"),
            Head::Ref => list(text, "Ref[", &app.args, &[], "]"),
            Head::Ptr => list(text, "Ptr[", &app.args, &[], "]"),
            Head::Send => list(text, "(", &app.args, &[], ") send"),
            Head::Continuation(kind) => list(text, &format!("{}[", kind.name()), &app.args, &[], "]"),
            Head::Tuple => list(text, "(", &app.args, &[], if app.args.len() == 1 { ",)" } else { ")" }),
            Head::Record(names) => list(text, "{", &app.args, names, "}"),
            Head::Function => {
                let (params, result) = app.args.split_at(app.args.len() - 1);
                list(text, "(", params, &[], ") => ");
                result[0].write(text, leaf);
            }
            Head::Named(_) if self.known() == Some(Known::Whole) => text.push('r'),
            Head::Named(_) if self.is_dyn() => {
                let names: Vec<Name> = app.args[0].fields().map(|(name, _)| name.clone()).collect();
                list(text, "dyn {r | ", app.args[0].args(), &names, "}");
            }
            Head::Named(id) if app.args.is_empty() => text.push_str(id.key()),
            Head::Named(id) => list(text, &format!("{}[", id.key()), &app.args, &[], "]"),
        }
    }
}
