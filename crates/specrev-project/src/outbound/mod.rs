//! The outbound filter: all that is sent, stored or printed has its secrets masked here.
//!
//! A workflow works on the real text, so that quotations match and edits are saved whole. Its
//! journal holds masks, and so do a model's answers. A secret that the workflow will need again is
//! [remembered](remember): its mask is then a tag, which [`restore`] turns back into the secret in
//! any process that has remembered the same files.

mod environment;
mod files;
mod known;
mod shapes;

use serde_json::Value;
use specrev_core::{Span, mask};

pub use self::files::{FileReader, holds_private_key, is_secret_file};
pub use self::files::{Withheld, refuse_secret_file};
use self::known::Known;

/// `text` with a mask in place of each secret. No line moves.
pub fn mask(text: &str) -> String {
    mask_additions("", text)
}

/// As [`mask`], for a file that is someone else's too: what it held `before` is left alone.
pub(crate) fn mask_additions(before: &str, text: &str) -> String {
    let spans = secrets_in(text).into_iter().filter(|span| !before.contains(&text[span.clone()]));
    replace(text, spans, |secret| Known::read().mask_of(secret))
}

/// As [`mask`], where every byte must keep its place.
pub fn blank(text: &str) -> String {
    replace(text, secrets_in(text), |secret| "*".repeat(secret.len()))
}

pub fn holds_secret(text: &str) -> bool {
    !secrets_in(text).is_empty()
}

/// Masks every string in a JSON value.
pub fn mask_json(value: Value) -> Value {
    mask_json_additions("", value)
}

pub(crate) fn mask_json_additions(before: &str, value: Value) -> Value {
    // One string may mark an address that an earlier one mentions.
    visit_strings(&value, &mut note_private_addresses);
    map_strings(value, &|text| mask_additions(before, text))
}

/// Learns the addresses that `text` marks as private, so that they are masked wherever they stand.
pub fn note_private_addresses(text: &str) {
    Known::add(shapes::private_addresses(text));
}

/// Learns every secret in `text`, so that its masks can be restored.
pub fn remember(text: &str) {
    Known::add(secrets_in(text).into_iter().map(|span| &text[span]));
}

pub fn remember_json(value: &Value) {
    visit_strings(value, &mut remember);
}

/// Learns a model's key, from whichever variable the user named.
pub fn note_key(key: &str) {
    Known::add_key(key);
}

/// `text` with each remembered secret back in the place of its tag.
pub fn restore(text: &str) -> String {
    replace(text, mask::tags(text), |tag| Known::read().secret_of(tag).to_owned())
}

/// As [`restore`], where the tags stand inside JSON strings.
pub fn restore_escaped(text: &str) -> String {
    replace(text, mask::tags(text), |tag| known::escaped(Known::read().secret_of(tag)))
}

pub fn restore_json(value: Value) -> Value {
    map_strings(value, &restore)
}

/// Whether two texts are alike but for their secrets, masked or not.
pub fn is_same_but_for_secrets(one: &str, other: &str) -> bool {
    let plain = |text: &str| {
        let masked = mask(text);
        replace(&masked, mask::tags(&masked), |_| mask::KEY.to_owned())
    };
    plain(one) == plain(other)
}

/// The secrets in a text, sorted, each as often as it occurs.
pub fn secrets(text: &str) -> Vec<&str> {
    let mut secrets: Vec<&str> = secrets_in(text).into_iter().map(|span| &text[span]).collect();
    secrets.sort_unstable();
    secrets
}

/// In order. Secrets that overlap count as one.
fn secrets_in(text: &str) -> Vec<Span> {
    note_private_addresses(text);
    let mut spans = Known::read().find(text);
    spans.extend(shapes::tokens(text).chain(shapes::private_key_lines(text)));
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    spans
}

fn replace(
    text: &str,
    spans: impl IntoIterator<Item = Span>,
    with: impl Fn(&str) -> String,
) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for span in spans {
        result += &text[done..span.start];
        done = span.end;
        result += &with(&text[span]);
    }
    result + &text[done..]
}

fn visit_strings(value: &Value, visit: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| visit_strings(item, visit)),
        Value::Object(fields) => fields.values().for_each(|field| visit_strings(field, visit)),
        _ => {}
    }
}

fn map_strings(value: Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| map_strings(item, change)).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, field)| (change(&key), map_strings(field, change)))
            .collect(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_remembered_secret_comes_back() {
        let [ours, theirs] = ["a1", "b2"].map(|pair| format!("ghp_{}", pair.repeat(18)));
        remember(&format!("The bot uses {ours}."));
        let masked = mask(&format!("{ours}, not {theirs}"));
        assert_eq!(masked, format!("{}, not [key]", mask::tag(&ours)));
        assert_eq!(mask(&masked), masked);
        assert_eq!(restore(&masked), format!("{ours}, not [key]"));
    }

    #[test]
    fn an_address_is_hidden_however_it_is_written_and_no_line_moves() {
        for marked in [
            "url: private:https://HOST/q3",
            "url: \"private: HOST/q3\"",
            "- {url: Private:HOST/q3, threat: high}",
            "url: >-\n  private://HOST/q3",
        ] {
            let host = format!("deck{}.example", marked.len());
            let text = format!("{marked}\nSee https://HOST/q3. Notes are private: yes.");
            let text = text.replace("HOST", &host);
            let hidden = mask(&text);
            assert!(!hidden.contains(&host) && hidden.ends_with("private: yes."), "{hidden}");
            assert_eq!(hidden.lines().count(), text.lines().count());
            assert_eq!(restore(&hidden), text);
        }
    }

    #[test]
    fn a_key_is_masked_whole_and_as_json_writes_it() {
        ["k/12345678", "k/12345678-longer", "none", "placeholder"].into_iter().for_each(note_key);
        let text = r"none of k/12345678-longer, k/12345678 or k\/12345678 is a placeholder";
        assert_eq!(mask(text), "none of [key], [key] or [key] is a placeholder");
    }

    #[test]
    fn what_a_shared_file_held_already_is_left_alone() {
        let [old, new] = ["c3", "d4"].map(|pair| format!("ghp_{}", pair.repeat(18)));
        assert_eq!(mask_additions(&old, &format!("{old} {new}")), format!("{old} [key]"));
    }
}
