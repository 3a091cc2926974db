//! Each back end passes the reasoning effort on and leaves room for the answer, or says why not.

use serde_json::{Value, json};

use super::Protocol::{self, Anthropic, Chat, Gemini, Ollama, OpenRouter, Responses};
use super::{Scene, clean, project};
use crate::sandbox::Outcome;
use crate::script::Script;

/// The body of a review's request, and the report.
fn sent(protocol: Protocol, flags: &[&str]) -> (Value, String) {
    let scene = Scene::new(protocol, [protocol.answer(&clean())]);
    scene.server.tell("/api/show", json!({"capabilities": ["completion", "thinking"]}));
    let outcome = scene.review(flags);
    outcome.ended("clean", 0);
    (scene.server.calls().remove(0).body, outcome.stdout)
}

#[test]
fn a_review_asks_for_high_effort_unless_the_user_says_otherwise() {
    Protocol::each(|protocol| {
        let place = match protocol {
            Ollama => "/think",
            Chat | OpenRouter => "/reasoning_effort",
            Anthropic => "/output_config/effort",
            Responses => "/reasoning/effort",
            Gemini => "/generationConfig/thinkingConfig/thinkingLevel",
        };
        for wanted in [None, Some("low"), Some("xhigh"), Some("max")] {
            let flags: Vec<&str> = wanted.iter().flat_map(|level| ["--effort", level]).collect();
            let (body, report) = sent(protocol, &flags);
            let expected = match (protocol, wanted) {
                (_, None) | (Ollama, Some("xhigh")) => "high",
                (Gemini, Some("max")) => "xhigh",
                (_, Some(level)) => level,
            };
            assert_eq!(body.pointer(place).unwrap().as_str().unwrap().to_lowercase(), expected);
            let is_lowered = wanted.is_some_and(|wanted| wanted != expected);
            assert_eq!(report.contains("did not get the effort"), is_lowered, "{report}");
        }
    });
}

#[test]
fn a_program_is_told_the_effort_of_each_role() {
    let sandbox = project();
    let script = Script::new(&sandbox);
    let remark = json!({"severity": "high", "title": "No", "problem": "No", "evidence": [{"quote": "Not in it at all."}]});
    script.answer("reviewer", json!({"verdict": "issues", "findings": [remark]}));
    let log = r#"echo "$role=${SPECREV_EFFORT-none}" >>"$HOME/efforts""#;
    let review = || sandbox.run(&["review", "spec.md", "--fresh", "--model", &script.model]);
    review();
    for id in script.calls() {
        script.during(&id, log);
    }
    review();
    let efforts = std::fs::read_to_string(sandbox.outside("home/efforts")).unwrap();
    assert_eq!(efforts, "reviewer=high\nquoter=none\n");
}

#[test]
fn an_effort_that_the_user_did_not_set_is_dropped_if_refused_in_any_words() {
    for protocol in [Chat, Responses, Anthropic] {
        let refused = protocol.error(400, "Unknown argument");
        let scene = Scene::new(protocol, [refused, protocol.answer(&clean())]);
        let outcome = Outcome::of(&mut scene.command(&["revise", "spec.md", "--loop", "passes"]));
        outcome.ended("pass", 0);
        let note = format!("`{}` did not get the effort `high`", protocol.model());
        assert_eq!(outcome.stdout.matches(&note).count(), 1, "{}", outcome.stdout);
        let calls = scene.server.calls();
        let mut asks = calls.iter().map(|call| call.body.to_string().contains(r#"effort":"high""#));
        assert_eq!((asks.next(), asks.any(|asks| asks)), (Some(true), false));
    }
}

#[test]
fn an_effort_that_the_user_set_is_never_dropped() {
    let scene = Scene::new(Responses, [Responses.error(400, "'reasoning.effort' is unsupported")]);
    scene.fails(&["--effort", "low"], "dispatch-error", "'reasoning.effort' is unsupported", 1);
}

#[test]
fn only_gemini_2_gets_a_number_of_thinking_tokens() {
    for (name, thinking) in [
        ("gemini-2.5-pro", json!({"thinkingBudget": 24_000})),
        ("gemini-4-flash", json!({"thinkingLevel": "HIGH"})),
        ("gemini-pro-latest", json!({"thinkingLevel": "HIGH"})),
    ] {
        let (body, _) = sent(Gemini, &["--model", &format!("gemini:{name}")]);
        assert_eq!(body["generationConfig"]["thinkingConfig"], thinking);
    }
}

#[test]
fn a_number_of_thinking_tokens_leaves_room_for_the_answer() {
    for (limit, tokens) in [("64000", json!(24_000)), ("8000", json!(4000)), ("1500", Value::Null)]
    {
        for (protocol, model, place) in [
            (Anthropic, "anthropic:claude-haiku-4-5", "/thinking/budget_tokens"),
            (Gemini, "gemini:gemini-2.5-flash", "/generationConfig/thinkingConfig/thinkingBudget"),
        ] {
            let (body, report) = sent(protocol, &["--model", model, "--max-output-tokens", limit]);
            assert_eq!(body.pointer(place).unwrap_or(&Value::Null), &tokens);
            assert_eq!(report.contains("too little room"), tokens != 24_000, "{report}");
        }
    }
}

#[test]
fn a_local_server_has_room_to_reason_unless_its_model_cannot_write_that_much() {
    assert!(sent(Ollama, &[]).0["options"]["num_predict"].as_u64() > Some(24_000));

    let refused = Chat.error(400, "max_tokens is too large: this model supports at most 16384");
    let scene = Scene::new(Chat, [refused, Chat.answer(&clean())]);
    scene.review(&[]).ended("clean", 0);
    let calls = scene.server.calls();
    assert_eq!([&calls[0].body["max_tokens"], &calls[1].body["max_tokens"]], [32_768, 8192]);
}
