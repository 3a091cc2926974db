//! What changed between two texts. Git is not asked, so that no attribute or driver can hide a change.

use std::time::Duration;

use similar::{DiffTag, TextDiff};

/// Empty if they are the same.
pub fn unified(path: &str, before: &str, after: &str) -> String {
    TextDiff::from_lines(before, after).unified_diff().header(path, path).to_string()
}

/// A unified diff without its header. Where the shortest would take long to find, it is a longer one.
pub fn hunks(before: &str, after: &str, context_lines: usize) -> String {
    let mut config = TextDiff::configure();
    let lines = config.timeout(Duration::from_secs(2)).diff_lines(before, after);
    lines.unified_diff().context_radius(context_lines).to_string()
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
