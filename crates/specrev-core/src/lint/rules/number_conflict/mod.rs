mod claim;
mod likeness;
mod totals;

use std::collections::BTreeMap;

use foldhash::HashMap;

use self::claim::StatedQuantity;
use crate::lint::{Context, DraftFinding, Rule};
use crate::spec::ItemKind;
use crate::syntax::TextRange;
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "number-conflict",
    summary: "One quantity with two values, or a stated total that is not the real one",
    explanation: "The builder will pick one, and the tester the other. Units are normalised, so 60 s \
        is 1 min. Two statements are about one quantity when they name it alike and nothing in \
        either sets it apart. Values in examples, questions, test set-ups, rejected options and \
        accounts of how things were are left alone. Two values are only a lead unless both are demanded, or are of one \
        lifetime or one named setting.",
    bad: "A hold expires after 5 days.\n\nThe nightly sweep lets holds expire after 1 week.\n",
    good: "A hold expires after 7 days.\n\nThe nightly sweep lets holds expire after 1 week.\n",
    yields_to: &["count-mismatch"],
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    compare_claims(context);
    compare_set_sizes(context);
    totals::check(context);
}

fn report(
    context: &mut Context<'_>,
    (document, here): (usize, TextRange),
    (other, there): (usize, TextRange),
    is_proved: bool,
) {
    let file = &context.spec.documents()[document];
    let other_file = &context.spec.documents()[other];
    let message = format!(
        "this says {}, but another place says {}",
        &file.all_text()[here.clone()],
        &other_file.all_text()[there.clone()]
    );
    let related = context.location(other, other_file.span_of(there));
    report_number(context, document, here, message)
        .help("settle on one value, or say when each applies")
        .related([related])
        .proved_if(is_proved);
}

fn report_number<'a>(
    context: &'a mut Context<'_>,
    document: usize,
    number: TextRange,
    message: String,
) -> &'a mut DraftFinding {
    let span = context.spec.documents()[document].span_of(number);
    context.report(document, span.clone(), message).about(span)
}

fn compare_claims(context: &mut Context<'_>) {
    // A claim is compared with only a few earlier ones for each of its words, to keep this linear.
    const MOST_COMPARED: usize = 6;
    let claims = claim::read(context.spec);
    // A label that recurs in one file with changing values, such as "Effort", is no conflict.
    let mut recurring: HashMap<_, Vec<(usize, u64)>> = HashMap::default();
    for claim in &claims {
        recurring
            .entry((claim.dimension, &claim.hashes))
            .or_default()
            .push((claim.document, claim.value.to_bits()));
    }
    recurring.retain(|_, uses| {
        let is_field = |in_file: &[(usize, u64)]| {
            let values = text::sorted_set(in_file.to_vec());
            let repeated = values
                .iter()
                .take(2)
                .filter(|value| in_file.iter().filter(|one| one == value).count() > 1);
            values.len() > 2 || repeated.count() == 2
        };
        uses.chunk_by(|a, b| a.0 == b.0).any(is_field)
    });
    let is_field =
        |claim: &&StatedQuantity<'_>| recurring.contains_key(&(claim.dimension, &claim.hashes));
    let claims: Vec<_> = claims.iter().filter(|claim| !is_field(claim)).collect();
    let mut by_word: HashMap<(&str, u64), Vec<usize>> = HashMap::default();
    let mut candidates: Vec<usize> = Vec::new();
    for (index, claim) in claims.iter().enumerate() {
        candidates.clear();
        for &word in &claim.hashes {
            let earlier = by_word.entry((claim.dimension, word)).or_default();
            candidates.extend(
                earlier.iter().take(MOST_COMPARED).chain(earlier.iter().rev().take(MOST_COMPARED)),
            );
            earlier.push(index);
        }

        candidates.sort_unstable();
        candidates.dedup();
        let mut candidates = candidates.iter().map(|&earlier| claims[earlier]);
        // Each statement is held against the first one about the same quantity.
        let first = candidates.find(|earlier| claim.is_about_the_same(earlier));
        if let Some(first) = first
            .filter(|first| (first.value - claim.value).abs() > first.value * claim.tolerance())
        {
            let here = (claim.document, claim.text.clone());
            report(
                context,
                here,
                (first.document, first.text.clone()),
                claim.surely_conflicts_with(first),
            );
        }
    }
}

