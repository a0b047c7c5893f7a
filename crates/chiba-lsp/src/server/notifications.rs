//! What the client tells of its documents, its folders and the disk.

use chiba_manifest::{LOCK_FILE, PACKAGE_FILE, SOURCE_EXTENSION, WORKSPACE_FILE};
use lsp_server::Notification;
use lsp_types::Uri;
use serde::Deserialize;
use serde_json::{Value, from_value, json};

use super::running::Server;
use crate::client::{WATCHING, folder_uris};
use crate::documents::{Edit, Language};
use crate::uri;

#[derive(Deserialize)]
struct Named {
    uri: Uri,
    version: Option<i32>,
}

impl Server<'_> {
    pub(super) fn hear(&mut self, Notification { method, params }: Notification) {
        if let Err(fault) = self.try_hear(&method, params) {
            self.log_error(&format!("`{method}` was ignored, since its parameters are wrong: {fault}"));
        }
    }

    fn try_hear(&mut self, method: &str, mut params: Value) -> serde_json::Result<()> {
        let documents = &mut self.workspace.documents;
        let named = Named::deserialize(&params["textDocument"]);
        match method {
            "initialized" => {
                self.ask_for_changes();
                self.add_folders(self.client.folders());
            }
            "textDocument/didOpen" => {
                let (Named { uri, version }, text) = (named?, <&str>::deserialize(&params["textDocument"]["text"])?);
                let key =
                    documents.open(uri, version, Language::named(params["textDocument"]["languageId"].as_str()), text);
                self.workspace.take_presence(&key);
                self.publisher.due.insert(key);
            }
            "textDocument/didChange" => {
                let Named { uri, version } = named?;
                let edits: Vec<Edit> = from_value(params["contentChanges"].take())?;
                if let Some(key) = documents.edit(uri, version, edits) {
                    self.workspace.take_edit(&key);
                    self.publisher.due.insert(key);
                }
            }
            "textDocument/didClose" => {
                if let Some(key) = documents.close(&named?.uri) {
                    // It may have been saved a moment ago.
                    key.path().into_iter().for_each(|path| self.workspace.note(path));
                    self.workspace.take_presence(&key);
                    self.publisher.due.insert(key);
                }
            }
            "textDocument/didSave" => self.note(&named?.uri),
            "workspace/didChangeWatchedFiles" => {
                Vec::<Named>::deserialize(&params["changes"])?.iter().for_each(|change| self.note(&change.uri));
            }
            "workspace/didChangeWorkspaceFolders" => {
                folder_uris(&params["event"]["removed"]).iter().for_each(|uri| self.workspace.remove_folder(uri));
                self.add_folders(folder_uris(&params["event"]["added"]));
            }
            _ => {}
        }
        Ok(())
    }

    fn add_folders(&mut self, folders: Vec<Uri>) {
        if !folders.is_empty() {
            self.progress.begin(&self.client, self.output);
        }
        folders.into_iter().for_each(|uri| self.workspace.add_folder(uri));
    }

    fn note(&mut self, uri: &Uri) {
        uri::to_path(uri).into_iter().for_each(|path| self.workspace.note(&uri::real(&path)));
    }

    /// Each project is watched from here too, but the client also sees new projects, and may see a remote disk.
    fn ask_for_changes(&mut self) {
        if self.client.can(WATCHING) {
            let names = [&format!("*{SOURCE_EXTENSION}"), PACKAGE_FILE, WORKSPACE_FILE, LOCK_FILE];
            let watchers = names.map(|name| json!({ "globPattern": format!("**/{name}") }));
            let method = "workspace/didChangeWatchedFiles";
            let registration = json!({ "id": method, "method": method, "registerOptions": { "watchers": watchers } });
            self.output.request("client/registerCapability", json!({ "registrations": [registration] }));
        }
    }
}
