use foldhash::{HashMap, HashSet};

use super::Plan;
use crate::dialects::gsd::roadmap::{self, Number};
use crate::dialects::gsd::{self, ROADMAP, plan};
use crate::lint::{Context, Rule, Severity};
use crate::spec::Project;
use crate::syntax::yaml::Yaml;
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "gsd-order",
    severity: Severity::High,
    summary: "Plans or phases that cannot run in the order given",
    explanation: "GSD runs the plans of one wave at the same time, and the waves in turn. So a plan \
        must be in a later wave than each that it depends on, those must exist, and two plans of one \
        wave must not change one file. A phase must not depend on a later one. For a finished plan, \
        these are only leads. The rule also reports frontmatter that cannot be read.",
    bad: "=== .planning/phases/01-holds/01-01-PLAN.md\n---\nwave: 1\n---\n\
        === .planning/phases/01-holds/01-02-PLAN.md\n---\nwave: 1\ndepends_on: [\"01-01\"]\n---\n",
    good: "=== .planning/phases/01-holds/01-01-PLAN.md\n---\nwave: 1\n---\n\
        === .planning/phases/01-holds/01-02-PLAN.md\n---\nwave: 2\ndepends_on: [\"01-01\"]\n---\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let Some(folder) = gsd::phase_folder(context.spec.path()) else { return check_phases(context) };
    for (index, file) in context.documents().filter(|(_, file)| plan::is_plan(file.path())) {
        if let Err(fault) = file.fields()
            && file.source().text().starts_with("---")
        {
            let is_open = !plan::is_finished(file.path(), context.project);
            context
                .report(index, fault.span.clone(), &fault.reason)
                .help(
                    "correct it; until then, the plan's order and its `must_haves` are not checked",
                )
                .severity(if is_open { Severity::High } else { Severity::Medium });
        }
    }
    let plans = super::plans(context);
    if let Some(phase) = roadmap::number_of_folder(folder) {
        for plan in &plans {
            for value in super::values(plan.fields, "depends_on") {
                check_dependency(context, &phase, &plans, plan, value);
            }
        }
    }
    check_shared_files(context, &plans);
}

fn wave(plan: &Plan<'_>) -> Option<u32> {
    plan.fields.word("wave")?.parse().ok()
}

fn own_number(plan: &Plan<'_>) -> Option<Number> {
    Some(plan::numbers(plan::name(plan.file.path()))?.1)
}

/// Every plan in a planning tree, by its phase's number and its own.
struct Known(HashSet<(Number, Number)>);

fn known_plans(project: &dyn Project, tree: &str) -> Known {
    let holders = project.paths_in(&path::join(tree, "milestones")).into_iter();
    let mut known = HashSet::default();
    for holder in holders.chain([path::join(tree, "phases")]) {
        for folder in project.paths_in(&holder) {
            let Some(phase) = roadmap::number_of_folder(&folder) else { continue };
            let names = project.list(&folder).into_iter();
            let plans = names.filter(|it| text::ends_with_any(it, &["-PLAN.md", "-SUMMARY.md"]));
            known.extend(plans.filter_map(|name| Some((phase.clone(), plan::numbers(&name)?.1))));
        }
    }
    Known(known)
}

