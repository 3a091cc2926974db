//! The words that a round's commit says.

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::load::Target;
use specrev_project::{outbound, pattern};
use specrev_run::prompt::{one_line, turns_text};

use super::desk::Tally;

pub(super) fn of(target: &Target) -> String {
    let path: std::path::PathBuf = target.root.join(&target.path).components().collect();
    let is_file = target.files.contains(&target.path);
    let name = if is_file { path.file_stem() } else { path.file_name() };
    from_name(&name.unwrap_or_default().to_string_lossy())
}

fn from_name(name: &str) -> String {
    const DATE: &str = "0000-00-00-";
    let is_dated = name.len() >= DATE.len()
        && name
            .bytes()
            .zip(DATE.bytes())
            .all(|(byte, shape)| if shape == b'-' { byte == shape } else { byte.is_ascii_digit() });
    let slug = |text: &str| {
        let lower = text.to_lowercase();
        let is_accent = |c: char| ('\u{300}'..='\u{36f}').contains(&c);
        let words = lower.split(|c: char| !c.is_alphanumeric() && !is_accent(c));
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
    };
    let candidates = [slug(if is_dated { &name[DATE.len()..] } else { name }), slug(name)];
    static ISSUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(g[hl])-(\d)"));
    let topic = candidates.iter().find(|slug| !slug.is_empty()).map_or("spec", String::as_str);
    ISSUE.replace_all(topic, "$1$2").into_owned()
}

pub(super) fn commit_message(topic: &str, unit: &str, round: u32, tally: &Tally) -> String {
    let Tally { applied, disputed, stale } = tally;
    let body: String =
        applied.iter().map(|entry| format!("- {}\n", inert(&entry.summary))).collect();
    let counts = format!("applied {}, disputed {disputed}, stale {stale}", applied.len());
    format!("spec({topic}): {unit} {round} revisions ({counts})\n\n{body}")
}

/// What a forge or a tracker acts on, each with a spelling that reads the same and does nothing.
/// References are broken rather than the verbs before them, which each project can choose.
const LIVE: [(&str, &str); 6] = [
    // `***NO_CI***`.
    (r"\*{3,}", "*"),
    // `#12`, `owner/repo#12`, `AB#12`, a smart commit's `#close`, `@ann` and `repo@commit`.
    (r"([#@])(\w)", "$1 $2"),
    // GitLab's merge requests and epics.
    (r"([!&])(\d)", "$1 $2"),
    // `GH-12` and a tracker's `SHED-12`, with a hyphen that is no ASCII one.
    (r"([A-Za-z][A-Za-z0-9_]*)-(\d)", "${1}\u{2011}${2}"),
    (r"://", ": //"),
    // An address without its scheme.
    (
        r"(?i)/(issues?|pulls?|pull-?requests?|merge_requests|_?work_?items|epics|discussions|commit|browse)/",
        "/$1/ ",
    ),
];

/// A model's words on one line, where they cannot skip CI, touch an issue or call on a person.
fn inert(summary: &str) -> String {
    const LONGEST: usize = 200;
    static PATTERNS: LazyLock<[(Regex, &str); LIVE.len()]> =
        LazyLock::new(|| LIVE.map(|(live, inert)| (pattern(live), inert)));
    let line: String = one_line(&outbound::mask(summary))
        .chars()
        .take(LONGEST)
        .filter(|c| !turns_text(*c))
        .collect();
    let line = line.replace('[', "(").replace(']', ")");
    PATTERNS.iter().fold(line, |line, (live, inert)| live.replace_all(&line, *inert).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_is_the_name_less_its_date() {
        for (name, topic) in [
            ("2027-01-09-Tool Loans v2", "tool-loans-v2"),
            ("2027-01-09", "2027-01-09"),
            ("2027-01-09-", "2027-01-09"),
            ("001-Café__menu", "001-café-menu"),
            ("道具の貸出し設計", "道具の貸出し設計"),
            ("!!", "spec"),
            ("Fixes GH-13 high-5", "fixes-gh13-high-5"),
        ] {
            assert_eq!(from_name(name), topic);
        }
    }

    #[test]
    fn a_summary_cannot_steer_a_forge() {
        let summary = "Fixes #12 [skip ci]\n\nSigned-off-by: @ann \u{1b}[2J";
        assert_eq!(inert(summary), "Fixes # 12 (skip ci) Signed-off-by: @ ann (2J");
    }

    #[test]
    fn no_form_of_reference_is_left() {
        for (summary, expected) in [
            ("fixes GH-13, gh-14 and GL-15", "fixes GH‑13, gh‑14 and GL‑15"),
            ("Closes shed/tools#7 and AB#8", "Closes shed/tools# 7 and AB# 8"),
            ("SHED2-9 #close #time 2h", "SHED2‑9 # close # time 2h"),
            ("See !4, group&5 and shed@1a2b3c4", "See ! 4, group& 5 and shed@ 1a2b3c4"),
            ("Fixes https://git.example/a/b/issues/3", "Fixes https: //git.example/a/b/issues/ 3"),
            ("git.example/a/-/merge_requests/3", "git.example/a/-/merge_requests/ 3"),
            ("Fixes #\u{202a}12, G\u{202a}H-1", "Fixes # 12, GH‑1"),
            ("*********NO_CI*\u{202a}**", "*NO_CI*"),
            ("A well-known fee of $5 for 3-4 days!", "A well-known fee of $5 for 3-4 days!"),
        ] {
            assert_eq!(inert(summary), expected);
        }
    }
}
