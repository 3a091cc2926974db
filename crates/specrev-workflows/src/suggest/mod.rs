//! `trace --suggest`: a model proposes the map for an unmarked suite, and the test run checks it.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_project::config::ConfigChoice;
use specrev_project::load::{self, Target};
use specrev_project::outbound::FileReader;
use specrev_project::paths::HasPaths;
use specrev_project::{Failure, Report, SpecSummary, Status};
use specrev_run::prompt::{self, Prompt};
use specrev_run::{Ask, Ending, Halt, OnFailure, Run, Site, Workflow};
use specrev_trace::{Coverage, Flags, Options, Row, TestResult, Traced, Tracer, map};

use crate::judge::{parts, with_sources};

const ROLE: &str = "mapper";

/// The inputs of a run. Journals store them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Suggest {
    target: Target,
    config: ConfigChoice,
    flags: Flags,
}

#[derive(Debug, Default, Serialize)]
pub struct Suggestions {
    /// The tests proposed for each address.
    pub suggestions: BTreeMap<String, BTreeSet<String>>,
    /// The same, as the text of a map file.
    pub map: String,
    /// Proposals that the run does not bear out.
    pub rejected: Vec<String>,
    /// Criteria that still have no test.
    pub unmapped: Vec<String>,
}

/// What the run needs to know about the spec. Journals store it.
#[derive(Serialize, Deserialize)]
struct SpecFacts {
    summary: SpecSummary,
    /// What to tell the user, if it has no criteria.
    no_criteria: Option<String>,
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
        let target = load::resolve(options.spec.as_deref(), options.dialect)?;
        Ok(Self { target, config: options.config, flags: options.flags })
    }
}

impl Workflow for Suggest {
    const COMMAND: &'static str = "trace";
    const REUSES_ANSWERS: bool = true;
    type Detail = Suggestions;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.target)
    }

    fn writes(&self) -> bool {
        false
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        0
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Suggestions> {
        self.target.admit(&self.config)?;
        let spec = run.step("spec", || self.read_spec())?;
        let report = |status, suggestions| {
            let mut report = Report::new(Self::COMMAND, status, suggestions);
            report.specs.push(spec.summary.clone());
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
    fn tracer(&self) -> Result<Tracer, Failure> {
        Tracer::load(self.target.clone(), &self.config, &self.flags)
    }

    fn read_spec(&self) -> Result<SpecFacts, Failure> {
        let tracer = self.tracer()?;
        let no_criteria = tracer.criteria.is_empty().then(|| tracer.no_criteria());
        Ok(SpecFacts { summary: self.target.summary(&tracer.spec), no_criteria })
    }

    fn suggest(&self, run: &mut Run<'_>, spec: &SpecFacts) -> Result<Suggestions, Halt> {
        if let Some(line) = specrev_trace::chosen_spec_notice(&self.target) {
            run.announce(&line);
        }
        if let Some(message) = &spec.no_criteria {
            return Err(Failure::new(Status::Fail, message, "then run this again").into());
        }
        run.require_models(&[ROLE])?;
        let plan = run.step("plan", || self.tracer()?.plan())?;
        plan.announcement.iter().for_each(|line| run.announce(line));
        let traced = run.step("trace", || self.tracer()?.trace(&plan, false))?;
        let rows = traced.detail.coverage_map.iter();
        let open: Vec<_> = rows.filter(|row| row.status == Coverage::Missing).collect();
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
        let mut reader = FileReader::new(&self.target.root);
        let files = run.step("tests", || {
            if open.is_empty() { Ok(Vec::new()) } else { with_sources(&mut reader, &usable) }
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
        Ok(Suggestions::of(&self.target.path, claims, &open, &traced))
    }
}

impl Suggestions {
    /// Keeps the claims that give a passing test to one of the `open` criteria.
    fn of(spec: &str, claims: Vec<ProposedClaim>, open: &[&Row], traced: &Traced) -> Self {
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
        let (mut entries, mut unmapped) = (Vec::new(), Vec::new());
        for Row { id, .. } in open {
            match suggestions.get(id) {
                Some(tests) => entries.push((&**id, tests.iter().map(String::as_str).collect())),
                None => unmapped.push(id.clone()),
            }
        }
        let map = if entries.is_empty() { String::new() } else { map::render(spec, &entries) };
        Self { suggestions, map, rejected, unmapped }
    }
}

impl HasPaths for Suggestions {}
