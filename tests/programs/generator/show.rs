//! Text that exposes the whole of a value.

use super::types::{Container, Ty, constructed};
use super::{Generator, commas, values};

impl Generator {
    /// A `String` expression. It calls the closures in the value.
    pub fn show(&mut self, ty: &Ty, value: &str) -> String {
        if ty.has(|part| *part == Ty::Parameter) {
            return format!("first(\"?\", {value})");
        }
        if ty.is_scalar() {
            return format!("\"${{{value}}}\"");
        }
        let number = self.shown.iter().position(|shown| shown == ty).unwrap_or_else(|| self.define_show(ty));
        format!("show{number}({value})")
    }

    /// Statements that print the variables.
    pub fn print_all(&mut self, variables: &[(String, Ty)]) -> String {
        variables.iter().map(|(name, ty)| format!("println({});\n", self.show(ty, name))).collect()
    }

    fn define_show(&mut self, ty: &Ty) -> usize {
        let number = self.shown.len();
        self.shown.push(ty.clone());
        let body = match ty {
            Ty::Tuple(_) | Ty::Record(_) | Ty::Nominal(..) => {
                self.show_all("", ty.fields().into_iter().map(|(name, ty)| (format!("x.{name}"), ty)))
            }
            Ty::Of(Container::Array | Container::Slice, element) => self.show_each("x", element, "e"),
            Ty::Of(Container::Vec, element) => self.show_each("x.freeze()", element, "e"),
            Ty::Of(Container::Ref, content) => self.show(content, "x.*"),
            Ty::Map(key, value) => {
                let entry = Ty::Tuple(vec![*key.clone(), value.within(Container::Option)]);
                self.show_each("x.keys()", &entry, "(e, x.get(e))")
            }
            Ty::Function(parameters, result) => {
                // With no variables, so that printing makes no static depend on itself.
                let outer = (std::mem::take(&mut self.scope), std::mem::take(&mut self.statics));
                let arguments = commas(parameters.iter().map(|ty| values::leaf(self, ty)));
                (self.scope, self.statics) = outer;
                self.show(result, &format!("x({arguments})"))
            }
            _ => {
                let arm = |(name, payload): (String, Vec<Ty>)| {
                    let parts: Vec<_> = (0..payload.len()).map(|n| format!("p{n}")).collect();
                    let pattern = constructed(&name, &parts);
                    format!("{pattern} => {}\n", self.show_all(&name, parts.into_iter().zip(payload)))
                };
                format!("match x {{\n{}}}", ty.variants().into_iter().map(arm).collect::<String>())
            }
        };
        self.items.push(format!("def show{number}(x: {ty}): String = {body}"));
        number
    }

    fn show_all(&mut self, name: &str, parts: impl Iterator<Item = (String, Ty)>) -> String {
        format!("\"{name}({})\"", commas(parts.map(|(value, ty)| format!("${{{}}}", self.show(&ty, &value)))))
    }

    /// Shows `value` for each element `e` of the sequence.
    fn show_each(&mut self, sequence: &str, ty: &Ty, value: &str) -> String {
        format!("{sequence}.fold(\"[\", (text, e) => text + {} + \" \") + \"]\"", self.show(ty, value))
    }
}
