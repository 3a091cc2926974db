//! Reads an answer: JSON, bare or fenced, or YAML. Errors are written for the model that erred.

use serde::de::DeserializeOwned;
use serde_json::Value;

const NESTING_LIMIT: usize = 100;

pub fn parse<T: DeserializeOwned>(text: &str, schema: &Value) -> Result<T, String> {
    let mut value = parse_json_or_yaml(without_thinking(text))?;
    if !value.is_object() {
        return Err("the answer is not a JSON object".to_owned());
    }
    if depth(&value) > NESTING_LIMIT {
        return Err(format!("the answer is nested more than {NESTING_LIMIT} levels deep"));
    }
    normalise(&mut value, schema);
    serde_path_to_error::deserialize(value)
        .map_err(|error| format!("the answer does not fit the schema: {error}"))
}

/// Some local models think aloud before they answer.
pub fn without_thinking(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    let after = text.strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    after.map_or(text, |(_, answer)| answer.trim())
}

fn parse_json_or_yaml(text: &str) -> Result<Value, String> {
    if text.is_empty() {
        return Err("the answer is empty".to_owned());
    }
    let body = if text.starts_with('{') { text } else { fenced_block(text)?.unwrap_or(text) };
    serde_json::from_str(body).or_else(|json_error| {
        serde_saphyr::from_str(body).map_err(|yaml_error| {
            if body.starts_with(['{', '[']) {
                format!("the answer is not one whole JSON object: {json_error}")
            } else {
                let reason = yaml_error.to_string();
                let reason = reason.lines().next().unwrap_or_default();
                format!("the answer is neither JSON nor YAML: {reason}")
            }
        })
    })
}

/// The inside of the only fenced block. An indented fence belongs to a YAML string.
fn fenced_block(text: &str) -> Result<Option<&str>, String> {
    let starts_line = |at: &usize| *at == 0 || text[..*at].ends_with('\n');
    let fences: Vec<usize> =
        text.match_indices("```").map(|(at, _)| at).filter(starts_line).collect();
    match fences[..] {
        [] => Ok(None),
        [open, close] => Ok(text[open..close].split_once('\n').map(|(_, body)| body.trim())),
        [_] => Err("the answer's code fence is never closed".to_owned()),
        _ => Err("the answer holds several code blocks; give one".to_owned()),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Forgives differences that cannot change the meaning: an enum in another case, a field that is
/// null rather than left out, and text that YAML read as a number.
fn normalise(value: &mut Value, schema: &Value) {
    match value {
        Value::String(text) if schema.get("enum").is_some() => *text = text.trim().to_lowercase(),
        Value::Number(number) if schema["type"] == "string" => *value = number.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(|item| normalise(item, &schema["items"])),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for (name, field) in fields {
                normalise(field, &schema["properties"][name]);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use specrev_core::Severity;

    use super::*;
    use crate::model::schema;

    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct Answer {
        severity: Severity,
        #[serde(default)]
        note: String,
    }

    fn read(text: &str) -> Result<Answer, String> {
        parse(text, &schema::of::<Answer>())
    }

    #[test]
    fn accepts_bare_fenced_and_yaml_answers() {
        for text in [
            r#"{"severity": "high", "note": null, "extra": 1}"#,
            "Here it is:\r\n```json\r\n{\"severity\": \"HIGH\"}\r\n```\r\nDone.",
            "<think>{\"severity\": \"low\"}</think>\n{\"severity\": \"high\"}",
            "severity: high\n",
            "```yaml\nseverity: High\n```",
        ] {
            assert_eq!(read(text), Ok(Answer { severity: Severity::High, note: String::new() }));
        }
    }

    #[test]
    fn says_what_is_wrong_with_the_rest() {
        let deep = format!(r#"{{"severity": "low", "x": {}{}}}"#, "[".repeat(110), "]".repeat(110));
        let aliases = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |yaml, n| {
            format!("{yaml}a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)
        });
        for (text, complaint) in [
            (" ", "is empty"),
            ("Looks fine to me.", "not a JSON object"),
            ("{}", "missing field `severity`"),
            (r#"{"severity": "grave"}"#, "severity: unknown variant"),
            (r#"{"severity": "low"} {"severity": "high"}"#, "not one whole JSON object"),
            ("```\n{\"severity\": \"low\"}\n```\n```\n{}\n```", "several code blocks"),
            (&deep, "more than 100 levels"),
            (&aliases, "neither JSON nor YAML"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(complaint), "{text}: {error}");
        }
    }
}
