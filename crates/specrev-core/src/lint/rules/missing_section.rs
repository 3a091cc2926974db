use std::cell::LazyCell;

use foldhash::HashSet;

use crate::lint::{Context, Rule, paths};
use crate::spec::index::WrittenId;
use crate::syntax::{Document, TextRange, numbered};
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "missing-section",
    summary: "Prose that cites a section, by number or by name, that is not there",
    explanation: "The reader is sent to something that was renamed, renumbered or never written. A \
        number is checked only in a document that numbers its sections, and a name only after words \
        such as \"see\". A sentence that names another document is left alone. A number is only \
        a lead where the document cites other documents' sections, or several that it lacks. The rule also reports \
        a heading that `required-sections` demands and the spec lacks.",
    bad: "## 1. Holds\nFines are in section 4.\n## 2. Loans\nThree weeks.\n## 3. Fines\nNone.\n",
    good: "## 1. Holds\nFines are in section 3.\n## 2. Loans\nThree weeks.\n## 3. Fines\nNone.\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let documents = context.spec.documents();
    let numbers =
        LazyCell::new(|| documents.iter().flat_map(section_numbers).collect::<HashSet<String>>());
    let titles = LazyCell::new(|| documents.iter().flat_map(titles).collect::<Vec<_>>().join("\n"));
    for (index, file) in context.documents() {
        let is_numbered = LazyCell::new(|| {
            let numbers = file.headings().iter().filter_map(|h| numbered::section_number(&h.title));
            numbers.filter(|(word, _)| word.is_empty()).count() >= 2
        });
        let signs = text::occurrences(file.all_prose(), "§");
        let (mut missing, mut cites_others) = (Vec::new(), false);
        for word in file.find(words::list(List::Section)).into_iter().chain(signs) {
            let rest = file.all_prose()[word.end..].trim_start_matches(' ');
            if file.is_code(word.start) || file.link_at(word.start).is_some() {
                continue;
            } else if let Some(number) = text::dotted_number(rest) {
                let range = word.start..file.all_prose().len() - rest.len() + number.len();
                if !*is_numbered || file.lower()[word].starts_with("appendix") {
                    continue;
                } else if text::digits(number) > 2 || is_elsewhere(file, range.clone()) {
                    cites_others = true;
                } else if !numbers.contains(number.trim_end_matches(char::is_alphabetic)) {
                    missing.push((range, number));
                }
            } else if let Some((name, whole)) =
                cited_name(file, word).filter(|(_, whole)| !is_elsewhere(file, whole.clone()))
            {
                let wanted = text::label(&file.all_text()[name.clone()]);
                if !wanted.is_empty()
                    && !titles.contains(&wanted)
                    && !is_paraphrase(&wanted, &titles)
                {
                    let help = text::nearest(&wanted, titles.lines())
                        .map(|near| format!("did you mean \"{near}\"?"));
                    let message = format!("there is no section \"{}\"", &file.all_text()[name]);
                    context.report(index, file.span_of(whole), message).help(help.unwrap_or_else(
                        || "cite the title that the section has now, or write it".to_owned(),
                    ));
                }
            }
        }
        // One stray number is a slip. Several are more often another document's.
        let is_alone = missing.iter().all(|(_, number)| *number == missing[0].1);
        for (range, number) in missing {
            let is_proved = is_alone && !cites_others && is_pointed_to(file, range.start);
            context
                .report(index, file.span_of(range), format!("there is no section {number}"))
                .help("cite the number that the section has now")
                .proved_if(is_proved);
        }
    }
    let Some(first) = documents.first() else { return };
    for name in context.required_sections() {
        let mut headings = documents.iter().flat_map(Document::headings);
        if !headings.any(|heading| text::label(&heading.title) == text::label(name)) {
            let span = first.opening();
            context
                .report(0, span, format!("the required section \"{name}\" is missing"))
                .help("add it; specrev.toml lists it under `required-sections`");
        }
    }
}

/// Whether the word before a citation only points at it, and so does not say whose section it is.
fn is_pointed_to(file: &Document, at: usize) -> bool {
    let before = file.lower()[file.sentence_at(at..at).start..at].trim_end_matches([' ', '(']);
    before.is_empty()
        || [List::See, List::Stop].iter().any(|&list| words::list(list).strip_end(before).is_some())
}

