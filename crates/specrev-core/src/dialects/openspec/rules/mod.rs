//! The rules that only OpenSpec has.

mod archive;
mod delta;
mod length;
mod overlap;
mod structure;
mod tasks;
mod wording;

use crate::lint::Rule;

/// What each of these rules starts from.
const BASE: Rule = Rule { dialect: Some(super::GRAMMAR.name), ..Rule::BASE };

pub(crate) const RULES: &[Rule] = &[
    structure::RULE,
    delta::RULE,
    archive::RULE,
    overlap::RULE,
    tasks::RULE,
    wording::RULE,
    length::RULE,
];
