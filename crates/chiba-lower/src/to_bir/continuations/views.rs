//! A function's blocks as each of its callers sees them, and the values that are live at each.
//!
//! The end of a delimiter returns if one of that delimiter's continuations was called, and else goes on to the code
//! after it. So a block has a *view* for each delimiter under whose call it runs, and one for the function's own.

use std::collections::hash_map::Entry;

use chiba_ir::ContinuationKind;
use chiba_ir::bir::{Block, BlockId, Inst, Terminator, Type, Value};
use chiba_ir::cir::DelimiterId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::to_bir::emitter::Body;

/// What the lowering leaves for the split to fill in.
#[derive(Default)]
pub struct Marks {
    /// By the block and the index of an instruction.
    pub suspensions: FxHashMap<(BlockId, usize), Suspension>,
    pub detours: FxHashMap<BlockId, Detour>,
    pub answers: FxHashMap<DelimiterId, Option<Type>>,
}

/// An instruction that still lacks the values which are live at a landing.
#[derive(Clone, Copy)]
pub enum Suspension {
    Call { rest: BlockId, delimiter: DelimiterId },
    Closure { rest: BlockId, delimiter: DelimiterId, kind: ContinuationKind, param: Option<Type> },
    Frame { back: BlockId },
}

/// What may happen at the start of a block, instead of its code.
pub enum Detour {
    /// The delimiter has its answer.
    End(DelimiterId, Option<Value>),
    /// A shift leaves these delimiters, which it cannot do under a call of one of them.
    Crossing(Vec<DelimiterId>),
    /// The call that made the frame gets its answer.
    Pop { back: BlockId, frame: Value, answer: Option<Value> },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct View {
    pub block: BlockId,
    pub under: Option<DelimiterId>,
}

pub const START: View = View { block: BlockId(0), under: None };

impl View {
    pub fn at(self, block: BlockId) -> Self {
        Self { block, ..self }
    }
}

impl Suspension {
    /// Where the values that it saves are live. A frame may be popped in any view, and the function's needs the most.
    pub fn landing(self) -> View {
        match self {
            Self::Call { rest, delimiter } | Self::Closure { rest, delimiter, .. } => {
                View { block: rest, under: Some(delimiter) }
            }
            Self::Frame { back } => START.at(back),
        }
    }
}

/// How a view ends.
pub enum Exit {
    Plain(Terminator),
    Undelimited,
    Pop { back: BlockId, frame: Value, answer: Option<Value> },
}

pub struct Node<'a> {
    pub insts: &'a [Inst],
    pub exit: Exit,
    /// The views that it jumps to.
    pub successors: Vec<View>,
    /// The views that it calls, saves or pops to.
    pub landings: Vec<View>,
    /// Sorted. They do not include the block's parameters.
    pub live: Vec<Value>,
}

pub struct Views<'a> {
    pub nodes: FxHashMap<View, Node<'a>>,
    /// In the order of their discovery.
    pub order: Vec<View>,
}

impl<'a> Views<'a> {
    pub fn of(body: &'a Body, marks: &Marks) -> Self {
        let mut views = Self { nodes: FxHashMap::default(), order: Vec::new() };
        let mut pending = vec![START];
        while let Some(view) = pending.pop() {
            if let Entry::Vacant(place) = views.nodes.entry(view) {
                let node = Node::of(view, &body.blocks, marks);
                pending.extend(node.successors.iter().chain(&node.landings));
                if let Exit::Pop { back, .. } = node.exit {
                    pending.push(START.at(back));
                }
                place.insert(node);
                views.order.push(view);
            }
        }
        views.find_live_values(body, marks);
        views
    }

