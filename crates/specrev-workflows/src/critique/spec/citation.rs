//! `ID:line`, which is how a critique points at the spec.

use specrev_core::Location;

use super::Scope;

/// The ID and the line in `ID:12`, or in `ID:12-14`.
pub(crate) fn parse_citation(evidence: &str) -> Option<(&str, usize)> {
    let (id, lines) = evidence.trim_matches([' ', '`']).rsplit_once(':')?;
    Some((id.trim(), lines.split(['-', '–', ',']).next()?.trim().parse().ok()?))
}

impl Scope<'_> {
    /// The cited line, in its file's own words.
    pub(crate) fn cited_line(&self, evidence: &str) -> Option<Location> {
        let (id, line) = parse_citation(evidence)?;
        let (_, source) = self.citable(id)?;
        let span = source.line_span(line);
        if line == 0 || span.start >= source.text().len() {
            return None;
        }
        let words = source.text()[span.clone()].trim_start();
        Some(source.location(span.end - words.len()..span.end))
    }

    /// Each `ID:line` in a text whose ID is in the scope or its context.
    pub(crate) fn citations_in<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let words = text
            .split(|c: char| !c.is_alphanumeric() && !"-_./:".contains(c))
            .map(|word| word.trim_end_matches(['.', ':', '-']));
        words.filter(|word| parse_citation(word).is_some_and(|(id, _)| self.citable(id).is_some()))
    }
}
