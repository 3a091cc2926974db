//! Tests in Java: methods that JUnit, TestNG or jqwik mark with an annotation.

use tree_sitter::Node;

use super::scan::{Scan, ScopeKind, arguments, children, is_constant, is_vacuous};

const TESTS: [&str; 7] = [
    "Test",
    "ParameterizedTest",
    "RepeatedTest",
    "TestFactory",
    "TestTemplate",
    "Property",
    "Theory",
];
const FAILING_CALLS: [&str; 7] = [
    "fail",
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
        "assert_statement" if !is_constant(node) => scan.assertion(node),
        "method_invocation" => {
            let (name, arguments) = (scan.field(node, "name"), arguments(node));
            let is_unfinished = name == "assertThat"
                && arguments.len() == 1
                && scan.kind_above(1) == "expression_statement";
            if FAILING_CALLS.contains(&name) {
                scan.assertion(node);
            } else if !is_unfinished && !is_vacuous(name, &arguments) {
                scan.call(node, name);
            }
        }
        _ => {}
    }
    true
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
    let scope = scan.scope(kind, node.byte_range(), name);
    scope.asserts = test.is_some_and(|(_, options)| options.contains("expected"));
    let display_name = annotations.iter().find(|(name, _)| *name == "DisplayName");
    scope.aliases.extend(display_name.map(|(_, text)| {
        text.trim_start_matches(['(', '"']).trim_end_matches(')').trim_end_matches('"').to_owned()
    }));
}
