//! `[REVIEW NOTE: …]`: marks a passage that the passes have stopped editing.

use specrev_core::edit::Splice;
use specrev_core::passage::Margin;
use specrev_core::{Document, Location, Source};
use specrev_project::outbound;
use specrev_run::prompt::one_line;

const OPENING: &str = "[REVIEW NOTE:";

pub(crate) fn count(sources: &[Source]) -> usize {
    sources.iter().map(|source| source.text().matches(OPENING).count()).sum()
}

/// The file with a note after the passage. `None` if it cannot go there.
pub(crate) fn add(source: &Source, place: &Location, words: &str) -> Option<Source> {
    // The words are a model's, and must not become markup.
    let words = one_line(
        &outbound::mask(words)
            .replace("withheld-", "withheld ")
            .replace(['[', ']', '<', '>', '*', '_', '`', '|', '~', '\\', '$'], " "),
    );
    let note = format!("{OPENING} {words}]");
    let document = Document::parse(source.clone()).ok()?;
    let Margin { at, is_inline } = document.margin_after(place.span.end.saturating_sub(1))?;
    let is_followed = !source.text()[source.line_span(source.line_of(at) + 1)].trim().is_empty();
    let text = if is_inline {
        format!(" {note}")
    } else {
        format!("\n\n{note}{}", if is_followed { "\n" } else { "" })
    };
    Splice { span: at..at, text }.apply(source).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_goes_after_its_block_and_breaks_no_markup() {
        for (text, expected) in [
            ("- one X\n  two\n- three\n", "- one X\n  two [REVIEW NOTE: a b]\n- three\n"),
            ("| X |\n|---|\n| y |\n\nz\n", "| X |\n|---|\n| y |\n\n[REVIEW NOTE: a b]\n\nz\n"),
            ("```\nX\n\ny\n```\nz\n", "```\nX\n\ny\n```\n\n[REVIEW NOTE: a b]\n\nz\n"),
            ("X\r\n===\r\n", "X\r\n===\r\n\r\n[REVIEW NOTE: a b]\r\n"),
            ("X", "X [REVIEW NOTE: a b]"),
        ] {
            let source = Source::new("a.md", text);
            let at = text.find('X').unwrap();
            assert_eq!(
                add(&source, &source.location(at..at + 1), "a]\n<b>").unwrap().text(),
                expected
            );
        }
    }
}
