//! Settles what is critiqued and how, asking where the user has left that open.

use std::path::Path;

use specrev_core::Dialect;
use specrev_core::product_tree::{self, Kind};
use specrev_project::Failure;
use specrev_project::load::{self, Disk, Filter, Target};
use specrev_run::{Halt, Question, Response, Run};

use super::lenses::Lens;
use super::scope::{self, Scope};
use super::subject::{self, Subject};
use super::{Critique, Options, voice};

/// What the user has settled on.
pub(super) struct Choices<'a> {
    pub scope: Scope<'a>,
    pub lenses: Vec<Lens>,
    /// `None` leaves it to the preference.
    pub level: Option<u8>,
}

/// The spec in a folder: its product tree if it has one. `None` if it has no spec at all.
fn spec_in(folder: Option<&Path>, dialect: Option<Dialect>) -> Result<Option<Target>, Failure> {
    let place = folder.unwrap_or(Path::new("."));
    let tree =
        load::resolve(Some(&place.join(product_tree::HOME)), dialect).ok().filter(subject::is_tree);
    if tree.is_some() {
        return Ok(tree);
    }
    load::resolve(folder, dialect).map(Some).or_else(|failure| {
        let (root, path) = load::locate(place)?;
        let is_empty =
            load::search(&Disk::new(&root), &path, dialect, &Filter::default()).targets.is_empty();
        if is_empty { Ok(None) } else { Err(failure) }
    })
}

impl Critique {
    /// `typed` is an artifact's ID, `all` or a path. `None` if there is nothing to critique.
    pub fn of(
        typed: Option<&str>,
        dialect: Option<Dialect>,
        options: Options,
    ) -> Result<Option<Self>, Failure> {
        let is_path = |typed: &&str| {
            *typed != scope::ALL && (Path::new(typed).exists() || typed.contains(['/', '\\', '.']))
        };
        let (target, scope) = match typed.filter(is_path).map(Path::new) {
            Some(folder) if folder.is_dir() => (spec_in(Some(folder), dialect)?, None),
            Some(file) => (Some(load::resolve(Some(file), dialect)?), None),
            None => (spec_in(None, dialect)?, typed.map(str::to_owned)),
        };
        Ok(target.map(|target| Self { target, scope, options }))
    }

    pub(super) fn lenses(&self) -> Vec<Lens> {
        let chosen = &self.options.lenses;
        Lens::ALL.into_iter().filter(|lens| chosen.is_empty() || chosen.contains(lens)).collect()
    }

    pub(super) fn choose<'a>(
        &self,
        run: &mut Run<'_>,
        subject: &'a Subject,
    ) -> Result<Choices<'a>, Halt> {
        let Options { interactive, lenses, level, .. } = &self.options;
        let typed = scope::named(subject, &self.target, self.scope.as_deref())?;
        let mut questions = Vec::new();
        if Scope::of(subject, &typed).is_none() {
            let candidates =
                Some(scope::candidates(subject, &typed)).filter(|found| !found.is_empty());
            let candidates = candidates.ok_or_else(|| scope::unknown(subject, &typed))?;
            questions.push(scope::question(
                format!("Which artifact does `{typed}` mean?"),
                &candidates,
                false,
            ));
        } else if *interactive
            && self.scope.is_none()
            && self.target.named.is_none()
            && subject.artifacts.len() > 1
        {
            let tops: Vec<_> = subject
                .artifacts
                .iter()
                .filter(|it| matches!(it.kind, Kind::Prd | Kind::Other))
                .collect();
            questions.push(scope::question(
                "What should be critiqued? Any artifact's ID will do.".to_owned(),
                &tops,
                true,
            ));
        }
        questions.extend((*interactive && lenses.is_empty()).then(|| {
            Question {
                id: "lenses".to_owned(),
                question: "Through which lenses? You may name several.".to_owned(),
                reason: String::new(),
                options: ["all four"]
                    .into_iter()
                    .chain(Lens::ALL.map(Lens::name))
                    .map(str::to_owned)
                    .collect(),
            }
        }));
        questions.extend((*interactive && level.is_none()).then(voice::question));

        let responses = run.consult(&questions)?;
        // An option's description follows its colon.
        let answer = |id: &str| match responses
            .get(questions.iter().position(|question| question.id == id)?)?
        {
            Response::Answered(words) => words.split(':').next().map(str::trim),
            _ => None,
        };
        let typed = answer("scope").unwrap_or(&typed);
        let named = answer("lenses").unwrap_or_default().to_lowercase();
        let named: Vec<Lens> =
            Lens::ALL.into_iter().filter(|lens| named.contains(lens.name())).collect();
        let asked_level = answer("level").and_then(|level| level.parse().ok());
        Ok(Choices {
            scope: Scope::of(subject, typed).ok_or_else(|| scope::unknown(subject, typed))?,
            lenses: if named.is_empty() { self.lenses() } else { named },
            level: level.or(asked_level).map(|level| level.clamp(1, voice::HIGHEST_LEVEL)),
        })
    }
}
