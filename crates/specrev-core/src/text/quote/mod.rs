//! Finds a model's quotation in the spec's own text.
//!
//! Models do not quote exactly, so matching goes in steps and the first step with a hit decides:
//! exact; spacing folded; marks folded; ellipses allowed.

pub(crate) mod fold;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use memchr::memmem;

use self::fold::{Folded, Level, is_word};
use super::{Source, Span};

/// The most folded text that one ellipsis may stand for: a few paragraphs.
const LONGEST_OMISSION: usize = 1500;
/// Shorter pieces around an ellipsis would match almost anywhere.
const SHORTEST_PIECE: usize = 3;
/// Enough to tell "one place" from "several" and to give repeated quotations a place each.
const MOST_MATCHES: usize = 64;

/// The words of a passage, without the wrapping and marks that quotation ignores.
/// Stored IDs are hashes of this, so its result must not change.
pub fn normalise(text: &str) -> String {
    Folded::new(text, Level::Marks).text
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MatchStep {
    Exact,
    Folded(Level),
}

/// Every step that an edit may use.
const VERBATIM_STEPS: [MatchStep; 3] =
    [MatchStep::Exact, MatchStep::Folded(Level::Spacing), MatchStep::Folded(Level::Marks)];

#[derive(Debug, Clone)]
pub struct Match<'a> {
    pub source: &'a Source,
    pub span: Span,
    pub(crate) step: MatchStep,
}

/// Searches a set of files. Each is folded at most once per step.
pub struct Matcher<'a> {
    files: Vec<File<'a>>,
}

struct File<'a> {
    source: &'a Source,
    folds: [OnceCell<Folded>; 3],
}

impl<'a> Matcher<'a> {
    pub fn new(sources: impl IntoIterator<Item = &'a Source>) -> Self {
        let file = |source| File { source, folds: Default::default() };
        Self { files: sources.into_iter().map(file).collect() }
    }

    /// The places that `quote` may mean, in file order. `file` is only a hint, as it may be wrong.
    pub fn find(&self, file: &str, quote: &str) -> Vec<Match<'a>> {
        if !quote.contains(char::is_alphanumeric) {
            return Vec::new();
        }
        [self.named(file), self.files.iter().collect()]
            .iter()
            .map(|files| {
                let verbatim = find_verbatim(files, quote);
                if verbatim.is_empty() { find_elided(files, quote) } else { verbatim }
            })
            .find(|matches| !matches.is_empty())
            .unwrap_or_default()
    }

    /// The places that hold all of `text`, without ellipses. `None` if `file` names none of the
    /// files; an empty `file` names all.
    pub(crate) fn find_whole(&self, file: &str, text: &str) -> Option<Vec<Match<'a>>> {
        let files = self.named(file);
        (!files.is_empty()).then(|| find_verbatim(&files, text))
    }

    /// The file with that path, else those whose path ends with it.
    fn named(&self, name: &str) -> Vec<&File<'a>> {
        let name = name.trim().replace('\\', "/");
        let name = name.trim_start_matches("./");
        if let Some(file) = self.files.iter().find(|file| file.source.path() == name) {
            return vec![file];
        }
        let ending = format!("/{name}");
        let is_named = |file: &&File| name.is_empty() || file.source.path().ends_with(&ending);
        self.files.iter().filter(is_named).collect()
    }
}

fn find_verbatim<'a>(files: &[&File<'a>], quote: &str) -> Vec<Match<'a>> {
    VERBATIM_STEPS
        .into_iter()
        .map(|step| files.iter().flat_map(|file| file.find(quote, step)).collect::<Vec<_>>())
        .find(|matches| !matches.is_empty())
        .unwrap_or_default()
}

