use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::Value;

use crate::dialects::openspec::{self, DeltaEntry, Operation};
use crate::lint::{Context, Rule, Severity};
use crate::spec::Project;
use crate::syntax::Document;
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "openspec-delta",
    severity: Severity::High,
    summary: "A change whose deltas are missing, misplaced or at odds with each other",
    explanation: "A change needs at least one delta, in `specs/CAPABILITY/spec.md`, unless \
        `.openspec.yaml` has `skip_specs: true`. A requirement may be added, modified or removed, but \
        only one of these, and each rename needs both its lines. A requirement outside every delta \
        section, which OpenSpec ignores, is `medium`.",
    bad: "=== openspec/changes/expiry/specs/holds/spec.md\n## RENAMED Requirements\n- FROM: `### Requirement: Lapse`\n",
    good: "=== openspec/changes/expiry/specs/holds/spec.md\n## RENAMED Requirements\n- FROM: `### Requirement: Lapse`\n- TO: `### Requirement: Expiry`\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let change = context.spec.path();
    if !openspec::is_change(context.spec) || context.spec.documents().is_empty() {
        return;
    }
    let mut has_delta = false;
    for (index, file) in context.documents() {
        let Some(name) =
            path::below(file.path(), change).and_then(|name| name.strip_prefix("specs/"))
        else {
            continue;
        };
        if openspec::capability(change, file.path()).is_some() {
            check_file(context, index, file);
        } else if name == "spec.md"
            || file.headings().iter().any(|heading| Operation::of(heading).is_some())
        {
            context
                .report(index, file.opening(), "OpenSpec does not read a delta from this file")
                .help("move it to `specs/CAPABILITY/spec.md`");
        } else {
            continue;
        }
        has_delta = true;
    }
    let specs = path::join(change, "specs");
    let is_nested = context.documents().all(|(_, file)| path::parent(file.path()) != change)
        && !context.project.exists(&specs);
    let (message, help) = match skips_specs(context.project, change) {
        _ if is_nested => (
            "this folder holds changes, but is not one".to_owned(),
            "move each change directly under `changes/`",
        ),
        Err(cause) => (
            format!("`skip_specs` is not honoured, because `.openspec.yaml` {cause}"),
            "correct that file",
        ),
        Ok(true) if holds_a_file(context.project, &specs, 0) => (
            "the change has `skip_specs: true`, and files under `specs/`".to_owned(),
            "remove one or the other",
        ),
        Ok(false) if !has_delta => (
            "the change has no deltas".to_owned(),
            "add `specs/CAPABILITY/spec.md`, or put `skip_specs: true` in `.openspec.yaml`",
        ),
        Ok(_) => return,
    };
    context.report(0, context.spec.documents()[0].opening(), message).help(help);
}

fn holds_a_file(project: &dyn Project, folder: &str, depth: usize) -> bool {
    let mut inside = project.list(folder).into_iter().filter(|name| !name.starts_with('.'));
    depth < 8
        && inside.any(|name| {
            name.contains('.') || holds_a_file(project, &path::join(folder, &name), depth + 1)
        })
}

fn skips_specs(project: &dyn Project, change: &str) -> Result<bool, &'static str> {
    let Some(file) = project
        .source(&path::join(change, ".openspec.yaml"))
        .filter(|file| file.text().contains("skip_specs"))
    else {
        return Ok(false);
    };
    let fields: BTreeMap<String, Value> =
        serde_saphyr::from_str(file.text()).map_err(|_| "is not valid YAML")?;
    // The rule reports only a value that is plainly no date, so this is looser than a date parser.
    let is_date = |date: &str| {
        date.len() == 10 && date.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
    };
    match fields.get("skip_specs") {
        None | Some(Value::Bool(false)) => Ok(false),
        Some(Value::Bool(true))
            if fields.get("schema").and_then(Value::as_str).is_none_or(str::is_empty) =>
        {
            Err("names no `schema`")
        }
        Some(Value::Bool(true))
            if fields.get("created").is_some_and(|date| !date.as_str().is_some_and(is_date)) =>
        {
            Err("has a `created` that is not YYYY-MM-DD")
        }
        Some(Value::Bool(true)) => Ok(true),
        Some(_) => Err("gives it a value other than true or false"),
    }
}

