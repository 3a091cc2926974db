//! Fits text into a model's context: works out the room that a prompt leaves, and divides what
//! does not fit among several requests. Nothing is ever left out.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use specrev_project::{Failure, Status};
use specrev_run::Run;
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{self, Prompt};

/// How long a prompt a role's model takes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Room {
    /// In tokens, if it is known.
    limit: Option<u64>,
}

impl Room {
    pub(crate) fn of(run: &mut Run<'_>, role: &str) -> Result<Self, Failure> {
        Ok(Self { limit: run.prompt_limit(role)? })
    }

    /// Whether the model's context is so small that every instruction crowds out the spec.
    pub(crate) fn is_tight(self) -> bool {
        self.limit.is_some_and(|limit| limit < 4_500)
    }

    /// Whether a task could include this and still leave most of the room to the spec.
    pub(crate) fn can_spare(self, text: &str) -> bool {
        self.limit.is_none_or(|limit| estimate_tokens(text) <= limit / 6)
    }

    /// The tokens that a prompt of this size could grow by.
    pub(crate) fn left_beside(self, prompt_tokens: u64) -> u64 {
        /// For the schema, the notes around what is added, and a retry's note.
        const OVERHEAD: u64 = 900;
        self.limit.unwrap_or(u64::MAX).saturating_sub(prompt_tokens + OVERHEAD)
    }

    /// The tokens left for the spec beside a task. With no known limit, a spec is sent whole.
    pub(super) fn for_spec(self, task: &str) -> Result<u64, Failure> {
        /// For the system prompt, the schema and a retry's note.
        const OVERHEAD: u64 = 550;
        const LEAST: u64 = 300;
        let limit = self.limit.unwrap_or(u64::MAX);
        let taken = estimate_tokens(task) + OVERHEAD;
        if limit < taken + LEAST {
            let message = format!(
                "the model's context takes a prompt of about {limit} tokens, and even a part of the spec needs {}",
                taken + LEAST
            );
            let help = "give the model a longer context, or choose another";
            return Err(Failure::new(Status::DispatchError, message, help));
        }
        Ok(limit - taken)
    }
}

/// The tokens left for files beside what every request holds.
pub(crate) fn room(limit: Option<u64>, fixed: &Prompt) -> Result<u64, Failure> {
    /// For a model whose limit is not known. Reviewers read longer requests less closely.
    const USUAL_LIMIT: u64 = 100_000;
    const LEAST: u64 = 500;
    let taken = fixed.tokens();
    let limit = limit.unwrap_or(USUAL_LIMIT.max(taken * 2));
    if limit < taken + LEAST {
        let message = format!(
            "the spec and instructions take {taken} of the model's {limit} tokens, which leaves no room for code"
        );
        let help = "start again with a model that has a larger context";
        return Err(Failure::new(Status::Error, message, help));
    }
    Ok(limit - taken)
}

/// Divides items of these sizes, in order, into groups that fit `room`. An item that is too large
/// has a group of its own. `ends_early` is given a group so far and the tokens that it uses.
pub(super) fn group(
    sizes: impl Iterator<Item = u64>,
    room: u64,
    ends_early: impl Fn(&Range<usize>, u64) -> bool,
) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    let mut used = 0;
    for (index, size) in sizes.enumerate() {
        match groups.last_mut() {
            Some(group) if used + size <= room && !ends_early(group, used) => group.end += 1,
            _ => {
                groups.push(index..index + 1);
                used = 0;
            }
        }
        used += size;
    }
    groups
}

/// One file's text, or its diff. Stored in journals.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Piece {
    pub kind: String,
    pub file: String,
    pub text: String,
}

impl Piece {
    pub(crate) fn new(kind: &str, file: &str, text: &str) -> Self {
        Self { kind: kind.to_owned(), file: file.to_owned(), text: text.to_owned() }
    }
}

/// The pieces that go in one request.
#[derive(Debug, Default)]
pub(crate) struct Part {
    /// The kind and file of each piece that is here, whole or in part.
    pub holds: Vec<(String, String)>,
    pub text: String,
}

/// Returns at least one part. A piece is split only if it is larger than a whole part.
pub(crate) fn pack(pieces: &[Piece], room: u64) -> Vec<Part> {
    /// For a piece's tags and its line in a list of files.
    const OVERHEAD: u64 = 45;
    let (mut enclosed, mut sizes) = (Vec::new(), Vec::new());
    for piece in pieces {
        let overhead = OVERHEAD + 2 * estimate_tokens(&piece.file);
        let chunks = split(&piece.text, room.saturating_sub(overhead).max(1));
        for (chunk, number) in chunks.iter().zip(1..) {
            let name = match chunks.len() {
                1 => piece.file.clone(),
                all => format!("{} (piece {number} of {all})", piece.file),
            };
            let held = (piece.kind.clone(), piece.file.clone());
            enclosed.push((held, prompt::enclose(&piece.kind, &name, chunk)));
            sizes.push(estimate_tokens(chunk) + overhead);
        }
    }
    if enclosed.is_empty() {
        return vec![Part::default()];
    }
    let part = |group: Range<usize>| {
        let (holds, text) = enclosed[group].iter().cloned().unzip();
        Part { holds, text }
    };
    group(sizes.into_iter(), room, |_, _| false).into_iter().map(part).collect()
}

/// Halves the text, between lines where possible, until each chunk fits.
fn split(text: &str, room: u64) -> Vec<&str> {
    if estimate_tokens(text) <= room || text.chars().nth(1).is_none() {
        return vec![text];
    }
    let middle =
        text.ceil_char_boundary(text.len() / 2).min(text.floor_char_boundary(text.len() - 1));
    let line_start = text[..middle].rfind('\n').map(|at| at + 1).filter(|&at| at > middle / 2);
    let (first, second) = text.split_at(line_start.unwrap_or(middle));
    [split(first, room), split(second, room)].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_sent_once_and_no_part_is_too_large() {
        let long: String = (0..900).map(|n| format!("line {n}é\n")).collect();
        let pieces = [("a", "small"), ("b", &long), ("c", &"日".repeat(3000))];
        let parts = pack(&pieces.map(|(file, text)| Piece::new("diff", file, text)), 500);
        let sent: String = parts.iter().map(|part| part.text.as_str()).collect();
        assert!(long.lines().all(|line| sent.matches(line).count() == 1));
        assert_eq!(sent.matches('日').count(), 3000);
        assert!(parts.iter().all(|part| estimate_tokens(&part.text) <= 500));
    }
}
