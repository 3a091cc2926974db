//! Decides what is critiqued and how, and asks the user where that is left open.

use std::path::Path;

use specrev_core::Dialect;
use specrev_core::product_tree::{self, Kind};
use specrev_project::load::{self, Target};
use specrev_project::{Failure, Status};
use specrev_run::{Halt, Question, Response, Run};

use super::findings::Lens;
use super::memory::Preferences;
use super::spec::{self, ALL, Artifact, CritiquedSpec, Scope};
use super::voice::{self, Lang};
use super::{Critique, Options};

const MOST_OFFERED: usize = 30;

pub(super) struct Choices<'a> {
    pub scope: Scope<'a>,
    pub lenses: Vec<Lens>,
    /// `None` leaves it to the preference.
    pub level: Option<u8>,
    pub lang: Lang,
}

/// The spec in a folder: its product tree if it has one. `None` if it has no spec at all.
fn spec_in(folder: Option<&Path>, dialect: Option<Dialect>) -> Result<Option<Target>, Failure> {
    let place = folder.unwrap_or(Path::new("."));
    if let Ok(target) = load::resolve(Some(&place.join(product_tree::HOME)), dialect)
        && spec::is_tree(&target)
    {
        return Ok(Some(target));
    }
    match load::resolve_if_any(Some(place), dialect) {
        Ok(None) => Ok(None),
        // Without a named folder, the config's filters and the choice among several specs apply.
        _ => load::resolve(folder, dialect).map(Some),
    }
}

impl Critique {
    /// `typed` is an artifact's ID, `all` or a path. `None` if there is nothing to critique.
    pub fn of(
        typed: Option<&str>,
        dialect: Option<Dialect>,
        options: Options,
    ) -> Result<Option<Self>, Failure> {
        let is_path = |typed: &&str| {
            *typed != ALL && (Path::new(typed).exists() || typed.contains(['/', '\\', '.']))
        };
        let (target, scope) = match typed.filter(is_path).map(Path::new) {
            Some(folder) if folder.is_dir() => (spec_in(Some(folder), dialect)?, None),
            Some(file) => (Some(load::resolve(Some(file), dialect)?), None),
            None => (spec_in(None, dialect)?, typed.map(str::to_owned)),
        };
        Ok(target.map(|target| Self { target, scope, options }))
    }

    /// The scope that the user named, by a file's path or in words.
    pub(super) fn typed_scope(&self, spec: &CritiquedSpec) -> Result<String, Failure> {
        let Some(file) = &self.target.named else {
            return Ok(self.scope.as_deref().unwrap_or(ALL).trim().to_owned());
        };
        if let Some(artifact) = spec.artifacts.iter().find(|artifact| artifact.file == *file) {
            return Ok(artifact.id.clone());
        }
        let left_out = spec.left_out.iter().find(|(left_out, _)| left_out == file);
        let reason = left_out.map_or("it is empty", |(_, reason)| reason);
        let message = format!("`{}` cannot be a scope: {reason}", self.target.shown(file));
        Err(Failure::new(Status::ResolveFailed, message, "mend it, or name another scope"))
    }

    /// The choices that follow from the flags and the preferences alone.
    pub(super) fn choices<'a>(&self, scope: Scope<'a>, preferences: &Preferences) -> Choices<'a> {
        let Options { lenses, level, lang, .. } = &self.options;
        let lenses =
            Lens::ALL.into_iter().filter(|lens| lenses.is_empty() || lenses.contains(lens));
        let lang = lang.or(preferences.lang).unwrap_or_else(|| scope.language());
        Choices { scope, lenses: lenses.collect(), level: *level, lang }
    }

    /// The choices, with the user's answers to whatever had to be asked.
    pub(super) fn choose<'a>(
        &self,
        run: &mut Run<'_>,
        spec: &'a CritiquedSpec,
        preferences: &Preferences,
    ) -> Result<Choices<'a>, Halt> {
        let typed = self.typed_scope(spec)?;
        let questions = self.questions(spec, &typed)?;
        let responses = run.consult(&questions)?;
        let answer = |id: &str| {
            let index = questions.iter().position(|question| question.id == id)?;
            let Response::Answered(words) = responses.get(index)? else { return None };
            // An option's description follows its colon.
            words.split(':').next().map(str::trim)
        };
        let scope = find_scope(spec, answer("scope").unwrap_or(&typed))?;
        let mut choices = self.choices(scope, preferences);
        let named = answer("lenses").unwrap_or_default().to_lowercase();
        if Lens::ALL.iter().any(|lens| named.contains(lens.name())) {
            choices.lenses.retain(|lens| named.contains(lens.name()));
        }
        let level = choices.level.or(answer("level").and_then(|level| level.parse().ok()));
        choices.level = level.map(|level| level.clamp(1, voice::HIGHEST_LEVEL));
        Ok(choices)
    }

    fn questions(&self, spec: &CritiquedSpec, typed: &str) -> Result<Vec<Question>, Failure> {
        let Options { interactive, lenses, level, .. } = &self.options;
        let names_scope = self.scope.is_some() || self.target.named.is_some();
        let offered = |artifact: &Artifact| format!("{}: {}", artifact.id, artifact.title);
        let mut questions = Vec::new();
        if let Err(unknown) = find_scope(spec, typed) {
            let options: Vec<String> = candidates(spec, typed).map(offered).collect();
            if options.is_empty() {
                return Err(unknown);
            }
            questions.push(question(
                "scope",
                &format!("Which artifact does `{typed}` mean?"),
                options,
            ));
        } else if *interactive && !names_scope && spec.artifacts.len() > 1 {
            let tops =
                spec.artifacts.iter().filter(|it| matches!(it.kind, Kind::Prd | Kind::Other));
            let mut options = vec![format!("{ALL}: everything, which costs the most")];
            options.extend(tops.take(MOST_OFFERED).map(offered));
            let text = "What should be critiqued? Any artifact's ID will do.";
            questions.push(question("scope", text, options));
        }
        if *interactive && lenses.is_empty() {
            let mut options = vec!["all four".to_owned()];
            options.extend(Lens::ALL.map(|lens| lens.name().to_owned()));
            questions.push(question(
                "lenses",
                "Through which lenses? You may name several.",
                options,
            ));
        }
        if *interactive && level.is_none() {
            questions.push(voice::question());
        }
        Ok(questions)
    }
}

fn question(id: &str, text: &str, options: Vec<String>) -> Question {
    Question { id: id.to_owned(), question: text.to_owned(), reason: String::new(), options }
}

/// The artifacts that some words might mean.
fn candidates<'a>(spec: &'a CritiquedSpec, typed: &str) -> impl Iterator<Item = &'a Artifact> {
    let typed = typed.to_lowercase();
    let mentions = move |artifact: &&Artifact| {
        [&artifact.id, &artifact.title].iter().any(|text| text.to_lowercase().contains(&typed))
    };
    spec.artifacts.iter().filter(mentions).take(MOST_OFFERED)
}

pub(super) fn find_scope<'a>(spec: &'a CritiquedSpec, typed: &str) -> Result<Scope<'a>, Failure> {
    Scope::of(spec, typed).ok_or_else(|| {
        let ids: Vec<&str> = candidates(spec, typed).map(|artifact| &*artifact.id).collect();
        let help = match ids[..] {
            [] => format!("name an artifact's ID, a path, or `{ALL}`"),
            _ => format!("name one of these: {}", ids.join(", ")),
        };
        Failure::new(Status::ResolveFailed, format!("no artifact has the ID `{typed}`"), help)
    })
}
