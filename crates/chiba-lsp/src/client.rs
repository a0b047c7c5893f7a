//! What the client said of itself in `initialize`.

use lsp_types::Uri;
use serde_json::Value;

use crate::host::Trust;
use crate::lines::Encoding;
use crate::uri;

/// The capability of telling of changes on the disk.
pub const WATCHING: &str = "workspace/didChangeWatchedFiles/dynamicRegistration";

/// It is read by need, so that a field which is odd or missing costs only its own feature.
pub struct Client(pub Value);

impl Client {
    /// The capability at a path such as `textDocument/hover/contentFormat`, or null.
    pub fn capability(&self, path: &str) -> &Value {
        self.0.pointer(&format!("/capabilities/{path}")).unwrap_or(&Value::Null)
    }

    /// Whether the capability at `path` is `true`.
    pub fn can(&self, path: &str) -> bool {
        *self.capability(path) == true
    }

    /// The first that it offers and that is known here.
    pub fn encoding(&self) -> Encoding {
        let known = |name: &Value| match name.as_str()? {
            "utf-8" => Some(Encoding::Utf8),
            "utf-16" => Some(Encoding::Utf16),
            _ => None,
        };
        let offered = self.capability("general/positionEncodings").as_array();
        offered.into_iter().flatten().find_map(known).unwrap_or(Encoding::Utf16)
    }

    pub fn trust(&self) -> Trust {
        if self.0["initializationOptions"]["trustPlugins"] == true { Trust::Given } else { Trust::Withheld }
    }

    pub fn folders(&self) -> Vec<Uri> {
        let mut folders = folder_uris(&self.0["workspaceFolders"]);
        if folders.is_empty() {
            let by_path = || self.0["rootPath"].as_str().map(|path| uri::from_path(path.as_ref()));
            folders.extend(self.0["rootUri"].as_str().map(Uri::from).or_else(by_path));
        }
        folders
    }
}

pub fn folder_uris(folders: &Value) -> Vec<Uri> {
    folders.as_array().into_iter().flatten().filter_map(|folder| folder["uri"].as_str().map(Uri::from)).collect()
}
