//! Replies come as streams, and one that is cut, paused or padded with remarks is never the answer.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::Protocol::{self, Anthropic, Chat, Gemini, OpenRouter, Responses};
use super::server::Then;
use super::{Response, Scene, clean};
use crate::shed::assert_says;

#[test]
fn a_stream_that_ends_before_its_stop_reason_is_repeated_once() {
    Protocol::each(|protocol| {
        let broken = protocol.answer(&clean()).broken_off(Then::Close);
        let scene = Scene::new(protocol, [broken.clone(), protocol.answer(&clean())]);
        scene.review(&[]).ended("clean", 0);
        assert_eq!(scene.server.calls().len(), 2);
        Scene::new(protocol, [broken]).fails(&[], "dispatch-error", "the reply broke off", 2);
    });
}

#[test]
fn a_stream_without_an_end_is_abandoned_at_the_size_limit() {
    Protocol::each(|protocol| {
        let endless = protocol.answer(&"x".repeat(20_000)).broken_off(Then::Repeat);
        Scene::new(protocol, [endless]).fails(&[], "malformed", "4 MB", 2);
    });
}

#[test]
fn a_long_call_shows_what_has_come_so_far() {
    Protocol::each(|protocol| {
        let scene =
            Scene::new(protocol, [protocol.answer(&"x".repeat(4000)).broken_off(Then::Hang)]);
        let mut review = scene.command(&["review", "spec.md", "--call-timeout", "60s"]);
        let mut child = review.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let shows_progress = lines.any(|line| line.contains("2.0 kB received"));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(shows_progress, "{protocol:?}");
    });
}

#[test]
fn the_rest_of_a_batch_starts_once_the_first_reply_has_begun() {
    let scene = Scene::new(Anthropic, [Anthropic.answer(&clean()).broken_off(Then::Hang)]);
    scene.interrupt_after(6, &["review", "spec.md", "--thorough", "--parallel-calls", "6"]);

    let created = json!({"type": "response.created", "response": {"id": "r"}});
    let scene = Scene::new(Responses, [Response::Events(vec![created], Then::Hang)]);
    scene.interrupt_after(1, &["review", "spec.md", "--thorough", "--parallel-calls", "6"]);
    assert_eq!(scene.server.calls().len(), 1, "the prompt has not been read yet");
}

#[test]
fn a_server_that_cannot_stream_is_read_whole() {
    for protocol in [Chat, Responses, OpenRouter] {
        let refused =
            protocol.error(400, "Your organization must be verified to stream this model");
        let scene = Scene::new(protocol, [refused, protocol.answer(&clean())]);
        scene.review(&[]).ended("clean", 0);
        let calls = scene.server.calls();
        assert_eq!([&calls[0].body["stream"], &calls[1].body["stream"]], [true, false]);
    }
    Protocol::each(|protocol| {
        Scene::new(protocol, [protocol.answer(&clean()).unstreamed()])
            .review(&[])
            .ended("clean", 0);
    });
}

#[test]
fn openais_commentary_is_not_part_of_the_answer() {
    let message = |phase: Value, text: &str| json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]});
    for phase in [json!("final_answer"), Value::Null] {
        let output = [message(json!("commentary"), "I will read it."), message(phase, &clean())];
        let body = json!({"id": "r", "model": "m", "status": "completed", "output": output});
        let scene = Scene::new(Responses, [Response::json(200, body)]);
        assert_eq!(scene.review(&[]).ended("clean", 0)["usage"]["calls"], 1);
    }
}

#[test]
fn anthropics_paused_turn_is_sent_back_as_it_came() {
    let content = json!([
        {"type": "thinking", "thinking": "Search first.", "signature": "sig"},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "lockers"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": []},
    ]);
    let usage = json!({"input_tokens": 50, "output_tokens": 5});
    let paused = Response::json(
        200,
        json!({"content": content, "stop_reason": "pause_turn", "usage": usage}),
    );
    let scene = Scene::new(Anthropic, [paused.clone(), Anthropic.answer(&clean())]);
    let usage = &scene.review(&[]).ended("clean", 0)["usage"];
    assert_eq!([&usage["calls"], &usage["tokens_in"], &usage["tokens_out"]], [1, 950, 45]);
    let messages = &scene.server.calls()[1].body["messages"];
    assert_says(&messages[0], "six digits");
    assert_eq!(messages[1], json!({"role": "assistant", "content": content}));

    Scene::new(Anthropic, [paused]).fails(&[], "dispatch-error", "paused again and again", 2);
}

#[test]
fn an_answer_that_failed_anthropics_schema_is_discarded_and_asked_for_again() {
    let failed = Anthropic.stopped("schema_enforcement_failed", &clean());
    let scene = Scene::new(Anthropic, [failed.clone(), Anthropic.answer(&clean())]);
    assert_eq!(scene.review(&[]).ended("clean", 0)["usage"]["calls"], 2);
    Scene::new(Anthropic, [failed]).fails(&[], "malformed", "answered badly twice", 2);
}

#[test]
fn anthropics_refusal_keeps_its_details() {
    let details = json!({"type": "refusal", "category": "cyber", "explanation": "It is malware."});
    let body = json!({"content": [], "stop_reason": "refusal", "stop_details": details});
    let scene = Scene::new(Anthropic, [Response::json(200, body)]);
    scene.fails(&[], "dispatch-error", "declined to answer: cyber: It is malware", 1);
}

#[test]
fn geminis_continuation_tokens_are_followed() {
    let answer = clean();
    let (start, rest) = answer.split_at(9);
    let candidate = json!({
        "content": {"parts": [{"text": start}]},
        "finishReason": "CONTINUATION", "continuationToken": "dG9rZW4=",
    });
    let paused = Response::json(200, json!({"candidates": [candidate]}));
    let interaction = |status: &str, text: &str, token: Value| {
        let steps = json!([{"type": "model_output", "content": [{"type": "text", "text": text}]}]);
        let body =
            json!({"id": "i", "status": status, "steps": steps, "continuation_token": token});
        Response::json(200, body)
    };
    let interactions = [
        interaction("requires_continuation", start, json!("dG9rZW4=")),
        interaction("completed", rest, Value::Null),
    ];
    for (model, responses, field) in [
        ("gemini:gemini-4-pro", [paused, Gemini.answer(rest)], "continuationToken"),
        ("gemini:gemini-4-argon", interactions, "continuation_token"),
    ] {
        let scene = Scene::new(Gemini, responses);
        assert_eq!(scene.review(&["--model", model]).ended("clean", 0)["usage"]["calls"], 1);
        let mut calls = scene.server.calls();
        let token = calls[1].body.as_object_mut().unwrap().remove(field);
        assert_eq!((token, &calls[1].body), (Some(json!("dG9rZW4=")), &calls[0].body));
    }
}

#[test]
fn an_error_inside_a_stream_is_known_by_its_code() {
    let stream = |event| Response::Events(vec![event], Then::Close);
    let overloaded =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}});
    let scene = Scene::new(Anthropic, [stream(overloaded), Anthropic.answer(&clean())]);
    scene.review(&[]).ended("clean", 0);

    let error = json!({"code": "invalid_prompt", "message": "Flagged by the usage policy."});
    let response = json!({"id": "r", "model": "m", "status": "failed", "error": error});
    for event in [
        json!({"type": "response.failed", "response": response}),
        json!({"type": "error", "code": error["code"], "message": error["message"]}),
    ] {
        let words = "declined to answer: Flagged by the usage policy (invalid_prompt)";
        Scene::new(Responses, [stream(event)]).fails(&[], "dispatch-error", words, 1);
    }
}
