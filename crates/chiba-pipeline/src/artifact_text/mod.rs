//! An artifact as text that people can review.

mod spirv;
#[cfg(test)]
mod tests;
mod wasm;

use std::fmt::Write;

use chiba_plugin::{Artifact, Plugin};

use crate::queries::guard_plugin;

const MOST_TEXT_BYTES: usize = 256 << 10;
const MOST_DUMPED_BYTES: usize = 16 << 10;
const ROW_BYTES: usize = 32;

pub(crate) fn artifact_text(plugin: &dyn Plugin, artifact: &Artifact) -> String {
    let mut text = match guard_plugin(|| plugin.show_artifact(artifact)) {
        Ok(Some(text)) => text,
        Ok(None) => by_content(&artifact.bytes),
        Err(error) => format!("(the plugin could not show this: {})\n{}", error.message, by_content(&artifact.bytes)),
    };
    if text.len() > MOST_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MOST_TEXT_BYTES));
        text.truncate(text.rfind('\n').unwrap_or(text.len()));
        _ = writeln!(text, "\n(cut short: the artifact has {} bytes)", artifact.bytes.len());
    }
    text
}

fn by_content(bytes: &[u8]) -> String {
    // Both libraries panic on some malformed modules, which are the plugin's doing.
    let disassembled = guard_plugin(|| spirv::assembly(bytes).or_else(|| wasm::wat(bytes)));
    disassembled.ok().flatten().or_else(|| plain_text(bytes)).unwrap_or_else(|| hex_dump(bytes))
}

/// Bytecode is often valid UTF-8, but seldom without control characters.
fn plain_text(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok()?;
    text.chars().all(|it| !it.is_control() || matches!(it, '\n' | '\r' | '\t')).then(|| text.to_owned())
}

fn hex_dump(bytes: &[u8]) -> String {
    let mut text = format!("({} bytes)\n", bytes.len());
    for (index, row) in bytes[..bytes.len().min(MOST_DUMPED_BYTES)].chunks(ROW_BYTES).enumerate() {
        _ = write!(text, "{:04x}:", index * ROW_BYTES);
        for group in row.chunks(4) {
            text.push(' ');
            group.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
        }
        text.push('\n');
    }
    if bytes.len() > MOST_DUMPED_BYTES {
        text += "(cut short)\n";
    }
    text
}
