//! The six reviewers, and what each is sent.

mod answers;
mod test_files;
mod tester;
pub(super) mod verdict;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_core::{Finding, ItemKind, Source};
use specrev_project::Failure;
use specrev_project::outbound::{FileReader, Withheld};
use specrev_run::model::{Effort, estimate_tokens};
use specrev_run::prompt::{self, Prompt};
use specrev_run::{Ask, Halt, OnFailure, Run};
use specrev_trace::{Plan, Row, Traced, Tracer};

use self::answers::{ReviewerAnswer, TesterAnswer};
use self::verdict::Verdict;
use super::change::{DIFF, Diffs, NARROW_CONTEXT, WIDE_CONTEXT, base::BaseCommit};
use super::pinned::PinnedInputs;
use crate::exports::wannabuild::WannaBuild;
use crate::judge::parts::{self, Part, Piece};
use crate::judge::{Code, Inquiry, Room};

const SYSTEM: &str = include_str!("../../../prompts/gate/system.md");
const SECURITY: &str = "security";
const TESTER: &str = "tester";
const ARCHITECTURE: &str = "architecture";
/// Beyond this, the files of a spec that state no requirement or criterion go to one reviewer.
const MOST_BACKGROUND_TOKENS: u64 = 4_000;
const MOST_SURROUNDING_TOKENS: u64 = 3_000;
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
        let context_lines =
            if tracer.config.review.code == Some(false) { WIDE_CONTEXT } else { NARROW_CONTEXT };
        let change = Diffs::read(tracer.root(), base, &plan.all_reports(), context_lines)?;
        let test_files = test_files::choose(tracer, traced, &change.files(), &mut reader)?;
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
        let roles = REVIEWERS.each_ref().map(|reviewer| self.role_of(reviewer, run));
        let mut room = Room::of(run, roles[0])?;
        for role in roles {
            room = std::cmp::min_by_key(room, Room::of(run, role)?, |room| room.left_beside(0));
        }
        let is_host = roles
            .iter()
            .all(|role| run.options().models.for_role(role).is_ok_and(|it| it.is_host()));
        let (root, table) = (self.tracer.root(), &self.tracer.config.review);
        let (code_key, diffs) = (format!("code-{}", self.round), &self.files.change.diffs);
        let mut code = Code::around_change(run, &code_key, is_host, root, table, diffs)?;
        let shared = self.shared(&code, room)?;
        let (mut inquiries, mut all_parts) = (Vec::new(), Vec::new());
        for (reviewer, role) in REVIEWERS.iter().zip(roles) {
            let parts = self.parts(reviewer, &shared, run.prompt_limit(role)?)?;
            for (index, part) in parts.iter().enumerate() {
                let task = self.task(reviewer, part, index, parts.len())?;
                let mut prompt = Prompt::new(SYSTEM, &format!("{shared}\n{}", part.text), &task);
                let may_look = code.has_room(room, prompt.tokens());
                if may_look {
                    prompt.text += &format!("\n{}", code.instructions(true, "")?);
                }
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
                let ask = ask.and_then(TesterAnswer::validated).effort(Some(Effort::High));
                inquiries.push(Inquiry { ask, may_look });
            }
            all_parts.push(parts);
        }
        run.stage(format!("Iteration {}: reviewing", self.round));
        let mut answers =
            code.ask(run, room, inquiries, OnFailure::HaltUnlessMalformed)?.into_iter();
        let make_verdicts = || {
            let mut coverage_map = self.traced.detail.coverage_map.clone();
            let mut verdicts = Vec::new();
            for (reviewer, parts) in REVIEWERS.iter().zip(&all_parts) {
                let answers = answers.by_ref().take(parts.len()).collect();
                verdicts.push(self.verdict(reviewer, parts, answers, &code, &mut coverage_map));
            }
            let rules = REVIEWERS.each_ref().map(|reviewer| reviewer.agent);
            let findings =
                [self.files.change.findings(), verdict::findings(&verdicts, &rules)].concat();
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

    /// The spec's files that every reviewer gets, and those that only the architecture reviewer does.
    fn spec_files(&self) -> (Vec<&Source>, Vec<&Source>) {
        let spec = &self.tracer.spec;
        let is_binding = |at: usize, source: &Source| {
            let mut own = spec.items().iter().filter(|item| item.document == at);
            at == 0
                || own.any(|item| matches!(item.kind, ItemKind::Requirement | ItemKind::Criterion))
                || self.tracer.criteria.iter().any(|it| it.location.file == source.path())
        };
        let all = || spec.documents().iter().map(|file| file.source());
        let (binding, background): (Vec<_>, Vec<_>) =
            all().enumerate().partition(|(at, source)| is_binding(*at, source));
        let tokens: u64 = background.iter().map(|(_, file)| estimate_tokens(file.text())).sum();
        if tokens <= MOST_BACKGROUND_TOKENS {
            return (all().collect(), Vec::new());
        }
        [binding, background].map(|files| files.into_iter().map(|(_, file)| file).collect()).into()
    }

    /// The part of the prompt that is the same for every reviewer.
    fn shared(&self, code: &Code, room: Room) -> Result<String, Failure> {
        let ChangedFiles { change, checkpoints, .. } = self.files;
        let (sources, background) = self.spec_files();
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
            "background": background.iter().map(|file| file.path()).collect::<Vec<_>>(),
            "checkpoints": checkpoints.chain(handoff).collect::<String>(),
            "files": abridged(change.diffs.iter().map(|diff| diff.file.clone())),
            "withheld": abridged(change.withheld.iter().map(|one| format!("{}: {}", one.file, one.reason))),
            "deleted_tests": abridged(change.deleted_tests.iter().cloned()),
            "command": self.pinned.plan.command,
            "tests": self.traced.detail.test_execution,
        });
        let mut text = prompt::render(include_str!("../../../prompts/gate/shared.md"), &facts)?;
        let excerpts = code.survey.fitting(MOST_SURROUNDING_TOKENS.min(room.left_beside(0) / 10));
        if !excerpts.is_empty() {
            let excerpts = prompt::enclose("code", "around the change", &excerpts.join("\n"));
            let template = include_str!("../../../prompts/gate/surroundings.md");
            text += &format!("\n{}", prompt::render(template, &json!({"excerpts": excerpts}))?);
        }
        Ok(text)
    }

    fn parts(
        &self,
        reviewer: &Reviewer,
        shared: &str,
        limit: Option<u64>,
    ) -> Result<Vec<Part>, Failure> {
        let task = self.task(reviewer, &Part::default(), 0, 2)?;
        let room = parts::room(limit, &Prompt::new(SYSTEM, shared, &task))?;
        let as_piece =
            |file: &&Source| Piece::new("spec", file.path(), &prompt::without_images(file.text()));
        let own = match reviewer.role {
            TESTER => self.files.test_files.clone(),
            ARCHITECTURE => self.spec_files().1.iter().map(as_piece).collect(),
            _ => Vec::new(),
        };
        Ok(parts::pack(&[&self.files.change.diffs[..], &own].concat(), room))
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
                row.tests.iter().map(|test| format!("{}: {}", test.id(), test.outcome())).collect();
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
