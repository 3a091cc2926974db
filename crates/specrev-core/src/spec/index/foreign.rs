//! Tells a mention of another feature's or document's ID from one of this spec's own.

use crate::spec::Mention;
use crate::syntax::Document;
use crate::text::{self, path};

const DOCUMENT_NAMES: [&str; 6] = ["PRD", "SRS", "BRD", "FRD", "upstream", "parent"];

/// The feature or file to which the words around a mention assign it.
pub(super) fn owner_named<'a>(
    spec: &str,
    documents: &'a [Document],
    mention: &Mention,
) -> Option<&'a str> {
    // Far enough for "feature 003's FR-001, FR-004 and FR-009".
    const REACH: usize = 60;
    let file = &documents[mention.document];
    let is_own_file = |name: &str| documents.iter().any(|own| path::name(own.path()) == name);
    if let Some(link) = file.link_at(mention.text.start) {
        let target = link.target.split('#').next().unwrap_or_default();
        let linked = path::resolve(path::parent(file.path()), target);
        let is_own =
            target.is_empty() || documents.iter().any(|own| Some(own.path()) == linked.as_deref());
        return (!is_own).then_some(target);
    }
    let (text, bytes) = (file.all_text(), file.all_text().as_bytes());
    let (from, to) =
        (text.floor_char_boundary(mention.text.start.saturating_sub(REACH)), mention.text.start);
    let ends_clause = |&at: &usize| {
        matches!(bytes[at], b'\n' | b'\t' | b';')
            || bytes[at] == b' ' && at > from && bytes[at - 1] == b'.'
    };
    let before = &text[(from..to).rfind(ends_clause).map_or(from, |at| at + 1)..to];
    // Back over the IDs listed before this one, and the small words between them.
    let mut words = before
        .rsplit([' ', '(', ')', '[', ']', ',', '`', '§'])
        .filter(|word| word.contains(char::is_alphanumeric));
    let is_filler = |word: &&str| {
        matches!(*word, "and" | "or" | "'s" | "its" | "spec" | "task" | "tasks")
            || super::Written::read(word).is_some()
    };
    let named_before =
        words.find(|word| !is_filler(word)).filter(|word| may_name_a_home(word)).and_then(|word| {
            let is_feature =
                words.next().is_some_and(names_a_spec) || before.contains(&format!("spec {word}"));
            // A task's own file comes before its citations, but is not their home.
            let is_apart = before
                .rsplit(word)
                .next()
                .is_some_and(|between| between.contains(['(', '[', ')', ',']));
            Some((word, is_feature))
                .filter(|_| !is_apart || word.contains("specs/") && !word.contains(".md"))
        });
    let after = &text[mention.text.end..text.floor_char_boundary(mention.text.end + REACH)];
    let mut words = after[..memchr::memchr2(b'\n', b'\t', after.as_bytes()).unwrap_or(after.len())]
        .split([' ', '(', ')', ',', '`'])
        .filter(|word| !word.is_empty());
    let named_after =
        words.next().filter(|word| matches!(*word, "of" | "in" | "from")).and_then(|preposition| {
            let word = words.find(|word| *word != "the")?;
            let found = if names_a_spec(word) { (words.next()?, true) } else { (word, false) };
            // "Implement FR-001 in docs/guide.md" says where the work goes.
            Some(found)
                .filter(|_| preposition != "in" || !word.contains(".md") || word.contains("spec"))
        });
    [named_before, named_after].into_iter().flatten().find_map(|(word, is_feature)| {
        let word = word
            .trim_end_matches("'s")
            .trim_end_matches(['.', ':', '/', '*', '-'])
            .trim_start_matches('#');
        let own_number = &path::name(spec)[..text::digits(path::name(spec))];
        let is_numbered = |part: &&str| {
            let digits = text::digits(part);
            digits >= 3
                && part[digits..].starts_with('-')
                && !part[digits + 1..].starts_with(|c: char| c.is_ascii_digit())
                || digits == part.len()
                    && (digits == 3 && part.starts_with('0') || digits > 0 && is_feature)
        };
        match word.split('/').find(is_numbered) {
            Some(feature) => (feature[..text::digits(feature)] != *own_number).then_some(feature),
            None if path::is_markdown(word) => {
                let folder = path::name(path::parent(word));
                let is_own = is_own_file(path::name(word))
                    && (matches!(folder, "" | "." | "..")
                        || documents
                            .iter()
                            .any(|own| path::ends_with(own.path(), word.trim_start_matches('/'))));
                (!is_own).then_some(word)
            }
            None => DOCUMENT_NAMES
                .contains(&word)
                .then_some(word)
                .filter(|word| !text::lower(file.path()).contains(&text::lower(word))),
        }
    })
}

/// Rules out the plain words, which most are, before the dearer tests.
fn may_name_a_home(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit() || byte == b'.')
        || DOCUMENT_NAMES.iter().any(|name| word.trim_start_matches('#').starts_with(name))
}

fn names_a_spec(word: &str) -> bool {
    ["feature", "spec", "spike"].iter().any(|name| name.eq_ignore_ascii_case(word))
}
