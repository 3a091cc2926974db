//! Whether each field holds what it should.

use foldhash::HashSet;

use super::{ERROR, WARNING};
use crate::dialects::product_tree::{Kind, Node, Tree, Yaml};
use crate::lint::{Context, Rule};
use crate::syntax::yaml;
use crate::text;

pub(super) const RULES: &[Rule] = &[
    Rule {
        name: "unknown-enum",
        summary: "A value that its field does not allow",
        explanation: "This covers `status`, `scope`, `moscow`, `horizon`, `size` and `lang`, a \
            risk's `impact`, `likelihood` and `status`, a competitor's `threat`, and parity.",
        bad: artifact!("prds/loans.md": "id: PRD-LOANS", "moscow: maybe"),
        good: artifact!("prds/loans.md": "id: PRD-LOANS", "moscow: could"),
        run: unknown_enum,
        ..ERROR
    },
    Rule {
        name: "invalid-type",
        summary: "A field of the wrong shape, or on the wrong type of artifact",
        explanation: "Tools pass over such a field, so what it says is lost: one value where a \
            list belongs or the reverse, a risk or competitor that is no mapping, a `target_date` \
            that is no date, `depends_on` outside a PRD or epic, or parity outside a PRD.",
        bad: artifact!("prds/loans.md": "id: PRD-LOANS", "personas: member"),
        good: artifact!("prds/loans.md": "id: PRD-LOANS", "personas: [member]"),
        run: invalid_type,
        ..ERROR
    },
    Rule {
        name: "unknown-ref",
        summary: "Parity with a competitor that the BRD does not list",
        explanation: "The comparison is with nobody.",
        bad: artifact!("prds/loans.md": "id: PRD-LOANS", "competitive_parity: {COMP-SHED: ahead}"),
        good: concat!(
            artifact!("prds/loans.md": "id: PRD-LOANS", "competitive_parity: {COMP-SHED: ahead}"),
            artifact!("brd.md": "id: BRD", "competitors:", "  - id: COMP-SHED")
        ),
        run: unknown_ref,
        ..ERROR
    },
    Rule {
        name: "missing-ac",
        summary: "A story with no acceptance criteria",
        explanation: "Nobody can tell when it is done. Only those in the frontmatter count.",
        bad: artifact!("stories/lend.md": "id: PRD-LOANS-E1-S1", "acceptance_criteria: []"),
        good: artifact!("stories/lend.md": "id: PRD-LOANS-E1-S1", "acceptance_criteria:", "  - A lent tool shows its due date."),
        run: |context| {
            few_criteria(
                context,
                0,
                "no acceptance criteria",
                "list them under `acceptance_criteria` in the frontmatter",
            )
        },
        ..ERROR
    },
    Rule {
        name: "low-ac-count",
        summary: "A story with a single acceptance criterion",
        explanation: "One criterion seldom covers both what should happen and what should not.",
        bad: artifact!("stories/lend.md": "id: PRD-LOANS-E1-S1", "acceptance_criteria:", "  - A lent tool shows its due date."),
        good: artifact!("stories/lend.md": "id: PRD-LOANS-E1-S1", "acceptance_criteria:", "  - A lent tool shows its due date.", "  - A tool that is out cannot be lent."),
        run: |context| {
            few_criteria(
                context,
                1,
                "only one acceptance criterion",
                "add one for the case that fails",
            )
        },
        ..WARNING
    },
    Rule {
        name: "bad-version-format",
        summary: "A version that is not `x.y.z`",
        explanation: "It cannot be compared with its parent's.",
        bad: artifact!("vision.md": "id: VISION", "version: v2"),
        good: artifact!("vision.md": "id: VISION", "version: 2.0.0"),
        run: bad_version_format,
        ..WARNING
    },
    Rule {
        name: "persona-cap-exceeded",
        summary: "More than four personas on one artifact",
        explanation: "What is for everyone is designed for no one.",
        bad: artifact!("PRODUCT.md": "id: PRODUCT", "personas: [member, clerk, donor, trustee, repairer]"),
        good: artifact!("PRODUCT.md": "id: PRODUCT", "personas: [member, clerk]"),
        run: persona_cap_exceeded,
        ..WARNING
    },
    Rule {
        name: "persona-without-portrait",
        summary: "A persona of the vision or BRD that has no heading there",
        explanation: "A bare label says nothing of what the person needs. The heading is of \
            level 2 or 3 and starts with the persona's name, in any case.",
        bad: artifact!("vision.md": "id: VISION", "personas: [member]"),
        good: artifact!("vision.md": "id: VISION", "personas: [member]"; "### Member: rents a flat, and has no shed\n"),
        run: persona_without_portrait,
        ..WARNING
    },
];

