//! Each kind of file, as editors and other systems save it.

use std::fs::File;

use crate::sandbox::{MANIFEST, Ran, Sandbox, assert_has, exiting, place};
use crate::scripted::{SCRIPT, enabling, replacing};

const SOURCE: &str =
    "// café\n/// Greets.\ndef main(): i64 = {\n    print(\"a\nb\")\n    print(r#\"\"\n\"#)\n    0\n}\n";

/// With a byte order mark, CRLF, tabs and no final line end.
fn roughened(text: &str) -> String {
    format!("\u{FEFF}{}", text.trim_end().replace('\n', "\r\n").replace("    ", "\t"))
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

fn with_plugin(args: &str) -> Sandbox {
    let sandbox = Sandbox::package(&exiting(1));
    sandbox.add_plugin("tool");
    sandbox.write("chiba.toml", format!("{MANIFEST}{}", enabling("tool", "tool", args)));
    sandbox
}

#[test]
fn sources_and_manifests_give_the_clean_result_or_name_their_encoding() {
    let sandbox = with_plugin(&replacing("main.", 0, 7));
    sandbox.write("src/main.chiba", SOURCE);
    sandbox.write("chiba.workspace.toml", "[[workspace.members]]\npath = '.'\n");
    for name in ["src/main.chiba", "chiba.toml", "chiba.workspace.toml", "tool/chiba-plugin.toml"] {
        let clean = text(&sandbox, name);
        sandbox.write(name, utf16(&clean));
        assert_eq!(sandbox.error("check", "invalid-encoding")["message"], format!("`{name}` is in UTF-16, not UTF-8"));
        sandbox.write(name, roughened(&clean));
    }
    assert_eq!(sandbox.chiba("run", 7).stdout, "a\nb\"\n");
}

#[test]
fn a_carriage_return_alone_is_one_error_and_hides_no_code() {
    let sandbox = Sandbox::package(&SOURCE.replace('\n', "\r"));
    let error = sandbox.error("check", "syntax");
    assert_eq!(place(&error), "src/main.chiba:1:8");
    assert_has(&error.to_string(), &["carriage return", "LF or CRLF"]);
    sandbox.write("src/main.chiba", "def main(): i64 = 1 // one\r+ 1\n");
    assert_has(&sandbox.chiba("check", 1).stderr, &["carriage return"]);
}

#[test]
fn ir_text_may_have_any_line_ends_and_names_its_encoding() {
    let sandbox = Sandbox::package(&exiting(1));
    let clean = sandbox.chiba("emit cir", 0).stdout;
    for form in [roughened(&clean), format!("// note\n{clean}").replace('\n', "\r")] {
        sandbox.write("f.cir", form);
        assert_eq!(sandbox.chiba("emit cir f.cir", 0).stdout, clean);
    }
    sandbox.write("f.cir", utf16(&clean));
    let piped = sandbox.command("emit cir -").stdin(File::open(sandbox.path("f.cir")).unwrap()).output().unwrap();
    assert_has(&Ran::expect(piped, 1).stderr, &["`<stdin>` is in UTF-16"]);
}

#[test]
fn a_plugin_may_reply_with_a_mark_blank_lines_and_crlf() {
    let sandbox = with_plugin(&replacing("main.", 1, 7));
    let script = SCRIPT
        .replace("args[\"new\"])", r#"args["new"]).replace(" = ", " = // why\r\n\t")"#)
        .replace("print(json.dumps(", r#"sys.stdout.buffer.write(b"\xef\xbb\xbf\r\n\xef\xbb\xbf"); print(json.dumps("#)
        .replace("}), flush=True)", r#"}), end="\r\n\r\n", flush=True)"#);
    sandbox.write("tool/plugin.py", script);
    sandbox.chiba("run", 7);
}

#[test]
fn a_source_that_a_plugin_ships_names_its_encoding() {
    let sandbox = with_plugin("");
    sandbox.write("tool/chiba-plugin.toml", text(&sandbox, "tool/chiba-plugin.toml") + "sources = ['a.chiba']\n");
    sandbox.write("tool/a.chiba", b"\n// caf\xE9\n");
    assert_has(&sandbox.chiba("check", 1).stderr, &["a.chiba", "not UTF-8: the byte 0xE9 at line 2, column 7"]);
}

#[test]
fn a_saved_call_is_replayed_after_an_editor_has_had_it() {
    let sandbox = with_plugin("action = 'refuse'");
    sandbox.chiba("check", 1);
    sandbox.write("call.json", roughened(&text(&sandbox, "target/native/dev/failures/1-tool-main.main.json")));
    assert_has(&sandbox.chiba("plugin replay call.json", 1).stdout, &["error: refused"]);
}

#[test]
fn a_snapshot_holds_whatever_its_line_ends_and_names_its_encoding() {
    let (sandbox, name) = (Sandbox::package(&exiting(1)), "snapshots/native/dev/main.main.txt");
    sandbox.chiba("snapshot --update", 0);
    let clean = text(&sandbox, name);
    for form in [roughened(&clean).replace('\t', "    "), clean.replace('\n', "\r") + "\n\n"] {
        sandbox.write(name, form);
        sandbox.chiba("snapshot", 0);
    }
    sandbox.write(name, utf16(&clean));
    assert_has(&sandbox.error("snapshot", "invalid-encoding").to_string(), &[name, "UTF-16"]);
}