/// Also forgives what models do at a quotation's edges: capitals, a full stop, quotation marks.
fn find_elided<'a>(files: &[&File<'a>], quote: &str) -> Vec<Match<'a>> {
    let folded = Folded::new(quote, Level::Case).text;
    let pieces: Vec<&str> = folded
        .split("...")
        .map(|piece| piece.trim_matches(|c| ".,;:'()。、".contains(c)))
        .filter(|piece| !piece.is_empty())
        .collect();
    if pieces.iter().any(|piece| piece.len() < SHORTEST_PIECE) {
        return Vec::new();
    }
    files.iter().flat_map(|file| file.find_pieces(&pieces)).collect()
}

impl<'a> File<'a> {
    fn folded(&self, level: Level) -> &Folded {
        self.folds[level as usize].get_or_init(|| Folded::new(self.source.text(), level))
    }

    fn find(&self, quote: &str, step: MatchStep) -> Vec<Match<'a>> {
        let text = self.source.text();
        let spans: Vec<Span> = match step {
            MatchStep::Exact => {
                let quote = self.source.with_line_endings_at(0, quote);
                let hits = occurrences(text, &quote);
                hits.filter(|span| is_whole_words(text, span)).take(MOST_MATCHES).collect()
            }
            MatchStep::Folded(level) => {
                let piece = Folded::new(quote, level).text;
                let hits = self.folded_hits(level, &piece, 0..usize::MAX);
                hits.map(|(_, span)| span).take(MOST_MATCHES).collect()
            }
        };
        spans.into_iter().map(|span| Match { source: self.source, span, step }).collect()
    }

    /// Each hit within `window` of the folded text: its range there, and its original bytes.
    fn folded_hits(
        &self,
        level: Level,
        piece: &str,
        window: Span,
    ) -> impl Iterator<Item = (Span, Span)> {
        let folded = self.folded(level);
        let within = &folded.text[window.start..folded.text.floor_char_boundary(window.end)];
        occurrences(within, piece).filter_map(move |hit| {
            let range = window.start + hit.start..window.start + hit.end;
            let span = folded.origin_of(range.clone())?;
            is_whole_words(self.source.text(), &span).then_some((range, span))
        })
    }

    fn find_pieces(&self, pieces: &[&str]) -> Vec<Match<'a>> {
        let Some((first, rest)) = pieces.split_first() else { return Vec::new() };
        let follow = |(mut range, mut span): (Span, Span)| {
            for piece in rest {
                let window = range.end..range.end + LONGEST_OMISSION + piece.len();
                let (next_range, next_span) =
                    self.folded_hits(Level::Case, piece, window).next()?;
                range = next_range;
                span.end = next_span.end;
            }
            Some(span)
        };
        let starts = self.folded_hits(Level::Case, first, 0..usize::MAX);
        let mut spans: Vec<Span> = starts.filter_map(follow).take(MOST_MATCHES).collect();
        // Of several openings that lead to one ending, the nearest is the one meant.
        spans.dedup_by(|later, earlier| {
            let same_ending = later.end == earlier.end;
            if same_ending {
                earlier.start = later.start;
            }
            same_ending
        });
        let step = MatchStep::Folded(Level::Case);
        spans.into_iter().map(|span| Match { source: self.source, span, step }).collect()
    }
}

/// Includes overlapping hits where the needle is short enough for that to stay cheap.
fn occurrences(text: &str, needle: &str) -> impl Iterator<Item = Span> {
    let finder = memmem::Finder::new(needle);
    let stride = if needle.len() <= 256 { 1 } else { needle.len() };
    let mut from = if needle.trim().is_empty() { text.len() + 1 } else { 0 };
    std::iter::from_fn(move || {
        let start = from + finder.find(text.as_bytes().get(from..)?)?;
        from = start + stride;
        Some(start..start + needle.len())
    })
}

/// `100 MB` is not a quotation of `1100 MB`, nor `R1` of `R10`.
fn is_whole_words(text: &str, span: &Span) -> bool {
    let splits_word = |at: usize| text[..at].ends_with(is_word) && text[at..].starts_with(is_word);
    !splits_word(span.start) && !splits_word(span.end)
}
