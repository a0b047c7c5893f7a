//! Linear scan without splitting: a value keeps one register or one slot for its whole life.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use chiba_lir::Function;

use super::liveness::{Hint, Liveness, NORMAL_WEIGHT, Value};
use super::registers::{Arguments, CALLEE_SAVED, CALLER_SAVED, Location, REGISTER_COUNT, Register, Registers, VECTORS};

/// Below the frame pointer lie the callee-saved registers, the slots, and room for what is saved around a call.
pub struct Frame {
    pub callee_saved: Registers,
    /// The bytes above that room.
    pub slots_end: i32,
    /// All the bytes, a multiple of 16.
    pub size: i32,
    /// The bytes of the function's own arguments on the stack.
    pub incoming: i32,
}

#[derive(Default)]
pub struct Allocator {
    /// The offset of each slot, by the position from which it is free.
    slots: BinaryHeap<Reverse<(u32, i32)>>,
}

impl Allocator {
    pub fn allocate(&mut self, liveness: &mut Liveness, function: &Function) -> Frame {
        let params = function.params().len();
        let mut places = Arguments::default();
        for value in &mut liveness.values[..params] {
            if let Location::Register(register) = places.place(value.ty) {
                value.source = Hint::Register(register);
            }
        }
        let callee_saved = assign_registers(&mut liveness.values);
        let slots_end = self.assign_slots(&mut liveness.values, params, callee_saved.size() * 8);
        let size = (slots_end + find_saves(liveness) * 8 + 15) & !15;
        Frame { callee_saved, slots_end, size, incoming: places.stack_bytes() }
    }

    /// Gives the bytes of the frame that are then taken.
    fn assign_slots(&mut self, values: &mut [Value], params: usize, mut taken: i32) -> i32 {
        self.slots.clear();
        let mut places = Arguments::default();
        for (index, value) in values.iter_mut().enumerate() {
            let arrives = (index < params).then(|| places.place(value.ty));
            if value.uses == 0 || value.location != Location::Nowhere {
                continue;
            }
            let offset = match (arrives, self.slots.peek()) {
                (Some(Location::Stack(offset)), _) => offset,
                (_, Some(&Reverse((free_from, offset)))) if free_from <= value.start => {
                    self.slots.pop();
                    offset
                }
                _ => {
                    taken += 8;
                    -taken
                }
            };
            self.slots.push(Reverse((value.end, offset)));
            value.location = Location::Stack(offset);
        }
        taken
    }
}

/// Leaves a value that needs a slot [`Location::Nowhere`], and gives the callee-saved registers that were taken.
fn assign_registers(values: &mut [Value]) -> Registers {
    let (mut holders, mut free_from) = ([0; REGISTER_COUNT], [0; REGISTER_COUNT]);
    let (mut busy, mut taken) = (Registers::default(), Registers::default());
    for index in 0..values.len() {
        let value = &values[index];
        if value.uses == 0 {
            continue;
        }
        for register in busy.members() {
            busy.0 &= !(u32::from(free_from[register.index()] <= value.start) << register.0);
        }
        let [best, second_best] = candidates(value, taken);
        let hinted = |hint, among: Registers| match hint {
            Hint::None => None,
            Hint::Register(register) => among.contains(register).then_some(register),
            Hint::SameAs(other) => match values[other.index()].location {
                Location::Register(register) => among.contains(register).then_some(register),
                _ => None,
            },
        };
        let pick = |among: Registers| {
            let free = among.and(Registers(!busy.0));
            let suggested = hinted(value.destination, free).or_else(|| hinted(value.source, free));
            suggested.or_else(|| free.and(taken).highest()).or_else(|| free.highest())
        };
        // A callee-saved register that is pushed anyway is as good as any, and may save a move.
        let paid_for = CALLEE_SAVED.and(taken).and(second_best).and(Registers(!busy.0));
        let chosen = hinted(value.destination, paid_for).or_else(|| pick(best)).or_else(|| pick(second_best));
        let chosen = chosen.or_else(|| {
            let worth = |register: &Register| density(&values[holders[register.index()]]);
            let weakest = best.or(second_best).members().min_by_key(worth)?;
            (worth(&weakest) < density(value)).then_some(weakest)
        });
        let Some(register) = chosen else {
            values[index].location = Location::Nowhere;
            continue;
        };
        if busy.contains(register) {
            values[holders[register.index()]].location = Location::Nowhere;
        }
        values[index].location = register.into();
        (holders[register.index()], free_from[register.index()]) = (index, values[index].end);
        busy.insert(register);
        taken.insert(register);
    }
    taken.and(CALLEE_SAVED)
}

/// The registers that would cost less than a slot, in two ranks.
fn candidates(value: &Value, taken: Registers) -> [Registers; 2] {
    let none = Registers::default();
    // A register that calls destroy is stored and loaded around each.
    let if_cheap = |registers| if value.crossed < value.weight.div_ceil(2) { registers } else { none };
    if value.ty.is_float() {
        return [if_cheap(VECTORS), none];
    }
    // The first use of a callee-saved register costs a push and a pop.
    let lasting = if value.weight > 2 * NORMAL_WEIGHT { CALLEE_SAVED } else { CALLEE_SAVED.and(taken) };
    if value.crossed < NORMAL_WEIGHT { [if_cheap(CALLER_SAVED), lasting] } else { [lasting, if_cheap(CALLER_SAVED)] }
}

fn density(value: &Value) -> u64 {
    (u64::from(value.weight) << 24) / u64::from(value.end - value.start)
}

/// Tells each call which registers to save, and gives the greatest number of them.
fn find_saves(liveness: &mut Liveness) -> i32 {
    let mut values = liveness.values.iter().peekable();
    let (mut ends, mut live, mut most) = ([0; REGISTER_COUNT], Registers::default(), 0);
    for call in liveness.calls.iter_mut().filter(|call| call.weight > 0) {
        while let Some(value) = values.next_if(|value| value.start < call.position) {
            if let Location::Register(register) = value.location {
                ends[register.index()] = value.end;
                live.insert(register);
            }
        }
        for register in live.and(CALLER_SAVED.or(VECTORS)).members() {
            if ends[register.index()] > call.position {
                call.saved.insert(register);
            }
        }
        live = call.saved;
        most = most.max(live.size());
    }
    most
}
