//! OpenSpec: a main spec is one `spec.md`; a change is a folder with a proposal, tasks and deltas.

mod open_changes;
pub(crate) mod rules;

use crate::spec::index::{Index, Key, join};
use crate::spec::{Grammar, ItemKind, Project, Spec};
use crate::syntax::{BlockKind, Document, Heading};
use crate::text::words::{self, List};
use crate::text::{self, Span, path};

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "openspec",
    claim,
    is_folder: true,
    main_files: &["proposal.md", "design.md", "specs", "tasks.md"],
    principles: &["project.md"],
    is_active: |spec, _| path::name(path::parent(spec)) == "changes",
    is_by_product: |file| {
        path::name(path::parent(file)) == "openspec" || file.contains("openspec/schemas/")
    },
    read,
    ..Grammar::BASE
};

fn claim(file: &str, _: &dyn Project) -> Option<String> {
    path::ancestors(file).filter(|folder| path::name(folder) == "openspec").find_map(|top| {
        let parts: Vec<&str> = path::below(file, top)?.split('/').collect();
        let depth = match parts[..] {
            ["specs", _, .., "spec.md"] => return Some(file.to_owned()),
            ["changes", "archive", _, _, ..] => 3,
            ["changes", name, _, ..] if name != "archive" => 2,
            _ => return None,
        };
        Some(path::join(top, &parts[..depth].join("/")))
    })
}

/// Whether a spec is a change, open or archived, and not a main spec.
fn is_change(spec: &Spec) -> bool {
    spec.documents().iter().all(|file| file.path() != spec.path())
}

fn is_archived(spec: &Spec) -> bool {
    path::name(path::parent(spec.path())) == "archive"
}

/// The capability that a file of the change at `change` is the delta of.
fn capability<'a>(change: &str, file: &'a str) -> Option<&'a str> {
    path::below(file, change)?.strip_prefix("specs/")?.strip_suffix("/spec.md")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    Added,
    Modified,
    Removed,
    RenamedFrom,
    RenamedTo,
}

impl Operation {
    /// What a delta section's heading announces.
    fn of(heading: &Heading) -> Option<Self> {
        Some(match text::label(&heading.title).strip_suffix(" requirements")? {
            "added" => Self::Added,
            "modified" => Self::Modified,
            "removed" => Self::Removed,
            "renamed" => Self::RenamedFrom,
            _ => return None,
        })
    }

    /// Whether it brings the name into the main spec.
    fn creates(self) -> bool {
        matches!(self, Self::Added | Self::RenamedTo)
    }

    fn name(self) -> &'static str {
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
struct Entry<'a> {
    operation: Operation,
    name: &'a str,
    span: Span,
    /// Its index among the headings, unless it is a line of a list.
    heading: Option<usize>,
}

/// The name in a `Requirement: Name` heading.
fn requirement_name(title: &str) -> Option<&str> {
    let title = title.trim_start_matches(|c: char| !c.is_alphabetic());
    Some(text::after_words(title, "requirement")?.trim_start().strip_prefix(':')?.trim())
}

/// The index and name of each requirement's heading. In a main spec's Requirements section the
/// word "Requirement" may be left out.
fn requirements(file: &Document) -> impl Iterator<Item = (usize, &str)> {
    file.headings().iter().enumerate().filter_map(|(index, heading)| {
        let is_listed = || {
            let section = heading.parent.map(|parent| &file.headings()[parent]);
            let is_group =
                || file.children(index).any(|(_, child)| requirement_name(&child.title).is_some());
            section.is_some_and(|section| text::label(&section.title) == "requirements")
                && scenarios(file, index).next().is_some()
                && !is_group()
        };
        Some((
            index,
            requirement_name(&heading.title).or_else(|| is_listed().then_some(&heading.title))?,
        ))
    })
}

