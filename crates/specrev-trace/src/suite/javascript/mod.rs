//! Tests in JavaScript and TypeScript: `test`, `it` and `describe` calls, however modified.

mod assertions;

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;
use tree_sitter::Node;

use super::flow::is_function;
use super::scan::{ANY, Scan, ScopeKind, arguments, children};

const TESTS: [&str; 6] = ["test", "it", "specify", "xit", "xtest", "fit"];
const GROUPS: [&str; 5] = ["describe", "suite", "context", "xdescribe", "fdescribe"];
const MODIFIERS: [&str; 18] = [
    "extend",
    "fail",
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

/// What another name for `test` or `describe` stands for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Alias {
    kind: ScopeKind,
    expects_failure: bool,
    is_conditional: bool,
}

/// `%s` and `$name` in the title of an `each`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"%[sdifjoOp#$]|\$[\w#]+(\.\w+)*"));

pub(super) fn visit<'a>(node: Node<'a>, kind: &str, scan: &mut Scan<'a>) -> bool {
    match kind {
        "call_expression" => call(node, scan),
        "member_expression" if scan.field(node, "property") == "should" => scan.assertion(node),
        "throw_statement" if [1, 2].iter().any(|&up| scan.kind_above(up) == "if_statement") => {
            scan.failure(node);
        }
        "try_statement" => assertions::try_statement(node, scan),
        "expression_statement" => assertions::statement(node, scan),
        "import_specifier" => rename(scan.field(node, "name"), scan.field(node, "alias"), scan),
        "pair_pattern" => rename(scan.field(node, "key"), scan.field(node, "value"), scan),
        "variable_declarator"
            if let Some(alias) =
                node.child_by_field_name("value").and_then(|it| alias(it, scan, 0)) =>
        {
            scan.aliases.insert(scan.field(node, "name"), alias);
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
    let is_curried = scan.above(1).and_then(|up| up.child_by_field_name("function")) == Some(node);
    if !is_curried && let Some(declared) = declared(&names, node, scan) {
        declare(node, declared, names.iter().any(|name| matches!(*name, "each" | "for")), scan);
    } else if names == ["test", "fail"] {
        // Playwright's mark for the test or group that it stands in. Its report tells of one that
        // has a condition.
        let is_certain = arguments(node).first().is_none_or(|&it| scan.truth(it) == Some(true));
        let is_in_branch = [2, 3].iter().any(|&up| scan.kind_above(up) == "if_statement");
        let mut around = scan.outline.scopes.iter_mut().rev();
        if let Some(scope) = around.find(|scope| scope.span.contains(&node.start_byte())) {
            scope.expects_failure |= is_certain && !is_in_branch;
        }
    } else {
        assertions::call(node, &names, scan);
    }
}

fn rename<'a>(old: &str, new: &'a str, scan: &mut Scan<'a>) {
    if let Some(alias) = named(&[old], scan).filter(|_| old != "context" && !new.is_empty()) {
        scan.aliases.insert(new, alias);
    }
}

/// What an expression such as `test.extend({…})` or `isLinux ? it : it.skip` declares when called.
fn alias<'a>(value: Node<'a>, scan: &Scan<'a>, depth: usize) -> Option<Alias> {
    let inner = |node: Option<Node<'a>>| alias(node.filter(|_| depth < 4)?, scan, depth + 1);
    match value.kind() {
        "parenthesized_expression" => inner(value.named_child(0)),
        "ternary_expression" => {
            let branch = inner(value.child_by_field_name("consequence"))?;
            let condition = value.child_by_field_name("condition")?;
            Some(Alias { is_conditional: scan.truth(condition).is_none(), ..branch })
        }
        "call_expression" => {
            let names = chain(value, scan);
            let is_derived =
                matches!(names.last(), Some(&("extend" | "skipIf" | "runIf" | "each")));
            named(&names, scan).filter(|_| is_derived)
        }
        "identifier" | "member_expression" => {
            named(&chain(value, scan), scan).filter(|_| scan.text(value) != "context")
        }
        _ => None,
    }
}

