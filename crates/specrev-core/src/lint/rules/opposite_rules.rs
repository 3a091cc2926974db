use foldhash::{HashMap, HashSet};

use crate::lint::{Context, Rule};
use crate::spec::index::WrittenId;
use crate::spec::{ItemKind, Spec};
use crate::syntax::{BlockKind, TextRange};
use crate::text;
use crate::text::words::{self, List, Words};

pub(super) const RULE: Rule = Rule {
    name: "opposite-rules",
    summary: "The same act required in one place and forbidden in another",
    explanation: "No build can satisfy both. The two must have the same subject, the same conditions \
        and the same act. Steps of different scenarios, which hold under different conditions, are \
        left alone.",
    bad: "- FR-1: The system MUST email members about fines.\n- FR-2: The system MUST NOT email members.\n",
    good: "- FR-1: The system MUST email members about fines.\n- FR-2: The system MUST NOT phone members.\n",
    run,
    ..Rule::BASE
};

struct Obligation<'a> {
    document: usize,
    sentence: TextRange,
    /// The stems before the modal, sorted: who, and under what conditions.
    subject: Vec<&'a str>,
    /// The stems after it, in order.
    act: Vec<&'a str>,
    /// The acts that a duty implies: itself without the details at its end, and its verb with
    /// each of several objects. A ban implies none.
    implied: Vec<Vec<&'a str>>,
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let bans = context.documents().flat_map(|(index, _)| obligations(spec, index, None));
    let bans: Vec<Obligation<'_>> = bans.collect();
    if bans.is_empty() {
        return;
    }
    let forbidden: HashMap<_, _> =
        bans.iter().rev().map(|ban| ((&ban.subject[..], &ban.act[..]), ban)).collect();
    let keys = bans.iter().map(|ban| (&ban.subject[..], ban.act.first().copied())).collect();
    for required in context.documents().flat_map(|(index, _)| obligations(spec, index, Some(&keys)))
    {
        let Some(ban) = required
            .implied
            .iter()
            .find_map(|act| forbidden.get(&(&required.subject[..], &act[..])))
        else {
            continue;
        };
        let is_ban_later =
            (ban.document, ban.sentence.start) > (required.document, required.sentence.start);
        let (later, earlier, message) = if is_ban_later {
            (*ban, &required, "this forbids what another place requires")
        } else {
            (&required, *ban, "this requires what another place forbids")
        };
        let span =
            |one: &Obligation<'_>| spec.documents()[one.document].span_of(one.sentence.clone());
        let related = context.location(earlier.document, span(earlier));
        context
            .report(later.document, span(later), message)
            .help("drop one of them, or say when each applies")
            .related([related]);
    }
}

/// The subject and the verb of each ban.
type Banned<'a> = HashSet<(&'a [&'a str], Option<&'a str>)>;

/// What a document forbids or, given `banned`, what it requires that may be among those.
fn obligations<'a>(
    spec: &'a Spec,
    document: usize,
    banned: Option<&Banned<'_>>,
) -> Vec<Obligation<'a>> {
    let file = &spec.documents()[document];
    let lower = file.lower();
    let stop = file.words(List::Stop);
    let mut modals: Vec<(TextRange, bool)> = Vec::new();
    for (list, is_forbidding) in [(List::Forbid, true), (List::Oblige, false)] {
        modals.extend(file.find(file.words(list)).into_iter().map(|range| (range, is_forbidding)));
    }
    modals.sort_by_key(|(range, is_forbidding)| (range.start, !is_forbidding));
    modals.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    modals.retain(|&(_, is_forbidding)| is_forbidding == banned.is_none());
    let read = |(modal, _): (TextRange, bool)| {
        let at = file.block_at(modal.start);
        let block = &file.blocks[at];
        // A nested item, a row or a quotation may hold only under conditions stated around it.
        if block.parent.is_some() || block.is_row() || block.is_quoted {
            return None;
        }
        let whole = file.sentence_at(modal.clone());
        let id = WrittenId::read(&file.all_prose()[whole.start..]).map_or(0, |id| id.whole.len());
        let before = lower.get(whole.start + id..modal.start)?;
        let after = &lower[modal.end..whole.end];
        let subject: Vec<&str> = text::tokens(before).collect();
        const NO_SUBJECT: [&str; 9] =
            ["it", "they", "this", "these", "that", "which", "and", "but", "we"];
        if subject.last().is_none_or(|word| NO_SUBJECT.contains(word)) {
            return None;
        }
        let sentence = modal.start - text::after_separator(before).len()..whole.end;
        let mut words: Vec<&str> = text::tokens(after).collect();
        let subject = in_active_voice(subject, &mut words);
        let subject =
            text::sorted_set(subject.into_iter().filter(|word| !stop.has(word)).map(text::stem));
        let verb = words.iter().find(|word| is_of_the_act(word, stop)).map(|word| text::stem(word));
        if banned.is_some_and(|banned| !banned.contains(&(&subject[..], verb)))
            || !holds_always(spec, document, modal.start, whole.start)
        {
            return None;
        }
        let (act, implied) = acts(&words, stop, banned.is_some());
        let says_enough = act.len() + subject.len() >= 2;
        says_enough.then_some(Obligation { document, sentence, subject, act, implied })
    };
    modals.into_iter().filter_map(read).collect()
}

