//! The forms in which people write criteria and IDs.

use crate::spec::ItemKind;
use crate::testing::parse;

fn statements(text: &str, kind: ItemKind) -> Vec<String> {
    let of = |text: &str| {
        let (spec, _) = parse(text);
        let named = |(_, item): (_, &crate::spec::Item)| match &item.id {
            Some(id) => format!("{id}={}", item.statement),
            None => item.statement.clone(),
        };
        spec.of_kind(kind).map(named).collect::<Vec<_>>()
    };
    assert_eq!(of(text), of(&text.replace('\n', "\r\n")), "with CRLF");
    of(text)
}

fn criteria(text: &str) -> Vec<String> {
    statements(text, ItemKind::Criterion)
}

const TWO: [&str; 2] = ["Given a When b Then c And d", "Given e When f Then g"];

#[test]
fn the_steps_of_a_scenario_are_one_criterion_however_they_are_laid_out() {
    let steps = [
        "**Given** a",
        "**When** b",
        "**Then** c",
        "**And** d",
        "**Given** e",
        "**When** f",
        "**Then** g",
    ];
    for label in
        ["## Acceptance criteria\n", "**Acceptance Criteria:**\n\n", "**Acceptance Criteria:**\n"]
    {
        for (marker, joint) in
            [("", "\n"), ("", "\n\n"), ("", "  \n"), ("- ", "\n"), ("1. ", "\n"), ("> ", "\n")]
        {
            let body = steps.map(|step| format!("{marker}{step}")).join(joint);
            let text = format!("# T\n\n{label}{body}\n\n**Notes:**\n\nNone.\n");
            assert_eq!(criteria(&text), TWO, "{text}");
        }
    }
}

#[test]
fn whole_statements_stay_apart() {
    let list = "## Acceptance criteria\n- Given a, it shows b\n- Given c, then d\n- WHEN e THE Desk SHALL f\n- WHEN g THEN h\n";
    assert_eq!(criteria(list).len(), 4);
    assert_eq!(criteria("## Acceptance criteria\n1. Given a, then b\n2. And c\n").len(), 2);
    assert_eq!(
        criteria("## Acceptance criteria\nWhen all is well, these hold.\n\n- One\n"),
        ["One"]
    );
    assert_eq!(criteria("## Acceptance criteria\nAC-1: It is held.\n\nGiven a\nThen b\n").len(), 2);
}

#[test]
fn a_title_takes_in_what_it_names() {
    let text = "**Acceptance Criteria:**\n\n**AC1: Hold**\n- Given a\n- Then b\n\n**Scenario: Lapse**\n\nGiven c\nThen:\n- d\n";
    assert_eq!(criteria(text), ["AC1=Hold Given a Then b", "Scenario: Lapse Given c Then: d"]);
}

#[test]
fn a_label_may_have_its_criterion_on_its_own_line() {
    assert_eq!(criteria("**Acceptance criteria:** the boat is held.\n"), ["the boat is held."]);
    assert_eq!(criteria("**Acceptance criteria:** AC-1, AC-2\n"), [""; 0]);
}

#[test]
fn gherkin_in_a_fence_is_read() {
    let body = "Feature: F\n  Background:\n    Given z\n  @AC-7\n  Scenario: One\n    Given a\n    Then b\n  Scenario Outline: Two\n    When <c>\n    Examples:\n      | c |\n";
    let expected =
        ["AC-7=Scenario: One Given a Then b", "Scenario Outline: Two When <c> Examples: | c |"];
    assert_eq!(criteria(&format!("# T\n## Story\n```gherkin\n{body}```\n")), expected);
    assert_eq!(criteria(&format!("# T\n## Example\n```gherkin\n{body}```\n")), [""; 0]);
    let bare = "```\nGiven a\nWhen b\nThen c\nAnd d\n\nGiven e\nWhen f\nThen g\n```\n";
    assert_eq!(criteria(&format!("**Acceptance criteria**\n\n{bare}")), TWO);
    let story = format!("=== specs/001-a/spec.md\n### User Story 1 - A\n{bare}");
    assert_eq!(criteria(&story), [format!("US1/AC1={}", TWO[0]), format!("US1/AC2={}", TWO[1])]);
    let kiro = format!(
        "=== .kiro/specs/a/requirements.md\n### Requirement 1\n#### Acceptance Criteria\n{bare}"
    );
    assert_eq!(criteria(&kiro), [format!("1.1={}", TWO[0]), format!("1.2={}", TWO[1])]);
}

