//! Finds the holes in one side of a rule. It knows only enough Chiba to step over literals and comments.

/// A side's text, with each `$name` turned into an ordinary name.
pub(super) struct Side<'a> {
    pub code: String,
    /// Without the `$`, in the order of their use.
    pub holes: Vec<&'a str>,
    /// Whether it holds more than holes, grouping and comments.
    pub has_substance: bool,
}

/// What the next closing bracket must be.
enum Open {
    Bracket(char),
    /// A `${`, in a string that ends with a quote and this many `#`.
    Interpolation(usize),
}

/// Brackets must pair up, so that the text cannot reach outside the place where it is put.
pub(super) fn scan<'a>(text: &'a str, prefix: &str) -> Result<Side<'a>, String> {
    let mut side = Side { code: String::new(), holes: Vec::new(), has_substance: false };
    let (mut rest, mut open) = (text, Vec::new());
    while let Some(first) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix('$') {
            let name;
            (name, rest) = after.split_at(word_len(after));
            if name.is_empty() {
                return Err("has a `$` with no name after it".into());
            }
            side.holes.push(name);
            side.code.extend([prefix, name]);
            continue;
        }
        let len = match comment_len(rest)? {
            Some(len) => len,
            None => {
                side.has_substance |= !first.is_whitespace() && !"(){}".contains(first);
                token_len(first, rest, &mut open)?
            }
        };
        side.code += &rest[..len];
        rest = &rest[len..];
    }
    if open.is_empty() { Ok(side) } else { Err("has a bracket that is never closed".into()) }
}

fn word_len(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())
}

fn comment_len(text: &str) -> Result<Option<usize>, String> {
    if text.starts_with("//") {
        return Ok(Some(text.find('\n').unwrap_or(text.len())));
    }
    if !text.starts_with("/*") {
        return Ok(None);
    }
    let (mut len, mut depth) = (2, 1);
    while depth > 0 {
        (len, depth) = match text.as_bytes()[len..] {
            [b'/', b'*', ..] => (len + 2, depth + 1),
            [b'*', b'/', ..] => (len + 2, depth - 1),
            [_, ..] => (len + 1, depth),
            [] => return Err("has a comment that is never closed".into()),
        };
    }
    Ok(Some(len))
}

fn token_len(first: char, text: &str, open: &mut Vec<Open>) -> Result<usize, String> {
    let (word, after) = text.split_at(word_len(text));
    let quoted = after.trim_start_matches('#');
    if quoted.starts_with('"') {
        let kind = match word {
            "c" => StringKind::C,
            _ if word.ends_with('r') => StringKind::Raw,
            _ => StringKind::Plain,
        };
        return string_end(text, text.len() - quoted.len() + 1, kind, after.len() - quoted.len(), open);
    }
    match first {
        '(' => open.push(Open::Bracket(')')),
        '[' => open.push(Open::Bracket(']')),
        '{' => open.push(Open::Bracket('}')),
        ')' | ']' | '}' => match open.pop() {
            Some(Open::Bracket(wanted)) if wanted == first => {}
            Some(Open::Interpolation(hashes)) if first == '}' => {
                return string_end(text, 1, StringKind::Plain, hashes, open);
            }
            _ => return Err(format!("has a `{first}` that closes nothing")),
        },
        '\'' => return rune_len(text),
        _ => {}
    }
    Ok(word.len().max(first.len_utf8()))
}

#[derive(Clone, Copy, PartialEq)]
enum StringKind {
    Plain,
    /// Has no interpolation.
    C,
    /// Has no escapes either.
    Raw,
}

/// Where the string's text that goes on at `at` ends: after its closing quote, or after a `${`.
fn string_end(
    text: &str,
    mut at: usize,
    kind: StringKind,
    hashes: usize,
    open: &mut Vec<Open>,
) -> Result<usize, String> {
    loop {
        at += match &text.as_bytes()[at..] {
            [] => return Err("has a string that is never closed".into()),
            [b'"', after @ ..] if after.iter().take_while(|&&byte| byte == b'#').count() >= hashes => {
                return Ok(at + 1 + hashes);
            }
            [b'$', b'{', ..] if kind == StringKind::Plain => {
                open.push(Open::Interpolation(hashes));
                return Ok(at + 2);
            }
            [b'\\', _, ..] if kind != StringKind::Raw => 2,
            _ => 1,
        };
    }
}

fn rune_len(text: &str) -> Result<usize, String> {
    let mut at = 1;
    loop {
        at += match text.as_bytes()[at..] {
            [] => return Err("has a rune that is never closed".into()),
            [b'\'', ..] => return Ok(at + 1),
            [b'\\', _, ..] => 2,
            _ => 1,
        };
    }
}
