//! A run: one workflow, replayed from its journal and carried on from where that ends.
//!
//! A workflow is a plain function. All that it learns of the world comes through [`Run::step`],
//! [`Run::effect`] or a request, each under a key of its own. Called again, it is handed the
//! recorded results and so reaches the same place, having repeated nothing.

mod ask;
mod clock;
mod consult;
mod dispatch;
mod estimate;
mod frontend;
mod handover;
mod kept;
mod nested;
mod saved;
mod undecided;
mod workflow;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use specrev_project::outbound::Withheld;
use specrev_project::process::interrupt;
use specrev_project::store::state::{Lock, State};
use specrev_project::{Failure, Report, Status};

pub use self::ask::{Ask, OnFailure};
use self::clock::Clock;
pub use self::consult::{Question, Response, USER_ROLE};
pub use self::estimate::{Estimate, Range};
pub use self::frontend::{Audience, Frontend};
pub use self::handover::Waiting;
pub use self::kept::{Summary, cancel, list, prune};
pub use self::nested::Nested;
pub use self::saved::Saved;
pub use self::undecided::decides_nothing;
pub use self::workflow::{Ending, Halted, RunInfo};
pub use self::workflow::{Halt, RunReport, Site, Workflow};
use crate::journal::{Event, Journal, RunOptions, store};
use crate::model::{Backend, Usage};

/// Starts a run and takes it as far as it can go. `cwd` is absolute.
pub fn start<W: Workflow>(
    workflow: W,
    options: RunOptions,
    cwd: &Path,
    frontend: &dyn Frontend,
) -> RunReport<W::Detail> {
    begin(workflow, options, Mode::New, cwd, frontend)
}

/// What a run would cost. It calls nothing and keeps nothing.
pub fn estimate<W: Workflow>(
    workflow: W,
    options: RunOptions,
    cwd: &Path,
    frontend: &dyn Frontend,
) -> RunReport<W::Detail> {
    begin(workflow, options, Mode::Estimate, cwd, frontend)
}

fn begin<W: Workflow>(
    mut workflow: W,
    options: RunOptions,
    mode: Mode,
    cwd: &Path,
    frontend: &dyn Frontend,
) -> RunReport<W::Detail> {
    let site = workflow.site();
    let (root, subject) = (site.root.clone(), site.subject.to_owned());
    match Journal::begin(W::COMMAND, root, subject, &workflow, options) {
        Ok(journal) => Run::new(&workflow, journal, mode, cwd, frontend).drive(&workflow),
        Err(failure) => failed::<W>(failure),
    }
}

fn failed<W: Workflow>(failure: Failure) -> RunReport<W::Detail> {
    let mut report = Report::new(W::COMMAND, failure.status, W::Detail::default());
    report.fail(failure);
    report.with_run(RunInfo::default())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    New,
    Continued,
    Estimate,
}

type Precondition = Box<dyn Fn() -> Result<(), Failure>>;

pub struct Run<'a> {
    // First, so that the tree is free before the next process gets its turn at the journal.
    tree_lock: Option<Lock>,
    journal: Journal,
    mode: Mode,
    cwd: &'a Path,
    frontend: &'a dyn Frontend,
    writes: bool,
    reuses_answers: bool,
    precondition: Option<Precondition>,
    backends: HashMap<String, Arc<dyn Backend>>,
    /// Earlier runs on the same subject, newest first, once they have been needed.
    earlier: Option<Vec<Journal>>,
    /// Questions that the user has already passed over since this process began.
    passed_over: Vec<String>,
    /// See [`Self::attend`].
    is_attended: bool,
    /// What goes before the keys and request IDs of an inner workflow.
    scope: String,
    paused: nested::Paused,
    withheld: BTreeSet<Withheld>,
    follow_ups: estimate::FollowUps,
    stage: String,
    clock: Clock,
}

impl<'a> Run<'a> {
    fn new<W: Workflow>(
        workflow: &W,
        journal: Journal,
        mode: Mode,
        cwd: &'a Path,
        frontend: &'a dyn Frontend,
    ) -> Self {
        Self {
            tree_lock: None,
            clock: Clock::after(journal.usage.seconds),
            reuses_answers: W::REUSES_ANSWERS && !journal.options.fresh,
            journal,
            mode,
            cwd,
            frontend,
            writes: workflow.writes(),
            precondition: None,
            backends: HashMap::new(),
            earlier: None,
            passed_over: Vec::new(),
            is_attended: false,
            scope: String::new(),
            paused: nested::Paused::default(),
            withheld: BTreeSet::new(),
            follow_ups: estimate::FollowUps::default(),
            stage: String::new(),
        }
    }

    fn drive<W: Workflow>(mut self, workflow: &W) -> RunReport<W::Detail> {
        let (mut report, mut halt) = workflow::drive(workflow, &mut self);
        if self.is_estimate() && halt.is_none() {
            halt = Some(Halt::Estimated(Vec::new(), self.journal.usage.reused));
        }
        let mut info = RunInfo {
            name: self.journal.is_kept().then(|| store::name_from(&self.journal, self.cwd)),
            withheld: self.withheld.iter().cloned().collect(),
            model_notes: self.model_notes().into_iter().collect(),
            ..RunInfo::default()
        };
        match halt {
            None => {}
            Some(Halt::Failed(failure)) => report.fail(with_way_on(failure, &info)),
            Some(Halt::Waiting(requests)) => match self.hand_over(requests) {
                Ok(requests) => {
                    report.set_status(Status::Waiting);
                    info.requests = requests;
                }
                Err(failure) => report.fail(with_way_on(failure, &info)),
            },
            Some(Halt::Estimated(requests, reused)) => {
                report.set_status(Status::Estimate);
                info.estimate = Some(self.estimate(workflow, &requests, reused));
            }
        }
        report.root.clone_from(&self.journal.root);
        info.usage = self.usage();
        // The work is safe without this line, which only labels the run in `specrev runs`.
        let _ = self
            .journal
            .record(Event::Stopped { status: report.status, seconds: info.usage.seconds });
        report.with_run(info)
    }

