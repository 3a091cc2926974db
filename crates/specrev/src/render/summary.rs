//! The counts that sum up a report, in words.

use specrev_core::{Finding, Severity};
use specrev_project::SpecSummary;
use specrev_project::check::Coverage;
use specrev_run::model::Usage;

/// `1 spec`, `2 specs`.
pub(crate) fn counted(count: usize, plural: &str) -> String {
    let singular = match plural {
        "criteria" | "version criteria" => plural.replace("criteria", "criterion"),
        "stories" => "story".to_owned(),
        "fixes" => "fix".to_owned(),
        _ => plural.strip_suffix('s').unwrap_or(plural).to_owned(),
    };
    format!("{count} {}", if count == 1 { &singular } else { plural })
}

/// `3 specs, 41 requirements, 58 tasks`.
pub(crate) fn what_was_read(specs: &[SpecSummary]) -> String {
    let mut parts = vec![counted(specs.len(), "specs")];
    for name in ["stories", "requirements", "criteria", "tasks"] {
        let total = specs.iter().filter_map(|spec| spec.counts.get(name)).sum();
        if total > 0 {
            parts.push(counted(total, name));
        }
    }
    parts.join(", ")
}

/// What else the offline pass has to say of each spec, a line at a time.
pub(crate) fn particulars(specs: &[SpecSummary]) -> Vec<String> {
    let mut lines = Vec::new();
    for spec in specs {
        let names =
            ["sections", "features", "listed_features", "missing_blocks", "version_criteria"];
        let count = |name: &&str| Some(counted(*spec.counts.get(*name)?, &name.replace('_', " ")));
        let counts: Vec<String> = names.iter().filter_map(count).collect();
        let figure = |milestone: &specrev_core::Milestone| {
            let checkable = milestone
                .checkable
                .map_or("an unknown number".to_owned(), |count| count.to_string());
            format!(
                "After {}: {checkable} of {} can be checked.",
                milestone.name,
                counted(milestone.criteria, "version criteria")
            )
        };
        let details: Vec<String> =
            spec.milestones.iter().map(figure).chain(spec.notes.iter().cloned()).collect();
        if spec.counts.contains_key("version_criteria") {
            lines.push(format!("{}: {}.", spec.path, counts.join(", ")));
        }
        lines.extend(details);
    }
    lines
}

/// `3 findings (1 high, 2 low)`.
pub(crate) fn what_was_found(findings: &[Finding]) -> String {
    let mut parts = Vec::new();
    for severity in Severity::WORST_FIRST {
        let count = findings.iter().filter(|finding| finding.severity == severity).count();
        if count > 0 {
            parts.push(format!("{count} {severity}"));
        }
    }
    if parts.is_empty() {
        "No findings".to_owned()
    } else {
        format!("{} ({})", counted(findings.len(), "findings"), parts.join(", "))
    }
}

pub(super) const COVERAGE_HEADER: [&str; 3] = ["Spec", "Cited", "No task cites"];

pub(super) fn coverage_rows(specs: &[Coverage]) -> Vec<Vec<String>> {
    let row = |Coverage { spec, items }: &Coverage| {
        let uncited = items.iter().filter(|item| item.tasks.is_empty());
        let uncited: Vec<_> = uncited.map(|item| item.id.as_str()).collect();
        let cited = format!("{} of {}", items.len() - uncited.len(), items.len());
        vec![spec.clone(), cited, uncited.join(", ")]
    };
    specs.iter().map(row).collect()
}

/// Such as `7 calls, 41k tokens in (30k cached), 5210 out, cost 0.14`.
pub(crate) fn spend(usage: &Usage) -> String {
    let mut text = counted(usage.calls as usize, "calls");
    if usage.reused > 0 {
        text += &format!(", {} reused", usage.reused);
    }
    if usage.calls > 0 {
        let about = if usage.tokens_estimated { "about " } else { "" };
        text += &format!(", {about}{} tokens in", abbreviated(usage.tokens_in));
        if usage.tokens_cached > 0 {
            text += &format!(" ({} cached)", abbreviated(usage.tokens_cached));
        }
        text += &format!(", {} out", abbreviated(usage.tokens_out));
    }
    text + &usage.cost.map(|cost| format!(", cost {cost:.2}")).unwrap_or_default()
}

/// Such as `5210`, `41k` or `1.2M`.
pub(crate) fn abbreviated(count: u64) -> String {
    match count {
        0..10_000 => count.to_string(),
        10_000..1_000_000 => format!("{}k", (count + 500) / 1000),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}