/// Whether following `depends_on` from a plan of this phase leads to `goal`.
fn leads_to(plans: &[Plan<'_>], phase: &Number, from: &Number, goal: &Number) -> bool {
    let mut seen = HashSet::default();
    let mut open = vec![from.clone()];
    while let Some(number) = open.pop() {
        if number == *goal {
            return true;
        }
        let found = plans.iter().find(|plan| own_number(plan).as_ref() == Some(&number));
        if let Some(found) = found.filter(|_| seen.insert(number)) {
            let named = super::values(found.fields, "depends_on")
                .iter()
                .filter_map(|it| plan::numbers(it.scalar()?));
            open.extend(
                named.filter(|(of, _)| of.as_ref().is_none_or(|of| of == phase)).map(|it| it.1),
            );
        }
    }
    false
}

fn check_dependency(
    context: &mut Context<'_>,
    phase: &Number,
    plans: &[Plan<'_>],
    plan: &Plan<'_>,
    value: &Yaml,
) {
    let Some(name) = value.scalar() else { return };
    let Some((named_phase, number)) = plan::numbers(name) else { return };
    let Some(tree) = gsd::tree_of(plan.file.path()) else { return };
    let known = context.once_per_project(tree, |project| known_plans(project, tree));
    let its_phase = named_phase.as_ref().unwrap_or(phase);
    let needed = plans
        .iter()
        .find(|other| its_phase == phase && own_number(other).as_ref() == Some(&number));
    let has_phase = |wanted: &Number| known.0.iter().any(|(phase, _)| phase == wanted);
    let is_ring = || own_number(plan).is_some_and(|own| leads_to(plans, phase, &number, &own));
    let (message, help) = match (wave(plan), needed.and_then(wave)) {
        _ if its_phase > phase => {
            (format!("`{name}` is in a later phase"), "move one of the two plans")
        }
        // A bare number may be a whole phase, and the folders of shipped phases may be gone.
        _ if !known.0.contains(&(its_phase.clone(), number.clone())) => {
            if !has_phase(its_phase) || named_phase.is_none() && has_phase(&number) {
                return;
            }
            (format!("there is no plan `{name}`"), "name a plan that exists, or write this one")
        }
        (Some(own), Some(other)) if own <= other => (
            format!("this plan is in wave {own}, but depends on `{name}` in wave {other}"),
            "put it in a later wave than all that it depends on",
        ),
        (None, _) | (_, None) if needed.is_some() && is_ring() => {
            (format!("`{name}` depends on this plan in turn"), "remove one dependency of the ring")
        }
        _ => return,
    };
    let related =
        needed.and_then(|it| Some(context.location(it.document, it.fields.place_of("wave")?)));
    context
        .report(plan.document, value.span.clone(), message)
        .help(help)
        .related(related)
        .proved_if(!plan.is_finished);
}

fn check_shared_files(context: &mut Context<'_>, plans: &[Plan<'_>]) {
    let mut writers: HashMap<(u32, &str), (&Plan<'_>, &Yaml)> = HashMap::default();
    for plan in plans {
        for value in super::values(plan.fields, "files_modified") {
            let (Some(wave), Some(file)) = (wave(plan), value.scalar()) else { continue };
            let (first, place) = *writers.entry((wave, file)).or_insert((plan, value));
            if first.document != plan.document {
                let related = context.location(first.document, place.span.clone());
                let other = plan::name(first.file.path());
                context
                    .report(
                        plan.document,
                        value.span.clone(),
                        format!("`{other}` changes `{file}` in the same wave"),
                    )
                    .help("have one of the two plans depend on the other")
                    .severity(Severity::Medium)
                    .related([related])
                    .proved_if(!plan.is_finished && !first.is_finished);
            }
        }
    }
}

fn check_phases(context: &mut Context<'_>) {
    let Some((index, file)) = context.documents().find(|(_, file)| file.path().ends_with(ROADMAP))
    else {
        return;
    };
    let phases: Vec<_> = roadmap::phases(file).collect();
    for (position, (own, phase)) in phases.iter().enumerate() {
        let Some(field) = roadmap::field(file, phase, "depends on") else { continue };
        // What follows the list of phases is a remark, which may name any of them.
        let words = file.lower()[field.clone()].split(['(', ';', '—']).next().unwrap_or_default();
        let words = words.split(". ").next().unwrap_or(words);
        for word in text::find_words(words, "phase").filter(|_| words.starts_with("phase")) {
            let rest = words[word.end..].trim_start();
            let Some((number, written)) = Number::read(rest).zip(text::dotted_number(rest)) else {
                continue;
            };
            let message = match phases.iter().position(|(other, _)| *other == number) {
                Some(at) if at >= position && number >= *own => {
                    format!("phase {own} depends on phase {number}, which does not come before it")
                }
                None if number > *own => format!("there is no phase {number}"),
                _ => continue,
            };
            let end = field.start + words.len() - rest.len() + written.len();
            context
                .report(index, file.span_of(field.start + word.start..end), message)
                .help("correct the dependency, or reorder the phases");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    fn plan(number: &str, fields: &str) -> String {
        format!("=== .planning/phases/02-a/02-{number}-PLAN.md\n---\n{fields}\n---\n")
    }

    #[test]
    fn a_dependency_exists_and_runs_earlier() {
        let first = plan("01", "wave: 1\nfiles_modified: [a.ts]\ndepends_on: [01-03, «03-01»]");
        let second = plan(
            "02",
            "wave: 1\nfiles_modified: [«a.ts», b.ts]\ndepends_on:\n  - «01»\n  - «02-07»",
        );
        check(
            &RULE,
            &format!(
                "{first}{second}{}",
                plan("03", "wave: 2\nfiles_modified: [a.ts]\ndepends_on: [\"02-02\"]")
            ),
        );
        check(
            &RULE,
            &format!(
                "{}{}",
                plan("01", "depends_on: [«02-02»]"),
                plan("02", "depends_on: [«02-01»]")
            ),
        );
        check(&RULE, &plan("01", "wave: 1\n«pattern: \"a\\(\"»"));
    }

    #[test]
    fn a_phase_depends_only_on_earlier_ones() {
        check(
            &RULE,
            "=== .planning/ROADMAP.md\n### Phase 4: A\n**Depends on**: Phase 3, «Phase 5» (see Phase 9)\n### Phase 5: B\n**Depends on:** «Phase 8»\n",
        );
    }
}
