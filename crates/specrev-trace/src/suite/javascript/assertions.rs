//! What asserts in JavaScript, and what only seems to.

use tree_sitter::Node;

use super::chain;
use crate::suite::flow::{self, MUST_FAIL, SWALLOWED, UNREACHABLE, is_function};
use crate::suite::scan::{Scan, ScopeKind, arguments, children};
use crate::suite::tautology::{self, Worth};

const NO_MATCHER: &str = "its matcher is never called";
const NOT_AWAITED: &str = "the test ends without waiting for its assertion";

/// What AVA, tape and `node:assert` call their assertions, without a telling prefix.
#[rustfmt::skip]
const CHECKS: &[&str] = &[
    "is", "not", "true", "false", "truthy", "falsy", "ok", "notOk", "equal", "notEqual", "strictEqual",
    "deepEqual", "deepStrictEqual", "same", "like", "match", "throws", "throwsAsync", "rejects", "snapshot",
];

/// A call that declares no test. `names` is its chain.
pub(super) fn call<'a>(node: Node<'a>, names: &[&'a str], scan: &mut Scan<'a>) {
    let (Some(&first), Some(&last)) = (names.first(), names.last()) else { return };
    let arguments = arguments(node);
    let object =
        node.child_by_field_name("function").and_then(|it| it.child_by_field_name("object"));
    match (last, object, &arguments[..]) {
        ("catch", Some(promise), &[handler])
            if is_function(handler)
                && handler.child_by_field_name("body").is_some_and(|body| {
                    !matches!(scan.text(body), "false" | "null")
                        && flow::drops_failure(body, node.end_byte(), scan)
                }) =>
        {
            scan.catch(promise.byte_range());
        }
        ("forEach", Some(items), _) if scan.is_empty(items) => {
            scan.disarm(node.byte_range(), UNREACHABLE);
        }
        ("throws" | "rejects", _, &[body, ..]) if only_asserts(body, scan) => {
            scan.disarm(node.byte_range(), MUST_FAIL);
        }
        _ => {}
    }
    match scan.field(node, "function") {
        "expect" | "expect.soft" | "expect.poll" | "expect.element" => expectation(node, scan),
        "expectTypeOf" if scan.kind_above(1) == "member_expression" => scan.assertion(node),
        "expect.fail" | "expect.unreachable" | "assert.fail" | "fail" => scan.failure(node),
        _ if first == "expect" => {}
        _ if names.contains(&"assert") || CHECKS.contains(&last) && names.len() == 1 => {
            scan.weigh(node, scan.worth_of_call(last, &arguments));
        }
        // These record a failure, and throw nothing that could be caught.
        _ if CHECKS.contains(&last) && names == ["t", last] => {
            match scan.worth_of_call(last, &arguments) {
                Worth::Real => scan.uncatchable_assertion(node),
                worth => scan.weigh(node, worth),
            }
        }
        _ if last == "expect" => scan.assertion(node),
        _ => scan.call(node, last),
    }
}

/// `expect(value)`, with the matchers that hang off it.
fn expectation<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    const MAX_LINKS: usize = 24;
    let (mut top, mut matchers, mut expected, mut is_called) = (node, Vec::new(), Vec::new(), true);
    for up in (1..MAX_LINKS).map_while(|level| scan.above(level)) {
        if up.kind() == "member_expression" && up.child_by_field_name("object") == Some(top) {
            matchers.push(scan.field(up, "property"));
            is_called = false;
        } else if up.kind() == "call_expression" && up.child_by_field_name("function") == Some(top)
        {
            expected.extend(arguments(up));
            is_called = true;
        } else {
            break;
        }
        top = up;
    }
    let matcher = matchers.last().copied().unwrap_or_default();
    // Chai's `.to.be.true` asserts without a call.
    let needs_call =
        matcher.strip_prefix("to").is_some_and(|it| !it.starts_with(char::is_lowercase))
            || matches!(matcher, "" | "not" | "resolves" | "rejects" | "be" | "equal" | "eql");
    if matchers.is_empty() || needs_call && !is_called {
        return scan.weigh(node, Worth::Nothing(NO_MATCHER));
    }
    let Some(&value) = arguments(node).first() else { return scan.assertion(node) };
    let is_plain = !matchers.iter().any(|name| matches!(*name, "not" | "resolves" | "rejects"));
    let worth = match (matcher, &expected[..]) {
        ("toThrow" | "toThrowError" | "throw", _) if is_plain && only_asserts(value, scan) => {
            scan.disarm(node.byte_range(), MUST_FAIL);
            Worth::Real
        }
        ("toBe" | "toEqual" | "toStrictEqual" | "equal" | "eql", &[other]) if is_plain => {
            scan.worth_of_equality(value, other)
        }
        ("toBeTruthy" | "true" | "ok", []) if is_plain => scan.worth_of(value, true),
        ("toBeFalsy" | "false", []) if is_plain => scan.worth_of(value, false),
        ("toBeGreaterThanOrEqual", &[least])
            if is_plain && scan.text(least) == "0" && tautology::is_length(scan.text(value)) =>
        {
            Worth::Nothing(tautology::ALWAYS_TRUE)
        }
        _ if expected.iter().chain([&value]).all(|&it| scan.is_constant(it)) => {
            Worth::Nothing(tautology::CONSTANT)
        }
        _ => Worth::Real,
    };
    if worth == Worth::Real && scan.field(node, "function") == "expect.soft" {
        scan.uncatchable_assertion(node);
    } else {
        scan.weigh(node, worth);
    }
}

