//! Looks up a model's quotations of the code, and runs the searches behind its claims of absence.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_core::quote::Matcher;
use specrev_core::{Location, Search, Source};
use specrev_project::Failure;
use specrev_project::codebase::{self, Codebase, Pattern};
use specrev_run::Run;

use super::Code;
use crate::judge::{Briefing, Claim, Evidence, Remark};

const MOST_PER_REMARK: usize = 12;

// A search that is claimed to find nothing. A doc comment would enter the schemas.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(crate) struct Absence {
    pattern: String,
    #[serde(default)]
    path: String,
}

/// What a claim rests on outside the spec. Stored in journals, and printed as JSON.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CodeEvidence {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cited: Vec<Location>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub searches: Vec<Search>,
    /// How the files contradict the claim, which is then unverified.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
}

/// A remark's evidence, sorted into what is about other files and what is left for the spec.
#[derive(Default, Serialize, Deserialize)]
struct Checked {
    outside: CodeEvidence,
    for_spec: Vec<Evidence>,
}

impl Code {
    /// The one way from remarks to claims. Each remark comes with the rule that its claim is to have.
    pub(crate) fn claims<Extra: Serialize>(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
        briefing: &Briefing,
        remarks: Vec<(&str, Remark<Extra>)>,
    ) -> Result<Vec<Claim>, Failure> {
        let matcher = Matcher::new(briefing.quotable());
        if !self.survey.is_read() && briefing.neighbours.is_empty() {
            return Ok(remarks
                .into_iter()
                .map(|(rule, it)| Claim::new(rule, it, &matcher))
                .collect());
        }
        let checked: Vec<Checked> = run.step(&format!("{key}-citations"), || {
            let empty = Codebase::default();
            let codebase = if self.survey.is_read() { self.codebase()? } else { &empty };
            let files = Files {
                spec: briefing.quotable().collect(),
                neighbours: &briefing.neighbours,
                codebase,
            };
            Ok(remarks
                .iter()
                .map(|(_, it)| files.check(&matcher, &it.evidence, &it.absent))
                .collect())
        })?;
        let mut claims = Vec::new();
        for ((rule, remark), Checked { outside, for_spec }) in remarks.into_iter().zip(checked) {
            self.note_cited(&outside, &briefing.neighbours);
            let evidence = if outside.doubt.is_some() { Vec::new() } else { for_spec };
            let claim = Claim::new(rule, Remark { evidence, ..remark }, &matcher);
            claims.push(Claim { outside, ..claim });
        }
        Ok(claims)
    }

    /// For remarks whose evidence in the spec is checked in another way.
    pub(crate) fn verify(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
        remarks: &[(&[Evidence], &[Absence])],
    ) -> Result<Vec<CodeEvidence>, Failure> {
        let all: Vec<CodeEvidence> = run.step(&format!("{key}-citations"), || {
            let files = Files { spec: Vec::new(), neighbours: &[], codebase: self.codebase()? };
            let nothing = Matcher::new([]);
            Ok(remarks
                .iter()
                .map(|(quoted, absent)| files.check(&nothing, quoted, absent).outside)
                .collect())
        })?;
        all.iter().for_each(|outside| self.note_cited(outside, &[]));
        Ok(all)
    }

    fn note_cited(&mut self, outside: &CodeEvidence, neighbours: &[Source]) {
        let files = outside.cited.iter().map(|place| &place.file);
        let is_code = |file: &&String| neighbours.iter().all(|known| known.path() != *file);
        self.sent.extend(files.filter(is_code).cloned());
    }
}

struct Files<'a> {
    spec: Vec<&'a Source>,
    neighbours: &'a [Source],
    codebase: &'a Codebase,
}

impl Files<'_> {
    fn check(&self, in_spec: &Matcher<'_>, evidence: &[Evidence], absent: &[Absence]) -> Checked {
        let mut checked = Checked::default();
        for one in evidence.iter().take(MOST_PER_REMARK) {
            let (name, line) = name_and_line(&one.file);
            let is_named = |source: &Source| specrev_core::path::ends_with(source.path(), name);
            if name.is_empty() || self.spec.iter().any(|source| is_named(source)) {
                checked.for_spec.push(one.clone());
                continue;
            }
            let mut sources: Vec<Source> =
                self.neighbours.iter().filter(|it| is_named(it)).cloned().collect();
            if sources.is_empty() {
                let files = self.codebase.select(name).into_iter().take(MOST_PER_REMARK);
                sources.extend(files.flat_map(|file| self.codebase.source(file)).filter(is_named));
            }
            if let Some(place) = nearest(&sources, &one.quote, line) {
                checked.outside.cited.push(place);
            } else if sources.is_empty() && !in_spec.find("", &one.quote).is_empty() {
                // The model has only got the spec's own name wrong.
                checked.for_spec.push(one.clone());
            } else if name.contains(['.', '/']) {
                checked.outside.doubt = Some(format!("what it quotes is not in `{name}`"));
            }
        }
        for absence in absent.iter().take(MOST_PER_REMARK) {
            match self.search(absence) {
                Ok(search) => checked.outside.searches.extend(search),
                Err(doubt) => checked.outside.doubt = Some(doubt),
            }
        }
        if checked.outside.doubt.is_some() {
            checked.outside.cited.clear();
        }
        checked
    }

    /// Fails if what is said to be absent is there.
    fn search(&self, Absence { pattern, path }: &Absence) -> Result<Option<Search>, String> {
        let Some(compiled) = Pattern::new(pattern) else { return Ok(None) };
        let mut files = self.codebase.select(path);
        // Plans and notes name much that is not built.
        if files.iter().any(|file| codebase::is_code(file)) {
            files.retain(|file| codebase::is_code(file));
        }
        if let Some(hit) = self.codebase.search(&compiled, &files).first() {
            return Err(format!(
                "it says that `{pattern}` is absent, but {}:{} has it",
                hit.file, hit.lines[0]
            ));
        }
        Ok(Some(Search { pattern: pattern.clone(), path: path.clone(), files: files.len() }))
    }
}

/// Models often write a place as `src/desk.rs:40`, or `src/desk.rs:40-52`.
fn name_and_line(file: &str) -> (&str, usize) {
    let file = file.trim().trim_start_matches("./");
    let Some((name, lines)) = file.rsplit_once(':') else { return (file, 0) };
    match lines.split('-').next().and_then(|first| first.parse().ok()) {
        Some(line) => (name, line),
        None => (file, 0),
    }
}

fn nearest(sources: &[Source], quote: &str, line: usize) -> Option<Location> {
    let hits = Matcher::new(sources).find("", quote).into_iter();
    hits.map(|hit| hit.source.location(hit.span)).min_by_key(|place| place.line.abs_diff(line))
}
