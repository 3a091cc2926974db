//! Tells a mention of another feature's or document's ID from one of this spec's own.

use crate::spec::Mention;
use crate::syntax::Document;
use crate::text::{self, path};

const DOCUMENT_NAMES: [&str; 6] = ["PRD", "SRS", "BRD", "FRD", "upstream", "parent"];

/// How many bytes around a mention are read: enough for "feature 003's FR-001, FR-004 and FR-009".
const REACH: usize = 60;

/// A word near a mention that may name where the ID is defined.
struct Home<'a> {
    word: &'a str,
    /// The text calls it a feature or a spec, so that even a short number is its name.
    is_feature: bool,
}

/// The feature or file to which the words around a mention assign it, unless that is this spec.
pub(super) fn owner_named<'a>(
    spec: &str,
    documents: &'a [Document],
    mention: &Mention,
) -> Option<&'a str> {
    let file = &documents[mention.document];
    if let Some(link) = file.link_at(mention.text.start) {
        let target = link.target.split('#').next().unwrap_or_default();
        let linked = path::resolve(path::parent(file.path()), target);
        let is_own =
            target.is_empty() || documents.iter().any(|own| Some(own.path()) == linked.as_deref());
        return (!is_own).then_some(target);
    }
    let text = file.all_text();
    let homes = [home_before(text, mention.text.start), home_after(text, mention.text.end)];
    let named = homes.into_iter().find_map(|home| home?.foreign_name(spec, documents, file));
    named.or_else(|| other_story(file, mention))
}

/// The number in "Story 2.1 did this in Task 7", unless the file is that story.
fn other_story<'a>(file: &'a Document, mention: &Mention) -> Option<&'a str> {
    if mention.id.contains('-') || mention.key.family() == "US" {
        return None;
    }
    let before = file.sentence_at(mention.text.clone()).start..mention.text.start;
    let story = text::find_words(&file.all_text()[before.clone()], "Story").last()?;
    let rest = file.all_text()[before.start + story.end..before.end].trim_start();
    let number = rest
        .split([' ', '\'', ','])
        .next()
        .filter(|it| text::digits(it) > 0 && it.contains(['.', '-']))?;
    let is_own = file.headings().first().is_some_and(|title| text::has_word(&title.title, number));
    (!is_own).then_some(number)
}

/// The home in "feature 003's FR-001" or "PRD FR-001".
fn home_before(text: &str, start: usize) -> Option<Home<'_>> {
    let bytes = text.as_bytes();
    let from = text.floor_char_boundary(start.saturating_sub(REACH));
    let ends_clause = |&at: &usize| {
        matches!(bytes[at], b'\n' | b'\t' | b';')
            || bytes[at] == b' ' && at > from && bytes[at - 1] == b'.'
    };
    let before = &text[(from..start).rfind(ends_clause).map_or(from, |at| at + 1)..start];
    // Go back over the IDs listed before this one, and the small words between them.
    let mut words = before
        .rsplit([' ', '(', ')', '[', ']', ',', '`', '§'])
        .filter(|word| word.contains(char::is_alphanumeric));
    let is_filler = |word: &str| {
        matches!(word, "and" | "or" | "'s" | "its" | "spec" | "task" | "tasks")
            || super::WrittenId::read(word).is_some()
    };
    let word = words.find(|word| !is_filler(word)).filter(|word| may_name_a_home(word))?;
    // A task names the file that it works on before its citations, which are not defined there.
    let is_apart =
        before.rsplit(word).next().is_some_and(|between| between.contains(['(', '[', ')', ',']));
    let is_spec_folder = word.contains("specs/") && !word.contains(".md");
    if is_apart && !is_spec_folder {
        return None;
    }
    let is_feature =
        words.next().is_some_and(names_a_spec) || before.contains(&format!("spec {word}"));
    Some(Home { word, is_feature })
}

/// The home in "FR-001 of spec 003" or "FR-001 from the PRD".
fn home_after(text: &str, end: usize) -> Option<Home<'_>> {
    let after = text[end..text.floor_char_boundary(end + REACH)].split(['\n', '\t']).next()?;
    let mut words = after.split([' ', '(', ')', ',', '`']).filter(|word| !word.is_empty());
    let preposition = words.next().filter(|word| matches!(*word, "of" | "in" | "from"))?;
    let word = words.find(|word| *word != "the")?;
    // "Implement FR-001 in docs/guide.md" says where the work goes.
    if preposition == "in" && word.contains(".md") && !word.contains("spec") {
        return None;
    }
    let is_feature = names_a_spec(word);
    Some(Home { word: if is_feature { words.next()? } else { word }, is_feature })
}

impl<'a> Home<'a> {
    /// Its name, if it is a feature or document other than the spec that `file` belongs to.
    fn foreign_name(self, spec: &str, documents: &[Document], file: &Document) -> Option<&'a str> {
        let word = self
            .word
            .trim_end_matches("'s")
            .trim_end_matches(['.', ':', '/', '*', '-'])
            .trim_start_matches('#');
        let is_numbered = |part: &&str| {
            let digits = text::digits(part);
            match part[digits..].strip_prefix('-') {
                Some(rest) => digits >= 3 && text::digits(rest) == 0,
                None => {
                    digits == part.len()
                        && (digits == 3 && part.starts_with('0') || digits > 0 && self.is_feature)
                }
            }
        };
        if let Some(feature) = word.split('/').find(is_numbered) {
            let own = path::name(spec);
            return (feature[..text::digits(feature)] != own[..text::digits(own)])
                .then_some(feature);
        }
        let is_foreign = if path::is_markdown(word) {
            let is_bare = matches!(path::name(path::parent(word)), "" | "." | "..");
            let ending = if is_bare { path::name(word) } else { word.trim_start_matches('/') };
            !documents.iter().any(|own| path::ends_with(own.path(), ending))
        } else {
            DOCUMENT_NAMES.contains(&word) && !text::lower(file.path()).contains(&text::lower(word))
        };
        is_foreign.then_some(word)
    }
}

/// Rules out ordinary words, which most are, before the slower tests.
fn may_name_a_home(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit() || byte == b'.')
        || DOCUMENT_NAMES.iter().any(|name| word.trim_start_matches('#').starts_with(name))
}

fn names_a_spec(word: &str) -> bool {
    ["feature", "spec", "spike"].iter().any(|name| name.eq_ignore_ascii_case(word))
}
