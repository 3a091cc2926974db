//! The structural checks of a product tree, under the format's own names. What the format calls an
//! error is high here, and a warning low.

/// One file of an example, with these lines of frontmatter.
macro_rules! artifact {
    ($file:literal: $($line:literal),* $(; $body:literal)?) => {
        concat!("=== docs/product/", $file, "\n---\n", $($line, "\n",)* "---\n" $(, $body)?)
    };
}

mod fields;
mod goals;
mod identity;
mod links;
mod planning;
mod session;

use super::{NAME, Node, Tree, Yaml};
use crate::lint::{Context, DraftFinding, Rule, Severity};
use crate::text::Location;

pub(crate) const GROUPS: &[&[Rule]] =
    &[identity::RULES, links::RULES, fields::RULES, goals::RULES, planning::RULES, session::RULES];

const ERROR: Rule = Rule { severity: Severity::High, dialect: Some(NAME), ..Rule::BASE };
const WARNING: Rule = Rule { severity: Severity::Low, ..ERROR };

impl<'a> Context<'a> {
    /// Each rule builds the tree anew, which is cheap because the documents keep their frontmatter.
    fn tree(&self) -> Tree<'a> {
        Tree::of(self.spec.documents())
    }

    fn at_key(&mut self, node: &Node<'_>, key: &str, message: String) -> &mut DraftFinding {
        self.report(node.document, node.place_of(key), message)
    }

    fn at_value(&mut self, node: &Node<'_>, value: &Yaml, message: String) -> &mut DraftFinding {
        self.report(node.document, value.span.clone(), message)
    }
}

fn place(node: &Node<'_>, key: &str) -> Location {
    node.file.source().location(node.place_of(key))
}

#[cfg(test)]
#[track_caller]
fn check(rule: &str, text: &str) -> Vec<crate::lint::Finding> {
    crate::testing::check(Rule::named(rule).unwrap(), text)
}
