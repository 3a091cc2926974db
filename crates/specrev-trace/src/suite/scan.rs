//! One walk over a syntax tree. A language reports flat facts; their nesting is worked out here.

use std::cell::RefCell;
use std::collections::HashMap;

use specrev_core::{Source, Span};
use tree_sitter::Node;

use super::constants::Locals;
use super::tautology::{self, Worth};
use super::{Language, flow, gherkin, javascript};

/// Stands in a title for text that is only known when the test runs.
pub(crate) const ANY: char = '\0';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ScopeKind {
    Test,
    /// A module, class or `describe`.
    Group,
    /// A function that tests may call.
    Helper,
}

#[derive(Debug)]
pub(super) struct Scope {
    pub kind: ScopeKind,
    /// With its attributes or decorators.
    pub span: Span,
    pub name_span: Span,
    pub name: String,
    /// The name as a runner prints it.
    pub title: String,
    /// Other names for it: a display name, or the classes that inherit its tests.
    pub aliases: Vec<String>,
    /// Whether the runner reports cases below it.
    pub has_cases: bool,
    pub parent: Option<usize>,
    pub asserts: bool,
    /// Why something in it that looks like an assertion is none.
    pub flaw: Option<&'static str>,
    /// Whether the runner is told to pass it when it fails.
    pub expects_failure: bool,
    /// Whether it is declared through a name that skips it on some condition.
    pub is_conditional: bool,
    pub calls: Vec<String>,
    pub comments: Vec<Comment>,
}

impl Scope {
    pub(super) fn new(kind: ScopeKind, span: Span, name_span: Span, name: &str) -> Self {
        Self {
            kind,
            span,
            name_span,
            name: name.to_owned(),
            title: name.to_owned(),
            aliases: Vec::new(),
            has_cases: false,
            parent: None,
            asserts: false,
            flaw: None,
            expects_failure: false,
            is_conditional: false,
            calls: Vec::new(),
            comments: Vec::new(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Comment {
    pub span: Span,
    /// Whether it describes the test or its group, as against a step in it or the whole file.
    pub is_heading: bool,
}

#[derive(Debug, Default)]
pub(super) struct Outline {
    /// In the order in which they start.
    pub scopes: Vec<Scope>,
    /// Comments before the first line of code that are on no test.
    pub header: Vec<Comment>,
    pub stray: Vec<Comment>,
    /// Java's package.
    pub package: String,
    /// Rust's `#[path = "…"] mod name;`, as path and name.
    pub moved_modules: Vec<(String, String)>,
    /// What runners call each test of a Gherkin feature, by its scope.
    pub reported: HashMap<usize, Vec<gherkin::Reported>>,
}

/// A stretch in which an assertion cannot fail the test around it.
struct Disarmed {
    span: Span,
    reason: &'static str,
    /// Whether it is a handler's doing, which some failures get past.
    is_caught: bool,
}

/// Something that asserts, or may.
struct Check<'a> {
    at: usize,
    /// The function that it calls, if it asserts only when that does.
    callee: Option<&'a str>,
    /// Why it counts for no function that starts before the given byte.
    flaw: Option<(usize, &'static str)>,
}

#[derive(Default)]
pub(super) struct Scan<'a> {
    text: &'a str,
    /// The nodes around the one being visited, outermost first.
    pub ancestors: Vec<Node<'a>>,
    /// Rust's attributes since the last item.
    pub attributes: Vec<Node<'a>>,
    /// Go's names for a `*testing.T`.
    pub reporters: Vec<&'a str>,
    pub outline: Outline,
    /// JavaScript's other names for `test` and `describe`.
    pub aliases: HashMap<&'a str, javascript::Alias>,
    /// By function.
    pub locals: RefCell<HashMap<usize, Locals<'a>>>,
    mentioned: RefCell<HashMap<String, bool>>,
    /// Those that the walk has not yet left behind.
    disarmed: Vec<Disarmed>,
    checks: Vec<Check<'a>>,
    comments: Vec<Span>,
    /// Comments that describe what they are in: doc strings and `//!`.
    inner_docs: Vec<Span>,
}

pub(super) fn scan(source: &Source, language: Language) -> Outline {
    if language == Language::Gherkin {
        return gherkin::outline(source);
    }
    let Some(tree) = language.parse(source.path(), source.text()) else {
        return Outline::default();
    };
    let mut scan = Scan { text: source.text(), ..Scan::default() };
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        let descend = node.is_named() && scan.visit(node, language);
        if descend && cursor.goto_first_child() {
            scan.ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return scan.finish();
            }
            scan.ancestors.pop();
        }
    }
}

impl<'a> Scan<'a> {
    /// Returns whether to look inside the node.
    fn visit(&mut self, node: Node<'a>, language: Language) -> bool {
        let kind = node.kind();
        if !matches!(kind, "comment" | "line_comment" | "block_comment") {
            flow::visit(node, kind, self);
            return language.visit(node, kind, self);
        }
        let text = self.text(node).trim_end();
        let span = node.start_byte()..node.start_byte() + text.len();
        if language == Language::Rust && (text.starts_with("//!") || text.starts_with("/*!")) {
            self.inner_docs.push(span);
        } else {
            self.comments.push(span);
        }
        false
    }

