use serde_json::{Value, json};

use crate::peer::{Framing, Peer};
use crate::sandbox::Sandbox;
use crate::shed::{assert_says, each};

const SPEC: &str = "specs/001-loans/spec.md";
const TASKS: &str = "specs/001-loans/tasks.md";
const SPEC_TEXT: &str = "# Feature Specification: Loans

## Requirements

- **FR-001**: The desk MUST lend a tool.
- **FR-002**: The desk MUST take a tool back.
- **FR-003**: The desk MUST record what `FR-002` takes back.
";
const TASKS_TEXT: &str =
    "# Tasks\r\n\r\n- [ ] T001 𠮷田の返却 FR-002\r\n- [ ] T002 Test FR-001–003\r\n";

struct Client {
    sandbox: Sandbox,
    peer: Peer,
}

impl Client {
    fn start() -> Self {
        let files = [
            (SPEC, SPEC_TEXT),
            (TASKS, TASKS_TEXT),
            (".specify/memory/constitution.md", "# Rules\n"),
        ];
        let sandbox = Sandbox::repository(&files);
        // With no PATH, it could not run a command if it tried.
        let mut peer = Peer::start(sandbox.specrev(&["server"]).env("PATH", ""), Framing::Headers);
        assert_eq!(peer.request("textDocument/hover", json!({}))["error"]["code"], -32002);
        let hello = peer.request("initialize", json!({"capabilities": {}}));
        assert_eq!(hello["result"]["capabilities"]["positionEncoding"], "utf-16");
        Self { sandbox, peer }
    }

    fn uri(&self, file: &str) -> String {
        url::Url::from_file_path(self.sandbox.path(file)).unwrap().into()
    }

    fn tell(&mut self, event: &str, file: &str, text: &str) {
        let document =
            json!({"uri": self.uri(file), "languageId": "markdown", "version": 1, "text": text});
        let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        self.peer.notify(&format!("textDocument/{event}"), params);
    }

    fn ask(
        &mut self,
        method: &str,
        file: &str,
        (line, character): (u32, u32),
        name: &str,
    ) -> Value {
        let at = json!({"line": line, "character": character});
        let params = json!({
            "textDocument": {"uri": self.uri(file)}, "position": at, "range": {"start": at, "end": at},
            "newName": name, "context": {"includeDeclaration": true, "diagnostics": []},
        });
        self.peer.request(&format!("textDocument/{method}"), params)
    }

    /// The file's latest diagnostics of one rule. An empty name means those with no rule.
    fn found(&mut self, file: &str, rule: &str) -> Vec<Value> {
        self.ask("hover", file, (0, 0), "");
        let uri = self.uri(file);
        let latest = self.peer.notifications.iter().rfind(|sent| sent["params"]["uri"] == uri);
        let all = latest.unwrap()["params"]["diagnostics"].as_array().unwrap().iter();
        all.filter(|one| one["code"].as_str().unwrap_or_default() == rule).cloned().collect()
    }

    /// How often findings were sent since this was last asked.
    fn publishes(&mut self) -> usize {
        // Findings are sent before any request is answered.
        self.peer.request("no/such", json!({}));
        let sent = self.peer.notifications.drain(..);
        sent.filter(|sent| sent["method"] == "textDocument/publishDiagnostics").count()
    }

