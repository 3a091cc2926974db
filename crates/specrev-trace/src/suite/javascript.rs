//! Tests in JavaScript and TypeScript: `test`, `it` and `describe` calls, however modified.

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;
use tree_sitter::Node;

use super::scan::{ANY, Scan, ScopeKind, arguments, children, is_constant, is_vacuous};

const TESTS: [&str; 6] = ["test", "it", "specify", "xit", "xtest", "fit"];
const GROUPS: [&str; 5] = ["describe", "suite", "context", "xdescribe", "fdescribe"];
const MODIFIERS: [&str; 16] = [
    "skip",
    "only",
    "todo",
    "each",
    "for",
    "concurrent",
    "sequential",
    "serial",
    "parallel",
    "shuffle",
    "fails",
    "failing",
    "fixme",
    "skipIf",
    "runIf",
    "prop",
];
/// What AVA, tape and `node:assert` call their assertions, without a telling prefix.
const CHECKS: [&str; 20] = [
    "is",
    "not",
    "true",
    "false",
    "truthy",
    "falsy",
    "ok",
    "notOk",
    "equal",
    "notEqual",
    "strictEqual",
    "deepEqual",
    "deepStrictEqual",
    "same",
    "like",
    "match",
    "throws",
    "throwsAsync",
    "rejects",
    "snapshot",
];

/// `%s` and `$name` in the title of an `each`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"%[sdifjoOp#$]|\$[\w#]+(\.\w+)*"));

pub(super) fn visit<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) -> bool {
    match kind {
        "call_expression" => call(node, scan),
        "member_expression" => {
            let object = node.child_by_field_name("object");
            if scan.field(node, "property") == "should"
                || object.is_some_and(|object| is_expectation(object, scan))
            {
                scan.assertion(node);
            }
        }
        "throw_statement" if [1, 2].iter().any(|&up| scan.kind_above(up) == "if_statement") => {
            scan.assertion(node);
        }
        "function_declaration" | "method_definition" | "variable_declarator" => {
            let is_code = node.child_by_field_name("value").is_some_and(is_function);
            let name = node.child_by_field_name("name");
            if let Some(name) = name
                && (is_code || kind != "variable_declarator")
            {
                scan.scope(ScopeKind::Helper, node.byte_range(), name);
            }
        }
        _ => {}
    }
    true
}

fn call<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    let names = chain(node, scan);
    let (Some(&first), Some(&last)) = (names.first(), names.last()) else { return };
    let is_curried = scan.above(1).and_then(|up| up.child_by_field_name("function")) == Some(node);
    if !is_curried && let Some(kind) = declared(&names, node) {
        declare(node, kind, names.iter().any(|name| matches!(*name, "each" | "for")), scan);
    } else if first == "expect" || is_vacuous(last, &arguments(node)) {
        // `expect(x)` alone asserts nothing; its matcher is seen as a member.
    } else if names.contains(&"assert")
        || last == "expect"
        || (CHECKS.contains(&last) && (names.len() == 1 || names.len() == 2 && first == "t"))
    {
        scan.assertion(node);
    } else {
        scan.call(node, last);
    }
}

/// `[it, skip, each]` for `it.skip.each(table)("…")`. Starts with an empty name if the chain hangs
/// off another kind of expression.
fn chain<'a>(call: Node<'a>, scan: &Scan<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut next = Some(call);
    // Long builder chains declare no test, and following each to its root would be quadratic.
    while let Some(node) = next
        && names.len() < 8
    {
        next = match node.kind() {
            "call_expression" => node.child_by_field_name("function"),
            "member_expression" => {
                names.push(scan.field(node, "property"));
                node.child_by_field_name("object")
            }
            kind => {
                names.push(if kind == "identifier" { scan.text(node) } else { "" });
                None
            }
        };
    }
    names.reverse();
    names
}

fn declared(names: &[&str], call: Node) -> Option<ScopeKind> {
    let core: Vec<_> = names.iter().copied().filter(|name| !MODIFIERS.contains(name)).collect();
    let has_body = || arguments(call).into_iter().skip(1).any(is_function);
    // Playwright's `test.skip(condition)` is a statement inside a test.
    let has_title =
        || arguments(call).first().is_some_and(|title| title.kind().ends_with("string"));
    match core[..] {
        [name] | ["test", name] if GROUPS.contains(&name) && has_body() => Some(ScopeKind::Group),
        [name] if TESTS.contains(&name) && (has_body() || has_title()) => Some(ScopeKind::Test),
        [_, "test"] if has_body() => Some(ScopeKind::Test),
        _ => None,
    }
}

fn declare<'a>(call: Node<'a>, kind: ScopeKind, is_table: bool, scan: &mut Scan<'a>) {
    let arguments = arguments(call);
    let Some(&name) = arguments.first() else { return };
    let mut title = title(name, scan, 0);
    if is_table {
        title = PLACEHOLDER.replace_all(&title, ANY.to_string()).replace("%%", "%");
    }
    let statement = (1..=2).map_while(|up| scan.above(up));
    let wrappers = ["await_expression", "expression_statement"];
    let whole = statement.take_while(|up| wrappers.contains(&up.kind())).last().unwrap_or(call);
    let scope = scan.scope(kind, whole.byte_range(), name);
    scope.name = if is_table || title.contains(ANY) {
        scope.name.trim_matches(['"', '\'', '`']).to_owned()
    } else {
        title.clone()
    };
    scope.title = title;
    for &body in arguments.iter().skip(1).filter(|argument| argument.kind() == "identifier") {
        scan.call(body, scan.text(body));
    }
}

fn title(node: Node, scan: &Scan, depth: usize) -> String {
    let text = scan.text(node);
    match node.kind() {
        "string" | "template_string" | "binary_expression" if depth < 16 => {
            children(node).into_iter().map(|part| title(part, scan, depth + 1)).collect()
        }
        "string_fragment" => text.to_owned(),
        "escape_sequence" => match text.get(1..).unwrap_or_default() {
            "n" | "t" | "r" => " ".to_owned(),
            literal if literal.len() == 1 => literal.to_owned(),
            _ => ANY.to_string(),
        },
        _ => ANY.to_string(),
    }
}

/// `expect(value)` or `expect.soft(value)`, of a value that the code can change.
fn is_expectation(node: Node, scan: &Scan) -> bool {
    node.kind() == "call_expression"
        && matches!(
            scan.field(node, "function"),
            "expect" | "expect.soft" | "expect.poll" | "expect.element" | "expectTypeOf"
        )
        && !arguments(node).first().is_some_and(|&value| is_constant(value))
}

fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression")
}
