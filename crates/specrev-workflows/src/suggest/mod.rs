//! `trace --suggest`: a model proposes the map for an unmarked suite, and the test run checks it.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_project::config::ConfigChoice;
use specrev_project::outbound::FileReader;
use specrev_project::paths::HasPaths;
use specrev_project::{Failure, Report, SpecSummary, Status};
use specrev_run::prompt::{self, Prompt};
use specrev_run::{Ask, Ending, Halt, OnFailure, Run, Site, Workflow};
use specrev_trace::{
    Coverage, Flags, GapRules, Options, Row, Selection, TestResult, Traced, Tracer, map,
};

use crate::judge::{parts, with_sources};

const ROLE: &str = "mapper";

/// The inputs of a run. Journals store them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Suggest {
    #[serde(flatten)]
    specs: Selection,
    config: ConfigChoice,
    flags: Flags,
    /// Whether to add the suggestions to the map file.
    #[serde(default)]
    write: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Suggestions {
    /// The tests proposed for each address. With several specs, an address is `SPEC#ADDRESS`.
    pub suggestions: BTreeMap<String, BTreeSet<String>>,
    /// The same, as the text of a map file.
    pub map: String,
    /// Whether they were added to the map file.
    pub written: bool,
    /// Proposals that the run does not bear out.
    pub rejected: Vec<String>,
    /// Criteria that still have no test.
    pub unmapped: Vec<String>,
}

/// What the run needs to know about the specs. Journals store it.
#[derive(Serialize, Deserialize)]
struct SpecFacts {
    summary: SpecSummary,
    #[serde(default)]
    others: Vec<SpecSummary>,
    /// What to tell the user, if a spec has no criteria.
    no_criteria: Option<String>,
}

/// A criterion that no test claims.
#[derive(Serialize)]
struct OpenCriterion<'a> {
    /// What the model is to call it.
    id: String,
    criterion: &'a str,
    spec: &'a str,
    address: &'a str,
}

#[derive(Deserialize, JsonSchema)]
struct MapperAnswer {
    claims: Vec<ProposedClaim>,
}

#[derive(Deserialize, JsonSchema)]
struct ProposedClaim {
    /// The criterion's address, as listed.
    criterion: String,
    /// Test IDs, exactly as listed.
    tests: Vec<String>,
}

impl Suggest {
    pub fn new(options: Options) -> Result<Self, Failure> {
        Ok(Self {
            specs: options.select()?,
            config: options.config,
            flags: options.flags,
            write: false,
        })
    }

    pub fn writing(self, write: bool) -> Self {
        Self { write, ..self }
    }
}

impl Workflow for Suggest {
    const COMMAND: &'static str = "trace";
    const REUSES_ANSWERS: bool = true;
    type Detail = Suggestions;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.specs.target)
    }

    fn writes(&self) -> bool {
        self.write
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        0
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Suggestions> {
        self.specs.targets().iter().try_for_each(|target| target.admit(&self.config))?;
        let spec = run.step("spec", || self.read_spec())?;
        let report = |status, suggestions| {
            let mut report = Report::new(Self::COMMAND, status, suggestions);
            report.specs = std::iter::once(&spec.summary).chain(&spec.others).cloned().collect();
            report
        };
        match self.suggest(run, &spec) {
            Ok(found) if found.unmapped.is_empty() => Ok(report(Status::Clean, found)),
            Ok(found) => Ok(report(Status::Findings, found)),
            Err(halt) => Err(halt.with(report(Status::Error, Suggestions::default()))),
        }
    }
}

impl Suggest {
    fn tracers(&self) -> Result<Vec<Tracer>, Failure> {
        self.specs.load(&self.config, &self.flags)
    }

    fn read_spec(&self) -> Result<SpecFacts, Failure> {
        let tracers = self.tracers()?;
        Ok(SpecFacts {
            summary: tracers[0].summary(),
            others: tracers[1..].iter().map(Tracer::summary).collect(),
            no_criteria: specrev_trace::without_criteria(&tracers).into_iter().next(),
        })
    }

    fn open_criterion<'a>(&'a self, row: &'a Row, has_several_specs: bool) -> OpenCriterion<'a> {
        let (spec, id) = if has_several_specs {
            (&row.spec, format!("{}#{}", row.spec, row.id))
        } else {
            (&self.specs.target.path, row.id.clone())
        };
        OpenCriterion { id, criterion: &row.criterion, spec, address: &row.id }
    }

