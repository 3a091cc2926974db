//! A delta: the requirements that a change adds, modifies, removes and renames in one capability.

use super::{requirement_name, requirements};
use crate::syntax::{BlockKind, Document, Heading};
use crate::text::{self, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Added,
    Modified,
    Removed,
    RenamedFrom,
    RenamedTo,
}

impl Operation {
    /// What a delta section's heading announces.
    pub(super) fn of(heading: &Heading) -> Option<Self> {
        Some(match text::label(&heading.title).strip_suffix(" requirements")? {
            "added" => Self::Added,
            "modified" => Self::Modified,
            "removed" => Self::Removed,
            "renamed" => Self::RenamedFrom,
            _ => return None,
        })
    }

    /// Whether it brings the name into the main spec.
    pub(super) fn creates(self) -> bool {
        matches!(self, Self::Added | Self::RenamedTo)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Added => "ADDED",
            Self::Modified => "MODIFIED",
            Self::Removed => "REMOVED",
            Self::RenamedFrom => "renamed FROM",
            Self::RenamedTo => "renamed TO",
        }
    }
}

/// One requirement that a delta names.
#[derive(Debug, Clone)]
pub(super) struct DeltaEntry<'a> {
    pub operation: Operation,
    pub name: &'a str,
    pub span: Span,
    /// Its index among the headings, unless it is a line of a list.
    pub heading: Option<usize>,
}

pub(super) fn section_of(file: &Document, heading: &Heading) -> Option<Operation> {
    file.headings_over(&file.blocks[heading.blocks.start]).find_map(Operation::of)
}

/// What a delta file adds, modifies, removes and renames, in the order of the text.
pub(super) fn entries(file: &Document) -> Vec<DeltaEntry<'_>> {
    let mut entries = Vec::new();
    for (index, name) in requirements(file) {
        let heading = &file.headings()[index];
        let operation =
            section_of(file, heading).filter(|&operation| operation != Operation::RenamedFrom);
        entries.extend(operation.map(|operation| DeltaEntry {
            operation,
            name,
            span: heading.span.clone(),
            heading: Some(index),
        }));
    }
    for section in file.headings() {
        let Some(operation @ (Operation::Removed | Operation::RenamedFrom)) =
            Operation::of(section)
        else {
            continue;
        };
        for block in file.blocks[section.blocks.clone()]
            .iter()
            .filter(|block| block.kind != BlockKind::Heading)
        {
            let side = |line: &'_ str| {
                [("from", Operation::RenamedFrom), ("to", Operation::RenamedTo)]
                    .into_iter()
                    .find_map(|(word, side)| {
                        Some((side, text::after_words(line, word)?.strip_prefix(':')?.len()))
                    })
            };
            // A name may be wrapped, and a pair may share one paragraph.
            let starts = file.lines(block).map(|line| line.start);
            let starts: Vec<usize> = starts
                .filter(|&start| {
                    start == block.text.start || side(&file.all_text()[start..]).is_some()
                })
                .collect();
            for (position, &start) in starts.iter().enumerate() {
                let line = file.all_text()
                    [start..*starts.get(position + 1).unwrap_or(&block.text.end)]
                    .trim_end();
                let found = if operation == Operation::Removed {
                    Some((operation, line.len()))
                } else {
                    side(line)
                };
                let Some((operation, rest)) = found else { continue };
                let name = line[line.len() - rest..]
                    .trim_start_matches([' ', '`'])
                    .strip_prefix("###")
                    .and_then(requirement_name);
                let span = file.span_of(start..start + line.len());
                entries.extend(name.map(|name| DeltaEntry {
                    operation,
                    name: name.trim_end_matches('`').trim_end(),
                    span,
                    heading: None,
                }));
            }
        }
    }
    entries.sort_by_key(|entry| entry.span.start);
    entries
}
