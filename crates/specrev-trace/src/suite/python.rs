//! Tests in Python: functions and methods whose names start with `test`.

use tree_sitter::Node;

use super::scan::{Scan, ScopeKind, arguments, children, is_constant, is_vacuous};

const FAILING_CALLS: [&str; 5] = ["raises", "warns", "fail", "deprecated_call", "AssertionError"];

pub(super) fn visit<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) -> bool {
    match kind {
        "function_definition" | "class_definition" => definition(node, kind, scan),
        "module" => doc_string(node, scan),
        "assert_statement" => {
            // `assert (x, "why")` tests a tuple, which is always true.
            let can_fail = |test: &Node| !is_constant(*test) && test.kind() != "tuple";
            if children(node).first().is_some_and(can_fail) {
                scan.assertion(node);
            }
        }
        "call" => {
            let name = scan.field(node, "function").rsplit('.').next().unwrap_or_default();
            if FAILING_CALLS.contains(&name) {
                scan.assertion(node);
            } else if !is_vacuous(name, &arguments(node)) {
                scan.call(node, name);
            }
        }
        _ => {}
    }
    true
}

fn definition<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) {
    let Some(name) = node.child_by_field_name("name") else { return };
    let whole = scan.above(1).filter(|above| above.kind() == "decorated_definition");
    let decorators = whole.map(children).unwrap_or_default();
    let is_fixture = decorators.iter().any(|&decorator| {
        let name = scan.text(decorator).split('(').next().unwrap_or_default();
        decorator.kind() == "decorator" && name.ends_with("fixture")
    });
    let is_local = scan.ancestors.iter().any(|above| above.kind() == "function_definition");
    let kind = if kind == "class_definition" {
        inherit(node, scan.text(name), scan);
        ScopeKind::Group
    } else if scan.text(name).starts_with("test") && !is_local && !is_fixture {
        ScopeKind::Test
    } else {
        ScopeKind::Helper
    };
    scan.scope(kind, whole.unwrap_or(node).byte_range(), name);
    if let Some(body) = node.child_by_field_name("body") {
        doc_string(body, scan);
    }
}

/// A base class's tests also run under the names of the classes that extend it.
fn inherit(class: Node, name: &str, scan: &mut Scan) {
    for base in class.child_by_field_name("superclasses").map(children).unwrap_or_default() {
        let base = scan.text(base);
        for scope in scan.outline.scopes.iter_mut().filter(|scope| scope.kind == ScopeKind::Group) {
            if scope.name == base || scope.aliases.iter().any(|alias| alias == base) {
                scope.aliases.push(name.to_owned());
            }
        }
    }
}

fn doc_string(body: Node, scan: &mut Scan) {
    let first = body.named_children(&mut body.walk()).find(|child| !child.is_extra());
    let value = first.filter(|first| first.kind() == "expression_statement");
    if let Some(text) = value.and_then(|s| s.named_child(0)).filter(|v| v.kind() == "string") {
        scan.doc_string(text);
    }
}
