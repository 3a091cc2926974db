use foldhash::{HashMap, HashSet};

use crate::dialects::openspec::open_changes::OpenEdits;
use crate::dialects::openspec::{self, DeltaEntry, Operation};
use crate::lint::{Context, Rule, Severity};
use crate::spec::index::join;
use crate::syntax::Document;
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "openspec-archive",
    severity: Severity::High,
    summary: "A delta that does not fit the main spec",
    explanation: "`openspec archive` will refuse it, after the work is done. MODIFIED and FROM must name \
        a requirement that exists, ADDED and TO one that does not, and MODIFIED must repeat every \
        scenario that it keeps. A delta that has plainly been applied already is left alone, and one \
        that builds on another open change is `medium`.",
    bad: "=== openspec/changes/expiry/specs/holds/spec.md\n## MODIFIED Requirements\n### Requirement: Hold expiration\n\
        === openspec/specs/holds/spec.md\n## Requirements\n### Requirement: Hold expiry\n",
    good: "=== openspec/changes/expiry/specs/holds/spec.md\n## MODIFIED Requirements\n### Requirement: Hold expiry\n\
        === openspec/specs/holds/spec.md\n## Requirements\n### Requirement: Hold expiry\n",
    yields_to: &["openspec-delta"],
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    if openspec::is_archived(context.spec) {
        return;
    }
    let change = context.spec.path();
    for (index, file) in context.documents() {
        let Some(capability) = openspec::capability(change, file.path()) else { continue };
        let main_path =
            path::join(path::parent(path::parent(change)), &format!("specs/{capability}/spec.md"));
        let main = context.project.document(&main_path);
        let entries = openspec::entries(file);
        if main.is_none() && context.project.exists(&main_path) {
            let message = format!("the main spec `{main_path}` cannot be read");
            context.report(index, file.opening(), message).help("repair that file");
            continue;
        }
        let existing =
            context.once_per_project(&main_path, |_| MainRequirements::of(main.as_deref()));
        let pairs = entries.windows(2).filter(|pair| {
            pair[0].operation == Operation::RenamedFrom && pair[1].operation == Operation::RenamedTo
        });
        let renames = Renames::of(pairs.map(|pair| (pair[0].name, pair[1].name)), &existing);
        let delta =
            Delta { index, file, capability, main: main.as_deref(), existing: &existing, renames };
        for entry in &entries {
            delta.check(context, entry);
        }
    }
}

/// The requirements of a main spec.
struct MainRequirements {
    /// Each one's heading and name, by its name in lower case.
    by_name: HashMap<String, (usize, String)>,
    /// Sorted.
    names: Vec<String>,
}

impl MainRequirements {
    fn of(main: Option<&Document>) -> Self {
        let all = main.into_iter().flat_map(openspec::requirements);
        let by_name: HashMap<_, _> =
            all.map(|(at, name)| (text::lower(name), (at, name.to_owned()))).collect();
        let names = text::sorted_set(by_name.values().map(|(_, name)| name.clone()));
        Self { by_name, names }
    }

    fn find(&self, name: &str) -> Option<(usize, &str)> {
        self.by_name.get(&text::lower(name)).map(|(at, name)| (*at, name.as_str()))
    }
}

/// A delta's pairs of FROM and TO.
#[derive(Default)]
struct Renames<'a> {
    /// The pairs, by the old name with its ASCII in lower case.
    by_old: HashMap<String, Vec<(&'a str, &'a str)>>,
    /// The old name, by the new one.
    by_new: HashMap<&'a str, &'a str>,
    /// Both names of each pair that the main spec has taken up already.
    applied: HashSet<&'a str>,
}

impl<'a> Renames<'a> {
    fn of(pairs: impl Iterator<Item = (&'a str, &'a str)>, existing: &MainRequirements) -> Self {
        let mut renames = Self::default();
        for (from, to) in pairs {
            renames.by_old.entry(from.to_ascii_lowercase()).or_default().push((from, to));
            renames.by_new.entry(to).or_insert(from);
            if existing.find(from).is_none() && existing.find(to).is_some() {
                renames.applied.extend([from, to]);
            }
        }
        renames
    }

    fn vacates(&self, name: &str) -> bool {
        let mut pairs = self.by_old.get(&name.to_ascii_lowercase()).into_iter().flatten();
        pairs.any(|&pair| pair != (name, name))
    }
}

struct Delta<'a> {
    index: usize,
    file: &'a Document,
    capability: &'a str,
    main: Option<&'a Document>,
    existing: &'a MainRequirements,
    renames: Renames<'a>,
}