/// What a chain of names declares, if it is `test` or `describe` by any name, with modifiers.
fn named(names: &[&str], scan: &Scan) -> Option<Alias> {
    let plain = |kind| Alias { kind, expects_failure: false, is_conditional: false };
    let core: Vec<_> = names.iter().copied().filter(|name| !MODIFIERS.contains(name)).collect();
    let base = match core[..] {
        [name] if let Some(&alias) = scan.aliases.get(name) => alias,
        [name] if GROUPS.contains(&name) => plain(ScopeKind::Group),
        [name] if TESTS.contains(&name) => plain(ScopeKind::Test),
        [name, "describe"] if name == "test" || scan.aliases.contains_key(name) => {
            plain(ScopeKind::Group)
        }
        _ => return None,
    };
    Some(modified(base, names))
}

fn modified(base: Alias, names: &[&str]) -> Alias {
    let has = |wanted: &[&str]| names.iter().any(|name| wanted.contains(name));
    Alias {
        kind: base.kind,
        expects_failure: base.expects_failure || has(&["fail", "fails", "failing"]),
        is_conditional: base.is_conditional || has(&["skipIf", "runIf"]),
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

fn declared<'a>(names: &[&str], call: Node<'a>, scan: &Scan<'a>) -> Option<Alias> {
    /// What projects call the variants that they define in another file: `dbTest`, `itOnLinux`.
    static VARIANT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:(describe)[A-Z_]\w*|(?:it|test)[A-Z_]\w*|[a-z]\w*(?:Test|It))$")
    });
    let arguments = arguments(call);
    let has_body = arguments.iter().skip(1).any(|&argument| is_function(argument));
    // Playwright's `test.skip(condition)` is a statement inside a test.
    let has_title = arguments.first().is_some_and(|title| title.kind().ends_with("string"));
    let callee = call.child_by_field_name("function")?;
    if let Some(known) = named(names, scan).or_else(|| alias(callee, scan, 0)) {
        return (has_body || has_title && known.kind == ScopeKind::Test).then_some(known);
    }
    let core: Vec<_> = names.iter().copied().filter(|name| !MODIFIERS.contains(name)).collect();
    let kind = match core[..] {
        _ if !has_body => return None,
        [_, "test"] => ScopeKind::Test,
        [name] if has_title && let Some(variant) = VARIANT.captures(name) => {
            let mut around =
                scan.outline.scopes.iter().rev().filter(|it| it.span.contains(&call.start_byte()));
            let is_own_function = scan.mentions(&format!("function {name}("));
            if is_own_function || around.any(|scope| scope.kind != ScopeKind::Group) {
                return None;
            }
            if variant.get(1).is_some() { ScopeKind::Group } else { ScopeKind::Test }
        }
        _ => return None,
    };
    Some(modified(Alias { kind, expects_failure: false, is_conditional: false }, names))
}

fn declare<'a>(call: Node<'a>, declared: Alias, is_table: bool, scan: &mut Scan<'a>) {
    let arguments = arguments(call);
    let Some(&name) = arguments.first() else { return };
    let mut title = title(name, scan, 0);
    if is_table {
        title = PLACEHOLDER.replace_all(&title, ANY.to_string()).replace("%%", "%");
    }
    let statement = (1..=2).map_while(|up| scan.above(up));
    let wrappers = ["await_expression", "expression_statement"];
    let whole = statement.take_while(|up| wrappers.contains(&up.kind())).last().unwrap_or(call);
    let options = arguments.get(1).filter(|options| options.kind() == "object");
    let options = options.map_or("", |&options| scan.text(options));
    let scope = scan.scope(declared.kind, whole.byte_range(), name);
    scope.expects_failure = declared.expects_failure
        || ["fails: true", "expectFailure: true"].iter().any(|option| options.contains(option));
    scope.is_conditional = declared.is_conditional;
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
