//! What waits for what, read from the prose of a spec.

use foldhash::HashSet;

use super::{ItemKind, Mention, Spec};
use crate::syntax::{BlockKind, Document};
use crate::text::words::{self, List};
use crate::text::{self, Span};

/// `item` cannot start before `needs`. Both are indexes into [`Spec::items`].
#[derive(Debug, Clone)]
pub(crate) struct Dependency {
    pub item: usize,
    pub needs: usize,
    /// Where the spec says so.
    pub document: usize,
    pub span: Span,
}

/// Mentions listed together: `T001, T002 and T005-T007`.
type Run<'a> = &'a [&'a Mention];

pub(crate) fn read(spec: &Spec) -> Vec<Dependency> {
    let mut found = Vec::new();
    let mentions: Vec<&Mention> =
        spec.mentions().iter().filter(|mention| mention.target.is_some()).collect();
    for in_file in mentions.chunk_by(|a, b| a.document == b.document) {
        let file = &spec.documents()[in_file[0].document];
        let runs: Vec<Run<'_>> =
            in_file.chunk_by(|a, b| is_list_joint(between(file, a, b))).collect();
        let mut arrows = Vec::new();
        for (index, &run) in runs.iter().enumerate() {
            let previous = index.checked_sub(1).map(|index| runs[index]);
            let gap = previous.map(|previous| {
                without_label(between(file, previous[previous.len() - 1], run[0])).trim()
            });
            match (previous, gap) {
                (Some(previous), Some("→" | "->" | "-->")) if is_about_order(file, run[0]) => {
                    link(spec, &mut arrows, &targets(run), &targets(previous), run)
                }
                _ => read_words(spec, &mut found, previous.zip(gap), run),
            }
        }
        // An arrow can mean "then" or "needs". They are read as "then" only if most point forwards.
        if arrows.iter().filter(|arrow| arrow.item < arrow.needs).count() * 2 <= arrows.len() {
            found.append(&mut arrows);
        }
    }
    let mut seen = HashSet::default();
    found.retain(|dependency| seen.insert((dependency.item, dependency.needs)));
    found
}

fn between<'a>(file: &'a Document, one: &Mention, next: &Mention) -> &'a str {
    file.lower().get(one.text.end..next.text.start).unwrap_or_default()
}

fn is_list_joint(gap: &str) -> bool {
    gap.len() < 20
        && matches!(
            without_label(gap).trim_matches([' ', ',', '/', '&', '+', '、']),
            "" | "and" | "-" | "–" | "through"
        )
}

/// In "depends on task 3" the word "task" belongs to the mention.
fn without_label(gap: &str) -> &str {
    let gap = gap.trim_end_matches([' ', '[']);
    [List::Task, List::Story]
        .into_iter()
        .find_map(|list| words::list(list).strip_end(gap))
        .unwrap_or(gap)
}

fn is_about_order(file: &Document, mention: &Mention) -> bool {
    file.is_under(file.block_at(mention.text.start), words::list(List::Order))
}

fn targets(run: Run<'_>) -> Vec<usize> {
    run.iter().filter_map(|mention| mention.target).collect()
}

