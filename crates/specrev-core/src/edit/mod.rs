//! The one path by which a spec is changed. Rule fixes and model edits both become a [`Splice`].

mod align;
mod markup;
#[cfg(test)]
mod tests;

use thiserror::Error;

use crate::quote::Matcher;
use crate::{Source, Span, mask};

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
}

impl Splice {
    /// The file after this splice. New lines take the ending in use at that place.
    pub fn apply(&self, source: &Source) -> Result<Source, Refusal> {
        let old = source.text();
        let (Some(before), Some(removed), Some(after)) =
            (old.get(..self.span.start), old.get(self.span.clone()), old.get(self.span.end..))
        else {
            return Err(Refusal::NotFound);
        };
        let is_unwelcome =
            |c: char| c.is_control() && !"\t\r\n".contains(c) && !removed.contains(c);
        if self.text.contains(is_unwelcome) {
            return Err(Refusal::ControlCharacter);
        }
        if mask::count(&self.text) > mask::count(removed) {
            return Err(Refusal::Mask);
        }
        let inserted = source.with_line_endings_at(self.span.start, &self.text);
        if inserted == removed {
            return Err(Refusal::NoChange);
        }
        let new = [before, &inserted, after].concat();
        match markup::newly_unbalanced(old, &new, &inserted) {
            Some(mark) => Err(Refusal::Unbalanced(mark)),
            None => Ok(Source::new(source.path(), new)),
        }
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
            Err(refusal @ Refusal::Unbalanced(_)) => _ = first_refusal.get_or_insert(refusal),
            Err(refusal) => return Err(refusal),
        }
    }
    Err(first_refusal.unwrap_or(Refusal::NotFound))
}
