//! The six reviewers, and what each is sent.

mod answers;
mod tester;
pub(super) mod verdict;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_core::Finding;
use specrev_project::Failure;
use specrev_project::outbound::{FileReader, Withheld};
use specrev_run::model::Effort;
use specrev_run::prompt::{self, Prompt};
use specrev_run::{Ask, Halt, OnFailure, Run};
use specrev_trace::{Plan, Row, Traced, Tracer};

use self::answers::{ReviewerAnswer, TesterAnswer};
use self::verdict::Verdict;
use super::change::{DIFF, Diffs, base::BaseCommit};
use super::pinned::PinnedInputs;
use crate::exports::wannabuild::WannaBuild;
use crate::judge::parts::{self, Part, Piece};

const SYSTEM: &str = include_str!("../../../prompts/gate/system.md");
const SECURITY: &str = "security";
const TESTER: &str = "tester";
/// Every part repeats the lists of what changed, so they must not grow with the change.
const MOST_LISTED: usize = 100;
/// The role whose model, if the user named one, takes over when the change is sensitive.
const STRONGEST: &str = "strongest";

pub(super) struct Reviewer {
    pub role: &'static str,
    agent: &'static str,
    brief: &'static str,
}

macro_rules! reviewer {
    ($role:literal, $agent:literal) => {
        Reviewer {
            role: $role,
            agent: $agent,
            brief: include_str!(concat!("../../../prompts/gate/", $role, ".md")),
        }
    };
}

/// The tester comes last.
pub(super) const REVIEWERS: [Reviewer; 6] = [
    reviewer!("security", "security-reviewer"),
    reviewer!("performance", "performance-reviewer"),
    reviewer!("architecture", "architecture-reviewer"),
    reviewer!("testing", "testing-reviewer"),
    reviewer!("simplifier", "code-simplifier"),
    reviewer!("tester", "integration-tester"),
];

/// All that one iteration puts before the reviewers.
pub(super) struct ReviewInput<'a> {
    pub round: usize,
    pub tracer: &'a Tracer,
    pub pinned: &'a PinnedInputs,
    pub traced: &'a Traced,
    pub files: &'a ChangedFiles,
    /// What the implementer handed over, if anything.
    pub handoff: Option<&'a Value>,
}

/// What is read from the work tree for an iteration. Journals store it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ChangedFiles {
    pub change: Diffs,
    test_files: Vec<Piece>,
    checkpoints: Vec<Piece>,
    /// The test files and checkpoints that are left out.
    #[serde(default)]
    pub withheld: Vec<Withheld>,
}

/// What the reviewers found in an iteration. Journals store it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ReviewResult {
    pub verdicts: Vec<Verdict>,
    pub findings: Vec<Finding>,
    /// The test run's rows, with the tests that the tester added to them.
    pub coverage_map: Vec<Row>,
}

impl ChangedFiles {
    pub(super) fn read(
        tracer: &Tracer,
        base: &BaseCommit,
        plan: &Plan,
        traced: &Traced,
    ) -> Result<Self, Failure> {
        let (mut reader, mut checkpoints) = (FileReader::new(tracer.root()), Vec::new());
        let project = WannaBuild::of(&tracer.target);
        for checkpoint in project.iter().flat_map(WannaBuild::latest_checkpoints) {
            if reader.allows(checkpoint.path())? {
                checkpoints.push(Piece::new("checkpoint", checkpoint.path(), checkpoint.text()));
            }
        }
        let change = Diffs::read(tracer.root(), base, &plan.all_reports())?;
        let test_files = tester::test_files(tracer, traced, &mut reader)?;
        Ok(Self { change, test_files, checkpoints, withheld: reader.withheld })
    }
}

