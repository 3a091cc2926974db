//! A Hora version: `specs/<version>/spec.md`, what it links to, and what it inherits.

mod features;
mod files;
mod ledger;
mod order;
mod roles;
pub(crate) mod rules;
mod sections;
pub(crate) mod stage;
mod tables;

use self::features::Version;
use crate::spec::index::{Index, WrittenId};
use crate::spec::{Grammar, ItemKind, Project, Spec};
use crate::syntax::linked_file;
use crate::text::{Location, path};

const NAME: &str = "hora";

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: NAME,
    claim: files::claim,
    is_folder: true,
    main_files: &[files::ENTRY],
    is_by_product: |file| {
        file.contains("specs/skeleton/") || file.split('/').any(|part| part == ".hora")
    },
    is_active: |spec, project| files::number(spec).is_some() && !files::is_past(spec, project),
    reason_to_skip: files::reason_to_skip,
    is_frozen: |spec, project| files::is_past(spec, project) || files::is_released(spec, project),
    gather: files::gather,
    resolve: sections::resolve,
    read,
    counts,
    is_false_alarm,
    ..Grammar::BASE
};

fn read(index: &mut Index<'_>) {
    let documents = index.documents;
    let version = index.memo.get("", || Version::read(index.path(), documents));
    for feature in &version.features {
        let section = &version.sections[feature.section];
        let parent = Some(index.items.len());
        // The heading that holds the text comes first, and it alone defines the ID.
        let body = section.body();
        let others = section.statements.iter().filter(|other| !std::ptr::eq(*other, body));
        for (position, statement) in std::iter::once(body).chain(others).enumerate() {
            let block = statement.heading(documents).blocks.start;
            let item = index.add(ItemKind::Other, statement.document, block, 0);
            if position == 0 {
                item.id.clone_from(&section.id);
                item.key = section.id.as_deref().and_then(WrittenId::read).map(|id| id.key());
            }
        }
        for (kind, entries) in
            [(ItemKind::Story, &feature.use_cases), (ItemKind::Criterion, &feature.criteria)]
        {
            for entry in entries {
                index.add(kind, entry.document, entry.block, 0).parent = parent;
            }
        }
    }
    for criterion in &version.criteria {
        let item =
            index.add(ItemKind::Criterion, criterion.entry.document, criterion.entry.block, 0);
        item.statement.truncate(features::before_spans(&item.statement).len());
    }
    index.read_definitions(0..documents.len());
    index.read_mentions();
}

fn counts(spec: &Spec) -> Vec<(&'static str, usize)> {
    let version = Version::of(spec);
    let features = || version.features.iter();
    let is_counted =
        |&section: &usize| version.sections[section].is_top && !version.is_withdrawn(section);
    vec![
        ("sections", (0..version.sections.len()).filter(is_counted).count()),
        ("features", features().count()),
        ("listed_features", features().filter(|feature| feature.is_listed).count()),
        (
            "missing_blocks",
            features()
                .map(|f| usize::from(f.lacks_use_cases) + usize::from(f.lacks_criteria))
                .sum(),
        ),
        ("version_criteria", version.criteria.len()),
    ]
}

/// A diff skips section numbers, leaves bodies out, and links to files that it inherits. In the
/// resolved version none of that is a fault, and nor is anything in a withdrawn section.
fn is_false_alarm(spec: &Spec, rule: &str, place: &Location, project: &dyn Project) -> bool {
    let version = Version::of(spec);
    let Some(document) = spec.documents().iter().position(|file| file.path() == place.file) else {
        return false;
    };
    let section = version.section_at(spec.documents(), document, place.span.start);
    let is_restated = |section: usize| version.sections[section].body().document != document;
    let is_inherited_file = || {
        let file = &spec.documents()[document];
        let link = file.links.iter().find(|link| link.span == place.span);
        let target = link.and_then(|link| linked_file(file, &link.target));
        let name = target.as_deref().and_then(|target| path::below(target, spec.path()));
        name.is_some_and(|name| {
            files::chain(spec.path(), project)
                .iter()
                .any(|folder| project.exists(&path::join(folder, name)))
        })
    };
    section.is_some_and(|section| version.is_withdrawn(section))
        || match rule {
            "numbering" => version.is_diff,
            "empty-section" => section.is_some_and(is_restated),
            "missing-file" => is_inherited_file(),
            _ => false,
        }
}
