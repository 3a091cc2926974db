//! `trace --suggest`: a model proposes the map for an unmarked suite, and the run vets it.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::{self, Target};
use specrev_project::outbound::FileReader;
use specrev_project::paths::HasPaths;
use specrev_project::{Failure, Report, Status};
use specrev_run::prompt::{self, Prompt};
use specrev_run::{Ask, Ending, Halt, OnFailure, Run, Site, Workflow};
use specrev_trace::{Coverage, Flags, Options, Plan, TestResult, Traced, Tracer, map};

use crate::judge::{parts, with_sources};

const ROLE: &str = "mapper";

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

#[derive(Deserialize, JsonSchema)]
struct Answer {
    claims: Vec<Claim>,
}

#[derive(Deserialize, JsonSchema)]
struct Claim {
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
        let mut report = Report::new(Self::COMMAND, Status::Error, Suggestions::default());
        match self.fill(run, &mut report) {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

impl Suggest {
    fn fill(&self, run: &mut Run<'_>, report: &mut Report<Suggestions>) -> Result<(), Halt> {
        let root = &self.target.root;
        self.target.admit(&self.config)?;
        let tracer =
            Tracer::new(self.target.clone(), Config::load(root, &self.config)?, &self.flags)?;
        tracer.complete(report);
        specrev_trace::choice_of(&self.target).inspect(|line| run.announce(line));
        if tracer.criteria.is_empty() {
            return Err(
                Failure::new(Status::Fail, tracer.no_criteria(), "then run this again").into()
            );
        }
        run.require_models(&[ROLE])?;
        let plan: Plan = run.step("plan", || tracer.plan())?;
        plan.announcement.iter().for_each(|line| run.announce(line));
        let traced: Traced = run.step("trace", || tracer.trace(&plan, false))?;
        let open: Vec<_> = traced
            .detail
            .coverage_map
            .iter()
            .filter(|row| row.status == Coverage::Missing)
            .collect();
        let usable: Vec<_> =
            traced.tests.iter().filter(|test| test.result == TestResult::Passed).collect();
        if usable.is_empty() {
            let reason =
                traced.detail.problems.first().map_or("none asserts anything", String::as_str);
            let message = format!("no test could be suggested: {reason}");
            return Err(Failure::new(Status::Fail, message, "`specrev trace` shows the run").into());
        }

        let own = prompt::render(
            include_str!("../../prompts/trace/suggest.md"),
            &json!({"criteria": open}),
        )?;
        let system = include_str!("../../prompts/trace/suggest-system.md");
        let room = parts::room(run.prompt_limit(ROLE)?, &Prompt::new(system, "", &own))?;
        let mut reader = FileReader::new(root);
        let files = run.step("tests", || {
            if open.is_empty() { Ok(Vec::new()) } else { with_sources(&mut reader, &usable) }
        })?;
        let withheld = run.step("withheld", || Ok(reader.withheld))?;
        run.withhold(&withheld);
        let ask = |(index, part): (usize, &parts::Part)| {
            Ask::<Answer>::json(
                format!("map-{}", index + 1),
                ROLE,
                Prompt::new(system, &part.text, &own),
            )
        };
        run.stage("Matching tests to criteria");
        let parts = if files.is_empty() { Vec::new() } else { parts::pack(&files, room) };
        let answers = run
            .ask(&parts.iter().enumerate().map(ask).collect::<Vec<_>>(), OnFailure::Halt)?
            .into_iter()
            .flatten();

        let found = &mut report.detail;
        for Claim { criterion, tests } in answers.into_iter().flat_map(|answer| answer.claims) {
            for id in tests {
                match traced.vet(&id) {
                    _ if open.iter().all(|row| row.id != criterion) => {
                        found
                            .rejected
                            .push(format!("`{criterion}` is not a criterion that lacks a test"));
                    }
                    Err(reason) => found.rejected.push(format!("for `{criterion}`, {reason}")),
                    Ok(test) => {
                        _ = found
                            .suggestions
                            .entry(criterion.clone())
                            .or_default()
                            .insert(test.id())
                    }
                }
            }
        }
        found.rejected.dedup();
        let tests_of =
            |id: &str| Some(found.suggestions.get(id)?.iter().map(String::as_str).collect());
        let entries: Vec<_> =
            open.iter().filter_map(|row| Some((row.id.as_str(), tests_of(&row.id)?))).collect();
        if !entries.is_empty() {
            found.map = map::render(&self.target.path, &entries);
        }
        found.unmapped = open
            .iter()
            .map(|row| row.id.clone())
            .filter(|id| !found.suggestions.contains_key(id))
            .collect();
        let status = if found.unmapped.is_empty() { Status::Clean } else { Status::Findings };
        report.set_status(status);
        Ok(())
    }
}

impl HasPaths for Suggestions {}