pub(super) const STATUSES: &str = "draft review approved";
const GRADES: &str = "low med high";
const CHOICES: [(&str, &str); 6] = [
    ("status", STATUSES),
    ("scope", "in out core-value"),
    ("moscow", "must should could wont"),
    ("horizon", "now next later"),
    ("size", "S M L"),
    ("lang", "en vi"),
];
const RISK_CHOICES: [(&str, &str); 3] =
    [("impact", GRADES), ("likelihood", GRADES), ("status", "open mitigated accepted")];
const LIST_FIELDS: [&str; 7] =
    ["personas", "metrics", "brd_goals", "risks", "acceptance_criteria", "goals", "competitors"];
const PARITY: &str = "competitive_parity";

/// A field that takes one of a few words.
struct Choice<'a> {
    node: Node<'a>,
    key: &'a str,
    value: &'a Yaml,
    allowed: &'static str,
}

fn choices<'a>(tree: &Tree<'a>) -> Vec<Choice<'a>> {
    let mut choices = Vec::new();
    let mut add = |node: &Node<'a>, fields: &'a Yaml, (key, allowed): (&'a str, &'static str)| {
        choices.extend(fields.get(key).map(|value| Choice { node: *node, key, value, allowed }));
    };
    for node in &tree.artifacts {
        for choice in CHOICES {
            add(node, node.fields, choice);
        }
        for risk in node.fields.list("risks") {
            for choice in RISK_CHOICES {
                add(node, risk, choice);
            }
        }
        if let Some(parity) = node.fields.get(PARITY) {
            for key in parity.entries().filter_map(|(key, _)| key.scalar()) {
                add(node, parity, (key, "ahead parity behind none"));
            }
        }
    }
    for (brd, entry) in tree.competitors() {
        add(brd, entry, ("threat", GRADES));
    }
    choices
}

fn one_of(allowed: &str) -> String {
    format!("use one of `{}`", allowed.replace(' ', "`, `"))
}

fn unknown_enum(context: &mut Context<'_>) {
    for Choice { node, key, value, allowed } in choices(&context.tree()) {
        if let Some(word) =
            value.scalar().filter(|word| allowed.split(' ').all(|known| known != *word))
        {
            context
                .at_value(&node, value, format!("`{key}` cannot be `{word}`"))
                .help(one_of(allowed));
        }
    }
}

fn invalid_type(context: &mut Context<'_>) {
    let tree = context.tree();
    for Choice { node, key, value, allowed } in
        choices(&tree).into_iter().filter(|choice| choice.value.scalar().is_none())
    {
        context
            .at_value(&node, value, format!("`{key}` takes a single value"))
            .help(one_of(allowed));
    }
    for node in &tree.artifacts {
        let mut demand =
            |key: &str, is_right: &dyn Fn(&Yaml) -> bool, complaint: &str, help: &str| {
                if node.fields.get(key).is_some_and(|value| !is_right(value)) {
                    context.at_key(node, key, format!("`{key}` {complaint}")).help(help);
                }
            };
        for key in LIST_FIELDS {
            demand(
                key,
                &|value| value.items().is_some(),
                "is not a list",
                "put it in brackets, or start each item with `- `",
            );
        }
        demand(
            "target_date",
            &|value| value.scalar().and_then(yaml::date).is_some(),
            "is not a date",
            "write it as YYYY-MM-DD",
        );
        let may_depend = matches!(node.kind, Kind::Prd | Kind::Epic);
        demand(
            "depends_on",
            &|value| may_depend || value.is_empty(),
            "belongs on a PRD or an epic",
            "move it there",
        );
        match node.kind {
            Kind::Prd => {
                demand(PARITY, &Yaml::is_map, "is not a mapping", "write it as `COMP-SLUG: ahead`")
            }
            _ => demand(PARITY, &Yaml::is_empty, "belongs on a PRD", "move it there"),
        }
        for (key, keys) in [
            ("risks", "`description`, `impact` and `likelihood`"),
            ("competitors", "`id`, `name` and `threat`"),
            ("goals", "`id`, `title` and `metrics`"),
        ] {
            for entry in node.fields.list(key).iter().filter(|entry| !entry.is_map()) {
                context
                    .at_value(node, entry, format!("this entry of `{key}` is not a mapping"))
                    .help(format!("give it {keys}"));
            }
        }
    }
}

