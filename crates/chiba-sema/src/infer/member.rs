//! Fields and methods.

use chiba_syntax::surface::{ExprId, Ident, Integrity, Name, Visibility};

use super::deferred::Stuck;
use super::precedence::Found;
use super::value::Instance;
use super::{Checker, TO_STRING};
use crate::checks::Need;
use crate::declared::{Shape, TypeDef};
use crate::diagnostic::{Code, Diagnostic};
use crate::items::ItemId;
use crate::reads::Reader;
use crate::ty::{Head, Ty};

/// The type of a field, and whether other namespaces may use it.
pub(crate) fn field_of(reader: &Reader<'_>, ty: &Ty, name: &str) -> Option<(Ty, Visibility)> {
    field_in(ty.named().and_then(|id| reader.type_def(id)), ty, name)
}

/// Whether the type is a `dyn` with a member that `${…}` can call.
pub(crate) fn shows_itself(ty: &Ty) -> bool {
    let member = ty.is_dyn().then(|| field_in(None, ty, TO_STRING)).flatten();
    member.is_some_and(|(member, _)| *member.unmarked() == Ty::function(Vec::new(), Ty::STRING))
}

fn field_in(def: Option<&TypeDef>, ty: &Ty, name: &str) -> Option<(Ty, Visibility)> {
    let Ty::App(app) = ty else { return None };
    let index = match &app.head {
        Head::Record(names) => names.binary_search_by(|known| known.as_str().cmp(name)).ok()?,
        Head::Tuple => {
            let number = name.strip_prefix('_').filter(|digits| !digits.starts_with('0'))?;
            number.parse::<usize>().ok()?.checked_sub(1)?
        }
        Head::Named(_) => {
            let Some(def) = def else { return field_in(None, &ty.dyn_members()?, name) };
            let field = def.field(name)?;
            return Some((field.ty.substitute(&app.args), field.visibility));
        }
        _ => return None,
    };
    Some((app.args.get(index)?.clone(), Visibility::Public))
}

