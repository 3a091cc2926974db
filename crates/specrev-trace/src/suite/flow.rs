//! Stretches of a test in which an assertion cannot fail it: those that never run, and those whose
//! failure is caught and dropped. The grammars name these constructs almost alike.

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;
use tree_sitter::Node;

use super::scan::{Scan, children};

pub(super) const UNREACHABLE: &str = "its assertion is never reached";
pub(super) const SWALLOWED: &str = "the failure of its assertion is caught and dropped";
pub(super) const MUST_FAIL: &str = "it passes when its assertion fails";
const NEVER_CALLED: &str = "its assertion is in a function that nothing calls";

pub(super) fn visit<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) {
    let field = |name| node.child_by_field_name(name);
    match kind {
        "block" | "statement_block" | "statement_list" => block(node, scan),
        "if_statement" | "if_expression" | "while_statement" | "while_expression" => {
            let Some(body) = field("consequence").or(field("body")) else { return };
            match field("condition").and_then(|condition| scan.truth(condition)) {
                Some(false) => scan.disarm(body.byte_range(), UNREACHABLE),
                Some(true) => scan.disarm(body.end_byte()..node.end_byte(), UNREACHABLE),
                None => {}
            }
        }
        "for_statement" | "for_in_statement" | "for_expression" => {
            if let (Some(items), Some(body)) = (field("right").or(field("value")), field("body"))
                && scan.is_empty(items)
            {
                scan.disarm(body.byte_range(), UNREACHABLE);
            }
        }
        "function_definition" | "function_declaration" | "function_item"
            if matches!(scan.kind_above(1), "block" | "statement_block")
                && scan.kind_above(2) != "class_definition" =>
        {
            local_function(node, scan.field(node, "name"), scan);
        }
        "variable_declarator" | "let_declaration" | "assignment" => {
            let name = field("name").or(field("pattern")).or(field("left"));
            if let Some(name) = name.filter(|name| name.kind() == "identifier")
                && field("value").or(field("right")).is_some_and(is_function)
            {
                local_function(node, scan.text(name), scan);
            }
        }
        "expression_statement" if node.named_child(0).is_some_and(is_function) => {
            scan.disarm(node.byte_range(), NEVER_CALLED);
        }
        _ => {}
    }
}

fn block<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    let statements = children(node);
    let Some(exit) = statements.iter().position(|&statement| always_leaves(statement, scan)) else {
        return;
    };
    // A declaration is hoisted, and a label can be jumped to.
    let is_live = |it: &&Node| {
        matches!(it.kind(), "function_declaration" | "function_item" | "labeled_statement")
    };
    let end = statements[exit..].iter().find(is_live).map_or(node.end_byte(), Node::start_byte);
    scan.disarm(statements[exit].end_byte()..end, UNREACHABLE);
}

fn always_leaves<'a>(statement: Node<'a>, scan: &Scan<'a>) -> bool {
    let is_exit = |node: Node| {
        let node = unwrapped(node);
        let word = node.kind().trim_end_matches("_statement").trim_end_matches("_expression");
        matches!(word, "return" | "raise" | "throw" | "continue" | "break")
    };
    let inner = unwrapped(statement);
    if !matches!(inner.kind(), "if_statement" | "if_expression") {
        return is_exit(statement);
    }
    let Some(mut last) = inner.child_by_field_name("consequence") else { return false };
    while matches!(last.kind(), "block" | "statement_block" | "statement_list")
        && let Some(child) = children(last).pop()
    {
        last = child;
    }
    is_exit(last)
        && inner.child_by_field_name("condition").and_then(|it| scan.truth(it)) == Some(true)
}

/// The expression of a statement that is only one.
pub(super) fn unwrapped(node: Node<'_>) -> Node<'_> {
    if node.kind() == "expression_statement" { node.named_child(0).unwrap_or(node) } else { node }
}

fn local_function<'a>(node: Node<'a>, name: &str, scan: &mut Scan<'a>) {
    let Some(outer) = scan.function() else { return };
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let mentions = scan.text(outer).split(|c| !is_word(c)).filter(|word| *word == name).count();
    if mentions == 1 {
        scan.disarm(node.byte_range(), NEVER_CALLED);
    }
}

pub(super) fn is_function(node: Node) -> bool {
    matches!(
        node.kind(),
        "arrow_function"
            | "function_expression"
            | "lambda"
            | "lambda_expression"
            | "closure_expression"
    )
}

/// Whether a handler does no more than log what it caught. `after` is where its `try` ends.
pub(super) fn drops_failure<'a>(handler: Node<'a>, after: usize, scan: &Scan<'a>) -> bool {
    static LOGGING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(print\(|(self\.)?_?(console|log|logger|logging|LOG|LOGGER|traceback|System\.(out|err))\.|\w+\.printStackTrace\()",
        )
    });
    let function = scan.function();
    // A loop that tries again gives up with an error of its own.
    let rest = function.and_then(|it| scan.text(it).get(after.saturating_sub(it.start_byte())..));
    if rest.is_none_or(|rest| rest.contains("raise ") || rest.contains("throw ")) {
        return false;
    }
    // Only a test's own result is read by nobody.
    let is_in_test = function.is_some_and(|it| scan.field(it, "name").starts_with("test"));
    let mut pending = vec![handler];
    while let Some(node) = pending.pop() {
        match node.kind() {
            "call" | "call_expression" | "method_invocation"
                if LOGGING.is_match(scan.text(node)) => {}
            "call" | "call_expression" | "method_invocation" | "raise_statement"
            | "throw_statement" | "assert_statement" | "update_expression" => return false,
            "return_statement" if node.named_child_count() > 0 && !is_in_test => return false,
            kind if kind.contains("assignment") => return false,
            _ => pending.extend(children(node)),
        }
    }
    true
}
