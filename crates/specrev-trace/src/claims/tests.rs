use std::path::Path;

use specrev_core::{Dialect, Document, Settings, Source, Spec};

use super::map::Map;
use super::{Specs, find};
use crate::criteria;
use crate::suite::Suite;
use crate::suite::evidence::{MatchedTests, TestRef};

const PLAIN: &str = "# Fees\n\n- FR-001: Fees shall be charged.\n\n## Acceptance criteria\n\n\
    - AC-1: One.\n- AC-2: Two.\n- AC-3: Three.\n- AC-12: Twelve.\n- A late tool, if lent, costs a fee.\n";

fn spec(files: &[(&str, &str)]) -> Spec {
    let sources: Vec<_> = files.iter().map(|(path, text)| Source::new(*path, *text)).collect();
    let (dialect, path) = Dialect::detect(files[0].0, &sources);
    let documents = sources.into_iter().map(|source| Document::parse(source).unwrap()).collect();
    Spec::from_documents(path, dialect, documents, &Settings::default())
}

/// The addresses that are claimed, then the rules of the findings.
fn claims(own: &Spec, others: &[Spec], code: &str, map: Map) -> Vec<String> {
    let suite = Suite::new(vec![("test_a.py".to_owned(), code.to_owned())], &[]);
    let criteria = criteria::of(own, &[]);
    let matches = &suite.matches(Path::new("/"), &[]);
    let tests = MatchedTests { suite: &suite, cases: &[], matches, trusts_unread: false };
    let (claimants, findings) =
        find(&Specs { traced: vec![(own, &criteria)], others, deltas: &[] }, tests, &map);
    let claimed =
        criteria.iter().zip(claimants).filter(|(_, tests)| tests.contains(&TestRef::Test(0)));
    claimed
        .map(|(criterion, _)| criterion.id.clone())
        .chain(findings.into_iter().map(|f| f.rule))
        .collect()
}

fn by_comment(own: &Spec, others: &[Spec], comment: &str) -> Vec<String> {
    let code = format!("import a\n# {}\ndef test_it(): pass", comment.replace('\n', "\n# "));
    claims(own, others, &code, Map::empty())
}

#[test]
fn comments_as_people_write_them() {
    let own = spec(&[("fees.md", PLAIN)]);
    for (comment, expected) in [
        ("covers: AC-1", &["AC-1"][..]),
        ("Covers: ac-01, AC2 and AC-12.", &["AC-1", "AC-2", "AC-12"]),
        ("@covers AC-1..AC-3", &["AC-1", "AC-2", "AC-3"]),
        ("covers: AC-1,\nAC-3", &["AC-1", "AC-3"]),
        ("AC-2: a fee is not waived", &["AC-2"]),
        ("covers: a-late-tool-if-lent-costs", &["a-late-tool-if-lent-costs"]),
        ("covers: AC-1 (the plain case), with two tools", &["AC-1"]),
        ("covers: AC-9", &["unknown-criterion"]),
        ("covers: AC-1.2", &["unknown-criterion"]),
        ("covers: APP-AC-1", &["unknown-criterion"]),
        ("covers: FR-001", &["unknown-criterion"]),
        ("covers: a-late-tool", &["unknown-criterion"]),
        ("TODO: AC-1", &[]),
        ("This does not cover AC-1, unlike FR-001", &[]),
        ("Validates: that fees are sane", &[]),
    ] {
        assert_eq!(by_comment(&own, &[], comment), expected, "{comment}");
    }
}

#[test]
fn names_claim_whole_ids() {
    let own = spec(&[("fees.md", PLAIN)]);
    for (name, expected) in [
        ("test_ac_1_fee", &["AC-1"][..]),
        ("testAC12", &["AC-12"]),
        ("test_ac_123", &[]),
        ("test_mac_1", &[]),
        ("test_a_late_tool_if_lent_costs", &["a-late-tool-if-lent-costs"]),
    ] {
        assert_eq!(
            claims(&own, &[], &format!("def {name}(): pass"), Map::empty()),
            expected,
            "{name}"
        );
    }
}

