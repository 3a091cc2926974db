//! What is sent is what each vendor documents, and what comes back is counted.

use serde_json::{Value, json};

use super::Protocol::{self, Anthropic, Chat, Gemini, Ollama, OpenRouter, Responses};
use super::server::Call;
use super::{KEY, Response, Scene, clean};
use crate::sandbox::Outcome;
use crate::shed::assert_says;

const FROM_SPEC: &str = "The pick-up code has six digits.";

fn sent(protocol: Protocol) -> Call {
    let scene = Scene::new(protocol, [protocol.answer(&clean())]);
    let flags = ["--effort", "high", "--max-output-tokens", "3000"];
    let usage = &scene.review(&flags).ended("clean", 0)["usage"];
    let counts = ["calls", "tokens_in", "tokens_cached", "tokens_out"].map(|name| &usage[name]);
    assert_eq!(counts, [1, 900, if protocol == Ollama { 0 } else { 600 }, 40]);
    scene.server.calls().remove(0)
}

#[track_caller]
fn assert_strict(schema: &Value) {
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["properties"]["verdict"]["enum"], json!(["clean", "issues"]));
    for keyword in ["$ref", "$schema", "oneOf", "anyOf", "const", "minimum", "default"] {
        assert!(!schema.to_string().contains(&format!("\"{keyword}\"")), "{schema}");
    }
}

#[test]
fn ollama_is_told_not_to_cut_the_prompt() {
    let Call { path, body, .. } = sent(Ollama);
    assert_eq!((path.as_str(), &body["model"]), ("/api/chat", &json!("small:3b")));
    assert_eq!([&body["stream"], &body["truncate"], &body["shift"]], [true, false, false]);
    let options =
        json!({"num_ctx": 8192, "num_predict": 3000, "repeat_penalty": 1.0, "temperature": 0});
    assert_eq!(body["options"], options);
    assert_eq!(body.get("think"), None, "the model did not say that it can think");
    assert_strict(&body["format"]);
    assert_says(&body["messages"][1]["content"], FROM_SPEC);
    assert_says(&body["messages"][1]["content"], "additionalProperties");
}

#[test]
fn a_compatible_server_gets_chat_completions() {
    let Call { path, headers, body, .. } = sent(Chat);
    assert_eq!(path, "/v1/chat/completions");
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!((&body["max_tokens"], &body["reasoning_effort"]), (&json!(3000), &json!("high")));
    assert_eq!(body["response_format"]["type"], "json_schema");
    assert_eq!(body["response_format"]["json_schema"]["strict"], true);
    assert_strict(&body["response_format"]["json_schema"]["schema"]);
    assert_eq!(body["messages"][0]["role"], "system");
    assert_says(&body["messages"][1]["content"], FROM_SPEC);
}

#[test]
fn anthropic_gets_the_spec_as_a_cached_block() {
    let Call { path, headers, body, .. } = sent(Anthropic);
    assert_eq!((path.as_str(), headers["x-api-key"].as_str()), ("/v1/messages", KEY));
    assert!(headers.contains_key("anthropic-version"));
    assert_eq!((&body["model"], &body["max_tokens"]), (&json!("claude-opus-5-5"), &json!(3000)));
    assert_eq!(body["output_config"]["effort"], "high");
    assert_eq!(body["output_config"]["format"]["type"], "json_schema");
    assert_strict(&body["output_config"]["format"]["schema"]);
    for refused in ["temperature", "top_p", "top_k", "tool_choice"] {
        assert_eq!(body.get(refused), None);
    }
    let cached = &body["messages"][0]["content"][0];
    assert_eq!(cached["cache_control"], json!({"type": "ephemeral"}));
    assert_says(&cached["text"], FROM_SPEC);
    assert_eq!(body["messages"].as_array().unwrap().last().unwrap()["role"], "user");
}

#[test]
fn openai_is_told_to_store_nothing() {
    let Call { path, headers, body, .. } = sent(Responses);
    assert_eq!(path, "/v1/responses");
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!((&body["store"], &body["max_output_tokens"]), (&json!(false), &json!(3000)));
    assert_eq!(body["reasoning"]["effort"], "high");
    assert_eq!(body["prompt_cache_key"].as_str().unwrap().len(), 64);
    assert_eq!(body["text"]["format"]["strict"], true);
    assert_strict(&body["text"]["format"]["schema"]);
    assert_says(&body["input"][0], FROM_SPEC);
}

#[test]
fn gemini_gets_its_key_in_a_header() {
    let Call { path, headers, body, .. } = sent(Gemini);
    assert_eq!(path, "/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse");
    assert_eq!(headers["x-goog-api-key"], KEY);
    let config = &body["generationConfig"];
    assert_eq!(config["responseMimeType"], "application/json");
    assert_eq!(config["thinkingConfig"]["thinkingLevel"], "HIGH");
    assert_eq!(config["maxOutputTokens"], 3000);
    assert_strict(&config["responseJsonSchema"]);
    assert_says(&body["contents"][0], FROM_SPEC);
}