    fn edited(&self, file: &str, text: &str, edit: &Value) -> String {
        let lines: Vec<Vec<u16>> = text
            .split_inclusive('\n')
            .chain([""])
            .map(|line| line.encode_utf16().collect())
            .collect();
        let offset = |lines: &[Vec<u16>], at: &Value| {
            lines[..at["line"].as_u64().unwrap() as usize].concat().len()
                + at["character"].as_u64().unwrap() as usize
        };
        let mut units = lines.concat();
        for one in edit["changes"][self.uri(file)].as_array().unwrap().iter().rev() {
            let span = offset(&lines, &one["range"]["start"])..offset(&lines, &one["range"]["end"]);
            units.splice(span, one["newText"].as_str().unwrap().encode_utf16());
        }
        String::from_utf16(&units).unwrap()
    }
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

#[test]
fn unsaved_text_in_one_file_changes_the_findings_of_another() {
    let mut client = Client::start();
    client.tell("didOpen", SPEC, SPEC_TEXT);
    client.tell("didOpen", TASKS, TASKS_TEXT);
    assert_eq!(client.found(TASKS, "dangling-reference").len(), 0);

    let change = json!({"range": range(5, 9, 10), "text": "1"});
    let params = json!({"textDocument": {"uri": client.uri(SPEC), "version": 2}, "contentChanges": [change]});
    client.peer.notify("textDocument/didChange", params);
    assert_eq!(client.found(TASKS, "dangling-reference")[0]["range"], range(2, 18, 24));
    let duplicate = &client.found(SPEC, "duplicate-id")[0];
    assert_eq!(duplicate["relatedInformation"][0]["location"]["range"]["start"]["line"], 4);

    client.tell("didClose", SPEC, "");
    assert_eq!(
        (client.found(TASKS, "dangling-reference").len(), client.found(SPEC, "duplicate-id").len()),
        (0, 0)
    );
}

#[test]
fn opening_or_closing_a_file_publishes_for_that_file_alone() {
    let text = "# Desk\n\nFee: TBD\n";
    // Each a spec of its own, and then all in one.
    for folder in ["notes", "specs/001-loans"] {
        let mut client = Client::start();
        let files: Vec<_> = (0..20).map(|number| format!("{folder}/desk{number}.md")).collect();
        for file in &files {
            client.sandbox.write(file, text);
        }
        for (event, text) in
            [("didOpen", text), ("didClose", ""), ("didOpen", "Fine: TBD\n"), ("didClose", "")]
        {
            for file in &files {
                client.tell(event, file, text);
                assert_eq!(client.publishes(), 1, "{event} {file}");
            }
        }
    }
}

#[test]
fn opening_unsaved_text_updates_the_other_files_of_its_spec() {
    let mut client = Client::start();
    client.tell("didOpen", TASKS, TASKS_TEXT);
    assert_eq!(client.found(TASKS, "dangling-reference").len(), 0);
    client.tell("didOpen", SPEC, &SPEC_TEXT.replace("**FR-002", "**FR-004"));
    assert_eq!(client.found(TASKS, "dangling-reference")[0]["range"], range(2, 18, 24));
}

#[test]
fn other_specs_wait_for_a_save_or_a_change_on_disk() {
    for event in ["textDocument/didSave", "workspace/didChangeWatchedFiles"] {
        let mut client = Client::start();
        client.tell("didOpen", "desk.md", "# Desk\n\nSee [the fees](fees.md).\n");
        assert_eq!(client.found("desk.md", "missing-file").len(), 1);

        let fees = "# Fees\n\nSee [the fines](fines.md).\n";
        client.sandbox.write("fees.md", fees);
        client.sandbox.write("fines.md", "# Fines\n");
        client.tell("didOpen", "fees.md", fees);
        let missing = ["desk.md", "fees.md"].map(|file| client.found(file, "missing-file").len());
        assert_eq!(missing, [1, 0]);

        client.peer.notify(event, json!({}));
        assert_eq!(client.found("desk.md", "missing-file").len(), 0);
        client.publishes();
        client.peer.notify(event, json!({}));
        assert_eq!(client.publishes(), 0);
    }
}

#[test]
fn an_id_leads_to_its_definition_and_its_mentions() {
    let mut client = Client::start();
    client.tell("didOpen", TASKS, TASKS_TEXT);
    let definition = json!({"uri": client.uri(SPEC), "range": range(5, 4, 10)});
    assert_eq!(client.ask("definition", TASKS, (2, 18), "")["result"], definition);
    assert_eq!(client.ask("definition", TASKS, (2, 16), "")["result"], Value::Null);
    assert_says(&client.ask("hover", TASKS, (2, 24), "")["result"]["contents"], "take a tool back");
    let references = client.ask("references", TASKS, (2, 20), "")["result"].clone();
    let ranges: Vec<_> = references.as_array().unwrap().iter().map(|one| &one["range"]).collect();
    assert!(
        [range(5, 4, 10), range(2, 18, 24), range(3, 16, 26)]
            .iter()
            .all(|one| ranges.contains(&one)),
        "{references}"
    );
}

#[test]
fn a_rename_keeps_what_every_mention_means_or_is_refused() {
    let mut client = Client::start();
    client.tell("didOpen", TASKS, TASKS_TEXT);
    let edit = &client.ask("rename", TASKS, (2, 20), "FR-020")["result"];
    assert_eq!(client.edited(SPEC, SPEC_TEXT, edit), SPEC_TEXT.replace("FR-002", "FR-020"));
    let tasks = TASKS_TEXT.replace("FR-002", "FR-020").replace("–003", ", FR-020, FR-003");
    assert_eq!(client.edited(TASKS, TASKS_TEXT, edit), tasks);

    for (name, reason) in [
        ("FR-003", "was not renamed"),
        ("FR-3", "was not renamed"),
        ("returns", "not be read as an ID"),
        ("", "not be read as an ID"),
    ] {
        assert_says(&client.ask("rename", TASKS, (2, 20), name)["error"]["message"], reason);
    }
    client.tell("didChange", TASKS, &TASKS_TEXT.replace("–003", "–002"));
    assert_says(&client.ask("rename", TASKS, (2, 20), "FR-020")["error"]["message"], "tasks.md:4");
}

#[test]
fn each_action_settles_its_finding() {
    let mut client = Client::start();
    let file = "設計 draft.md";
    for (ending, rule, actions) in [
        ("Fees follow FR-9.", "dangling-reference", 2),
        ("## Fees, as in FR-9\n", "dangling-reference", 2),
        ("| Fees | FR-9 |\n|---|---|\n", "dangling-reference", 2),
        ("<!-- specrev: ignore placeholder -->\nFees are fixed.\n", "unused-suppression", 2),
    ] {
        let text = format!("# Desk\n\n- FR-1: The desk shall lend a tool.\n\n{ending}");
        client.tell("didOpen", file, &text);
        let offered = client.ask("codeAction", file, (4, 0), "")["result"].clone();
        assert_eq!(each(&offered, "title").len(), actions, "{ending}: {offered}");
        for action in offered.as_array().unwrap() {
            let after = client.edited(file, &text, &action["edit"]);
            client.tell("didChange", file, &after);
            assert_eq!(client.found(file, rule).len(), 0, "{after}");
        }
    }
}

#[test]
fn the_config_and_the_baseline_hold_as_on_the_command_line() {
    let mut client = Client::start();
    let text = "# Desk\n\n- FR-1: Follow FR-9.\n";
    for file in ["README.md", "desk.md"] {
        client.sandbox.write(file, text);
        client.tell("didOpen", file, text);
    }
    assert_eq!(
        ["README.md", "desk.md"].map(|file| client.found(file, "dangling-reference").len()),
        [0, 1]
    );

    client.sandbox.run(&["check", "--write-baseline"]);
    client.tell("didSave", "desk.md", "");
    assert_eq!(client.found("desk.md", "dangling-reference").len(), 0);

    client.sandbox.write("specrev.toml", "[check]\nselekt = []\n");
    client.tell("didSave", "desk.md", "");
    assert_says(&client.found("desk.md", "")[0]["message"], "selekt");
}

#[test]
fn a_malformed_message_gets_an_error_and_the_server_lives_on() {
    let mut client = Client::start();
    client.peer.send_malformed_messages();
    for header in ["Content-Length: many\r\n\r\n{}", "Content-Length: 99999999999999\r\n\r\n"] {
        client.peer.send_raw(header.as_bytes());
        assert!(client.peer.response()["error"].is_object());
    }
    client.peer.notify("textDocument/didOpen", json!(7));
    assert_eq!(client.peer.request("textDocument/hover", json!(7))["error"]["code"], -32602);
    assert_eq!(client.peer.request("no/such", json!({}))["error"]["code"], -32601);
    client.tell("didOpen", "deep.md", &"> ".repeat(500));
    assert_says(&client.found("deep.md", "")[0]["message"], "100");

    client.peer.request("shutdown", Value::Null);
    client.peer.notify("exit", Value::Null);
    assert_eq!(client.peer.hang_up(), Some(0));
}
