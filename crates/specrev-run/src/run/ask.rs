//! Asking a model: from the journal, from an earlier run, or afresh, with one retry.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use specrev_core::hash;
use specrev_project::{Failure, Status, outbound};

use super::dispatch::Pending;
use super::{Halt, Run};
use crate::journal::{Event, Origin, RecordedRequest};
use crate::model::{Effort, Model, Reply, Request, Stop, answer, schema};
use crate::prompt::{self, Prompt};

type Reader<'a, T> = Rc<dyn Fn(&str) -> Result<T, String> + 'a>;

/// A request, and how to read its answer. An error from the reader goes back to the model.
pub struct Ask<'a, T> {
    request: Request,
    shared_prefix: usize,
    effort: Option<Effort>,
    is_optional: bool,
    read: Reader<'a, T>,
}

impl<T> Clone for Ask<'_, T> {
    fn clone(&self) -> Self {
        Self { request: self.request.clone(), read: self.read.clone(), ..*self }
    }
}

impl<T> Ask<'_, T> {
    pub fn id(&self) -> &str {
        &self.request.id
    }

    pub fn prompt(&self) -> &str {
        &self.request.prompt
    }

    pub fn tokens(&self) -> u64 {
        self.request.tokens()
    }

    pub fn is_optional(&self) -> bool {
        self.is_optional
    }

    /// Its failure never halts the run, and its answer does not keep the run from halting.
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// A further request, whose ID and prompt start as this one's do.
    pub fn followed_by(mut self, id_ending: &str, text: &str) -> Self {
        self.request.id += id_ending;
        self.request.prompt = format!("{}\n{}", self.request.prompt, outbound::mask(text));
        self
    }
}

impl<'a, T: 'a> Ask<'a, T> {
    /// `id` is unique in the run, and the same whatever order answers come in.
    pub fn json(id: impl Into<String>, role: &str, prompt: Prompt) -> Self
    where
        T: DeserializeOwned + JsonSchema,
    {
        let schema = schema::of::<T>();
        let mut ask = Self::text(id, role, prompt, {
            let schema = schema.clone();
            move |text| answer::parse(text, &schema)
        });
        ask.request.schema = schema;
        ask
    }

    pub fn text(
        id: impl Into<String>,
        role: &str,
        prompt: Prompt,
        read: impl Fn(&str) -> Result<T, String> + 'a,
    ) -> Self {
        let Prompt { system, text, shared_prefix } = prompt;
        // The journal masks a request too, but its size and its fingerprint are taken before that.
        outbound::note_private_addresses(&text);
        let shared_prefix = outbound::mask(&text[..shared_prefix]).len();
        let (system, text) = (outbound::mask(&system), outbound::mask(&text));
        let (id, role) = (id.into(), role.to_owned());
        let request = Request { id, role, system, prompt: text, schema: Value::Null };
        Self { request, shared_prefix, effort: None, is_optional: false, read: Rc::new(read) }
    }

    /// Adds what the schema cannot say: a further check, or a conversion that may fail.
    pub fn and_then<U>(self, next: impl Fn(T) -> Result<U, String> + 'a) -> Ask<'a, U> {
        let read = self.read.clone();
        self.read_by(move |text| next(read(text)?))
    }

    /// Adds the fields of `Other` to the schema. An answer to which `applies` is read as that.
    pub fn unless<Other: DeserializeOwned + JsonSchema + 'a>(
        mut self,
        applies: fn(&Other) -> bool,
    ) -> Ask<'a, ControlFlow<T, Other>> {
        let (other, own) = (schema::of::<Other>(), &mut self.request.schema);
        let properties = |schema: &Value| schema["properties"].as_object().cloned();
        let mut all = properties(&other).unwrap_or_default();
        all.extend(properties(own).unwrap_or_default());
        own["required"] = all.keys().cloned().collect();
        own["properties"] = all.into();
        let read = self.read.clone();
        self.read_by(move |text| match answer::parse(text, &other)? {
            answer if applies(&answer) => Ok(ControlFlow::Continue(answer)),
            _ => read(text).map(ControlFlow::Break),
        })
    }

    fn read_by<U>(self, read: impl Fn(&str) -> Result<U, String> + 'a) -> Ask<'a, U> {
        let Self { request, shared_prefix, effort, is_optional, .. } = self;
        Ask { request, shared_prefix, effort, is_optional, read: Rc::new(read) }
    }

    /// Lets the answer stand amid prose, as a model that searches says what it is doing.
    pub fn after_remarks(self) -> Self {
        let read = self.read.clone();
        self.read_by(move |text| {
            let object =
                text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
            read(text).or_else(|complaint| object.map_or(Err(complaint), &*read))
        })
    }

    /// Leaves fields that this request has no use for out of the schema of a list's items.
    pub fn without_fields<'f>(
        mut self,
        list: &str,
        fields: impl IntoIterator<Item = &'f str>,
    ) -> Self {
        let item = &mut self.request.schema["properties"][list]["items"];
        if let Some(properties) = item["properties"].as_object_mut() {
            for field in fields {
                properties.shift_remove(field);
            }
            item["required"] = properties.keys().cloned().collect();
        }
        self
    }

    pub fn effort(self, effort: Option<Effort>) -> Self {
        Self { effort, ..self }
    }

    fn read(&self, reply: &Reply) -> Result<T, String> {
        match reply.stop {
            Stop::Complete if self.request.schema.is_null() => {
                (self.read)(&outbound::restore(&reply.text))
            }
            Stop::Complete => (self.read)(&outbound::restore_escaped(&reply.text)),
            Stop::CutOff => Err("the answer was cut off at the output limit".to_owned()),
            Stop::Oversized => Err("the answer is over the limit of 4 MB".to_owned()),
        }
    }

    fn retry(&self, complaint: &str) -> Result<Request, Failure> {
        let facts = serde_json::json!({"complaint": complaint});
        let note = prompt::render(include_str!("../../prompts/run/retry.md"), &facts)?;
        let prompt = format!("{}\n{note}", self.request.prompt);
        Ok(Request { id: retry_id(&self.request.id), prompt, ..self.request.clone() })
    }
}

