//! The parts of a file that only a person may change.

use crate::text::{self, Span};

const TAGS: [&str; 2] = ["frozen-after-approval", "intent-contract"];

/// The tag of a frozen part that replacing `span` would change. A part that is never closed runs
/// to the end of the file.
pub(super) fn reached_by(file: &str, span: &Span) -> Option<&'static str> {
    TAGS.into_iter().find(|tag| {
        let (opening, closing) = (format!("<{tag}"), format!("</{tag}>"));
        let opens_line = |at: usize| {
            file[..at].trim_end_matches(' ').is_empty()
                || file[..at].trim_end_matches(' ').ends_with(['\n', '\r'])
        };
        let starts = text::occurrences(file, &opening).map(|found| found.start);
        let last = starts.take_while(|&start| start < span.end).filter(|&at| opens_line(at)).last();
        last.is_some_and(|start| {
            let length = file[start..].find(&closing).map(|at| at + closing.len());
            length.is_none_or(|length| span.start < start + length)
        })
    })
}
