//! The rules that only Kiro has.

mod ears_shape;
mod task_waves;

use crate::lint::Rule;

pub(crate) const RULES: &[Rule] = &[ears_shape::RULE, task_waves::RULE];
