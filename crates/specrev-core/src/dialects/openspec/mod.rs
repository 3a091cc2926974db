//! OpenSpec: a main spec is one `spec.md`; a change is a folder with a proposal, tasks and deltas.

mod delta;
mod open_changes;
pub(crate) mod rules;

use self::delta::{DeltaEntry, Operation, entries, section_of};
use crate::spec::index::{Index, ItemKey, join};
use crate::spec::{Grammar, ItemKind, Project, Spec};
use crate::syntax::{BlockKind, Document, Heading};
use crate::text::words::{self, List};
use crate::text::{self, path};

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "openspec",
    claim,
    is_folder: true,
    main_files: &["proposal.md", "design.md", "specs", "tasks.md"],
    principles: &["project.md"],
    neighbours,
    is_active: |spec, _| path::name(path::parent(spec)) == "changes",
    is_by_product: |file| {
        path::name(path::parent(file)) == "openspec" || file.contains("openspec/schemas/")
    },
    describes_built: |spec| !is_change(spec),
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

/// The project's settings, and the main spec of each capability that a change modifies.
fn neighbours(spec: &Spec, _: &dyn Project) -> Vec<String> {
    let Some(top) = path::ancestors(spec.path()).find(|folder| path::name(folder) == "openspec")
    else {
        return Vec::new();
    };
    let capabilities = spec.documents().iter().filter_map(|it| capability(spec.path(), it.path()));
    let main_specs = capabilities.map(|name| format!("{top}/specs/{name}/spec.md"));
    std::iter::once(path::join(top, "config.yaml")).chain(main_specs).collect()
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
        let is_step = |text: &str| {
            [List::When, List::Then].into_iter().any(|list| words::list(list).strip(text).is_some())
        };
        let has_steps = || file.body(heading).iter().any(|block| is_step(file.text(block)));
        Some((heading, name.or_else(|| has_steps().then_some(&heading.title))?))
    })
}

fn read(index: &mut Index<'_>) {
    for (document, file) in index.documents.iter().enumerate() {
        let name = index.name_of(document);
        if path::name(name) == "tasks.md" {
            index.read_numbered_tasks(document);
            index.read_unnumbered_tasks(document);
            index.read_task_file(document);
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
        let scope = if index.name_of(document).starts_with("specs/") { operation } else { None };
        let key =
            ItemKey::named(&format!("requirement in {document} {scope:?}"), &text::lower(name));
        let range = heading.title.len() - name.len()..heading.title.len();
        let requirement = index.define(kind, (document, heading.blocks.start), range, key);
        requirement.statement = statement(file, heading);
        requirement.needs_criteria = !is_removed;
        if is_removed {
            continue;
        }
        for (scenario, name) in scenarios(file, position) {
            let key = ItemKey::named(&format!("scenario in {document}:{position}"), name);
            let place = (document, scenario.blocks.start);
            let length = scenario.title.len();
            let steps = &file.blocks[scenario.blocks.start + 1..scenario.blocks.end];
            let criterion =
                index.define(ItemKind::Criterion, place, length - name.len()..length, key);
            criterion.statement = join(file, steps.iter());
            if name.is_empty() {
                criterion.id = None;
                criterion.id_span = None;
                criterion.key = None;
            }
        }
    }
}

/// All before the next heading. `**Key**: value` lines count only when nothing else is there.
fn statement(file: &Document, heading: &Heading) -> String {
    let mut fields = Vec::new();
    let mut words = Vec::new();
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
