//! The rules that only WannaBuild has.

mod invalid_artifact;
mod premature_phase;
mod unseen_criteria;
mod unsupported_pass;

use crate::lint::Rule;

pub(crate) const RULES: &[Rule] =
    &[invalid_artifact::RULE, premature_phase::RULE, unsupported_pass::RULE, unseen_criteria::RULE];
