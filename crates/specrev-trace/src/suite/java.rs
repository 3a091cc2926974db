//! Tests in Java: methods that JUnit, TestNG or jqwik mark with an annotation.

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;
use tree_sitter::Node;

use super::flow::{self, MUST_FAIL};
use super::scan::{ANY, Scan, ScopeKind, arguments, children};
use super::tautology::{Demand, Worth};

const TESTS: [&str; 7] = [
    "Test",
    "ParameterizedTest",
    "RepeatedTest",
    "TestFactory",
    "TestTemplate",
    "Property",
    "Theory",
];
const FAILING_CALLS: [&str; 6] = [
    "verify",
    "verifyNoInteractions",
    "verifyNoMoreInteractions",
    "verifyComplete",
    "expectThrows",
    "andExpect",
];

pub(super) fn visit<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) -> bool {
    match kind {
        "package_declaration" => {
            let name = children(node).pop().map_or("", |name| scan.text(name));
            scan.outline.package = name.to_owned();
        }
        "class_declaration" | "method_declaration" => declaration(node, kind, scan),
        "assert_statement" => {
            if let Some(&condition) = children(node).first() {
                scan.weigh(node, scan.worth_of(condition, true));
            }
        }
        "method_invocation" => call(node, scan),
        "try_statement" | "try_with_resources_statement" => try_statement(node, scan),
        _ => {}
    }
    true
}

fn call<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    let (name, given) = (scan.field(node, "name"), arguments(node));
    match (name, &given[..]) {
        ("fail", _) => scan.failure(node),
        _ if FAILING_CALLS.contains(&name) => scan.assertion(node),
        ("assertThat", &[value]) => {
            let next = scan.above(1).filter(|above| above.kind() == "method_invocation");
            let is_last = scan.kind_above(2) == "expression_statement";
            let worth = match next.map(|next| (scan.field(next, "name"), arguments(next))) {
                None if scan.kind_above(1) == "expression_statement" => {
                    Worth::Nothing("nothing is asked of its `assertThat`")
                }
                Some(("isTrue", _)) if is_last => scan.worth_of(value, true),
                Some(("isEqualTo", other)) if is_last && other.len() == 1 => {
                    scan.worth_of_equality(value, other[0])
                }
                _ => Worth::Real,
            };
            scan.weigh_call(node, name, worth);
        }
        ("assertThrows", &[kind, code, ..])
            if scan.text(kind).starts_with("Assertion")
                && is_own_assertion(scan.field(code, "body")) =>
        {
            scan.disarm(node.byte_range(), MUST_FAIL);
            scan.assertion(node);
        }
        _ => {
            // JUnit 4 takes the message first, and JUnit 5 takes it last.
            let mut worth = scan.worth_of_call(name, &given);
            let needed = if matches!(Demand::of(name), Some(Demand::Is(_))) { 1 } else { 2 };
            if given.len() > needed && worth != Worth::Real {
                let without_first = scan.worth_of_call(name, &given[1..]);
                if given[given.len() - 1].kind() != "string_literal"
                    || scan.mentions("junit.Assert")
                {
                    worth = without_first;
                }
            }
            scan.weigh_call(node, name, worth);
        }
    }
}

fn is_own_assertion(code: &str) -> bool {
    let code = code.trim_start_matches(|c: char| c == '{' || c.is_whitespace());
    code.split_once('(')
        .is_some_and(|(name, _)| name.starts_with("assert") && Demand::of(name).is_some())
}

/// A failed assertion is an `Error`, so `catch (Exception e)` lets it through.
fn try_statement<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    let catches_failure = |clause: &Node| {
        let head = scan.text(*clause).split(')').next().unwrap_or_default();
        let mut names = head.split(|c: char| !c.is_alphanumeric());
        clause.kind() == "catch_clause"
            && names.any(|it| {
                matches!(it, "Throwable" | "Error" | "AssertionError" | "AssertionFailedError")
            })
    };
    if let (Some(body), Some(handler)) =
        (node.child_by_field_name("body"), children(node).into_iter().find(catches_failure))
        && flow::drops_failure(handler, node.end_byte(), scan)
    {
        scan.catch(body.byte_range());
    }
}

fn declaration<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) {
    let Some(name) = node.child_by_field_name("name") else { return };
    let modifiers = node.named_child(0).filter(|first| first.kind() == "modifiers");
    let annotation = |node: Node| {
        let name = scan.field(node, "name").rsplit('.').next().unwrap_or_default();
        (name, scan.field(node, "arguments"))
    };
    let annotations: Vec<_> =
        modifiers.map(children).unwrap_or_default().into_iter().map(annotation).collect();
    let test = annotations.iter().find(|(name, _)| TESTS.contains(name));
    let kind = if kind == "class_declaration" {
        ScopeKind::Group
    } else if test.is_some() {
        ScopeKind::Test
    } else {
        ScopeKind::Helper
    };
    let options = test.map_or("", |(_, options)| options);
    let last = node.child_by_field_name("body").and_then(|body| children(body).pop());
    let ends_in_assertion = last.is_some_and(|last| is_own_assertion(scan.text(last)));
    let scope = scan.scope(kind, node.byte_range(), name);
    scope.expects_failure = options.contains("AssertionError") && ends_in_assertion;
    scope.asserts = test.is_some_and(|(name, _)| *name == "Test") && options.contains("expected");
    scope.aliases.extend(test.and_then(|(name, _)| title_of_cases(name, options)));
    let display_name = annotations.iter().find(|(name, _)| *name == "DisplayName");
    scope.aliases.extend(display_name.map(|(_, text)| {
        text.trim_start_matches(['(', '"']).trim_end_matches(')').trim_end_matches('"').to_owned()
    }));
}

/// What Gradle calls the cases of a test. It leaves the method's own name out.
fn title_of_cases(annotation: &str, options: &str) -> Option<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bname\s*=\s*"([^"]*)""#));
    static SLOT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\w+\}"));
    let usual = match annotation {
        "ParameterizedTest" => "[{index}]{arguments}",
        "RepeatedTest" => "repetition {current} of {total}",
        _ => return None,
    };
    let name =
        NAME.captures(options).and_then(|found| found.get(1)).map_or(usual, |it| it.as_str());
    Some(SLOT.replace_all(name, ANY.to_string()).replace("''", "'"))
}
