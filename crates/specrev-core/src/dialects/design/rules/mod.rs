//! The rules that only a design's plans have.

mod plan_interface;

use crate::lint::Rule;

/// What each of these rules starts from.
const BASE: Rule = Rule { dialect: Some(super::GRAMMAR.name), ..Rule::BASE };

pub(crate) const RULES: &[Rule] = &[plan_interface::RULE];
