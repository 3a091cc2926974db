//! `--section`: the one part of the spec that may change.

use specrev_core::{Document, Location, Source, Span};
use specrev_project::{Failure, Status};
use specrev_run::prompt::one_line;

#[derive(Debug, Clone)]
pub(crate) struct Section {
    pub title: String,
    file: String,
}

impl Section {
    /// `wanted` is a heading's title in any case, with or without its number.
    pub(super) fn find<'a>(
        wanted: &str,
        sources: impl Iterator<Item = &'a Source>,
    ) -> Result<Self, Failure> {
        let mut all = Vec::new();
        for document in sources.cloned().flat_map(Document::parse) {
            for heading in document.headings() {
                all.push(Self { title: heading.title.clone(), file: document.path().to_owned() });
            }
        }
        let exact = |title: &str| one_line(title.trim_start_matches('#')).to_lowercase();
        let bare =
            |title: &str| exact(title).trim_start_matches(|c: char| !c.is_alphabetic()).to_owned();
        let named = |fold: &dyn Fn(&str) -> String| -> Vec<&Self> {
            all.iter()
                .filter(|section| !fold(wanted).is_empty() && fold(&section.title) == fold(wanted))
                .collect()
        };
        let mut matches = named(&exact);
        if matches.is_empty() {
            matches = named(&bare);
        }
        let (cause, help) = match matches[..] {
            [section] => return Ok(section.clone()),
            [] => {
                let titles: Vec<&str> =
                    all.iter().take(30).map(|section| section.title.as_str()).collect();
                ("no section has".to_owned(), format!("name one of: {}", titles.join("; ")))
            }
            _ => (
                format!("{} sections have", matches.len()),
                "name the section above it, or give one file of the spec".to_owned(),
            ),
        };
        Err(Failure::new(Status::ResolveFailed, format!("{cause} the title `{wanted}`"), help))
    }

    pub(crate) fn holds(&self, place: &Location, sources: &[Source]) -> bool {
        let span = sources.iter().find_map(|source| self.span_in(source));
        place.file == self.file
            && span.is_some_and(|span| span.start < place.span.end && place.span.start < span.end)
    }

    /// Whether all the text around the section is as it was.
    pub(crate) fn holds_all_changes(&self, before: &[Source], after: &[Source]) -> bool {
        before.iter().zip(after).filter(|(old, new)| old != new).all(|(old, new)| {
            let (Some(was), Some(is)) = (self.span_in(old), self.span_in(new)) else {
                return false;
            };
            let (old, new) = (old.text(), new.text());
            old[..was.start] == new[..is.start] && old[was.end..] == new[is.end..]
        })
    }

    fn span_in(&self, source: &Source) -> Option<Span> {
        if source.path() != self.file {
            return None;
        }
        let document = Document::parse(source.clone()).ok()?;
        let heading = document.headings().iter().find(|heading| heading.title == self.title)?;
        Some(heading.section.clone())
    }
}
