//! The statements of a spec that a line-by-line reading must account for.

use std::collections::BTreeMap;

use super::{Item, ItemKind, Spec};
use crate::text::Location;

/// One line of a spec, and why it is to be checked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkpoint {
    pub line: Location,
    /// Such as `requirement`, `count` and `reference`.
    pub kinds: Vec<&'static str>,
}

impl Spec {
    /// The lines that open a section or an item, state a count, or refer to something, in order.
    /// Tasks are listed where they make up a plan.
    pub fn checklist(&self) -> Vec<Checkpoint> {
        let grammar = self.dialect().grammar();
        let mut starts: Vec<(usize, usize, &'static str)> = Vec::new();
        for item in self.items() {
            let kind = match item.kind {
                ItemKind::Requirement | ItemKind::Story | ItemKind::Property => "requirement",
                ItemKind::Criterion | ItemKind::Outcome => "criterion",
                ItemKind::Task if (grammar.is_plan)(self.documents()[item.document].path()) => {
                    starts.push((item.document, self.first_word(item), "task"));
                    continue;
                }
                ItemKind::Task | ItemKind::Other => continue,
            };
            starts.push((item.document, item.span.start, kind));
        }
        starts.extend(self.mentions().iter().map(|it| (it.document, it.span.start, "reference")));
        for (index, document) in self.documents().iter().enumerate() {
            let criteria = (grammar.unlisted_criteria)(document).into_iter();
            starts.extend(criteria.map(|start| (index, start, "criterion")));
            let sections = document.headings().iter().filter(|heading| heading.level > 1);
            starts.extend(sections.map(|heading| (index, heading.span.start, "section")));
            let counts = document.numbers().iter().filter(|it| it.counted(document).is_some());
            let counts = counts.map(|number| document.span_of(number.text.clone()).start);
            starts.extend(counts.map(|start| (index, start, "count")));
            let links = document.links.iter().filter(|link| !link.target.contains(':'));
            starts.extend(links.map(|link| (index, link.span.start, "reference")));
            let signs = document.source().text().match_indices('§');
            starts.extend(signs.map(|(start, _)| (index, start, "reference")));
        }

        starts
            .retain(|&(index, start, _)| !(grammar.is_in_record)(&self.documents()[index], start));

        let mut lines: BTreeMap<(usize, usize), Vec<&'static str>> = BTreeMap::new();
        for (document, start, kind) in starts {
            let line = self.documents()[document].source().line_of(start);
            let kinds = lines.entry((document, line)).or_default();
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        let checkpoint = |((document, line), kinds): ((usize, usize), _)| {
            let source = self.documents()[document].source();
            Checkpoint { line: source.location(source.line_span(line)), kinds }
        };
        lines.into_iter().map(checkpoint).collect()
    }

    /// Where an item's statement starts, which may be below a tag that opens it.
    fn first_word(&self, item: &Item) -> usize {
        let text = &self.documents()[item.document].source().text()[item.span.clone()];
        let word = item.statement.split(' ').next().filter(|_| text.starts_with('<'));
        item.span.start + word.and_then(|word| text.find(word)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::parse;

    fn listed(text: &str) -> Vec<String> {
        let all = parse(text).0.checklist().into_iter();
        all.map(|it| format!("{}: {}", it.kinds.join("+"), it.line.quote.trim())).collect()
    }

    #[test]
    fn lists_a_plans_tasks_and_criteria_and_no_record() {
        let gsd = "=== .planning/phases/02-holds/02-01-PLAN.md\n---\nmust_haves:\n  truths:\n    - It is held\n---\n\
            <task type=\"auto\">\n  <name>Add a queue</name>\n</task>\n\n<success_criteria>\n- It is shown\n</success_criteria>\n";
        let expected = [
            "criterion: - It is held",
            "task: <name>Add a queue</name>",
            "criterion: - It is shown",
        ];
        assert_eq!(listed(gsd), expected);
        let conductor = "=== conductor/tracks/a/plan.md\n- [ ] Task: Draw\n";
        assert_eq!(listed(conductor), ["task: - [ ] Task: Draw"]);
        let bmad = "=== docs/stories/2.1.story.md\n# Story 2.1: Hold\n## Acceptance Criteria\n1. A\n\
            ## Dev Agent Record\n### Notes\nIt has three routes.\n";
        assert_eq!(listed(bmad), ["section: ## Acceptance Criteria", "criterion: 1. A"]);
    }

    #[test]
    fn lists_each_line_once_with_all_its_kinds() {
        let (spec, _) = parse(
            "# Loans\n## Rules\n- **FR-1**: The desk lends three tools.\n- **FR-2**: It renews FR-1.\n\nPlain prose.\n\nSee §2.\n",
        );
        let list: Vec<_> =
            spec.checklist().into_iter().map(|it| (it.line.line, it.kinds.join("+"))).collect();
        let expected = [
            (2, "section"),
            (3, "requirement+count"),
            (4, "requirement+reference"),
            (8, "reference"),
        ];
        assert_eq!(list, expected.map(|(line, kinds)| (line, kinds.to_owned())));
    }
}
