//! One part of an executable in memory: its bytes, its free space, and what was written since it was sealed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A run of bytes, by address.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Span {
    pub address: u32,
    pub len: u32,
}

impl Span {
    pub fn end(self) -> u32 {
        self.address + self.len
    }
}

/// The region has no room.
#[derive(Debug)]
pub struct Full;

pub struct Region {
    pub base: u32,
    /// It may end before the last allocation does. The rest is zero.
    pub bytes: Vec<u8>,
    /// How long it may grow. Once it is sealed, this is its length in the file.
    pub capacity: u32,
    /// Every allocation's address and length are multiples of it.
    granule: u32,
    allocated: u32,
    holes: Holes,
    /// Offsets into `bytes`. Nothing is recorded before it is sealed.
    written: Option<Vec<Range<usize>>>,
}

impl Region {
    /// The share of a region that is added as room for patches. To run out takes edits in step with the program, which
    /// pay for laying it out again.
    const SLACK_SHARE: u32 = 8;

    pub fn new(base: u32, capacity: u32, granule: u32) -> Self {
        Self { base, bytes: Vec::new(), capacity, granule, allocated: 0, holes: Holes::default(), written: None }
    }

    pub fn allocate(&mut self, len: usize, align: u32) -> Result<Span, Full> {
        let len = u32::try_from(len).ok().filter(|&len| len <= self.capacity).ok_or(Full)?;
        let len = len.max(1).next_multiple_of(self.granule);
        if let Some(span) = self.holes.take(len, align) {
            return Ok(span);
        }
        let start = self.allocated.checked_next_multiple_of(align).ok_or(Full)?;
        self.allocated = start.checked_add(len).filter(|&end| end <= self.capacity).ok_or(Full)?;
        Ok(Span { address: self.base + start, len })
    }

    pub fn free(&mut self, span: Span) {
        if span.len > 0 {
            self.holes.add(span);
        }
    }

    pub fn free_bytes(&self) -> u32 {
        self.holes.total
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) {
        let start = (address - self.base) as usize;
        let range = start..start + bytes.len();
        if let Some(written) = &mut self.written {
            if self.bytes.get(range.clone()) == Some(bytes) {
                return;
            }
            written.push(range.clone());
        }
        if start >= self.bytes.len() {
            self.bytes.resize(start, 0);
            self.bytes.extend_from_slice(bytes);
        } else {
            self.bytes.resize(self.bytes.len().max(range.end), 0);
            self.bytes[range].copy_from_slice(bytes);
        }
    }

    /// Writes a table that is not allocated piece by piece.
    pub fn write_within_capacity(&mut self, address: u32, bytes: &[u8]) -> Result<(), Full> {
        let fits = (address - self.base) as usize + bytes.len() <= self.capacity as usize;
        fits.then(|| self.write(address, bytes)).ok_or(Full)
    }

    /// Fixes its capacity as a multiple of `unit`, with at least `least_slack` bytes to spare.
    pub fn seal(&mut self, least_slack: u32, unit: u32) {
        let used = self.allocated.max(self.bytes.len() as u32);
        self.capacity = (used + used / Self::SLACK_SHARE + least_slack).next_multiple_of(unit).min(self.capacity);
        self.written = Some(Vec::new());
    }

    pub fn take_written(&mut self) -> impl Iterator<Item = Range<usize>> {
        self.written.iter_mut().flat_map(|written| written.drain(..))
    }
}

/// Free spans, of which no two touch.
#[derive(Default)]
struct Holes {
    by_address: BTreeMap<u32, u32>,
    by_len: BTreeSet<(u32, u32)>,
    total: u32,
}

impl Holes {
    /// From the start of the smallest hole that is large enough.
    fn take(&mut self, len: u32, align: u32) -> Option<Span> {
        let &(whole, address) = self.by_len.range((len, 0)..).next().filter(|hole| hole.1.is_multiple_of(align))?;
        self.remove(address);
        if whole > len {
            self.add(Span { address: address + len, len: whole - len });
        }
        Some(Span { address, len })
    }

    fn add(&mut self, mut span: Span) {
        span.len += self.remove(span.end());
        if let Some((&address, &len)) = self.by_address.range(..span.address).next_back()
            && address + len == span.address
        {
            span = Span { address, len: span.len + self.remove(address) };
        }
        self.by_address.insert(span.address, span.len);
        self.by_len.insert((span.len, span.address));
        self.total += span.len;
    }

    /// Gives the length of the hole that started there, or zero.
    fn remove(&mut self, address: u32) -> u32 {
        let len = self.by_address.remove(&address).unwrap_or(0);
        self.by_len.remove(&(len, address));
        self.total -= len;
        len
    }
}
