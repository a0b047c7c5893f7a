//! A mutation that keeps text well-formed far more often than a change of bytes does.

use std::ops::Range;

use fastrand::Rng;

/// How many places in the donor are tried for one that is like the place to be changed.
const TRIES: usize = 200;

/// Writes `text` to `out` with a token, a phrase or a line of `donor` in it, and gives its length.
pub fn splice(text: &[u8], donor: &[u8], out: &mut [u8], seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let (text, donor) = (Tokens::of(text), Tokens::of(donor));
    let (old, new) = choose(&text, &donor, &mut rng).unwrap_or_default();
    let (mut new, edge) = (&donor.bytes[new], edge_number(&mut rng).to_string());
    if new.first().is_some_and(u8::is_ascii_digit) && rng.u8(..4) == 0 {
        new = edge.as_bytes();
    }
    let spliced = [&text.bytes[..old.start], new, &text.bytes[old.end..]].concat();
    let length = spliced.len().min(out.len());
    out[..length].copy_from_slice(&spliced[..length]);
    length
}

/// Lies at or next to the end of some integer type.
fn edge_number(rng: &mut Rng) -> i128 {
    let power = 1 << rng.choice([0, 7, 8, 15, 16, 31, 32, 63, 64]).unwrap_or_default();
    (if rng.u8(..4) == 0 { -power } else { power }) - rng.i128(0..2)
}

fn choose(text: &Tokens<'_>, donor: &Tokens<'_>, rng: &mut Rng) -> Option<(Range<usize>, Range<usize>)> {
    let at = rng.choice(0..text.spans.len())?;
    let anywhere = rng.choice(0..donor.spans.len())?;
    let is_alike = |&from: &usize| donor.before(from) == text.before(at) && donor.get(from) != text.get(at);
    let alike = (0..TRIES).map(|_| rng.usize(..donor.spans.len())).find(is_alike).unwrap_or(anywhere);
    let (line, word) = (text.line(at), text.spans[at..].iter().find(|it| is_word(text.bytes[it.start])));
    Some(match rng.u8(..12) {
        0..3 => (text.spans[at].clone(), donor.spans[alike].clone()),
        3..6 => (text.phrase(at), donor.phrase(alike)),
        6..9 => {
            // A number for a number, or a name for a name.
            let word = word?;
            let class = |byte: u8| (is_word(byte), byte.is_ascii_digit(), byte.is_ascii_uppercase());
            let mut others = donor.spans[anywhere..].iter().chain(&donor.spans);
            (word.clone(), others.find(|it| class(donor.bytes[it.start]) == class(text.bytes[word.start]))?.clone())
        }
        9 => (line, 0..0),
        10 => (line.start..line.start, donor.line(anywhere)),
        _ => (line, donor.line(anywhere)),
    })
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Words, and single bytes other than spaces.
struct Tokens<'a> {
    bytes: &'a [u8],
    spans: Vec<Range<usize>>,
}

impl<'a> Tokens<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        let (mut spans, mut end) = (Vec::new(), 0);
        for token in bytes.chunk_by(|&a, &b| is_word(a) && is_word(b)) {
            end += token.len();
            spans.extend((token != b" ").then_some(end - token.len()..end));
        }
        Self { bytes, spans }
    }

    fn get(&self, at: usize) -> &[u8] {
        &self.bytes[self.spans[at].clone()]
    }

    fn before(&self, at: usize) -> Option<&[u8]> {
        Some(self.get(at.checked_sub(1)?))
    }

    /// From a token to the next separator outside its brackets.
    fn phrase(&self, at: usize) -> Range<usize> {
        let (start, mut depth) = (self.spans[at].start, 0);
        for (end, byte) in self.bytes.iter().enumerate().skip(start) {
            match byte {
                b')' | b']' | b'}' | b',' | b';' | b'\n' if depth == 0 => return start..end,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
        }
        start..self.bytes.len()
    }

    fn line(&self, at: usize) -> Range<usize> {
        let (before, after) = self.bytes.split_at(self.spans[at].start);
        let start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        start..before.len() + after.iter().position(|&byte| byte == b'\n').map_or(after.len(), |end| end + 1)
    }
}