impl Delta<'_> {
    /// What the main spec calls a requirement that this delta may have renamed, even twice.
    fn former(&self, name: &str) -> Option<(usize, &str)> {
        let earlier = |name: &&str| self.renames.by_new.get(*name).copied();
        std::iter::successors(earlier(&name), earlier)
            .take(self.renames.by_new.len())
            .find_map(|name| self.existing.find(name))
    }

    fn check(&self, context: &mut Context<'_>, entry: &DeltaEntry<'_>) {
        let name = entry.name;
        let found = self.existing.find(entry.name);
        let (message, help) = match (entry.operation, found, self.main) {
            (Operation::RenamedFrom | Operation::RenamedTo, ..)
                if self.renames.applied.contains(name) =>
            {
                return;
            }
            (Operation::Added | Operation::RenamedTo, ..) if self.renames.vacates(name) => return,
            (Operation::Modified | Operation::RenamedFrom, None, _)
                if self.former(name).is_none() =>
            {
                return self.report_missing(context, entry);
            }
            (_, Some((_, theirs)), _) if theirs != name => {
                (format!("the main spec spells it `{theirs}`"), "use exactly that name")
            }
            (Operation::RenamedTo, Some(_), _) => (
                format!("`{name}` is already a requirement of the main spec"),
                "choose another name",
            ),
            (Operation::Added, Some((at, _)), Some(main))
                if entry
                    .heading
                    .is_some_and(|own| words_of(self.file, own) != words_of(main, at)) =>
            {
                (
                    format!("`{name}` is ADDED, but the main spec has it already, with other text"),
                    "move it under `## MODIFIED Requirements`",
                )
            }
            (Operation::Modified, _, Some(main)) => {
                let (Some((at, _)), Some(own)) =
                    (found.or_else(|| self.former(name)), entry.heading)
                else {
                    return;
                };
                let kept: HashSet<&str> =
                    openspec::scenarios(self.file, own).map(|(_, name)| name).collect();
                let lost: Vec<String> = openspec::scenarios(main, at)
                    .filter(|(_, name)| !kept.contains(name))
                    .map(|(_, name)| format!("\"{name}\""))
                    .collect();
                if lost.is_empty() {
                    return;
                }
                (
                    format!(
                        "MODIFIED replaces the whole requirement, and this one omits {}",
                        text::excerpt(&lost.join(", "), 200)
                    ),
                    "copy those scenarios from the main spec",
                )
            }
            _ => return,
        };
        context.report(self.index, entry.span.clone(), message).help(help);
    }

    fn report_missing(&self, context: &mut Context<'_>, entry: &DeltaEntry<'_>) {
        let name = entry.name;
        let how = entry.operation.name();
        let capability = self.capability;
        let edits = OpenEdits::on(context, capability);
        let adder = edits.conflicting(context.spec.path(), name, true).map(|edit| &edit.change);
        let message = match self.main {
            Some(_) => format!("`{name}` is {how}, but the main spec has no such requirement"),
            None => format!("`{name}` is {how}, but there is no main spec `{capability}`"),
        };
        let draft = context.report(self.index, entry.span.clone(), message);
        match (adder, text::nearest(name, self.existing.names.iter().map(String::as_str))) {
            (Some(change), _) => draft
                .severity(Severity::Medium)
                .help(format!("the change `{change}` adds it, and must be archived first")),
            (None, Some(nearest)) => draft.help(format!("did you mean `{nearest}`?")),
            (None, None) => draft.help("if it is new, move it under `## ADDED Requirements`"),
        };
    }
}

fn words_of(file: &Document, heading: usize) -> String {
    join(file, file.blocks[file.headings()[heading].blocks.clone()].iter())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    fn delta(text: &str) {
        let main = "## Requirements\n### Requirement: Lend\nIt SHALL.\n#### Scenario: One\n- WHEN a\n#### Scenario: Two\n- WHEN b\n### Requirement: Hold\nIt SHALL.\n";
        check(
            &RULE,
            &format!(
                "=== openspec/changes/c/specs/a/spec.md\n{text}=== openspec/specs/a/spec.md\n{main}"
            ),
        );
    }

    #[test]
    fn holds_a_delta_against_the_main_spec() {
        delta(
            "## ADDED Requirements\n### Requirement: Hold\nIt SHALL.\n«### Requirement: Lend»\nOther.\n## REMOVED Requirements\n### Requirement: Gone\n",
        );
        delta(
            "## MODIFIED Requirements\n«### Requirement: hold»\n«### Requirement: Lend»\n#### Scenario: One\n- WHEN c\n",
        );
    }

    #[test]
    fn names_the_open_change_that_adds_a_missing_requirement() {
        let text = "=== openspec/changes/a/specs/a/spec.md\n## MODIFIED Requirements\n«### Requirement: Fine»\n\
            === openspec/changes/b/specs/a/spec.md\n## REMOVED Requirements\n### Requirement: Fine\n\
            === openspec/changes/c/specs/a/spec.md\n## ADDED Requirements\n### Requirement: Fine\n";
        assert_eq!(
            check(&RULE, text)[0].help,
            "the change `c` adds it, and must be archived first"
        );
    }

    #[test]
    fn follows_renames() {
        let rename = |from: &str, to: &str| {
            format!(
                "## RENAMED Requirements\n- FROM: `### Requirement: {from}`\n- TO: `### Requirement: {to}`\n"
            )
        };
        delta(&format!(
            "{}## MODIFIED Requirements\n«### Requirement: Loan»\n#### Scenario: One\n- WHEN a\n",
            rename("Lend", "Loan")
        ));
        delta(&rename("Reserve", "Hold"));
        delta(
            &rename("Lend", "Hold")
                .replace("TO: `### Requirement: Hold`", "«TO: `### Requirement: Hold`»"),
        );
    }
}
