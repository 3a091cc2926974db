//! Questions for the user: asked in a terminal, passed to a host, or recorded for later.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_project::{Failure, Status};

use super::{Audience, Halt, Run, decides_nothing, stop_if_interrupted};
use crate::journal::{Journal, Origin, RecordedRequest};
use crate::model::{Model, Reply, Request, Stop, answer, schema};
use crate::prompt;

/// The role of a request that is a question for the person.
pub const USER_ROLE: &str = "user";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    /// Unique in the run, and what `specrev answer` takes.
    pub id: String,
    pub question: String,
    /// Why it needs a person.
    pub reason: String,
    /// The user may also answer in their own words.
    pub options: Vec<String>,
}

impl Question {
    /// The last option of a menu.
    pub const SKIP: &str = "Skip it for now";

    /// Whether its options are all that can be done, as they end with a way out of their own.
    pub fn is_menu(&self) -> bool {
        self.options.last().is_some_and(|last| last == Self::SKIP)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Response {
    Answered(String),
    Declined,
    /// Nobody was there, or they put it off.
    Unanswered,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
struct UserAnswer {
    /// The user's decision: the text of an option, or their own words.
    #[serde(default)]
    answer: String,
    /// True if the user will not decide this. It is then never asked again.
    #[serde(default)]
    declined: bool,
    /// True if the user cannot decide this yet. It then stays open.
    #[serde(default)]
    later: bool,
}

impl Run<'_> {
    pub fn audience(&self) -> Audience {
        if self.options().no_input || self.is_estimate() || self.is_nested() {
            Audience::Nobody
        } else if self.options().models.all().any(Model::is_host) {
            Audience::Host
        } else {
            self.frontend.audience()
        }
    }

    /// While this is set, a person at the terminal is asked even if a host answers the requests or
    /// the run began with `--no-input`. Returns the setting before.
    pub fn attend(&mut self, is_attended: bool) -> bool {
        std::mem::replace(&mut self.is_attended, is_attended)
    }

    /// Whether questions are put to a person at a terminal.
    pub fn is_person_here(&self) -> bool {
        let may_ask = self.is_attended && !self.is_estimate() && !self.is_nested();
        let audience = if may_ask { self.frontend.audience() } else { self.audience() };
        audience == Audience::Terminal
    }

    /// One response for each question.
    pub fn consult(&mut self, questions: &[Question]) -> Result<Vec<Response>, Halt> {
        if self.is_nested() {
            return Ok(vec![Response::Unanswered; questions.len()]);
        }
        let (mut responses, mut waiting) = (Vec::new(), Vec::new());
        for question in questions {
            let key = format!("{}-response", question.id);
            if let Some(response) = self.journal.result(&key)? {
                responses.push(response);
                continue;
            }
            let request = self.pose(question, true)?;
            let is_heard = self.journal.replies.contains_key(&question.id) || self.is_person_here();
            if !is_heard && self.audience() == Audience::Host {
                waiting.push(request);
            } else {
                let response = self.response(question);
                responses.push(self.step(&key, || Ok(response))?);
            }
        }
        if waiting.is_empty() {
            return Ok(responses);
        }
        self.before_asking()?;
        Err(Halt::Waiting(waiting))
    }

    /// Asks only a person at a terminal; `None` if there is none. The question never becomes a
    /// request, so `answer` and `resume` cannot reach it.
    pub fn consult_in_person(&mut self, question: &Question) -> Result<Option<Response>, Failure> {
        let key = format!("{}-in-person", question.id);
        if let Some(response) = self.recall(&key)? {
            return Ok(response);
        }
        let mut response = None;
        if self.is_person_here() {
            self.before_asking()?;
            response = Some(self.clock.paused(|| self.frontend.ask(question)));
            stop_if_interrupted()?;
        }
        self.step(&key, || Ok(response))
    }

    /// Responses that have come since these questions went unanswered, by ID. With none, nothing
    /// is recorded, so the workflow must end here to look again when it is continued.
    pub fn late_responses(
        &mut self,
        key: &str,
        questions: &[Question],
    ) -> Result<Vec<(String, Response)>, Failure> {
        if self.is_nested() {
            return Ok(Vec::new());
        }
        if let Some(responses) = self.journal.result(key)? {
            return Ok(responses);
        }
        let mut responses = Vec::new();
        for question in questions {
            self.pose(question, self.is_continued())?;
            responses.push((question.id.clone(), self.response(question)));
        }
        responses.retain(|(_, response)| *response != Response::Unanswered);
        if !responses.is_empty() {
            self.journal.record_result(key, &responses)?;
        }
        Ok(responses)
    }

    /// Opens a question again, as its answer turned out to decide nothing.
    pub fn reopen_question(&mut self, key: &str, id: &str) -> Result<(), Failure> {
        if self.recall::<()>(key)?.is_none() && self.journal.replies.contains_key(id) {
            self.record_user_answer(id, &UserAnswer { later: true, ..UserAnswer::default() })?;
            self.passed_over.push(id.to_owned());
        }
        self.step(key, || Ok(()))
    }

    /// Records the question and, in a terminal, asks it.
    fn pose(&mut self, question: &Question, may_ask: bool) -> Result<Request, Failure> {
        let request = Request {
            id: question.id.clone(),
            role: USER_ROLE.to_owned(),
            system: include_str!("../../prompts/run/question-system.md").trim_end().to_owned(),
            prompt: prompt::render(include_str!("../../prompts/run/question.md"), question)?,
            schema: schema::of::<UserAnswer>(),
        };
        self.keep()?;
        let request =
            self.journal.record_request(RecordedRequest { request, fingerprint: String::new() })?;
        let is_open = may_ask && is_open(&self.journal, &request);
        if is_open && self.is_person_here() && !self.passed_over.contains(&question.id) {
            self.before_asking()?;
            self.passed_over.push(question.id.clone());
            let answer = match self.clock.paused(|| self.frontend.ask(question)) {
                Response::Answered(answer) => UserAnswer { answer, ..UserAnswer::default() },
                Response::Declined => UserAnswer { declined: true, ..UserAnswer::default() },
                Response::Unanswered => return stop_if_interrupted().map(|()| request),
            };
            self.record_user_answer(&question.id, &answer)?;
        }
        Ok(request)
    }

    fn record_user_answer(&mut self, id: &str, answer: &UserAnswer) -> Result<(), Failure> {
        let text = serde_json::json!(answer).to_string();
        let reply = Reply { text, stop: Stop::Complete, tokens: None };
        self.journal.record_answer(id, reply, Origin::User, self.usage().seconds)
    }

    fn response(&self, question: &Question) -> Response {
        match self.journal.replies.get(&question.id).and_then(|reply| read(&reply.text)) {
            Some(Response::Answered(answer)) if !question.options.contains(&answer) => {
                let number = answer.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
                match number.and_then(|index| question.options.get(index)) {
                    Some(option) => Response::Answered(option.clone()),
                    None if decides_nothing(&answer) => Response::Unanswered,
                    None => Response::Answered(answer),
                }
            }
            response => response.unwrap_or(Response::Unanswered),
        }
    }
}

/// An answer is JSON or YAML in the request's schema, or just the user's words. `None` if it is empty.
fn read(text: &str) -> Option<Response> {
    let parsed = answer::parse::<UserAnswer>(text, &schema::of::<UserAnswer>());
    let words = match parsed {
        Ok(UserAnswer { later: true, .. }) => return Some(Response::Unanswered),
        Ok(UserAnswer { declined: true, .. }) => return Some(Response::Declined),
        Ok(UserAnswer { answer, .. }) if !answer.trim().is_empty() => answer,
        _ if text.trim_start().starts_with('{') => String::new(),
        _ => text.to_owned(),
    };
    let words = words.trim();
    (!words.is_empty()).then(|| Response::Answered(words.to_owned()))
}

/// Whether a user's reply leaves its question open, so that another may take its place.
fn is_put_off(text: &str) -> bool {
    match read(text) {
        Some(Response::Answered(words)) => decides_nothing(&words),
        response => response != Some(Response::Declined),
    }
}

/// Whether a request still lacks an answer that counts.
pub(super) fn is_open(journal: &Journal, request: &Request) -> bool {
    let reply = journal.replies.get(&request.id);
    reply.is_none_or(|reply| request.role == USER_ROLE && is_put_off(&reply.text))
}

pub(super) fn validate(id: &str, text: &str) -> Result<(), Failure> {
    if read(text).is_none() {
        let help = r#"give the user's words, `{"answer": "…"}`, `{"later": true}` or `{"declined": true}`"#;
        return Err(Failure::new(
            Status::Error,
            format!("the answer to `{id}` says nothing"),
            help,
        ));
    }
    Ok(())
}
