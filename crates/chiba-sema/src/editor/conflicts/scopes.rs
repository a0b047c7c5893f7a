//! Clashes and captures at one mention, by what is in scope there.

use chiba_syntax::surface::{Ident, NodeId};

use crate::diagnostic::Problems;
use crate::editor::mention::{Form, Kind, Mention, Role, Target};
use crate::editor::walk::{Bound, Surroundings, target_of};
use crate::names::Want;

pub(super) struct Rename<'a> {
    pub target: &'a Target,
    pub kind: Kind,
    pub old: &'a str,
    pub new: &'a str,
}

fn sees_locals(mention: &Mention) -> bool {
    matches!(mention.form, Form::Bare | Form::ShortValue)
}

impl Rename<'_> {
    /// The locals, or else the labels, that would have the new name, innermost first.
    fn namesakes<'s>(&'s self, around: &'s Surroundings<'_, '_>, kind: Kind) -> impl Iterator<Item = &'s Bound> {
        let bound = around.bound.iter().rev();
        let alike = bound.filter(move |it| matches!(it.target, Target::Label(..)) == (kind == Kind::Label));
        alike.filter(|it| it.name == self.new || it.target == *self.target)
    }

    fn finds_new(&self, around: &Surroundings<'_, '_>, want: Want) -> bool {
        let name = Ident { name: self.new.into(), site: NodeId(0).into() };
        around.lookup().find(&name, want, &mut Problems::default()).is_some()
    }

    /// Why a mention of the target cannot take the new name.
    pub fn check_own(&self, mention: &Mention, around: &Surroundings<'_, '_>) -> Option<String> {
        let Self { old, new, .. } = self;
        let hidden = || format!("another `{new}` would hide it");
        let taken = || format!("`{new}` is already in scope");
        let is_generic = around.generics.iter().any(|name| name == new);
        let mut namesakes = self.namesakes(around, mention.kind);
        match self.target {
            Target::Local(..) if mention.role == Role::Definition => {
                let group = around.bound.last()?.group;
                if namesakes.take_while(|it| it.group == group).count() > 1 {
                    return Some(format!("`{new}` would be bound twice"));
                }
                self.finds_new(around, Want::Constructor).then(|| format!("`{new}` would match the constructor"))
            }
            Target::Local(..) | Target::Label(..) => (namesakes.next()?.target != *self.target).then(hidden),
            _ if mention.form == Form::SharedImport => Some(format!("this import brings in another `{old}` too")),
            _ if matches!(mention.form, Form::Qualified | Form::ShortField | Form::Implied) => None,
            _ if sees_locals(mention) && namesakes.next().is_some() => Some(hidden()),
            // In a receiver, the name of a type would fix the argument.
            Target::TypeParameter(..) => (is_generic || self.finds_new(around, Want::Type)).then(taken),
            _ => {
                let mut layers = around.scope.layers.iter();
                let is_inner = self.kind == Kind::Namespace
                    && layers.any(|(outer, _)| around.reader.contents(&format!("{outer}.{new}")).is_some());
                // Before a dot, the prelude's type would win over a constructor or a namespace.
                let yields =
                    matches!(self.kind, Kind::Constructor | Kind::Namespace) && self.finds_new(around, Want::Type);
                (is_generic || is_inner || yields || !around.lookup().offered(new).is_empty()).then(taken)
            }
        }
    }

    /// Why a mention of something else, which has the new name already, would change its meaning.
    pub fn check_namesake(&self, mention: &Mention, around: &Surroundings<'_, '_>) -> Option<String> {
        let is_captured = match (self.target, &mention.target) {
            _ if !sees_locals(mention) && mention.form != Form::Global => false,
            (Target::Local(..) | Target::Label(..), _) => {
                let is_alike = (self.kind == Kind::Label) == (mention.kind == Kind::Label);
                let innermost = self.namesakes(around, self.kind).next();
                is_alike && sees_locals(mention) && innermost.is_some_and(|it| it.target == *self.target)
            }
            // A pattern would no longer bind it.
            (Target::Constructor(..), Target::Local(..)) => mention.role == Role::Definition && self.is_offered(around),
            (_, Target::Local(..) | Target::Label(..)) => false,
            (Target::TypeParameter(owner, _), _) => around.owner.as_ref() == Some(owner),
            (_, Target::Item(id) | Target::Constructor(id, _)) if id.namespace() == around.scope.namespace() => false,
            (Target::Namespace(path), Target::Namespace(_)) => {
                let outer = path.rsplit_once('.').map(|(outer, _)| outer);
                around.scope.layers.iter().any(|(layer, _)| outer == Some(layer)) || self.is_offered(around)
            }
            _ => self.is_offered(around),
        };
        is_captured.then(|| format!("it would hide another `{}`", self.new))
    }

    fn is_offered(&self, around: &Surroundings<'_, '_>) -> bool {
        around.lookup().offered(self.old).iter().any(|binding| target_of(binding, self.old) == *self.target)
    }
}
