//! Whether parents and children find each other, and agree.

use super::{ERROR, WARNING, place};
use crate::dialects::product_tree::{Kind, Node, Yaml};
use crate::lint::{Context, Rule};

pub(super) const RULES: &[Rule] = &[
    Rule {
        name: "orphan-story",
        summary: "A story that names no epic",
        explanation: "Parents come from links, never from the start of an ID.",
        bad: artifact!("stories/lend.md": "id: PRD-LOANS-E1-S1"),
        good: artifact!("stories/lend.md": "id: PRD-LOANS-E1-S1", "epic: PRD-LOANS-E1"),
        run: |context| orphans(context, Kind::Story),
        ..ERROR
    },
    Rule {
        name: "orphan-epic",
        summary: "An epic that names no PRD",
        explanation: "Parents come from links, never from the start of an ID.",
        bad: artifact!("epics/desk.md": "id: PRD-LOANS-E1"),
        good: artifact!("epics/desk.md": "id: PRD-LOANS-E1", "prd: PRD-LOANS"),
        run: |context| orphans(context, Kind::Epic),
        ..ERROR
    },
    Rule {
        name: "orphan-prd",
        summary: "A PRD that serves no business goal",
        explanation: "Nothing says why it should be built.",
        bad: artifact!("prds/loans.md": "id: PRD-LOANS", "brd_goals: []"),
        good: artifact!("prds/loans.md": "id: PRD-LOANS", "brd_goals: [BRD-G1]"),
        run: |context| orphans(context, Kind::Prd),
        ..ERROR
    },
    Rule {
        name: "dangling-link",
        summary: "A parent that is not in the tree",
        explanation: "The artifact and all below it are cut off from the goal that they serve.",
        bad: artifact!("epics/desk.md": "id: PRD-LOANS-E1", "prd: PRD-LOANS"),
        good: concat!(
            artifact!("epics/desk.md": "id: PRD-LOANS-E1", "prd: PRD-LOANS"),
            artifact!("prds/loans.md": "id: PRD-LOANS")
        ),
        run: dangling_link,
        ..ERROR
    },
    Rule {
        name: "self-reference",
        summary: "An artifact that is its own parent",
        explanation: "It is cut off from the rest of the tree.",
        bad: artifact!("epics/desk.md": "id: PRD-LOANS-E1", "prd: PRD-LOANS-E1"),
        good: artifact!("epics/desk.md": "id: PRD-LOANS-E1", "prd: PRD-LOANS"),
        run: self_reference,
        ..ERROR
    },
    Rule {
        name: "orphan-brd-goal",
        summary: "A goal that no PRD serves",
        explanation: "Nothing that is planned moves it. An epic's `brd_goals` do not count.",
        bad: artifact!("brd.md": "id: BRD", "goals:", "  - id: BRD-G1"),
        good: concat!(
            artifact!("brd.md": "id: BRD", "goals:", "  - id: BRD-G1"),
            artifact!("prds/loans.md": "id: PRD-LOANS", "brd_goals: [BRD-G1]")
        ),
        run: |context| childless(context, Kind::Goal, Kind::Prd, "PRD"),
        ..WARNING
    },
    Rule {
        name: "unaddressed-parent",
        summary: "A PRD with no epic, or an epic with no story",
        explanation: "There is nothing under it that a team could build.",
        bad: artifact!("epics/desk.md": "id: PRD-LOANS-E1"),
        good: concat!(
            artifact!("epics/desk.md": "id: PRD-LOANS-E1"),
            artifact!("stories/lend.md": "id: PRD-LOANS-E1-S1", "epic: PRD-LOANS-E1")
        ),
        run: |context| {
            childless(context, Kind::Prd, Kind::Epic, "epic");
            childless(context, Kind::Epic, Kind::Story, "story");
        },
        ..WARNING
    },
    Rule {
        name: "status-inconsistency",
        summary: "An artifact whose status is ahead of its parent's",
        explanation: "The order is `draft`, `review`, `approved`. What was approved under a \
            draft may be undone when the draft changes. A PRD is compared with each of its goals.",
        bad: concat!(
            artifact!("prds/loans.md": "id: PRD-LOANS", "status: draft"),
            artifact!("epics/desk.md": "prd: PRD-LOANS", "status: approved")
        ),
        good: concat!(
            artifact!("prds/loans.md": "id: PRD-LOANS", "status: draft"),
            artifact!("epics/desk.md": "prd: PRD-LOANS", "status: draft")
        ),
        run: |context| {
            let rank =
                |status: &str| super::fields::STATUSES.split(' ').position(|known| known == status);
            ahead_of_parent(context, "status", rank, "move the parent on first, or this one back");
        },
        ..WARNING
    },
    Rule {
        name: "version-inconsistency",
        summary: "A story or epic whose version is above its parent's",
        explanation: "The child has changed, and the parent may not have taken that in.",
        bad: concat!(
            artifact!("prds/loans.md": "id: PRD-LOANS", "version: 1.9.0"),
            artifact!("epics/desk.md": "prd: PRD-LOANS", "version: 1.10.0")
        ),
        good: concat!(
            artifact!("prds/loans.md": "id: PRD-LOANS", "version: 1.10.0"),
            artifact!("epics/desk.md": "prd: PRD-LOANS", "version: 1.10.0")
        ),
        run: |context| {
            ahead_of_parent(
                context,
                "version",
                super::fields::version,
                "bring the parent up to date, and raise its version",
            )
        },
        ..WARNING
    },
    Rule {
        name: "misplaced-parent-field",
        summary: "A story that names a PRD or goals",
        explanation: "A story links to its epic alone. Other links are ignored, and go stale unseen.",
        bad: artifact!("stories/lend.md": "epic: PRD-LOANS-E1", "prd: PRD-LOANS"),
        good: artifact!("stories/lend.md": "epic: PRD-LOANS-E1"),
        run: misplaced_parent_field,
        ..WARNING
    },
];

