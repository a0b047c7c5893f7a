//! Making a module from the last one, when an edit has left every function with the references that it had.
//!
//! Everything then keeps its number, so only the changed bodies are replaced, and their holes are filled as the old
//! ones were. The result has the same bytes as a whole link.

use std::ops::Range;
use std::sync::Arc;

use chiba_plugin::{LinkRequest, LinkUnit};
use rustc_hash::FxHashMap;
use wasm_encoder::{Encode, SectionId};

use super::reach::FunctionId;
use crate::fragment::{Fragment, Function, HOLE_BYTES, Hole, Reference};

/// A module, and where its functions lie.
pub struct Image {
    pub before_code: Vec<u8>,
    /// The contents of the code section: the number of functions, then each one's size and body.
    pub code: Vec<u8>,
    pub after_code: Vec<u8>,
    /// Where each of the program's functions starts in `code`, and where the last one ends.
    pub starts: Vec<usize>,
    /// The index in `starts` of each function that the program reaches.
    pub positions: FxHashMap<FunctionId, u32>,
}

impl Image {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.before_code.len() + self.code.len() + self.after_code.len() + 8);
        bytes.extend_from_slice(&self.before_code);
        bytes.push(SectionId::Code.into());
        self.code.encode(&mut bytes);
        bytes.extend_from_slice(&self.after_code);
        bytes
    }

    /// Gives nothing, and may be left half changed, if the requests differ in more than bodies.
    pub fn relink(&mut self, old: &LinkRequest, new: &LinkRequest) -> Option<()> {
        // Each splice moves the rest of the section, so many of them would take longer than a whole link.
        const MOST_CHANGES: usize = 64;
        let is_comparable = (&old.entry, &old.args, old.units.len()) == (&new.entry, &new.args, new.units.len());
        let pairs = is_comparable.then(|| old.units.iter().zip(&new.units).enumerate())?;
        let mut changed = pairs.filter(|(_, (old, new))| !Arc::ptr_eq(old, new));
        for (home, (old, new)) in changed.by_ref().take(MOST_CHANGES) {
            self.replace_unit(home, &only_fragment(old)?, &only_fragment(new)?)?;
        }
        changed.next().is_none().then_some(())
    }

    fn replace_unit(&mut self, home: usize, old: &Fragment<'_>, new: &Fragment<'_>) -> Option<()> {
        let pairs = (old.functions.len() == new.functions.len()).then(|| old.functions.iter().zip(&new.functions))?;
        for (index, (before, after)) in pairs.enumerate() {
            let is_alike = outline(before) == outline(after) && uses(old, before).eq(uses(new, after));
            if let Some(&position) = is_alike.then(|| self.positions.get(&(home, index)))? {
                self.replace_body(position as usize, before, after);
            }
        }
        Some(())
    }

    fn replace_body(&mut self, position: usize, old: &Function<'_>, new: &Function<'_>) {
        let (start, end) = (self.starts[position], self.starts[position + 1]);
        let (filled, mut body) = (&self.code[end - old.body.len()..end], new.body.to_vec());
        for (from, to) in old.holes.iter().zip(&new.holes) {
            body[with_opcode(to)].copy_from_slice(&filled[with_opcode(from)]);
        }
        let mut entry = Vec::new();
        body.encode(&mut entry);
        self.starts[position + 1..].iter_mut().for_each(|later| *later = *later + entry.len() - (end - start));
        self.code.splice(start..end, entry);
    }
}

fn only_fragment(unit: &LinkUnit) -> Option<Fragment<'_>> {
    if let [artifact] = &unit.artifacts[..] { Fragment::read(artifact).ok() } else { None }
}

/// Filling a hole may change the opcode before it.
fn with_opcode(hole: &Hole) -> Range<usize> {
    hole.offset as usize - 1..hole.offset as usize + HOLE_BYTES
}

fn outline<'a>(function: &'a Function<'a>) -> impl PartialEq {
    let Function { name, visibility, export, ty, body: _, holes: _ } = function;
    (name, visibility, export, ty)
}

fn uses<'a>(fragment: &'a Fragment<'a>, function: &'a Function<'a>) -> impl Iterator<Item = (u8, &'a Reference<'a>)> {
    function
        .holes
        .iter()
        .map(|hole| (function.body[with_opcode(hole).start], &fragment.references[hole.reference as usize]))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use chiba_ir::Symbol;
    use chiba_plugin::{Args, Artifact, Build};

    use super::super::{Program, sections};
    use super::*;

    const ENTRY: &str = "std.entry";

    /// The entry calls `a`, which runs `code` and then calls `b`. Nothing calls `c`, which runs `code` too.
    fn request(code: &str) -> LinkRequest {
        let units = [
            format!("fn m.a(ptr) {{ b0(%0: ptr):\n{code}\ntail_call m.b(%0) }}"),
            "fn m.b(ptr): i32 { b0(%0: ptr): unreachable }".to_owned(),
            format!("fn m.c(ptr) {{ b0(%0: ptr):\n{code}\nreturn }}"),
            format!("fn {ENTRY}(i32, ptr) {{ b0(%0: i32, %1: ptr):\ncall m.a(%1)\nreturn }}"),
        ];
        let artifact =
            |text: &str| Artifact::new("", crate::emit::fragment(&text.parse().unwrap()).unwrap().to_bytes());
        let units = units.iter().map(|text| Arc::new(LinkUnit::new(Vec::new(), vec![artifact(text)]))).collect();
        LinkRequest::new(Build::default(), Args::new(), Duration::MAX, units, Some(Symbol::new(ENTRY)))
    }

    fn whole(request: &LinkRequest) -> Image {
        let fragments: Vec<_> = request.units.iter().map(|unit| only_fragment(unit).unwrap()).collect();
        sections::write(Program::reach(&fragments, ENTRY).unwrap(), 1024)
    }

    fn stores(count: usize) -> LinkRequest {
        request(&(1..=count).map(|it| format!("%{it}: i64 = const {it}\nstore %0, %{it}\n")).collect::<String>())
    }

    #[test]
    fn bodies_that_grow_and_shrink_give_the_bytes_of_a_whole_link() {
        let requests = [1, 2, 100, 0, 3].map(stores);
        let mut image = whole(&requests[0]);
        for pair in requests.windows(2) {
            assert_eq!(image.relink(&pair[0], &pair[1]), Some(()));
            assert_eq!(image.to_bytes(), whole(&pair[1]).to_bytes());
        }
    }

    #[test]
    fn a_new_reference_needs_a_whole_link() {
        assert_eq!(whole(&stores(0)).relink(&stores(0), &request("call m.c(%0)")), None);
    }
}
