//! The formats of the gate's records. Other tools write some of them too, so those keep the keys
//! that specrev does not know, in `other`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use specrev_project::Status;
use specrev_trace::{Counts, Coverage};

use crate::exports::wannabuild;
use crate::gate::DEFAULT_ROUNDS;
use crate::gate::report::{GateDetail, SetupAttempt};
use crate::gate::reviewers::{REVIEWERS, verdict::Verdict};

/// `last.json`: how the last gate ended. An override trusts only this record.
#[derive(Serialize, Deserialize)]
pub(crate) struct LastResult {
    pub version: u64,
    pub status: Status,
    pub max_rounds: usize,
    pub detail: GateDetail,
}

/// `loop-state.json`.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LoopState {
    pub current_iteration: usize,
    pub max_iterations: usize,
    pub base_reviewer_count: usize,
    pub status: String,
    pub iterations: Vec<IterationEntry>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct IterationEntry {
    pub iteration: usize,
    timestamp: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    routing_reason: Option<String>,
    active_reviewers: Vec<String>,
    /// A copy of each agent's verdict file, whoever wrote it.
    verdicts: Map<String, Value>,
    pass_count: usize,
    fail_count: usize,
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// `review/AGENT-iter-N.json`.
#[derive(Serialize)]
pub(super) struct VerdictFile<'a> {
    #[serde(flatten)]
    verdict: &'a Verdict,
    iteration: usize,
    #[serde(flatten)]
    test_run: Option<TestRun<'a>>,
}

/// What the tester's verdict file holds beside the verdict.
#[derive(Serialize)]
struct TestRun<'a> {
    hard_gate: bool,
    test_execution: Counts,
    coverage_map: Vec<CoverageEntry<'a>>,
    missing_criteria: Vec<&'a str>,
    evidence: CommandsRun<'a>,
}

#[derive(Serialize)]
struct CoverageEntry<'a> {
    id: &'a str,
    criterion: &'a str,
    status: Coverage,
    #[serde(skip_serializing_if = "Option::is_none")]
    test_file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test_name: Option<&'a str>,
}

#[derive(Serialize)]
struct CommandsRun<'a> {
    commands_run: Vec<&'a str>,
}

/// `outputs/acquisition-log.json`. WannaBuild reads either form, and its own entries are kept.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum AcquisitionLog {
    List(Vec<Value>),
    Object {
        #[serde(default)]
        attempts: Vec<Value>,
        #[serde(flatten)]
        other: Map<String, Value>,
    },
}

impl Default for LoopState {
    fn default() -> Self {
        Self {
            current_iteration: 0,
            max_iterations: DEFAULT_ROUNDS,
            base_reviewer_count: REVIEWERS.len(),
            status: "in_progress".to_owned(),
            iterations: Vec::new(),
            other: Map::new(),
        }
    }
}

impl LoopState {
    /// Makes `entry` the current iteration, in place of any that has its number.
    pub(super) fn add(&mut self, entry: IterationEntry) {
        self.current_iteration = entry.iteration;
        self.iterations.retain(|earlier| earlier.iteration != entry.iteration);
        self.iterations.push(entry);
    }
}

impl IterationEntry {
    pub(super) fn new(iteration: usize, files: Vec<Value>) -> Self {
        let pass_count = files.iter().filter(|file| file["status"] == "PASS").count();
        let agent = |file: &Value| file["agent"].as_str().unwrap_or_default().to_owned();
        let verdicts: Map<_, _> = files.iter().map(|file| (agent(file), file.clone())).collect();
        Self {
            iteration,
            timestamp: wannabuild::now(),
            routing_reason: Some("full_set".to_owned()),
            active_reviewers: verdicts.keys().cloned().collect(),
            verdicts,
            pass_count,
            fail_count: files.len() - pass_count,
            other: Map::new(),
        }
    }

    /// Adds the user's reason and the reviewers that they overrode, if they did.
    pub(super) fn with_override(mut self, detail: &GateDetail) -> Self {
        if let Some(reason) = &detail.override_reason {
            let failed = detail.verdicts.iter().filter(|verdict| !verdict.passes());
            let reviewers: Vec<_> = failed.map(|verdict| &verdict.agent).collect();
            self.other.insert("override".into(), json!({"reason": reason, "reviewers": reviewers}));
        }
        self
    }
}

impl<'a> VerdictFile<'a> {
    pub(super) fn new(verdict: &'a Verdict, detail: &'a GateDetail) -> Self {
        let GateDetail { trace, feedback, .. } = detail;
        let entries = trace.coverage_map.iter().map(|row| CoverageEntry {
            id: &row.id,
            criterion: &row.criterion,
            status: row.status,
            test_file: row.test_file.as_deref(),
            test_name: row.test_name.as_deref(),
        });
        let gaps = trace.coverage_map.iter().filter(|row| row.status != Coverage::Covered);
        let commands_run = trace.evidence.iter().map(|run| run.command.as_str()).collect();
        let test_run = verdict.is_from_tester().then(|| TestRun {
            hard_gate: true,
            test_execution: trace.test_execution,
            coverage_map: entries.collect(),
            missing_criteria: gaps.map(|row| row.criterion.as_str()).collect(),
            evidence: CommandsRun { commands_run },
        });
        Self { verdict, iteration: feedback.iteration, test_run }
    }
}

impl Default for AcquisitionLog {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

impl AcquisitionLog {
    pub(super) fn add(&mut self, attempt: &SetupAttempt) {
        let (Self::List(attempts) | Self::Object { attempts, .. }) = self;
        if !attempts.contains(&json!(attempt)) {
            attempts.push(json!(attempt));
        }
    }
}
