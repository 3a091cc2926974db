use proptest::prelude::*;

use super::*;
use crate::testing::seeded;
use crate::text::quote::normalise;

fn edit(text: &str, old: &str, new: &str) -> Result<String, Refusal> {
    let source = Source::new("docs/spec.md", text);
    replace([&source], "", old, new).map(|placed| placed.source.text().to_owned())
}

#[test]
fn keeps_the_marks_and_wrapping_that_the_model_dropped() {
    let text = "- **L1.** A loan lasts\n  7 days, `always`.\n- **L2.** Stop.\n";
    for (old, new, expected) in [
        ("L1. A loan lasts 7 days", "L1. A loan lasts 14 days", text.replace('7', "14")),
        ("L1. A loan", "L1. Each loan", text.replace("A loan", "Each loan")),
        ("L1. A loan", "L1. Note: A loan", text.replace("A loan", "Note: A loan")),
        ("days, always", "days, always or so", text.replace("`.", "` or so.")),
        ("- L2. Stop.", "- L2. Stop.\n- L3. Go.", format!("{text}- L3. Go.\n")),
        ("- L1. A loan lasts 7 days, always.\n", "", "- **L2.** Stop.\n".to_owned()),
        ("L2. Stop", "Halt", text.replace("**L2.** Stop", "Halt")),
    ] {
        assert_eq!(edit(text, old, new), Ok(expected), "{old} -> {new}");
    }
}

#[test]
fn new_lines_take_the_files_endings() {
    let edited = edit("One.\r\nTwo.\r\nEnd.", "One.\nTwo.\n", "One.\nAnd.\nTwo.\n");
    assert_eq!(edited.unwrap(), "One.\r\nAnd.\r\nTwo.\r\nEnd.");
    let mixed = edit("One.\r\nTwo.\nThree.\n", "One. Two.", "One. Two.\nAnd.");
    assert_eq!(mixed.unwrap(), "One.\r\nTwo.\nAnd.\nThree.\n");
}

#[test]
fn refuses_what_it_cannot_place_with_certainty() {
    let text =
        "Keep **the log** and *the [map](m.md)*. Keep it.\n\n```sh\nrun\n```\n\n```sh\ngo\n```\n";
    for (old, new, refusal) in [
        ("Keep", "Drop", Refusal::Ambiguous(2)),
        ("Keep ... log", "Drop", Refusal::NotFound),
        ("keep it", "Drop", Refusal::NotFound),
        (" ", "Drop", Refusal::NoAnchor),
        ("Keep it", "Keep it", Refusal::NoChange),
        ("Keep it", "Keep \x1b[2Jit", Refusal::ControlCharacter),
        ("Keep **the", "Keep the", Refusal::Unbalanced("bold text")),
        ("and *the", "and the", Refusal::Unbalanced("emphasis")),
        ("the [map", "the map", Refusal::Unbalanced("a link")),
        ("Keep it.", "Keep `it.", Refusal::Unbalanced("a code span")),
        ("Keep it.", "Keep it.\n\n<!-- note", Refusal::Unbalanced("a comment")),
        ("run\n```", "run", Refusal::Unbalanced("a code fence")),
    ] {
        assert_eq!(edit(text, old, new), Err(refusal), "{old}");
    }
}

#[test]
fn literal_marks_are_allowed() {
    assert!(edit("Size: big.", "big", "2 * 3 [sic] snake_case \\*\\* \\`").is_ok());
}

#[test]
fn only_the_specs_own_files_can_be_named() {
    let source = Source::new("docs/spec.md", "Keep it.");
    let attempt = |file| replace([&source], file, "Keep", "Drop").map(|_| ());
    for file in ["", "spec.md", "./docs/spec.md"] {
        assert_eq!(attempt(file), Ok(()));
    }
    for file in ["../spec.md", "/etc/spec.md", "docs/../docs/spec.md", "c.md"] {
        assert_eq!(attempt(file), Err(Refusal::ForeignFile(file.to_owned())));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_edit_changes_no_byte_outside_its_span(
        parts in prop::collection::vec(
            (prop::sample::select(&["", "**", "`"][..]), prop::sample::select(&[" ", "\n", "\r\n  "][..])),
            8..20,
        ),
        (first, length, changed) in (0..4usize, 1..5usize, 0..4usize),
        replacement in "[a-zé日]{1,8}",
    ) {
        let word = |n: usize| format!("w{n}é");
        let text: String =
            parts.iter().enumerate().map(|(n, (mark, gap))| format!("{mark}{}{mark}{gap}", word(n))).collect();
        let old = (first..first + length).map(word).collect::<Vec<_>>().join(" ");
        let target = word(first + changed % length);
        let edited = edit(&text, &old, &old.replace(&target, &replacement));
        prop_assert_eq!(edited, Ok(text.replace(&target, &replacement)));
    }

    #[test]
    fn any_edit_is_refused_or_says_what_was_asked(
        text in "[a-c ﬁé한*`\\[\\]()|\n\r.-]{1,24}",
        (from, to) in (0..24usize, 0..24usize),
        (kept_start, kept_end, added) in (0..6usize, 0..6usize, "[x* \n.]{0,4}"),
    ) {
        let old: Vec<char> = normalise(&text.chars().take(to).skip(from).collect::<String>()).chars().collect();
        let ends = old.iter().take(kept_start).copied().chain(added.chars());
        let new: String = ends.chain(old.iter().skip(old.len().saturating_sub(kept_end)).copied()).collect();
        if let Ok(edited) = edit(&text, &String::from_iter(old), &new) {
            prop_assert_eq!(edited.matches('x').count(), added.matches('x').count());
        }
    }
}

#[test]
fn one_refused_splice_leaves_the_others_to_be_made() {
    let source = Source::new("a.md", "a b c d");
    let splices = [(0, "A"), (2, "**B"), (4, "[key]"), (6, "D")]
        .map(|(at, text)| super::Splice { span: at..at + 1, text: text.to_owned() });
    let (edited, made) = super::apply_all(&source, &splices.each_ref());
    assert_eq!((edited.text(), made), ("A b c D", 2));
}

#[test]
fn a_frozen_part_is_never_changed() {
    let text = "Intro.\n\n<frozen-after-approval reason=\"x\">\n\nA hold lasts 5 days.\n\n</frozen-after-approval>\n\nThe sweep is nightly.\n";
    let source = Source::new("a.md", text);
    let refusal = |old, new| replace([&source], "", old, new).err();
    assert_eq!(refusal("5 days", "7 days"), Some(Refusal::Frozen("frozen-after-approval")));
    assert!(refusal("</frozen-after-approval>", "Done.").is_some());
    assert_eq!([refusal("nightly", "hourly"), refusal("Intro.", "Start.")], [None, None]);
}
