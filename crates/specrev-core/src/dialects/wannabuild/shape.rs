//! The shape of a JSON record, and where in its text a record departs from it.

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::text::{self, Span};

#[derive(Debug, Clone, Copy)]
pub(super) enum Shape {
    /// A string that is not empty.
    Text,
    AnyText,
    Time,
    /// An integer of at least this much.
    Count(u64),
    Flag,
    True,
    OneOf(&'static [&'static str]),
    /// With at least this many items.
    List(&'static Shape, usize),
    /// Any keys, each with this value.
    Map(&'static Shape),
    /// A name that ends in `?` may be left out. Other keys are allowed.
    Object(&'static [(&'static str, Shape)]),
}

/// What is wrong at a JSON pointer.
pub(super) type Fault = (String, String);

impl Shape {
    pub(super) fn check(self, value: &Value, pointer: &str, faults: &mut Vec<Fault>) {
        let below = |key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
        match (self, value) {
            (Self::Text, Value::String(text)) if !text.is_empty() => {}
            (Self::Time, Value::String(text)) if is_time(text) => {}
            (Self::OneOf(words), Value::String(text)) if words.contains(&text.as_str()) => {}
            (Self::Count(least), _) if value.as_u64().is_some_and(|count| count >= least) => {}
            (Self::AnyText, Value::String(_))
            | (Self::Flag, Value::Bool(_))
            | (Self::True, Value::Bool(true)) => {}
            (Self::List(shape, least), Value::Array(items)) if items.len() >= least => {
                for (at, item) in items.iter().enumerate() {
                    shape.check(item, &below(&at.to_string()), faults);
                }
            }
            (Self::Map(shape), Value::Object(fields)) => {
                for (key, field) in fields {
                    shape.check(field, &below(key), faults);
                }
            }
            (Self::Object(shapes), Value::Object(fields)) => {
                let mut missing = Vec::new();
                for (name, shape) in shapes {
                    match fields.get(name.trim_end_matches('?')) {
                        Some(field) => {
                            shape.check(field, &below(name.trim_end_matches('?')), faults)
                        }
                        None if name.ends_with('?') => {}
                        None => missing.push(format!("`{name}`")),
                    }
                }
                if !missing.is_empty() {
                    faults.push((pointer.to_owned(), format!("lacks {}", missing.join(", "))));
                }
            }
            _ => faults.push((pointer.to_owned(), format!("must be {}", self.description()))),
        }
    }

    fn description(self) -> String {
        match self {
            Self::Text => "a string that is not empty".into(),
            Self::AnyText => "a string".into(),
            Self::Time => "a time such as `2026-01-31T09:00:00Z`".into(),
            Self::Count(least) => format!("a whole number of at least {least}"),
            Self::Flag => "`true` or `false`".into(),
            Self::True => "`true`".into(),
            Self::OneOf(words) => format!("one of `{}`", words.join("`, `")),
            Self::List(_, 0) => "a list".into(),
            Self::List(_, least) => format!("a list of at least {least}"),
            Self::Map(_) | Self::Object(_) => "an object".into(),
        }
    }
}

/// Only the form of the date is checked, so that no way of writing the time after it is refused.
fn is_time(text: &str) -> bool {
    text::starts_like(text, "0000-00-00T")
}

/// The first line of the value at `pointer` in valid JSON, or of the nearest value above it.
pub(super) fn locate(json: &str, pointer: &str) -> Span {
    let mut start = after_blanks(json, 0);
    for step in pointer.split('/').skip(1) {
        let Some(inner) = child(json, start, &step.replace("~1", "/").replace("~0", "~")) else {
            break;
        };
        start = inner;
    }
    let value = &json[start..end_of_value(json, start).unwrap_or(json.len())];
    start..start + value.find(['\r', '\n']).unwrap_or(value.len())
}

fn child(json: &str, start: usize, step: &str) -> Option<usize> {
    let is_object = json.get(start..)?.starts_with('{');
    let mut at = start;
    for position in 0usize.. {
        at = after_blanks(json, at + 1);
        let mut is_it = step.parse() == Ok(position);
        if is_object {
            let end = end_of_value(json, at)?;
            is_it = serde_json::from_str::<String>(&json[at..end]).ok()? == step;
            at = after_blanks(json, after_blanks(json, end) + 1);
        }
        if is_it {
            return Some(at);
        }
        at = after_blanks(json, end_of_value(json, at)?);
        if !json[at..].starts_with(',') {
            break;
        }
    }
    None
}

fn after_blanks(json: &str, at: usize) -> usize {
    json.len() - json.get(at..).unwrap_or_default().trim_start().len()
}

fn end_of_value(json: &str, start: usize) -> Option<usize> {
    let mut values =
        serde_json::Deserializer::from_str(json.get(start..)?).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| start + values.byte_offset())
}
