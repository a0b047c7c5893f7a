//! One file of entries. Its numbers have 8 bytes each, little end first.
//!
//! ```text
//! entries    each a checksum of its key and its bytes, then the bytes
//! index      for each entry its key, offset and length, sorted by key
//! trailer    the number of entries, then MAGIC
//! ```
//!
//! The index needs no checksum: a damaged record leads to no entry whose checksum fits.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use chiba_digest::Digest;
use tempfile::NamedTempFile;

/// Its last byte is the format's version.
const MAGIC: [u8; 8] = *b"chibapk1";
const WORD: usize = 8;
const KEY: usize = size_of::<Digest>();
const RECORD: usize = KEY + 2 * WORD;
const BUFFER_BYTES: usize = 256 << 10;

type Record = [u8; RECORD];

fn word(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}

fn key_of(record: &Record) -> Digest {
    Digest(*record.first_chunk().expect("a record starts with a key"))
}

/// Orders keys as their bytes do, in one comparison.
fn rank(key: Digest) -> u128 {
    u128::from_be_bytes(key.0)
}

pub struct Pack {
    file: File,
    /// Where the entries end.
    end: u64,
    index: Vec<u8>,
}

impl Pack {
    /// A file that is no whole pack gives an error of the kind `InvalidData`.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut trailer = [0; 2 * WORD];
        let index_end = file.metadata()?.len().checked_sub(trailer.len() as u64).ok_or(io::ErrorKind::InvalidData)?;
        file.read_exact_at(&mut trailer, index_end)?;
        let end = word(&trailer).checked_mul(RECORD as u64).and_then(|bytes| index_end.checked_sub(bytes));
        let end = end.filter(|_| trailer[WORD..] == MAGIC).ok_or(io::ErrorKind::InvalidData)?;
        let mut index = vec![0; (index_end - end) as usize];
        file.read_exact_at(&mut index, end)?;
        Ok(Self { file, end, index })
    }

    fn records(&self) -> &[Record] {
        self.index.as_chunks().0
    }

    pub fn keys(&self) -> impl Iterator<Item = Digest> {
        self.records().iter().map(key_of)
    }

    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let found = self.records().binary_search_by_key(&rank(key), |record| rank(key_of(record))).ok()?;
        let record = &self.records()[found];
        let (offset, len) = (word(&record[KEY..]), word(&record[KEY + WORD..]).checked_add(WORD as u64)?);
        if offset.checked_add(len)? > self.end {
            return None;
        }
        let mut bytes = vec![0; len as usize];
        self.file.read_exact_at(&mut bytes, offset).ok()?;
        let checksum = word(&bytes);
        bytes.drain(..WORD);
        (key.checksum(&bytes) == checksum).then_some(bytes)
    }

    /// Marks it as used now, so that it is among the last to be evicted.
    pub fn touch(&self) {
        _ = self.file.set_modified(std::time::SystemTime::now());
    }
}

/// A pack in the making, whose file goes away unless it is finished.
pub struct Draft {
    file: BufWriter<NamedTempFile>,
    records: Vec<(Digest, u64, u64)>,
    len: u64,
}

impl Draft {
    pub fn new(file: NamedTempFile) -> Self {
        Self { file: BufWriter::with_capacity(BUFFER_BYTES, file), records: Vec::new(), len: 0 }
    }

    /// The size that it would have if it were finished now.
    pub fn bytes(&self) -> u64 {
        self.len + (self.records.len() * RECORD + 2 * WORD) as u64
    }

    pub fn put(&mut self, key: Digest, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(&key.checksum(bytes).to_le_bytes())?;
        self.file.write_all(bytes)?;
        self.records.push((key, self.len, bytes.len() as u64));
        self.len += (WORD + bytes.len()) as u64;
        Ok(())
    }

    /// Of entries with one key, the last counts.
    pub fn finish(mut self, path: &Path) -> io::Result<()> {
        self.records.sort_unstable_by_key(|&(key, offset, _)| (rank(key), std::cmp::Reverse(offset)));
        self.records.dedup_by_key(|(key, ..)| *key);
        for (key, offset, len) in &self.records {
            self.file.write_all(&key.0)?;
            self.file.write_all([offset.to_le_bytes(), len.to_le_bytes()].as_flattened())?;
        }
        self.file.write_all([(self.records.len() as u64).to_le_bytes(), MAGIC].as_flattened())?;
        self.file.into_inner()?.persist(path)?;
        Ok(())
    }
}
