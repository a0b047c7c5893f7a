//! The rules on an `Atomic`'s content and on orderings. Each ordering has its own type.

use chiba_ir::IntType;

use crate::items::ItemId;
use crate::ty::{Head, Prim, Ty};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum AtomicRule {
    Content,
    /// On the content, as is the next.
    Arithmetic,
    Bitwise,
    AnyOrdering,
    Load,
    Store,
    /// On the pair of an exchange's orderings for success and failure.
    Failure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

use Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

impl Ordering {
    fn of(ty: &Ty) -> Option<Self> {
        Some(match ty.named()?.path().as_str() {
            "std.RelaxedOrdering" => Relaxed,
            "std.AcquireOrdering" => Acquire,
            "std.ReleaseOrdering" => Release,
            "std.AcqRelOrdering" => AcqRel,
            "std.SeqCstOrdering" => SeqCst,
            _ => return None,
        })
    }
}

pub(crate) fn is_ordering(id: &ItemId) -> bool {
    id.is_prelude() && Ordering::of(&Ty::app(Head::Named(id.clone()), Vec::new())).is_some()
}

impl AtomicRule {
    /// The rule on the arguments of one of the prelude's types.
    pub fn on(id: &ItemId) -> Option<Self> {
        Some(match id.path().as_str() {
            "std.Atomic" => Self::Content,
            "std.Counter" => Self::Arithmetic,
            "std.Flags" => Self::Bitwise,
            "std.AnyOrdering" => Self::AnyOrdering,
            "std.LoadOrdering" => Self::Load,
            "std.StoreOrdering" => Self::Store,
            "std.FailureOrdering" => Self::Failure,
            _ => return None,
        })
    }

    /// What is wrong with the type, if anything is. A type parameter passes.
    pub(super) fn refusal(self, ty: &Ty, show: &dyn Fn(&Ty) -> String) -> Option<String> {
        if self == Self::Failure {
            let [success, failure] = ty.args() else { return None };
            return match (Ordering::of(success), Ordering::of(failure)) {
                (_, Some(failure @ (Release | AcqRel))) => {
                    Some(format!("a failed exchange stores nothing, so its ordering cannot be `{failure:?}`"))
                }
                (Some(success @ (Relaxed | Release)), Some(failure @ Acquire))
                | (Some(success @ (Relaxed | Acquire | Release | AcqRel)), Some(failure @ SeqCst)) => Some(format!(
                    "the failure ordering `{failure:?}` is stronger than the success ordering `{success:?}`"
                )),
                _ => Self::AnyOrdering.refusal(failure, show),
            };
        }
        match (self, ty.head()?, Ordering::of(ty)) {
            (Self::Content, Head::Ptr | Head::Prim(Prim::Bool), _)
            | (Self::Content, Head::Prim(Prim::Int(IntType::I32 | IntType::I64 | IntType::Usize)), _) => None,
            (Self::Content, ..) => {
                Some(format!("an `Atomic` holds an `i32`, `i64`, `usize`, `bool` or `Ptr[T]`, not `{}`", show(ty)))
            }
            (Self::Arithmetic, Head::Ptr | Head::Prim(Prim::Bool), _) => {
                Some(format!("atomic arithmetic is for integers, not `{}`", show(ty)))
            }
            (Self::Bitwise, Head::Ptr, _) => Some("an atomic pointer can only be loaded, stored or exchanged".into()),
            (Self::Arithmetic | Self::Bitwise, ..) => None,
            (_, _, None) => {
                Some(format!("expected `Relaxed`, `Acquire`, `Release`, `AcqRel` or `SeqCst`, found `{}`", show(ty)))
            }
            (Self::Load, _, Some(order @ (Release | AcqRel))) => {
                Some(format!("a load cannot release, so its ordering cannot be `{order:?}`"))
            }
            (Self::Store, _, Some(order @ (Acquire | AcqRel))) => {
                Some(format!("a store cannot acquire, so its ordering cannot be `{order:?}`"))
            }
            _ => None,
        }
    }
}
