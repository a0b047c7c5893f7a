//! A WASM module as WAT.

use std::io;

use super::MOST_TEXT_BYTES;

/// The starts of the names of custom sections that hold paths, hashes or the versions of tools.
const UNSTABLE_SECTIONS: [&str; 6] =
    ["producers", "build_id", "sourceMappingURL", "external_debug_info", ".debug_", "reloc..debug_"];

/// Gives nothing if the bytes are no module.
pub(super) fn wat(bytes: &[u8]) -> Option<String> {
    let mut page = Page(String::new());
    let printed = wasmprinter::Config::new().print(bytes, &mut page);
    (printed.is_ok() || page.is_full()).then_some(page.0)
}

/// Stops the printer once it has enough, since a small module can have a vast text.
struct Page(String);

impl Page {
    fn is_full(&self) -> bool {
        self.0.len() > MOST_TEXT_BYTES
    }
}

impl wasmprinter::Print for Page {
    fn write_str(&mut self, text: &str) -> io::Result<()> {
        self.0.push_str(text);
        if self.is_full() { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    }

    fn print_custom_section(&mut self, name: &str, _offset: u64, _data: &[u8]) -> io::Result<bool> {
        Ok(UNSTABLE_SECTIONS.iter().any(|start| name.starts_with(start)))
    }
}