#[test]
fn an_address_in_two_specs_needs_its_spec() {
    let (own, other) = (spec(&[("a/001-fees.md", PLAIN)]), [spec(&[("a/002-holds.md", PLAIN)])]);
    for (comment, expected) in [
        ("covers: AC-1", &["ambiguous-claim"][..]),
        ("covers: 001-fees#AC-1, AC-2", &["AC-1", "AC-2"]),
        ("covers: fees#AC-1, holds#AC-2", &["AC-1"]),
        ("Feature: fees\ncovers: AC-3", &["AC-3"]),
        ("Feature: holds\ncovers: AC-3", &[]),
        ("covers: gone#AC-1", &["unknown-criterion"]),
    ] {
        assert_eq!(by_comment(&own, &other, comment), expected, "{comment}");
    }
}

#[test]
fn kiros_numbers_and_property_chain() {
    let requirements = "### Requirement 1\n\n#### Acceptance Criteria\n\n1. A\n2. B\n3. C\n\n\
        ### Requirement 2\n\n#### Acceptance Criteria\n\n1. D\n";
    let design = "**Property 1: Order**\n\nFor any queue.\n\n**Validates: Requirements 1.2, 2.1**\n\n\
        **Property 2: Other**\n\n**Validates: Requirements 1.1**\n";
    let own = spec(&[
        (".kiro/specs/holds/requirements.md", requirements),
        (".kiro/specs/holds/design.md", design),
    ]);
    for (comment, expected) in [
        ("**Validates: Requirements 1.1, 2.1**", &["1.1", "2.1"][..]),
        ("Validates: Requirements 1.1-1.3", &["1.1", "1.2", "1.3"]),
        ("Feature: holds, Property 1: Order", &["1.2", "2.1"]),
        ("Requirement 1.3", &["1.3"]),
        ("Waits 1.2 seconds", &[]),
        ("Validates: Requirements 1.4", &["unknown-criterion"]),
    ] {
        assert_eq!(by_comment(&own, &[], comment), expected, "{comment}");
    }
}

#[test]
fn scenarios_by_name_and_by_story() {
    let text = "### Requirement: Lend\nIt SHALL.\n#### Scenario: Success\n- THEN a\n#### Scenario: Late, twice\n- THEN b\n\
        ### Requirement: Return\nIt SHALL.\n#### Scenario: Success\n- THEN c\n";
    let own = spec(&[("openspec/specs/tools/spec.md", text)]);
    assert_eq!(
        by_comment(&own, &[], "covers: late, twice, Return/Success"),
        ["Late, twice", "Return/Success"]
    );
    assert_eq!(by_comment(&own, &[], "Scenario: Success"), ["ambiguous-claim"]);

    let text = "### User Story 1 - Lend\n\n**Acceptance Scenarios**:\n\n1. Given a\n2. Given b\n";
    let own = spec(&[("specs/001-tools/spec.md", text)]);
    assert_eq!(by_comment(&own, &[], "covers: US1/AC2"), ["US1/AC2"]);
    assert_eq!(claims(&own, &[], "def test_us1_ac1(): pass", Map::empty()), ["US1/AC1"]);
}

#[test]
fn the_map_file_speaks_for_its_own_spec() {
    let map = "version = 1\n[specs.'fees.md']\nAC-2 = ['test_a.py::test_it']\nAC-7 = ['test_a.py::test_it']\n\
        [specs.'holds.md']\nAC-1 = ['test_a.py::test_it']\n";
    let found = claims(
        &spec(&[("fees.md", PLAIN)]),
        &[],
        "def test_it(): pass",
        Map::parse(map.into()).unwrap(),
    );
    assert_eq!(found, ["AC-2", "unknown-criterion"]);
}

#[test]
fn a_claim_on_no_test_is_reported() {
    let code = "import a\n# covers: AC-1\n\ndef test_it(): pass";
    assert_eq!(claims(&spec(&[("fees.md", PLAIN)]), &[], code, Map::empty()), ["stray-claim"]);
}

#[test]
fn odd_text_is_survived() {
    let own = spec(&[("fees.md", PLAIN)]);
    let text = "covers: é#,,AC-1、 ;#AC-2 – 日#本, 0.0.İ-AC-3 ,\u{a0}x";
    for (end, _) in text.char_indices() {
        by_comment(&own, &[], &text[..end]);
        by_comment(&own, &[], &format!("covers:{}", &text[end..]));
    }
}