impl ReviewInput<'_> {
    /// Asks all six at once, each about every part.
    pub(super) fn review(&self, run: &mut Run<'_>) -> Result<ReviewResult, Halt> {
        let key = format!("verdicts-{}", self.round);
        if let Some(result) = run.recall(&key)? {
            return Ok(result);
        }
        let shared = self.shared()?;
        let (mut asks, mut all_parts) = (Vec::new(), Vec::new());
        for reviewer in &REVIEWERS {
            let role = self.role_of(reviewer, run);
            let parts = self.parts(reviewer, &shared, run.prompt_limit(role)?)?;
            for (index, part) in parts.iter().enumerate() {
                let task = self.task(reviewer, part, index, parts.len())?;
                let prompt = Prompt::new(SYSTEM, &format!("{shared}\n{}", part.text), &task);
                let suffix =
                    if parts.len() > 1 { format!("-part-{}", index + 1) } else { String::new() };
                let id = format!("{}-{}{suffix}", reviewer.role, self.round);
                let is_whole = parts.len() == 1;
                let ask = if reviewer.role == TESTER {
                    Ask::<TesterAnswer>::json(id, role, prompt).and_then(move |answer| {
                        tester::validate(&answer.criteria, &self.tracer.criteria, is_whole)
                            .map(|()| answer)
                    })
                } else {
                    Ask::<ReviewerAnswer>::json(id, role, prompt)
                        .and_then(|review| Ok(TesterAnswer { criteria: Vec::new(), review }))
                };
                asks.push(ask.and_then(TesterAnswer::validated).effort(Some(Effort::High)));
            }
            all_parts.push(parts);
        }
        run.stage(format!("Iteration {}: reviewing", self.round));
        let mut answers = run.ask(&asks, OnFailure::HaltUnlessMalformed)?.into_iter();
        let make_verdicts = || {
            let mut coverage_map = self.traced.detail.coverage_map.clone();
            let (mut verdicts, mut findings) = (Vec::new(), self.files.change.findings());
            for (reviewer, parts) in REVIEWERS.iter().zip(&all_parts) {
                let answers = answers.by_ref().take(parts.len()).collect();
                let verdict = self.verdict(reviewer, parts, answers, &mut coverage_map);
                findings.extend(verdict.findings(reviewer.agent));
                verdicts.push(verdict);
            }
            Ok(ReviewResult { verdicts, findings, coverage_map })
        };
        Ok(run.step(&key, make_verdicts)?)
    }

    fn role_of(&self, reviewer: &Reviewer, run: &Run<'_>) -> &'static str {
        let has_model = |role| run.options().models.by_role.contains_key(role);
        let takes_over =
            has_model(STRONGEST) && !has_model(reviewer.role) && self.files.change.is_sensitive();
        if takes_over { STRONGEST } else { reviewer.role }
    }

    /// The part of the prompt that is the same for every reviewer.
    fn shared(&self) -> Result<String, Failure> {
        let ChangedFiles { change, checkpoints, .. } = self.files;
        let sources = self.tracer.spec.documents().iter().map(|file| file.source());
        let spec = prompt::enclose_files("spec", sources);
        let principles = self.pinned.principles.iter();
        let principles = principles.map(|(file, text)| prompt::enclose("principles", file, text));
        let checkpoints =
            checkpoints.iter().map(|piece| prompt::enclose(&piece.kind, &piece.file, &piece.text));
        let handoff = self
            .handoff
            .map(|handoff| prompt::enclose("checkpoint", "hand-off", &format!("{handoff:#}")));
        let facts = json!({
            "spec": spec + &principles.collect::<String>(),
            "checkpoints": checkpoints.chain(handoff).collect::<String>(),
            "files": abridged(change.diffs.iter().map(|diff| diff.file.clone())),
            "withheld": abridged(change.withheld.iter().map(|one| format!("{}: {}", one.file, one.reason))),
            "deleted_tests": abridged(change.deleted_tests.iter().cloned()),
            "command": self.pinned.plan.command,
            "tests": self.traced.detail.test_execution,
        });
        prompt::render(include_str!("../../../prompts/gate/shared.md"), &facts)
    }

    fn parts(
        &self,
        reviewer: &Reviewer,
        shared: &str,
        limit: Option<u64>,
    ) -> Result<Vec<Part>, Failure> {
        let task = self.task(reviewer, &Part::default(), 0, 2)?;
        let room = parts::room(limit, &Prompt::new(SYSTEM, shared, &task))?;
        let test_files = if reviewer.role == TESTER { &self.files.test_files[..] } else { &[] };
        Ok(parts::pack(&[&self.files.change.diffs[..], test_files].concat(), room))
    }

    fn task(
        &self,
        reviewer: &Reviewer,
        part: &Part,
        index: usize,
        parts: usize,
    ) -> Result<String, Failure> {
        let criterion = |row: &Row| {
            let tests: Vec<_> =
                row.tests.iter().map(|test| format!("{}: {}", test.id(), test.result)).collect();
            json!({"id": row.id, "text": row.criterion, "tests": tests})
        };
        let criteria: Vec<_> = self.traced.detail.coverage_map.iter().map(criterion).collect();
        let brief = prompt::render(reviewer.brief, &json!({"criteria": criteria, "parts": parts}))?;
        let facts = json!({"brief": brief.trim_end(), "files": changed_in(part), "part": index + 1, "parts": parts});
        prompt::render(include_str!("../../../prompts/gate/task.md"), &facts)
    }
}

fn abridged(all: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = all.len().saturating_sub(MOST_LISTED);
    all.take(MOST_LISTED).chain((more > 0).then(|| format!("and {more} more"))).collect()
}

fn changed_in(part: &Part) -> Vec<&str> {
    let mut files: Vec<_> =
        part.holds.iter().filter(|(kind, _)| kind == DIFF).map(|(_, file)| file.as_str()).collect();
    files.dedup();
    files
}
