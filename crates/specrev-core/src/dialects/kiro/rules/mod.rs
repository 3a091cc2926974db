//! The rules that only Kiro has.

mod ears_shape;
mod task_waves;

use crate::lint::Rule;

/// What each of these rules starts from.
const BASE: Rule = Rule { dialect: Some(super::GRAMMAR.name), ..Rule::BASE };

pub(crate) const RULES: &[Rule] = &[ears_shape::RULE, task_waves::RULE];
