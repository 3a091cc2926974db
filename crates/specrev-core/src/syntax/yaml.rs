//! A file's YAML frontmatter, with the place of every key and value.

use foldhash::HashMap;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::MAX_NESTING;
use crate::text::{self, Source, Span};

/// How much text aliases may copy, beyond what is written out.
const MOST_ALIASED_BYTES: usize = 1_000_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Yaml {
    pub span: Span,
    value: Value,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Value {
    Null,
    Text(String),
    /// An unquoted number, truth value or date.
    Literal(String),
    List(Vec<Yaml>),
    /// Keys and values by turns.
    Map(Vec<Yaml>),
}

#[derive(Debug, Clone)]
pub struct Frontmatter {
    /// A mapping with at least one key.
    pub fields: Yaml,
    /// Where the first word after the closing `---` is.
    pub body: usize,
}

/// Why a file has no frontmatter to read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unreadable {
    pub span: Span,
    pub reason: String,
}

impl Frontmatter {
    pub fn read(source: &Source) -> Result<Self, Unreadable> {
        let text = source.text();
        let refuse = |reason: &str| Unreadable { span: source.line_span(1), reason: reason.into() };
        let is_fence = |line: &Span| text[line.clone()].trim_end() == "---";
        if !is_fence(&source.line_span(1)) {
            return Err(refuse("the file does not start with frontmatter"));
        }
        let mut lines = (2..=source.line_of(text.len())).map(|line| source.line_span(line));
        let close =
            lines.find(is_fence).ok_or_else(|| refuse("the frontmatter is never closed"))?;
        let fields = match Yaml::parse(source, source.line_span(2).start..close.start)? {
            Some(fields) if fields.entries().next().is_some() => fields,
            Some(fields) if !fields.is_empty() => {
                return Err(refuse("the frontmatter is not a mapping of keys to values"));
            }
            _ => return Err(refuse("the frontmatter is empty")),
        };
        Ok(Self { fields, body: text.len() - text[close.end..].trim_start().len() })
    }
}

impl Yaml {
    /// The YAML in a part of a file. `None` if there is none.
    pub fn parse(source: &Source, part: Span) -> Result<Option<Self>, Unreadable> {
        let refuse = |at: usize, reason: &str| Unreadable {
            span: source.line_span(source.line_of(at.min(part.end.saturating_sub(1)))),
            reason: format!("the YAML is not valid: {reason}"),
        };
        let mut open: Vec<(Self, usize)> = Vec::new();
        let mut anchors: HashMap<usize, Self> = HashMap::default();
        let mut copied = 0;
        for event in Parser::new_from_str(&source.text()[part.clone()]) {
            let (event, span) = event.map_err(|error| {
                let at = error.marker().byte_offset().unwrap_or_default();
                refuse(part.start + at, &error.info())
            })?;
            let span = span.byte_range().unwrap_or_default();
            let span = part.start + span.start..part.start + span.end;
            let (node, anchor) = match event {
                Event::SequenceStart { anchor_id, .. } => {
                    open.push((Self { span, value: Value::List(Vec::new()) }, anchor_id));
                    continue;
                }
                Event::MappingStart { anchor_id, .. } => {
                    open.push((Self { span, value: Value::Map(Vec::new()) }, anchor_id));
                    continue;
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    let Some((mut node, anchor)) = open.pop() else { continue };
                    if source.text()[node.span.start..].starts_with(['[', '{']) {
                        node.span.end = span.end;
                    }
                    (node, anchor)
                }
                Event::Scalar { value, style, anchor_id, .. } => {
                    let value = match style {
                        ScalarStyle::Plain { .. } => {
                            plain(&value).map_err(|why| refuse(span.start, why))?
                        }
                        _ => Value::Text(value.into_owned()),
                    };
                    (Self { span, value }, anchor_id)
                }
                Event::Alias { anchor_id, .. } => {
                    let anchored = anchors.get(&anchor_id);
                    let value = anchored.map_or(Value::Null, |node| node.value.clone());
                    (Self { span, value }, usize::MAX)
                }
                _ => continue,
            };
            let (size, depth) = if anchor == 0 { (0, 0) } else { node.extent() };
            copied += size;
            if copied > MOST_ALIASED_BYTES {
                return Err(refuse(node.span.start, "its aliases expand beyond the limit of 1 MB"));
            } else if open.len() + depth > MAX_NESTING {
                return Err(refuse(node.span.start, "it nests more than 100 levels deep"));
            } else if anchor != 0 {
                anchors.insert(anchor, node.clone());
            }
            match open.last_mut() {
                Some((Self { span, value: Value::List(inside) | Value::Map(inside) }, _)) => {
                    span.end = if node.is_null() { span.end } else { node.span.end };
                    inside.push(node);
                }
                _ => return Ok(Some(node)),
            }
        }
        Ok(None)
    }

