//! A whole reply as each vendor streams it. The events follow the types in the vendors' own SDKs.

use serde_json::{Value, json};

pub(super) fn of(path: &str, body: &Value) -> Vec<Value> {
    if !body["error"].is_null() {
        return vec![body.clone()];
    }
    match path.rsplit('/').next().unwrap() {
        "messages" => anthropic(body),
        "responses" => responses(body),
        "completions" => chat(body),
        "chat" => ollama(body),
        "interactions" => interactions(body),
        _ => gemini(body),
    }
}

/// The event as it goes over the wire.
pub(super) fn framed(path: &str, event: &Value) -> String {
    match event["type"].as_str() {
        _ if path.ends_with("/api/chat") => format!("{event}\n"),
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!(": keep-alive\r\n\r\ndata: {event}\r\n\r\n"),
    }
}

fn halves(text: &Value) -> [&str; 2] {
    let text = text.as_str().unwrap_or_default();
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn anthropic(body: &Value) -> Vec<Value> {
    let mut usage = body["usage"].clone();
    usage["output_tokens"] = json!(1);
    let message = json!({"role": "assistant", "content": [], "stop_reason": null, "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, block) in items(&body["content"]).enumerate() {
        let (mut start, mut deltas) = (block.clone(), Vec::new());
        for field in ["text", "thinking"].into_iter().filter(|field| block[field].is_string()) {
            start[field] = json!("");
            let delta = |piece| json!({"type": format!("{field}_delta"), field: piece});
            deltas.extend(halves(&block[field]).map(delta));
        }
        if let Some(signature) = block.get("signature") {
            start["signature"] = json!("");
            deltas.push(json!({"type": "signature_delta", "signature": signature}));
        }
        if let Some(input) = block.get("input") {
            start["input"] = json!({});
            let delta = |piece| json!({"type": "input_json_delta", "partial_json": piece});
            deltas.extend(halves(&input.to_string().into()).map(delta));
        }
        let delta = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.push(json!({"type": "ping"}));
        events.extend(deltas.into_iter().map(delta));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let delta = json!({"stop_reason": body["stop_reason"], "stop_details": body["stop_details"]});
    let usage = json!({"input_tokens": null, "output_tokens": body["usage"]["output_tokens"]});
    events.push(json!({"type": "message_delta", "delta": delta, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn responses(body: &Value) -> Vec<Value> {
    let created = json!({"id": "r", "model": "m", "status": "in_progress", "output": []});
    let mut events = vec![json!({"type": "response.created", "response": created})];
    for item in items(&body["output"]) {
        let delta = |piece| json!({"type": "response.output_text.delta", "delta": piece});
        events.extend(halves(&item["content"][0]["text"]).map(delta));
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }
    let last = if body["status"] == "incomplete" { "incomplete" } else { "completed" };
    events.push(json!({"type": format!("response.{last}"), "response": body}));
    events
}

fn chat(body: &Value) -> Vec<Value> {
    let (choice, fingerprint) = (&body["choices"][0], &body["system_fingerprint"]);
    let chunk = |delta: Value, reason: &Value| {
        let choices = json!([{"index": 0, "delta": delta, "finish_reason": reason}]);
        json!({"system_fingerprint": fingerprint, "choices": choices, "usage": null})
    };
    let [first, second] = halves(&choice["message"]["content"]);
    vec![
        chunk(json!({"role": "assistant", "reasoning_content": "Let me see."}), &Value::Null),
        chunk(json!({"content": first, "refusal": choice["message"]["refusal"]}), &Value::Null),
        chunk(json!({"content": second}), &Value::Null),
        chunk(json!({}), &choice["finish_reason"]),
        json!({"choices": [], "usage": body["usage"]}),
    ]
}

fn ollama(body: &Value) -> Vec<Value> {
    let piece = |text| json!({"message": {"role": "assistant", "content": text}, "done": false});
    let [first, second] = halves(&body["message"]["content"]).map(piece);
    let mut last = body.clone();
    last["message"]["content"] = json!("");
    vec![first, second, last]
}

fn gemini(body: &Value) -> Vec<Value> {
    let parts: Vec<&Value> = items(&body["candidates"][0]["content"]["parts"]).collect();
    let Some((last, earlier)) = parts.split_last() else { return vec![body.clone()] };
    let chunk = |part: &Value| json!({"candidates": [{"content": {"parts": [part]}}]});
    let [first, second] = halves(&last["text"]).map(|text| json!({"text": text}));
    let mut end = body.clone();
    end["candidates"][0]["content"]["parts"] = json!([second]);
    earlier.iter().copied().chain([&first]).map(chunk).chain([end]).collect()
}

fn interactions(body: &Value) -> Vec<Value> {
    let delta = |text| json!({"event_type": "step.delta", "index": 0, "delta": {"type": "text", "text": text}});
    let [first, second] = halves(&body["steps"][0]["content"][0]["text"]).map(delta);
    let mut end = body.clone();
    end.as_object_mut().unwrap().remove("steps");
    vec![
        json!({"event_type": "interaction.created", "interaction": {"id": "i", "status": "in_progress"}}),
        json!({"event_type": "step.start", "index": 0, "step": {"type": "model_output"}}),
        first,
        second,
        json!({"event_type": "step.stop", "index": 0}),
        json!({"event_type": "interaction.completed", "interaction": end}),
    ]
}
