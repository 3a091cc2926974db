//! The gate's verdicts, loop state, acquisition log and decision notes. They have WannaBuild's
//! layout in every project. Each write may be repeated without harm.

mod stored;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::json;
use specrev_project::load::Target;
use specrev_project::store::records::RecordFolder;
use specrev_project::store::{state, version};
use specrev_project::{Failure, Status, outbound};
use specrev_run::prompt;
use specrev_trace::evidence;

pub(super) use self::stored::LastResult;
use self::stored::{AcquisitionLog, IterationEntry, LoopState, VerdictFile};
use super::report::{GateDetail, SetupAttempt};
use crate::exports::wannabuild::{self, LOOP_STATE, WannaBuild};

const ACQUISITION_LOG: &str = "outputs/acquisition-log.json";
const DECISIONS: &str = "decisions.md";
const LAST_RESULT: &str = "last.json";
/// The version in `last.json`. It stands for the whole folder, as the other files have none.
const VERSION: u64 = 1;

pub(super) struct GateRecords<'a> {
    target: &'a Target,
    pub wannabuild: Option<WannaBuild<'a>>,
    /// The project path of `folder`.
    pub path: String,
    /// WannaBuild's folder in its projects, and otherwise the same as `private`.
    folder: RecordFolder,
    /// The spec's folder under `.specrev/`, which never comes with a clone.
    private: RecordFolder,
}

impl<'a> GateRecords<'a> {
    pub(super) fn of(target: &'a Target) -> Self {
        let private = format!("{}/gate/{}", state::FOLDER, evidence::slug(&target.path));
        let wannabuild = WannaBuild::of(target);
        let path = if wannabuild.is_some() { target.path.clone() } else { private.clone() };
        let folder = RecordFolder::new(&target.root, &path);
        let private = RecordFolder::new(&target.root, &private);
        Self { target, wannabuild, path, folder, private }
    }

    /// Fails if a later specrev has written these records.
    pub(super) fn last_result(&self) -> Result<Option<LastResult>, Failure> {
        version::read_json(&self.target.root.join(self.private.path(LAST_RESULT)), VERSION)
    }

    /// New iterations are numbered on from this one, so that no verdict is written over.
    pub(super) fn last_iteration(&self) -> usize {
        let state: LoopState = self.read(LOOP_STATE).unwrap_or_default();
        let in_state = state.iterations.iter().map(|entry| entry.iteration);
        let in_files = self.verdict_files().into_iter().map(|(number, _)| number);
        let numbers = in_state.chain([state.current_iteration]).chain(in_files);
        // Larger numbers are passed over, so that counting on cannot overflow.
        numbers.filter(|&number| u32::try_from(number).is_ok()).max().unwrap_or(0)
    }

    /// Records the last iteration in `detail`, and the status that it led to.
    pub(super) fn record(
        &self,
        detail: &GateDetail,
        status: Status,
        max_rounds: usize,
    ) -> Result<(), Failure> {
        let mut state: LoopState = self.read_for_update(LOOP_STATE)?;
        let iteration = detail.feedback.iteration;
        if !detail.verdicts.is_empty() {
            let mut verdicts = Vec::new();
            for verdict in &detail.verdicts {
                let file = VerdictFile::new(verdict, detail);
                let name = format!("review/{}-iter-{iteration}.json", verdict.agent);
                self.folder.write_json(&name, &file)?;
                verdicts.push(json!(file));
            }
            state.add(IterationEntry::new(iteration, verdicts).with_override(detail));
            state.max_iterations =
                (iteration - detail.pass_counts.len()).saturating_add(max_rounds);
            state.base_reviewer_count = detail.verdicts.len();
        }
        self.save_with_status(state, status)?;
        let last = LastResult { version: VERSION, status, max_rounds, detail: detail.clone() };
        self.private.write_json(LAST_RESULT, &last)
    }

    pub(super) fn record_stop(&self, reason: &str) -> Result<(), Failure> {
        self.note(&format!("The review stopped for the user: {reason}"))?;
        self.save_with_status(self.read_for_update(LOOP_STATE)?, Status::Blocked)
    }

    fn save_with_status(&self, mut state: LoopState, status: Status) -> Result<(), Failure> {
        state.status =
            if status == Status::Failed { "in_progress".to_owned() } else { status.to_string() };
        self.folder.write_json(LOOP_STATE, &state)?;
        self.wannabuild.as_ref().map_or(Ok(()), |project| project.record_status(status))
    }

    pub(super) fn rebuild_loop_state(&self) -> Result<(), Failure> {
        let mut state = LoopState::default();
        for files in self.verdict_files().chunk_by(|a, b| a.0 == b.0) {
            let verdicts = files.iter().map(|(_, file)| self.read(file).unwrap_or_default());
            state.add(IterationEntry::new(files[0].0, verdicts.collect()));
        }
        self.folder.write_json(LOOP_STATE, &state)
    }

    /// The iteration and the name of each verdict file, in order.
    fn verdict_files(&self) -> Vec<(usize, String)> {
        let numbered = |name: String| {
            let number: u32 = name.strip_suffix(".json")?.rsplit_once("-iter-")?.1.parse().ok()?;
            Some((number as usize, format!("review/{name}")))
        };
        let mut files: Vec<_> =
            self.folder.list("review").into_iter().filter_map(numbered).collect();
        files.sort();
        files
    }

    pub(super) fn log_attempt(&self, attempt: &SetupAttempt) -> Result<(), Failure> {
        let mut log: AcquisitionLog = self.read_for_update(ACQUISITION_LOG)?;
        log.add(attempt);
        self.folder.write_json(ACQUISITION_LOG, &log)
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_value(self.folder.read_json(name)?).ok()
    }

    /// A file that cannot be read is set aside, and a new record is begun.
    fn read_for_update<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, Failure> {
        match self.read(name) {
            Some(record) => Ok(record),
            None => wannabuild::set_aside_broken(&self.folder, name).map(|_| T::default()),
        }
    }

    /// Appends a dated line to the decision notes.
    pub(super) fn note(&self, text: &str) -> Result<(), Failure> {
        let date = Timestamp::now().strftime("%Y-%m-%d");
        let line = format!("- {date} (specrev): {}\n", prompt::one_line(&outbound::mask(text)));
        if !self.folder.has(DECISIONS) {
            return self.folder.update(DECISIONS, None, &format!("# Decisions\n\n{line}"));
        }
        let notes = self.folder.read(DECISIONS)?;
        let before = notes.text();
        if before.trim_end().ends_with(line.trim_end()) {
            return Ok(());
        }
        let gap = if before.is_empty() || before.ends_with(['\n', '\r']) { "" } else { "\n" };
        let line = format!("{gap}{line}");
        let addition = notes.with_line_endings_at(before.len(), &line);
        self.folder.update(DECISIONS, Some(before), &format!("{before}{addition}"))
    }
}
