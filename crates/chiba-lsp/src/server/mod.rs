//! The server's life, from `initialize` to `exit`.

pub mod inbox;
mod notifications;
mod progress;
mod running;

use std::io::{self, Read, Write};

use lsp_server::{ErrorCode, Request, ResponseError};
use serde_json::{Value, json};

use self::inbox::{Event, Inbox};
use self::running::Server;
use crate::client::Client;
use crate::host::Host;
use crate::lines::Encoding;
use crate::requests;
use crate::transport::{Incoming, Output, error};

/// Whether `shutdown` came before the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Orderly,
    Abrupt,
}

/// Serves one client until it says `exit` or its input ends.
pub fn serve(host: &dyn Host, input: Box<dyn Read + Send>, output: Box<dyn Write>) -> io::Result<Ending> {
    let inbox = Inbox::listening_to(input)?;
    let mut output = Output::new(output);
    let refusal = error(ErrorCode::ServerNotInitialized, "`initialize` must come first");
    let Some(request) = refuse_until(Some("initialize"), &refusal, &inbox, &mut output) else {
        return Ok(Ending::Abrupt);
    };
    let client = Client(request.params);
    output.respond(request.id, Ok(introduction(&client)));

    let mut server = Server::new(host, client, &mut output, &inbox);
    let shutdown = server.run();
    server.finish();
    Ok(shutdown.map_or(Ending::Abrupt, |id| {
        output.respond(id, Ok(Value::Null));
        refuse_until(None, &error(ErrorCode::InvalidRequest, "the server has been shut down"), &inbox, &mut output);
        Ending::Orderly
    }))
}

/// Gives the first request for `method`, or nothing if the client leaves first.
fn refuse_until(method: Option<&str>, refusal: &ResponseError, inbox: &Inbox, output: &mut Output) -> Option<Request> {
    loop {
        match inbox.wait(None) {
            Event::Message(Incoming::Request(request)) if Some(&*request.method) == method => return Some(request),
            Event::Message(Incoming::Request(request)) => output.respond(request.id, Err(refusal.clone())),
            Event::Message(Incoming::Malformed(id, error)) => output.refuse(&id, &error),
            Event::Message(Incoming::Notification(it)) if it.method == "exit" => return None,
            Event::EndOfInput => return None,
            Event::Message(_) | Event::Wake | Event::Answer(..) => {}
        }
    }
}

fn introduction(client: &Client) -> Value {
    const INCREMENTAL: u8 = 2;
    let mut capabilities = requests::capabilities(client);
    capabilities["positionEncoding"] = match client.encoding() {
        Encoding::Utf8 => "utf-8".into(),
        Encoding::Utf16 => "utf-16".into(),
    };
    capabilities["textDocumentSync"] = json!({ "openClose": true, "change": INCREMENTAL, "save": true });
    capabilities["workspace"] = json!({ "workspaceFolders": { "supported": true, "changeNotifications": true } });
    json!({ "capabilities": capabilities, "serverInfo": { "name": "chiba", "version": env!("CARGO_PKG_VERSION") } })
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;
    use std::path::{Path, PathBuf};

    use chiba_pipeline::Config;

    use super::*;
    use crate::host::{Bell, Loader, Trust};

    struct Faulty;

    impl Host for Faulty {
        fn open(&self, _manifest: &Path, _trust: Trust, _bell: Bell) -> Box<dyn Loader> {
            unreachable!("no folder is open")
        }

        fn lone_config(&self, _file_name: &str) -> Config {
            panic!("on purpose")
        }

        fn ends_process(&self) -> bool {
            false
        }

        fn jobs(&self) -> NonZeroUsize {
            NonZeroUsize::MIN
        }

        fn cache_folder(&self) -> PathBuf {
            "/nowhere".into()
        }
    }

    #[test]
    fn a_panic_is_reported_and_the_server_goes_on() {
        let document = json!({ "textDocument": { "uri": "untitled:a", "text": "" } });
        let messages = [
            json!({ "id": 1, "method": "initialize" }),
            json!({ "method": "textDocument/didOpen", "params": document }),
            json!({ "id": 2, "method": "textDocument/codeLens", "params": document }),
            json!({ "id": 3, "method": "shutdown" }),
        ];
        let input = messages.map(|it| format!("Content-Length: {}\r\n\r\n{it}", it.to_string().len())).concat();
        let (reader, writer) = io::pipe().unwrap();
        assert_eq!(serve(&Faulty, Box::new(io::Cursor::new(input)), Box::new(writer)).unwrap(), Ending::Orderly);
        let output = io::read_to_string(reader).unwrap();
        assert!(output.contains("note: on purpose") && output.contains(r#""id":2,"result":[]"#), "{output}");
    }
}
