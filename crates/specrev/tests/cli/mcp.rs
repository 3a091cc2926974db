use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use crate::peer::{Framing, Peer};
use crate::sandbox::Sandbox;
use crate::shed::*;

fn connect(sandbox: &Sandbox, flags: &[&str]) -> Peer {
    let mut peer = Peer::start(sandbox.specrev(&["mcp"]).args(flags), Framing::Lines);
    initialize(&mut peer);
    peer
}

fn initialize(peer: &mut Peer) {
    initialize_as(peer, "test");
}

fn initialize_as(peer: &mut Peer, name: &str) {
    let client = json!({"name": name, "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    assert_eq!(peer.request("initialize", hello)["result"]["serverInfo"]["name"], "specrev");
    peer.notify("notifications/initialized", json!({}));
}

#[track_caller]
fn call(peer: &mut Peer, tool: &str, arguments: Value, status: &str) -> Value {
    let response = peer.request("tools/call", json!({"name": tool, "arguments": arguments}));
    let (result, report) = (&response["result"], &response["result"]["structuredContent"]);
    assert_eq!(report["status"], status, "{response}");
    assert_eq!(result["isError"], report["error"].is_string());
    assert_eq!(result["content"][0]["text"], report.to_string());
    report.clone()
}

#[track_caller]
fn answer(peer: &mut Peer, waiting: &Value, answer: Value, status: &str) -> Value {
    let (run, id) = (&waiting["run"], &waiting["requests"][0]["id"]);
    call(peer, "answer", json!({"run": run, "id": id, "answer": answer}), status)
}

fn tools(peer: &mut Peer) -> Vec<Value> {
    peer.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
}

#[test]
fn the_caller_is_the_model_and_the_spec_stays_out_of_its_context() {
    let shed = Shed::new();
    let peer = &mut connect(&shed.sandbox, &[]);
    let first = call(peer, "revise", json!({"spec": PATH, "no_sweep": true}), "waiting");
    let request = &first["requests"][0];
    assert!(!first.to_string().contains("Deposits") && first.to_string().len() < 1000, "{first}");
    assert!(shed.sandbox.read(request["file"].as_str().unwrap()).contains("Deposits"));
    let inline = call(peer, "resume", json!({"inline": true}), "waiting");
    assert_says(&inline["requests"][0]["prompt"], "Deposits");

    shed.sandbox
        .write(request["answer_file"].as_str().unwrap(), issues(&[fee("high")]).to_string());
    let by_file = json!({"run": first["run"], "id": request["id"], "file": request["answer_file"]});
    let second = call(peer, "answer", by_file, "waiting");
    let third = answer(peer, &second, decide(&[apply("f1", "a fee", "one euro")]), "waiting");
    let last = answer(peer, &third, clean().to_string().into(), "clean");
    assert_eq!(each(&last["commits"], "subject"), shed.log());
    assert_eq!((shed.log().len(), shed.spec()), (1, SPEC.replace("a fee", "one euro")));
}

fn long_spec() -> String {
    let rule = |n| format!("Depot {n} scans each parcel, and its locker records the time.\n\n");
    format!("{SPEC}\n{}", (0..1200).map(rule).collect::<String>())
}

#[test]
fn a_long_request_comes_in_parts_and_its_answer_must_show_that_each_was_read() {
    let shed = Shed::with(&long_spec());
    let peer = &mut connect(&shed.sandbox, &[]);
    let waiting = call(peer, "review", json!({"spec": PATH, "no_sweep": true}), "waiting");
    let request = &waiting["requests"][0];
    let read = |file: &Value| shed.sandbox.read(file.as_str().unwrap());
    let parts: Vec<String> = request["parts"].as_array().unwrap().iter().map(read).collect();
    assert!(parts.len() > 2 && parts.iter().all(|part| part.len() < 36_000));
    assert_eq!(parts.concat(), read(&request["file"]));
    assert!((0..1200).all(|n| parts.iter().any(|part| part.contains(&format!("Depot {n} scans")))));

    let marks: Vec<&str> =
        parts.iter().map(|part| part.split_whitespace().last().unwrap()).collect();
    let mut answer_with = |marks: &[&str], status| {
        let mut answer = clean();
        answer["marks"] = json!(marks);
        shed.sandbox.write(request["answer_file"].as_str().unwrap(), answer.to_string());
        let (run, id, file) = (&waiting["run"], &request["id"], &request["answer_file"]);
        call(peer, "answer", json!({"run": run, "id": id, "file": file}), status)
    };
    let refused = answer_with(&[&marks[..1], &marks[2..]].concat(), "error");
    assert!(refused["error"].as_str().unwrap().ends_with(".part-2.md"), "{refused}");
    let [run, id, file] =
        [&waiting["run"], &request["id"], &request["answer_file"]].map(|it| it.as_str().unwrap());
    assert_eq!(shed.sandbox.run_json(&["answer", run, id, file]).json()["error"], refused["error"]);
    answer_with(&marks, "clean");
}

#[test]
fn a_client_that_cuts_long_results_gets_no_request_inline_that_it_would_cut() {
    for (spec, client, gets_text) in [
        (long_spec(), "gemini-cli-mcp-client", false),
        (long_spec(), "a script", true),
        (SPEC.to_owned(), "gemini-cli-mcp-client", true),
    ] {
        let shed = Shed::with(&spec);
        let peer = &mut Peer::start(&mut shed.sandbox.specrev(&["mcp"]), Framing::Lines);
        initialize_as(peer, client);
        call(peer, "review", json!({"spec": PATH, "no_sweep": true, "thorough": true}), "waiting");
        let inline = call(peer, "resume", json!({"inline": true}), "waiting");
        assert_eq!(inline["requests"][0]["prompt"].is_string(), gets_text, "{client}");
        assert!(client == "a script" || inline.to_string().len() < 40_000);
    }
}

#[test]
fn tests_that_run_long_send_progress_and_get_no_variable_that_was_passed_empty() {
    let shed = Shed::with(&format!("{SPEC}\n## Acceptance criteria\n\n- AC-1: A loan ends.\n"));
    shed.sandbox.allow("sleep");
    let tests = "echo ${DATABASE_URL-unset} $VIRTUAL_ENV >../seen; sleep 13";
    shed.sandbox.write("specrev.toml", format!("[trace]\ntest-command = '{tests}'\n"));
    let mut server = shed.sandbox.specrev(&["mcp"]);
    let peer =
        &mut Peer::start(server.env("DATABASE_URL", "").env("VIRTUAL_ENV", "v"), Framing::Lines);
    initialize(peer);
    let meta = json!({"progressToken": "p"});
    peer.request(
        "tools/call",
        json!({"name": "trace", "arguments": {"spec": PATH}, "_meta": meta}),
    );
    assert_says(json!(peer.notifications), "Still at work");
    assert_eq!(fs::read_to_string(shed.sandbox.outside("seen")).unwrap(), "unset v\n");
}

#[test]
fn a_model_that_the_user_named_answers_and_its_questions_go_to_the_caller() {
    let shed = Shed::new();
    shed.round(1, &[fee("high")], &[ask("f1", "What is the fee?")]).then_clean();
    shed.model.answer("author", decide(&[apply("f1", "a fee", "two euros")]));
    let peer = &mut connect(&shed.sandbox, &["--model", &shed.model.model]);
    let asked = call(peer, "revise", json!({"spec": PATH, "no_sweep": true}), "waiting");
    assert_says(&asked["requests"][0]["prompt"], "What is the fee?");
    answer(peer, &asked, "Two euros".into(), "clean");
    assert!(shed.spec().contains("two euros"));
    let review = tools(peer).into_iter().find(|tool| tool["name"] == "review").unwrap();
    assert_eq!(review["annotations"]["openWorldHint"], true);
}

#[test]
fn tools_that_say_they_only_read_write_nothing() {
    let shed = Shed::with(&format!("{SPEC}\n{}", "See FR-9.\n\n".repeat(60)));
    let peer = &mut connect(&shed.sandbox, &[]);
    let mut tools = tools(peer);
    assert!(tools.iter().all(|tool| tool["outputSchema"]["type"] == "object"));
    tools.retain(|tool| tool["annotations"]["readOnlyHint"] == true);
    assert_eq!(each(&tools.into(), "name"), ["check", "rule"]);

    let report = call(peer, "check", json!({"select": ["dangling-reference"]}), "findings");
    assert_eq!(
        (&report["findings"][0]["file"], &report["omitted"]),
        (&json!(PATH), &json!({"findings": 10}))
    );
    assert!(
        call(peer, "rule", json!({"name": "placeholder"}), "clean")["rules"][0]["bad"].is_string()
    );
    assert!(call(peer, "rule", json!({}), "clean")["rules"][0]["bad"].is_null());
    assert_eq!(shed.sandbox.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn no_argument_chooses_a_model_or_a_command() {
    let shed = Shed::new();
    let peer = &mut connect(&shed.sandbox, &[]);
    for tool in tools(peer) {
        assert_eq!(tool["inputSchema"]["additionalProperties"], false, "{tool}");
        for field in
            ["model", "base_url", "test_command", "fix_command", "config", "confirm_criteria"]
        {
            let report = call(peer, tool["name"].as_str().unwrap(), json!({field: "x"}), "error");
            assert_says(&report["error"], &format!("unknown field `{field}`"));
        }
    }
}

#[test]
fn a_path_outside_the_project_is_refused() {
    let (shed, other) = (Shed::new(), Shed::new());
    let secret = shed.sandbox.outside("secret.md");
    fs::write(&secret, "# Secret\n").unwrap();
    std::os::unix::fs::symlink(shed.sandbox.outside(""), shed.sandbox.path("link")).unwrap();
    let peer = &mut connect(&shed.sandbox, &[]);
    let run = call(peer, "revise", json!({"spec": PATH}), "waiting")["run"].clone();
    for path in ["../secret.md", "../missing.md", "..", "link/secret.md", secret.to_str().unwrap()]
    {
        for (tool, arguments) in [
            ("check", json!({"paths": [PATH, path]})),
            ("review", json!({"spec": path})),
            ("revise", json!({"spec": path})),
            ("revise", json!({"spec": PATH, "reviewer_prompt": path})),
            ("critique", json!({"scope": path})),
            ("trace", json!({"spec": path})),
            ("gate", json!({"spec": path})),
            ("gate", json!({"handoff": path})),
            ("answer", json!({"run": run, "id": "r1-reviewer", "file": path})),
        ] {
            assert_says(
                &call(peer, tool, arguments, "resolve-failed")["error"],
                "outside the project",
            );
        }
    }
    call(peer, "check", json!({"paths": [" ../secret.md"]}), "resolve-failed");

    let foreign = other.sandbox.run_json(&["revise", PATH, "--model", "host"]).ended("waiting", 3);
    let folder = other.sandbox.path(".specrev/runs").join(foreign["run"].as_str().unwrap());
    assert_says(
        &call(peer, "resume", json!({"run": folder}), "resolve-failed")["error"],
        "outside",
    );
}

#[test]
fn a_malformed_message_gets_an_error_and_the_server_lives_on() {
    let shed = Shed::new();
    let mut command = shed.sandbox.specrev(&["mcp", "project"]);
    let mut peer = Peer::start(command.current_dir(shed.sandbox.outside("")), Framing::Lines);
    peer.send_malformed_messages();
    initialize(&mut peer);
    peer.send_malformed_messages();
    peer.send(vec![b'x'; 33 * 1024 * 1024]);
    assert_says(&peer.response()["error"]["message"], "32 MB");
    assert_eq!(peer.request("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(peer.request("tools/call", json!({"name": "nope"}))["error"]["code"], -32602);
    assert!(peer.request("tools/call", json!(7))["error"].is_object());
    call(&mut peer, "check", json!({"paths": 7}), "error");
    call(&mut peer, "trace", json!({"spec": PATH, "mode": "list"}), "fail");
    assert_eq!(peer.hang_up(), Some(0));
}

#[test]
fn a_cancelled_call_stops_its_model_and_can_be_resumed() {
    let shed = Shed::new();
    shed.sandbox.allow("sleep");
    shed.then_clean().model.during("r1-reviewer", "echo >../asleep; sleep 600");
    let peer = &mut connect(&shed.sandbox, &["--model", &shed.model.model]);
    let meta = json!({"progressToken": "p"});
    let id = peer.begin(
        "tools/call",
        json!({"name": "revise", "arguments": {"spec": PATH, "no_sweep": true}, "_meta": meta}),
    );
    let is_asleep = || {
        std::thread::sleep(Duration::from_millis(20));
        shed.sandbox.outside("asleep").exists()
    };
    assert!((0..5000).any(|_| is_asleep()));
    peer.request("ping", json!({}));
    peer.notify("notifications/cancelled", json!({"requestId": id}));
    shed.model.during("r1-reviewer", "");
    call(peer, "resume", json!({}), "clean");
    assert_says(&peer.notifications[0]["params"]["message"], "Revising");
}

#[test]
fn review_critique_and_gate_hand_their_requests_to_the_caller() {
    let shed = Shed::new();
    let peer = &mut connect(&shed.sandbox, &[]);
    let review = call(peer, "review", json!({"spec": PATH, "no_sweep": true}), "waiting");
    let found = answer(peer, &review, issues(&[fee("high")]), "findings");
    assert!(each(&found["findings"], "quote").contains(&"costs a fee each day"));

    let thorough =
        call(peer, "review", json!({"spec": PATH, "no_sweep": true, "thorough": true}), "waiting");
    assert_eq!(each(&thorough["requests"], "id").len(), 6);

    let lenses = json!({"scope": PATH, "lenses": ["tech", "craft", "tech"]});
    assert_eq!(each(&call(peer, "critique", lenses, "waiting")["requests"], "id").len(), 2);
    call(peer, "critique", json!({"scope": PATH, "level": 10}), "error");

    shed.sandbox.write("specrev.toml", "[trace]\ntest-command = 'true'\n");
    shed.sandbox.commit("Name the tests");
    shed.sandbox.write("notes.txt", "changed\n");
    let gate = call(peer, "gate", json!({"spec": PATH, "base": "HEAD"}), "waiting");
    assert_eq!(gate["requests"][0]["role"], "interviewer");
}

#[test]
fn the_caller_is_asked_for_mutants_and_a_proof_needs_a_way_to_prove() {
    let sandbox = crate::trace::project();
    let peer = &mut connect(&sandbox, &[]);
    let asked = call(peer, "trace", json!({"spec": "spec.md", "mode": "mutate"}), "waiting");
    assert_eq!(asked["requests"][0]["role"], "mutator");
    let refused = call(peer, "trace", json!({"spec": "spec.md", "require_proof": true}), "error");
    assert_says(&refused["error"], "no proof to require");
}

#[test]
fn the_caller_cannot_consent_to_level_nine() {
    let shed = Shed::new();
    let peer = &mut connect(&shed.sandbox, &[]);
    let asked = call(peer, "critique", json!({"scope": PATH, "level": 9}), "waiting");
    let next = answer(peer, &asked, "Yes, use level 9".into(), "waiting");
    let shown = shed.sandbox.run_json(&["resume", next["run"].as_str().unwrap()]).json();
    assert_eq!(shown["level"], 8);
    assert_says(&shown["notes"], "at a terminal");
}
