//! Dependencies, dates, risks and horizons.

use super::{ERROR, WARNING, place};
use crate::dialects::product_tree::{Kind, Node, Tree, Yaml};
use crate::lint::rules::dependency_cycle;
use crate::lint::{Context, Rule};
use crate::spec::dependency;
use crate::syntax::{BlockKind, yaml};

macro_rules! five_stories {
    () => {
        concat!(
            artifact!("stories/1.md": "epic: PRD-LOANS-E1"),
            artifact!("stories/2.md": "epic: PRD-LOANS-E1"),
            artifact!("stories/3.md": "epic: PRD-LOANS-E1"),
            artifact!("stories/4.md": "epic: PRD-LOANS-E1"),
            artifact!("stories/5.md": "epic: PRD-LOANS-E1"),
        )
    };
}

pub(super) const RULES: &[Rule] = &[
    Rule {
        name: "dep-dangling",
        summary: "A dependency on something that is not in the tree",
        explanation: "Nobody can tell what the work waits for.",
        bad: artifact!("prds/holds.md": "id: PRD-HOLDS", "depends_on: [PRD-LOANS]"),
        good: concat!(
            artifact!("prds/holds.md": "id: PRD-HOLDS", "depends_on: [PRD-LOANS]"),
            artifact!("prds/loans.md": "id: PRD-LOANS")
        ),
        run: dep_dangling,
        ..ERROR
    },
    Rule {
        name: "dep-cycle",
        summary: "A ring of PRDs or epics that wait for each other",
        explanation: "None of them can ever start.",
        bad: concat!(
            artifact!("prds/holds.md": "id: PRD-HOLDS", "depends_on: [PRD-LOANS]"),
            artifact!("prds/loans.md": "id: PRD-LOANS", "depends_on: [PRD-HOLDS]")
        ),
        good: concat!(
            artifact!("prds/holds.md": "id: PRD-HOLDS", "depends_on: [PRD-LOANS]"),
            artifact!("prds/loans.md": "id: PRD-LOANS")
        ),
        run: dep_cycle,
        ..ERROR
    },
    Rule {
        name: "dep-order",
        summary: "Work that is due before something that it depends on",
        explanation: "One of the two dates cannot hold.",
        bad: concat!(
            artifact!("prds/holds.md": "id: PRD-HOLDS", "depends_on: [PRD-LOANS]", "target_date: 2027-03-01"),
            artifact!("prds/loans.md": "id: PRD-LOANS", "target_date: 2027-04-01")
        ),
        good: concat!(
            artifact!("prds/holds.md": "id: PRD-HOLDS", "depends_on: [PRD-LOANS]", "target_date: 2027-05-01"),
            artifact!("prds/loans.md": "id: PRD-LOANS", "target_date: 2027-04-01")
        ),
        run: dep_order,
        ..WARNING
    },
    Rule {
        name: "time-child-late",
        summary: "A part that is due after the whole",
        explanation: "The parent cannot be finished on its date.",
        bad: concat!(
            artifact!("prds/loans.md": "id: PRD-LOANS", "target_date: 2027-04-01"),
            artifact!("epics/desk.md": "prd: PRD-LOANS", "target_date: 2027-05-01")
        ),
        good: concat!(
            artifact!("prds/loans.md": "id: PRD-LOANS", "target_date: 2027-04-01"),
            artifact!("epics/desk.md": "prd: PRD-LOANS", "target_date: 2027-03-01")
        ),
        run: |context| {
            super::links::ahead_of_parent(
                context,
                DATE,
                yaml::date,
                "bring this one forward, or put the parent back",
            )
        },
        ..WARNING
    },
    Rule {
        name: "risk-high-ratio",
        summary: "An artifact of whose risks more than half have high impact",
        explanation: "Either the grades do not tell the risks apart, or the lesser ones were never listed. One of one counts.",
        bad: artifact!("prds/loans.md": "id: PRD-LOANS", "risks:", "  - {description: Tools are stolen, impact: high}"),
        good: artifact!("prds/loans.md": "id: PRD-LOANS", "risks:", "  - {description: Tools are stolen, impact: high}", "  - {description: Tools come back late, impact: low}"),
        run: risk_high_ratio,
        ..WARNING
    },
    Rule {
        name: "risk-blindspot",
        summary: "An epic of five or more stories that lists no risk",
        explanation: "So much work has risks, whether or not anyone has looked for them.",
        bad: concat!(artifact!("epics/desk.md": "id: PRD-LOANS-E1"), five_stories!()),
        good: concat!(
            artifact!("epics/desk.md": "id: PRD-LOANS-E1", "risks:", "  - description: The desk has no network"),
            five_stories!()
        ),
        run: risk_blindspot,
        ..WARNING
    },
    Rule {
        name: "subsystem-horizon-drift",
        summary: "A horizon in `PRODUCT.md` that its PRD does not share",
        explanation: "The overview promises another order of work than the plan. The first table \
            with the columns `id` and `horizon` is read; its IDs may leave out `PRD-`.",
        bad: concat!(
            artifact!("PRODUCT.md": "id: PRODUCT"; "| ID | Horizon |\n|-|-|\n| LOANS | now |\n"),
            artifact!("prds/loans.md": "id: PRD-LOANS", "horizon: later")
        ),
        good: concat!(
            artifact!("PRODUCT.md": "id: PRODUCT"; "| ID | Horizon |\n|-|-|\n| LOANS | now |\n"),
            artifact!("prds/loans.md": "id: PRD-LOANS", "horizon: now")
        ),
        run: subsystem_horizon_drift,
        ..WARNING
    },
];

const DATE: &str = "target_date";

