//! What can be done about a finding: its fix, or a comment that suppresses it.

use std::collections::HashSet;

use specrev_core::edit::Splice;
use specrev_core::{Finding, Source};

use super::{Edit, View};

#[derive(Debug, Clone)]
pub struct Action {
    pub title: String,
    pub edit: Edit,
    /// Otherwise it is a suppression.
    pub is_fix: bool,
}

impl View {
    /// For a finding whose main place is in `document`.
    pub fn actions(&self, document: usize, finding: &Finding) -> Vec<Action> {
        let rule = &finding.rule;
        let fix =
            self.checked.fixes.iter().find(|fix| fix.finding == finding.id).map(|fix| Action {
                title: format!("Fix: {}", finding.help),
                edit: self.edit(document, fix.splice.clone()),
                is_fix: true,
            });
        let source = self.source(document);
        let suppressions = [
            (
                format!("Ignore `{rule}` here"),
                beside(source, finding, &format!("<!-- specrev: ignore {rule} -->")),
            ),
            (
                format!("Ignore `{rule}` in this file"),
                vec![at_end(source, &format!("<!-- specrev: ignore-file {rule} -->"))],
            ),
        ];
        let suppressions = suppressions.into_iter().filter_map(|(title, splices)| {
            let mut edits = splices.into_iter().map(|splice| self.edit(document, splice));
            Some(Action {
                title,
                edit: edits.find(|edit| self.suppresses(edit, finding))?,
                is_fix: false,
            })
        });
        fix.into_iter().chain(suppressions).collect()
    }

    /// Every fix in a file that overlaps no other.
    pub fn fix_all(&self, document: usize) -> Vec<Edit> {
        let shown: HashSet<_> = self.findings(document).map(|finding| &finding.id).collect();
        let fixes = self.checked.fixes.iter();
        let fixes = fixes
            .filter(|fix| fix.file == self.source(document).path() && shown.contains(&fix.finding));
        let mut edits: Vec<_> = fixes.map(|fix| self.edit(document, fix.splice.clone())).collect();
        edits.sort_by_key(|edit| edit.splice.span.start);
        edits.dedup_by(|later, earlier| later.splice.span.start < earlier.splice.span.end);
        edits
    }

    fn edit(&self, document: usize, Splice { span, text }: Splice) -> Edit {
        let text = self.source(document).with_line_endings_at(span.start, &text);
        Edit { document, splice: Splice { span, text } }
    }

    /// Where a comment works depends on the Markdown around it, so each place is tried.
    fn suppresses(&self, edit: &Edit, finding: &Finding) -> bool {
        let after = self.after(std::slice::from_ref(edit), self.project.settings());
        after.is_some_and(|(spec, checked)| {
            let is_same =
                |other: &&Finding| other.rule == finding.rule && other.message == finding.message;
            checked.suppressed > self.checked.suppressed
                && checked.findings.iter().filter(is_same).count()
                    < self.checked.findings.iter().filter(is_same).count()
                && checked.findings.len() < self.checked.findings.len()
                && spec.items().len() == self.spec.items().len()
        })
    }
}

/// The places near a finding where a comment may go, the best first.
fn beside(source: &Source, finding: &Finding, comment: &str) -> Vec<Splice> {
    let line = source.line_span(finding.location.line);
    let text = &source.text()[line.clone()];
    let insert = |at: usize, text: String| Splice { span: line.start + at..line.start + at, text };
    let indent = &text[..text.len() - text.trim_start().len()];
    let above = insert(0, format!("{indent}{comment}\n"));
    let end = text.trim_end().trim_end_matches(['|', '\\']).trim_end().len();
    let after = insert(end, format!(" {comment}"));
    // In a heading, a comment would change the anchor that some renderers give it.
    if text.trim_start().starts_with('#') { vec![above, after] } else { vec![after, above] }
}

fn at_end(source: &Source, comment: &str) -> Splice {
    let text = source.text();
    let gap = if text.ends_with(['\n', '\r']) { "\n" } else { "\n\n" };
    Splice { span: text.len()..text.len(), text: format!("{gap}{comment}\n") }
}
