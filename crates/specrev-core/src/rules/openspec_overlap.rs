use foldhash::HashMap;

use super::{Context, Rule};
use crate::dialect::openspec::{self, Operation};

pub(crate) const RULE: Rule = Rule {
    name: "openspec-overlap",
    dialect: Some("openspec"),
    summary: "Two open changes to one requirement",
    explanation: "A delta replaces the whole requirement, so whichever change is archived second undoes \
        the first or is refused. One that modifies what another adds is left to `openspec-archive`.",
    bad: "=== openspec/changes/a/specs/holds/spec.md\n## MODIFIED Requirements\n### Requirement: Expiry\n\
        === openspec/changes/b/specs/holds/spec.md\n## REMOVED Requirements\n### Requirement: Expiry\n",
    good: "=== openspec/changes/a/specs/holds/spec.md\n## MODIFIED Requirements\n### Requirement: Expiry\n\
        === openspec/changes/b/specs/holds/spec.md\n## REMOVED Requirements\n### Requirement: Fines\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let creates = |operation| matches!(operation, Operation::Added | Operation::RenamedTo);
    for (index, file) in context.documents().filter(|_| !openspec::is_archived(spec)) {
        let Some(capability) = openspec::capability(spec.path(), file.path()) else { continue };
        let mut own: HashMap<_, _> = openspec::entries(file)
            .into_iter()
            .map(|entry| ((entry.name.to_owned(), creates(entry.operation)), entry.span))
            .collect();
        for (change, delta) in openspec::other_deltas(spec, context.project, capability) {
            for theirs in openspec::entries(&delta) {
                let Some(span) = own.remove(&(theirs.name.to_owned(), creates(theirs.operation)))
                else {
                    continue;
                };
                context
                    .report(
                        index,
                        span,
                        format!(
                            "`{}` is also {} by the open change `{change}`",
                            theirs.name,
                            theirs.operation.name()
                        ),
                    )
                    .help("archive one first and rewrite the other on top of it, or merge them")
                    .related([delta.source().location(theirs.span)]);
            }
        }
    }
}
