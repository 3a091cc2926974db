//! A dated design spec, as written into `docs/superpowers/specs/`.

use crate::spec::Grammar;
use crate::text::path;

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "design",
    claim: |file, _| is_design(file).then(|| file.to_owned()),
    takes_loose_files: true,
    ..Grammar::BASE
};

fn is_design(file: &str) -> bool {
    let name = path::name(file);
    let is_dated = matches!(name.as_bytes(), [b'2', _, _, _, b'-', _, _, b'-', _, _, b'-', ..]);
    path::parent(file).ends_with("superpowers/specs") || is_dated && name.ends_with("-design.md")
}
