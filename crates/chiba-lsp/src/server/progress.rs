//! Shows that projects are being loaded, to a client that can show it.

use serde_json::json;

use crate::client::Client;
use crate::transport::Output;

#[derive(Default)]
pub struct Progress {
    begun: u64,
    /// Of the progress that is showing.
    token: Option<String>,
}

impl Progress {
    pub fn begin(&mut self, client: &Client, output: &mut Output) {
        if self.token.is_none() && client.can("window/workDoneProgress") {
            self.begun += 1;
            let token = format!("chiba/loading/{}", self.begun);
            output.request("window/workDoneProgress/create", json!({ "token": token }));
            output.notify("$/progress", json!({ "token": token, "value": { "kind": "begin", "title": "Loading" } }));
            self.token = Some(token);
        }
    }

    pub fn end(&mut self, output: &mut Output) {
        if let Some(token) = self.token.take() {
            output.notify("$/progress", json!({ "token": token, "value": { "kind": "end" } }));
        }
    }
}
