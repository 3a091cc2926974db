use crate::dialects::wannabuild::records::{self, PHASES};
use crate::dialects::wannabuild::shape;
use crate::lint::{Context, Rule, Severity};
use crate::text::path;

pub(super) const RULE: Rule = Rule {
    name: "premature-phase",
    severity: Severity::High,
    summary: "A WannaBuild phase that was entered without what it needs",
    explanation: "`design` needs the requirements, `tasks` also the design, and `implement` all \
        three files, unless `skip_phases` leaves one out. `ship` and `document` need an approved review.",
    bad: "=== .wannabuild/spec/requirements.md\n# Loans\n=== .wannabuild/state.json\n{\"current_phase\": \"tasks\"}\n",
    good: "=== .wannabuild/spec/requirements.md\n# Loans\n=== .wannabuild/state.json\n{\"current_phase\": \"design\"}\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let top = context.spec.path();
    let records = records::of(context);
    let Some(state) = records.iter().find(|record| record.name == "state.json") else { return };
    let phase =
        records::value_of(&records, "state.json")["current_phase"].as_str().unwrap_or_default();
    let Some(position) = PHASES.iter().position(|known| *known == phase) else { return };

    let skipped = &records::value_of(&records, "config.json")["skip_phases"];
    let written = PHASES[..position.min(3)]
        .iter()
        .filter(|earlier| records::items(skipped).all(|(_, one)| one != **earlier));
    let files = written.map(|earlier| format!("spec/{earlier}.md"));
    let mut needs: Vec<_> = files
        .filter(|file| !context.project.exists(&path::join(top, file)))
        .map(|f| format!("`{f}`"))
        .collect();
    if matches!(phase, "ship" | "document")
        && records::value_of(&records, "loop-state.json")["status"] != "approved"
    {
        needs.push("an approved review".to_owned());
    }
    if !needs.is_empty() {
        let span = shape::locate(state.source.text(), "/current_phase");
        let message = format!("the phase `{phase}` needs {}", needs.join(" and "));
        context
            .report_in(&state.source, span, message)
            .help("go back to the phase that produces it");
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn shipping_needs_approval_and_skipped_phases_need_no_file() {
        let project = |phase: &str, status: &str| {
            format!(
                "=== .wannabuild/spec/requirements.md\n# R\n=== .wannabuild/spec/tasks.md\n# T\n\
                 === .wannabuild/config.json\n{{\"skip_phases\": [\"design\"]}}\n\
                 === .wannabuild/state.json\n{{\"current_phase\": {phase}}}\n\
                 === .wannabuild/loop-state.json\n{{\"status\": \"{status}\"}}\n"
            )
        };
        check(&RULE, &project("«\"ship\"»", "escalated"));
        check(&RULE, &project("\"ship\"", "approved"));
        check(&RULE, &project("\"review\"", "in_progress"));
    }
}