/// Every number that a heading has, and those of the numbered items and paragraphs under it.
fn section_numbers(file: &Document) -> Vec<String> {
    let mut numbers = Vec::new();
    for heading in file.headings() {
        let own = numbered::section_number(&heading.title).map(|(_, number)| number);
        let above =
            own.into_iter().flat_map(|own| own.match_indices('.').map(|(dot, _)| &own[..dot]));
        numbers.extend(own.into_iter().chain(above).map(str::to_owned));
        for block in file.body(heading) {
            numbers.extend(own.zip(block.number()).map(|(own, item)| format!("{own}.{item}")));
            numbers.extend(text::dotted_number(file.text(block)).map(str::to_owned));
        }
    }
    numbers
}

/// Headings, and the bold words that open a block, which serve as headings too.
fn titles(file: &Document) -> impl Iterator<Item = &str> {
    let headings =
        file.headings().iter().map(|heading| file.lower_of(&file.blocks[heading.blocks.start]));
    headings.chain(file.blocks.iter().filter_map(|block| {
        Some(&file.lower()[block.text.start..file.bold_from(block.text.start)?])
    }))
}

/// "Goals and non-goals" will do for "Goals / Non-Goals".
fn is_paraphrase(wanted: &str, titles: &str) -> bool {
    const MOST_TITLES: usize = 500;
    let stems = |words| words::list(List::Stop).stems(words);
    let wanted = stems(wanted);
    titles
        .lines()
        .take(MOST_TITLES)
        .map(stems)
        .any(|title| wanted.iter().all(|stem| title.contains(stem)))
}

/// The name in `see the "Fines" section` or `see section "Fines"`, and the whole phrase.
fn cited_name(file: &Document, word: TextRange) -> Option<(TextRange, TextRange)> {
    let text = file.all_text();
    let sentence = file.sentence_at(word.clone());
    let before = text[sentence.start..word.start].trim_end();
    let after = &text[word.end..sentence.end];
    let (name, whole) = if let Some(inside) = before.strip_suffix('"') {
        let start = sentence.start + inside.rfind('"')?;
        (start + 1..sentence.start + inside.len(), start..word.end)
    } else if let Some(inside) = after.strip_prefix(" \"") {
        let end = word.end + 2 + inside.find('"')?;
        (word.end + 2..end, word.start..end + 1)
    } else {
        let capitalised = before
            .rsplit(' ')
            .take_while(|word| word.starts_with(char::is_uppercase) && *word != "See");
        let start = sentence.start + before.len() + 1
            - capitalised.map(|word| word.len() + 1).sum::<usize>();
        (start..sentence.start + before.len(), start..word.end)
    };
    if name.is_empty() {
        return None;
    }
    let lead = file.lower().get(sentence.start..whole.start)?.trim_end();
    let has_article = lead.ends_with("the");
    let lead = lead.strip_suffix(" the").unwrap_or(lead);
    // "Users see the "Billing" section" is about a screen.
    let is_pointer = words::list(List::See).strip_end(lead).is_some_and(|rest| {
        !lead.ends_with("see")
            || !rest.trim_end().ends_with(char::is_alphabetic)
            || text::ends_with_any(rest, &[" and ", "please ", "also "])
    });
    let is_placed = [" above", " below"]
        .iter()
        .any(|place| text[whole.end..sentence.end.max(whole.end)].trim_end_matches(')') == *place);
    (is_pointer || is_placed && before.ends_with('"') && has_article).then_some((name, whole))
}

