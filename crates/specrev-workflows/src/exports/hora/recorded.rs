//! A review marks its own rows and questions with a comment, so that a later one recognises them.

use specrev_core::{Finding, Rule, Span};
use specrev_run::prompt::one_line;

use crate::judge::similarity;

const OPENING: &str = "<!-- specrev-review v1 ";
const CLOSING: &str = " -->";

/// A finding as a row or a question records it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct RecordedFinding {
    pub id: String,
    pub rule: String,
    /// The hash of the spec's text when the finding was last reported.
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
    let text = one_line(text).replace('\\', "\\\\");
    text.replace('|', "\\|").replace('[', "\\[").replace('<', "&lt;")
}

impl RecordedFinding {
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

    /// The finding whose comment is in `text`, and where that comment is.
    pub(super) fn read(text: &str, title: &str) -> Option<(Self, Span)> {
        let start = text.find(OPENING)?;
        let inside = text[start + OPENING.len()..].split_once(CLOSING)?.0;
        let [id, rule, text_hash, line] = inside.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let [id, rule, text_hash, title] = [id, rule, text_hash, title.trim()].map(str::to_owned);
        let recorded =
            Self { id, rule, text_hash, line: line.parse().ok()?, title, place: String::new() };
        Some((recorded, start..start + OPENING.len() + inside.len() + CLOSING.len()))
    }

    pub(super) fn comment(&self) -> String {
        format!("{OPENING}{} {} {} {}{CLOSING}", self.id, self.rule, self.text_hash, self.line)
    }
}

/// For each new finding, the key of the old one that it repeats. The surest pairs are made first.
pub(super) fn pair(
    new: &[RecordedFinding],
    old: &[(usize, RecordedFinding)],
) -> Vec<Option<usize>> {
    // A rule always uses the same words, so merely similar words from it mean another finding.
    // A model words and quotes a defect anew each time.
    fn by_model(a: &RecordedFinding, b: &RecordedFinding) -> bool {
        !is_offline(&a.rule) && !is_offline(&b.rule)
    }
    let tests: [fn(&RecordedFinding, &RecordedFinding) -> bool; 5] = [
        |a, b| a.id == b.id && a.title == b.title,
        |a, b| a.rule == b.rule && a.title == b.title,
        |a, b| by_model(a, b) && similarity(&a.title, &b.title) >= 0.6,
        |a, b| by_model(a, b) && a.id == b.id,
        |a, b| {
            by_model(a, b)
                && a.text_hash == b.text_hash
                && a.line == b.line
                && similarity(&a.title, &b.title) >= 0.2
        },
    ];
    let mut pairs = vec![None; new.len()];
    let mut unpaired: Vec<_> = old.iter().collect();
    for is_same in tests {
        for (new, pair) in new.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            if let Some(position) = unpaired.iter().position(|(_, old)| is_same(new, old)) {
                *pair = Some(unpaired.remove(position).0);
            }
        }
    }
    pairs
}
