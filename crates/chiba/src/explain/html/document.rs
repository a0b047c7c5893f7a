//! Joins the page's own files and the data into one HTML document.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chiba_digest::Digest;
use serde::Serialize;

use super::journey::Details;
use super::outline::Outline;

const BODY: &str = include_str!("page/body.html");
const STYLES: [&str; 2] = [include_str!("page/frame.css"), include_str!("page/details.css")];
/// Each comes after those that it imports. They become one module, so no two may declare the same name.
const MODULES: [&str; 12] = [
    include_str!("page/dom.js"),
    include_str!("page/data.js"),
    include_str!("page/code.js"),
    include_str!("page/layout.js"),
    include_str!("page/paint.js"),
    include_str!("page/graph.js"),
    include_str!("page/list.js"),
    include_str!("page/tabs.js"),
    include_str!("page/details.js"),
    include_str!("page/overview.js"),
    include_str!("page/splitter.js"),
    include_str!("page/main.js"),
];

/// Selecting an SCC reads the details of this many.
const BATCH: usize = 64;
/// The details of more SCCs than this are compressed. Those of fewer stay text that `grep` can search.
const MOST_PLAIN: usize = 512;
/// Higher levels take twice as long, and save little more.
const COMPRESSION_LEVEL: u8 = 3;

pub fn render(outline: &Outline, details: &[Details]) -> String {
    let mut data = format!("<script type=\"application/json\" id=\"outline\">{}</script>\n", inert_json(outline));
    data += &format!("<div id=\"batches\" data-size=\"{BATCH}\" hidden>\n");
    for batch in details.chunks(BATCH).map(|batch| inert_json(&batch)) {
        let (kind, text) = if details.len() > MOST_PLAIN { ("zlib", compressed(&batch)) } else { ("json", batch) };
        data += &format!("<script type=\"application/{kind}\">{text}</script>\n");
    }
    data += "</div>\n";
    // The data cannot hold its own digest.
    let nonce = format!("{:?}", Digest::of_bytes(data.as_bytes()));
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'"
    );
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>chiba explain</title>\n<style nonce=\"{nonce}\">\n{styles}</style>\n{BODY}{data}\
         <script type=\"module\" nonce=\"{nonce}\">\n{script}</script>\n</html>\n",
        styles = STYLES.concat(),
    )
}

/// Only a `<` can end a script element or change how it is read, and in JSON one can stand only within a string.
fn inert_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the page's data has only text keys").replace('<', "\\u003c")
}

fn compressed(text: &str) -> String {
    STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), COMPRESSION_LEVEL))
}