    fn find_live_values(&mut self, body: &Body, marks: &Marks) {
        let mut homes = vec![START.block; body.types.len()];
        for (id, block) in (0..).map(BlockId).zip(&body.blocks) {
            let defined = block.params.iter().chain(block.insts.iter().flat_map(|inst| &inst.result));
            defined.for_each(|(value, _)| homes[value.0 as usize] = id);
        }
        let (mut users, mut pending) = (FxHashMap::<View, Vec<View>>::default(), Vec::new());
        for (&view, node) in &self.nodes {
            // What a pop needs is in its frame.
            let saved = node.landings.iter().filter(|_| !matches!(node.exit, Exit::Pop { .. }));
            node.successors.iter().chain(saved).for_each(|&next| users.entry(next).or_default().push(view));
            let mut used = |value| pending.push((view, value));
            node.insts.iter().for_each(|inst| inst.op.for_each_operand(&mut used));
            match &node.exit {
                Exit::Plain(terminator) => terminator.for_each_operand(&mut used),
                Exit::Pop { frame, answer, .. } => answer.iter().chain([frame]).copied().for_each(&mut used),
                Exit::Undelimited => {}
            }
            // This keeps all that any view needs live in the function's.
            if let Some(&Detour::End(_, Some(answer))) = marks.detours.get(&view.block) {
                used(answer);
            }
        }
        let mut live = FxHashSet::default();
        while let Some((view, value)) = pending.pop() {
            if homes[value.0 as usize] != view.block && live.insert((view, value)) {
                self.nodes.entry(view).and_modify(|node| node.live.push(value));
                pending.extend(users.get(&view).into_iter().flatten().map(|&user| (user, value)));
            }
        }
        self.nodes.values_mut().for_each(|node| node.live.sort_unstable());
    }
}

impl<'a> Node<'a> {
    fn of(view: View, blocks: &'a [Block], marks: &Marks) -> Self {
        let block = &blocks[view.block.0 as usize];
        let (insts, exit) = match detour(view, marks) {
            Some(exit) => (&[][..], exit),
            None => (
                &block.insts[..],
                Exit::Plain(early_return(view, blocks, marks).unwrap_or_else(|| block.terminator.clone())),
            ),
        };
        let suspensions = (0..insts.len()).filter_map(|index| marks.suspensions.get(&(view.block, index)));
        let (mut successors, mut landings) = (Vec::new(), Vec::from_iter(suspensions.map(|it| it.landing())));
        match &exit {
            Exit::Plain(terminator) => terminator.for_each_successor(|next| successors.push(view.at(next))),
            Exit::Pop { back, .. } => landings.push(view.at(*back)),
            Exit::Undelimited => {}
        }
        Self { insts, exit, successors, landings, live: Vec::new() }
    }
}

fn detour(view: View, marks: &Marks) -> Option<Exit> {
    match *marks.detours.get(&view.block)? {
        Detour::End(id, answer) => (view.under == Some(id)).then_some(Exit::Plain(Terminator::Return(answer))),
        Detour::Crossing(ref crossed) => crossed.contains(&view.under?).then_some(Exit::Undelimited),
        Detour::Pop { back, frame, answer } => Some(Exit::Pop { back, frame, answer }),
    }
}

/// The return to which a block's jump leads through empty blocks. A call before it can then be a tail call.
fn early_return(mut view: View, blocks: &[Block], marks: &Marks) -> Option<Terminator> {
    let mut given = FxHashMap::default();
    loop {
        let target = match &blocks[view.block.0 as usize].terminator {
            Terminator::Jump(target) if target.block > view.block => target,
            Terminator::Return(value) => return Some(returning(*value, &given)),
            _ => return None,
        };
        view = view.at(target.block);
        let block = &blocks[view.block.0 as usize];
        for (&(param, _), arg) in block.params.iter().zip(&target.args) {
            given.insert(param, given.get(arg).copied().unwrap_or(*arg));
        }
        match detour(view, marks) {
            Some(Exit::Plain(Terminator::Return(value))) => return Some(returning(value, &given)),
            None if block.insts.is_empty() => {}
            _ => return None,
        }
    }
}

fn returning(value: Option<Value>, given: &FxHashMap<Value, Value>) -> Terminator {
    Terminator::Return(value.map(|value| given.get(&value).copied().unwrap_or(value)))
}