/// Finds "6 loan states" beside "4 loan states", if a heading shows that the spec defines them.
fn compare_set_sizes(context: &mut Context<'_>) {
    let spec = context.spec;
    let mut sizes: BTreeMap<&str, Vec<(f64, usize, TextRange)>> = BTreeMap::new();
    for (index, file) in context.documents() {
        for number in
            file.numbers().iter().filter(|number| number.dimension.is_none() && number.value > 2.0)
        {
            let Some(things) =
                number.counted(file).filter(|things| file.lower()[things.clone()].contains(' '))
            else {
                continue;
            };
            let before = file.lower()[..number.text.start].trim_end_matches(' ');
            let is_part = file.words(List::Inexact).strip_end(before).is_some()
                || file.words(List::AtMost).strip_end(before).is_some()
                || before.ends_with(['+', '~']);
            let item = spec.item_at(index, file.span_of(number.text.clone()).start);
            let is_case =
                item.is_some_and(|item| matches!(item.kind, ItemKind::Criterion | ItemKind::Task));
            if !is_part
                && !is_case
                && !file.is_under(file.block_at(number.text.start), words::list(List::NotCurrent))
                && !claim::is_hedged(file, number)
            {
                sizes.entry(&file.lower()[things.clone()]).or_default().push((
                    number.value,
                    index,
                    number.text.start..things.end,
                ));
            }
        }
    }
    sizes.retain(|_, stated| stated.iter().any(|one| one.0 != stated[0].0));
    if sizes.is_empty() {
        return;
    }
    let headings = context.documents().flat_map(|(_, file)| {
        file.headings().iter().map(|h| file.lower_of(&file.blocks[h.blocks.start]))
    });
    // What a number counts has at most three words.
    let titles = text::sorted_set(headings.flat_map(|title| {
        title.rmatch_indices(' ').take(3).map(|(at, _)| &title[at + 1..]).chain([title])
    }));
    for (_, stated) in sizes.into_iter().filter(|(things, _)| titles.binary_search(things).is_ok())
    {
        let (first, others): (Vec<_>, Vec<_>) = stated.iter().partition(|one| one.0 == stated[0].0);
        // With more than two different counts, they probably count parts of the set.
        if others.iter().all(|one| one.0 == others[0].0) {
            let (odd, usual) = if others.len() <= first.len() {
                (others[0], first[0])
            } else {
                (first[0], others[0])
            };
            // "73 rules (65 now and 8 later)" accounts for both.
            let holds = |(_, document, range): &(f64, usize, TextRange), value: f64| {
                let file = &spec.documents()[*document];
                file.numbers_in(file.sentence_at(range.clone())).iter().any(|it| it.value == value)
            };
            if holds(odd, usual.0) || holds(usual, odd.0) {
                continue;
            }
            report(context, (odd.1, odd.2.clone()), (usual.1, usual.2.clone()), true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{check, check_proved};

    #[test]
    fn a_scenario_is_held_against_a_requirement() {
        let spec = "=== openspec/specs/a/spec.md\n### Requirement: Expiry\nLinks MUST expire after 7 days.\n#### Scenario: Old link 1\n";
        check_proved(
            &RULE,
            &format!(
                "{spec}- **WHEN** 2 links are made\n- **THEN** the links expire after «14 days»\n"
            ),
        );
        check_proved(
            &RULE,
            &format!("{spec}- **GIVEN** links expire after «14 days»\n- **THEN** it is refused\n"),
        );
        check_proved(
            &RULE,
            "- FR-1: Links MUST expire after 7 days.\n- AC-1: Given a link, when it is sent, then links expire after «14 days».\n",
        );
    }

    #[test]
    fn a_label_sets_its_value_apart() {
        check(&RULE, "- Desk → Kiosk: 2 KB maximum\n- Kiosk → Desk: 32 KB maximum\n");
        check(
            &RULE,
            "- 4-loan pack: 5% discount on the total\n- 8-loan pack: 15% discount on the total\n",
        );
        check(
            &RULE,
            "### T001: Draw\n**File**: a\n**Estimated Time**: 2 hours\n### T002: Paint\n**Estimated Time**: 4 hours\n",
        );
    }

    #[test]
    fn finds_one_quantity_in_different_words_and_files() {
        check(
            &RULE,
            "=== specs/001-a/spec.md\n- **FR-001**: System MUST cancel a hold after 5 days.\n=== specs/001-a/plan.md\nA nightly job cancels holds after «7 days».",
        );
        check(
            &RULE,
            "The session timeout is 60 s.\n\nClerks complain of the 1-minute session timeout.\n\n| Setting | Value |\n|-|-|\n| Session timeout | «90 s» |\n",
        );
        check(
            &RULE,
            "A member may have at most 5 active holds.\n\nMembers are limited to «3 active holds».",
        );
        check(&RULE, "Uploads must not exceed 10 MB.\n\nThe maximum upload size is «25 MB».");
        check(
            &RULE,
            "Audit logs must be retained for 90 days.\n\nAudit log retention: «1 year»\n\nA pass expires after 2 days.\n\nThe pass is valid for «3 days».",
        );
        check(
            &RULE,
            "Rate-limit searches to 10 per minute.\n\nSearches are rate-limited to «20 per minute».\n\nA PIN must be at least 6 characters long.\n\nThe minimum PIN length is «4 characters».",
        );
        check(&RULE, "予約は5日後に自動で失効する。\n\n予約は«7日»後に自動で失効する。");
        check(
            &RULE,
            "## Loan states\nThere are 6 loan states.\n## Risks\nWe start with «4 loan states» only.",
        );
    }

    #[test]
    fn a_miscounted_list_hides_only_a_conflict_in_its_own_number() {
        let list = "- open\n- held\n- lent\n- lost\n";
        let holds = "Holds expire after 5 days.\n\nHolds expire after «7 days».";
        check(&RULE, &format!("{holds} There are three states:\n{list}"));
        let states = "There are 6 loan states.\n## Risks\nThere are";
        check(&RULE, &format!("## Loan states\n{states} «4 loan states»:\n{list}"));
        check(&RULE, &format!("## Loan states\n{states} 3 loan states:\n{list}"));
    }

    #[test]
    fn different_quantities_do_not_conflict() {
        check(
            &RULE,
            "Sessions expire after 30 minutes.\n\nAdmin sessions expire after 5 minutes.\n\nSessions expire after 2 hours for kiosks.",
        );
        check(
            &RULE,
            "The search page loads fully within 2 s.\n\nThe account page loads fully within 3 s.",
        );
        check(
            &RULE,
            "A password has at least 8 characters.\n\nA password has at most 64 characters.",
        );
        check(&RULE, "## Free\n- Loan period: 14 days\n## Paid\n- Loan period: 28 days\n");
        check(
            &RULE,
            "Holds expire after 5 days.\n\nToday holds expire after 9 days.\n## Alternatives\nHolds expire after 2 days.",
        );
        check(
            &RULE,
            "Estimated effort: 1 day\n\nEstimated effort: 2 days\n\nEstimated effort: 4 days",
        );
        check(
            &RULE,
            "- Cache\n  - Use a 5-second pool timeout\n- Queue\n  - Use a 9-second pool timeout\n\nOdds for 0 to 1 retries.\n\nOdds for 0 to 8 retries.",
        );
        check(
            &RULE,
            "Requests end after 3 s.\n## Acceptance criteria\n- Given `WAIT=5`, then requests end after 5 s.",
        );
        check(&RULE, "| Load | Reply time |\n|-|-|\n| 10 desks | 2 s |\n| 80 desks | 5 s |\n");
        check(
            &RULE,
            "- What if a shelf mark is exactly 2 characters?\n- What if a shelf mark is exactly 40 characters?",
        );
        check(&RULE, "Covers load under 2s.\n\nCovers load under 6s on 3G.");
        check(&RULE, "Line coverage is 95%.\n\nLine coverage > 90%");
        check(
            &RULE,
            "- Intel: up to 9 times faster than before\n- Arm: up to 4 times faster than before\n",
        );
        check(
            &RULE,
            "A hold is old after 5 days.\n## Acceptance criteria\n- Given a hold is old after 6 days, then it goes.",
        );
    }

    #[test]
    fn checks_stated_totals() {
        check(
            &RULE,
            "- [ ] T001 A\n- [ ] T002 B\n\n**Total tasks**: «3»\n\nIn all there are 2 tasks total.",
        );
        let tasks = "- [ ] T001 A\n- [ ] T002 B\n- [ ] T003 C\n- [ ] T004 D\n- [ ] T005 E\n\n";
        check(&RULE, &format!("{tasks}Total: 4 tasks (+ 1 optional)\n\n总任务数：«9»\n"));
        check(
            &RULE,
            &format!(
                "=== specs/001-a/tasks.md\n{tasks}Total: 5 tasks\n=== specs/001-a/spec.md\nThe «4» tasks share a file.\n"
            ),
        );
        check(
            &RULE,
            "| Part | Days | Rate |\n|-|-|-|\n| A | 2 | 10% |\n| B | 3 | 30% |\n| **Total** | «6» | 22% |\n",
        );
    }
}