    /// Roughly the bytes that a copy takes, and the depth.
    fn extent(&self) -> (usize, usize) {
        let own = (size_of::<Self>() + self.scalar().map_or(0, str::len), 0);
        let (Value::List(inside) | Value::Map(inside)) = &self.value else { return own };
        let parts = inside.iter().map(Self::extent);
        parts.fold(own, |(size, depth), part| (size + part.0, depth.max(part.1 + 1)))
    }

    /// Each key of a mapping, with its value.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&Self, &Self)> {
        let inside = if let Value::Map(inside) = &self.value { &inside[..] } else { &[] };
        inside.chunks_exact(2).map(|pair| (&pair[0], &pair[1]))
    }

    /// The last entry with this key, even if its value is null.
    fn entry(&self, key: &str) -> Option<(&Self, &Self)> {
        let own = |key: &str| self.entries().rfind(|(name, _)| name.scalar() == Some(key));
        own(key).or_else(|| own("<<")?.1.entry(key))
    }

    /// A key's value, unless that is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// A key's value, if that is a scalar.
    pub fn word(&self, key: &str) -> Option<&str> {
        self.get(key)?.scalar()
    }

    /// The items of a key's value, if that is a list.
    pub fn list(&self, key: &str) -> &[Self] {
        self.get(key).and_then(Self::items).unwrap_or_default()
    }

    /// A key with its value if that is a scalar or has brackets, or else the key alone.
    pub(crate) fn place_of(&self, key: &str) -> Option<Span> {
        let (key, value) = self.entry(key)?;
        let is_close = value.span.start <= key.span.end + 2 && !value.is_null();
        Some(key.span.start..if is_close { value.span.end } else { key.span.end })
    }

    /// A string, as opposed to a number, truth value or date.
    pub(crate) fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn scalar(&self) -> Option<&str> {
        if let Value::Text(text) | Value::Literal(text) = &self.value { Some(text) } else { None }
    }

    pub(crate) fn items(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub(crate) fn is_empty(&self) -> bool {
        match &self.value {
            Value::Null => true,
            Value::Text(text) | Value::Literal(text) => text.trim().is_empty(),
            Value::List(inside) | Value::Map(inside) => inside.is_empty(),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Text(text) => text.as_str().into(),
            Value::Literal(text) => text.parse().unwrap_or_else(|_| text.as_str().into()),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(_) => self
                .entries()
                .map(|(key, value)| (key.scalar().unwrap_or_default(), value.to_json()))
                .collect(),
        }
    }
}

/// An unquoted scalar, typed as YAML 1.1 has it.
fn plain(text: &str) -> Result<Value, &'static str> {
    let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_number = text.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    let is_date = text.len() == 10 && text::starts_like(text, DATE_PATTERN);
    if is_date && date(text).is_none() {
        Err("there is no such date")
    } else if text.is_empty() || is_one_of(&["~", "null"]) {
        Ok(Value::Null)
    } else if is_date || is_number || is_one_of(&["true", "false", "yes", "no", "on", "off"]) {
        Ok(Value::Literal(text.to_owned()))
    } else {
        Ok(Value::Text(text.to_owned()))
    }
}

const DATE_PATTERN: &str = "0000-00-00";

/// The `YYYY-MM-DD` of a real day, which a time may follow. Such dates sort as text.
pub(crate) fn date(text: &str) -> Option<&str> {
    let (day, rest) = text.split_at_checked(DATE_PATTERN.len())?;
    let is_day = text::starts_like(day, DATE_PATTERN) && day.parse::<jiff::civil::Date>().is_ok();
    (is_day && (rest.is_empty() || rest.starts_with(['T', ' ']))).then_some(day)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Frontmatter, String> {
        Frontmatter::read(&Source::new("a.md", text)).map_err(|unreadable| unreadable.reason)
    }

    #[test]
    fn knows_where_values_stand_and_of_what_type_they_are() {
        let text = "---\r\ntên: &a [é, 2]\r\nb: *a\r\nc:\r\nd: '1'\r\n---\r\n\r\n Body";
        let Frontmatter { fields, body } = read(text).unwrap();
        assert_eq!(&text[fields.list("tên")[1].span.clone()], "2");
        assert_eq!(&text[fields.place_of("c").unwrap()], "c");
        assert_eq!(&text[body..], "Body");
        let expected = serde_json::json!({"tên": ["é", 2], "b": ["é", 2], "c": null, "d": "1"});
        assert_eq!(fields.to_json(), expected);
    }

    #[test]
    fn says_why_frontmatter_cannot_be_read() {
        let aliases = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |yaml, n| {
            format!("{yaml}a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)
        });
        for (text, reason) in [
            ("# Title", "does not start"),
            ("---\nid: A\n", "never closed"),
            ("---\n# none\n---", "is empty"),
            ("---\n- a\n---", "not a mapping"),
            ("---\na: [b\n---", "not valid"),
            ("---\na: 2026-02-29\n---", "no such date"),
            (&format!("---\n{aliases}---"), "aliases"),
            (&format!("---\na: {}{}\n---", "[".repeat(120), "]".repeat(120)), "not valid"),
        ] {
            assert!(read(text).unwrap_err().contains(reason), "{text}");
        }
    }
}
