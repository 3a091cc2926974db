//! The readers of untrusted text, as `scripts/fuzz` drives them. Each panics if a promise is broken.

use std::collections::BTreeMap;

use specrev_core::quote::Matcher;
use specrev_core::{
    ALL_RULES, Dialect, Location, Settings, Severity, Source, Spec, check_against, edit, encoding,
    path,
};
use specrev_run::model::{answer, schema};
use specrev_trace::results::Results;

use crate::judge::{ReviewerAnswer, Verdict};
use crate::revise::own_prompt;

/// A project, in which a line `@@ PATH` starts each file, read and checked with every rule.
pub fn dialects(bytes: &[u8]) {
    let Ok((text, _)) = encoding::decode(bytes) else { return };
    let file = |piece: &str| {
        let (name, text) = piece.split_once('\n')?;
        Some((path::resolve("", name.trim_start_matches("@@ "))?, text.to_owned()))
    };
    let files: BTreeMap<String, String> = text.split("\n@@ ").filter_map(file).collect();
    let project: Vec<Source> =
        files.into_iter().map(|(name, text)| Source::new(name, text)).collect();

    let mut specs: BTreeMap<String, (Dialect, Vec<String>)> = BTreeMap::new();
    for file in project.iter().map(Source::path).filter(|file| path::is_spec_text(file)) {
        let (dialect, spec) = Dialect::detect(file, &project);
        specs.entry(spec).or_insert((dialect, Vec::new())).1.push(file.to_owned());
    }
    let settings = Settings { extend_select: vec![ALL_RULES.to_owned()], ..Settings::default() };
    let named = |name: &str| project.iter().find(|source| source.path() == name);
    for (path, (dialect, mut files)) in specs {
        dialect.gather(&path, &mut files, &project);
        let sources = files.iter().filter_map(|file| named(file)).cloned().collect();
        let Ok(spec) = Spec::parse(path, dialect, sources) else { continue };
        let checked = check_against(&spec, Some(&spec), &project, &settings);
        for Location { file, span, quote, .. } in
            checked.findings.iter().flat_map(|f| f.locations())
        {
            if let Some(source) = named(file) {
                assert_eq!(source.text().get(span.clone()), Some(quote.as_str()));
            }
        }
        for fix in &checked.fixes {
            drop(named(&fix.file).map(|source| fix.splice.apply(source)));
        }
        for document in spec.documents() {
            let covered: usize = document.passages().iter().map(|passage| passage.span.len()).sum();
            assert_eq!(covered, document.source().text().len());
        }
        drop((spec.units(), spec.terms(), spec.actors(), spec.quantities(), spec.directives()));
    }
}

/// One file, as Markdown with its HTML and tables, as MDX and as Gherkin. The rules are left out,
/// so that many more inputs are tried.
pub fn syntax(bytes: &[u8]) {
    let Ok((text, _)) = encoding::decode(bytes) else { return };
    let name = match text.lines().next() {
        Some(first) if first.starts_with("Feature") => "a.feature",
        Some(first) if first.starts_with("import") => "a.mdx",
        _ => "a.md",
    };
    let project = vec![Source::new(name, &*text)];
    let (dialect, path) = Dialect::detect(name, &project);
    let Ok(spec) = Spec::parse(path, dialect, project) else { return };
    let covered: usize = spec.documents()[0].passages().iter().map(|it| it.span.len()).sum();
    assert_eq!(covered, text.len());
    for item in spec.items() {
        assert!(text.get(item.span.clone()).is_some());
    }
    drop((spec.units(), spec.documents()[0].scenarios(), specrev_core::unread(&spec)));
}

/// A file of questions, as it comes back from its owner. Every line that it names is there.
pub fn questions(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let parsed = crate::revise::questions::read::parse(&text);
    let most = text.matches(['\n', '\r']).count() + 1;
    assert!(parsed.problems.iter().chain(&parsed.notes).all(|(line, _)| (1..=most).contains(line)));
    assert!(parsed.blocks.iter().all(|it| it.lines.start >= 1 && it.lines.end <= most + 1));
}

/// A reviewer's answer, as JSON or YAML and as text. `clean` never hides a finding that matters.
pub fn answers(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let sources = [Source::new("spec.md", "# Fees\n\nA **late** tool costs “a fee”.\n")];
    let structured =
        answer::parse(&text, &schema::of::<ReviewerAnswer>()).and_then(ReviewerAnswer::checked);
    for review in [structured, own_prompt::parse(&text, &sources)].into_iter().flatten() {
        let matters = review.findings.iter().any(|remark| remark.severity >= Severity::Medium);
        assert!(!matters || review.verdict == Verdict::Issues);
    }
}

/// A test runner's report or output.
pub fn reports(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut results = Results::default();
    results.read_report("report", &text);
    results.read_output(&text);
    for case in &results.cases {
        drop((case.own_name(), case.label()));
    }
}

/// `OLD`, `NEW` and a file's text, with a NUL between them. An edit changes only its own span.
pub fn quotations(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let [old, new, file] = text.splitn(3, '\0').collect::<Vec<_>>()[..] else { return };
    let source = Source::new("spec.md", file);
    for hit in Matcher::new([&source]).find("", old) {
        assert!(file.get(hit.span).is_some_and(|words| !words.is_empty()));
    }
    if let Ok(edit::Placed { splice, source }) = edit::replace([&source], "", old, new) {
        let (before, after) = (&file[..splice.span.start], &file[splice.span.end..]);
        assert!(source.text().strip_prefix(before).is_some_and(|rest| rest.ends_with(after)));
    }
}
