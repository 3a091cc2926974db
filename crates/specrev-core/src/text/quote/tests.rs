use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

const SPEC: &str = "\
# Loans

- **L1.** A member may borrow *three* tools; a late tool
  costs 100 cents a day and can’t be renewed.
- **L10.** See the [fee table](fees.md) — it lists `late_fee`.

> Loans are logged
> for a year.

貸出は七日間
までとする。
";

fn found(text: &str, quote: &str) -> Vec<String> {
    let source = Source::new("spec.md", text);
    let matches = Matcher::new([&source]).find("", quote);
    matches.into_iter().map(|hit| text[hit.span].to_owned()).collect()
}

#[test]
fn inexact_quotations_come_back_in_the_files_words() {
    for (quote, words) in [
        ("a late tool costs 100 cents", "a late tool\n  costs 100 cents"),
        ("L1. A member may borrow three tools", "L1.** A member may borrow *three* tools"),
        ("can't be renewed", "can’t be renewed"),
        ("fee table - it lists late_fee", "fee table](fees.md) — it lists `late_fee"),
        ("Loans are logged for a year.", "Loans are logged\n> for a year."),
        ("貸出は七日間までとする", "貸出は七日間\nまでとする"),
        ("...a late tool … a day", "a late tool\n  costs 100 cents a day"),
        ("\"A late tool costs [...] cents.\"", "a late tool\n  costs 100 cents"),
    ] {
        assert_eq!(found(SPEC, quote), [words], "{quote}");
    }
}

#[test]
fn composed_and_decomposed_accents_match_but_bare_letters_do_not() {
    assert_eq!(found("Le cafe\u{301} ferme.", "café ferme"), ["cafe\u{301} ferme"]);
    assert!(found("Le café ferme.", "Le cafe").is_empty());
}

#[test]
fn words_that_are_not_there_are_not_found() {
    for quote in [
        "",
        "...",
        "**",
        "A member can borrow three tools",
        "00 cents a day",
        "costs -100 cents",
        "a day ... A member",
        "A ... a ... L",
        "A member may borrow three tools for a year.",
    ] {
        assert_eq!(found(SPEC, quote), [""; 0], "{quote}");
    }
}

#[test]
fn an_id_is_not_found_inside_a_longer_one() {
    assert_eq!(found(SPEC, "L1").len(), 1);
}

#[test]
fn an_ellipsis_joins_the_nearest_pieces_and_cannot_span_a_document() {
    assert_eq!(found("The fee is due. The fee is late.", "The fee ... late"), ["The fee is late"]);
    let far = format!("The fee {} is late.", "word ".repeat(LONGEST_OMISSION));
    assert!(found(&far, "The fee ... is late").is_empty());
}

#[test]
fn the_named_file_is_searched_first_and_a_wrong_name_is_forgiven() {
    let sources = [Source::new("s/spec.md", "Keep it."), Source::new("s/plan.md", "Keep it. Go.")];
    let matcher = Matcher::new(&sources);
    let files = |file, quote| -> Vec<&str> {
        matcher.find(file, quote).iter().map(|hit| hit.source.path()).collect()
    };
    assert_eq!(files("plan.md", "Keep it"), ["s/plan.md"]);
    assert_eq!(files("spec.md", "Go"), ["s/plan.md"]);
}

#[test]
fn the_normal_form_behind_stored_ids_is_fixed() {
    assert_eq!(normalise("- **FR-1:** “Café”\r\n  [x](y) is -5"), "FR 1:'Cafe\u{301}'x is-5");
}

fn wrap(words: &[String], gaps: &[&str]) -> String {
    words.iter().zip(gaps.iter().cycle()).map(|(word, gap)| format!("{word}{gap}")).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn rewrapping_changes_no_match(
        stems in prop::collection::vec(("[a-zé日]{1,6}", prop::sample::select(&["", "**", "`"][..])), 4..30),
        gaps in prop::collection::vec(prop::sample::select(&[" ", "\n", "\r\n  ", "\n> ", "\u{a0}"][..]), 1..8),
        (first, length) in (0..4usize, 1..8usize),
        drops_marks: bool,
    ) {
        let words: Vec<String> =
            stems.iter().enumerate().map(|(n, (stem, mark))| format!("{mark}w{n}{stem}x{mark}")).collect();
        let quote = words[first..words.len().min(first + length)].join(" ");
        let quote = if drops_marks { quote.replace(['*', '`'], "") } else { quote };
        let matched = |text: &str| -> Vec<String> {
            found(text, &quote).iter().map(|words| normalise(words)).collect()
        };
        prop_assert_eq!(matched(&wrap(&words, &[" "])), [normalise(&quote)]);
        prop_assert_eq!(matched(&wrap(&words, &gaps)), [normalise(&quote)]);
    }

    #[test]
    fn any_match_lies_on_character_boundaries(
        text in "[a-c ﬁé한…*\\[\\]()>\n\r.-]{0,40}",
        quote in "[a-c fié한ᄒ…*\\]\n.-]{0,8}",
    ) {
        prop_assert!(found(&text, &quote).iter().all(|words| !words.is_empty()));
    }
}
