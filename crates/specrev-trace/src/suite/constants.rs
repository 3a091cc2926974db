//! Which expressions no change to the code under test can alter: literals, and the local variables
//! that only ever hold one.

use std::collections::HashMap;

use tree_sitter::Node;

use super::scan::{Scan, children};

/// How many variables are followed in a row.
const MAX_HOPS: usize = 4;

/// Where a name can stand without being given a new value.
#[rustfmt::skip]
const READING_PLACES: &[&str] = &[
    "argument_list", "arguments", "array", "assert_statement", "binary_expression", "binary_operator",
    "boolean_operator", "comparison_operator", "if_expression", "if_statement", "interpolation",
    "keyword_argument", "list", "member_expression", "not_operator", "pair", "parenthesized_expression",
    "subscript", "subscript_expression", "template_substitution", "token_tree",
];

/// What one function does with a name.
#[derive(Default)]
pub(super) struct Local<'a> {
    values: Vec<Node<'a>>,
    uses: usize,
    may_be_assigned: bool,
    /// Whether anything but an assertion uses it, and so may change what a collection holds.
    is_handed_on: bool,
    /// A literal with a declared type tests that type.
    is_typed: bool,
}

pub(super) type Locals<'a> = HashMap<&'a str, Local<'a>>;

impl<'a> Scan<'a> {
    pub(super) fn is_constant(&self, node: Node<'a>) -> bool {
        self.is_constant_within(node, MAX_HOPS)
    }

    fn is_constant_within(&self, node: Node<'a>, hops: usize) -> bool {
        let (mut pending, mut names) = (vec![node], Vec::new());
        while let Some(node) = pending.pop() {
            match node.kind() {
                "identifier" => names.push(node),
                "property_identifier" => {}
                "keyword_argument" => pending.extend(node.child_by_field_name("value")),
                "self" | "this" | "call" | "call_expression" | "method_invocation"
                | "meta_property" => return false,
                kind if kind.ends_with("identifier") => return false,
                _ => pending.extend(node.named_children(&mut node.walk())),
            }
        }
        names.into_iter().all(|name| {
            hops > 0 && self.value_of(name).is_some_and(|it| self.is_constant_within(it, hops - 1))
        })
    }

    /// The one value that a local variable is given, if nothing can change it afterwards.
    pub(super) fn value_of(&self, name: Node<'a>) -> Option<Node<'a>> {
        self.with_local(name, |local| {
            let [value] = local.values[..] else { return None };
            let is_collection = self.text(value).contains(['[', '{']);
            let may_change = is_collection && (local.is_handed_on || local.is_typed);
            (!local.may_be_assigned && !may_change).then_some(value)
        })
    }

    /// Whether a loop over this never runs.
    pub(super) fn is_empty(&self, node: Node<'a>) -> bool {
        let value = self.with_local(node, |local| match local.values[..] {
            [value] if local.uses == 1 => Some(value),
            _ => None,
        });
        matches!(self.text(value.unwrap_or(node)), "[]" | "()" | "range(0)" | "0..0")
    }

    fn with_local<T>(&self, name: Node, read: impl FnOnce(&Local<'a>) -> Option<T>) -> Option<T> {
        let function = self.function().filter(|_| name.kind() == "identifier")?;
        let mut cache = self.locals.borrow_mut();
        let locals = cache.entry(function.id()).or_insert_with(|| self.locals_of(function));
        read(locals.get(self.text(name))?)
    }

    fn locals_of(&self, function: Node<'a>) -> Locals<'a> {
        let mut locals = Locals::new();
        let mut pending = vec![(function, true)];
        while let Some((node, is_read)) = pending.pop() {
            if let Some((name, value)) = definition(node) {
                let local = locals.entry(self.text(name)).or_default();
                local.values.push(value);
                local.is_typed |= node.child_by_field_name("type").is_some();
                pending.push((value, true));
            } else if node.kind().ends_with("identifier")
                || node.kind() == "shorthand_property_identifier_pattern"
            {
                if node.kind() != "property_identifier" {
                    let local = locals.entry(self.text(node)).or_default();
                    let line = self.line_at(node.start_byte()).trim_start();
                    let line = line.trim_start_matches("self.");
                    local.uses += 1;
                    local.may_be_assigned |= !is_read;
                    local.is_handed_on |=
                        !line.starts_with("assert") && !line.starts_with("expect");
                }
            } else {
                let reads = READING_PLACES.contains(&node.kind())
                    || node.kind() == "unary_expression" && !self.text(node).starts_with('&');
                pending.extend(children(node).into_iter().map(|child| (child, reads)));
            }
        }
        locals
    }
}

/// The name and value of a declaration of one variable.
fn definition(node: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let (name, value) = match node.kind() {
        "assignment" | "short_var_declaration" => ("left", "right"),
        "variable_declarator" => ("name", "value"),
        "let_declaration" if node.named_child(0)?.kind() != "mutable_specifier" => {
            ("pattern", "value")
        }
        _ => return None,
    };
    let part = |field| {
        let part = node.child_by_field_name(field)?;
        let is_list_of_one = part.kind() == "expression_list" && part.named_child_count() == 1;
        if is_list_of_one { part.named_child(0) } else { Some(part) }
    };
    let name = part(name).filter(|name| name.kind() == "identifier")?;
    Some((name, part(value)?))
}
