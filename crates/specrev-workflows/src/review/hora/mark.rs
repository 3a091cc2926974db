//! The comment by which a review knows its own rows and questions again.

use specrev_core::{Finding, Rule};
use specrev_run::prompt::one_line;

use crate::judge::similarity;

const OPENING: &str = "<!-- specrev-review v1 ";
const CLOSING: &str = " -->";

/// A finding as a record remembers it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Sighting {
    pub id: String,
    pub rule: String,
    /// Of the spec when the finding was last seen.
    pub text_hash: String,
    line: usize,
    /// Escaped for a table cell or a heading.
    pub title: String,
    /// `file:line`, for people. Empty when read from a record.
    pub place: String,
}

pub(super) fn is_offline(rule: &str) -> bool {
    Rule::named(rule).is_some()
}

/// Any text as one line that cannot end a cell, open a comment or make a link.
pub(super) fn escape(text: &str) -> String {
    one_line(text)
        .replace('\\', "\\\\")
        .replace('|', "\\|")
        .replace('[', "\\[")
        .replace('<', "&lt;")
}

impl Sighting {
    pub(super) fn of(finding: &Finding, text_hash: &str) -> Self {
        let Finding { id, rule, message, location, .. } = finding;
        Self {
            id: id.clone(),
            rule: rule.clone(),
            text_hash: text_hash.to_owned(),
            line: location.line,
            title: escape(message),
            place: escape(&format!("{}:{}", location.file, location.line)),
        }
    }

    /// The mark in `text`, and where it stands.
    pub(super) fn read(text: &str, title: &str) -> Option<(Self, std::ops::Range<usize>)> {
        let start = text.find(OPENING)?;
        let inside = text[start + OPENING.len()..].split_once(CLOSING)?.0;
        let [id, rule, text_hash, line] = inside.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let [id, rule, text_hash, title] = [id, rule, text_hash, title.trim()].map(str::to_owned);
        let sighting =
            Self { id, rule, text_hash, line: line.parse().ok()?, title, place: String::new() };
        Some((sighting, start..start + OPENING.len() + inside.len() + CLOSING.len()))
    }

    pub(super) fn mark(&self) -> String {
        format!("{OPENING}{} {} {} {}{CLOSING}", self.id, self.rule, self.text_hash, self.line)
    }

    pub(super) fn is_offline(&self) -> bool {
        is_offline(&self.rule)
    }
}

/// For each new sighting, the key of the recorded one that it repeats. The surest pairs go first.
pub(super) fn pair(new: &[Sighting], recorded: &[(usize, Sighting)]) -> Vec<Option<usize>> {
    // A rule always uses the same words, and like words from it mean another finding. A reader
    // words and quotes a defect anew each time.
    fn by_readers(a: &Sighting, b: &Sighting) -> bool {
        !a.is_offline() && !b.is_offline()
    }
    let tests: [fn(&Sighting, &Sighting) -> bool; 5] = [
        |a, b| a.id == b.id && a.title == b.title,
        |a, b| a.rule == b.rule && a.title == b.title,
        |a, b| by_readers(a, b) && similarity(&a.title, &b.title) >= 0.6,
        |a, b| by_readers(a, b) && a.id == b.id,
        |a, b| {
            by_readers(a, b)
                && (&a.text_hash, a.line) == (&b.text_hash, b.line)
                && similarity(&a.title, &b.title) >= 0.2
        },
    ];
    let mut pairs = vec![None; new.len()];
    let mut free: Vec<&(usize, Sighting)> = recorded.iter().collect();
    for is_same in tests {
        for (sighting, pair) in new.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            *pair =
                free.iter().position(|(_, old)| is_same(sighting, old)).map(|at| free.remove(at).0);
        }
    }
    pairs
}
