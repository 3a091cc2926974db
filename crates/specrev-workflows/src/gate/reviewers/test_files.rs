//! The tests that the tester is shown: those that bear on the criteria.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use specrev_core::passage::terms;
use specrev_core::path;
use specrev_project::Failure;
use specrev_project::outbound::FileReader;
use specrev_run::model::estimate_tokens;
use specrev_trace::suite::{Language, excerpt, is_test_path};
use specrev_trace::{Coverage, TestEvidence, Traced, Tracer, tree};

use crate::judge::parts::Piece;
use crate::judge::with_sources;

/// For the tests that claim nothing. Those that claim a criterion are sent whatever their size.
const MOST_TOKENS: u64 = 20_000;
/// For each criterion that no test claims.
const MOST_CANDIDATES: usize = 6;

/// All of a small suite. Of a larger one, the tests that claim a criterion, then those in the
/// `changed` files, then those whose names are most like a criterion that has none.
pub(super) fn choose(
    tracer: &Tracer,
    traced: &Traced,
    changed: &[String],
    reader: &mut FileReader,
) -> Result<Vec<Piece>, Failure> {
    let is_test_code = |file: &String| is_test_path(file) && Language::of(file).is_some();
    let listed: BTreeSet<&String> = traced.tests.iter().map(|test| &test.test_file).collect();
    let paths = tree::paths(tracer.root(), &[])?;
    let helpers: Vec<&String> =
        paths.iter().filter(|it| is_test_code(it) && !listed.contains(it)).collect();
    let size = |file: &String| tracer.root().join(file).metadata().map_or(0, |it| it.len());
    let bytes: u64 =
        listed.iter().chain(&helpers).filter(|it| !it.is_empty()).map(|file| size(file)).sum();
    if bytes + traced.tests.len() as u64 * 80 <= MOST_TOKENS * 3 {
        let mut pieces =
            with_sources(reader, &traced.tests.iter().collect::<Vec<_>>(), |_, text, _| {
                text.to_owned()
            })?;
        for file in helpers {
            pieces.extend(reader.text(file)?.map(|text| Piece::new("test-file", file, &text)));
        }
        return Ok(pieces);
    }

    let cut = |file: &str, text: &str, tests: &[&TestEvidence]| {
        let names: HashSet<&str> = tests.iter().map(|test| test.test_name.as_str()).collect();
        excerpt(file, text, |name| names.contains(name))
    };
    let claiming = traced.detail.coverage_map.iter().flat_map(|row| &row.tests);
    let mut seen = HashSet::new();
    let mut chosen: Vec<&TestEvidence> = claiming.filter(|test| seen.insert(test.id())).collect();
    let tokens_of = |reader: &mut FileReader, chosen: &[&TestEvidence], file: &str| {
        let own: Vec<_> = chosen.iter().copied().filter(|test| test.test_file == file).collect();
        let pieces = with_sources(reader, &own, cut)?;
        Ok::<u64, Failure>(pieces.iter().map(|piece| estimate_tokens(&piece.text)).sum())
    };
    let mut left = MOST_TOKENS;
    for (file, mut tests) in candidates(traced, changed) {
        tests.retain(|test| seen.insert(test.id()));
        let before = tokens_of(reader, &chosen, file)?;
        let more = tokens_of(reader, &[&chosen[..], &tests].concat(), file)?.saturating_sub(before);
        if let Some(rest) = left.checked_sub(more) {
            left = rest;
            chosen.append(&mut tests);
        }
    }
    let mut pieces = with_sources(reader, &chosen, cut)?;
    // pytest's fixtures are used without an import, so nothing would lead a look-up to them.
    let serves_one = |file: &&String| {
        let mut files = chosen.iter().map(|test| &test.test_file);
        path::name(file) == "conftest.py"
            && files.any(|test| path::is_within(test, path::parent(file)))
    };
    for file in helpers.into_iter().filter(serves_one) {
        if let Some(text) = reader.text(file)?
            && let Some(rest) = left.checked_sub(estimate_tokens(&text))
        {
            left = rest;
            pieces.push(Piece::new("test-file", file, &text));
        }
    }
    Ok(pieces)
}

/// Groups of tests from one file, the likeliest first, that may show a criterion which none claims.
fn candidates<'a>(traced: &'a Traced, changed: &[String]) -> Vec<(&'a str, Vec<&'a TestEvidence>)> {
    /// Each file that is tried is parsed twice.
    const MOST_GROUPS: usize = 100;
    let rows = traced.detail.coverage_map.iter();
    let open: Vec<_> = rows.filter(|row| row.status == Coverage::Missing).collect();
    if open.is_empty() {
        return Vec::new();
    }
    let mut in_change: BTreeMap<&str, Vec<&TestEvidence>> = BTreeMap::new();
    for test in traced.tests.iter().filter(|test| changed.contains(&test.test_file)) {
        in_change.entry(&test.test_file).or_default().push(test);
    }
    let named: Vec<_> =
        traced.tests.iter().map(|test| (terms(&in_words(&test.id())), test)).collect();
    let mut alike: Vec<(usize, &TestEvidence)> = Vec::new();
    for row in open {
        let wanted = terms(&in_words(&format!("{} {}", row.id, row.criterion)));
        let scored = named.iter().map(|(own, test)| (own.intersection(&wanted).count(), *test));
        let mut scored: Vec<_> = scored.filter(|(shared, _)| *shared > 0).collect();
        scored.sort_by_key(|(shared, test)| (Reverse(*shared), !changed.contains(&test.test_file)));
        alike.extend(scored.into_iter().take(MOST_CANDIDATES).map(|(_, test)| test).enumerate());
    }
    alike.sort_by_key(|(rank, _)| *rank);
    let alike = alike.into_iter().map(|(_, test)| (test.test_file.as_str(), vec![test]));
    in_change.into_iter().chain(alike).take(MOST_GROUPS).collect()
}

/// `late fee` for `late_fee` and `LateFee`.
fn in_words(name: &str) -> String {
    let mut words = String::new();
    for c in name.chars() {
        if c.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if c.is_alphabetic() { c } else { ' ' });
    }
    words
}
