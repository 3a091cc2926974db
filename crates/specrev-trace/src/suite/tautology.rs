//! Assertions that hold whatever the code does. In doubt, an assertion is taken to be a real one.

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;
use tree_sitter::Node;

use super::scan::{Scan, children};

pub(super) const CONSTANT: &str = "it checks only constants";
pub(super) const ALWAYS_TRUE: &str = "its condition is always true";
pub(super) const SAME_SIDES: &str = "it compares a value with itself";
const MAX_DEPTH: usize = 8;

/// What an assertion is worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Worth {
    Real,
    /// It fails whenever it is reached, as `assert False` does.
    Failure,
    /// With the reason.
    Nothing(&'static str),
}

/// What a well-known assertion asks of its arguments.
#[derive(Clone, Copy)]
pub(super) enum Demand {
    Is(bool),
    Equal,
    /// Anything else that depends on the arguments alone.
    Other,
}

impl Demand {
    /// For names such as `assert_eq`, `assertTrue` and `deepEqual`.
    pub(super) fn of(name: &str) -> Option<Self> {
        let name = name.replace('_', "").to_ascii_lowercase();
        let bare = name.strip_prefix("assert");
        Some(match bare.unwrap_or(&name) {
            "" | "true" | "istrue" | "ok" | "truthy" if !name.is_empty() => Self::Is(true),
            "false" | "isfalse" | "notok" | "falsy" => Self::Is(false),
            "eq" | "equal" | "equals" | "strictequal" | "deepequal" | "deepstrictequal" | "is"
            | "same" | "almostequal" | "equalvalues" | "listequal" | "dictequal" => Self::Equal,
            "notequal" | "notstrictequal" | "notnil" => Self::Other,
            "ne" | "notequals" | "notnull" | "isnotnone" | "isnone" | "null" | "in" | "greater"
            | "less"
                if bare.is_some() =>
            {
                Self::Other
            }
            _ => return None,
        })
    }
}

