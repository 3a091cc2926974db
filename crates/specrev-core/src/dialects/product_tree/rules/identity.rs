//! Whether each file can be read, and has an ID of its own.

use foldhash::HashMap;

use super::ERROR;
use crate::dialects::product_tree::{Kind, Yaml};
use crate::lint::{Context, Rule};
use crate::text::{self, Span};

pub(super) const RULES: &[Rule] = &[
    Rule {
        name: "parse-error",
        summary: "An artifact whose frontmatter cannot be read",
        explanation: "A tree's structure is all in its frontmatter, so the file is left out of \
            it. The frontmatter must open the file, be closed, and hold a YAML mapping whose \
            dates exist. The file must be UTF-8.",
        bad: artifact!("vision.md": "id: VISION", "updated: 2026-02-30"),
        good: artifact!("vision.md": "id: VISION", "updated: 2026-02-28"),
        run: parse_error,
        ..ERROR
    },
    Rule {
        name: "missing-id",
        summary: "An artifact or goal with no `id`",
        explanation: "Nothing can link to it or cite it.",
        bad: artifact!("epics/desk.md": "prd: PRD-LOANS"),
        good: artifact!("epics/desk.md": "id: PRD-LOANS-E1", "prd: PRD-LOANS"),
        run: missing_id,
        ..ERROR
    },
    Rule {
        name: "malformed-id",
        summary: "An `id` that is not a string",
        explanation: "YAML reads it as a number, date, list or mapping, so no link can match it.",
        bad: artifact!("epics/desk.md": "id: 1", "prd: PRD-LOANS"),
        good: artifact!("epics/desk.md": "id: PRD-LOANS-E1", "prd: PRD-LOANS"),
        run: malformed_id,
        ..ERROR
    },
    Rule {
        name: "invalid-id",
        summary: "An ID that is not of the form that its type calls for",
        explanation: "The forms are `PRODUCT`, `VISION`, `BRD-G1`, `COMP-SLUG`, `PRD-SLUG`, \
            `PRD-SLUG-E1` and `PRD-SLUG-E1-S1`. A slug is a capital letter and up to 15 more \
            capitals, digits or hyphens.",
        bad: artifact!("epics/desk.md": "id: EPIC-1", "prd: PRD-LOANS"),
        good: artifact!("epics/desk.md": "id: PRD-LOANS-E1", "prd: PRD-LOANS"),
        run: invalid_id,
        ..ERROR
    },
    Rule {
        name: "dup-id",
        summary: "An ID that several artifacts, goals or competitors have",
        explanation: "A link to it could mean any of them. File names tell nothing apart.",
        bad: artifact!("brd.md": "id: BRD", "goals:", "  - id: BRD-G1", "  - id: BRD-G1"),
        good: artifact!("brd.md": "id: BRD", "goals:", "  - id: BRD-G1", "  - id: BRD-G2"),
        run: dup_id,
        ..ERROR
    },
];

fn parse_error(context: &mut Context<'_>) {
    for &(document, unreadable) in &context.tree().unreadable {
        context
            .report(document, unreadable.span.clone(), &unreadable.reason)
            .help("start the file with `---`, its fields as YAML, and `---`; until then it is not in the tree");
    }
    for (document, file) in context.documents() {
        if !context.project.is_utf8(file.path()) {
            context
                .report(document, file.source().line_span(1), "the file is not UTF-8")
                .help("save it as UTF-8, which the format requires");
        }
    }
}

fn missing_id(context: &mut Context<'_>) {
    for node in
        context.tree().nodes().filter(|node| node.fields.get("id").is_none_or(Yaml::is_empty))
    {
        let what = if node.body.is_some() { "artifact" } else { "goal" };
        context.at_key(node, "id", format!("this {what} has no `id`")).help(advice(node.kind));
    }
}

fn malformed_id(context: &mut Context<'_>) {
    let is_malformed = |id: &Yaml| !id.is_empty() && id.text().is_none();
    for node in
        context.tree().nodes().filter(|node| node.fields.get("id").is_some_and(is_malformed))
    {
        context.at_key(node, "id", "`id` is not a string".to_owned()).help(advice(node.kind));
    }
}

fn advice(kind: Kind) -> String {
    let example = match kind {
        Kind::Product => "PRODUCT",
        Kind::Vision => "VISION",
        Kind::Goal => "BRD-G1",
        Kind::Epic => "PRD-LOANS-E1",
        Kind::Story => "PRD-LOANS-E1-S1",
        Kind::Prd | Kind::Brd | Kind::Other => "PRD-LOANS",
    };
    format!("give it an ID such as `{example}`")
}

