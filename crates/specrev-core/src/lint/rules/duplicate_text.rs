use foldhash::HashMap;

use crate::lint::{Context, Rule};
use crate::spec::ItemKind;
use crate::syntax::{BlockKind, Document};
use crate::text::words::List;

pub(super) const RULE: Rule = Rule {
    name: "duplicate-text",
    summary: "A block that was pasted twice, or two requirements that say the same",
    explanation: "One copy will be changed and the other forgotten. Steps that several scenarios \
        share, and boilerplate that recurs throughout a file, are left alone.",
    bad: "- FR-1: A hold expires after five days on the shelf.\n- FR-2: A hold expires after five days on the shelf.\n",
    good: "- FR-1: A hold expires after five days on the shelf.\n- FR-2: An expired hold frees its book.\n",
    yields_to: &["duplicate-id"],
    run,
    ..Rule::BASE
};

/// Text shorter than this may be repeated by chance.
const SHORTEST: usize = 30;
const LONG: usize = 200;

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let mut firsts = HashMap::with_capacity_and_hasher(spec.items().len(), Default::default());
    for item in spec.items().iter().filter(|item| item.statement.len() >= SHORTEST) {
        let file = &spec.documents()[item.document];
        let head = &file.blocks[item.blocks.start];
        let scope = match item.kind {
            // Without a modal, "Use the shared client" takes its subject from its section.
            ItemKind::Requirement if file.holds(&head.text, file.words(List::Oblige)) => None,
            ItemKind::Requirement if item.blocks.len() == 1 => head.heading,
            ItemKind::Criterion if item.parent.is_some() => item.parent,
            _ => continue,
        };
        let first =
            *firsts.entry((item.document, item.kind, scope, &item.statement)).or_insert(item);
        if first.key != item.key
            && let (Some(id), Some(other)) = (&item.id, &first.id)
        {
            let related = context.item_location(first);
            let message = format!("`{id}` says the same as `{other}`");
            context
                .report_item(item, message)
                .help("remove one, or say how they differ")
                .related([related]);
        }
    }
    for (index, file) in context.documents() {
        check_blocks(context, index, file);
    }
}

fn check_blocks(context: &mut Context<'_>, index: usize, file: &Document) {
    let blocks = &file.blocks;
    let content = |at: usize| {
        if blocks[at].text.is_empty() {
            &file.source().text()[blocks[at].span.clone()]
        } else {
            file.text(&blocks[at])
        }
    };
    // Each text's first and last place, and how often it occurs.
    let mut places: HashMap<&str, (usize, usize, usize)> =
        HashMap::with_capacity_and_hasher(blocks.len(), Default::default());
    for at in
        (0..blocks.len()).filter(|&at| blocks[at].text.len() >= SHORTEST && !blocks[at].is_quoted)
    {
        let (_, last, count) = places.entry(content(at)).or_insert((at, at, 0));
        *last = at;
        *count += 1;
    }
    let mut pairs: Vec<(usize, usize)> = places
        .into_values()
        .filter_map(|(first, last, count)| (count == 2).then_some((first, last)))
        .collect();
    pairs.sort_unstable_by_key(|&(_, copy)| copy);
    let mut done = 0;
    for (mut first, mut copy) in pairs {
        if copy < done {
            continue;
        }
        let gap = copy - first;
        while first > 0
            && copy > done.max(first + 1)
            && content(first - 1) == content(copy - 1)
            && first + gap - copy < gap
            && blocks[copy - 1].kind == blocks[first - 1].kind
        {
            first -= 1;
            copy -= 1;
        }
        let length = (0..gap.min(blocks.len() - copy))
            .take_while(|step| content(first + step) == content(copy + step))
            .count();
        done = copy + length;
        let run = &blocks[copy..done];
        let size: usize = run.iter().map(|block| block.text.len()).sum();
        let is_beside = blocks[first].heading == blocks[copy].heading
            && blocks[first].parent == blocks[copy].parent;
        let section =
            |at: usize| file.headings_over(&blocks[at]).nth(1).map(|heading| heading.span.start);
        let is_section = run.first().is_some_and(|block| block.kind == BlockKind::Heading)
            && section(first) == section(copy);
        let is_pasted = match run.first() {
            Some(block) if is_beside => length == gap && !block.is_row() || size >= LONG,
            _ => is_section && size >= LONG / 2,
        };
        if is_pasted {
            let related = context.location(index, file.own_span(&blocks[first]));
            let lines = file.source().line_of(run[length - 1].span.end.saturating_sub(1)) + 1
                - file.source().line_of(run[0].span.start);
            let message = if length == 1 {
                "this repeats an earlier passage word for word".to_owned()
            } else {
                format!("the {lines} lines from here repeat earlier ones word for word")
            };
            context
                .report(index, file.own_span(&run[0]), message)
                .help("keep one copy")
                .related([related]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    const LINE: &str = "The clerk scans the card and then each book.";

    #[test]
    fn finds_a_pasted_line_or_section() {
        check(&RULE, &format!("{LINE}\n\n«{LINE}»\n"));
        let body =
            format!("{LINE}\n\nA receipt lists every book with the day on which it is due back.\n");
        check(&RULE, &format!("## Lending\n{body}## Fines\nNone.\n«## Lending»\n{body}"));
    }

    #[test]
    fn shared_steps_and_boilerplate_are_not_pastes() {
        check(&RULE, &format!("## One\n- {LINE}\n- It works.\n## Two\n- {LINE}\n- It fails.\n"));
        check(&RULE, &format!("## Desk\n- FR-1: {LINE}\n## Kiosk\n- FR-2: {LINE}\n"));
        check(&RULE, &format!("## open()\n{0}\n## openSync()\n{0}\n", LINE.repeat(12)));
        check(&RULE, &format!("## A\n{LINE}\n## B\n{LINE}\n## C\n{LINE}\n"));
    }
}