/// Reads the words that lead up to a run, such as "(depends on" or "T004 blocks".
fn read_words(
    spec: &Spec,
    found: &mut Vec<Dependency>,
    previous: Option<(Run<'_>, &str)>,
    run: Run<'_>,
) {
    let first = run[0];
    let file = &spec.documents()[run[0].document];
    let at = file.block_at(first.text.start);
    let block = &file.blocks[at];
    let lead =
        without_label(&file.lower()[block.text.start.min(first.text.start)..first.text.start]);
    let cue = |lead: &'_ str| {
        let lead = lead.trim_end_matches([' ', ':', '_']);
        let blocks = || Some((words::list(List::Blocks).strip_end(lead)?.len(), false));
        words::list(List::Depends).strip_end(lead).map(|rest| (rest.len(), true)).or_else(blocks)
    };
    let mut link_to = |subjects: &[usize], is_waiting| {
        if is_waiting {
            link(spec, found, subjects, &targets(run), run)
        } else {
            link(spec, found, &targets(run), subjects, run)
        }
    };
    if let BlockKind::Row { header } = block.kind {
        let column = file.column_at(block, first.text.start);
        let title = file.cell(&file.blocks[header], column).map(|cell| &file.lower()[cell]);
        if let Some((0, is_waiting)) = title.and_then(cue) {
            let before_row = spec.mentions().partition_point(|mention| {
                (mention.document, mention.span.start) < (first.document, block.span.start)
            });
            let opening = spec
                .mentions()
                .get(before_row)
                .filter(|mention| mention.text.start == block.text.start);
            let listed = opening.and_then(|mention| mention.target);
            return link_to(listed.or(first.owner).as_slice(), is_waiting);
        }
    }
    let Some((rest, is_waiting)) = cue(lead) else { return };
    let cue_words = &lead[rest..];
    let rest = lead[..rest].trim_end_matches([' ', '_']);
    if let Some((subjects, gap)) = previous.filter(|(run, _)| run[0].text.start >= block.text.start)
    {
        let joint = gap
            .strip_suffix(cue_words.trim())
            .unwrap_or(gap)
            .trim_matches([' ', ':', '(', ')', '—', '-']);
        let is_subject = matches!(
            joint,
            "" | "is" | "are" | "also" | "both" | "all" | "must run" | "runs" | "must complete"
        );
        // In a task, "per T002 (depends on T003)" is still about the task.
        if is_subject && !(first.owner.is_some() && gap.contains('(')) {
            return link_to(&targets(subjects), is_waiting);
        }
    }
    let opens_clause = rest.is_empty()
        || rest.ends_with(['(', '[', '.', ';', ',', '—', '–', '-', '|', '\t', '。']);
    let is_plain =
        cue_words.contains(':') || ["depends on", "blocked by"].contains(&cue_words.trim());
    let last_word = rest.rsplit(' ').next().unwrap_or_default();
    let is_of_another = matches!(
        last_word,
        "which" | "that" | "not" | "no" | "never" | "longer" | "nothing" | "it"
    );
    // "Before T009" often opens a mere remark, so it is a dependency only with a subject.
    if (opens_clause && cue_words.trim() != "before") || is_plain && !is_of_another {
        link_to(first.owner.as_slice(), is_waiting);
    }
}

fn link(
    spec: &Spec,
    found: &mut Vec<Dependency>,
    waiting: &[usize],
    needed: &[usize],
    run: Run<'_>,
) {
    // Two long ranges would make a pair of every two tasks.
    const MOST_PAIRS: usize = 2000;
    let items = spec.items();
    let is_work = |item: usize| {
        !matches!(items[item].kind, ItemKind::Criterion | ItemKind::Outcome | ItemKind::Property)
    };
    let pairs = waiting.iter().flat_map(|&item| needed.iter().map(move |&needs| (item, needs)));
    for (item, needs) in pairs
        .take(MOST_PAIRS)
        .filter(|&(item, needs)| is_work(item) && items[item].kind == items[needs].kind)
    {
        // A range that takes in the task itself is only imprecise, and is no cycle.
        if item == needs && (waiting.len() > 1 || needed.len() > 1) {
            continue;
        }
        let named = run.iter().find(|mention| mention.target == Some(needs)).unwrap_or(&run[0]);
        found.push(Dependency { item, needs, document: named.document, span: named.span.clone() });
    }
}

/// The cycles among the dependencies, each as indexes into them, in order. No item is in two.
pub(crate) fn cycles(item_count: usize, dependencies: &[Dependency]) -> Vec<Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        OnPath(usize),
        Done,
    }
    let mut outgoing: Vec<Vec<usize>> = vec![Vec::new(); item_count];
    for (index, dependency) in dependencies.iter().enumerate().rev() {
        outgoing[dependency.item].push(index);
    }
    let mut states = vec![State::New; item_count];
    let mut cycles = Vec::new();
    for start in 0..item_count {
        // This is not recursive, because a chain of tasks may be too long for the call stack.
        let mut path: Vec<usize> = Vec::new();
        while states[start] != State::Done {
            let here = path.last().map_or(start, |&edge| dependencies[edge].needs);
            states[here] = State::OnPath(path.len());
            let Some(edge) = outgoing[here].pop() else {
                states[here] = State::Done;
                path.pop();
                continue;
            };
            match states[dependencies[edge].needs] {
                State::New => path.push(edge),
                State::OnPath(depth) => {
                    let cycle: Vec<usize> = path.drain(depth..).chain([edge]).collect();
                    for &edge in &cycle {
                        states[dependencies[edge].item] = State::Done;
                    }
                    path.pop();
                    cycles.push(cycle);
                }
                State::Done => {}
            }
        }
    }
    cycles
}

/// An item's ID or, without one, the start of what it says.
pub(crate) fn name(spec: &Spec, item: usize) -> String {
    let item = &spec.items()[item];
    item.id.clone().unwrap_or_else(|| text::excerpt(&item.statement, 30))
}
