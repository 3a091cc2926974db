use crate::dialects::hora::features::{Version, VersionCriterion};
use crate::dialects::hora::roles::Role;
use crate::dialects::hora::stage::Stage;
use crate::dialects::hora::tables::says_none;
use crate::lint::{Context, Rule, Severity};
use crate::text::path;

pub(super) const RULE: Rule = Rule {
    name: "hora-version-criteria",
    severity: Severity::High,
    summary: "A Hora version without criteria of its own, or one that does not name its features",
    explanation: "Each version states criteria, or `none`. Each criterion says under `spans:` which \
        features it passes through, and under `rests on:` which of them are only listed. Criteria \
        accumulate, so those of earlier versions are checked too.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n## Version acceptance criteria\n### 1.0.0\n- a member borrows a drill\n",
    good: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n## Version acceptance criteria\n### 1.0.0\n- a member borrows a drill\n  spans: #loans\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let version = Version::of(context.spec);
    for criterion in &version.criteria {
        check(context, criterion);
    }
    let (Some(section), Some(_)) = (version.with_role(Role::Criteria), version.number) else {
        return;
    };
    let mut own = version
        .bodies()
        .filter(|(section, _)| version.criteria_version(*section) == Some(version.number));
    let has_none = own.any(|(_, body)| {
        let file = &spec.documents()[body.document];
        body.blocks.iter().any(|&block| says_none(file.text(&file.blocks[block])))
    });
    if !has_none && version.criteria.iter().all(|criterion| criterion.version != version.number) {
        let name = path::name(spec.path());
        let message = format!("version {name} has no acceptance criteria of its own");
        let draft = if section.latest().version == version.number {
            context.report_heading(section.latest(), message)
        } else {
            context.report_version(message)
        };
        draft
            .help(format!("under `### {name}`, list them or write `none`"))
            .send_back_to(Stage::Horizon);
    }
}

fn check(context: &mut Context<'_>, criterion: &VersionCriterion) {
    let version = Version::of(context.spec);
    let mut faults = Vec::new();
    if criterion.spans.is_empty() {
        faults.push((
            "this version criterion has no `spans:`".to_owned(),
            "name every feature that it passes through, as `spans: #a, #b`".to_owned(),
        ));
    }
    let only_rested_on = criterion.rests_on.iter().filter(|id| !criterion.spans.contains(id));
    for id in criterion.spans.iter().chain(only_rested_on) {
        let is_listed =
            version.feature_with_id(id).is_some_and(|feature| version.features[feature].is_listed);
        if let Some(reason) = version.why_no_feature(id) {
            faults.push((
                format!("this version criterion names `#{id}`, but {reason}"),
                "name a feature of this version, or restate the criterion".to_owned(),
            ));
        } else if is_listed && !criterion.rests_on.contains(id) {
            faults.push((
                format!("this version criterion reaches `#{id}`, which is only listed"),
                format!("add `rests on: #{id} (not accepted)`"),
            ));
        }
    }
    for (message, help) in faults {
        let span = criterion.entry.span(context.spec.documents());
        context
            .report(criterion.entry.document, span, message)
            .help(help)
            .send_back_to(Stage::Horizon);
    }
}
