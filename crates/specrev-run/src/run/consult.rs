//! Questions for the user: asked in a terminal, passed to a host, or recorded for later.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_project::{Failure, Status};

use super::{Audience, Halt, Run, stop_if_interrupted};
use crate::journal::{Origin, RecordedRequest};
use crate::model::{Model, Reply, Request, Stop, answer, schema};
use crate::prompt;

pub(super) const ROLE: &str = "user";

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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Response {
    Answered(String),
    Declined,
    /// Nobody was there, or they put it off.
    Unanswered,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct UserAnswer {
    /// The user's decision: the text of an option, or their own words.
    #[serde(default)]
    answer: String,
    /// True if the user will not decide this. It is then never asked again.
    #[serde(default)]
    declined: bool,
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
            match self.response(question) {
                Response::Unanswered if self.audience() == Audience::Host => waiting.push(request),
                response => responses.push(self.step(&key, || Ok(response))?),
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
        if self.audience() == Audience::Terminal {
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

    /// Records the question and, in a terminal, asks it.
    fn pose(&mut self, question: &Question, may_ask: bool) -> Result<Request, Failure> {
        let request = Request {
            id: question.id.clone(),
            role: ROLE.to_owned(),
            system: include_str!("../../prompts/run/question-system.md").trim_end().to_owned(),
            prompt: prompt::render(include_str!("../../prompts/run/question.md"), question)?,
            schema: schema::of::<UserAnswer>(),
        };
        self.keep()?;
        let request =
            self.journal.record_request(RecordedRequest { request, fingerprint: String::new() })?;
        let is_open = may_ask && !self.journal.replies.contains_key(&question.id);
        if is_open
            && self.audience() == Audience::Terminal
            && !self.passed_over.contains(&question.id)
        {
            self.before_asking()?;
            let answer = match self.clock.paused(|| self.frontend.ask(question)) {
                Response::Answered(answer) => UserAnswer { answer, declined: false },
                Response::Declined => UserAnswer { answer: String::new(), declined: true },
                Response::Unanswered => {
                    self.passed_over.push(question.id.clone());
                    return stop_if_interrupted().map(|()| request);
                }
            };
            let text = serde_json::json!(answer).to_string();
            let reply = Reply { text, stop: Stop::Complete, tokens: None };
            self.journal.record_answer(&question.id, reply, Origin::User, self.usage().seconds)?;
        }
        Ok(request)
    }

    fn response(&self, question: &Question) -> Response {
        match self.journal.replies.get(&question.id).map(|reply| read(&reply.text)) {
            Some(Response::Answered(answer)) => {
                // An option's number stands for it, unless an option is that very number.
                let number = answer.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
                match number.and_then(|index| question.options.get(index)) {
                    Some(option) if !question.options.contains(&answer) => {
                        Response::Answered(option.clone())
                    }
                    _ => Response::Answered(answer),
                }
            }
            response => response.unwrap_or(Response::Unanswered),
        }
    }
}

/// An answer is JSON or YAML in the request's schema, or just the user's words.
fn read(text: &str) -> Response {
    let parsed = answer::parse::<UserAnswer>(text, &schema::of::<UserAnswer>());
    let words = match parsed {
        Ok(UserAnswer { declined: true, .. }) => return Response::Declined,
        Ok(UserAnswer { answer, .. }) if !answer.trim().is_empty() => answer,
        _ if text.trim_start().starts_with('{') => String::new(),
        _ => text.to_owned(),
    };
    match words.trim() {
        "" => Response::Unanswered,
        words => Response::Answered(words.to_owned()),
    }
}

pub(super) fn validate(id: &str, text: &str) -> Result<(), Failure> {
    if read(text) == Response::Unanswered {
        let help = r#"give the user's words, `{"answer": "…"}` or `{"declined": true}`"#;
        return Err(Failure::new(
            Status::Error,
            format!("the answer to `{id}` says nothing"),
            help,
        ));
    }
    Ok(())
}