/// Whether the paragraph names another document before the citation, or the citation does after.
fn is_elsewhere(file: &Document, range: TextRange) -> bool {
    const REACH: usize = 200;
    const OTHERS: [&str; 14] = [
        "rfc",
        "iso",
        "adr",
        "prd",
        "srs",
        "readme",
        "constitution",
        "standard",
        "gdpr",
        "act",
        "paper",
        "guide",
        "manual",
        "specification",
    ];
    let block = &file.blocks[file.block_at(range.start)];
    let sentence = file.sentence_at(range.clone());
    let from =
        file.lower().floor_char_boundary(range.start.saturating_sub(REACH)).max(block.text.start);
    let near = &file.lower()[from..sentence.end];
    let after = &file.lower()[range.end..sentence.end.max(range.end)];
    let last_word = file.all_text()[sentence.start..range.start]
        .trim_end_matches([' ', '(', ','])
        .rsplit([' ', '('])
        .next()
        .unwrap_or_default();
    let is_name = WrittenId::read(last_word).is_some()
        || last_word.ends_with('`')
        || text::ends_with_any(last_word, &["文档", "文書", "書"]) && !last_word.contains('本')
        || last_word.chars().skip(1).any(char::is_uppercase);
    let is_of_another =
        text::starts_with_any(after, &[" of ", " in ", " from ", " de ", " do ", " da "])
            && !after.contains(" this ");
    let is_linked = file.links[file.links.partition_point(|link| link.text.end < sentence.start)..]
        .iter()
        .take_while(|link| link.text.start <= sentence.end)
        .any(|link| !link.target.starts_with('#'));
    let names_a_file = paths::named_in(&file.all_text()[from..range.start]).next().is_some();
    // In "(prototype §7)", the word says whose section it is.
    let before = file.lower()[sentence.start..range.start].trim_end();
    let is_qualified = before.rsplit_once('(').is_some_and(|(_, word)| {
        !word.is_empty()
            && word.chars().all(char::is_alphabetic)
            && [List::See, List::Stop]
                .into_iter()
                .all(|list| words::list(list).strip_end(word).is_none())
            && !matches!(word, "per" | "cf")
    });
    is_name
        || is_qualified
        || names_a_file
        || is_of_another
        || is_linked
        || text::contains_any(near, &[".md", "http"])
        || text::has_any_word(near, &OTHERS)
        || file.all_text()[range].starts_with('§')
            && matches!(
                &*text::lower(last_word),
                "spec" | "plan" | "proposal" | "design" | "research" | "quickstart"
            )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::Settings;
    use crate::testing::{check, check_proved, checked};

    const NUMBERED: &str = "## 1. Holds\n1. Ask.\n2. Wait.\n## 2. Loans\n### 2.1 Length\n";

    #[test]
    fn checks_numbers_only_against_the_documents_own() {
        check(&RULE, &format!("{NUMBERED}See §2.1, section 1.2, «§2.4» and «Section 7»."));
        check(
            &RULE,
            &format!(
                "{NUMBERED}See RFC 9110 section 15.\n\nADR-7 §9.\n\nSection 8 of the lease.\n\n`a.md` §4, §5."
            ),
        );
        check(&RULE, &format!("{NUMBERED}The form follows `mock/index.html` (prototype §7)."));
        check(&RULE, &format!("{NUMBERED}表单（原型 §12）。\n\nThe form (see «§12»)."));
        check(&RULE, "## Holds\nSee section 7.");
    }

    #[test]
    fn a_number_is_proved_missing_only_if_nothing_suggests_another_document() {
        check_proved(&RULE, &format!("{NUMBERED}See §2.1 and «§2.4»."));
        for text in
            ["See §7 and §8.", "The pivot analysis §7.", "See §7.\n\nRFC 9110 §15.", "架构文档 §7"]
        {
            check_proved(&RULE, &format!("{NUMBERED}{text}"));
        }
    }

    #[test]
    fn checks_names_after_a_pointer() {
        check(
            &RULE,
            "## Late fines\nSee the \"Late Fines\" section, and see the «\"Refunds\" section». It is described in the «Lost Books section».",
        );
        check(
            &RULE,
            "## Holds\nAdd a \"Refunds\" section. It warns in a \"health\" section below. Members see the \"Billing\" section. See the \"Setup\" section of the guide.",
        );
    }

    #[test]
    fn a_team_can_require_sections() {
        let required_sections =
            [("plain".to_owned(), vec!["Rollback".to_owned(), "Risks".to_owned()])].into();
        let found = checked(
            &RULE,
            "# Plan\n## 3. Risks\nNone.",
            Settings { required_sections, ..Settings::default() },
        )
        .findings;
        assert_eq!(
            found.iter().map(|f| &*f.message).collect::<Vec<_>>(),
            ["the required section \"Rollback\" is missing"]
        );
    }
}
