use regex::RegexBuilder;

use super::Plan;
use crate::dialects::gsd::{self, roadmap};
use crate::lint::{Context, Rule, Severity};
use crate::spec::Project;
use crate::syntax::yaml::Yaml;
use crate::text::{self, Source, path};

pub(super) const RULE: Rule = Rule {
    name: "gsd-must-have",
    summary: "A finished plan whose `must_haves` the code does not have",
    explanation: "The plan's summary says that it is done, and the code says otherwise. An artifact \
        must exist, with its `exports`, what it `contains` and its `min_lines`. A key link's `pattern` \
        must match one of its two files. Once a later phase has finished a plan, the code may rightly \
        have moved on, so the finding is only a lead.",
    bad: "=== .planning/phases/01-holds/01-01-PLAN.md\n---\nmust_haves:\n  artifacts:\n    - {path: src/holds.ts, exports: [placeHold]}\n---\n\
        === .planning/phases/01-holds/01-01-SUMMARY.md\n=== src/holds.ts\nexport function hold() {}\n",
    good: "=== .planning/phases/01-holds/01-01-PLAN.md\n---\nmust_haves:\n  artifacts:\n    - {path: src/holds.ts, exports: [placeHold]}\n---\n\
        === .planning/phases/01-holds/01-01-SUMMARY.md\n=== src/holds.ts\nexport function placeHold() {}\n",
    run,
    ..super::BASE
};

struct Claims<'a, 'b> {
    context: &'a mut Context<'b>,
    plan: &'a Plan<'b>,
    /// The folder that holds `.planning`.
    root: &'b str,
    is_current: bool,
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec.path();
    let Some(tree) = gsd::tree_of(spec) else { return };
    let root = path::ancestors(tree)
        .chain([tree])
        .find(|it| path::name(it) == gsd::TOP)
        .map_or("", path::parent);
    let plans = super::plans(context);
    let own = gsd::phase_folder(spec).and_then(roadmap::number_of_folder);
    let latest = context.once_per_project(tree, |project| latest_finished_phase(project, tree));
    let is_current = own >= *latest;
    for plan in plans.iter().filter(|plan| plan.is_finished) {
        let Some(must_haves) = plan.fields.get("must_haves") else { continue };
        let mut claims = Claims { context, plan, root, is_current };
        must_haves.list("artifacts").iter().for_each(|artifact| claims.check_artifact(artifact));
        must_haves.list("key_links").iter().for_each(|link| claims.check_link(link));
    }
}

fn latest_finished_phase(project: &dyn Project, tree: &str) -> Option<roadmap::Number> {
    let folders = project.paths_in(&path::join(tree, "phases")).into_iter();
    let finished =
        folders.filter(|it| project.list(it).iter().any(|name| name.ends_with("SUMMARY.md")));
    finished.filter_map(|folder| roadmap::number_of_folder(&folder)).max()
}

/// Whether a file holds these words, or matches them as a pattern. `None` if they are no pattern.
fn matches(source: &Source, wanted: &str) -> Option<bool> {
    const LARGEST_PATTERN: usize = 1 << 20;
    if source.text().contains(wanted) {
        return Some(true);
    }
    // The pattern was written before the code, which a formatter may have wrapped since.
    let mut pattern = RegexBuilder::new(wanted);
    let pattern = pattern
        .dot_matches_new_line(true)
        .multi_line(true)
        .case_insensitive(true)
        .size_limit(LARGEST_PATTERN);
    Some(pattern.build().ok()?.is_match(source.text()))
}

impl Claims<'_, '_> {
    fn report(&mut self, value: &Yaml, message: String, severity: Severity) {
        self.context
            .report(self.plan.document, value.span.clone(), message)
            .help("finish the work, or correct the plan to say what was built")
            .severity(severity)
            .proved_if(self.is_current);
    }

    /// The project's path for a value that is plainly one path.
    fn path_of(&self, value: &Yaml) -> Option<String> {
        let written = value.scalar()?;
        let is_plain = !written.contains([' ', '*', '{', '<', ':', '$', '~', '\\'])
            && !written.starts_with('/');
        path::resolve(self.root, written).filter(|_| is_plain && written.contains(['/', '.']))
    }

    fn check_artifact(&mut self, artifact: &Yaml) {
        let place = artifact.get("path").unwrap_or(artifact);
        let Some(file) = self.path_of(place) else { return };
        let project = self.context.project;
        if !project.exists(&file) && !project.is_ignored(&file) {
            return self.report(
                place,
                format!("this plan is finished, but `{file}` does not exist"),
                Severity::Medium,
            );
        }
        let Some(source) = project.source(&file) else { return };
        for export in super::values(artifact, "exports") {
            let name = export.scalar().filter(|name| name.chars().all(text::is_word_char));
            if let Some(name) = name.filter(|name| {
                !text::has_word(source.text(), name) && !source.text().contains("export *")
            }) {
                self.report(export, format!("`{file}` does not have `{name}`"), Severity::Medium);
            }
        }
        for value in super::values(artifact, "contains") {
            let is_missing = |wanted: &&str| !matches(&source, wanted).unwrap_or(false);
            if let Some(wanted) = value.scalar().filter(is_missing) {
                self.report(
                    value,
                    format!("`{file}` does not contain `{}`", text::excerpt(wanted, 60)),
                    Severity::Medium,
                );
            }
        }
        let lines = source.text().lines().count();
        if let Some(value) = artifact.get("min_lines")
            && let Some(least) =
                value.scalar().and_then(|it| it.parse::<usize>().ok()).filter(|&it| lines < it)
        {
            self.report(
                value,
                format!("`{file}` has {lines} lines, and not the {least} that were planned"),
                Severity::Low,
            );
        }
    }

    fn check_link(&mut self, link: &Yaml) {
        let Some((value, pattern)) = link.get("pattern").and_then(|it| Some((it, it.scalar()?)))
        else {
            return;
        };
        let source = |end: &str| self.context.project.source(&self.path_of(link.get(end)?)?);
        let Some(from) = source("from") else { return };
        let is_matched = |source: &Source| matches(source, pattern).unwrap_or(true);
        if !is_matched(&from) && !source("to").is_some_and(|to| is_matched(&to)) {
            let message =
                format!("nothing in `{}` matches `{}`", from.path(), text::excerpt(pattern, 60));
            self.report(value, message, Severity::Low);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{check, check_proved};

    const PLAN: &str = "=== .planning/phases/01-a/01-01-PLAN.md\n---\nmust_haves:\n  artifacts:\n\
        \x20   - {path: «src/b.ts»}\n    - {path: src/a.ts, exports: [hold, «drop»], contains: \"ho.d\", min_lines: «30»}\n    - {path: \"src/*.ts\"}\n\
        \x20 key_links:\n    - {from: src/a.ts, to: x, pattern: 'import.*shelf'}\n    - {from: src/a.ts, to: x, pattern: «'drop\\('»}\n---\n\
        === src/a.ts\nimport {\n  x } from './shelf';\nexport function hold() {}\n";

    #[test]
    fn only_a_finished_plan_is_held_to_its_claims() {
        let summary = "=== .planning/phases/01-a/01-01-SUMMARY.md\n";
        check_proved(&RULE, &format!("{PLAN}{summary}"));
        let unmarked = PLAN.replace(['«', '»'], "");
        check(&RULE, &unmarked);
        check_proved(
            &RULE,
            &format!("{unmarked}{summary}=== .planning/phases/02-b/02-01-SUMMARY.md\n"),
        );
    }
}