fn orphans(context: &mut Context<'_>, kind: Kind) {
    let key = kind.parent_key().unwrap_or_default();
    for node in
        context.tree().of_kind(kind).filter(|node| node.fields.get(key).is_none_or(Yaml::is_empty))
    {
        context
            .at_key(node, key, format!("`{}` has no parent", node.name()))
            .help(format!("name it under `{key}`"));
    }
}

fn dangling_link(context: &mut Context<'_>) {
    let tree = context.tree();
    for node in tree.nodes() {
        for link in node.links().iter().filter(|link| tree.target(link).is_none()) {
            let message = match link.scalar() {
                Some(id) => format!("`{id}`, the parent of `{}`, is not in the tree", node.name()),
                None => format!("the parent of `{}` is not an ID", node.name()),
            };
            context
                .at_value(node, link, message)
                .help("name an artifact that exists, or write the missing one");
        }
    }
}

fn self_reference(context: &mut Context<'_>) {
    for node in context.tree().nodes().filter(|node| node.id().is_some()) {
        for link in node.links().iter().filter(|link| link.scalar() == node.id()) {
            context
                .at_value(node, link, format!("`{}` is its own parent", node.name()))
                .help("name the artifact above it");
        }
    }
}

fn childless(context: &mut Context<'_>, parent: Kind, child: Kind, called: &str) {
    let tree = context.tree();
    let counts = tree.child_counts(child);
    for node in
        tree.of_kind(parent).filter(|node| node.id().is_some_and(|id| !counts.contains_key(id)))
    {
        let key = child.parent_key().unwrap_or_default();
        context
            .at_key(node, "id", format!("`{}` has no {called}", node.name()))
            .help(format!("write one that names it under `{key}`, or drop it"));
    }
}

/// Reports each child whose value for `key` ranks above its parent's.
pub(super) fn ahead_of_parent<'a, Rank: Ord>(
    context: &mut Context<'a>,
    key: &str,
    rank: impl Fn(&'a str) -> Option<Rank>,
    help: &str,
) {
    let ranked = |node: &Node<'a>| node.fields.word(key).and_then(|word| Some((word, rank(word)?)));
    for (child, parent) in context.tree().edges() {
        if let (Some((own, own_rank)), Some((above, above_rank))) = (ranked(child), ranked(parent))
            && own_rank > above_rank
        {
            let message = format!(
                "`{}` has {key} {own}, but its parent `{}` has {above}",
                child.name(),
                parent.name()
            );
            context.at_key(child, key, message).help(help).related([place(parent, key)]);
        }
    }
}

fn misplaced_parent_field(context: &mut Context<'_>) {
    for story in context.tree().of_kind(Kind::Story) {
        for key in ["prd", "brd_goals"].into_iter().filter(|key| story.fields.get(key).is_some()) {
            context
                .at_key(story, key, format!("`{key}` means nothing on a story"))
                .help("remove it; the story's epic leads there");
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::dialects::product_tree::rules::check;

    #[test]
    fn each_goal_of_a_prd_is_a_parent() {
        let brd = artifact!("brd.md": "id: BRD", "goals: [{id: BRD-G1, status: draft}, {id: BRD-G2, status: review}]");
        let prd = |lines: &str| {
            format!("{brd}=== docs/product/prds/a.md\n---\nid: PRD-A\n{lines}\n---\n")
        };
        check("dangling-link", &prd("brd_goals: [BRD-G1, «BRD-G3», «BRD»]"));
        check("status-inconsistency", &prd("brd_goals: [BRD-G1, BRD-G2]\n«status: review»"));
        check("orphan-prd", &prd("«brd_goals»:"));
        check("orphan-prd", &prd("brd_goals: BRD-G1"));
    }
}
