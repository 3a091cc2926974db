//! Tests in Rust: any attribute that ends in `test`, also inside macros such as `proptest!`.

use tree_sitter::Node;

use super::flow::{self, MUST_FAIL, SWALLOWED};
use super::scan::{Scan, ScopeKind, children};
use super::tautology::{ALWAYS_TRUE, CONSTANT, Demand, SAME_SIDES, Worth};

const FAILING_MACROS: [&str; 4] = ["panic", "unreachable", "ensure", "bail"];
const FAILING_METHODS: [&str; 2] = ["unwrap_err", "expect_err"];
const CASE_ATTRIBUTES: [&str; 4] = ["rstest", "test_case", "test_matrix", "parameterized"];

pub(super) fn visit<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) -> bool {
    if kind == "attribute_item" {
        scan.attributes.push(node);
        return false;
    }
    let attributes = std::mem::take(&mut scan.attributes);
    let start = attributes.first().unwrap_or(&node).start_byte();
    let attributes: Vec<_> = attributes.iter().map(|&node| scan.text(node)).collect();
    let name = || node.child_by_field_name("name");
    match kind {
        "function_item" | "macro_definition" => {
            if let Some(name) = name() {
                function(scan, start..node.end_byte(), name, &attributes);
                if panics_by_itself(node, &attributes, scan) {
                    scan.disarm(name.start_byte()..node.end_byte(), MUST_FAIL);
                    scan.outline.scopes.last_mut().into_iter().for_each(|it| it.asserts = false);
                }
            }
        }
        "mod_item" => match (name(), node.child_by_field_name("body")) {
            (Some(name), Some(_)) => {
                scan.scope(ScopeKind::Group, start..node.end_byte(), name);
            }
            (Some(name), None) => {
                let path = attributes.iter().find(|text| attribute_name(text) == "path");
                if let Some(path) = path.and_then(|text| text.split('"').nth(1)) {
                    let name = scan.text(name).to_owned();
                    scan.outline.moved_modules.push((path.to_owned(), name));
                }
            }
            _ => {}
        },
        "macro_invocation" => {
            let tokens = node.child(node.child_count().saturating_sub(1));
            macro_call(scan, node, last_segment(scan.field(node, "macro")), tokens);
        }
        "call_expression" => {
            let mut callee = node.child_by_field_name("function");
            while let Some(inner) = callee.and_then(|callee| {
                ["function", "field", "name"].iter().find_map(|f| callee.child_by_field_name(f))
            }) {
                callee = Some(inner);
            }
            call(scan, node, callee.map_or("", |callee| scan.text(callee)));
        }
        "let_declaration" | "expression_statement" => {
            let code = scan.text(node).trim_start_matches("let _ = ");
            let callee = code.split('(').next().unwrap_or_default();
            let is_dropped =
                code.ends_with("});") || code.ends_with("));") || code.ends_with(".ok();");
            if last_segment(callee) == "catch_unwind"
                && !callee.contains(' ')
                && is_dropped
                && !code.contains(").unwrap")
                && !code.contains(").expect")
            {
                scan.disarm(node.byte_range(), SWALLOWED);
            }
        }
        "token_tree" => tokens(node, scan),
        _ => {}
    }
    true
}

fn function(scan: &mut Scan, span: std::ops::Range<usize>, name: Node, attributes: &[&str]) {
    let names = || attributes.iter().map(|text| attribute_name(text));
    let has_cases = names().any(|name| CASE_ATTRIBUTES.contains(&name));
    let is_test = has_cases || names().any(|name| name.ends_with("test") || name == "quickcheck");
    let scope = scan.scope(if is_test { ScopeKind::Test } else { ScopeKind::Helper }, span, name);
    scope.title = scope.name.trim_start_matches("r#").to_owned();
    scope.has_cases = has_cases;
    // `#[test_case(1 => 2)]` compares the result, and quickcheck tests it for truth.
    scope.asserts = names().any(|name| matches!(name, "should_panic" | "quickcheck"))
        || attributes.iter().any(|text| attribute_name(text) == "test_case" && text.contains("=>"));
}

/// Whether the panic that `#[should_panic]` asks for may well be that of the test's last line.
fn panics_by_itself(function: Node, attributes: &[&str], scan: &Scan) -> bool {
    let Some(attribute) = attributes.iter().find(|text| attribute_name(text) == "should_panic")
    else {
        return false;
    };
    let last = function.child_by_field_name("body").and_then(|body| children(body).pop());
    let name = last.map_or("", |last| scan.field(flow::unwrapped(last), "macro"));
    let takes_any_panic = attribute.split('"').nth(1).is_none_or(|it| it.starts_with("assertion"));
    takes_any_panic
        && matches!(name, "assert" | "assert_eq" | "assert_ne" | "panic" | "todo" | "unimplemented")
}

