//! The words that a round's commit says.

use super::desk::Tally;
use crate::load::Target;
use crate::prompt::{one_line, turns_text};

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
    candidates.into_iter().find(|slug| !slug.is_empty()).unwrap_or_else(|| "spec".to_owned())
}

pub(super) fn commit_message(topic: &str, unit: &str, round: u32, tally: &Tally) -> String {
    let Tally { applied, disputed, stale } = tally;
    let body: String =
        applied.iter().map(|entry| format!("- {}\n", inert(&entry.summary))).collect();
    let counts = format!("applied {}, disputed {disputed}, stale {stale}", applied.len());
    format!("spec({topic}): {unit} {round} revisions ({counts})\n\n{body}")
}

/// A model's words on one line, where they cannot skip CI, close an issue or call on a person.
fn inert(summary: &str) -> String {
    const LONGEST: usize = 200;
    let line = one_line(&crate::outbound::mask(summary))
        .replace('[', "(")
        .replace(']', ")")
        .replace("***", "*");
    let mut inert = String::new();
    for c in line.chars().take(LONGEST).filter(|c| !turns_text(*c)) {
        let starts_reference = inert.ends_with('#') && c.is_ascii_digit()
            || inert.ends_with('@') && c.is_alphanumeric();
        inert.extend(starts_reference.then_some(' '));
        inert.push(c);
    }
    inert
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
        ] {
            assert_eq!(from_name(name), topic);
        }
    }

    #[test]
    fn a_summary_cannot_steer_a_forge() {
        let summary = "Fixes #12 [skip ci]\n\nSigned-off-by: @ann \u{1b}[2J";
        assert_eq!(inert(summary), "Fixes # 12 (skip ci) Signed-off-by: @ ann (2J");
    }
}
