use foldhash::HashMap;

use crate::dialects::openspec;
use crate::dialects::openspec::open_changes::{OpenEdit, OpenEdits};
use crate::lint::{Context, Rule};

pub(super) const RULE: Rule = Rule {
    name: "openspec-overlap",
    summary: "Two open changes to one requirement",
    explanation: "A delta replaces the whole requirement, so whichever change is archived second undoes \
        the first or is refused. One that modifies what another adds is left to `openspec-archive`.",
    bad: "=== openspec/changes/a/specs/holds/spec.md\n## MODIFIED Requirements\n### Requirement: Expiry\n\
        === openspec/changes/b/specs/holds/spec.md\n## REMOVED Requirements\n### Requirement: Expiry\n",
    good: "=== openspec/changes/a/specs/holds/spec.md\n## MODIFIED Requirements\n### Requirement: Expiry\n\
        === openspec/changes/b/specs/holds/spec.md\n## REMOVED Requirements\n### Requirement: Fines\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    if openspec::is_archived(spec) {
        return;
    }
    for (index, file) in context.documents() {
        let Some(capability) = openspec::capability(spec.path(), file.path()) else { continue };
        let own: HashMap<_, _> = openspec::entries(file)
            .into_iter()
            .map(|entry| ((entry.name, entry.operation.creates()), entry.span))
            .collect();
        let edits = OpenEdits::on(context, capability);
        for ((name, creates), span) in own {
            let Some(OpenEdit { change, operation, location }) =
                edits.conflicting(spec.path(), name, creates)
            else {
                continue;
            };
            let how = operation.name();
            let message = format!("`{name}` is also {how} by the open change `{change}`");
            context
                .report(index, span, message)
                .help("archive one first and rewrite the other on top of it, or merge them")
                .related([location.clone()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn the_first_other_change_to_the_same_capability_is_named() {
        let delta = |change: &str, capability: &str, section: &str, heading: &str| {
            format!(
                "=== openspec/changes/{change}/specs/{capability}/spec.md\n## {section} Requirements\n{heading}\n"
            )
        };
        let expiry = "### Requirement: Expiry";
        let files = [
            delta("c", "desk/holds", "MODIFIED", &format!("«{expiry}»")),
            delta("a", "desk", "MODIFIED", expiry),
            delta("a", "desk/fines", "MODIFIED", expiry),
            delta("b", "desk/holds", "ADDED", expiry),
            delta("d", "desk/holds", "REMOVED", expiry),
            delta("e", "desk/holds", "MODIFIED", expiry),
        ];
        let found = &check(&RULE, &files.concat())[0];
        assert_eq!(found.message, "`Expiry` is also REMOVED by the open change `d`");
        assert_eq!(found.related[0].file, "openspec/changes/d/specs/desk/holds/spec.md");
    }
}
