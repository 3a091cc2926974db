//! The language server. It turns messages into calls on [`specrev_project::editor`], and back.

mod actions;
mod diagnostics;
mod navigation;
mod position;
mod wire;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use lsp_types::json_rpc::{Id, RequestObject};
use lsp_types::{
    CodeActionOptions, DidChangeWatchedFilesRegistrationOptions, FileSystemWatcher, GlobPattern,
    InitializeResult, LogMessageNotification, LogMessageParams, MessageType, PositionEncodingKind,
    Registration, RegistrationParams, RegistrationRequest, RenameOptions, ServerCapabilities,
    ServerInfo, TextDocumentSyncKind, TextDocumentSyncOptions,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use specrev_project::config::ConfigChoice;

use self::position::Encoding;
use self::workspace::Workspace;
use crate::servers::jsonrpc::{self, Incoming, RpcError};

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
        while let Ok(message) = wire::read(&mut input) {
            if sender.send(message).is_err() {
                break;
            }
        }
    });
    let mut server =
        Server { phase: Phase::New, can_watch: false, workspace: Workspace::new(config) };
    while let Some(message) = server.next_message(&messages) {
        match message {
            Ok(Some(message)) if message.method == "exit" => break,
            Ok(Some(message)) => server.handle(message),
            Ok(None) => {}
            Err(error) => wire::send(&error.response()),
        }
    }
    u8::from(server.phase != Phase::ShutDown)
}

impl Server {
    /// Publishes findings only when no message is waiting, so a burst of keystrokes costs one check.
    fn next_message<T>(&mut self, messages: &mpsc::Receiver<T>) -> Option<T> {
        if let Ok(message) = messages.try_recv() {
            return Some(message);
        }
        self.publish();
        messages.recv().ok()
    }

    fn handle(&mut self, Incoming { id, method, params }: Incoming) {
        let Some(id) = id else {
            return log_failure(catch_panic(|| self.notification(&method, params)));
        };
        self.publish();
        wire::send(&match catch_panic(|| self.request(&method, params)) {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(error) => error.for_request(id).response(),
        });
    }

    fn publish(&mut self) {
        log_failure(catch_panic(|| {
            diagnostics::publish(&mut self.workspace);
            Ok(())
        }));
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        if self.phase == Phase::New && method == "initialize" {
            return Ok(json!(self.initialize(&params["capabilities"])));
        } else if self.phase == Phase::New {
            return Err(RpcError::new(NOT_INITIALIZED, "send `initialize` first"));
        } else if self.phase == Phase::ShutDown || method == "initialize" {
            let message = format!("it is too late for `{method}`");
            return Err(RpcError::new(jsonrpc::INVALID_REQUEST, message));
        }
        let workspace = &mut self.workspace;
        Ok(match method {
            "shutdown" => {
                self.phase = Phase::ShutDown;
                Value::Null
            }
            "textDocument/definition" => json!(navigation::definition(workspace, parse(params)?)?),
            "textDocument/references" => json!(navigation::references(workspace, parse(params)?)?),
            "textDocument/hover" => json!(navigation::hover(workspace, parse(params)?)?),
            "textDocument/prepareRename" => {
                json!(navigation::prepare_rename(workspace, parse(params)?)?)
            }
            "textDocument/rename" => json!(navigation::rename(workspace, parse(params)?)?),
            "textDocument/codeAction" => json!(actions::offer(workspace, parse(params)?)),
            _ => {
                let message = format!("there is no method `{method}`");
                return Err(RpcError::new(jsonrpc::METHOD_NOT_FOUND, message));
            }
        })
    }

    fn notification(&mut self, method: &str, params: Value) -> Result<(), RpcError> {
        if self.phase != Phase::Serving {
            return Ok(());
        }
        match method {
            "initialized" if self.can_watch => watch_files(),
            "textDocument/didOpen" => self.workspace.open(parse(params)?),
            "textDocument/didChange" => self.workspace.change(parse(params)?),
            "textDocument/didClose" => self.workspace.close(parse(params)?),
            "textDocument/didSave" | WATCH => self.workspace.refresh(),
            _ => {}
        }
        Ok(())
    }

    /// Reads only the two capabilities that matter here, so that an editor's mistake in any of the
    /// hundreds of others cannot stop the server.
    fn initialize(&mut self, client: &Value) -> InitializeResult {
        let offered = client["general"]["positionEncodings"].as_array().into_iter().flatten();
        let mut offered = offered.flat_map(PositionEncodingKind::deserialize);
        let known = offered.find(|kind| !matches!(kind, PositionEncodingKind::Custom(_)));
        let encoding = known.unwrap_or(PositionEncodingKind::UTF16);
        self.workspace.encoding = Encoding(encoding.clone());
        self.can_watch =
            client["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        self.phase = Phase::Serving;
        let version = Some(env!("CARGO_PKG_VERSION").to_owned());
        InitializeResult {
            capabilities: capabilities(encoding),
            server_info: Some(ServerInfo { name: "specrev".to_owned(), version }),
        }
    }
}

fn capabilities(encoding: PositionEncodingKind) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Incremental),
        save: Some(true.into()),
        ..Default::default()
    };
    let rename = RenameOptions { prepare_provider: Some(true), ..Default::default() };
    let code_action_kinds = Some(vec![actions::QUICK_FIX, actions::FIX_ALL]);
    let code_actions = CodeActionOptions { code_action_kinds, ..Default::default() };
    ServerCapabilities {
        position_encoding: Some(encoding),
        text_document_sync: Some(sync.into()),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        hover_provider: Some(true.into()),
        rename_provider: Some(rename.into()),
        code_action_provider: Some(code_actions.into()),
        ..Default::default()
    }
}

/// Asks the editor to report changes on disk, as coding agents edit specs outside it.
fn watch_files() {
    let watcher = |glob: &str| FileSystemWatcher::new(GlobPattern::Pattern(glob.into()), None);
    let watchers = vec![watcher("**/*.md"), watcher("**/*.feature"), watcher("**/specrev.*")];
    let options = json!(DidChangeWatchedFilesRegistrationOptions { watchers });
    let registrations = vec![Registration::new("files".into(), WATCH.into(), Some(options))];
    let (id, params) = (Id::String("watch".into()), RegistrationParams { registrations });
    wire::send(&RequestObject::from_request::<RegistrationRequest>(id, params));
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, RpcError> {
    serde_json::from_value(params).map_err(|error| RpcError::new(jsonrpc::INVALID_PARAMS, error))
}

fn catch_panic<T>(work: impl FnOnce() -> Result<T, RpcError>) -> Result<T, RpcError> {
    let message = "this is a fault in specrev; please report it";
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(RpcError::new(jsonrpc::INTERNAL_ERROR, message)))
}

/// A notification cannot be answered, so its failure goes to the editor's log.
fn log_failure(outcome: Result<(), RpcError>) {
    if let Err(error) = outcome {
        let params = LogMessageParams { kind: MessageType::Error, message: error.message };
        wire::notify::<LogMessageNotification>(params);
    }
}