impl<'db> Checker<'_, 'db> {
    /// The type of a field, and whether this namespace may use it.
    pub(super) fn find_field(&self, ty: &Ty, name: &str) -> Option<(Ty, Visibility)> {
        let def = ty.named().and_then(|id| self.reader.type_def(id));
        let (field, visibility) = field_in(def, ty, name)?;
        self.meets_unions.set(self.meets_unions.get() || def.is_some_and(|def| def.is_union));
        let is_own = ty.named().is_some_and(|id| id.namespace() == self.namespace());
        Some((field, if is_own { Visibility::Public } else { visibility }))
    }

    /// Whether `x.name(…)` calls a field. One that is private elsewhere does not hide a method.
    pub(super) fn has_callable_member(&self, ty: &Ty, name: &str) -> bool {
        matches!(self.find_field(ty, name), Some((_, Visibility::Public)))
    }

    pub(super) fn field_names(&self, ty: &Ty) -> Vec<Name> {
        match ty.head() {
            Some(Head::Record(names)) => names.to_vec(),
            Some(Head::Tuple) => (1..=ty.args().len()).map(|number| format!("_{number}").into()).collect(),
            Some(Head::Named(_)) if ty.is_dyn() => self.field_names(&ty.args()[0]),
            Some(Head::Named(id)) => match self.reader.type_def(&id).map(|def| &def.shape) {
                Some(Shape::Record(fields)) => {
                    let is_own = id.namespace() == self.namespace();
                    fields
                        .iter()
                        .filter(|it| is_own || it.visibility == Visibility::Public)
                        .map(|it| it.name.clone())
                        .collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// The type of a field of a type whose head is decided.
    pub(super) fn field(&mut self, ty: &Ty, name: &Ident) -> Ty {
        let shown = || self.show(ty);
        let diagnostic = match self.find_field(ty, &name.name) {
            Some((field, Visibility::Public)) => return field,
            _ if *ty == Ty::Error => return self.abandon([]),
            _ if let Ty::Var(_) = ty => return self.bounded_field(ty, name),
            Some((_, Visibility::Private)) => Diagnostic::new(
                Code::Private,
                name.site,
                format!("the field `{}` of `{}` is private", name.name, shown()),
            ),
            None => {
                let diagnostic = Diagnostic::new(
                    Code::UnknownField,
                    name.site,
                    format!("`{}` has no field `{}`", shown(), name.name),
                );
                if matches!(self.find_method(ty, &name.name), Found::One(_)) {
                    diagnostic.help(format!("`{0}` is a method; call it as `.{0}(…)`", name.name))
                } else if ty.args_of(&Head::Ref).is_some() {
                    diagnostic.help("read the `Ref` first, with `.*`")
                } else {
                    diagnostic.suggest(&name.name, self.field_names(ty))
                }
            }
        };
        self.fail(diagnostic)
    }

    /// Gives the chosen method and the type that has it. `None` follows an error.
    pub(super) fn method(&mut self, ty: &Ty, name: &Ident) -> Result<Option<(&'db ItemId, Ty)>, Stuck> {
        let (found, owner) = self.choose_method(ty, &name.name);
        match found {
            Found::One(method) => return Ok(Some((method, owner))),
            Found::Undecided => return Err(Stuck(ty.clone())),
            Found::Private(method) if !method.is_prelude() => {
                let message = format!("the method `{}` is private", method.path());
                self.report(Diagnostic::new(Code::Private, name.site, message));
            }
            Found::Clash(first, second) => {
                let diagnostic =
                    Diagnostic::new(Code::AmbiguousName, name.site, format!("the method `{}` is ambiguous", name.name));
                self.report(diagnostic.label(format!("it could be `{}` or `{}`", first.path(), second.path())));
            }
            Found::None | Found::Private(_) => self.report_no_method(ty, name),
        }
        Ok(None)
    }

    fn report_no_method(&mut self, ty: &Ty, name: &Ident) {
        let mut candidates = self.field_names(ty);
        let mut may_be_hidden = *ty == Ty::Error || self.scope.integrity == Integrity::Damaged;
        for head in [ty.head(), ty.view().and_then(|view| view.head())].iter().flatten() {
            for namespace in self.method_namespaces(head) {
                let (Some(table), Some(contents)) = (self.reader.methods(namespace), self.reader.contents(namespace))
                else {
                    continue;
                };
                may_be_hidden |= table.orphans.contains(&name.name) || contents.is_damaged();
                let visible = table
                    .all(head)
                    .filter(|(_, it)| it.visibility == Visibility::Public || namespace == self.namespace());
                candidates.extend(visible.map(|(name, _)| name.clone()));
            }
        }
        if may_be_hidden {
            return self.out.problems.taint();
        }
        let variants = ty.named().and_then(|id| self.reader.type_def(id)).map_or(&[][..], |def| def.variants());
        candidates.extend(variants.iter().map(|variant| variant.name.clone()));
        let message = format!("`{}` has no method `{}`", self.show(ty), name.name);
        let mut diagnostic = Diagnostic::new(Code::UnknownMethod, name.site, message).suggest(&name.name, candidates);
        if ty.args_of(&Head::Ref).is_some() {
            diagnostic = diagnostic.help("read the `Ref` first, with `.*`");
        } else if name.name == TO_STRING && ty.named().is_some() {
            diagnostic = diagnostic.help("define `to_string(self): String` for it, which `${…}` calls too");
        }
        self.report(diagnostic);
    }

    /// Resolves `base.name` as a method and passes the receiver, which leaves the other parameters.
    pub(super) fn bind_method(
        &mut self,
        site: ExprId,
        base: ExprId,
        receiver: &Ty,
        name: &Ident,
        type_args: Option<&[Ty]>,
    ) -> Result<Option<Instance>, Stuck> {
        let instance = self.method_instance(site, receiver, name, type_args)?;
        Ok(instance.map(|instance| self.pass_receiver(base, receiver, instance)))
    }

    fn pass_receiver(&mut self, base: ExprId, receiver: &Ty, mut instance: Instance) -> Instance {
        let self_type = instance.params.remove(0);
        self.coerce_now(base, receiver, &self_type);
        instance
    }

    /// A use of a method that takes `self`, which is its first parameter.
    pub(super) fn method_instance(
        &mut self,
        site: ExprId,
        receiver: &Ty,
        name: &Ident,
        type_args: Option<&[Ty]>,
    ) -> Result<Option<Instance>, Stuck> {
        let Some((method, _)) = self.method(receiver, name)? else { return Ok(None) };
        let takes_self = self.reader.item(method).is_some_and(|item| self.reader.signature(item).takes_self);
        let Some(instance) = self.instantiate(site, method, type_args) else { return Ok(None) };
        if !takes_self {
            let diagnostic =
                Diagnostic::new(Code::UnknownMethod, name.site, format!("`{}` has no `self` parameter", method.key()));
            let mut help = format!("call it as `{}(…)`", method.key());
            if instance.params.first().is_some_and(|first| self.table.shallow(first).head() == receiver.head()) {
                help += ", or write its first parameter as `self`, which a clause does with `self @ pattern`";
            }
            self.report(diagnostic.help(help));
            return Ok(None);
        }
        Ok(Some(instance))
    }

    /// Finds how an interpolated value becomes text.
    pub(super) fn display(&mut self, part: ExprId) -> Result<(), Stuck> {
        let ty = self.subject(part)?;
        if matches!(ty, Ty::Var(_)) || shows_itself(&ty) {
            self.need(part.into(), Need::Display, &ty);
        } else if ty != Ty::STRING && ty != Ty::NEVER {
            let name = Ident { name: Name::new_static(TO_STRING), site: part.into() };
            // Generic code writes numbers and text by the prelude's methods, so all code does.
            let instance = match self.prelude_method(&ty, TO_STRING) {
                Some((method, _)) => self.instantiate(part, method, None).map(|it| self.pass_receiver(part, &ty, it)),
                None => self.bind_method(part, part, &ty, &name, None)?,
            };
            let Some(instance) = instance else {
                self.out.problems.taint();
                return Ok(());
            };
            if !instance.params.is_empty() || self.table.unify(&instance.result, &Ty::STRING).is_err() {
                let message =
                    format!("the `to_string` of `{}` must take only `self`, and give a `String`", self.show(&ty));
                self.report(Diagnostic::new(Code::TypeMismatch, part, message).label("it is called here"));
            }
            self.out.displays.insert(part, instance.callee);
        }
        Ok(())
    }
}
