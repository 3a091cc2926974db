//! BMAD. A product is its PRD with its epics and architecture, and each story's file is a spec.

mod layout;
mod product;
pub(crate) mod rules;
mod story;

use self::layout::Role;
use crate::spec::index::Index;
use crate::spec::{Grammar, Project, Spec};
use crate::text::Location;

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "bmad",
    claim: layout::claim,
    has_loose_parts: true,
    principles: &["_bmad-output/project-context.md"],
    neighbours: layout::neighbours,
    is_installed: |file| {
        file.split('/').any(|part| part == "_bmad")
            || ["bmad/bmm/", "bmad/core/", "web-bundles/"].iter().any(|top| file.starts_with(top))
    },
    is_by_product: layout::is_record,
    is_in_record: story::is_in_record,
    gather: layout::gather,
    read,
    is_false_alarm,
    ..Grammar::BASE
};

fn read(index: &mut Index<'_>) {
    match index.documents {
        [only]
            if Role::of(only.path()).is_none_or(|role| role == Role::Story)
                && !product::has_stories(only) =>
        {
            story::read(index);
        }
        _ => product::read(index),
    }
}

/// What was written down while a story was built and reviewed is a record, and obliges nothing.
fn is_false_alarm(spec: &Spec, rule: &str, place: &Location, _: &dyn Project) -> bool {
    let is_about_text =
        !matches!(rule, "broken-anchor" | "missing-file" | "stray-markup" | "unused-suppression");
    let file = spec.documents().iter().find(|file| file.path() == place.file);
    is_about_text && file.is_some_and(|file| story::is_in_record(file, place.span.start))
}

#[cfg(test)]
mod tests {
    use crate::testing::{check_proved, counts, parse};

    const EPIC: &str = "## Epic 1: Holds\n### Story 1.1: Hold\n**Acceptance Criteria:**\n\n**Given** a\n**Then** b\n\n**Given** c\n**Then** d\n";

    #[test]
    fn a_product_is_its_prd_with_its_epics() {
        let text = format!(
            "=== _bmad-output/planning-artifacts/epics.md\n## Requirements Inventory\nFR1: Lend.\nFR2: Renew.\n{EPIC}\
            === _bmad-output/planning-artifacts/prd.md\n- **FR1:** Lend.\n- FR2 [MVP]: Renew.\n\
            === _bmad-output/planning-artifacts/prd-other.md\n- FR1: Sell.\n"
        );
        assert_eq!(counts(&text), "bmad: 2 criteria, 2 requirements, 1 stories");
        let ids: Vec<_> = parse(&text).0.criteria().map(|it| it.id.clone().unwrap()).collect();
        assert_eq!(ids, ["1.1/AC1", "1.1/AC2"]);
    }

    #[test]
    fn the_oldest_and_newest_layouts_are_read() {
        let old = "=== docs/prd.md\n1. **FR1:** Lend.\n## Epic 1 Holds\n### Story 1.1 Hold\n#### Acceptance Criteria\n1: It holds.\n2: It lapses.\n=== docs/stories/1.1.story.md\n";
        assert_eq!(counts(old), "bmad: 2 criteria, 1 requirements, 1 stories");
        let late = "=== _bmad-output/planning-artifacts/prds/prd-desk-2027-01-09/prd.md\n#### FR-1: Lend\n**Consequences (testable):**\n- It is lent.\n- It is due.\n";
        assert_eq!(counts(late), "bmad: 2 criteria, 1 requirements");
        assert_eq!(
            counts(
                "=== _bmad-output/specs/spec-holds/SPEC.md\n- **CAP-1**\n  - **intent:** Lend.\n  - **success:** It is lent.\n"
            ),
            "bmad: 1 criteria, 1 requirements"
        );
        let build = "=== _bmad-output/implementation-artifacts/spec-holds.md\n<frozen-after-approval reason=\"x\">\n\n## I/O & Edge-Case Matrix\n| In | Out |\n|-|-|\n| a | b |\n\n</frozen-after-approval>\n\n\
            ## Tasks & Acceptance\n- [ ] `a.rs` -- add -- why\n\n**Acceptance Criteria:**\n- Given a, when b, then c\n";
        assert_eq!(counts(build), "bmad: 2 criteria, 1 tasks");
        assert_eq!(counts("=== docs/prd.md\n- FR-1: Lend.\n"), "plain: 1 requirements");
    }

    #[test]
    fn a_story_is_known_by_its_number_or_its_title_wherever_it_is_filed() {
        let story = "# Story Supp-2: Hold\n## Acceptance Criteria\n1. A\n## Tasks / Subtasks\n- [ ] Draw\n  - [ ] Sketch\n";
        for name in ["epics/epic-1/1-2-hold.md", "1-0-hold.md", "supp-2-hold.md", "1-2-report.md"] {
            let file = format!("_bmad-output/implementation-artifacts/{name}");
            assert_eq!(counts(&format!("=== {file}\n{story}")), "bmad: 1 criteria, 2 tasks");
            assert!(!super::layout::is_record(&file), "{name}");
        }
        assert!(super::layout::is_record("docs/sprint-artifacts/1-2-hold-REVIEW.md"));
    }

    #[test]
    fn a_prds_questions_and_milestones_are_no_requirements() {
        let prd = "=== _bmad-output/prd.md\n# Product Requirements\n- FR-E6-01: Lend.\n- UX-DR1: A.\n- UX-DR2: B.\n\
            ## Later\n- UX-DR1: A.\n- UX-DR2: B.\n## Plan\n- M1: Beta.\n- M2: Launch.\n- Q1: Who?\n- Q2: When?\n";
        let (spec, _) = parse(prd);
        let requirements = spec.of_kind(crate::ItemKind::Requirement);
        let ids = crate::text::sorted_set(requirements.filter_map(|(_, it)| it.id.as_deref()));
        assert_eq!(ids, ["FR-E6-01", "UX-DR1", "UX-DR2"]);
    }

    #[test]
    fn a_task_cites_criteria_by_their_position() {
        let story = "=== docs/stories/2.1.story.md\n# Story 2.1: Hold\n## Acceptance Criteria\n1. A\n2. B\n3. C\n## Tasks / Subtasks\n\
            - [ ] Task 1: Draw (AC: 1, #«7»)\n  - [ ] 1.1 Sketch (AC #1-#3)\n- [ ] Task 2: Paint (AC2, AC«8») (AC: 3 - partial)\n- [ ] Check AC-to-Test Mapping (AC: all)\n\
            ## Dev Agent Record\n- [x] Task 1 met AC9. Owner: TBD\n## Senior Developer Review (AI)\n### Acceptance Criteria\n- AC1: met\n";
        assert_eq!(counts(story), "bmad: 3 criteria, 4 tasks");
        check_proved(crate::Rule::named("dangling-reference").unwrap(), story);
    }
}
