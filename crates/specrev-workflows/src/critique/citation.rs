//! `ID:line`, which is how a critique points at the spec.

use specrev_core::Location;

use super::scope::Scope;

/// The ID and the line in `ID:12`, or in `ID:12-14`.
pub(super) fn citation(evidence: &str) -> Option<(&str, usize)> {
    let (id, lines) = evidence.trim_matches([' ', '`']).rsplit_once(':')?;
    Some((id.trim(), lines.split(['-', '–', ',']).next()?.trim().parse().ok()?))
}

/// The cited line, in its file's own words.
pub(super) fn locate(evidence: &str, scope: &Scope<'_>) -> Option<Location> {
    let (id, line) = citation(evidence)?;
    let source = scope.citable(id)?.1;
    let span = source.line_span(line);
    let words = source.text()[span.clone()].trim_start();
    (line > 0 && span.start < source.text().len())
        .then(|| source.location(span.end - words.len()..span.end))
}

/// Each `ID:line` in a text whose ID is in the scope or its context.
pub(super) fn citations<'a>(text: &'a str, scope: &Scope<'_>) -> impl Iterator<Item = &'a str> {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && !"-_./:".contains(c))
        .map(|word| word.trim_end_matches(['.', ':', '-']));
    words.filter(|word| citation(word).is_some_and(|(id, _)| scope.citable(id).is_some()))
}
