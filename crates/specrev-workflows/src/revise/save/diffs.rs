//! A revision's changes as text: a patch for `git apply`, and a brief form for a person to judge.

use std::fs::File;
use std::io::Read;

use specrev_core::{Source, path};
use specrev_project::load::Target;
use specrev_project::outbound;
use specrev_project::snapshot::diff;

/// A unified diff whose paths are relative to the current folder.
pub(crate) fn patch(target: &Target, before: &[Source], after: &[Source]) -> String {
    const BOM: &str = "\u{feff}";
    let of_file = |(old, new): (&Source, &Source)| {
        // Git compares bytes, so the first line must keep its byte-order mark.
        let mut start = [0; BOM.len()];
        let read =
            File::open(target.root.join(old.path())).and_then(|mut it| it.read_exact(&mut start));
        let mark = if read.is_ok() && start == BOM.as_bytes() { BOM } else { "" };
        let [old_text, new_text] = [old, new].map(|file| format!("{mark}{}", file.text()));
        let name = target.shown(old.path());
        let end = if name.contains(' ') { "\t" } else { "" };
        format!("--- a/{name}{end}\n+++ b/{name}{end}\n{}", diff::hunks(&old_text, &new_text, 3))
    };
    before.iter().zip(after).filter(|(old, new)| old != new).map(of_file).collect()
}

/// The changed lines alone. A paragraph is often one line, so it is cut to the words that differ.
pub(crate) fn brief(before: &[Source], after: &[Source]) -> String {
    let mut text = String::new();
    for (old, new) in before.iter().zip(after) {
        // Half a secret would not be recognised, so the lines are masked before they are cut.
        let [was, is] = [old, new].map(|file| outbound::mask(&file.text().replace("\r\n", "\n")));
        let hunks = format!("\n{}", diff::hunks(&was, &is, 0));
        for hunk in hunks.split("\n@@ -").skip(1) {
            let mut lines = hunk.lines().filter(|line| !line.starts_with('\\'));
            let number =
                lines.next().unwrap_or_default().split([',', ' ']).next().unwrap_or_default();
            text += &format!("@@ {}:{number}\n", path::name(old.path()));
            match &lines.collect::<Vec<_>>()[..] {
                [gone, come] if gone.starts_with('-') && come.starts_with('+') => {
                    let (gone, come) = without_common_ends(&gone[1..], &come[1..]);
                    text += &format!("-{gone}\n+{come}\n");
                }
                lines => text.extend(lines.iter().map(|line| format!("{line}\n"))),
            }
        }
    }
    text
}

fn without_common_ends(old: &str, new: &str) -> (String, String) {
    const WORDS_KEPT: usize = 8;
    let [old, new] = [old, new].map(|line| line.split(' ').collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let from_the_end = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = from_the_end.take_while(|(a, b)| a == b).count();
    let (start, end) = (start.saturating_sub(WORDS_KEPT), end.saturating_sub(WORDS_KEPT));
    let dots = |cut: usize| if cut > 0 { "…" } else { "" };
    let shown = |words: &[&str]| {
        format!("{}{}{}", dots(start), words[start..words.len() - end].join(" "), dots(end))
    };
    (shown(&old), shown(&new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_to_the_words_around_its_change() {
        let file = |word: &str| {
            let filler = "and so on ".repeat(9);
            [Source::new("docs/a.md", format!("# A\r\n\r\n{filler}{word} {filler}end\r\n"))]
        };
        let (before, after) = ("…so on and so on and so on", "and so on and so on and so…");
        assert_eq!(
            brief(&file("old"), &file("new")),
            format!("@@ a.md:3\n-{before} old {after}\n+{before} new {after}\n")
        );
    }
}
