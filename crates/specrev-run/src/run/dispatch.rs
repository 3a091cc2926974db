//! Sends a batch of requests, within the budget, and records each answer as it comes.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use specrev_project::process::interrupt;
use specrev_project::{Failure, Status};

use super::{Halt, Run, stop_if_interrupted};
use crate::journal::{Origin, RecordedRequest};
use crate::model::{self, Activity, Backend, Call, Effort, Model, Reply, Tokens, Usage};

const MODEL_NOTES: &str = "model-notes";
/// While no answer comes, progress is shown this often at first, and then less often.
const PROGRESS_PAUSES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(30)];

pub(super) struct Pending {
    pub asked: RecordedRequest,
    pub model: Model,
    pub shared_prefix: usize,
    /// In place of the role's own.
    pub effort: Option<Effort>,
}

struct InFlight {
    asked: RecordedRequest,
    activity: Arc<Activity>,
    started: Instant,
}

/// Calls that failed, by request ID. They are not recorded, so a continued run tries them again.
type Failures = Vec<(String, Failure)>;

impl Run<'_> {
    /// Fails now if one of these roles has no model, or one that cannot be used.
    pub fn require_models(&mut self, roles: &[&str]) -> Result<(), Failure> {
        if !self.is_continued() && !self.is_estimate() {
            for role in roles {
                self.backend(&self.model_for(role)?)?;
            }
        }
        Ok(())
    }

    /// The longest prompt that the role's model takes, in estimated tokens, if that is known.
    pub fn prompt_limit(&mut self, role: &str) -> Result<Option<u64>, Failure> {
        let key = format!("{role}-prompt-limit");
        let recorded: Option<Option<u64>> = self.recall(&key)?;
        // After an overflow the user gives the size, which may count while nothing is answered.
        let is_told_late = recorded == Some(None)
            && self.journal.replies.is_empty()
            && self.model_for(role)?.context_tokens.is_some();
        if !is_told_late && let Some(limit) = recorded {
            return Ok(limit);
        }
        let model = self.model_for(role)?;
        let backend = if model.name.is_empty() { None } else { self.backend(&model)? };
        let known = backend.map(|backend| backend.prompt_limit()).transpose()?.flatten();
        let stated = model.context_tokens.map(|context| context - context / 4);
        let limit = known.or(stated);
        self.journal.record_result(&self.scoped(&key), &limit)?;
        Ok(limit)
    }

    /// Whether to put a request to the researcher. A host says in its answer if it could not search.
    pub fn can_search(&mut self) -> Result<bool, Failure> {
        const KEY: &str = "can-search";
        if let Some(can) = self.journal.result(KEY)? {
            return Ok(can);
        }
        let can = match self.model_for(model::RESEARCHER) {
            Ok(model) => self.backend(&model)?.is_none_or(|backend| backend.can_search()),
            Err(_) => false,
        };
        self.step(KEY, || Ok(can))
    }

    /// What the models could not be given as asked, such as an effort.
    pub(super) fn model_notes(&self) -> BTreeSet<String> {
        self.journal.result(MODEL_NOTES).ok().flatten().unwrap_or_default()
    }

    fn add_model_notes(&mut self, notes: BTreeSet<String>) -> Result<(), Failure> {
        let mut known = self.model_notes();
        if notes.is_subset(&known) {
            return Ok(());
        }
        known.extend(notes);
        self.journal.record_result(MODEL_NOTES, &known)
    }

    /// Serves the first model that is not the host. With only the host left, the run waits.
    pub(super) fn dispatch(&mut self, mut pending: Vec<Pending>) -> Result<Failures, Halt> {
        self.before_asking()?;
        for Pending { model, .. } in &pending {
            if let Some(backend) = self.backend(model)? {
                let model = model.clone();
                pending.retain(|other| other.model == model);
                return Ok(self.call_all(&model, &*backend, pending.into())?);
            }
        }
        let (mut planned, mut waiting) = (self.usage(), Vec::new());
        for request in &self.paused.requests {
            planned.add_call(Tokens { input: request.tokens(), ..Tokens::default() }, None);
        }
        for Pending { asked, .. } in pending {
            match self.admit(&mut planned, &asked) {
                Ok(()) => waiting.push(self.journal.record_request(asked)?),
                Err(spent) if waiting.is_empty() => return Err(spent.into()),
                Err(_) => break,
            }
        }
        Err(Halt::Waiting(waiting))
    }

    fn admit(&self, planned: &mut Usage, asked: &RecordedRequest) -> Result<(), Failure> {
        let input = asked.request.tokens();
        self.options().budget.admit(planned, input)?;
        planned.add_call(Tokens { input, ..Tokens::default() }, None);
        Ok(())
    }

    fn backend(&mut self, model: &Model) -> Result<Option<Arc<dyn Backend>>, Failure> {
        if model.is_host() {
            return Ok(None);
        }
        let key = format!("{model:?}");
        if !self.backends.contains_key(&key) {
            self.backends.insert(key.clone(), model::connect(model)?.into());
        }
        Ok(self.backends.get(&key).cloned())
    }

    fn call_all(
        &mut self,
        model: &Model,
        backend: &dyn Backend,
        mut queue: VecDeque<Pending>,
    ) -> Result<Failures, Failure> {
        let width = model.parallel_calls.unwrap_or(backend.parallel_calls()).max(1);
        let (total, mut answered) = (queue.len(), 0);
        let mut failures = Failures::new();
        let mut stop: Option<Failure> = None;
        let mut in_flight: Vec<InFlight> = Vec::new();
        let mut next_progress = Instant::now();
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            loop {
                let is_warming_cache = backend.caches_prefix()
                    && answered + failures.len() == 0
                    && !in_flight.iter().any(|call| call.activity.has_begun());
                let width = if is_warming_cache { 1 } else { width };
                while stop.is_none() && in_flight.len() < width {
                    let Some(Pending { asked, shared_prefix, effort, .. }) = queue.pop_front()
                    else {
                        break;
                    };
                    // The same fault twice, and no answer yet: the rest would only repeat it.
                    if let ([.., (_, earlier), (_, last)], 0) = (&failures[..], answered)
                        && earlier == last
                    {
                        failures.push((asked.request.id, last.clone()));
                        continue;
                    }
                    match self.launch(&in_flight, asked) {
                        Ok((asked, time_left)) => {
                            let (sender, request) = (sender.clone(), asked.request.clone());
                            let effort = effort.or(Effort::of_role(&request.role));
                            let activity = Arc::<Activity>::default();
                            let started = Instant::now();
                            in_flight.push(InFlight { asked, activity: activity.clone(), started });
                            scope.spawn(move || {
                                let call = Call {
                                    request: &request,
                                    shared_prefix,
                                    effort,
                                    time_left,
                                    activity: &activity,
                                };
                                let outcome = complete(backend, call);
                                let _ = sender.send((request.id, outcome));
                            });
                        }
                        Err(failure) => stop = Some(failure),
                    }
                }
                if in_flight.is_empty() {
                    break;
                }
                if Instant::now() >= next_progress {
                    next_progress = self.show_progress(answered, total, &in_flight);
                }
                let (id, outcome) = match receiver.recv_timeout(interrupt::POLL) {
                    Ok(finished) => finished,
                    Err(RecvTimeoutError::Timeout) => continue,
                    Err(RecvTimeoutError::Disconnected) => break,
                };
                next_progress = Instant::now();
                for call in in_flight.extract_if(.., |call| call.asked.request.id == id) {
                    stop = self.add_model_notes(call.activity.take_notes()).err().or(stop.take());
                }
                match outcome {
                    Ok(reply) => {
                        answered += 1;
                        let seconds = self.usage().seconds;
                        let recorded =
                            self.journal.record_answer(&id, reply, Origin::Model, seconds);
                        stop = recorded.err().or(stop.take());
                    }
                    Err(failure) => failures.push((id, failure)),
                }
            }
        });
        stop_if_interrupted()?;
        if !failures.is_empty() {
            // A call that the clock cut short is a spent budget, not a fault of the model.
            self.options().budget.time_left(&self.usage())?;
        }
        stop.map_or(Ok(failures), Err)
    }

    fn launch(
        &mut self,
        in_flight: &[InFlight],
        asked: RecordedRequest,
    ) -> Result<(RecordedRequest, Duration), Failure> {
        stop_if_interrupted()?;
        let mut planned = self.usage();
        for call in in_flight.iter().map(|call| &call.asked).chain([&asked]) {
            self.admit(&mut planned, call)?;
        }
        let time_left = self.options().budget.time_left(&planned)?;
        let request = self.journal.record_request(asked.clone())?;
        Ok((RecordedRequest { request, ..asked }, time_left))
    }

    /// Returns when to show it again, if no answer has come by then.
    fn show_progress(&self, answered: usize, total: usize, in_flight: &[InFlight]) -> Instant {
        let [shortest, longest] = PROGRESS_PAUSES;
        let mut line = self.stage.clone();
        if total > 1 {
            line += &format!(" ({answered}/{total})");
        }
        let waited = in_flight.iter().map(|call| call.started.elapsed()).max().unwrap_or_default();
        if waited >= shortest {
            line += &format!(", {} s", waited.as_secs());
            let bytes: usize = in_flight.iter().map(|call| call.activity.generated_bytes()).sum();
            if bytes > 0 {
                line += &format!(", {:.1} kB received", bytes as f64 / 1000.0);
            }
            if in_flight.iter().any(|call| call.activity.is_retrying()) {
                line += ", trying again";
            }
        }
        self.frontend.progress(&line, &self.usage());
        Instant::now() + (waited / 4).clamp(shortest, longest)
    }
}

/// A panic in a back end cannot hang the run.
fn complete(backend: &dyn Backend, call: Call<'_>) -> Result<Reply, Failure> {
    let attempt = std::panic::AssertUnwindSafe(|| backend.complete(call));
    std::panic::catch_unwind(attempt).unwrap_or_else(|_| {
        Err(Failure::new(Status::DispatchError, "the model's client crashed", "try again"))
    })
}