/// Whether this is a function that does nothing but assert.
fn only_asserts<'a>(function: Node<'a>, scan: &Scan<'a>) -> bool {
    let Some(body) = function.child_by_field_name("body").filter(|_| is_function(function)) else {
        return false;
    };
    let statements = if body.kind() == "statement_block" { children(body) } else { vec![body] };
    let asserts = |statement: &Node| {
        ["expect(", "assert(", "assert."].iter().any(|it| scan.text(*statement).starts_with(it))
    };
    !statements.is_empty() && statements.iter().all(asserts)
}

pub(super) fn try_statement<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    if let (Some(body), Some(handler)) =
        (node.child_by_field_name("body"), node.child_by_field_name("handler"))
        && flow::drops_failure(handler, node.end_byte(), scan)
    {
        scan.catch(body.byte_range());
    }
    if node.child_by_field_name("finalizer").is_some_and(|it| {
        scan.field(it, "body").trim_matches(|c: char| "{};".contains(c) || c.is_whitespace())
            == "return"
    }) {
        scan.disarm(node.byte_range(), SWALLOWED);
    }
}

/// A statement of a test's own body that starts work for which the test does not wait.
pub(super) fn statement<'a>(node: Node<'a>, scan: &mut Scan<'a>) {
    let call = flow::unwrapped(node);
    let (Some(block), Some(function)) = (scan.above(1), scan.above(2)) else { return };
    if call.kind() != "call_expression" || !is_function(function) {
        return;
    }
    let is_async = |it: &Node| is_function(*it) && scan.text(*it).starts_with("async");
    let is_deferred = match &chain(call, scan)[..] {
        // Cypress queues its commands, and waits for them itself.
        ["cy", ..] => false,
        ["setTimeout" | "setImmediate" | "queueMicrotask"] | ["process", "nextTick"] => true,
        ["expect", "resolves" | "rejects", ..] => {
            !scan.mentions("vitest") && !scan.mentions("bun:test")
        }
        ["assert", "rejects" | "doesNotReject"] => true,
        [.., "forEach"] => arguments(call).iter().any(is_async),
        names => names.contains(&"then") || names.contains(&"catch"),
    };
    let is_tests_own = || {
        let title = scan.above(3).and_then(|arguments| arguments.named_child(0));
        let mut tests = scan.outline.scopes.iter().rev().filter(|it| it.kind == ScopeKind::Test);
        tests
            .next()
            .is_some_and(|test| Some(&test.name_span) == title.map(|it| it.byte_range()).as_ref())
    };
    if !is_deferred || !is_tests_own() {
        return;
    }
    let body = scan.text(block);
    let rest = body.get(node.end_byte() - block.start_byte()..).unwrap_or_default();
    let waits = ["await", "return", "Timer", "tick", "flush"].iter().any(|it| rest.contains(it));
    let parameter =
        [scan.field(function, "parameter"), scan.field(function, "parameters")].concat();
    let done = parameter.trim_matches(['(', ')']).split(':').next().unwrap_or_default();
    let is_told = !done.is_empty()
        && (done != "t" && body.contains(done)
            || body.contains("t.end")
            || body.contains("t.plan"));
    if !waits && !is_told {
        scan.disarm(node.byte_range(), NOT_AWAITED);
    }
}
