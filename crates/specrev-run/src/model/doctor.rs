//! `specrev doctor`: which models are named, and whether each answers. No spec is sent.

use std::path::Path;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_project::paths::HasPaths;
use specrev_project::process::interrupt;
use specrev_project::{Failure, Report, Status};

use super::backends::is_server;
use super::{Activity, Call, Model, Models, Request, Stop, UserConfig, answer, connect, schema};

/// The role shown for the model that takes whatever no other was given.
const DEFAULT_ROLE: &str = "default";

/// A program that is offline may try to reconnect for many minutes.
const PROGRAM_TIMEOUT_SECONDS: u64 = 90;

#[derive(Debug, Clone, Serialize)]
pub struct Diagnosis {
    pub user_config: Option<String>,
    pub user_config_found: bool,
    pub models: Vec<ModelCheck>,
    /// Names from the config that have no role, and so were not called.
    pub unused: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ModelCheck {
    pub model: String,
    pub roles: Vec<String>,
    pub base_url: Option<String>,
    pub state: State,
    /// The longest prompt that is sent whole, in estimated tokens, if that is known.
    pub prompt_limit: Option<u64>,
    pub seconds: Option<f64>,
    /// Who pays for a coding CLI's calls.
    pub billed_to: Option<String>,
    /// What the model could not be given as asked.
    pub notes: Vec<String>,
    pub error: Option<String>,
    pub help: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Answers,
    /// Its name and key are in order. It is the host, or calls were not wanted.
    #[default]
    NotCalled,
    Fails,
}

#[derive(Deserialize, JsonSchema)]
struct Readiness {
    #[expect(dead_code, reason = "the form of the answer is what is tested")]
    ready: bool,
}

/// When `is_offline`, it checks names and keys and calls no model.
pub fn run(
    path: Option<&Path>,
    config: &UserConfig,
    models: &Models,
    is_offline: bool,
) -> Report<Diagnosis> {
    let mut checks = Vec::new();
    let mut failures = Vec::new();
    for (model, roles) in with_roles(models) {
        let mut check = ModelCheck {
            model: model.name.clone(),
            roles,
            base_url: model.base_url.clone(),
            ..ModelCheck::default()
        };
        if let Err(failure) = test_model(model, is_offline, &mut check) {
            check.state = State::Fails;
            check.error = Some(failure.message.clone());
            check.help = Some(failure.help.clone());
            failures.push(failure);
        }
        checks.push(check);
        if interrupt::is_requested() {
            failures = vec![Failure::new(Status::Interrupted, "interrupted", "run it again")];
            break;
        }
    }
    let failure = overall_failure(&failures, checks.len());
    let is_used = |name| models.all().any(|model| model.name == config.model_named(name).name);
    let diagnosis = Diagnosis {
        user_config: path.map(|path| path.display().to_string()),
        user_config_found: path.is_some_and(Path::exists),
        models: checks,
        unused: config.names().filter(|&name| !is_used(name)).map(str::to_owned).collect(),
    };
    let mut report = Report::new("doctor", Status::Pass, diagnosis);
    if let Some(failure) = failure {
        report.fail(failure);
    }
    report
}

fn overall_failure(failures: &[Failure], models: usize) -> Option<Failure> {
    if models == 0 {
        return Some(Models::none_named("no model is named"));
    }
    if let [first, _, ..] = failures {
        let message = format!("{} of {models} models cannot be used", failures.len());
        return Some(Failure::new(first.status, message, "see what is said of each"));
    }
    failures.first().cloned()
}

/// Each distinct model, with the roles that it has.
fn with_roles(models: &Models) -> Vec<(&Model, Vec<String>)> {
    let default = models.default.iter().map(|model| (DEFAULT_ROLE, model));
    let by_role = models.by_role.iter().map(|(role, model)| (role.as_str(), model));
    let mut distinct: Vec<(&Model, Vec<String>)> = Vec::new();
    for (role, model) in default.chain(by_role) {
        match distinct.iter_mut().find(|(known, _)| *known == model) {
            Some((_, roles)) => roles.push(role.to_owned()),
            None => distinct.push((model, vec![role.to_owned()])),
        }
    }
    distinct
}

/// Notes each measurement in `check` as it is made, so that a later failure does not lose it.
fn test_model(model: &Model, is_offline: bool, check: &mut ModelCheck) -> Result<(), Failure> {
    if model.is_host() {
        return Ok(());
    }
    let mut model = model.clone();
    if !is_server(model.provider()) {
        model.timeout_seconds.get_or_insert(PROGRAM_TIMEOUT_SECONDS);
    }
    let backend = connect(&model)?;
    check.billed_to = backend.billed_to();
    if is_offline {
        return Ok(());
    }
    let request = Request {
        id: "doctor".to_owned(),
        role: "doctor".to_owned(),
        system: "You answer in JSON.".to_owned(),
        prompt: r#"This is a test of the connection. Answer {"ready": true}."#.to_owned(),
        schema: schema::of::<Readiness>(),
    };
    let (started, activity) = (Instant::now(), Activity::default());
    let reply = backend.complete(Call {
        request: &request,
        shared_prefix: 0,
        effort: None,
        time_left: Duration::MAX,
        activity: &activity,
    })?;
    check.notes.extend(activity.take_notes());
    check.seconds = Some(started.elapsed().as_millis() as f64 / 1000.0);
    check.prompt_limit = backend.prompt_limit()?;
    let read = match reply.stop {
        Stop::Complete => answer::parse::<Readiness>(&reply.text, &request.schema),
        Stop::CutOff | Stop::Oversized => Err("the answer ran over its limit".to_owned()),
    };
    read.map_err(|complaint| {
        let message = format!("`{}` answers, but not as asked: {complaint}", model.name);
        Failure::new(Status::Malformed, message, "use a model that can follow a JSON Schema")
    })?;
    check.state = State::Answers;
    Ok(())
}

impl HasPaths for Diagnosis {}
