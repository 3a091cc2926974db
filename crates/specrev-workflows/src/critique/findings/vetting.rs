//! The checks that a lens's remark must pass to reach the report.

use std::sync::LazyLock;

use regex::Regex;
use specrev_core::Source;
use specrev_core::quote::{self, Matcher};
use specrev_project::pattern;

use super::LensRemark;
use crate::critique::spec::{Scope, parse_citation};

/// Fails with the reason if the remark must be dropped. Otherwise its citation is corrected to
/// the line that it quotes.
pub(crate) fn vet(remark: &mut LensRemark, scope: &Scope<'_>) -> Result<(), &'static str> {
    const NO_LINE: &str = "its citation names no line of the spec";
    let (id, line) = parse_citation(&remark.evidence).ok_or(NO_LINE)?;
    let (artifact, source) = scope.citable(id).ok_or(NO_LINE)?;
    if !(1..=source.line_of(source.text().trim_end().len())).contains(&line) {
        return Err(NO_LINE);
    }
    let line = match remark.quote.trim() {
        "" if source.text()[source.line_span(line)].trim().is_empty() => return Err(NO_LINE),
        "" => line,
        words => quoted_line(source, line, words)
            .ok_or("what it quotes is not in the file that it cites")?,
    };
    remark.evidence = format!("{}:{line}", artifact.id);

    let is_blank = |text: &str| {
        !text.contains(char::is_alphanumeric) || matches!(&*folded(text), "n/a" | "none" | "tbd")
    };
    if is_blank(&remark.critique) || is_blank(&remark.why_it_dies) {
        return Err("it does not say why it matters");
    } else if is_blank(&remark.fix) {
        return Err("it has no fix");
    }
    let said = [folded(&remark.critique), folded(&remark.why_it_dies)];
    if scope.spec.structural.iter().any(|finding| said.contains(&folded(&finding.message))) {
        return Err(REPEATS_CHECK);
    }
    Ok(())
}

pub(crate) const REPEATS_CHECK: &str = "it only repeats a finding of `check`";

fn folded(text: &str) -> String {
    quote::normalise(text).replace('`', "").trim_end_matches('.').to_lowercase()
}

/// The line that holds these words and is nearest to the cited one.
fn quoted_line(source: &Source, cited: usize, words: &str) -> Option<usize> {
    static NUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\d+: "));
    if folded(&source.text()[source.line_span(cited)]).contains(&folded(words)) {
        return Some(cited);
    }
    let matches = Matcher::new([source]).find(source.path(), &NUMBERS.replace_all(words, ""));
    let lines = matches
        .iter()
        .map(|found| source.location(found.span.clone()))
        .map(|place| cited.clamp(place.line, place.end_line));
    lines.min_by_key(|line| line.abs_diff(cited))
}
