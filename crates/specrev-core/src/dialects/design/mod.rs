//! A dated design spec, as written into `docs/superpowers/specs/`, and the plans that build it.

mod pairing;
pub(crate) mod rules;

use crate::spec::index::Index;
use crate::spec::{Grammar, Project};
use crate::text::{self, path};

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "design",
    claim,
    takes_loose_files: true,
    has_loose_parts: true,
    gather,
    read,
    is_plan: |file| !is_design(file) && is_in_plans(file),
    ..Grammar::BASE
};

fn is_dated(name: &str) -> bool {
    text::starts_like(name, "2000-00-00-")
}

fn is_design(file: &str) -> bool {
    let name = path::name(file);
    path::parent(file).ends_with("superpowers/specs")
        || is_dated(name) && name.ends_with("-design.md")
}

fn is_in_plans(file: &str) -> bool {
    let folder = path::parent(file);
    folder.ends_with("superpowers/plans")
        || path::name(folder) == "plans" && is_dated(path::name(file))
}

fn claim(file: &str, project: &dyn Project) -> Option<String> {
    if is_design(file) {
        return Some(file.to_owned());
    } else if !is_in_plans(file) {
        return None;
    }
    let design = pairing::design_of(file, project);
    design.or_else(|| path::parent(file).ends_with("superpowers/plans").then(|| file.to_owned()))
}

fn gather(design: &str, files: &mut Vec<String>, project: &dyn Project) {
    if is_design(design) {
        files.extend(pairing::plans_of(design, project));
        files.retain(|file| file != design);
        *files = text::sorted_set(std::mem::take(files));
        files.insert(0, design.to_owned());
    }
}

fn read(index: &mut Index<'_>) {
    index.number_tasks_by_document();
    index.read_any_markdown();
}

#[cfg(test)]
mod tests {
    use crate::testing::{counts, parse};

    const DESIGN: &str = "=== docs/superpowers/specs/2027-01-09-holds-design.md\n- FR-1: Lend.\n";

    #[test]
    fn a_design_and_its_plans_are_one_spec() {
        let plans = "=== docs/superpowers/plans/2027-01-10-holds.md\n### Task 1: A\n### Task 2: B\nAfter Task 1.\n\
            === docs/superpowers/plans/2027-01-12-more.md\n**Spec:** `docs/superpowers/specs/2027-01-09-holds-design.md`\n### Task 1: C\n\
            === docs/superpowers/plans/2027-01-13-fees.md\nLike 2027-01-09-holds-design.md.\n### Task 1: D\n";
        let text = format!("{DESIGN}{plans}");
        assert_eq!(counts(&text), "design: 1 requirements, 3 tasks");
        let (spec, project) = parse(&text);
        assert_eq!(crate::check(&spec, &project, &Default::default()), []);
    }

    #[test]
    fn a_plans_tasks_may_have_letters_and_its_steps_are_no_criteria() {
        let plan = "=== docs/superpowers/plans/2027-01-09-holds-desk.md\n## Task A: One\n## Task B2 — Two\n\
            ## Task 4A: Three\n## Task 5: Verify acceptance criteria\n- [ ] Step 1: Run it\n## Task List\n";
        assert_eq!(counts(&format!("{DESIGN}{plan}")), "design: 1 requirements, 4 tasks");
    }

    #[test]
    fn a_plans_figures_are_held_against_its_design() {
        let text = format!(
            "{DESIGN}\nThe desk polls the shelf every 30 seconds.\n=== docs/superpowers/plans/2027-01-09-holds.md\n\
            ## Global Constraints\n- The desk polls the shelf every «60 seconds»\n"
        );
        crate::testing::check_proved(crate::Rule::named("number-conflict").unwrap(), &text);
    }
}
