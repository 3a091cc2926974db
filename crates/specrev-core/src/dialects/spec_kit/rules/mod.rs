//! The rules that only spec-kit has.

mod parallel_conflict;
mod story_tag;

use crate::lint::Rule;

/// What each of these rules starts from.
const BASE: Rule = Rule { dialect: Some(super::GRAMMAR.name), ..Rule::BASE };

pub(crate) const RULES: &[Rule] = &[parallel_conflict::RULE, story_tag::RULE];