pub(super) fn retry_id(id: &str) -> String {
    format!("{id}-retry")
}

/// What a request's failure means for the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnFailure {
    Halt,
    HaltIfAllFail,
    /// Two invalid answers are a result. Any other failure halts the run.
    HaltUnlessMalformed,
    Continue,
}

enum RequestState<T> {
    Settled(Result<T, Failure>),
    Unanswered(Request),
}

impl Run<'_> {
    /// Asks one request. A failure halts the run.
    pub fn ask_one<T>(&mut self, ask: Ask<'_, T>) -> Result<T, Halt> {
        Ok(self.settle(&[ask])?.swap_remove(0)?)
    }

    /// The valid answer that a request has had already. Nothing is sent.
    pub fn recorded_answer<T>(&self, ask: &Ask<'_, T>) -> Result<Option<T>, Failure> {
        Ok(match self.state_of(ask, &HashMap::new())? {
            RequestState::Settled(outcome) => outcome.ok(),
            RequestState::Unanswered(_) => None,
        })
    }

    /// Asks in parallel. There is an outcome for each request, in order.
    pub fn ask<T>(
        &mut self,
        asks: &[Ask<'_, T>],
        on_failure: OnFailure,
    ) -> Result<Vec<Result<T, Failure>>, Halt> {
        let outcomes = self.settle(asks)?;
        let needed =
            || asks.iter().zip(&outcomes).filter(|(ask, _)| !ask.is_optional).map(|it| it.1);
        let mut failures = needed().filter_map(|outcome| outcome.as_ref().err());
        let fatal = match on_failure {
            OnFailure::Halt => failures.next(),
            OnFailure::HaltIfAllFail if needed().all(Result::is_err) => failures.next(),
            OnFailure::HaltUnlessMalformed => {
                failures.find(|failure| failure.status != Status::Malformed)
            }
            OnFailure::HaltIfAllFail | OnFailure::Continue => None,
        };
        match fatal {
            Some(failure) => Err(failure.clone().into()),
            // The recorded answers show a replay that they were malformed.
            None if on_failure == OnFailure::HaltUnlessMalformed => Ok(outcomes),
            None => self.go_on_without_failures(asks, outcomes),
        }
    }

    /// Once a run has gone on without an answer, a replay must too.
    fn go_on_without_failures<T>(
        &mut self,
        asks: &[Ask<'_, T>],
        outcomes: Vec<Result<T, Failure>>,
    ) -> Result<Vec<Result<T, Failure>>, Halt> {
        for (ask, outcome) in asks.iter().zip(&outcomes) {
            let id = self.scoped(&ask.request.id);
            if let (Err(failure), false) = (outcome, self.journal.skipped.contains_key(&id)) {
                self.journal.record(Event::Skipped { id, failure: failure.clone() })?;
            }
        }
        Ok(outcomes)
    }

    fn settle<T>(&mut self, asks: &[Ask<'_, T>]) -> Result<Vec<Result<T, Failure>>, Halt> {
        let mut failures: HashMap<String, Failure> = HashMap::new();
        loop {
            let (mut settled, mut pending) = (Vec::new(), Vec::new());
            for ask in asks {
                match self.state_of(ask, &failures)? {
                    RequestState::Settled(outcome) => settled.push(outcome),
                    RequestState::Unanswered(mut request) => {
                        request.id = self.scoped(&request.id);
                        let model = self.model_for(&request.role)?;
                        let fingerprint = fingerprint(&ask.request, &model);
                        let asked = RecordedRequest { request, fingerprint };
                        let (shared_prefix, effort) = (ask.shared_prefix, ask.effort);
                        match self.reuse(ask, &asked)? {
                            Some(answer) => settled.push(Ok(answer)),
                            None => pending.push(Pending { asked, model, shared_prefix, effort }),
                        }
                    }
                }
            }
            if pending.is_empty() {
                return Ok(settled);
            }
            if self.is_estimate() {
                let requests = pending.into_iter().map(|pending| pending.asked.request);
                return Err(Halt::Estimated(requests.collect(), self.journal.usage.reused));
            }
            let dispatched = self.dispatch(pending);
            self.paused.is_out_of_budget = matches!(&dispatched, Err(Halt::Failed(failure)) if failure.status == Status::Budget);
            failures.extend(dispatched?);
        }
    }

    fn state_of<T>(
        &self,
        ask: &Ask<'_, T>,
        failures: &HashMap<String, Failure>,
    ) -> Result<RequestState<T>, Failure> {
        let id = &self.scoped(&ask.request.id);
        let retry = retry_id(id);
        let failure = self.journal.skipped.get(id).or(failures.get(id)).or(failures.get(&retry));
        if let Some(failure) = failure {
            return Ok(RequestState::Settled(Err(failure.clone())));
        }
        let read = |id: &str| self.journal.replies.get(id).map(|reply| ask.read(reply));
        Ok(match (read(id), read(&retry)) {
            (Some(Ok(answer)), _) | (_, Some(Ok(answer))) => RequestState::Settled(Ok(answer)),
            (None, _) => RequestState::Unanswered(ask.request.clone()),
            (Some(Err(complaint)), None) => RequestState::Unanswered(ask.retry(&complaint)?),
            (_, Some(Err(complaint))) => RequestState::Settled(Err(Failure::new(
                Status::Malformed,
                format!("`{id}` was answered badly twice: {complaint}"),
                "try a stronger model, or allow it more output tokens",
            ))),
        })
    }

    /// An estimate needs no model.
    pub(super) fn model_for(&self, role: &str) -> Result<Model, Failure> {
        match self.options().models.for_role(role) {
            Err(_) if self.is_estimate() => Ok(Model::default()),
            model => model.cloned(),
        }
    }

    /// Takes the newest valid answer that an earlier run got to the same request.
    fn reuse<T>(
        &mut self,
        ask: &Ask<'_, T>,
        asked: &RecordedRequest,
    ) -> Result<Option<T>, Failure> {
        if !self.reuses_answers || self.journal.request(&self.scoped(&ask.request.id)).is_some() {
            return Ok(None);
        }
        let found = self.earlier_runs().iter().find_map(|journal| {
            let same = journal.requests.iter().filter(|old| old.fingerprint == asked.fingerprint);
            let mut replies = same.filter_map(|old| journal.replies.get(&old.request.id));
            replies.find_map(|reply| Some((ask.read(reply).ok()?, reply.clone())))
        });
        let Some((answer, reply)) = found else { return Ok(None) };
        self.keep()?;
        let request = self.journal.record_request(asked.clone())?;
        self.journal.record_answer(&request.id, reply, Origin::EarlierRun, self.usage().seconds)?;
        Ok(Some(answer))
    }
}

fn fingerprint(request: &Request, model: &Model) -> String {
    let schema = request.schema.to_string();
    hash::of_fields(&[&model.identity(), &request.role, &request.system, &request.prompt, &schema])
}
