//! Identifies a finding that has been accepted or dismissed, across later edits.
//!
//! An ID tells one `TBD` from another only by their order, so it passes to a new one when the old
//! one goes. A fingerprint also takes in the words around it. It is stored, so it must not change.

use std::borrow::Cow;

use foldhash::HashMap;

use super::Finding;
use crate::syntax::{Block, BlockKind, Document, TextRange};
use crate::text::{self, Source, Span, hash, is_unspaced, quote};

/// A text with fewer words than this, such as `Owner: TBD`, is told apart by what surrounds it.
const ENOUGH_WORDS: usize = 3;
/// The most bytes taken on each side of a finding, so that very long lines stay cheap.
const REACH: usize = 400;

/// One for each of a spec's offline findings, in the order given. `sources` are the files that they
/// point into. It survives re-wrapping, and moving wherever the words stand on their own.
pub fn fingerprints<'a>(
    findings: &[Finding],
    sources: impl IntoIterator<Item = &'a Source>,
) -> Vec<String> {
    let sources: HashMap<&str, &Source> =
        sources.into_iter().map(|source| (source.path(), source)).collect();
    let mut documents: HashMap<&str, Option<Document>> = HashMap::default();
    let mut occurrences: HashMap<String, usize> = HashMap::default();
    let mut in_file_order: Vec<_> = findings.iter().enumerate().collect();
    in_file_order.sort_by_key(|(_, finding)| finding.location.span.start);

    let mut fingerprints = vec![String::new(); findings.len()];
    for (index, finding) in in_file_order {
        let place = &finding.location;
        let source = sources.get(place.file.as_str()).copied();
        let document = documents.entry(&place.file).or_insert_with(|| {
            let is_record = text::ends_with_any(&place.file, &[".json", ".yaml", ".yml"]);
            if is_record { None } else { Document::parse(source?.clone()).ok() }
        });
        let context = match (document, source) {
            (Some(document), _) => context(document, finding),
            (None, Some(source)) => {
                vec![rest_of_line(source, &place.span), message_without_digits(finding)]
            }
            (None, None) => vec![message_without_digits(finding)],
        };
        let texts = std::iter::once(place.quote.as_str()).chain(context.iter().map(AsRef::as_ref));
        let words: Vec<String> = texts.map(quote::normalise).collect();
        let subject = hash::of_fields(&[&finding.rule, &place.file, &words.join("\n")]);
        let occurrence = occurrences.entry(subject.clone()).or_default();
        fingerprints[index] =
            hash::of_fields(&[&subject, &occurrence.to_string()])[..16].to_owned();
        *occurrence += 1;
    }
    fingerprints
}

/// The finding's sentence, and then what comes before it until there are enough words.
fn context<'a>(document: &'a Document, finding: &Finding) -> Vec<Cow<'a, str>> {
    let span = &finding.location.span;
    let Some(block) = document.block_from(span.start) else {
        return vec![rest_of_line(document.source(), span)];
    };
    if block.kind == BlockKind::Heading && span.start < block.span.end {
        return titles(document, block)
            .chain([opening(document.text(block)).into(), message_without_digits(finding)])
            .collect();
    }
    // A placeholder's own words are the same everywhere.
    let own = if finding.rule == "placeholder" { words(&finding.location.quote) } else { 0 };
    let says_enough = |context: &[Cow<'_, str>]| {
        context.iter().map(|text| words(text)).sum::<usize>() >= own + ENOUGH_WORDS
    };
    let mut context = Vec::new();
    let mut column = None;
    if block.text.is_empty() || block.span.end <= span.start {
        context.push(rest_of_line(document.source(), span));
    } else {
        let at = plain_offset(document, block, span.start);
        let sentence = document.sentence_at(at..at);
        context.push(document.all_text()[sentence.clone()].into());
        if let BlockKind::Row { header } = block.kind {
            let (row, title) = labels(document, block, &document.blocks[header], at);
            context.push(row.into());
            column = Some(title.into());
        }
        for lead in lead_ins(document, block, &sentence) {
            if !says_enough(&context) {
                context.push(lead.into());
            }
        }
    }
    if !says_enough(&context) {
        context.extend(titles(document, block));
    }
    // It tells a row's cells apart but not one table from another, so its words do not count.
    context.extend(column);
    context
}

/// A finding on a heading or a record is about what that lacks, which only its message says.
/// Digits are left out, as they may count lines.
fn message_without_digits(finding: &Finding) -> Cow<'static, str> {
    finding.message.replace(|c: char| c.is_ascii_digit(), "").into()
}

/// The headings over a block, without their numbers, and without the document's own title.
fn titles<'a>(document: &'a Document, block: &Block) -> impl Iterator<Item = Cow<'a, str>> {
    let title = document.headings().first().filter(|first| first.level == 1);
    let sections = document
        .headings_over(block)
        .filter(move |heading| title.is_none_or(|title| title.span != heading.span));
    sections.map(|heading| {
        opening(&heading.title).trim_start_matches(|c: char| !c.is_alphabetic()).into()
    })
}

/// What names the row and the column of the cell that holds `at`.
fn labels<'a>(
    document: &'a Document,
    row: &Block,
    header: &Block,
    at: usize,
) -> (&'a str, &'a str) {
    const MOST_COLUMNS: usize = 64;
    let text = |cell: TextRange| opening(&document.all_text()[cell]);
    let is_own = |cell: &TextRange| cell.start <= at && at <= cell.end;
    let cells = || document.cells(row).take(MOST_COLUMNS);
    let mut others = cells().filter(|cell| !is_own(cell)).map(text);
    let name = others.find(|cell| cell.contains(char::is_alphabetic));
    let column = cells().zip(document.cells(header)).find(|(cell, _)| is_own(cell));
    (name.unwrap_or_default(), column.map_or("", |(_, title)| text(title)))
}

