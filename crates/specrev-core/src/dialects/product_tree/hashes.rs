//! The hashes in a tree's `.memory/` and reports. Other tools read them, so their inputs are fixed.

use serde_json::{Value, json};

use crate::text::hash;

pub fn body_hash(body: &str) -> String {
    hash::of_bytes(body.replace("\r\n", "\n"))[..8].to_owned()
}

pub fn content_hash(body: &str, criteria: Vec<Value>) -> String {
    of_json(&json!([body.replace("\r\n", "\n"), criteria]))
}

pub(super) fn of_json(value: &Value) -> String {
    hash::of_bytes(spaced(value))[..8].to_owned()
}

/// JSON with a space after each comma.
fn spaced(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(spaced).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// Identifies a finding in a way that survives its line being moved.
pub fn finding_fingerprint(id: &str, severity: &str, line: &str) -> String {
    let mut words = line.trim_start().trim_start_matches('>').split_whitespace().peekable();
    words.next_if(|word| matches!(*word, "-" | "*" | "+") || word.bytes().all(|b| b == b'#'));
    let line = words.collect::<Vec<_>>().join(" ").to_lowercase();
    hash::of_bytes([id, severity, &line].join("\0"))[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialects::product_tree::Tree;
    use crate::syntax::Document;
    use crate::text::Source;

    #[test]
    fn match_the_formats_vector_under_either_line_ending() {
        let text = "---\nid: S\nacceptance_criteria: [a, b]\n---\n\n# Borrow a drill\n";
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let documents = [Document::parse(Source::new("stories/a.md", text)).unwrap()];
            let story = Tree::of(&documents).artifacts[0];
            assert_eq!(body_hash(story.body.unwrap()), "d1f5f068");
            assert_eq!(story.content_hash(), "a8be26d9");
        }
    }

    #[test]
    fn a_fingerprint_ignores_markers_spacing_and_case() {
        let of = |line| finding_fingerprint("PRD-A", "blocker", line);
        assert_eq!(["  - Lend  it", "## LEND it", "> lend it"].map(of), ["lend it"; 3].map(of));
        assert_ne!(of("lend it"), of("lend them"));
    }
}