fn unknown_ref(context: &mut Context<'_>) {
    let tree = context.tree();
    let listed: HashSet<_> = tree.competitors().filter_map(|(_, entry)| entry.word("id")).collect();
    for node in tree.of_kind(Kind::Prd) {
        for (key, _) in node.fields.get(PARITY).into_iter().flat_map(Yaml::entries) {
            if let Some(id) = key.scalar().filter(|id| !listed.contains(id)) {
                context
                    .at_value(node, key, format!("`{id}` is not a competitor in the BRD"))
                    .help("list it under `competitors`, or correct the ID");
            }
        }
    }
}

fn few_criteria(context: &mut Context<'_>, count: usize, has: &str, help: &str) {
    const KEY: &str = "acceptance_criteria";
    for story in
        context.tree().of_kind(Kind::Story).filter(|story| story.criteria().count() == count)
    {
        context.at_key(story, KEY, format!("`{}` has {has}", story.name())).help(help);
    }
}

pub(super) fn version(text: &str) -> Option<[u64; 3]> {
    text::version(text.trim())
}

fn bad_version_format(context: &mut Context<'_>) {
    for node in &context.tree().artifacts {
        if let Some(written) =
            node.fields.get("version").and_then(Yaml::text).filter(|text| version(text).is_none())
        {
            context
                .at_key(node, "version", format!("`{written}` is not a version of the form x.y.z"))
                .help("write three numbers, as in `1.0.0`");
        }
    }
}

fn persona_cap_exceeded(context: &mut Context<'_>) {
    const MOST: usize = 4;
    for node in context.tree().nodes() {
        let count = node.fields.list("personas").len();
        if count > MOST {
            context
                .at_key(node, "personas", format!("`{}` has {count} personas", node.name()))
                .help(format!("keep the {MOST} or fewer that it is designed for"));
        }
    }
}

fn persona_without_portrait(context: &mut Context<'_>) {
    for node in
        context.tree().artifacts.iter().filter(|node| matches!(node.kind, Kind::Vision | Kind::Brd))
    {
        let headings = node.file.headings().iter().filter(|heading| matches!(heading.level, 2 | 3));
        let titles: Vec<String> = headings.map(|heading| heading.title.to_lowercase()).collect();
        for persona in node.fields.list("personas") {
            let Some(name) = persona.scalar() else { continue };
            let lower = name.trim().to_lowercase();
            let mut rests = titles.iter().filter_map(|title| title.strip_prefix(&lower));
            if !rests.any(|rest| rest.is_empty() || rest.starts_with([' ', '-', '–', '—', ':']))
            {
                context
                    .at_value(node, persona, format!("the persona `{name}` has no portrait"))
                    .help(format!("describe them under a heading `### {name}`"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::dialects::product_tree::rules::check;

    #[test]
    fn choices_are_checked_wherever_they_stand() {
        check(
            "unknown-enum",
            artifact!("prds/a.md": "id: PRD-A", "size: «XL»", "lang: «no»", "scope: [in]", "risks: [{impact: «medium», status: open}]", "competitive_parity: {COMP-A: «better»}"),
        );
        check(
            "unknown-enum",
            artifact!("brd.md": "id: BRD", "goals: [{status: «done»}]", "competitors: [{threat: «3»}]"),
        );
    }

    #[test]
    fn each_wrong_shape_is_reported_once() {
        check(
            "invalid-type",
            artifact!("prds/a.md": "id: PRD-A", "scope: «[in]»", "risks: [«Rain»]", "«target_date: '2026-02-30'»", "depends_on: PRD-B", "«competitive_parity: ahead»"),
        );
        check(
            "invalid-type",
            artifact!("stories/a.md": "id: PRD-A-E1-S1", "«depends_on: [PRD-B]»", "«acceptance_criteria: Lends»", "metrics:", "target_date: 2028-02-29"),
        );
    }

    #[test]
    fn a_portrait_starts_with_the_whole_name() {
        check(
            "persona-without-portrait",
            artifact!("vision.md": "id: VISION", "personas: [«member», clerk, «donor»]"; "## Members\n### CLERK — at the desk\n#### Donor\n"),
        );
    }
}
