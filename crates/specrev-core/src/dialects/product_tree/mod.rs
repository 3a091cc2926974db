//! A product tree: vision, goals, PRDs, epics and stories, tied together by their frontmatter.

mod decisions;
mod hashes;
pub(crate) mod rules;
mod tree;

pub use self::decisions::{Decision, decisions};
pub use self::hashes::{body_hash, content_hash, finding_fingerprint};
pub use self::tree::{Kind, Node, Tree};
use crate::spec::index::Index;
use crate::spec::{Grammar, ItemKind, Project};
pub use crate::syntax::yaml::{Frontmatter, Unreadable, Yaml};
use crate::text::path;

pub const NAME: &str = "product-tree";
/// Where a tree is kept by custom.
pub const HOME: &str = "docs/product";
const TOP_FILES: [&str; 3] = ["PRODUCT.md", "vision.md", "brd.md"];
const FOLDERS: [&str; 3] = ["prds", "epics", "stories"];

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: NAME,
    claim: |file, project| top_of(file).filter(|top| is_tree(top, project)).map(str::to_owned),
    is_folder: true,
    main_files: &["PRODUCT.md", "vision.md", "brd.md", "prds", "epics", "stories"],
    is_by_product,
    read,
    ..Grammar::BASE
};

/// The tree in which a file would be an artifact.
fn top_of(file: &str) -> Option<&str> {
    let folder = path::parent(file);
    if FOLDERS.contains(&path::name(folder)) {
        Some(path::parent(folder))
    } else {
        TOP_FILES.contains(&path::name(file)).then_some(folder)
    }
}

/// Many projects have a `vision.md`, so the frontmatter must show the format. It is read by the
/// line, as one slip in its YAML does not make it another kind of file.
fn is_tree(top: &str, project: &dyn Project) -> bool {
    const FILES_SAMPLED: usize = 8;
    let shows = |file: String, is_sign: fn(&str, &str) -> bool| {
        project.document(&file).is_some_and(|document| {
            let mut lines = document.source().text().lines().map(str::trim_end);
            let is_open = lines.next() == Some("---");
            let fields = lines.take_while(|line| is_open && *line != "---");
            let mut fields = fields.filter_map(|line| line.split_once(':'));
            fields.any(|(key, value)| is_sign(key, value.trim_matches([' ', '"', '\''])))
        })
    };
    let names_top: fn(&str, &str) -> bool =
        |key, value| key == "id" && matches!(value, "PRODUCT" | "VISION" | "BRD");
    let links_up: fn(&str, &str) -> bool = |key, value| {
        let is_prd =
            value.strip_prefix("PRD-").is_some_and(|slug| slug.starts_with(char::is_uppercase));
        key == "brd_goals" || matches!(key, "id" | "prd" | "epic") && is_prd
    };
    let sample = |folder: &&str| {
        let folder = path::join(top, folder);
        let names = project.list(&folder).into_iter().filter(|name| path::is_markdown(name));
        names.take(FILES_SAMPLED).map(move |name| path::join(&folder, &name))
    };
    TOP_FILES.iter().any(|name| shows(path::join(top, name), names_top))
        || path::ends_with(top, HOME)
            && FOLDERS.iter().flat_map(sample).any(|file| shows(file, links_up))
}

fn is_by_product(file: &str) -> bool {
    const RECORDS: &str =
        "decisions.md outcomes.md change-log.md exec-summary.md critique impact exports visuals";
    std::iter::once(file).chain(path::ancestors(file)).any(|part| {
        path::ends_with(path::parent(part), HOME)
            && RECORDS.split(' ').any(|name| name == path::name(part))
    })
}

/// A story's criteria are those in its frontmatter; the copy in its body is only for reading.
fn read(index: &mut Index<'_>) {
    for node in Tree::of(index.documents).nodes() {
        let kind = match node.kind {
            Kind::Goal => ItemKind::Outcome,
            Kind::Prd => ItemKind::Requirement,
            Kind::Story => ItemKind::Story,
            Kind::Epic => ItemKind::Other,
            _ => continue,
        };
        let item = index.add_field(kind, node.document, node.span(), &node.title());
        item.id = node.id().map(str::to_owned);
        item.id_span = node.fields.get("id").map(|id| id.span.clone());
        for (criterion, number) in node.criteria().zip(1..) {
            let span = criterion.span.clone();
            let text = criterion.scalar().unwrap_or_default();
            index.add_field(ItemKind::Criterion, node.document, span, text).id =
                node.id().map(|id| format!("{id}/AC{number}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::spec::Dialect;
    use crate::testing::parse;

    #[test]
    fn criteria_come_from_the_frontmatter_alone() {
        let (spec, _) = parse(
            "=== docs/product/stories/a.md\n---\nid: PRD-A-E1-S1\nacceptance_criteria: [Lend, Renew]\n---\n\
             ## Acceptance Criteria\n- Lend\n=== docs/product/decisions.md\n# Decision Register\n",
        );
        assert_eq!((spec.path(), spec.documents().len()), ("docs/product", 1));
        let criteria: Vec<_> = spec
            .criteria()
            .map(|it| (it.id.as_deref(), it.parent, spec.location(it).quote))
            .collect();
        let expected = [("PRD-A-E1-S1/AC1", "Lend"), ("PRD-A-E1-S1/AC2", "Renew")];
        assert_eq!(criteria, expected.map(|(id, quote)| (Some(id), Some(0), quote.to_owned())));
    }

    #[test]
    fn a_folder_that_only_shares_the_names_is_no_tree() {
        for text in ["# Vision\nid: VISION\n", "---\nid: vision\n---\n"] {
            let (spec, _) = parse(&format!("=== docs/product/vision.md\n{text}"));
            assert_eq!(spec.dialect(), Dialect::PLAIN);
        }
    }
}
