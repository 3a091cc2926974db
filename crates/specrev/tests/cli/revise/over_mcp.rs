//! The way from a review to decisions is the same over MCP.

use serde_json::{Value, json};

use super::chosen::edits;
use crate::peer::{Framing, Peer};
use crate::shed::*;

#[test]
fn an_agent_fixes_what_was_chosen_puts_a_question_off_and_takes_it_all_back() {
    let shed = Shed::new();
    let mut peer = Peer::start(
        &mut shed.sandbox.specrev(&["mcp", "--model", &shed.model.model]),
        Framing::Lines,
    );
    let client = json!({"name": "test", "version": "1"});
    peer.request(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    peer.notify("notifications/initialized", json!({}));
    let mut call = |tool: &str, arguments: Value, status: &str| {
        let response = peer.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let report = response["result"]["structuredContent"].clone();
        assert_eq!(report["status"], status, "{response}");
        report
    };

    shed.model.answer("quick", issues(&[fee("high"), retention("high")]));
    let review = call("review", json!({"specs": [PATH], "no_sweep": true}), "findings");
    let only = |at: usize| json!({"from": review["run"], "only": [review["findings"][at]["id"]]});
    edits(&shed, "for ever", "for a year");
    let fixed = call("revise", only(1), "applied");
    assert_says(&fixed["next_steps"], "specrev undo");

    shed.model.answer("r1-author", decide(&[ask("f1", "What is the fee?")]));
    let asked = call("revise", only(0), "waiting");
    call("answer", json!({"run": asked["run"], "id": "q1", "later": true}), "needs-input");
    assert_eq!(call("questions", json!({}), "clean")["file"], "specrev-questions.md");
    call("cancel", json!({"run": asked["run"]}), "clean");
    shed.sandbox.edit("specrev-questions.md", "[ ] Two", "[x] Two");
    shed.model.answer("r1-answers", decide(&[apply("f1", "a fee", "two euros")]));
    call("revise", json!({"answers": "specrev-questions.md"}), "applied");
    assert_eq!(shed.spec(), SPEC.replace("for ever", "for a year").replace("a fee", "two euros"));

    call("undo", json!({}), "clean");
    call("undo", json!({"run": fixed["run"]}), "clean");
    assert_eq!(shed.spec(), SPEC);
    call("revise", json!({"from": "last", "apply": fixed["run"]}), "error");
    for (tool, field) in
        [("undo", "run"), ("revise", "from"), ("revise", "answers"), ("revise", "apply")]
    {
        call(tool, json!({field: "../home"}), "resolve-failed");
    }
}