/// The headings and names of a requirement's scenarios. `#### Notes` is not one.
fn scenarios(file: &Document, requirement: usize) -> impl Iterator<Item = (&Heading, &str)> {
    file.children(requirement).filter_map(|(_, heading)| {
        let title = heading.title.trim_start_matches(|c: char| !c.is_alphabetic());
        let name = words::list(List::Scenario)
            .strip(title)
            .map(|rest| rest.trim_start_matches([' ', ':']));
        let has_steps = || {
            file.body(heading).iter().any(|block| {
                [List::When, List::Then]
                    .into_iter()
                    .any(|list| words::list(list).strip(file.text(block)).is_some())
            })
        };
        Some((heading, name.or_else(|| has_steps().then_some(&heading.title))?))
    })
}

fn section_of(file: &Document, heading: &Heading) -> Option<Operation> {
    file.headings_over(&file.blocks[heading.blocks.start]).find_map(Operation::of)
}

/// What a delta file adds, modifies, removes and renames, in the order of the text.
fn entries(file: &Document) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    for (index, name) in requirements(file) {
        let heading = &file.headings()[index];
        let operation =
            section_of(file, heading).filter(|&operation| operation != Operation::RenamedFrom);
        entries.extend(operation.map(|operation| Entry {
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
                entries.extend(name.map(|name| Entry {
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

fn read(index: &mut Index<'_>) {
    for (document, file) in index.documents.iter().enumerate() {
        let name = index.name_of(document);
        if path::name(name) == "tasks.md" {
            index.read_numbered_tasks(document);
            index.read_unnumbered_tasks(document);
        } else if path::name(name) == "spec.md"
            || index.documents.len() == 1 && !matches!(name, "proposal.md" | "design.md")
        {
            read_requirements(index, document, file);
        }
    }
    // Each capability numbers its own IDs, so a change's deltas define none.
    let is_own = |&document: &usize| !index.name_of(document).starts_with("specs/");
    let own: Vec<usize> = (0..index.documents.len()).filter(is_own).collect();
    index.read_definitions(own);
    index.read_mentions();
}

fn read_requirements(index: &mut Index<'_>, document: usize, file: &Document) {
    for (position, name) in requirements(file) {
        let heading = &file.headings()[position];
        let operation = section_of(file, heading);
        let is_removed = matches!(operation, Some(Operation::Removed | Operation::RenamedFrom));
        let kind = if is_removed { ItemKind::Other } else { ItemKind::Requirement };
        // A delta may name one requirement in two sections; a main spec has only one list.
        let scope = operation.filter(|_| index.name_of(document).starts_with("specs/"));
        let key = Key::named(&format!("requirement in {document} {scope:?}"), &text::lower(name));
        let range = heading.title.len() - name.len()..heading.title.len();
        let requirement = index.define(kind, (document, heading.blocks.start), range, key);
        (requirement.statement, requirement.owes_criteria) =
            (statement(file, heading), !is_removed);
        for (scenario, name) in scenarios(file, position).filter(|_| !is_removed) {
            let key = Key::named(&format!("scenario in {document}:{position}"), name);
            let (place, length) = ((document, scenario.blocks.start), scenario.title.len());
            let steps = &file.blocks[scenario.blocks.start + 1..scenario.blocks.end];
            let criterion =
                index.define(ItemKind::Criterion, place, length - name.len()..length, key);
            criterion.statement = join(file, steps.iter());
            if name.is_empty() {
                (criterion.id, criterion.id_span, criterion.key) = (None, None, None);
            }
        }
    }
}

/// All before the next heading. `**Key**: value` lines count only when nothing else is there.
fn statement(file: &Document, heading: &Heading) -> String {
    let (mut fields, mut words) = (Vec::new(), Vec::new());
    for block in file.body(heading) {
        for line in file.lines(block) {
            let is_field = block.kind == BlockKind::Paragraph
                && file.bold_from(line.start).is_some_and(|end| {
                    file.all_text()[end..].starts_with(':') || file.all_text()[..end].ends_with(':')
                });
            let line = file.all_text()[line].trim();
            if !line.is_empty() {
                if is_field { &mut fields } else { &mut words }.push(line);
            }
        }
    }
    if words.is_empty() { fields } else { words }.join(" ").replace('\t', " | ")
}