fn macro_call<'a>(scan: &mut Scan<'a>, node: Node, name: &'a str, tokens: Option<Node<'a>>) {
    if FAILING_MACROS.contains(&name) {
        scan.failure(node);
    } else {
        let worth = Demand::of(name).zip(tokens).map(|(demand, tree)| worth(demand, tree, scan));
        scan.weigh_call(node, name, worth.unwrap_or(Worth::Real));
    }
}

/// A macro's arguments are only tokens, so they are judged by their shape.
fn worth<'a>(demand: Demand, tree: Node<'a>, scan: &Scan<'a>) -> Worth {
    let tokens: Vec<_> = tree.children(&mut tree.walk()).filter(|t| !t.is_extra()).collect();
    let inner = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
    let split = |tokens: &[Node<'a>], by: &str| -> Vec<Vec<Node<'a>>> {
        tokens.split(|token| scan.text(*token) == by).map(<[_]>::to_vec).collect()
    };
    let text = |tokens: &[Node]| tokens.iter().map(|token| scan.text(*token)).collect::<String>();
    let is_constant = |tokens: &Vec<Node<'a>>| {
        tokens.iter().all(|&token| token.kind() != "metavariable" && scan.is_constant(token))
    };
    let are_same =
        |one: &[Node], other: &[Node]| scan.are_same(&text(one), &text(other), tree.start_byte());
    match (demand, &split(inner, ",")[..]) {
        (Demand::Is(_), [condition, ..]) if text(condition) == "false" => Worth::Failure,
        (Demand::Is(_), [condition, ..]) if is_constant(condition) => Worth::Nothing(CONSTANT),
        (Demand::Is(_), [condition, ..])
            if split(condition, "||").iter().any(|it| text(it) == "true") =>
        {
            Worth::Nothing(ALWAYS_TRUE)
        }
        (Demand::Is(_), [condition, ..]) => match &split(condition, "==")[..] {
            [one, other] if are_same(one, other) => Worth::Nothing(SAME_SIDES),
            _ => Worth::Real,
        },
        (_, [one, other, ..]) if is_constant(one) && is_constant(other) => Worth::Nothing(CONSTANT),
        (Demand::Equal, [one, other, ..]) if are_same(one, other) => Worth::Nothing(SAME_SIDES),
        _ => Worth::Real,
    }
}

fn call<'a>(scan: &mut Scan<'a>, node: Node, name: &'a str) {
    if FAILING_METHODS.contains(&name) { scan.assertion(node) } else { scan.call(node, name) }
}

/// A macro's arguments are not parsed, so calls and tests are found by their shape.
fn tokens<'a>(tree: Node<'a>, scan: &mut Scan<'a>) {
    let tokens: Vec<_> = tree.children(&mut tree.walk()).filter(|t| !t.is_extra()).collect();
    let is_tree = |node: &Node| node.kind() == "token_tree";
    let mut attributes: Vec<(usize, &str)> = Vec::new();
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [hash, body, ..] if scan.text(*hash) == "#" && is_tree(body) => {
                attributes.push((hash.start_byte(), scan.text(*body)));
            }
            [keyword, name, rest @ ..] if keyword.kind() == "fn" && name.kind() == "identifier" => {
                let body = rest.iter().find(|t| is_tree(t) && scan.text(**t).starts_with('{'));
                let start = attributes.first().map_or(keyword.start_byte(), |(start, _)| *start);
                let texts: Vec<_> = attributes.drain(..).map(|(_, text)| text).collect();
                if let Some(body) = body {
                    function(scan, start..body.end_byte(), *name, &texts);
                }
            }
            [name, ..] if name.kind() != "identifier" => {}
            _ if at > 0 && tokens[at - 1].kind() == "fn" => {}
            [name, bang, body, ..] if scan.text(*bang) == "!" && is_tree(body) => {
                macro_call(scan, *name, scan.text(*name), Some(*body));
            }
            [name, body, ..] if scan.text(*body).starts_with('(') => {
                call(scan, *name, scan.text(*name));
            }
            _ => {}
        }
    }
}

/// `test` for `#[tokio::test(flavor = "…")]`.
fn attribute_name(text: &str) -> &str {
    let inner = text.trim_start_matches(['#', '[', ' ']);
    last_segment(inner.split(['(', ']', '=', ' ']).next().unwrap_or_default())
}

fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or_default()
}
