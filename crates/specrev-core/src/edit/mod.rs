//! The one path by which a spec is changed. Rule fixes and model edits both become a [`Splice`].

mod align;
mod frozen;
mod markup;
#[cfg(test)]
mod tests;

use thiserror::Error;

use crate::text::quote::Matcher;
use crate::text::{Source, Span, mask};

/// Puts `text` in place of `span`, and touches no other byte.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splice {
    pub span: Span,
    pub text: String,
}

/// Why an edit was not made. The messages are written for the edit's author.
#[derive(Debug, Clone, PartialEq, Eq, Error)]
pub enum Refusal {
    #[error("`{0}` is not a file of the spec that may be edited")]
    ForeignFile(String),
    #[error("`old` is empty; to add text, quote the passage it follows and repeat that in `new`")]
    NoAnchor,
    #[error("`old` is not in the spec")]
    NotFound,
    #[error("`old` occurs in {0} places; quote enough to single one out")]
    Ambiguous(usize),
    #[error("the edit changes nothing")]
    NoChange,
    #[error("the edit leaves {0} unbalanced")]
    Unbalanced(&'static str),
    #[error("the edit holds a control character")]
    ControlCharacter,
    #[error("the edit writes `[key]` or `withheld-…`, which stand for secrets; use other words")]
    Mask,
    #[error("the edit changes the part in `<{0}>`, which only a person may change; ask instead")]
    Frozen(&'static str),
}

impl Splice {
    /// The file after this splice. New lines take the ending in use at that place.
    pub fn apply(&self, source: &Source) -> Result<Source, Refusal> {
        apply_together(source, &[self])
    }

    /// The text to write, unless it may not be written.
    fn insertion(&self, source: &Source) -> Result<String, Refusal> {
        let removed = source.text().get(self.span.clone()).ok_or(Refusal::NotFound)?;
        if let Some(tag) = frozen::reached_by(source.text(), &self.span) {
            return Err(Refusal::Frozen(tag));
        }
        let is_unwelcome =
            |c: char| c.is_control() && !"\t\r\n".contains(c) && !removed.contains(c);
        if self.text.contains(is_unwelcome) {
            return Err(Refusal::ControlCharacter);
        }
        if mask::count(&self.text) > mask::count(removed) {
            return Err(Refusal::Mask);
        }
        let inserted = source.with_line_endings_at(self.span.start, &self.text);
        if inserted == removed { Err(Refusal::NoChange) } else { Ok(inserted) }
    }
}

/// The file after those splices that are not refused, and how many those are. They must be in the
/// order of the text, and not overlap.
pub fn apply_all(source: &Source, splices: &[&Splice]) -> (Source, usize) {
    // Each attempt parses the whole file, so splices go one by one only around a refusal.
    match apply_together(source, splices) {
        Ok(edited) => (edited, splices.len()),
        Err(_) if splices.len() <= 1 => (source.clone(), 0),
        Err(_) => {
            let (earlier, later) = splices.split_at(splices.len() / 2);
            let (source, made_later) = apply_all(source, later);
            let (source, made_earlier) = apply_all(&source, earlier);
            (source, made_earlier + made_later)
        }
    }
}

fn apply_together(source: &Source, splices: &[&Splice]) -> Result<Source, Refusal> {
    if splices.is_empty() {
        return Ok(source.clone());
    }
    let old = source.text();
    let mut new = String::new();
    let mut inserted = String::new();
    let mut done = 0;
    for splice in splices {
        let insertion = splice.insertion(source)?;
        new += old.get(done..splice.span.start).ok_or(Refusal::NotFound)?;
        new += &insertion;
        inserted += &insertion;
        done = splice.span.end;
    }
    new += &old[done..];
    match markup::newly_unbalanced(old, &new, &inserted) {
        Some(mark) => Err(Refusal::Unbalanced(mark)),
        None => Ok(Source::new(source.path(), new)),
    }
}

/// A model's edit, placed.
#[derive(Debug, Clone)]
pub struct Placed {
    /// What was replaced, in the file as it was.
    pub splice: Splice,
    /// The file afterwards.
    pub source: Source,
}

/// Replaces the one passage of `sources` that matches `old`. An empty `file` means any of them.
pub fn replace<'a>(
    sources: impl IntoIterator<Item = &'a Source>,
    file: &str,
    old: &str,
    new: &str,
) -> Result<Placed, Refusal> {
    let matches = Matcher::new(sources).find_whole(file, old);
    let matches = matches.ok_or_else(|| Refusal::ForeignFile(file.to_owned()))?;
    let hit = match &matches[..] {
        [hit] => hit,
        [] if old.trim().is_empty() => return Err(Refusal::NoAnchor),
        [] => return Err(Refusal::NotFound),
        _ => return Err(Refusal::Ambiguous(matches.len())),
    };
    if old == new {
        return Err(Refusal::NoChange);
    }
    let mut first_refusal = None;
    for splice in align::candidates(hit, old, new) {
        match splice.apply(hit.source) {
            Ok(source) => return Ok(Placed { splice, source }),
            Err(refusal @ Refusal::Unbalanced(_)) => {
                first_refusal = first_refusal.or(Some(refusal))
            }
            Err(refusal) => return Err(refusal),
        }
    }
    Err(first_refusal.unwrap_or(Refusal::NotFound))
}
