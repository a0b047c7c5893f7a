//! Keeps a plugin's errors in view, and on their text, while it works on the next revision.

use std::ops::Range;
use std::sync::Arc;

use chiba_pipeline::Diagnostic;

#[derive(Default)]
pub struct Lasting(pub Vec<Diagnostic>);

impl Lasting {
    pub fn follow_edit(&mut self, file: &str, text: &Arc<str>) {
        let mut difference = None;
        for label in self.0.iter_mut().flat_map(|it| &mut it.labels).filter(|label| *label.file == *file) {
            label.range = difference.get_or_insert_with(|| Difference::of(&label.source, text)).moved(&label.range);
            label.source = text.clone();
        }
    }

    pub fn follow_removal(&mut self, file: &str) {
        self.0.retain(|diagnostic| diagnostic.labels.iter().all(|label| *label.file != *file));
    }
}

/// The one stretch outside which two texts are the same.
struct Difference {
    start: usize,
    old_end: usize,
    new_end: usize,
}

impl Difference {
    fn of(old: &str, new: &str) -> Self {
        // The end is matched first, so that a definition moves down when another that begins alike is put above it.
        let tail = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
        let (old_end, new_end) = (old.len() - tail, new.len() - tail);
        let start = old.bytes().zip(new.bytes()).take(old_end.min(new_end)).take_while(|(a, b)| a == b).count();
        Self { start, old_end, new_end }
    }

    fn moved(&self, range: &Range<usize>) -> Range<usize> {
        let shift =
            |at: usize| if at >= self.old_end { at - self.old_end + self.new_end } else { at.min(self.new_end) };
        let start = shift(range.start);
        start..if range.end <= self.start { range.end } else { shift(range.end) }.max(start)
    }
}
