//! Embeds every source file of the prelude.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=prelude");
    let mut names = Vec::new();
    for entry in fs::read_dir("prelude")? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(".chiba")));
    }
    names.sort();
    let mut list = String::new();
    for name in names {
        let text = format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/prelude/{name}"))"#);
        writeln!(list, r#"("<prelude>/{name}", {text}),"#)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("prelude.rs"), format!("&[{list}]"))?)
}
