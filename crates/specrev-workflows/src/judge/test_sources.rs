//! Tests as a model is shown them.

use std::collections::BTreeMap;

use specrev_project::Failure;
use specrev_project::outbound::FileReader;
use specrev_trace::TestEvidence;

use super::parts::Piece;

/// Each file of tests, after a list of the tests in it and what they did.
pub(crate) fn with_sources(
    reader: &mut FileReader,
    tests: &[&TestEvidence],
) -> Result<Vec<Piece>, Failure> {
    let mut by_file: BTreeMap<&str, String> = BTreeMap::new();
    for test in tests {
        *by_file.entry(&test.test_file).or_default() +=
            &format!("{}: {}\n", test.id(), test.result);
    }
    let mut pieces = Vec::new();
    for (file, list) in by_file {
        pieces.push(Piece::new("test-results", file, &list));
        pieces.extend(reader.text(file)?.map(|text| Piece::new("test-file", file, &text)));
    }
    Ok(pieces)
}
