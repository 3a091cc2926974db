//! Parts of a file that are marked out by tags of the author's own, such as `<verification>`.

use super::{Document, MAX_NESTING, Tag};
use crate::text::Span;

/// From a tag that has a line to itself to the one that closes it.
pub(crate) struct Element {
    pub name: String,
    pub span: Span,
}

impl Document {
    /// An inner element comes before the one that holds it.
    pub(crate) fn elements(&self) -> Vec<Element> {
        let (mut open, mut closed) = (Vec::<Tag>::new(), Vec::new());
        let mut end = 0;
        for line in self.source().text().split_inclusive('\n') {
            let (start, words) = (end + line.len() - line.trim_start().len(), line.trim());
            end += line.len();
            let Some(tag) = Tag::read(words, start) else { continue };
            if tag.span.len() < words.len() || tag.is_html() || self.is_fenced(start) {
                continue;
            }
            if !tag.is_closing {
                if open.len() < MAX_NESTING {
                    open.push(tag);
                }
            } else if let Some(at) = open.iter().rposition(|it| it.name == tag.name) {
                closed.push(Element { name: tag.name, span: open[at].span.start..tag.span.end });
                open.truncate(at);
            }
        }
        closed
    }

    /// What a person would call the part that holds a byte: an element's own `<name>`, or the title
    /// of its section, or the tag around it. A section ends with the element that holds its heading.
    pub fn part_at(&self, offset: usize) -> Option<String> {
        let elements = self.elements();
        let around = || elements.iter().filter(|it| it.span.contains(&offset));
        let own_name = |element: &Element| {
            let second_line = self.source().text()[element.span.clone()].lines().nth(1)?;
            Some(second_line.trim().strip_prefix("<name>")?.strip_suffix("</name>")?.to_owned())
        };
        let section = self.section_at(offset).filter(|heading| {
            let has_ended =
                |it: &Element| it.span.contains(&heading.span.start) && it.span.end <= offset;
            !elements.iter().any(has_ended)
        });
        around()
            .find_map(own_name)
            .or_else(|| section.map(|heading| heading.title.clone()))
            .or_else(|| around().next_back().map(|outermost| format!("<{}>", outermost.name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Source;

    #[test]
    fn a_part_is_named_by_its_task_its_heading_or_its_tag() {
        let text = "<tasks>\n<task type=\"auto\">\n  <name>Task 1: Draw</name>\n  <action>\nONE\n  </action>\n</task>\n</tasks>\n\n\
            <threat_model>\n## Threats\n\nTWO\n</threat_model>\n\n<verification>\n- THREE\n</verification>\n\nFOUR\n\n\
            ## Usage\n\n<example>\nFIVE\n</example>\n";
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let file = Document::parse(Source::new("a.md", text.as_str())).unwrap();
            let parts = ["ONE", "TWO", "THREE", "FOUR", "FIVE"]
                .map(|word| file.part_at(text.find(word).unwrap()).unwrap_or_default());
            assert_eq!(parts, ["Task 1: Draw", "Threats", "<verification>", "", "Usage"]);
        }
    }
}
