//! The rules that only WannaBuild has.

mod invalid_artifact;
mod premature_phase;
mod unseen_criteria;
mod unsupported_pass;

use crate::lint::Rule;

/// What each of these rules starts from.
const BASE: Rule = Rule { dialect: Some(super::GRAMMAR.name), ..Rule::BASE };

pub(crate) const RULES: &[Rule] =
    &[invalid_artifact::RULE, premature_phase::RULE, unsupported_pass::RULE, unseen_criteria::RULE];
