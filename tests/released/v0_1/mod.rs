mod api_compiler;
mod api_ir;
mod api_plugin;
mod commands;
mod protocol;
mod stored;

use std::path::Path;

use serde_json::Value;

use crate::sandbox::Sandbox;

const OUTPUT: &str = "42 8 9 exact\n10 10 2\na!6!b<>\n2 :square 7 1.41 0 é\n";

/// A copy of a folder in `files`.
fn copy_of(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    sandbox.copy_from(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/released/v0_1/files").join(folder));
    sandbox
}

fn edit(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    let text = String::from_utf8(sandbox.read(file)).unwrap();
    assert!(text.contains(old), "{old} is not in {file}");
    sandbox.write(file, text.replace(old, new));
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Some message has all that `part` has, and perhaps more.
#[track_caller]
fn assert_among(messages: &[Value], part: Value) {
    assert!(messages.iter().any(|message| covers(message, &part)), "{part:#} is not in {messages:#?}");
}

/// In `part`, `"*"` stands for any value.
fn covers(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::String(any)) if any == "*" => true,
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| covers(whole, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(whole, part)| covers(whole, part))
        }
        _ => whole == part,
    }
}
