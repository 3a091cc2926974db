use crate::lint::{Context, Rule};
use crate::spec::index::WrittenId;
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "empty-section",
    summary: "A required section with nothing in it",
    explanation: "The heading promises what the spec does not say. This covers the sections that \
        a spec cannot do without (summary, purpose, requirements, criteria, decision and the like) \
        and those in `required-sections`. A comment is not content.",
    bad: "## Requirements\n<!-- list them -->\n## Risks\nNone.\n",
    good: "## Requirements\nHolds expire after 5 days.\n## Risks\nNone.\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let required = context.required_sections();
    for (index, file) in context.documents() {
        for (position, heading) in
            file.headings().iter().enumerate().filter(|(_, heading)| heading.blocks.len() == 1)
        {
            let label = text::label(&heading.title);
            let is_required = words::list(List::Essential).has(&label)
                || required.iter().any(|name| text::label(name) == label);
            // Some give a section's parts the level of the section itself.
            let is_continued = file.headings().get(position + 1).is_some_and(|next| {
                let is_part = text::lower(&next.title).contains(text::stem(&label))
                    || WrittenId::read(&next.title).is_some();
                next.level == heading.level && is_part || heading.level == 1 && position == 0
            });
            let is_owed = context
                .spec
                .item_at(index, heading.span.start)
                .is_some_and(|item| item.needs_criteria);
            if is_required && !is_continued && !is_owed {
                let message = format!("the section \"{}\" is empty", heading.title);
                context
                    .report(index, heading.span.clone(), message)
                    .help("fill it in, or say why it does not apply");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn only_a_section_that_matters_must_have_content() {
        check(
            &RULE,
            "# T\n«## 2. Success Criteria *(mandatory)*»\n## Thanks\n## Design\n### Tables\nTwo.\n## Scope\n![map](a.png)",
        );
        check(&RULE, "## Requirements\n## Requirement 1\nLend.\n");
    }
}