#[test]
fn geminis_interactions_api_is_told_to_store_nothing() {
    let steps = json!([{"type": "model_output", "content": [{"type": "text", "text": clean()}]}]);
    let reply = Response::json(200, json!({"id": "i", "status": "completed", "steps": steps}));
    let scene = Scene::new(Gemini, [reply]);
    scene.review(&["--model", "gemini:gemini-4-argon"]).ended("clean", 0);
    let Call { path, body, .. } = scene.server.calls().remove(0);
    assert_eq!((path.as_str(), &body["store"]), ("/v1beta/interactions", &json!(false)));
    assert_strict(&body["response_format"]["schema"]);
}

#[test]
fn openrouter_may_neither_keep_nor_shorten_the_prompt() {
    let Call { path, body, .. } = sent(OpenRouter);
    assert_eq!(path, "/v1/chat/completions");
    assert_eq!(body["model"], "anthropic/claude-opus-5.5");
    assert_eq!(body["provider"], json!({"data_collection": "deny"}));
    assert_eq!(body["plugins"], json!([{"id": "context-compression", "enabled": false}]));
    assert_strict(&body["response_format"]["json_schema"]["schema"]);
    let cached = &body["messages"][1]["content"][0];
    assert_eq!(cached["cache_control"], json!({"type": "ephemeral"}));
    assert_says(&cached["text"], FROM_SPEC);
}

#[test]
fn a_name_that_ends_like_an_effort_is_sent_whole() {
    for (protocol, provider) in
        [(Responses, "openai-responses"), (OpenRouter, "openrouter"), (Chat, "mistral")]
    {
        let scene = Scene::new(protocol, [protocol.answer(r#"{"ready": true}"#)]);
        let model = format!("{provider}:thing-medium");
        Outcome::of(&mut scene.command(&["doctor", "--model", &model])).ended("pass", 0);
        let body = scene.server.calls().remove(0).body;
        assert_eq!(body["model"], "thing-medium");
        assert_eq!((body.get("reasoning"), body.get("reasoning_effort")), (None, None));
    }
}

#[test]
fn the_other_vendors_each_get_their_own_key() {
    for provider in ["deepseek", "groq", "mistral", "xai"] {
        let scene = Scene::new(Chat, [Chat.answer(&clean())]);
        let model = format!("{provider}:big");
        let mut review = scene.command(&["review", "spec.md", "--model", &model]);
        review.env(format!("{}_API_KEY", provider.to_uppercase()), "its-own");
        Outcome::of(&mut review).ended("clean", 0);
        let Call { path, headers, body, .. } = scene.server.calls().remove(0);
        assert_eq!(path, "/v1/chat/completions");
        assert_eq!(headers["authorization"], "Bearer its-own");
        assert_strict(&body["response_format"]["json_schema"]["schema"]);
    }
}

#[test]
fn a_local_server_needs_no_key() {
    let scene = Scene::new(Chat, [Chat.answer(&clean())]);
    let mut review = scene.command(&["review", "spec.md"]);
    Outcome::of(review.env_remove("OPENAI_API_KEY")).ended("clean", 0);
    assert_eq!(scene.server.calls()[0].headers.get("authorization"), None);
}

#[test]
fn a_refused_schema_moves_into_the_prompt() {
    for protocol in [Chat, OpenRouter] {
        let refused = protocol.error(400, "This response_format type is unavailable");
        let scene = Scene::new(protocol, [refused, protocol.answer(&clean())]);
        scene.review(&[]).ended("clean", 0);
        let second = scene.server.calls().remove(1).body;
        assert_eq!(second.get("response_format"), None);
        assert_says(&second["messages"], "additionalProperties");
    }
}

#[test]
fn the_output_limit_takes_the_name_that_the_server_asks_for() {
    let refused = Chat.error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.");
    let scene = Scene::new(Chat, [refused, Chat.answer(&clean())]);
    scene.review(&["--max-output-tokens", "700"]).ended("clean", 0);
    let second = scene.server.calls().remove(1).body;
    assert_eq!((second.get("max_tokens"), &second["max_completion_tokens"]), (None, &json!(700)));
}

#[test]
fn one_call_warms_the_cache_and_the_rest_keep_to_the_limit() {
    let scene = Scene::new(Anthropic, [Anthropic.answer(&clean()), Response::Hang]);
    scene.interrupt_after(3, &["review", "spec.md", "--thorough", "--parallel-calls", "2"]);
    let calls = scene.server.calls();
    assert_eq!(calls.len(), 3, "one answered, and two that hang");
    let cached = |call: &Call| json!([call.body["system"], call.body["messages"][0]]);
    assert!(calls.iter().all(|call| cached(call) == cached(&calls[0])));
}
