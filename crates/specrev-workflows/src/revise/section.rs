//! `--section`: the one part of the spec that may change.

use specrev_core::{Document, Location, Source, Span};
use specrev_project::{Failure, Status};
use specrev_run::prompt::one_line;

#[derive(Debug, Clone)]
pub(super) struct Section {
    pub title: String,
    file: String,
}

impl Section {
    /// `wanted` is a heading's title in any case, with or without its number.
    pub(super) fn find(wanted: &str, sources: &[Source]) -> Result<Self, Failure> {
        let documents: Vec<Document> = sources.iter().cloned().flat_map(Document::parse).collect();
        let sections = documents.iter().flat_map(|document| {
            document.headings().iter().map(|heading| Self {
                title: heading.title.clone(),
                file: document.path().to_owned(),
            })
        });
        let all: Vec<Self> = sections.collect();
        let exact = |title: &str| one_line(title.trim_start_matches('#')).to_lowercase();
        let bare =
            |title: &str| exact(title).trim_start_matches(|c: char| !c.is_alphabetic()).to_owned();
        let named = |fold: &dyn Fn(&str) -> String| -> Vec<&Self> {
            all.iter()
                .filter(|section| !fold(wanted).is_empty() && fold(&section.title) == fold(wanted))
                .collect()
        };
        let matches = Some(named(&exact))
            .filter(|matches| !matches.is_empty())
            .unwrap_or_else(|| named(&bare));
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

    pub(super) fn holds(&self, place: &Location, sources: &[Source]) -> bool {
        let span = sources.iter().find_map(|source| self.span_in(source));
        place.file == self.file
            && span.is_some_and(|span| span.start < place.span.end && place.span.start < span.end)
    }

    /// Whether all the text around the section is as it was.
    pub(super) fn holds_the_change(&self, before: &[Source], after: &[Source]) -> bool {
        before.iter().zip(after).filter(|(old, new)| old != new).all(|(old, new)| {
            let (Some(was), Some(is)) = (self.span_in(old), self.span_in(new)) else {
                return false;
            };
            let (old, new) = (old.text(), new.text());
            old[..was.start] == new[..is.start] && old[was.end..] == new[is.end..]
        })
    }

    fn span_in(&self, source: &Source) -> Option<Span> {
        let document =
            Document::parse((source.path() == self.file).then(|| source.clone())?).ok()?;
        document
            .headings()
            .iter()
            .find(|heading| heading.title == self.title)
            .map(|heading| heading.section.clone())
    }
}
