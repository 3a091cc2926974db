use crate::dialects::openspec;
use crate::lint::{Context, Rule, Severity};
use crate::spec::index::join;
use crate::text::{self, is_unspaced, path};

pub(super) const RULE: Rule = Rule {
    name: "openspec-length",
    severity: Severity::Low,
    summary: "A Purpose, or a proposal's Why, too short to say anything",
    explanation: "OpenSpec wants 50 characters of each; `--strict` fails a shorter Purpose. A Chinese or \
        Japanese character counts as three.",
    bad: "=== openspec/specs/holds/spec.md\n## Purpose\nHolds.\n",
    good: "=== openspec/specs/holds/spec.md\n## Purpose\nLets a member hold a book for collection at a chosen branch.\n",
    yields_to: &["placeholder"],
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    const SHORTEST: usize = 50;
    for (index, file) in context.documents() {
        let wanted = match path::name(file.path()) {
            "proposal.md" => "why",
            _ if !openspec::is_change(context.spec) => "purpose",
            _ => continue,
        };
        let Some(section) =
            file.headings().iter().find(|heading| text::label(&heading.title) == wanted)
        else {
            continue;
        };
        let blocks = &file.blocks[section.blocks.start + 1..section.blocks.end];
        let length: usize =
            join(file, blocks.iter()).chars().map(|c| if is_unspaced(c) { 3 } else { 1 }).sum();
        if (1..SHORTEST).contains(&length) {
            let message = format!("\"{}\" has fewer than {SHORTEST} characters", section.title);
            context
                .report(index, file.own_span(&blocks[0]), message)
                .help("say what this is for, and for whom");
        }
    }
}
