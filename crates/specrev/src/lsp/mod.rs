//! The language server. It turns messages into calls on [`specrev_project::editor`], and back.

mod actions;
mod diagnostics;
mod navigation;
mod position;
mod wire;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_project::config::ConfigChoice;

use self::position::Encoding;
use self::workspace::Workspace;
use crate::jsonrpc::{self, Fault, Incoming};

const NOT_INITIALIZED: i32 = -32002;
const REQUEST_FAILED: i32 = -32803;
const WATCH: &str = "workspace/didChangeWatchedFiles";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    New,
    Serving,
    ShutDown,
}

struct Server {
    phase: Phase,
    can_watch: bool,
    workspace: Workspace,
}

/// Serves until the editor leaves, and returns the exit code.
pub(crate) fn serve(config: ConfigChoice) -> u8 {
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = std::io::stdin().lock();
        while wire::read(&mut input).is_ok_and(|message| sender.send(message).is_ok()) {}
    });
    let mut server =
        Server { phase: Phase::New, can_watch: false, workspace: Workspace::new(config) };
    // Findings wait until no message does, so a burst of keystrokes costs one check.
    while let Ok(message) = messages.try_recv().or_else(|_| {
        server.publish();
        messages.recv()
    }) {
        match message {
            Ok(Some(message)) if message.method == "exit" => break,
            Ok(Some(message)) => server.handle(message),
            Ok(None) => {}
            Err(fault) => wire::send(&fault.response()),
        }
    }
    u8::from(server.phase != Phase::ShutDown)
}

impl Server {
    fn handle(&mut self, Incoming { id, method, params }: Incoming) {
        let Some(id) = id else {
            return log_failure(surviving(|| self.notification(&method, params)));
        };
        self.publish();
        wire::send(&match surviving(|| self.request(&method, params)) {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(fault) => fault.to(id).response(),
        });
    }

    fn publish(&mut self) {
        log_failure(surviving(|| {
            diagnostics::publish(&mut self.workspace);
            Ok(())
        }));
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, Fault> {
        let workspace = &mut self.workspace;
        match (self.phase, method) {
            (Phase::New, "initialize") => Ok(self.initialize(&params["capabilities"])),
            (Phase::New, _) => Err(Fault::new(NOT_INITIALIZED, "send `initialize` first")),
            (Phase::ShutDown, _) | (_, "initialize") => {
                Err(Fault::new(jsonrpc::INVALID_REQUEST, format!("it is too late for `{method}`")))
            }
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (_, "textDocument/definition") => navigation::definition(workspace, parse(params)?),
            (_, "textDocument/references") => navigation::references(workspace, parse(params)?),
            (_, "textDocument/hover") => navigation::hover(workspace, parse(params)?),
            (_, "textDocument/prepareRename") => {
                navigation::prepare_rename(workspace, parse(params)?)
            }
            (_, "textDocument/rename") => navigation::rename(workspace, parse(params)?),
            (_, "textDocument/codeAction") => Ok(actions::offer(workspace, parse(params)?)),
            _ => {
                Err(Fault::new(jsonrpc::METHOD_NOT_FOUND, format!("there is no method `{method}`")))
            }
        }
    }

    fn notification(&mut self, method: &str, params: Value) -> Result<(), Fault> {
        match method {
            _ if self.phase != Phase::Serving => {}
            "initialized" if self.can_watch => watch_files(),
            "textDocument/didOpen" => self.workspace.open(parse(params)?),
            "textDocument/didChange" => self.workspace.change(parse(params)?),
            "textDocument/didClose" => self.workspace.close(parse(params)?),
            "textDocument/didSave" | WATCH => self.workspace.refresh(),
            _ => {}
        }
        Ok(())
    }

    fn initialize(&mut self, client: &Value) -> Value {
        let offered = client["general"]["positionEncodings"].as_array().into_iter().flatten();
        let encoding = offered.flat_map(Encoding::deserialize).next().unwrap_or_default();
        self.can_watch =
            client["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        (self.phase, self.workspace.encoding) = (Phase::Serving, encoding);
        const INCREMENTAL: u8 = 2;
        json!({
            "serverInfo": {"name": "specrev", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": encoding,
                "textDocumentSync": {"openClose": true, "change": INCREMENTAL, "save": true},
                "definitionProvider": true,
                "referencesProvider": true,
                "hoverProvider": true,
                "renameProvider": {"prepareProvider": true},
                "codeActionProvider": {"codeActionKinds": [actions::QUICK_FIX, actions::FIX_ALL]},
            },
        })
    }
}

/// Coding agents change specs behind the editor's back.
fn watch_files() {
    let watchers = ["**/*.md", "**/specrev.*"].map(|pattern| json!({"globPattern": pattern}));
    let registration =
        json!({"id": "files", "method": WATCH, "registerOptions": {"watchers": watchers}});
    wire::send(&json!({
        "jsonrpc": "2.0",
        "id": "watch",
        "method": "client/registerCapability",
        "params": {"registrations": [registration]},
    }));
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Fault> {
    serde_json::from_value(params).map_err(|error| Fault::new(jsonrpc::INVALID_PARAMS, error))
}

fn surviving<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    let message = "this is a fault in specrev; please report it";
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Fault::new(jsonrpc::INTERNAL_ERROR, message)))
}

fn notify(method: &'static str, params: impl Serialize) {
    #[derive(Serialize)]
    struct Notification<P> {
        jsonrpc: &'static str,
        method: &'static str,
        params: P,
    }
    wire::send(&Notification { jsonrpc: "2.0", method, params });
}

/// A notification cannot be answered, so its failure goes to the editor's log.
fn log_failure(outcome: Result<(), Fault>) {
    const ERROR: u8 = 1;
    if let Err(fault) = outcome {
        notify("window/logMessage", json!({"type": ERROR, "message": fault.message}));
    }
}
