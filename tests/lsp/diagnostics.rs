//! What is published for edits.

use serde_json::json;

use crate::client::{Client, params_of, range};
use crate::sandbox::{ILL_TYPED, MANIFEST, Sandbox, exiting};

const MAIN: &str = "src/main.chiba";
const LIBRARY: &str = "namespace util\ndef one(): i64 = 1\n";
const USER: &str = "use util.one\ndef main(): i64 = one()\n";

#[test]
fn unsaved_text_is_checked_with_the_whole_package() {
    let sandbox = Sandbox::new(&[("chiba.toml", MANIFEST), (MAIN, USER), ("src/util.chiba", LIBRARY)]);
    let mut client = Client::start(&sandbox);
    client.open_saved("src/util.chiba");
    client.expect("src/util.chiba", &[]);
    client.edit("src/util.chiba", [1, 11, 1, 18], "bool = true");
    let found = client.expect(MAIN, &["type-mismatch"]);
    assert_eq!((&found[0]["range"], &found[0]["severity"]), (&range([1, 18, 1, 23]), &json!(1)));

    // The edited file gets its list each time, and the other only when it changes.
    let before = client.heard.len();
    client.edit("src/util.chiba", [2, 0, 2, 0], "// a remark\n");
    client.expect("src/util.chiba", &[]);
    client.request("textDocument/codeLens", client.document(MAIN));
    assert_eq!(params_of(&client.heard[before..], "textDocument/publishDiagnostics").count(), 1);

    client.close("src/util.chiba");
    client.expect(MAIN, &[]);
    assert_eq!(sandbox.list(""), ["chiba.toml", "src"]);
}

#[test]
fn an_edit_after_an_emoji_in_a_crlf_file_has_the_right_range() {
    for (encoding, emoji) in [("utf-16", 2), ("utf-8", 4)] {
        let sandbox = Sandbox::package(&exiting(0));
        let capabilities = json!({ "general": { "positionEncodings": ["utf-32", encoding] } });
        let mut client = Client::start_with(&sandbox, json!({ "capabilities": capabilities }));
        assert_eq!(client.introduction["capabilities"]["positionEncoding"], encoding);
        client.open(MAIN, "def main(): i64 = {\r\n  println(\"🥲\"); 0\r\n}\r\n");
        client.expect(MAIN, &[]);
        // The second edit counts in the result of the first, and its end is past that of the line.
        let zero = 15 + emoji;
        let first = json!({ "range": range([1, 11, 1, 11]), "text": "🥲" });
        client.change(MAIN, json!([first, { "range": range([1, zero + emoji, 1, 999]), "text": "true" }]));
        let found = client.expect(MAIN, &["type-mismatch"]);
        assert_eq!(found[0]["range"], range([1, zero + emoji, 1, zero + emoji + 4]));
    }
}

#[test]
fn a_bom_counts_only_if_the_client_sent_it() {
    let text = format!("\u{FEFF}{ILL_TYPED}");
    let sandbox = Sandbox::package(&text);
    let mut client = Client::start(&sandbox);
    assert_eq!(client.expect(MAIN, &["type-mismatch"])[0]["range"], range([0, 18, 0, 22]));
    client.open(MAIN, &text);
    assert_eq!(client.expect(MAIN, &["type-mismatch"])[0]["range"], range([0, 19, 0, 23]));
}

#[test]
fn a_path_comes_back_in_the_clients_spelling() {
    let sandbox = Sandbox::new(&[("a (b) 你/chiba.toml", MANIFEST), ("a (b) 你/src/main.chiba", USER)]);
    sandbox.write("a (b) 你/src/util.chiba", LIBRARY);
    let folder = "a%20(b%29%20%e4%bd%a0";
    let mut client =
        Client::start_with(&sandbox, json!({ "rootUri": format!("file://{}", sandbox.path(folder).display()) }));
    let library = "a %28b) 你/src/%75til.chiba";
    client.open(library, &LIBRARY.replace("i64", "bool"));
    client.expect(library, &["type-mismatch"]);
    client.expect(&format!("{folder}/{MAIN}"), &["type-mismatch"]);
}

#[test]
fn related_places_may_be_in_other_files() {
    let sandbox = Sandbox::new(&[("chiba.toml", MANIFEST), ("src/a.chiba", LIBRARY), ("src/b.chiba", LIBRARY)]);
    let mut client = Client::start(&sandbox);
    let found = client.expect("src/b.chiba", &["duplicate-definition"]);
    let place = json!({ "uri": client.uri("src/a.chiba"), "range": range([1, 4, 1, 7]) });
    assert_eq!(found[0]["relatedInformation"][0]["location"], place);
}

#[test]
fn an_unsaved_manifest_is_checked_and_obeyed() {
    let sandbox = Sandbox::package("#[compile_if(feature=\"bad\")]\ndef f(): i64 = true\ndef main(): i64 = 0\n");
    let mut client = Client::start(&sandbox);
    client.open("chiba.toml", &format!("{MANIFEST}[features]\ndefault = [\"bad\"]\nbad = []\n"));
    client.expect(MAIN, &["type-mismatch"]);
    client.edit("chiba.toml", [3, 9, 3, 10], "");
    assert_eq!(client.expect("chiba.toml", &["manifest-syntax"])[0]["range"]["start"]["line"], 3);

    // The last good manifest stays in force.
    client.open(MAIN, ILL_TYPED);
    client.expect(MAIN, &["type-mismatch"]);
    client.close(MAIN);
    client.close("chiba.toml");
    client.expect("chiba.toml", &[]);
    client.expect(MAIN, &[]);
}

#[test]
fn in_a_large_program_the_edited_file_comes_first_and_the_others_follow() {
    let ballast = format!("namespace ballast\n{}", "// This line only makes the program large.\n".repeat(1000));
    let files = [("chiba.toml", MANIFEST), (MAIN, USER), ("src/util.chiba", LIBRARY), ("src/ballast.chiba", &ballast)];
    let sandbox = Sandbox::new(&files);
    let mut client = Client::start(&sandbox);
    client.open_saved("src/util.chiba");
    client.expect("src/util.chiba", &[]);
    let before = client.heard.len();
    client.edit("src/util.chiba", [1, 11, 1, 18], "bool = 1");
    client.expect(MAIN, &["type-mismatch"]);
    let lists = params_of(&client.heard[before..], "textDocument/publishDiagnostics");
    let lists: Vec<_> = lists.map(|it| (it["uri"].clone(), it["diagnostics"].as_array().unwrap().len())).collect();
    assert_eq!(lists, [(json!(client.uri("src/util.chiba")), 1), (json!(client.uri(MAIN)), 1)]);

    // A question about a file that waits for its check is answered from the new text.
    client.open_saved(MAIN);
    client.replace("src/util.chiba", "namespace util\ndef one() = 1\n");
    let hover = client.request("textDocument/hover", client.at(MAIN, 1, 19));
    assert!(hover["contents"]["value"].as_str().unwrap().contains("one(): i64"), "{hover}");
    client.expect(MAIN, &[]);
    client.expect("src/util.chiba", &[]);
}
