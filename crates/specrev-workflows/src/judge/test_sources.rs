//! Tests as a model is shown them.

use std::collections::BTreeMap;

use specrev_project::Failure;
use specrev_project::outbound::FileReader;
use specrev_trace::TestEvidence;

use super::parts::Piece;

/// Each file of tests, after a list of these tests and what they did. `show` is given a file's path,
/// its text and its tests among them, and returns what is shown of it.
pub(crate) fn with_sources(
    reader: &mut FileReader,
    tests: &[&TestEvidence],
    show: impl Fn(&str, &str, &[&TestEvidence]) -> String,
) -> Result<Vec<Piece>, Failure> {
    let mut by_file: BTreeMap<&str, Vec<&TestEvidence>> = BTreeMap::new();
    for test in tests {
        by_file.entry(&test.test_file).or_default().push(test);
    }
    let mut pieces = Vec::new();
    for (file, tests) in by_file {
        let list: String =
            tests.iter().map(|test| format!("{}: {}\n", test.id(), test.result)).collect();
        pieces.push(Piece::new("test-results", file, &list));
        let text = reader.text(file)?;
        pieces.extend(text.map(|text| Piece::new("test-file", file, &show(file, &text, &tests))));
    }
    Ok(pieces)
}
