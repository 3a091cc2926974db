use std::cell::LazyCell;

use foldhash::HashSet;

use crate::lint::{Context, Rule, Severity};
use crate::spec::{ItemKind, Spec};
use crate::syntax::BlockKind::Heading;
use crate::syntax::{Document, TextRange};
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "unmeasurable",
    severity: Severity::Low,
    summary: "A requirement or criterion that nobody could observe, or with an open-ended list",
    explanation: "Nobody can say whether it has been met. Only requirements, criteria and sentences \
        with MUST or SHALL are read, never rationale, and a vague word beside a figure is left \
        alone. `[words]` in specrev.toml adds to the list and allows phrases.",
    bad: "- FR-1: Search must be fast.\n",
    good: "- FR-1: Search must answer within 300 ms.\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    for (index, file) in context.documents().filter(|(_, file)| file.has_known_language()) {
        let own = file.find_phrases(&context.settings.vague_words);
        let vague =
            file.find(file.words(List::Vague)).into_iter().chain(own).map(|range| (range, false));
        let mut found: Vec<_> = vague
            .chain(file.find(file.words(List::OpenEnded)).into_iter().map(|range| (range, true)))
            .collect();
        let measured: LazyCell<HashSet<usize>, _> = LazyCell::new(|| {
            let quantities = file.numbers().iter().filter(|number| number.dimension.is_some());
            quantities.map(|number| file.block_at(number.text.start)).collect()
        });
        found.retain(|(range, is_list)| {
            is_binding(context.spec, index, range.clone())
                // A figure in the same block says what is meant.
                && (*is_list || !measured.contains(&file.block_at(range.start)))
                && !is_explained(file, range.clone(), *is_list)
                && !context.is_allowed(file, range.clone())
        });
        found.sort_by_key(|(range, _)| range.start);
        found.dedup_by_key(|(range, _)| file.block_at(range.start));
        for (range, is_list) in found {
            let words = &file.all_text()[range.clone()];
            let (message, help) = if is_list {
                (
                    format!("\"{words}\" leaves the list open"),
                    "list every case, or give the rule that decides",
                )
            } else {
                (
                    format!("\"{words}\" cannot be measured"),
                    "say what someone would see, or give a figure",
                )
            };
            context.report(index, file.span_of(range), message).help(help);
        }
    }
}

fn is_binding(spec: &Spec, document: usize, range: TextRange) -> bool {
    let file = &spec.documents()[document];
    let at = file.block_at(range.start);
    let sentence = file.sentence_at(range.clone());
    let block = &file.blocks[at];
    let before = &file.lower()[sentence.start..range.start];
    let item = spec.item_at(document, file.span_of(range.clone()).start);
    let is_statement = item.is_some_and(|item| match item.kind {
        ItemKind::Criterion => {
            // What the user does in a scenario is not asked of the system.
            let subject = text::tokens(before).find(|word| !matches!(*word, "and" | "the"));
            let is_users_step = subject == Some("user") && !before.contains("then");
            let is_condition = file.holds(&block.text, words::list(List::When))
                && !words::list(List::Then).occurs_in(before);
            !is_users_step && !is_condition
        }
        ItemKind::Requirement | ItemKind::Outcome => {
            item.blocks.start == at && !before.contains("i want")
                || file.words(List::Oblige).occurs_in(before)
        }
        _ => false,
    });
    let has_keyword =
        text::has_any_word(&file.all_prose()[sentence.start..range.start], &["MUST", "SHALL"]);
    let is_listed = file.words(List::Oblige).occurs_in(&file.lower()[sentence.clone()])
        && item.is_none()
        && file.is_under(at, words::list(List::Requirement));
    let is_rationale =
        text::has_any_word(before, &["so that", "because", "in order to", "rationale", "why"]);
    (is_statement || has_keyword || is_listed)
        && !is_rationale
        && block.kind != Heading
        && !file.is_cited_text(range.start)
}

/// An explanation in the same sentence says what is meant; examples may trail off.
fn is_explained(file: &Document, range: TextRange, is_list: bool) -> bool {
    let sentence = file.sentence_at(range.clone());
    if is_list {
        let before = &file.lower()[sentence.start..range.start];
        return before.rfind('(') > before.rfind(')')
            || words::list(List::Example).occurs_in(before);
    }
    let after = &file.lower()[range.end..sentence.end.max(range.end)];
    after.contains([':', '(', '—'])
        || text::contains_any(after, &[" by ", " including ", " using "])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::Settings;
    use crate::testing::{check, checked};

    #[test]
    fn reads_obligations_and_not_rationale() {
        check(
            &RULE,
            "We want it to be fast.\n\n- FR-1: The form is «user-friendly».\n- FR-2: Export CSV, PDF «etc.»\n- FR-3: Cache it so that search works well.\n\nIt MUST\nrespond «quickly».",
        );
        check(
            &RULE,
            "- FR-1: Respond quickly, in under 2 s.\n- FR-2: Reject bad dates (31 June, etc.).\n- FR-3: Show \"works well\".",
        );
        check(
            &RULE,
            "## Acceptance criteria\n### Scenario: Edit\n- THEN it opens «quickly»\n- AND the user edits it as needed\n",
        );
        check(&RULE, "- FR-1: 画面は«使いやすい»こと。\n- FR-2: 予約を保存する。");
        check(
            &RULE,
            "- FR-1: Die Suche muss für die Nutzer quickly und mit der Karte gehen, das ist nicht schwer.\n- FR-2: Ein Buch.",
        );
    }

    #[test]
    fn a_team_adds_and_allows_words() {
        let settings = Settings {
            vague_words: vec!["Snappy".into()],
            allowed_words: vec!["be fast-tracked".into()],
            ..Settings::default()
        };
        let found = checked(
            &RULE,
            "- FR-1: It feels snappy.\n- FR-2: Holds can be fast-tracked.",
            settings,
        )
        .findings;
        assert_eq!(found.iter().map(|f| &*f.location.quote).collect::<Vec<_>>(), ["snappy"]);
    }
}
