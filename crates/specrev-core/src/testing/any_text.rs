//! No text makes a reader or a rule panic, and every finding quotes its file.

use proptest::prelude::*;
use proptest::sample::select;

use super::parse;
use crate::check_against;
use crate::lint::{ALL_RULES, Rule, Settings};

/// Marks that start or end something, and characters whose length changes when they are folded.
const PIECES: &str = "\n|\n\n|\r| |\t|# |## |- |- [x] |1. |> |`|```|**|~~|\"|(|)|[|]|](|<|</|>|<!--|-->|:|.|,|-|–|→|/|§|\
    é|e\u{301}|İ|ẞ|\u{a0}|：|。|三个|要件|“|🚀|&amp;|&#9;|\\|0|3|4294967295|99999999999999999999|2.1|5 days|FR-001|T002|US1|\
    TBD|must |must not |depends on |section |total |three states";

fn fragments() -> impl Strategy<Value = Vec<(usize, usize, &'static str)>> {
    let pieces: Vec<&str> = PIECES.split('|').chain(["|", "\n|-|-|\n"]).collect();
    prop::collection::vec((any::<usize>(), 0..12usize, select(pieces)), 1..12)
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    /// Starts from the rules' own examples, so that the damage falls where the rules look.
    #[test]
    fn damaged_examples_are_checked(rule in select(Rule::all().collect::<Vec<_>>()), damage in fragments()) {
        let mut lines: Vec<String> = rule.bad.split("=== before").next().unwrap().split_inclusive('\n').map(str::to_owned).collect();
        let mut open: Vec<&mut String> = lines.iter_mut().filter(|line| !line.starts_with("=== ")).collect();
        for (place, removed, piece) in damage {
            let count = open.len();
            let line = &mut open[place % count];
            let start = line.floor_char_boundary(place / count % line.len());
            let end = line.floor_char_boundary((start + removed.saturating_sub(6)).min(line.len() - 1)).max(start);
            line.replace_range(start..end, piece);
        }
let (spec, project) = parse(&lines.concat());
let (base, _) = parse(rule.good);
        let settings = Settings { select: Some(vec![ALL_RULES.to_owned()]), ..Settings::default() };
        let _ = (spec.terms(), spec.actors(), spec.quantities(), spec.units(), spec.coverage());
        for finding in check_against(&spec, Some(&base), &project, &settings).findings {
            let file = project.iter().find(|file| file.path() == finding.location.file).unwrap();
            prop_assert_eq!(&file.text()[finding.location.span], finding.location.quote);
        }
    }
}
