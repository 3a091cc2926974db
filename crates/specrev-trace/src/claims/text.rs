//! Reads addresses out of a test's name and comments.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;

use super::index::{AddressIndex, ItemRef};
use crate::criteria::address::{self, Token};

/// `US1/AC2` has four.
const MAX_ID_TOKENS: usize = 8;
/// Bounds the search for a name that holds commas.
const MAX_NAME_PIECES: usize = 6;
/// Words that make a bare number an address.
const NUMBER_WORDS: [&str; 6] =
    ["req", "reqs", "requirement", "requirements", "criterion", "criteria"];
const NAME_OPENERS: [&str; 4] = ["test", "it", "should", "scenario"];

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:\b(covers|validates|verifies)[*_]*\s*:|@(covers)\b:?|^\W*(scenario)[*_]*:)[*_\s]*",
    )
});
static SPEC_HINT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\W*(?:feature|spec)[*_]*:[*_\s]*([^,*]*[^,*\s])"));
/// `TODO: FR-003` and `does not cover FR-003` claim nothing.
static DISCLAIMER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(todo|fixme|not|never|no|without|except|unlike|see)\b|n't\b"));
static ID_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?i:requirements? +)?([A-Z][A-Z/_\d-]*\d[a-z]?|\d+(\.\d+)+)(\.\d+)*\b")
});
static QUALIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\w./-]+)#$"));

/// An address that some text holds.
#[derive(Debug)]
pub(super) struct Reference<'a> {
    pub span: Range<usize>,
    /// What stands before `#`.
    pub qualifier: Option<String>,
    /// All that it may mean. Empty if no spec defines it.
    pub entries: &'a [ItemRef],
    /// Whether a marker such as `covers:` says that it is meant as a claim.
    pub is_marked: bool,
    /// Whether it ends a range that the reference before it opens.
    pub ends_range: bool,
}

#[derive(Debug, Default)]
pub(super) struct CommentClaims<'a> {
    pub references: Vec<Reference<'a>>,
    /// The spec that a line such as `Feature: book-holds` names.
    pub spec_hint: Option<String>,
}

/// A name claims the IDs in it, or the criterion that it is wholly named after.
pub(super) fn in_name<'a>(name: &str, known: &'a AddressIndex) -> Vec<Reference<'a>> {
    let tokens = address::tokens(name);
    let opening =
        tokens.iter().take_while(|token| NAME_OPENERS.contains(&token.text.as_str())).count();
    let named = (0..=opening).filter(|skipped| tokens.len() - skipped >= 2).find_map(|skipped| {
        let span = tokens[skipped].span.start..name.len();
        Some(Reference::new(span.clone(), known.name(&name[span])?, false))
    });
    match named {
        Some(reference) => vec![reference],
        None => ids(name, &tokens, Some(opening), known),
    }
}

/// With `takes_bare_ids`, an ID needs no marker.
pub(super) fn in_comment<'a>(
    comment: &str,
    takes_bare_ids: bool,
    known: &'a AddressIndex,
) -> CommentClaims<'a> {
    let mut reading = CommentClaims::default();
    let mut start = 0;
    let mut continues_list = false;
    for line in comment.split_inclusive('\n') {
        let body = line.trim_end_matches(|c: char| c.is_whitespace() || "*/\"'_".contains(c));
        if let Some(hint) = SPEC_HINT.captures(body) {
            reading.spec_hint = Some(hint[1].to_owned());
        }
        let marker = MARKER.captures(body);
        let marker_span = marker.as_ref().and_then(|found| found.get(0));
        let list_start = match marker_span {
            Some(marker) => Some(marker.end()),
            None if continues_list => body.find(char::is_alphanumeric),
            None => None,
        };
        let before_end = marker_span.map(|marker| marker.start()).or(list_start);
        let before = &body[..before_end.unwrap_or(body.len())];
        let disclaimed = DISCLAIMER.find(before).map(|found| found.start());
        let mut found = Vec::new();
        if takes_bare_ids || SPEC_HINT.is_match(before) {
            let prose = &before[..disclaimed.unwrap_or(before.len())];
            found = ids(prose, &address::tokens(prose), Some(0), known);
        }
        if let Some(at) = list_start
            && (disclaimed.is_none() || !found.is_empty())
        {
            let word = |group| marker.as_ref().and_then(|m| m.get(group)).map(|word| word.as_str());
            let is_covers =
                word(1).or(word(2)).is_some_and(|word| word.eq_ignore_ascii_case("covers"));
            let listed = in_list(&body[at..], is_covers, known).into_iter();
            found.extend(listed.map(|reference| reference.moved(at)));
        }
        continues_list = list_start.is_some() && body.ends_with(',');
        reading.references.extend(found.into_iter().map(|reference| reference.moved(start)));
        start += line.len();
    }
    reading
}

