//! The rules that only BMAD has.

mod copy;
mod coverage;
mod status;

use crate::lint::Rule;
use crate::syntax::Document;
use crate::text;

/// What each of these rules starts from.
const BASE: Rule = Rule { dialect: Some(super::GRAMMAR.name), ..Rule::BASE };

pub(crate) const RULES: &[Rule] = &[copy::RULE, coverage::RULE, status::RULE];

/// Whether a block is in the list with which a file of epics repeats the PRD's requirements.
fn is_in_inventory(file: &Document, block: usize) -> bool {
    let mut titles = file.headings_over(&file.blocks[block]).map(|it| text::lower(&it.title));
    let is_map = |title: &str| text::contains_any(title, &["coverage", "map", "matrix"]);
    let is_list =
        |title: &str| text::contains_any(title, &["inventory", "functional requirements"]);
    titles.find(|title| is_map(title) || is_list(title)).is_some_and(|title| !is_map(&title))
}
