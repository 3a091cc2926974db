//! Tests in Go: `TestXxx`, fuzz tests, examples with output, subtests and testify's suites.

use tree_sitter::Node;

use super::scan::{ANY, Scan, ScopeKind, arguments};

const FAILURES: [&str; 6] = ["Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"];
const LIBRARIES: [&str; 5] = ["assert", "asserts", "require", "is", "qt"];
/// Gomega's matchers, and what testify's suites are usually asked.
const CHECKS: [&str; 5] = ["To", "ToNot", "NotTo", "Should", "ShouldNot"];
const SUITE_PLUMBING: [&str; 5] = ["T", "Run", "Require", "Assert", "SetT"];

pub(super) fn visit<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) -> bool {
    match kind {
        "function_declaration" | "method_declaration" => function(node, kind, scan),
        "parameter_declaration" => {
            let kind = scan.field(node, "type");
            if [".T", ".TB", ".B", ".F"].iter().any(|end| kind.ends_with(end)) {
                let name = scan.field(node, "name");
                if !scan.reporters.contains(&name) {
                    scan.reporters.push(name);
                }
            }
        }
        "call_expression" => call(node, scan),
        _ => {}
    }
    true
}

fn function<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) {
    let Some(name_node) = node.child_by_field_name("name") else { return };
    let name = scan.text(name_node);
    let starts = |prefix| {
        name.strip_prefix(prefix).is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase))
    };
    let body = scan.field(node, "body");
    let is_example = starts("Example") && body.to_ascii_lowercase().contains("output:");
    let is_test = (starts("Test") && name != "TestMain") || starts("Fuzz") || is_example;
    let role = if is_test { ScopeKind::Test } else { ScopeKind::Helper };
    let scope = scan.scope(role, node.byte_range(), name_node);
    scope.asserts = is_example;
    if kind == "method_declaration" {
        scope.title = format!("Test{ANY}/{name}");
    }
}

fn call<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    let Some(callee) = node.child_by_field_name("function") else { return };
    if callee.kind() != "selector_expression" {
        return scan.call(node, scan.text(callee));
    }
    let (receiver, name) = (scan.field(callee, "operand"), scan.field(callee, "field"));
    let arguments = arguments(node);
    let is_reporter = scan.reporters.contains(&receiver) || receiver.ends_with(".T()");
    let is_suite = is_suite(receiver, scan);
    if let ("Run", [title, body]) = (name, &arguments[..])
        && (is_reporter || is_suite)
    {
        let text = scan.text(*title).trim_matches(['"', '`']);
        let is_literal = title.kind().ends_with("string_literal") && !text.contains('\\');
        let scope = scan.scope(ScopeKind::Test, node.byte_range(), *title);
        scope.name = text.to_owned();
        scope.title = if is_literal { text.replace(' ', "_") } else { ANY.to_string() };
        if body.kind() == "identifier" {
            scan.call(*body, scan.text(*body));
        }
    } else if LIBRARIES.contains(&receiver)
        || matches!(receiver, "must" | "test") && scan.mentions("shoenig/test")
    {
        let values = arguments.get(usize::from(receiver != "is")..).unwrap_or_default();
        if values.is_empty() && name != "New" {
            scan.assertion(node);
        } else if name != "New" {
            scan.weigh(node, scan.worth_of_call(name, values));
        }
    } else if is_reporter && FAILURES.contains(&name) {
        scan.failure(node);
    } else if (CHECKS.contains(&name) && receiver.ends_with(')'))
        || (is_suite && name.starts_with(char::is_uppercase) && !SUITE_PLUMBING.contains(&name))
    {
        scan.assertion(node);
    } else {
        scan.call(node, name);
    }
}

/// Whether `receiver` is the suite whose test method is being read, or its `Require()`.
fn is_suite(receiver: &str, scan: &Scan) -> bool {
    let method = scan.ancestors.get(1).filter(|top| top.kind() == "method_declaration");
    method.is_some_and(|&method| {
        let declared = scan.field(method, "receiver").trim_start_matches('(');
        let receiver = receiver.trim_end_matches(".Require()").trim_end_matches(".Assert()");
        scan.field(method, "name").starts_with("Test")
            && declared.split_whitespace().next() == Some(receiver)
    })
}