/// What follows a marker. With `expects_names`, words that name nothing are an unknown address.
pub(super) fn in_list<'a>(
    list: &str,
    expects_names: bool,
    known: &'a AddressIndex,
) -> Vec<Reference<'a>> {
    let commas = list.match_indices([',', ';', '、']);
    let breaks: Vec<_> = commas
        .map(|(at, comma)| at..at + comma.len())
        .chain(std::iter::once(list.len()..list.len()))
        .collect();
    let mut references: Vec<Reference> = Vec::new();
    let (mut piece, mut start) = (0, 0);
    while piece < breaks.len() {
        start += list[start..].len() - list[start..].trim_start().len();
        let text = list.get(start..breaks[piece].start).unwrap_or_default().trim_end();
        let qualifier =
            text.split_once('#').map(|(spec, _)| spec).filter(|spec| !spec.contains(' '));
        let at = start + qualifier.map_or(0, |spec| spec.len() + 1);
        let mut longest_first = (piece..breaks.len().min(piece + MAX_NAME_PIECES)).rev();
        let named = longest_first
            .find_map(|last| Some((last, known.name(list.get(at..breaks[last].start)?)?)));
        let mut found = match named {
            Some((last, entries)) => {
                piece = last;
                vec![Reference::new(at..breaks[last].start, entries, true)]
            }
            None => {
                let rest = list.get(at..start + text.len()).unwrap_or_default();
                let mut found = ids(rest, &address::tokens(rest), None, known);
                let shaped = ID_SHAPE
                    .captures(rest)
                    .and_then(|shape| Some(shape.get(1)?.start()..shape.get(0)?.end()));
                let may_be_name = !rest.is_empty() && (piece == 0 || !rest.contains(' '));
                let worded =
                    (expects_names && found.is_empty() && may_be_name).then_some(0..rest.len());
                let is_new = |span: &Range<usize>| {
                    found.first().is_none_or(|first| first.span.start >= span.end)
                };
                if let Some(span) = shaped.or(worded).filter(is_new) {
                    found.insert(0, Reference::new(span, &[], true));
                }
                found.into_iter().map(|reference| reference.moved(at)).collect()
            }
        };
        // `holds#FR-1, FR-2` qualifies both.
        let inherited =
            qualifier.map(str::to_owned).or_else(|| references.last()?.qualifier.clone());
        for reference in &mut found {
            reference.qualifier = reference.qualifier.take().or_else(|| inherited.clone());
        }
        references.append(&mut found);
        start = breaks[piece].end;
        piece += 1;
    }
    references
}

/// The known IDs in `text`. Outside a list, `opening` is the token at which its own words start:
/// only there is something as common as `A1` taken for an ID.
fn ids<'a>(
    text: &str,
    tokens: &[Token],
    opening: Option<usize>,
    known: &'a AddressIndex,
) -> Vec<Reference<'a>> {
    let gap = |index: usize| &text[tokens[index - 1].span.end..tokens[index].span.start];
    let is_tight = |index: usize| {
        let is_worded = !tokens[index - 1].is_number() && tokens[index].is_number();
        matches!(gap(index), "" | "-" | "_" | "." | "/" | "__")
            || gap(index) == " " && (is_worded || !tokens[index].is_number())
    };
    let mut found: Vec<Reference> = Vec::new();
    let (mut at, mut last_end) = (0, usize::MAX);
    while at < tokens.len() {
        let first = &tokens[at];
        let is_announced = at > 0 && NUMBER_WORDS.contains(&tokens[at - 1].text.as_str())
            || at == last_end && matches!(gap(at).trim(), "," | "-" | "–");
        let is_distinct = !first.is_number() && (first.text.len() > 1 || opening == Some(at));
        let is_inside_number =
            at > 0 && first.is_number() && tokens[at - 1].is_number() && gap(at) == ".";
        // The `AC2` of `US9/AC2` and the `FR-1` of `APP-FR-1` are not IDs of their own.
        let is_inside_id = at > 0
            && at != last_end
            && matches!(gap(at), "/" | "-")
            && text[tokens[at - 1].span.clone()]
                .chars()
                .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
        let may_start = (opening.is_none() || is_announced || is_distinct)
            && !is_inside_number
            && !is_inside_id;
        let run = 1
            + (at + 1..tokens.len().min(at + MAX_ID_TOKENS))
                .take_while(|&next| is_tight(next))
                .count();
        let mut ends = (at + 1..=at + run).rev().filter(|&end| {
            let goes_on = tokens.get(end).is_some_and(|next| next.is_number() && gap(end) == ".");
            may_start && tokens[end - 1].is_number() && !goes_on
        });
        let Some((end, entries)) =
            ends.find_map(|end| Some((end, known.id(&address::key_of(&tokens[at..end]))?)))
        else {
            at += 1;
            continue;
        };
        let mut reference =
            Reference::new(first.span.start..tokens[end - 1].span.end, entries, opening.is_none());
        let before = &text[..first.span.start];
        if before.ends_with('#') {
            reference.qualifier = QUALIFIER.captures(before).map(|spec| spec[1].to_owned());
        }
        if let Some(previous) = found.last()
            && opening.is_none()
        {
            let between = text[previous.span.end..first.span.start].trim();
            reference.ends_range = matches!(between, "-" | "–" | ".." | "to" | "through");
        }
        found.push(reference);
        at = end;
        last_end = end;
    }
    found
}

impl<'a> Reference<'a> {
    fn new(span: Range<usize>, entries: &'a [ItemRef], is_marked: bool) -> Self {
        Self { span, qualifier: None, entries, is_marked, ends_range: false }
    }

    fn moved(self, by: usize) -> Self {
        Self { span: self.span.start + by..self.span.end + by, ..self }
    }
}
