//! The rules that only GSD has.

mod coverage;
mod must_have;
mod order;

use super::plan;
use crate::lint::{Context, Rule};
use crate::syntax::Document;
use crate::syntax::yaml::Yaml;

/// What each of these rules starts from.
const BASE: Rule = Rule { dialect: Some(super::GRAMMAR.name), ..Rule::BASE };

pub(crate) const RULES: &[Rule] = &[coverage::RULE, order::RULE, must_have::RULE];

/// A plan whose frontmatter can be read.
struct Plan<'a> {
    document: usize,
    file: &'a Document,
    fields: &'a Yaml,
    is_finished: bool,
}

fn plans<'a>(context: &Context<'a>) -> Vec<Plan<'a>> {
    let files = context.documents().filter(|(_, file)| plan::is_plan(file.path()));
    let read = |(document, file): (usize, &'a Document)| {
        let is_finished = plan::is_finished(file.path(), context.project);
        Some(Plan { document, file, fields: &file.fields().ok()?.fields, is_finished })
    };
    files.filter_map(read).collect()
}

/// The items of a list, or the one value that stands in its place.
fn values<'a>(fields: &'a Yaml, key: &str) -> &'a [Yaml] {
    fields.get(key).map_or(&[], |value| value.items().unwrap_or(std::slice::from_ref(value)))
}