#[test]
fn tables_hold_criteria_in_a_column_a_row_or_steps() {
    let column = "| ID | Acceptance criteria |\n|-|-|\n| FR-1 | It is held |\n| FR-2 | - |\n| FR-3 | AC-1: It is free<br>AC-2: It is lent |\n| FR-4 | AC-1, AC-2 |\n";
    assert_eq!(criteria(column), ["It is held", "AC-1=It is free", "AC-2=It is lent"]);
    assert_eq!(criteria(&format!("# T\n## Traceability\n{column}")), [""; 0]);
    assert_eq!(
        criteria("| Field | Value |\n|-|-|\n| Acceptance criteria | It is held |\n"),
        ["It is held"]
    );
    assert_eq!(criteria("| Given | When | Then |\n|-|-|-|\n| a | b | c |\n"), ["a | b | c"]);
}

#[test]
fn a_field_gives_its_section_an_id() {
    for field in ["**ID:** REQ-1", "- ID: `REQ-1`", "| Field | Value |\n|-|-|\n| ID | REQ-1 |"] {
        let (spec, _) = parse(&format!("# T\n## Hold\n\n{field}\n\nIt shall hold.\n"));
        let ids: Vec<_> = spec.items().iter().map(|item| (item.id.as_deref(), item.kind)).collect();
        assert_eq!(ids, [(Some("REQ-1"), ItemKind::Requirement)], "{field}");
        assert!(spec.mentions().is_empty());
    }
    assert!(parse("# One requirement\n\nID: REQ-1\n\nSee REQ-2.\n").0.items().is_empty());
}

#[test]
fn a_family_is_ids_only_where_it_numbers_lines() {
    let ids = |names: &str| {
        let list: String = names.split(' ').map(|name| format!("- **{name}**: Text.\n")).collect();
        parse(&format!("**Items:**\n{list}")).0.items().len()
    };
    assert_eq!(
        ["P0 P0 P1", "P1 P2 P2 P3", "C4 C4", "S3", "SHA-256 SHA-512", "UTF-8"].map(ids),
        [0; 6]
    );
    assert_eq!(
        ["D1 D2", "R-1 R-1", "SYS-110 SYS-120 SYS-130", "KILN-07", "D1 D2 D3 D3 D4"].map(ids),
        [2, 2, 3, 1, 5]
    );
    let text = "**Requirements:**\nFR-1: Lend.\nFR-2: Renew.\n";
    assert_eq!(statements(text, ItemKind::Requirement), ["FR-1=Lend.", "FR-2=Renew."]);
}

#[test]
fn a_task_file_is_read_in_any_form() {
    let tasks = |body: &str| {
        statements(&format!("=== .kiro/specs/a/tasks.md\n# Tasks\n{body}"), ItemKind::Task)
    };
    assert_eq!(tasks("1. Draw\n   - File: a.rs\n2. Paint\n"), ["1=Draw", "2=Paint"]);
    assert_eq!(tasks("| Task | Who |\n|-|-|\n| Draw | A |\n"), ["Draw | A"]);
    assert_eq!(tasks("- [✅] 1. Draw\n- [⚠️] 2. Paint\n"), ["1=Draw", "2=Paint"]);
    let kit = "=== specs/001-a/tasks.md\n- [x] T001-LITE Draw\n- [x] SKIP: T002 Paint\n## Notes\n- [ ] T002 Paint\n=== specs/001-a/spec.md\n";
    assert_eq!(statements(kit, ItemKind::Task), ["T001-LITE=Draw", "T002=Paint"]);
}
