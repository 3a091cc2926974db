//! Tests in Python: functions and methods whose names start with `test`.

use tree_sitter::Node;

use super::flow::{self, MUST_FAIL, SWALLOWED};
use super::scan::{Scan, ScopeKind, arguments, children};

const FAILING_CALLS: [&str; 5] = ["raises", "warns", "fail", "deprecated_call", "AssertionError"];

pub(super) fn visit<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) -> bool {
    match kind {
        "function_definition" | "class_definition" => definition(node, kind, scan),
        "module" => doc_string(node, scan),
        "assert_statement" => {
            if let Some(&condition) = children(node).first() {
                scan.weigh(node, scan.worth_of(condition, true));
            }
        }
        "call" => call(node, scan),
        "try_statement" => try_statement(node, scan),
        "with_statement" => with_statement(node, scan),
        _ => {}
    }
    true
}

fn call<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    let callee = scan.field(node, "function");
    let name = callee.rsplit('.').next().unwrap_or_default();
    if FAILING_CALLS.contains(&name) {
        // What pytest raises for these is no `Exception`.
        if callee.starts_with("self.") || name == "AssertionError" {
            scan.failure(node);
        } else {
            scan.uncatchable_assertion(node);
        }
    } else if callee == name
        && scan.kind_above(1) == "expression_statement"
        && scan.mentions("async def ")
        && scan.mentions(&format!("async def {name}("))
        && !scan.mentions(&format!("\ndef {name}("))
        && !name.starts_with("test")
    {
        // A coroutine that is not awaited never starts.
    } else {
        scan.weigh_call(node, name, scan.worth_of_call(name, &arguments(node)));
    }
}

/// The exceptions that `text` names, of those that a failed assertion is.
fn failure_types(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split(|c: char| !c.is_alphanumeric() && c != '.');
    names.filter(|name| matches!(*name, "AssertionError" | "Exception" | "BaseException"))
}

fn try_statement<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    let Some(body) = node.child_by_field_name("body") else { return };
    for handler in children(node).into_iter().filter(|child| child.kind() == "except_clause") {
        let head = scan.text(handler).split(':').next().unwrap_or_default();
        let catches_all = head.trim() == "except" || head.contains("BaseException");
        if !catches_all && failure_types(head).next().is_none() {
            continue;
        }
        if flow::drops_failure(handler, node.end_byte(), scan) {
            if catches_all {
                scan.disarm(body.byte_range(), SWALLOWED);
            } else {
                scan.catch(body.byte_range());
            }
        }
        return;
    }
}

fn with_statement<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    let (Some(clause), Some(body)) = (node.named_child(0), node.child_by_field_name("body")) else {
        return;
    };
    let Some((manager, given)) = scan.text(clause).split_once('(') else { return };
    let Some(caught) = failure_types(given).next() else { return };
    let asserts = |statement: &Node| {
        statement.kind() == "assert_statement"
            || ["self.assertEqual(", "self.assertTrue(", "self.assertFalse("]
                .iter()
                .any(|start| scan.text(*statement).starts_with(start))
    };
    let statements = children(body);
    // With a wider type, an earlier statement may be what is meant to raise.
    let suspects = if caught == "AssertionError" { statements.len().saturating_sub(1) } else { 0 };
    if manager.ends_with("suppress") {
        scan.catch(body.byte_range());
    } else if (manager.ends_with("raises") || manager.ends_with("assertRaises"))
        && !given.contains("match")
        && statements[suspects..].iter().all(asserts)
    {
        scan.disarm(node.byte_range(), MUST_FAIL);
    }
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