/// Each node with its place among the artifacts, and each value under its `depends_on`.
fn dependencies<'t, 'a>(
    tree: &'t Tree<'a>,
) -> impl Iterator<Item = (usize, &'t Node<'a>, &'a Yaml)> {
    let nodes = tree.artifacts.iter().enumerate();
    nodes.flat_map(|(index, node)| {
        node.fields.list("depends_on").iter().map(move |link| (index, node, link))
    })
}

fn dep_dangling(context: &mut Context<'_>) {
    let tree = context.tree();
    for (_, node, link) in dependencies(&tree).filter(|(_, _, link)| tree.target(link).is_none()) {
        let message = format!(
            "`{}` depends on `{}`, which is not in the tree",
            node.name(),
            link.scalar().unwrap_or("…")
        );
        context
            .at_value(node, link, message)
            .help("name an artifact that exists, or drop the dependency");
    }
}

fn dep_cycle(context: &mut Context<'_>) {
    let tree = context.tree();
    let edge = |(item, node, link): (usize, &Node<'_>, &Yaml)| {
        let needs = tree.position(link.scalar()?)?;
        let span = link.span.clone();
        Some(dependency::Dependency { item, needs, document: node.document, span })
    };
    let edges: Vec<_> = dependencies(&tree).filter_map(edge).collect();
    dependency_cycle::report(context, tree.artifacts.len(), &edges, |index| {
        tree.artifacts[index].name().to_owned()
    });
}

fn dep_order(context: &mut Context<'_>) {
    let tree = context.tree();
    let date = |node: &Node<'_>| node.fields.word(DATE).and_then(yaml::date).map(str::to_owned);
    for (node, first) in
        dependencies(&tree).filter_map(|(_, node, link)| Some((node, tree.target(link)?)))
    {
        if let Some((due, ready)) = date(node).zip(date(first)).filter(|(due, ready)| due < ready) {
            let message = format!(
                "`{}` is due on {due}, but depends on `{}`, due on {ready}",
                node.name(),
                first.name()
            );
            context
                .at_key(node, DATE, message)
                .help("move one of the dates, or drop the dependency")
                .related([place(first, DATE)]);
        }
    }
}

fn risk_high_ratio(context: &mut Context<'_>) {
    for node in context.tree().nodes() {
        let risks = || node.fields.list("risks").iter().filter(|risk| risk.is_map());
        let high = risks().filter(|risk| risk.word("impact") == Some("high")).count();
        let all = risks().count();
        if high * 2 > all {
            let message = format!("`{}` rates {high} of {all} risks high in impact", node.name());
            context
                .at_key(node, "risks", message)
                .help("list the lesser risks too, or reduce the worst before building");
        }
    }
}

fn risk_blindspot(context: &mut Context<'_>) {
    const MANY_STORIES: usize = 5;
    let tree = context.tree();
    let counts = tree.child_counts(Kind::Story);
    for epic in tree.of_kind(Kind::Epic).filter(|epic| epic.fields.list("risks").is_empty()) {
        if let Some(count) =
            epic.id().and_then(|id| counts.get(id)).filter(|&&count| count >= MANY_STORIES)
        {
            context
                .at_key(epic, "risks", format!("`{}` has {count} stories and no risk", epic.name()))
                .help("list what could go wrong under `risks`");
        }
    }
}

fn subsystem_horizon_drift(context: &mut Context<'_>) {
    let tree = context.tree();
    let Some(product) = tree.of_kind(Kind::Product).next() else { return };
    let file = product.file;
    let word = |cell: std::ops::Range<usize>| file.all_text()[cell].trim_matches([' ', '`']);
    let mut headers = file
        .blocks
        .iter()
        .enumerate()
        .filter(|(index, block)| block.kind == BlockKind::Row { header: *index });
    let table = headers.find_map(|(index, header)| {
        let column =
            |name| file.cells(header).position(|cell| word(cell).eq_ignore_ascii_case(name));
        Some((index, column("id")?, column("horizon")?))
    });
    let Some((header, id_column, horizon_column)) = table else { return };
    for row in
        file.blocks[header + 1..].iter().take_while(|block| block.kind == BlockKind::Row { header })
    {
        let cell = |column| file.cells(row).nth(column).map(word).unwrap_or_default();
        let id = cell(id_column).to_uppercase();
        let stated = cell(horizon_column);
        let prd = tree
            .position(&format!("PRD-{}", id.strip_prefix("PRD-").unwrap_or(&id)))
            .map(|index| &tree.artifacts[index]);
        if let Some((prd, horizon)) = prd.and_then(|prd| Some((prd, prd.fields.word("horizon")?)))
            && !stated.is_empty()
            && !stated.eq_ignore_ascii_case(horizon)
        {
            let message =
                format!("this puts `{}` at `{stated}`, but it says `{horizon}`", prd.name());
            context
                .report(product.document, row.span.clone(), message)
                .help("make the two agree")
                .related([place(prd, "horizon")]);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::dialects::product_tree::rules::check;

    #[test]
    fn a_ring_is_one_finding_and_a_lone_value_is_no_dependency() {
        let cycle = concat!(
            artifact!("prds/a.md": "id: PRD-A", "depends_on: [«PRD-B»]"),
            artifact!("prds/b.md": "id: PRD-B", "depends_on: [PRD-A]"),
            artifact!("prds/c.md": "id: PRD-C", "depends_on: PRD-C")
        );
        assert!(check("dep-cycle", cycle)[0].message.ends_with("PRD-A → PRD-B → PRD-A"));
        check("dep-cycle", artifact!("prds/a.md": "id: PRD-A", "depends_on: [«PRD-A»]"));
    }
}
