//! The scenarios of a Gherkin feature, as a test runner sees them.

use super::feature::{FEATURE_LEVEL, RULE_LEVEL, SCENARIO_LEVEL};
use super::{Block, BlockKind, Document, Heading};
use crate::text::{Span, path};

#[derive(Debug)]
pub struct Scenario<'a> {
    pub feature: &'a Heading,
    pub rule: Option<&'a Heading>,
    pub heading: &'a Heading,
    /// To the end of its last step or table.
    pub span: Span,
    /// Without a step of its own, runners pass it and run nothing.
    pub has_steps: bool,
    /// An outline runs once for each.
    pub examples: Vec<ExampleRow>,
}

#[derive(Debug)]
pub struct ExampleRow {
    pub span: Span,
    /// Its table and its row in that, each counted from 1.
    pub position: (usize, usize),
    /// The outline's name, with this row's values for its parameters.
    pub name: String,
}

impl Heading {
    /// What follows the keyword in `Scenario: Name`.
    pub fn gherkin_name(&self) -> &str {
        self.title.split_once(':').map_or("", |(_, name)| name.trim_start())
    }
}

impl Document {
    pub fn scenarios(&self) -> Vec<Scenario<'_>> {
        let all = self.headings().iter().filter(|it| it.level == SCENARIO_LEVEL);
        all.filter(|_| path::is_feature(self.path())).filter_map(|it| self.scenario(it)).collect()
    }

    fn scenario<'a>(&'a self, heading: &'a Heading) -> Option<Scenario<'a>> {
        let head = &self.blocks[heading.blocks.start];
        let over = |level| self.headings_over(head).find(|it| it.level == level);
        let body = self.body(heading);
        Some(Scenario {
            feature: over(FEATURE_LEVEL)?,
            rule: over(RULE_LEVEL),
            heading,
            span: heading.span.start..body.last().unwrap_or(head).span.end,
            has_steps: body.iter().any(Block::is_item),
            examples: self.example_rows(heading),
        })
    }

    fn example_rows(&self, outline: &Heading) -> Vec<ExampleRow> {
        // A table before the first `Examples` line is a step's data.
        let body = self.body(outline).iter().skip_while(|block| !block.is_item());
        let body = body.skip_while(|block| block.kind != BlockKind::Paragraph);
        let values = |row: &Block| self.text(row).split('\t').map(str::trim).collect::<Vec<_>>();
        let (mut rows, mut position) = (Vec::new(), (0, 0));
        for row in body {
            let BlockKind::Row { header } = row.kind else { continue };
            let header = &self.blocks[header];
            if header.span == row.span {
                position = (position.0 + 1, 0);
                continue;
            }
            position.1 += 1;
            let mut name = outline.gherkin_name().to_owned();
            for (column, value) in values(header).into_iter().zip(values(row)) {
                // A value may hold the next parameter many times over.
                if name.len() < 1_000 {
                    name = name.replace(&format!("<{column}>"), value);
                }
            }
            rows.push(ExampleRow { span: row.span.clone(), position, name });
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Source;

    #[test]
    fn an_outline_has_the_rows_of_its_examples_and_not_those_of_its_steps() {
        let text = "Feature: Fees\n  Scenario: Empty\n  Scenario: Plain\n    * it is\n  Rule: Late\n    Scenario Outline: After <days> days\n      Why.\n\
            \x20     Given loans\n        | tool |\n        | saw |\n      Examples: Few\n        | days |\n        | 1 |\n\
            \x20       # a note\n        | 2 |\n      @slow\n      Examples:\n        | fee | days |\n        | 9 | 30 |\n";
        let document = Document::parse(Source::new("a.feature", text)).unwrap();
        let [empty, _, outline] = &document.scenarios()[..] else { panic!() };
        assert!(!empty.has_steps && empty.rule.is_none() && outline.has_steps);
        assert_eq!(outline.rule.map(Heading::gherkin_name), Some("Late"));
        let rows: Vec<_> = outline.examples.iter().map(|it| (it.position, &*it.name)).collect();
        assert_eq!(
            rows,
            [((1, 1), "After 1 days"), ((1, 2), "After 2 days"), ((2, 1), "After 30 days")]
        );
    }
}