    /// Looks at the world once, and from then on remembers what it saw.
    pub fn step<T: Serialize + DeserializeOwned>(
        &mut self,
        key: &str,
        look: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let key = &self.scoped(key);
        if let Some(seen) = self.journal.result(key)? {
            return Ok(seen);
        }
        self.keep_result(key, look()?)
    }

    /// Records a result, and returns it as a replay will.
    fn keep_result<T: Serialize + DeserializeOwned>(
        &mut self,
        key: &str,
        result: T,
    ) -> Result<T, Failure> {
        self.journal.record_result(key, &result)?;
        Ok(self.journal.result(key)?.unwrap_or(result))
    }

    /// What a step has recorded under `key`, if it has been taken.
    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Failure> {
        self.journal.result(&self.scoped(key))
    }

    /// Changes the world once. `intent` is on disk before `act` is called. If a process was cut
    /// off after that, `act` is given `true`, and must finish or adopt what it finds.
    pub fn effect<T: Serialize + DeserializeOwned>(
        &mut self,
        key: &str,
        intent: &impl Serialize,
        act: impl FnOnce(bool) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let key = &self.scoped(key);
        if let Some(done) = self.journal.result(key)? {
            return Ok(done);
        }
        stop_if_interrupted()?;
        self.keep()?;
        let was_begun = self.journal.intends(key);
        if !was_begun {
            self.journal.record_intent(key, intent)?;
        }
        let done = act(was_begun).or_else(|failure| stop_if_interrupted().and(Err(failure)))?;
        self.keep_result(key, done)
    }

    /// Records how the run stands, for other commands to read. Unlike a step's result, it is
    /// replaced as the run goes on, so the workflow must not act on it.
    pub fn publish(&mut self, key: &str, state: &impl Serialize) -> Result<(), Failure> {
        let state = serde_json::json!(state);
        if self.is_nested() || self.journal.result(key)?.as_ref() == Some(&state) {
            return Ok(());
        }
        self.journal.record_result(key, &state)
    }

    /// Sets what must still hold before anything is asked, such as that the spec is unchanged.
    pub fn require(&mut self, precondition: impl Fn() -> Result<(), Failure> + 'static) {
        self.precondition = Some(Box::new(precondition));
    }

    /// Has the report name these files as kept from the model.
    pub fn withhold(&mut self, files: &[Withheld]) {
        self.withheld.extend(files.iter().cloned());
    }

    /// Names what is going on, for the progress line.
    pub fn stage(&mut self, stage: impl Into<String>) {
        self.stage = stage.into();
    }

    /// Tells the user something, unless the run is being continued and has told them already.
    pub fn announce(&self, line: &str) {
        if !self.is_continued() && !self.is_nested() {
            self.frontend.announce(line);
        }
    }

    pub fn is_continued(&self) -> bool {
        self.mode == Mode::Continued
    }

    pub fn is_estimate(&self) -> bool {
        self.mode == Mode::Estimate
    }

    pub fn options(&self) -> &RunOptions {
        &self.journal.options
    }

    /// Where the run may keep files of its own.
    pub fn folder(&mut self) -> Result<PathBuf, Failure> {
        self.keep()?;
        Ok(self.journal.folder())
    }

    fn usage(&self) -> Usage {
        let seconds = (self.clock.read().as_secs_f64() * 1e3).round() / 1e3;
        Usage { seconds, ..self.journal.usage }
    }

    /// Puts the journal on disk. A run that fails before it asks or changes anything leaves none.
    fn keep(&mut self) -> Result<(), Failure> {
        if self.is_estimate() {
            return Ok(());
        }
        if self.writes && self.tree_lock.is_none() {
            self.tree_lock = Some(State::open(&self.journal.root)?.lock_tree()?);
        }
        self.journal.keep()
    }

    /// Comes before anything is put to a model, a host or a person.
    fn before_asking(&mut self) -> Result<(), Failure> {
        stop_if_interrupted()?;
        self.keep()?;
        self.precondition.as_ref().map_or(Ok(()), |precondition| precondition())
    }

    fn earlier_runs(&mut self) -> &[Journal] {
        self.earlier.get_or_insert_with(|| store::on_the_same_subject(&self.journal))
    }
}

/// Says how to carry on, if the run was kept and can go on after this failure.
fn with_way_on(mut failure: Failure, info: &RunInfo) -> Failure {
    if let Some(name) = &info.name
        && failure.status.is_resumable()
    {
        failure.help = format!("{}; `specrev resume {name}` carries on", failure.help);
    }
    failure
}

fn stop_if_interrupted() -> Result<(), Failure> {
    if interrupt::is_requested() {
        return Err(Failure::new(Status::Interrupted, "interrupted", "nothing was lost"));
    }
    Ok(())
}