/// `PRD-LOANS`, with `-E1` at one level and `-E1-S2` at two.
fn is_slugged<'a>(id: &'a str, prefix: &str, levels: usize) -> bool {
    let without_number = |id: &'a str, mark: &&str| {
        let rest = id.trim_end_matches(|c: char| c.is_ascii_digit());
        if rest.len() < id.len() { rest.strip_suffix(mark) } else { None }
    };
    let rest = id.strip_prefix(prefix);
    let slug = rest.and_then(|rest| ["-E", "-S"][..levels].iter().try_rfold(rest, without_number));
    slug.is_some_and(|slug| {
        slug.len() <= 16
            && slug.starts_with(|c: char| c.is_ascii_uppercase())
            && slug.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'-')
    })
}

fn invalid_id(context: &mut Context<'_>) {
    let tree = context.tree();
    for (node, id) in tree.nodes().filter_map(|node| Some((node, node.id()?))) {
        let is_valid = match node.kind {
            Kind::Product => id == "PRODUCT",
            Kind::Vision => id == "VISION",
            Kind::Goal => id
                .strip_prefix("BRD-G")
                .is_some_and(|n| !n.is_empty() && text::digits(n) == n.len()),
            Kind::Prd => is_slugged(id, "PRD-", 0),
            Kind::Epic => is_slugged(id, "PRD-", 1),
            Kind::Story => is_slugged(id, "PRD-", 2),
            Kind::Brd | Kind::Other => true,
        };
        if !is_valid {
            context
                .at_key(node, "id", format!("`{id}` is not of the form for its type"))
                .help(advice(node.kind));
        }
    }
    for (brd, entry) in tree.competitors() {
        if !entry.word("id").is_some_and(|id| is_slugged(id, "COMP-", 0)) {
            let first_key = entry.entries().next().map_or(entry, |(key, _)| key);
            let span = entry.place_of("id").unwrap_or(first_key.span.clone());
            context
                .report(brd.document, span, "this competitor has no ID of the form `COMP-SLUG`")
                .help("give it an ID such as `COMP-TOOLSHED`");
        }
    }
}

fn dup_id(context: &mut Context<'_>) {
    let tree = context.tree();
    let mut places: HashMap<&str, Vec<(usize, Span)>> = HashMap::default();
    for (node, fields) in tree.nodes().map(|node| (node, node.fields)).chain(tree.competitors()) {
        if let (Some(id), Some(span)) =
            (fields.get("id").and_then(Yaml::text), fields.place_of("id"))
        {
            places.entry(id).or_default().push((node.document, span));
        }
    }
    for (id, mut places) in
        places.into_iter().filter(|(id, places)| places.len() > 1 && !id.is_empty())
    {
        let message = format!("`{id}` is defined {} times", places.len());
        let (document, span) = places.remove(1);
        let others: Vec<_> =
            places.into_iter().map(|(document, span)| context.location(document, span)).collect();
        context
            .report(document, span, message)
            .help("give each an ID of its own, or merge them")
            .related(others);
    }
}

#[cfg(test)]
mod tests {
    use crate::dialects::product_tree::rules::check;

    #[test]
    fn a_broken_file_is_reported_at_its_fault_and_the_rest_are_read() {
        let tree = concat!(
            artifact!("vision.md": "id: VISION"),
            artifact!("prds/a.md": "id: PRD-A", "«title: a: b»"),
            "=== docs/product/epics/b.md\n«# No fields»\n"
        );
        check("parse-error", tree);
    }

    #[test]
    fn the_stated_type_decides_the_form() {
        check("invalid-id", artifact!("prds/a.md": "«id: PRD-A»", "type: story"));
        check("invalid-id", artifact!("prds/a.md": "«id: PRD-ABCDEFGHIJKLMNOPQ»"));
        check("invalid-id", artifact!("stories/a.md": "id: PRD-A-B2-E10-S3"));
        check("invalid-id", artifact!("stories/a.md": "id: PRD-ABCDEFGHIJKLMNOP-E1-S1"));
        check("invalid-id", artifact!("stories/a.md": "«id: PRD-A-S1-E1»"));
        check("invalid-id", artifact!("stories/a.md": "«id: PRD-A-E-S1»"));
        check("invalid-id", artifact!("epics/a.md": "«id: PRD-2A-E1»", "prd: PRD-A"));
        check("invalid-id", artifact!("epics/a.md": "«id: PRD-Ab-E1»"));
        check(
            "invalid-id",
            artifact!("brd.md": "id: BRD", "competitors:", "- «id: shed»", "- «name»: Barn", "- id: COMP-A"),
        );
    }

    #[test]
    fn a_repeated_id_is_one_finding() {
        let found = check(
            "dup-id",
            artifact!("brd.md": "id: BRD", "competitors: [id: COMP-A, {«id: COMP-A»}, {id: COMP-A}]"),
        );
        assert_eq!(found[0].related.len(), 2);
    }
}
