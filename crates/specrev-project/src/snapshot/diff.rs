//! What changed between two texts.

use similar::{DiffTag, TextDiff};

/// Empty if they are the same.
pub fn unified(path: &str, before: &str, after: &str) -> String {
    TextDiff::from_lines(before, after).unified_diff().header(path, path).to_string()
}

/// The lines of `after`, counted from 1, that are new or stand beside a deletion.
pub fn touched_lines(before: &str, after: &str) -> impl Iterator<Item = usize> + use<> {
    let operations = TextDiff::from_lines(before, after).ops().to_vec();
    operations.into_iter().flat_map(|operation| match operation.as_tag_tuple() {
        (DiffTag::Equal, ..) => 0..0,
        (DiffTag::Delete, _, new) => new.start..new.start + 2,
        (_, _, new) => new.start + 1..new.end + 1,
    })
}
