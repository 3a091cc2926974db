//! Gives an item a new ID. The result is read again, and is refused unless every mention still
//! means what it meant.

use std::collections::{HashMap, HashSet};

use specrev_core::edit::Splice;
use specrev_core::{Checked, Mention, Settings, Severity, Span, Spec};

use super::{Edit, Symbol, View};

impl View {
    /// The ID, if it is written out where the item is defined.
    pub fn renameable<'a>(&self, symbol: &Symbol<'a>) -> Result<&'a str, String> {
        let text = self.source(symbol.item.document).text();
        let id = symbol.item.id.as_deref().unwrap_or_default();
        let is_written = symbol.item.id_span.clone().is_some_and(|span| text[span] == *id);
        is_written
            .then_some(id)
            .ok_or_else(|| format!("`{id}` follows from the item's place, so it cannot be renamed"))
    }

    /// The edits in the order of the text, or why there are none.
    pub fn rename(&self, symbol: &Symbol<'_>, new: &str) -> Result<Vec<Edit>, String> {
        let (old, new) = (self.renameable(symbol)?, new.trim());
        let edits = self.edits(symbol, old, new);
        // A duplicate ID is refused even where the team has turned that rule off.
        let settings = Settings {
            select: None,
            ignore: Vec::new(),
            severities: Default::default(),
            ..self.project.settings().clone()
        };
        let has_new_id = |spec: &Spec| {
            spec.items().len() == self.spec.items().len()
                && spec.items()[symbol.index].id.as_deref() == Some(new)
        };
        let after = self.after(&edits, &settings).filter(|(spec, _)| has_new_id(spec));
        let (spec, checked) =
            after.ok_or_else(|| format!("`{new}` would not be read as an ID here"))?;
        let problem = new_fault(&self.project.check(&self.spec, &settings), &checked)
            .or_else(|| self.changed_mention(&spec));
        problem.map_or(Ok(edits), |problem| Err(format!("`{old}` was not renamed: {problem}")))
    }

    fn edits(&self, symbol: &Symbol<'_>, old: &str, new: &str) -> Vec<Edit> {
        let edit = |document, span: Span, text: &str| Edit {
            document,
            splice: Splice { span, text: text.to_owned() },
        };
        let defined = self.definition(symbol.item);
        let mut edits = vec![edit(defined.document, defined.span, new)];
        let mentions = self.spec.mentions();
        let is_own = |mention: &Mention| mention.target == Some(symbol.index);
        let ranges: Vec<_> = mentions.iter().filter(|mention| mention.is_implied).collect();
        for own in mentions.iter().filter(|mention| is_own(mention)) {
            let within = |outer: &Mention, inner: &Mention| {
                outer.document == inner.document
                    && outer.span.start <= inner.span.start
                    && inner.span.end <= outer.span.end
            };
            let range = ranges.iter().copied().find(|range| within(range, own));
            let has_link = |range: &Mention| {
                self.source(range.document).text()[range.span.clone()].contains(['[', ']'])
            };
            edits.push(match range.filter(|range| !has_link(range)) {
                // With another number, the item no longer lies in the range, so that becomes a list.
                Some(range) => {
                    let members = mentions.iter().filter(|member| within(range, member));
                    let ids: Vec<&str> = members
                        .map(|member| if is_own(member) { new } else { &member.id })
                        .collect();
                    edit(range.document, range.span.clone(), &ids.join(", "))
                }
                None => edit(own.document, own.span.clone(), new),
            });
        }
        // The rules pass over an ID in a code span, but its readers do not.
        if old.contains(char::is_alphabetic) {
            let in_code = format!("`{old}`");
            for (document, source) in self.sources().enumerate() {
                let found = source.text().match_indices(&in_code);
                edits.extend(found.map(|(at, _)| edit(document, at + 1..at + 1 + old.len(), new)));
            }
        }
        edits.sort_by_key(|edit| (edit.document, edit.splice.span.start));
        edits.dedup_by(|later, earlier| {
            later.document == earlier.document && later.splice.span.start < earlier.splice.span.end
        });
        edits.retain(|Edit { document, splice }| {
            self.source(*document).text()[splice.span.clone()] != splice.text
        });
        edits
    }

    /// A mention that pointed nowhere may come to point to the renamed item.
    fn changed_mention(&self, after: &Spec) -> Option<String> {
        let (old, new) = (self.spec.mentions(), after.mentions());
        let place = |spec: &Spec, mention: &Mention| {
            let source = spec.documents()[mention.document].source();
            (source.path().to_owned(), source.line_of(mention.span.start))
        };
        let (file, line) = (0..old.len().max(new.len())).find_map(|at| {
            let (was, is) = (old.get(at), new.get(at));
            let places = [was.map(|was| place(&self.spec, was)), is.map(|is| place(after, is))];
            let keeps_target = was
                .zip(is)
                .is_some_and(|(was, is)| was.target.is_none() || was.target == is.target);
            if keeps_target && places[0] == places[1] {
                None
            } else {
                places.into_iter().flatten().min()
            }
        })?;
        Some(format!(
            "the mentions at {file}:{line} would mean something else; write them out first"
        ))
    }
}

fn new_fault(before: &Checked, after: &Checked) -> Option<String> {
    let mut gained: HashMap<&str, isize> = HashMap::new();
    for (checked, step) in [(before, -1), (after, 1)] {
        for finding in &checked.findings {
            *gained.entry(&finding.rule).or_default() += step;
        }
    }
    let known: HashSet<_> = before.findings.iter().map(|finding| &finding.id).collect();
    let finding = after.findings.iter().find(|finding| {
        (finding.severity >= Severity::High || finding.rule == "broken-anchor")
            && gained[finding.rule.as_str()] > 0
            && !known.contains(&finding.id)
    })?;
    Some(format!(
        "then, at {}:{}, {}",
        finding.location.file, finding.location.line, finding.message
    ))
}
