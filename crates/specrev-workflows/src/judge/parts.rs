//! Packs files into as few requests as will hold them. Nothing is ever left out.

use serde::{Deserialize, Serialize};
use specrev_project::{Failure, Status};
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{self, Prompt};

/// For a model whose limit is not known. Reviewers read longer requests less closely.
const USUAL_LIMIT_TOKENS: u64 = 100_000;
const LEAST_ROOM_TOKENS: u64 = 500;
/// For a piece's tags and its line in a list of files.
const OVERHEAD_TOKENS: u64 = 45;

/// One file's text, or its diff.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Piece {
    pub kind: String,
    pub file: String,
    pub text: String,
}

#[derive(Debug, Default)]
pub(crate) struct Part {
    /// The kind and file of each piece that is here, whole or in part.
    pub holds: Vec<(String, String)>,
    pub text: String,
    tokens: u64,
}

impl Piece {
    pub(crate) fn new(kind: &str, file: &str, text: &str) -> Self {
        Self { kind: kind.to_owned(), file: file.to_owned(), text: text.to_owned() }
    }
}

/// How many tokens are left for pieces beside what every request holds.
pub(crate) fn room(limit: Option<u64>, fixed: &Prompt) -> Result<u64, Failure> {
    let fixed = fixed.tokens();
    let limit = limit.unwrap_or(USUAL_LIMIT_TOKENS.max(fixed * 2));
    limit.checked_sub(fixed).filter(|&room| room >= LEAST_ROOM_TOKENS).ok_or_else(|| {
        let message = format!("the spec and instructions take {fixed} of the model's {limit} tokens, which leaves no room for code");
        Failure::new(Status::Error, message, "start again with a model that has a larger context")
    })
}

/// At least one part. A piece is split, between lines, only if it is larger than a whole part.
pub(crate) fn pack(pieces: &[Piece], room: u64) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut open = Part::default();
    for piece in pieces {
        let overhead = OVERHEAD_TOKENS + 2 * estimate_tokens(&piece.file);
        let chunks = split(&piece.text, room.saturating_sub(overhead).max(1));
        for (index, chunk) in chunks.iter().enumerate() {
            let tokens = estimate_tokens(chunk) + overhead;
            if open.tokens > 0 && open.tokens + tokens > room {
                parts.push(std::mem::take(&mut open));
            }
            let name = match chunks.len() {
                1 => piece.file.clone(),
                all => format!("{} (piece {} of {all})", piece.file, index + 1),
            };
            open.text += &prompt::enclose(&piece.kind, &name, chunk);
            open.holds.push((piece.kind.clone(), piece.file.clone()));
            open.tokens += tokens;
        }
    }
    parts.push(open);
    parts
}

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
