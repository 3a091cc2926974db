//! Runs one rule on a few lines. `«»` marks each span that must be reported; nothing else may be.

mod any_text;

use crate::check_against;
use crate::lint::{Checked, Finding, Rule, Settings};
use crate::spec::{Dialect, Spec};
use crate::text::{Source, path};

/// The files of an example. A line `=== PATH` starts each; without one the file is `notes.md`.
fn files(text: &str) -> Vec<(String, String)> {
    let mut files: Vec<(String, String)> = Vec::new();
    for line in text.split_inclusive('\n') {
        match (line.strip_prefix("=== "), files.last_mut()) {
            (Some(path), _) => files.push((path.trim().to_owned(), String::new())),
            (None, Some((_, text))) => text.push_str(line),
            (None, None) => files.push(("notes.md".to_owned(), line.to_owned())),
        }
    }
    files
}

/// The spec to which the first file belongs, and the project of all the files.
pub(crate) fn parse(text: &str) -> (Spec, Vec<Source>) {
    let unmarked = |(path, text): (String, String)| Source::new(path, text.replace(['«', '»'], ""));
    let project: Vec<Source> = files(text).into_iter().map(unmarked).collect();
    let (dialect, spec) = Dialect::detect(project[0].path(), &project);
    let is_member =
        |file: &&str| path::is_spec_text(file) && Dialect::detect(file, &project).1 == spec;
    let mut members: Vec<_> =
        project.iter().map(Source::path).filter(is_member).map(str::to_owned).collect();
    dialect.gather(&spec, &mut members, &project);
    let sources =
        members.iter().filter_map(|file| project.iter().find(|s| s.path() == file).cloned());
    (Spec::parse(spec, dialect, sources.collect()).unwrap(), project)
}

/// The first file's dialect, and what its spec holds.
pub(crate) fn counts(text: &str) -> String {
    let (spec, _) = parse(text);
    let counts = spec.counts().into_iter().filter(|(_, count)| *count > 0);
    let counts: Vec<_> = counts.map(|(name, count)| format!("{count} {name}")).collect();
    format!("{}: {}", spec.dialect(), counts.join(", "))
}

/// A line `=== before` separates the spec from an earlier version of it.
pub(crate) fn checked(rule: &Rule, text: &str, settings: Settings) -> Checked {
    let (text, base) = text.split_once("=== before\n").map_or((text, None), |(a, b)| (a, Some(b)));
    let (spec, project) = parse(text);
    let base = base.map(|base| parse(base).0);
    let mut all = check_against(
        &spec,
        base.as_ref(),
        &project,
        &Settings { extend_select: vec![rule.name.into()], ..settings },
    );
    all.findings.retain(|finding| finding.rule == rule.name);
    all.fixes.retain(|fix| all.findings.iter().any(|finding| finding.id == fix.finding));
    all
}

pub(crate) fn findings(rule: &Rule, text: &str) -> Vec<Finding> {
    checked(rule, text, Settings::default()).findings
}

/// Checks the marks, with both line endings, and returns the findings.
#[track_caller]
pub(crate) fn check(rule: &Rule, text: &str) -> Vec<Finding> {
    let marked = text.split('«').skip(1).filter_map(|rest| rest.split('»').next());
    let mut expected: Vec<&str> = marked.collect();
    expected.sort_unstable();
    let crlf = text.replace('\n', "\r\n").replace("=== before\r\n", "=== before\n");
    for text in [&crlf, text] {
        let found = findings(rule, text);
        let mut quotes: Vec<_> = found.iter().map(|f| f.location.quote.replace('\r', "")).collect();
        quotes.sort_unstable();
        let messages: Vec<_> = found.iter().map(|finding| &finding.message).collect();
        assert_eq!(quotes, expected, "{text:?}\n{messages:?}");
    }
    findings(rule, text)
}

/// As [`check`], but without the leads that a rule shows only when it is named.
#[track_caller]
pub(crate) fn check_proved(rule: &Rule, text: &str) {
    let marked = text.split('«').skip(1).filter_map(|rest| rest.split('»').next());
    let (spec, project) = parse(text);
    let mut found = crate::check(&spec, &project, &Settings::default());
    found.retain(|finding| finding.rule == rule.name);
    let quotes: Vec<&str> = found.iter().map(|finding| &*finding.location.quote).collect();
    assert_eq!(quotes, marked.collect::<Vec<_>>(), "{text:?}");
}

/// The first file after the rule's fixes.
pub(crate) fn fixed(rule: &Rule, text: &str) -> String {
    let mut first = parse(text).1[0].text().to_owned();
    for fix in checked(rule, text, Settings::default()).fixes.iter().rev() {
        first.replace_range(fix.splice.span.clone(), &fix.splice.text);
    }
    first
}

/// Property tests run the same few hundred cases everywhere.
pub(crate) fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
