//! Doc comments, read from the lines above a name. A list of completions cannot wait for each one's file to be parsed.

use chiba_syntax::Span;

pub(crate) fn docs_above(text: &str, name: Span) -> Option<String> {
    let mut lines =
        text.get(..name.start as usize)?.rsplit('\n').map(|line| line.trim_start_matches('\u{feff}').trim());
    // The comment above a line is for the first thing that the line declares.
    lines.next().filter(|start| !start.contains('{') && (!start.contains(',') || start.contains("def ")))?;
    let above = lines.take_while(|line| {
        line.is_empty() || line.starts_with("//") || (line.starts_with("#[") && line.ends_with(']'))
    });
    let comments = above.filter_map(|line| line.strip_prefix("///")).filter(|rest| !rest.starts_with('/'));
    let mut docs: Vec<&str> = comments.map(|rest| rest.strip_prefix(' ').unwrap_or(rest)).collect();
    docs.reverse();
    (!docs.is_empty()).then(|| docs.join("\n"))
}
