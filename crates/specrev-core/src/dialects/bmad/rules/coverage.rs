use foldhash::HashSet;

use crate::dialects::bmad::Role;
use crate::lint::{Context, Rule};
use crate::spec::index::WrittenId;
use crate::spec::{Item, ItemKind, Spec};
use crate::syntax::BlockKind;
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "bmad-coverage",
    summary: "A functional requirement that no epic covers",
    explanation: "No story will be written for it. Any mention in the epics counts, apart from the \
        inventory that repeats the PRD. The rule speaks only where the epics cite most of the \
        requirements, and it leaves alone one that is marked for a later release.",
    bad: "=== _bmad-output/planning-artifacts/prd.md\n- FR1: Lend.\n- FR2: Renew.\n\
        === _bmad-output/planning-artifacts/epics.md\n### FR Coverage Map\nFR1: Epic 1\n",
    good: "=== _bmad-output/planning-artifacts/prd.md\n- FR1: Lend.\n- FR2: Renew.\n\
        === _bmad-output/planning-artifacts/epics.md\n### FR Coverage Map\nFR1: Epic 1\nFR2: Epic 1\n",
    run,
    ..super::BASE
};

fn is_for_later(spec: &Spec, item: &Item) -> bool {
    const LATER: &[&str] = &["growth", "post-mvp", "vision", "v2", "v3", "phase 2", "phase 3"];
    let file = &spec.documents()[item.document];
    let head = &file.blocks[item.blocks.start];
    let notes =
        file.lower_of(head).split(['(', '[']).skip(1).filter_map(|it| it.split([')', ']']).next());
    let titles = file.headings_over(head).map(|it| file.lower_of(&file.blocks[it.blocks.start]));
    let says_so = |note: &str| {
        text::has_any_word(note, LATER)
            || [List::Open, List::Gone].iter().any(|&it| words::list(it).occurs_in(note))
    };
    file.is_struck(head.text.start) || notes.chain(titles).any(says_so)
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let is_epics =
        |document: usize| Role::of(spec.documents()[document].path()) == Some(Role::Epics);
    let mut cited = HashSet::default();
    for mention in spec.mentions().iter().filter(|mention| is_epics(mention.document)) {
        let file = &spec.documents()[mention.document];
        if !super::is_in_inventory(file, file.block_at(mention.text.start)) {
            cited.insert(mention.key.clone());
        }
    }
    // Some draw the coverage map in a block of code.
    for (_, file) in context.documents().filter(|(document, _)| is_epics(*document)) {
        let code = file.blocks.iter().filter(|block| block.kind == BlockKind::Code);
        let words =
            code.flat_map(|it| file.source().text()[it.span.clone()].split([' ', '\n', ',']));
        cited.extend(words.filter_map(WrittenId::read).map(|id| id.key()));
    }
    let is_cited = |item: &Item| item.key.as_ref().is_some_and(|key| cited.contains(key));
    let mut covered: HashSet<usize> = HashSet::default();
    for (index, item) in spec.of_kind(ItemKind::Requirement).filter(|(_, item)| is_cited(item)) {
        covered.extend([index].into_iter().chain(item.parent));
    }
    let functional = spec.of_kind(ItemKind::Requirement).filter(|(_, item)| {
        item.key.as_ref().is_some_and(|key| key.family() == "FR") && !is_for_later(spec, item)
    });
    let is_covered = |(index, item): &(usize, &Item)| {
        covered.contains(index) || item.parent.is_some_and(|parent| is_cited(&spec.items()[parent]))
    };
    let (done, open): (Vec<_>, Vec<_>) = functional.partition(is_covered);
    for (_, item) in open.iter().filter(|_| done.len() >= open.len()) {
        let message = format!("no epic covers `{}`", item.id.as_deref().unwrap_or_default());
        context
            .report_item(item, message)
            .help("add it to an epic and to the coverage map, or put it off");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn the_inventory_does_not_cover_and_a_later_release_needs_no_epic() {
        let prd = "- FR1: A.\n- FR2: B.\n- FR3: C.\n«- FR4: D.»\n- FR5 [Growth]: E.\n- NFR1: F.\n";
        let epics = "## Requirements Inventory\nFR4: D.\n## Epic 1\n**FRs covered:** FR1-FR2\n```\nFR3 → Epic 1\n```\n";
        check(&RULE, &format!("=== _bmad-output/prd.md\n{prd}=== _bmad-output/epics.md\n{epics}"));
    }
}
