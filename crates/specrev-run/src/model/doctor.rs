//! `specrev doctor`: which models are named, and whether each answers. No spec is sent.

use std::path::Path;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_project::paths::HasPaths;
use specrev_project::process::interrupt;
use specrev_project::{Failure, Report, Status};

use super::{Call, Model, Models, Request, Stop, UserConfig, answer, connect, schema};

/// The role shown for the model that takes whatever no other was given.
const EVERY_ROLE: &str = "default";

#[derive(Debug, Clone, Serialize)]
pub struct Doctor {
    pub user_config: Option<String>,
    pub user_config_found: bool,
    pub models: Vec<Checkup>,
    /// Names from the config that have no role, and so were not called.
    pub unused: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Checkup {
    pub model: String,
    pub roles: Vec<String>,
    pub base_url: Option<String>,
    pub state: State,
    /// The longest prompt that is sent whole, in estimated tokens, if that is known.
    pub prompt_limit: Option<u64>,
    pub seconds: Option<f64>,
    pub error: Option<String>,
    pub help: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Answers,
    /// Its name and key are in order. It is the host, or calls were not wanted.
    NotCalled,
    Fails,
}

#[derive(Deserialize, JsonSchema)]
struct Readiness {
    #[expect(dead_code, reason = "the form of the answer is what is tested")]
    ready: bool,
}

pub fn run(
    path: Option<&Path>,
    config: &UserConfig,
    models: &Models,
    calls: bool,
) -> Report<Doctor> {
    let is_used = |name: &&str| models.all().any(|model| model.name == config.named(name).name);
    let doctor = Doctor {
        user_config: path.map(|path| path.display().to_string()),
        user_config_found: path.is_some_and(Path::exists),
        models: Vec::new(),
        unused: config.names().filter(|name| !is_used(name)).map(str::to_owned).collect(),
    };
    let mut report = Report::new("doctor", Status::Pass, doctor);
    let mut failures = Vec::new();
    for (model, roles) in with_roles(models) {
        let (checkup, failure) = examine(model, roles, calls);
        report.detail.models.push(checkup);
        failures.extend(failure);
        if interrupt::is_requested() {
            failures = vec![Failure::new(Status::Interrupted, "interrupted", "run it again")];
            break;
        }
    }
    match (&failures[..], report.detail.models.len()) {
        (_, 0) => report.fail(Models::none_named("no model is named")),
        ([], _) => {}
        ([only], _) => report.fail(only.clone()),
        ([first, ..], all) => {
            let message = format!("{} of {all} models cannot be used", failures.len());
            report.fail(Failure::new(first.status, message, "see what is said of each"));
        }
    }
    report
}

fn with_roles(models: &Models) -> Vec<(&Model, Vec<String>)> {
    let default = models.default.iter().map(|model| (EVERY_ROLE, model));
    let mut distinct: Vec<(&Model, Vec<String>)> = Vec::new();
    for (role, model) in default.chain(models.by_role.iter().map(|(role, of)| (role.as_str(), of)))
    {
        match distinct.iter_mut().find(|(known, _)| *known == model) {
            Some((_, roles)) => roles.push(role.to_owned()),
            None => distinct.push((model, vec![role.to_owned()])),
        }
    }
    distinct
}

fn examine(model: &Model, roles: Vec<String>, calls: bool) -> (Checkup, Option<Failure>) {
    let mut checkup = Checkup {
        model: model.name.clone(),
        roles,
        base_url: model.base_url.clone(),
        state: State::NotCalled,
        prompt_limit: None,
        seconds: None,
        error: None,
        help: None,
    };
    let failure = try_out(model, calls, &mut checkup).err();
    if let Some(Failure { message, help, .. }) = failure.clone() {
        checkup =
            Checkup { state: State::Fails, error: Some(message), help: Some(help), ..checkup };
    }
    (checkup, failure)
}

fn try_out(model: &Model, calls: bool, checkup: &mut Checkup) -> Result<(), Failure> {
    if model.is_host() {
        return Ok(());
    }
    let backend = connect(model)?;
    if !calls {
        return Ok(());
    }
    let request = Request {
        id: "doctor".to_owned(),
        role: "doctor".to_owned(),
        system: "You answer in JSON.".to_owned(),
        prompt: r#"This is a test of the connection. Answer {"ready": true}."#.to_owned(),
        schema: schema::of::<Readiness>(),
    };
    let started = Instant::now();
    let call = Call { request: &request, shared_prefix: 0, effort: None, time_left: Duration::MAX };
    let reply = backend.complete(call)?;
    checkup.seconds = Some(started.elapsed().as_millis() as f64 / 1000.0);
    checkup.prompt_limit = backend.prompt_limit()?;
    let read = match reply.stop {
        Stop::Complete => answer::parse::<Readiness>(&reply.text, &request.schema),
        Stop::CutOff | Stop::Oversized => Err("the answer ran over its limit".to_owned()),
    };
    read.map_err(|complaint| {
        let message = format!("`{}` answers, but not as asked: {complaint}", model.name);
        Failure::new(Status::Malformed, message, "use a model that can follow a JSON Schema")
    })?;
    checkup.state = State::Answers;
    Ok(())
}

impl HasPaths for Doctor {}
