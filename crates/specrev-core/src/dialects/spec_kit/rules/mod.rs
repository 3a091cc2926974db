//! The rules that only spec-kit has.

mod parallel_conflict;
mod story_tag;

use crate::lint::Rule;

pub(crate) const RULES: &[Rule] = &[parallel_conflict::RULE, story_tag::RULE];