/// Nearest first: the sentence before, the items that it is nested in, and the list's label.
fn lead_ins<'a>(document: &'a Document, block: &'a Block, sentence: &TextRange) -> Vec<&'a str> {
    let text = document.all_text();
    let mut leads = Vec::new();
    if sentence.start > block.text.start && !block.is_row() {
        // Past the space and the full stop.
        let at = text.floor_char_boundary(sentence.start.saturating_sub(2)).max(block.text.start);
        leads.push(&text[document.sentence_at(at..at)]);
    }
    let mut outermost = block;
    while let Some(parent) = outermost.parent {
        outermost = &document.blocks[parent];
        leads.push(opening(document.text(outermost)));
    }
    if let BlockKind::Item { list, .. } = outermost.kind {
        let label = document.blocks[..list].last().map(|before| document.text(before));
        leads.extend(label.filter(|label| label.ends_with(':')).map(opening));
    }
    leads
}

/// Where a byte of the source stands in its block's plain text.
fn plain_offset(document: &Document, block: &Block, offset: usize) -> usize {
    let mut low = block.text.start;
    let mut high = block.text.end - 1;
    while low < high {
        let middle = low + (high - low) / 2;
        if document.span_of(middle..middle).start < offset {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    document.all_text().floor_char_boundary(low)
}

/// For what is not prose, and so is never wrapped.
fn rest_of_line<'a>(source: &'a Source, span: &Span) -> Cow<'a, str> {
    let text = source.text();
    let start = source.line_span(source.line_of(span.start)).start;
    let start = text.ceil_char_boundary(start.max(span.start.saturating_sub(REACH)));
    let end = source.line_span(source.line_of(span.end)).end;
    let end = text.floor_char_boundary(end.min(span.end + REACH));
    text[start..end.max(start)].into()
}

fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(REACH)]
}

/// In a script without spaces, a word is about two letters.
fn words(text: &str) -> usize {
    let spaced = text.split(|c: char| c.is_whitespace() || is_unspaced(c));
    spaced.filter(|word| word.contains(char::is_alphanumeric)).count()
        + text.chars().filter(|&c| is_unspaced(c) && c.is_alphabetic()).count() / 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::Severity;

    fn of_each(text: &str, quote: &str, rule: &str, message: &str) -> Vec<String> {
        let source = Source::new("a.md", text);
        let finding = |(at, _)| {
            Finding::new(rule, Severity::High, source.location(at..at + quote.len()), message)
        };
        fingerprints(&text.match_indices(quote).map(finding).collect::<Vec<_>>(), [&source])
    }

    fn of(text: &str) -> String {
        of_each(text, "TBD", "placeholder", "").remove(0)
    }

    #[test]
    fn it_survives_moving_wrapping_and_changes_nearby() {
        for (before, after) in [
            ("## A\n\nThe fee is TBD.", "## B\n\n> Loans end. The **fee**\r\n> is TBD. Or not."),
            ("# A\n## 1. Fees\n\nOwner: TBD", "# B\n## New\n## 2. Fees\n\nMore.\n\nOwner:\nTBD"),
            ("- Late fees per day\n  - TBD", "# A\n\n* One\n* Late fees\n  per day\n    * TBD"),
            (
                "|N|A|B|\n|-|-|-|\n|Fee|TBD|?|",
                "| N | A | B |\n|-|-|-|\n|Cap|1|2|\n| Fee | TBD | 3 |",
            ),
            ("## A\n\n延滞料金の金額はTBD。", "## B\n\n前文。延滞料金の\n金額はTBD。"),
            ("---\nowner: TBD\n---\n", "---\nid: 7\nowner: TBD\n---\n"),
        ] {
            assert_eq!(of(before), of(after), "{after}");
        }
    }

    #[test]
    fn the_same_word_in_another_place_is_another_finding() {
        for (one, other) in [
            ("The fee is TBD.", "Who may read loans is TBD."),
            ("## Fees\n\nTBD", "## Security\n\nTBD"),
            ("## Fees\n\nDue date: TBD", "## Security\n\nDue date: TBD"),
            ("## Story 1\n### Criteria\n- TBD", "## Story 2\n### Criteria\n- TBD"),
            ("- Fees\n  - TBD", "- Security\n  - TBD"),
            ("**Fees:**\n\n- TBD", "**Security:**\n\n- TBD"),
            ("What is the fee? TBD", "Who may read loans? TBD"),
            ("料金は。TBD", "権限は。TBD"),
            ("|N|A|B|\n|-|-|-|\n|1|Fee|TBD|", "|N|A|B|\n|-|-|-|\n|1|Cap|TBD|"),
            ("|N|A|B|\n|-|-|-|\n|Fee|TBD|1|", "|N|A|B|\n|-|-|-|\n|Fee|1|TBD|"),
            ("## A\n|N|V|\n|-|-|\n|Fee|TBD|", "## B\n|N|V|\n|-|-|\n|Fee|TBD|"),
            ("---\nowner: TBD\n---\n", "---\ndate: TBD\n---\n"),
        ] {
            assert_ne!(of(one), of(other), "{other}");
        }
    }

    #[test]
    fn repeats_and_complaints_about_one_heading_are_told_apart() {
        let twice = of_each("The fee is TBD.\n\nThe fee is TBD.", "TBD", "placeholder", "");
        assert_eq!(twice[0], of("The fee is TBD."));
        assert_ne!(twice[0], twice[1]);

        let lacks = |message| of_each("# Loans\n", "# Loans", "missing-section", message);
        assert_ne!(lacks("Scope is missing"), lacks("Security is missing"));
        assert_eq!(lacks("see line 3"), lacks("see line 14"));
    }
}
