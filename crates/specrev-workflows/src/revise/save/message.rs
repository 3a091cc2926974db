//! Commit messages.

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::load::Target;
use specrev_project::{outbound, pattern};
use specrev_run::prompt::{one_line, turns_text};

use crate::revise::Ledger;
use crate::revise::ledger::RoundChanges;
use crate::revise::stored::Commit;

pub(super) fn of_new_spec(target: &Target) -> String {
    format!("spec({}): add the spec as it stands\n", topic(target))
}

pub(crate) fn of_round(target: &Target, ledger: &Ledger, changes: &RoundChanges) -> String {
    let RoundChanges { applied, disputed, stale } = changes;
    let body: String =
        applied.iter().map(|entry| format!("- {}\n", inert(&entry.summary))).collect();
    let counts = format!("applied {}, disputed {disputed}, stale {stale}", applied.len());
    let (topic, unit, round) = (topic(target), ledger.kind.unit(), ledger.round);
    format!("spec({topic}): {unit} {round} revisions ({counts})\n\n{body}")
}

/// In git's own form for a revert. `commits` are oldest first.
pub(crate) fn of_revert(target: &Target, commits: &[Commit]) -> String {
    let subject = match commits {
        [only] => format!("Revert \"{}\"", only.subject),
        all => format!("Revert {} revisions of spec({})", all.len(), topic(target)),
    };
    let lines =
        commits.iter().rev().map(|commit| format!("This reverts commit {}.\n", commit.hash));
    format!("{subject}\n\n{}", lines.collect::<String>())
}

/// The spec's name as a slug, without its date.
fn topic(target: &Target) -> String {
    let path: std::path::PathBuf = target.root.join(&target.path).components().collect();
    let is_file = target.files.contains(&target.path);
    let name = if is_file { path.file_stem() } else { path.file_name() };
    topic_of_name(&name.unwrap_or_default().to_string_lossy())
}

fn topic_of_name(name: &str) -> String {
    static DATE: LazyLock<Regex> = LazyLock::new(|| pattern("^[0-9]{4}-[0-9]{2}-[0-9]{2}-"));
    static ISSUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(g[hl])-(\d)"));
    let slug = |text: &str| {
        let lower = text.to_lowercase();
        let is_accent = |c: char| ('\u{300}'..='\u{36f}').contains(&c);
        let words = lower.split(|c: char| !c.is_alphanumeric() && !is_accent(c));
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
    };
    let candidates = [slug(&DATE.replace(name, "")), slug(name)];
    let topic = candidates.iter().find(|slug| !slug.is_empty()).map_or("spec", String::as_str);
    ISSUE.replace_all(topic, "$1$2").into_owned()
}

/// What a forge or a tracker acts on, each with a spelling that reads the same and does nothing.
/// References are broken rather than the verbs before them, which each project can choose.
const TRIGGERS: [(&str, &str); 6] = [
    // `***NO_CI***`.
    (r"\*{3,}", "*"),
    // `#12`, `owner/repo#12`, `AB#12`, a smart commit's `#close`, `@ann` and `repo@commit`.
    (r"([#@])(\w)", "$1 $2"),
    // GitLab's merge requests and epics.
    (r"([!&])(\d)", "$1 $2"),
    // `GH-12` and a tracker's `SHED-12`, which get a non-breaking hyphen.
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
    static PATTERNS: LazyLock<[(Regex, &str); TRIGGERS.len()]> =
        LazyLock::new(|| TRIGGERS.map(|(trigger, inert)| (pattern(trigger), inert)));
    let line: String = one_line(&outbound::mask(summary))
        .chars()
        .take(LONGEST)
        .filter(|c| !turns_text(*c))
        .collect();
    let line = line.replace('[', "(").replace(']', ")");
    PATTERNS
        .iter()
        .fold(line, |line, (trigger, inert)| trigger.replace_all(&line, *inert).into_owned())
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
            assert_eq!(topic_of_name(name), topic);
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