    fn suggest(&self, run: &mut Run<'_>, spec: &SpecFacts) -> Result<Suggestions, Halt> {
        self.specs.notice().iter().for_each(|line| run.announce(line));
        if let Some(message) = &spec.no_criteria {
            return Err(Failure::new(Status::Fail, message, "then run this again").into());
        }
        run.require_models(&[ROLE])?;
        let plan = run.step("plan", || self.tracers()?[0].plan())?;
        plan.notices().for_each(|line| run.announce(&line));
        let traced = run.step("trace", || {
            specrev_trace::trace_all(&self.tracers()?, &plan, false, &GapRules::default())
        })?;
        let rows = traced.detail.coverage_map.iter().filter(|row| row.status == Coverage::Missing);
        let open: Vec<_> =
            rows.map(|row| self.open_criterion(row, !spec.others.is_empty())).collect();
        let usable: Vec<_> =
            traced.tests.iter().filter(|test| test.result == TestResult::Passed).collect();
        if usable.is_empty() {
            let reason =
                traced.detail.problems.first().map_or("none asserts anything", String::as_str);
            let message = format!("no test could be suggested: {reason}");
            return Err(Failure::new(Status::Fail, message, "`specrev trace` shows the run").into());
        }

        let template = include_str!("../../prompts/trace/suggest.md");
        let task = prompt::render(template, &json!({"criteria": open}))?;
        let system = include_str!("../../prompts/trace/suggest-system.md");
        let room = parts::room(run.prompt_limit(ROLE)?, &Prompt::new(system, "", &task))?;
        let mut reader = FileReader::new(&self.specs.target.root);
        let files = run.step("tests", || {
            if open.is_empty() {
                Ok(Vec::new())
            } else {
                with_sources(&mut reader, &usable, |_, text, _| text.to_owned())
            }
        })?;
        let withheld = run.step("withheld", || Ok(reader.withheld))?;
        run.withhold(&withheld);
        let ask = |(index, part): (usize, &parts::Part)| {
            let prompt = Prompt::new(system, &part.text, &task);
            Ask::<MapperAnswer>::json(format!("map-{}", index + 1), ROLE, prompt)
        };
        run.stage("Matching tests to criteria");
        let parts = if files.is_empty() { Vec::new() } else { parts::pack(&files, room) };
        let asks: Vec<_> = parts.iter().enumerate().map(ask).collect();
        let answers = run.ask(&asks, OnFailure::Halt)?.into_iter().flatten();
        let claims = answers.flat_map(|answer| answer.claims).collect();
        let mut found = Suggestions::of(claims, &open, &traced);
        let sections = sections(&open, &found.suggestions);
        if !sections.is_empty() {
            found.map = map::render(&sections);
            if self.write {
                run.effect("write", &found.map, |_| map::add(&self.specs.target.root, &sections))?;
                found.written = true;
            }
        }
        Ok(found)
    }
}

/// The suggestions by spec, in the order of the criteria.
fn sections<'a>(
    open: &[OpenCriterion<'a>],
    suggestions: &'a BTreeMap<String, BTreeSet<String>>,
) -> Vec<map::Section<'a>> {
    let entry = |one: &OpenCriterion<'a>| {
        Some((one.address, suggestions.get(&one.id)?.iter().map(String::as_str).collect()))
    };
    let by_spec = open.chunk_by(|one, next| one.spec == next.spec);
    let sections =
        by_spec.map(|own| (own[0].spec, own.iter().filter_map(entry).collect::<Vec<_>>()));
    sections.filter(|(_, entries)| !entries.is_empty()).collect()
}

impl Suggestions {
    /// Keeps the claims that give a passing test to one of the `open` criteria.
    fn of(claims: Vec<ProposedClaim>, open: &[OpenCriterion], traced: &Traced) -> Self {
        let mut suggestions: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        let mut rejected = Vec::new();
        for ProposedClaim { criterion, tests } in claims {
            for id in tests {
                if open.iter().all(|row| row.id != criterion) {
                    rejected.push(format!("`{criterion}` is not a criterion that lacks a test"));
                    continue;
                }
                match traced.passing_test(&id) {
                    Ok(test) => {
                        _ = suggestions.entry(criterion.clone()).or_default().insert(test.id())
                    }
                    Err(reason) => rejected.push(format!("for `{criterion}`, {reason}")),
                }
            }
        }
        rejected.dedup();
        let ids = open.iter().map(|one| one.id.clone());
        let unmapped = ids.filter(|id| !suggestions.contains_key(id)).collect();
        Self { suggestions, rejected, unmapped, ..Self::default() }
    }
}

impl HasPaths for Suggestions {}