fn check_file(context: &mut Context<'_>, index: usize, file: &Document) {
    let entries = openspec::entries(file);
    let section = file.headings().iter().find(|heading| Operation::of(heading).is_some());
    let Some(section) = section else {
        context
            .report(index, file.opening(), "this delta has no delta section")
            .help("put its requirements under `## ADDED Requirements` or the like");
        return;
    };
    if entries.is_empty() {
        context
            .report(index, section.span.clone(), "the delta sections hold no requirement")
            .help("add `### Requirement: Name`");
    }
    let listed = text::sorted_set(entries.iter().filter_map(|entry| entry.heading));
    for (at, _) in openspec::requirements(file).filter(|(at, _)| listed.binary_search(at).is_err())
    {
        let message = "this requirement is outside every delta section, so OpenSpec ignores it";
        context
            .report(index, file.headings()[at].span.clone(), message)
            .help("move it under `## ADDED Requirements` or the like")
            .severity(Severity::Medium);
    }
    let sections =
        file.headings().iter().enumerate().filter(|(_, heading)| Operation::of(heading).is_some());
    for (at, heading) in sections
        .flat_map(|(at, _)| file.children(at))
        .filter(|(_, heading)| openspec::requirement_name(&heading.title).is_none())
    {
        if openspec::scenarios(file, at).next().is_some() {
            let message = "OpenSpec ignores this heading and its scenarios";
            let draft = context.report(index, heading.span.clone(), message);
            draft.help("start it with `Requirement:`").severity(Severity::Medium);
        }
    }
    check_entries(context, index, &entries);
}

fn check_entries(context: &mut Context<'_>, index: usize, entries: &[DeltaEntry<'_>]) {
    use Operation::{Added, Modified, Removed, RenamedFrom, RenamedTo};
    let mut seen: HashMap<(Operation, String), &DeltaEntry<'_>> = HashMap::default();
    for (position, entry) in entries.iter().enumerate() {
        let operation_at =
            |position: Option<usize>| entries.get(position?).map(|other| other.operation);
        let (lacks, conflicts): (_, &[Operation]) = match entry.operation {
            Added => (None, &[Modified, Removed, RenamedTo]),
            Modified => (None, &[Added, Removed, RenamedFrom]),
            Removed => (None, &[Added, Modified, RenamedFrom]),
            RenamedFrom => (
                (operation_at(Some(position + 1)) != Some(RenamedTo)).then_some("TO"),
                &[Modified, Removed],
            ),
            RenamedTo => (
                (operation_at(position.checked_sub(1)) != Some(RenamedFrom)).then_some("FROM"),
                &[Added],
            ),
        };
        if let Some(side) = lacks {
            context
                .report(index, entry.span.clone(), format!("this rename has no {side} line"))
                .help("write a FROM line, and its TO line right after");
        }
        let name = text::lower(entry.name);
        let conflicting =
            conflicts.iter().find_map(|&operation| seen.get(&(operation, name.clone())));
        // Two headings of one name are `duplicate-id`'s to report.
        let repeat = seen
            .get(&(entry.operation, name.clone()))
            .filter(|first| first.heading.is_none() || entry.heading.is_none());
        if let Some(first) = conflicting.or(repeat) {
            let how = if conflicting.is_some() {
                format!("both {} and {}", first.operation.name(), entry.operation.name())
            } else {
                format!("{} twice", entry.operation.name())
            };
            let related = context.location(index, first.span.clone());
            context
                .report(index, entry.span.clone(), format!("`{}` is {how}", entry.name))
                .help("keep one; after a rename, modify it by its new name")
                .related([related]);
        }
        seen.entry((entry.operation, name)).or_insert(entry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    const CHANGE: &str = "=== openspec/changes/c";

    #[test]
    fn a_change_needs_a_delta_in_the_right_place() {
        check(&RULE, &format!("{CHANGE}/proposal.md\n«## Why»\nA.\n"));
        check(
            &RULE,
            &format!(
                "{CHANGE}/proposal.md\n## Why\n{CHANGE}/.openspec.yaml\nschema: spec-driven\ncreated: 2027-01-09\nskip_specs: true\n"
            ),
        );
        check(
            &RULE,
            &format!("{CHANGE}/proposal.md\n«## Why»\n{CHANGE}/.openspec.yaml\nskip_specs: true\n"),
        );
        check(
            &RULE,
            &format!(
                "{CHANGE}/specs/holds.md\n«## ADDED Requirements»\n{CHANGE}/specs/a/notes.md\n# Notes\n"
            ),
        );
    }

    #[test]
    fn a_requirement_gets_one_operation() {
        let delta = "## ADDED Requirements\n### Requirement: A\n## REMOVED Requirements\n- «`### Requirement: A`»\n## RENAMED Requirements\n\
            FROM: `### Requirement: B`\nTO: `### Requirement: C`\n## MODIFIED Requirements\n«### Requirement: B»\n### Requirement: C\n";
        check(&RULE, &format!("{CHANGE}/specs/a/spec.md\n{delta}"));
    }
}