/// Whether the modal at `modal`, in the sentence that starts at `sentence`, is meant, is current,
/// and has no condition set before it.
fn holds_always(spec: &Spec, document: usize, modal: usize, sentence: usize) -> bool {
    let file = &spec.documents()[document];
    let lower = file.lower();
    let at = file.block_at(modal);
    let block = &file.blocks[at];
    let item = spec.item_at(document, file.span_of(modal..modal).start);
    let is_step =
        item.is_some_and(|item| item.kind == ItemKind::Criterion && item.blocks.start != at);
    // The outcome of a scenario holds under that scenario's conditions, whatever stands over it.
    let is_step = is_step || words::list(List::Then).strip(file.lower_of(block)).is_some();
    let reach = lower.floor_char_boundary(sentence.saturating_sub(400));
    let earlier = &lower[block.text.start.max(reach).min(sentence)..sentence];
    let lead_in = match block.kind {
        BlockKind::Item { list, .. } => list
            .checked_sub(1)
            .map(|lead| &file.blocks[lead])
            .filter(|lead| file.text(lead).ends_with(':')),
        _ => None,
    };
    let condition = file.words(List::Condition);
    !is_step
        && !condition.occurs_in(earlier)
        && !lead_in.is_some_and(|lead| file.holds(&lead.text, condition))
        && !file.is_cited_text(modal)
        && !file.is_under(at, words::list(List::NotCurrent))
}

/// Returns who acts, and leaves the words of the act in `words`, even in a passive sentence.
fn in_active_voice<'a>(mut subject: Vec<&'a str>, words: &mut Vec<&'a str>) -> Vec<&'a str> {
    let is_of_system = matches!(subject[..], ["system"] | ["the", "system"]);
    match words[..] {
        ["be", "able" | "allowed" | "permitted", "to", ..] => {
            words.drain(..3);
        }
        ["be", verb, ref rest @ ..] if verb.ends_with("ed") && !rest.contains(&"by") => {
            words.splice(..2, std::iter::once(verb).chain(subject.drain(..)));
        }
        ["allow", ..] if is_of_system => {
            if let Some(to) = words.iter().position(|word| *word == "to") {
                subject = words[1..to].to_vec();
                words.drain(..=to);
            }
        }
        _ => {}
    }
    subject
}

fn is_of_the_act(word: &str, stop: Words) -> bool {
    !stop.has(word) && !matches!(word, "about" | "after" | "within" | "via" | "including" | "s")
}

fn acts<'a>(words: &[&'a str], stop: Words, is_duty: bool) -> (Vec<&'a str>, Vec<Vec<&'a str>>) {
    const MOST_WORDS: usize = 40;
    let mut act = Vec::new();
    let mut implied = Vec::new();
    let mut object = None;
    for &word in words.iter().take(MOST_WORDS).chain(&["and"]) {
        if is_of_the_act(word, stop) {
            act.push(text::stem(word));
        } else if is_duty
            && act.len() >= 2
            && !matches!(word, "a" | "an" | "the" | "of" | "or" | "s")
        {
            implied.push(act.clone());
            // Of "the user's email address", the last two words are what it is.
            let named = object
                .map(|start: usize| &act[start.max(act.len() - 2)..])
                .filter(|named| named.len() == 2);
            implied.extend(named.map(|named| [&act[..1], named].concat()));
            object = (word == "including").then_some(act.len());
        }
    }
    if is_duty {
        implied.push(act.clone());
    }
    (act, implied)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn finds_an_act_both_required_and_forbidden() {
        check(&RULE, "Clerks must not waive fines.\n\n«A clerk shall waive the fine».");
        check(
            &RULE,
            "The system must store the PIN in the card.\n\n«The PIN must not be stored in the card».",
        );
        check(
            &RULE,
            "The system must allow guests to renew loans.\n\n«Guests must not be able to renew a loan».",
        );
        check(
            &RULE,
            "The desk must log each loan, including the member's home address.\n\n«The desk must not log home addresses».",
        );
        check(&RULE, "系统必须记录借阅历史。\n\n«系统不得记录借阅历史»。");
        check(
            &RULE,
            "El sistema debe guardar las multas de los socios.\n\n«El sistema no debe guardar las multas de los socios».",
        );
    }

    #[test]
    fn a_condition_or_another_subject_sets_them_apart() {
        check(
            &RULE,
            "Clerks must waive fines.\n\nMembers must not waive fines.\n\nClerks must not waive fines over 10 euros.",
        );
        check(
            &RULE,
            "If it is late, clerks must charge fines.\n\nIf it is early, clerks must not charge fines.",
        );
        check(
            &RULE,
            "When open:\n\n- The desk must lend books.\n\nWhen closed:\n\n- The desk must not lend books.",
        );
    }

    #[test]
    fn the_outcomes_of_scenarios_may_differ() {
        check(
            &RULE,
            "## A\n- WHEN paid\n- THEN the desk SHALL lend tools\n## B\n- WHEN owing\n- THEN the desk SHALL NOT lend tools\n",
        );
    }
}
