//! `trace --suggest`: a model proposes the map for an unmarked suite, and the run vets it.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::claims::map;
use super::{Coverage, Flags, Options, Plan, TestEvidence, TestResult, Traced, Tracer};
use crate::config::{Config, ConfigChoice};
use crate::load::{self, Target};
use crate::outbound::FileReader;
use crate::parts::Piece;
use crate::prompt::{self, Prompt};
use crate::run::{Ask, Halt, Run, RunReport, Site, Workflow};
use crate::{Failure, Status, parts};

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

    fn drive(&self, run: &mut Run<'_>, report: &mut RunReport<Suggestions>) -> Result<(), Halt> {
        let root = &self.target.root;
        self.target.admit(&self.config)?;
        let tracer =
            Tracer::new(self.target.clone(), Config::load(root, &self.config)?, &self.flags)?;
        tracer.complete(report);
        super::choice_of(&self.target).inspect(|line| run.announce(line));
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
        let answers = run.ask_all(&parts.iter().enumerate().map(ask).collect::<Vec<_>>())?;

        let found = &mut report.detail.own;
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

impl Traced {
    /// The test that a model named, if it ran, passed and asserts something.
    pub(crate) fn vet(&self, id: &str) -> Result<&TestEvidence, String> {
        let id = id.trim().trim_matches('`');
        let named = |test: &&TestEvidence| id.ends_with(&test.test_name) && test.id() == id;
        let worst =
            self.tests.iter().filter(named).max_by_key(|test| test.result != TestResult::Passed);
        match worst {
            Some(test) if test.result == TestResult::Passed => Ok(test),
            Some(test) => Err(format!("`{id}` {}", test.result)),
            None => Err(format!("there is no test `{id}`")),
        }
    }
}

/// Each file of tests, after a list of the tests in it and what they did.
pub(crate) fn with_sources(
    reader: &mut FileReader,
    tests: &[&TestEvidence],
) -> Result<Vec<Piece>, Failure> {
    let mut by_file: BTreeMap<&str, String> = BTreeMap::new();
    for test in tests {
        *by_file.entry(&test.test_file).or_default() +=
            &format!("{}: {}\n", test.id(), test.result);
    }
    let mut pieces = Vec::new();
    for (file, list) in by_file {
        pieces.push(Piece::new("test-results", file, &list));
        pieces.extend(reader.text(file)?.map(|text| Piece::new("test-file", file, &text)));
    }
    Ok(pieces)
}