impl<'a> Scan<'a> {
    /// What a call such as `assertTrue(x)` is worth. A name that is not well known is `Real`.
    pub(super) fn worth_of_call(&self, name: &str, arguments: &[Node<'a>]) -> Worth {
        match (Demand::of(name), arguments) {
            (None, _) => Worth::Real,
            (Some(Demand::Is(wanted)), [condition, ..]) => self.worth_of(*condition, wanted),
            (Some(Demand::Equal), [one, other, ..]) => self.worth_of_equality(*one, *other),
            _ if arguments.iter().all(|&it| self.is_constant(it)) => Worth::Nothing(CONSTANT),
            _ => Worth::Real,
        }
    }

    /// What it is worth to demand that a condition be `wanted`.
    pub(super) fn worth_of(&self, condition: Node<'a>, wanted: bool) -> Worth {
        let truth = self.truth(condition);
        if truth == Some(!wanted) {
            Worth::Failure
        } else if self.is_constant(condition) {
            Worth::Nothing(CONSTANT)
        } else if truth.is_some() {
            Worth::Nothing(ALWAYS_TRUE)
        } else {
            Worth::Real
        }
    }

    pub(super) fn worth_of_equality(&self, one: Node<'a>, other: Node<'a>) -> Worth {
        let flag =
            |node| ["false", "true"].iter().position(|it| self.text(node).eq_ignore_ascii_case(it));
        if let Some(wanted) = flag(other) {
            self.worth_of(one, wanted == 1)
        } else if let Some(wanted) = flag(one) {
            self.worth_of(other, wanted == 1)
        } else if self.is_constant(one) && self.is_constant(other) {
            Worth::Nothing(CONSTANT)
        } else if self.are_same(self.text(one), self.text(other), one.start_byte()) {
            Worth::Nothing(SAME_SIDES)
        } else {
            Worth::Real
        }
    }

    /// Whether two sides are one expression, in a test that is not about repeating or comparing.
    pub(super) fn are_same(&self, one: &str, other: &str, at: usize) -> bool {
        static ON_PURPOSE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?i)determin|idempot|stab(le|ility)|same|consisten|cach|memo|singleton|repeat|reproduc",
                r"|equal|ident|twice|pure|hash|reflex|reus|shared|seed|order|compar|(\b|_)(eq|nan)(\b|_)",
            ))
        });
        if one.is_empty() || one != other {
            return false;
        }
        let scopes = self.outline.scopes.iter().rev().filter(|scope| scope.span.contains(&at));
        let line = self.line_at(at);
        let remark = line.split_once(" # ").or(line.split_once("//")).map_or("", |(_, it)| it);
        !scopes.map(|scope| scope.name.as_str()).chain([remark]).any(|it| ON_PURPOSE.is_match(it))
    }

    /// Whether a condition is true or false, where that does not depend on the code.
    pub(super) fn truth(&self, node: Node<'a>) -> Option<bool> {
        self.truth_within(node, MAX_DEPTH)
    }

    fn truth_within(&self, node: Node<'a>, depth: usize) -> Option<bool> {
        let truth = |inner: Node<'a>| self.truth_within(inner, depth.checked_sub(1)?);
        let text = self.text(node);
        match (node.kind(), &children(node)[..]) {
            _ if matches!(text, "true" | "True") => Some(true),
            _ if matches!(text, "false" | "False" | "0" | "None" | "null") => Some(false),
            ("integer" | "number", _) if !text.starts_with('0') => Some(true),
            ("string", parts) => {
                let is_text =
                    |part: &Node| matches!(part.kind(), "string_content" | "string_fragment");
                parts.iter().any(is_text).then_some(true)
            }
            // `assert (x, "why")` tests a tuple.
            ("tuple", [_, ..]) | ("generator_expression" | "lambda" | "arrow_function", _) => {
                Some(true)
            }
            ("identifier", _) => truth(self.value_of(node)?),
            ("parenthesized_expression", &[inner]) => truth(inner),
            ("not_operator", &[inner]) => truth(inner).map(|it| !it),
            ("unary_expression", &[inner]) if text.starts_with('!') => truth(inner).map(|it| !it),
            ("boolean_operator" | "binary_expression" | "comparison_operator", &[left, right]) => {
                let operator = self.between(left, right);
                let (one, other) = (self.text(left), self.text(right));
                let is_same = || self.are_same(one, other, node.start_byte());
                match operator {
                    "or" | "||" if is_negation(one, other) => Some(true),
                    "or" | "||" | "and" | "&&" => {
                        let decisive = matches!(operator, "or" | "||");
                        let sides = [truth(left), truth(right)];
                        if sides.contains(&Some(decisive)) {
                            Some(decisive)
                        } else {
                            sides[0].and(sides[1])
                        }
                    }
                    ">=" if other == "0" && is_length(one) => Some(true),
                    "==" | "===" | "is" | "<=" | ">=" if is_same() => Some(true),
                    "!=" | "!==" | "is not" if is_same() => Some(false),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

pub(super) fn is_length(text: &str) -> bool {
    let is_len_call = text.strip_prefix("len(").and_then(|rest| rest.strip_suffix(')'));
    let is_one_value = !text.contains([' ', '-']);
    is_one_value && (is_len_call.is_some() || text.ends_with(".length") || text.ends_with(".len()"))
}

/// `x` and `not x`, or `x == 1` and `x != 1`.
fn is_negation(one: &str, other: &str) -> bool {
    let opposites = [(" == ", " != "), (" === ", " !== "), (" is ", " is not ")];
    let negates = |plain: &str, negated: &str| {
        let is_simple = !plain.contains(' ');
        is_simple && ["not ", "!"].iter().any(|not| negated.strip_prefix(not) == Some(plain))
            || opposites.iter().any(|(yes, no)| {
                plain.matches(yes).count() == 1 && plain.replace(yes, no) == negated
            })
    };
    negates(one, other) || negates(other, one)
}