    pub(super) fn text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// The text of a node's field, or nothing.
    pub(super) fn field(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    /// What stands between two nodes, such as an operator.
    pub(super) fn between(&self, left: Node, right: Node) -> &'a str {
        self.text.get(left.end_byte()..right.start_byte()).unwrap_or_default().trim()
    }

    /// The line that holds a byte, or as much of a long one as is near it.
    pub(super) fn line_at(&self, at: usize) -> &'a str {
        const REACH: usize = 200;
        let text = self.text;
        let (from, to) = (
            text.ceil_char_boundary(at.saturating_sub(REACH)),
            text.floor_char_boundary(at + REACH),
        );
        let start = text[from..at].rfind('\n').map_or(from, |end| from + end + 1);
        text[start..to].lines().next().unwrap_or_default()
    }

    /// Whether the file holds these words anywhere.
    pub(super) fn mentions(&self, words: &str) -> bool {
        let mut known = self.mentioned.borrow_mut();
        *known.entry(words.to_owned()).or_insert_with(|| self.text.contains(words))
    }

    /// The function around the node being visited, unless it is too large to be studied.
    pub(super) fn function(&self) -> Option<Node<'a>> {
        const MAX_BYTES: usize = 20_000;
        const NAMED: [&str; 6] = [
            "function_definition",
            "function_declaration",
            "function_item",
            "method_declaration",
            "method_definition",
            "func_literal",
        ];
        let found =
            self.near().find(|&node| NAMED.contains(&node.kind()) || flow::is_function(node));
        found.filter(|function| function.byte_range().len() <= MAX_BYTES)
    }

    /// The nearest ancestors, innermost first. The limit keeps deep nesting from being quadratic.
    fn near(&self) -> impl Iterator<Item = Node<'a>> {
        self.ancestors.iter().rev().take(64).copied()
    }

    /// The node `levels` above the one being visited.
    pub(super) fn above(&self, levels: usize) -> Option<Node<'a>> {
        self.ancestors.len().checked_sub(levels).map(|at| self.ancestors[at])
    }

    pub(super) fn kind_above(&self, levels: usize) -> &'a str {
        self.above(levels).map_or("", |node| node.kind())
    }

    pub(super) fn scope(&mut self, kind: ScopeKind, span: Span, name: Node) -> &mut Scope {
        self.outline.scopes.push_mut(Scope::new(kind, span, name.byte_range(), self.text(name)))
    }

    pub(super) fn assertion(&mut self, node: Node) {
        self.check(node, None, true);
    }

    /// One whose failure no ordinary handler catches.
    pub(super) fn uncatchable_assertion(&mut self, node: Node) {
        self.check(node, None, false);
    }

    /// A call that asserts if its callee does.
    pub(super) fn call(&mut self, node: Node, name: &'a str) {
        self.check(node, Some(name), true);
    }

    /// A statement that fails the test if it is reached. The condition around it is the assertion.
    pub(super) fn failure(&mut self, node: Node) {
        let is_branch = |above: &Node| matches!(above.kind(), "if_statement" | "if_expression");
        let conditions =
            self.near().filter(is_branch).filter_map(|it| it.child_by_field_name("condition"));
        let conditions: Vec<_> = conditions.collect();
        if !conditions.is_empty() && conditions.into_iter().all(|it| self.is_constant(it)) {
            self.weigh(node, Worth::Nothing(tautology::CONSTANT));
        } else {
            self.assertion(node);
        }
    }

    /// Records an assertion as what it is worth.
    pub(super) fn weigh(&mut self, node: Node, worth: Worth) {
        match worth {
            Worth::Real => self.assertion(node),
            Worth::Failure => self.failure(node),
            Worth::Nothing(reason) => {
                let flaw = Some((usize::MAX, reason));
                self.checks.push(Check { at: node.start_byte(), callee: None, flaw });
            }
        }
    }

    /// As [`Self::weigh`], for a call that asserts only if its callee does.
    pub(super) fn weigh_call(&mut self, node: Node, name: &'a str, worth: Worth) {
        match worth {
            Worth::Nothing(_) if name.starts_with("assert") => self.weigh(node, worth),
            _ => self.call(node, name),
        }
    }

    pub(super) fn disarm(&mut self, span: Span, reason: &'static str) {
        self.disarmed.push(Disarmed { span, reason, is_caught: false });
    }

    /// Notes that a handler drops whatever an ordinary assertion in `span` throws.
    pub(super) fn catch(&mut self, span: Span) {
        self.disarmed.push(Disarmed { span, reason: flow::SWALLOWED, is_caught: true });
    }

    fn check(&mut self, node: Node, callee: Option<&'a str>, can_be_caught: bool) {
        let at = node.start_byte();
        self.disarmed.retain(|stretch| stretch.span.end > at);
        let applies = |it: &&Disarmed| it.span.start <= at && (can_be_caught || !it.is_caught);
        let flaw = self.disarmed.iter().rev().find(applies).map(|it| (it.span.start, it.reason));
        self.checks.push(Check { at, callee, flaw });
    }

    pub(super) fn doc_string(&mut self, node: Node) {
        self.inner_docs.push(node.byte_range());
    }

    fn finish(mut self) -> Outline {
        let scopes = &mut self.outline.scopes;
        scopes.sort_by_key(|scope| (scope.span.start, std::cmp::Reverse(scope.span.end)));
        for index in 1..scopes.len() {
            scopes[index].parent = around(scopes, Some(index - 1), scopes[index].span.start);
        }
        for &Check { at, callee, flaw } in &self.checks {
            each_function_at(scopes, at, |scope| match (flaw, callee) {
                (Some((from, reason)), _) if scope.span.start < from => {
                    if callee.is_none_or(|name| name.starts_with("assert")) {
                        scope.flaw.get_or_insert(reason);
                    }
                }
                (_, Some(name)) => scope.calls.push(name.to_owned()),
                (_, None) => scope.asserts = true,
            });
        }
        for span in std::mem::take(&mut self.inner_docs) {
            let comment = Comment { span: span.clone(), is_heading: true };
            match innermost(&self.outline.scopes, span.start) {
                Some(index) => self.attach(index, comment),
                None => self.outline.header.push(Comment { is_heading: false, ..comment }),
            }
        }
        let mut header_end = 0;
        for span in self.comment_blocks() {
            let is_header = self.text[header_end..span.start].trim().is_empty();
            if is_header {
                header_end = span.end;
            }
            self.place(span, is_header);
        }
        self.outline
    }

    /// Comments on adjacent lines, joined.
    fn comment_blocks(&self) -> Vec<Span> {
        let mut blocks: Vec<Span> = Vec::new();
        for span in &self.comments {
            match blocks.last_mut() {
                Some(last) if self.starts_line(last.start) && self.adjoin(last.end, span.start) => {
                    last.end = span.end;
                }
                _ => blocks.push(span.clone()),
            }
        }
        blocks
    }

    /// A blank line detaches a comment, so that the claim of a test that was commented out does not
    /// pass to the next one.
    fn place(&mut self, span: Span, is_header: bool) {
        let scopes = &self.outline.scopes;
        let next = scopes.partition_point(|scope| scope.span.start < span.end);
        let heads_next = self.starts_line(span.start)
            && scopes.get(next).is_some_and(|scope| self.adjoin(span.end, scope.span.start));
        let line_start = self.text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let code_end = line_start + self.text[line_start..span.start].trim_end().len();
        let inside = innermost(scopes, span.start.min(code_end.max(line_start + 1) - 1));
        let test = std::iter::successors(inside, |&index| scopes[index].parent)
            .find(|&index| scopes[index].kind == ScopeKind::Test);
        if heads_next && scopes[next].kind != ScopeKind::Helper {
            self.attach(next, Comment { span, is_heading: true });
        } else if let Some(test) = test {
            let is_heading = span.start < scopes[test].name_span.start;
            self.attach(test, Comment { span, is_heading });
        } else if is_header && !self.is_code(&span) {
            self.outline.header.push(Comment { span, is_heading: false });
        } else {
            self.outline.stray.push(Comment { span, is_heading: false });
        }
    }

    fn attach(&mut self, index: usize, comment: Comment) {
        if self.outline.scopes[index].kind == ScopeKind::Helper || self.is_code(&comment.span) {
            self.outline.stray.push(comment);
        } else {
            self.outline.scopes[index].comments.push(comment);
        }
    }

    /// Whether the comment holds a test that was commented out.
    fn is_code(&self, span: &Span) -> bool {
        const STARTS: [&str; 6] = ["#[test]", "def test", "func Test", "@Test", "it(", "test("];
        self.text[span.clone()].lines().any(|line| {
            let line = line.trim_start_matches([' ', '\t', '/', '*']);
            let line = line.strip_prefix("# ").unwrap_or(line).trim_start();
            STARTS.iter().any(|start| line.starts_with(start))
        })
    }

    fn starts_line(&self, at: usize) -> bool {
        let before = self.text[..at].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with(['\n', '\r'])
    }

    fn adjoin(&self, end: usize, start: usize) -> bool {
        let gap = self.text.get(end..start).unwrap_or("-");
        gap.trim_start().is_empty() && gap.matches('\n').count() <= 1
    }
}

/// `from`, or the nearest scope around it, that holds the byte `at`.
fn around(scopes: &[Scope], from: Option<usize>, at: usize) -> Option<usize> {
    std::iter::successors(from, |&index| scopes[index].parent)
        .find(|&index| scopes[index].span.contains(&at))
}

fn innermost(scopes: &[Scope], at: usize) -> Option<usize> {
    around(scopes, scopes.partition_point(|scope| scope.span.start <= at).checked_sub(1), at)
}

fn each_function_at(scopes: &mut [Scope], at: usize, mut change: impl FnMut(&mut Scope)) {
    let mut next = innermost(scopes, at);
    while let Some(index) = next {
        if scopes[index].kind != ScopeKind::Group {
            change(&mut scopes[index]);
        }
        next = scopes[index].parent;
    }
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

pub(super) fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    call.child_by_field_name("arguments").map(children).unwrap_or_default()
}
