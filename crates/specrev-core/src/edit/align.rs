//! Turns an inexact `old` and its `new` into the smallest change to the file.
//!
//! A model that drops `**` or joins wrapped lines does so in both texts. Replacing only what
//! differs between them keeps the file's own marks and wrapping around the change.

use super::Splice;
use crate::text::Span;
use crate::text::quote::fold::{Folded, is_word};
use crate::text::quote::{Match, MatchStep};

/// Ways to make the edit, best first. Later ones also take in marks that the edit would orphan.
pub(super) fn candidates(hit: &Match, old: &str, new: &str) -> Vec<Splice> {
    let text = hit.source.text();
    let (prefix, suffix) = shared_ends(old, new);
    let MatchStep::Folded(level) = hit.step else {
        return vec![exact(hit, old, new)];
    };
    let file = Folded::new(text, level);
    let quoted = Folded::new(old, level);
    let first = file.origins.partition_point(|origin| origin.start < hit.span.start);
    let first = first + usize::from(file.origins[first].is_empty());
    // A gap is what lies between two characters that both texts share: spacing and marks.
    let file_gaps = gaps(&file, text.len(), first..first + quoted.text.len());
    let old_gaps = gaps(&quoted, old.len(), 0..quoted.text.len());
    let last = old_gaps.len() - 1;

    let index = old_gaps.iter().rposition(|gap| gap.start <= prefix).unwrap_or(0);
    let (start, kept_prefix) = match (&old_gaps[index], &file_gaps[index]) {
        (gap, there) if prefix >= gap.end && index < last => (there.end, gap.end),
        (gap, there) if index == 0 => (reach_back(text, there, &old[gap.clone()]), 0),
        (gap, there) if gap.is_empty() && prefix == old.len() && suffix == 0 => {
            (there.start + closing_marks(&text[there.clone()]), gap.start)
        }
        (gap, there) => (there.start, gap.start),
    };
    let changed_end = old.len() - suffix;
    let index = old_gaps.iter().position(|gap| gap.end >= changed_end).unwrap_or(last);
    let (end, kept_from) = match (&old_gaps[index], &file_gaps[index]) {
        (gap, there) if changed_end <= gap.start && index > 0 => (there.start, gap.start),
        (gap, there) if index == last => (reach_forward(text, there, &old[gap.clone()]), old.len()),
        (gap, there) => (there.end, gap.end),
    };
    let end = end.max(start);
    let inserted = &new[kept_prefix..new.len() - (old.len() - kept_from)];

    let wider_start = text[..start].trim_end_matches(is_emphasis).len();
    let wider_end = end + closing_marks(&text[end..]);
    [start..end, wider_start..end, start..wider_end, wider_start..wider_end]
        .into_iter()
        .map(|span| Splice { span, text: inserted.to_owned() })
        .collect()
}

/// Trims the shared ends here too, so that the line endings within them stay as they are.
fn exact(hit: &Match, old: &str, new: &str) -> Splice {
    let old = hit.source.with_line_endings_at(0, old);
    let new = hit.source.with_line_endings_at(0, new);
    let (prefix, suffix) = shared_ends(&old, &new);
    Splice {
        span: hit.span.start + prefix..hit.span.end - suffix,
        text: new[prefix..new.len() - suffix].to_owned(),
    }
}

/// The lengths of the whole words that both texts start with and end with.
fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    let is_break = |text: &str, at: usize| {
        text.split_at_checked(at).is_some_and(|(before, after)| {
            let splits_word = before.ends_with(is_word) && after.starts_with(is_word);
            !(splits_word || before.ends_with('\r') && after.starts_with('\n'))
        })
    };
    let same = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let prefix = (0..=same).rfind(|&at| is_break(old, at) && is_break(new, at)).unwrap_or(0);
    let backwards = old[prefix..].bytes().rev().zip(new[prefix..].bytes().rev());
    let same = backwards.take_while(|(a, b)| a == b).count();
    let suffix = (0..=same)
        .rfind(|&length| is_break(old, old.len() - length) && is_break(new, new.len() - length));
    (prefix, suffix.unwrap_or(0))
}

/// The original bytes before each folded character of `range`, and after the last.
/// Inside one original character the gap is the character's start.
fn gaps(folded: &Folded, text_length: usize, range: Span) -> Vec<Span> {
    let is_content = |&at: &usize| !folded.origins[at].is_empty();
    let end_before = |at: usize| (0..at).rfind(is_content).map_or(0, |at| folded.origins[at].end);
    let mut gaps: Vec<Span> = range
        .clone()
        .filter(|at| is_content(at) && folded.text.is_char_boundary(*at))
        .map(|at| end_before(at).min(folded.origins[at].start)..folded.origins[at].start)
        .collect();
    let next = folded.origins.get(range.end).map_or(text_length, |origin| origin.start);
    gaps.push(end_before(range.end)..next);
    gaps
}

/// Where in the file's `gap` the `quoted` bullet, marks or blank lines before a passage begin.
fn reach_back(text: &str, gap: &Span, quoted: &str) -> usize {
    let Some(outermost) = quoted.chars().next() else { return gap.end };
    let count = quoted.matches(outermost).count();
    let found = text[gap.clone()].rmatch_indices(outermost).take(count).last();
    let start = found.map_or(gap.end, |(at, _)| gap.start + at);
    start - usize::from(text[..start].ends_with('\r') && text[start..].starts_with('\n'))
}

fn reach_forward(text: &str, gap: &Span, quoted: &str) -> usize {
    let Some(outermost) = quoted.chars().next_back() else { return gap.start };
    let count = quoted.matches(outermost).count();
    let found = text[gap.clone()].match_indices(outermost).take(count).last();
    found.map_or(gap.start, |(at, mark)| gap.start + at + mark.len())
}

fn closing_marks(text: &str) -> usize {
    text.len() - text.trim_start_matches(is_emphasis).len()
}

fn is_emphasis(c: char) -> bool {
    matches!(c, '*' | '_' | '`' | '~')
}
