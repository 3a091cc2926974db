//! Several specs in one run, with one budget and one report.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use specrev_core::{Dialect, Severity, hash};
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::{self, Chosen, Disk, Past, Target};
use specrev_project::snapshot::Change;
use specrev_project::{Failure, Report, Status};
use specrev_run::{Ending, Halt, Nested, Run, Workflow};

use super::report::SpecOutcome;
use super::{Detail, ReadingStatus, Review};
use crate::judge::sweep::SLIP;
use crate::judge::{Briefing, CodeStatus, REVIEWER};

/// What the user typed to say which specs they mean.
pub struct Selection<'a> {
    pub paths: &'a [PathBuf],
    pub dialect: Option<Dialect>,
    pub changed: Option<&'a str>,
    pub base: Option<&'a str>,
    pub config: &'a ConfigChoice,
}

impl Selection<'_> {
    /// The specs, each once. There are none only if `changed` finds none.
    pub fn targets(&self) -> Result<Vec<Target>, Failure> {
        let mut found = Vec::new();
        match (self.paths, self.changed, self.base) {
            ([], Some(since), _) => found = self.changed_below(Path::new("."), since)?,
            ([], None, since) => {
                if let Some(since) = since {
                    found = self.changed_below(Path::new("."), since)?;
                }
                if found.is_empty() {
                    found.push(load::resolve(None, self.dialect)?);
                }
            }
            (paths, since, _) => {
                for path in paths {
                    match since {
                        Some(since) => found.extend(self.changed_below(path, since)?),
                        None => found.push(load::resolve(Some(path), self.dialect)?),
                    }
                }
            }
        }
        let mut targets: Vec<Target> = Vec::new();
        for target in found {
            if targets.first().is_some_and(|first| first.root != target.root) {
                let message = format!("`{}` is in another project", target.shown(&target.path));
                return Err(Failure::new(Status::ResolveFailed, message, "review it by itself"));
            }
            match targets.iter_mut().find(|known| known.path == target.path) {
                // Two files of one spec stand for all of it.
                Some(known) if known.named != target.named => known.named = None,
                Some(_) => {}
                None => targets.push(target),
            }
        }
        Ok(targets)
    }

    fn changed_below(&self, place: &Path, since: &str) -> Result<Vec<Target>, Failure> {
        let (root, path) = load::locate(place)?;
        let (disk, change) = (Disk::new(&root), Change::of_branch(&root, since)?);
        let mut targets = if root.join(&path).is_dir() {
            load::whole_specs(&disk, &path, self.dialect, &Config::load(&root, self.config)?)?
        } else {
            vec![load::target_of(&disk, &path, self.dialect)]
        };
        let past = Past::new(&disk, &change);
        targets.retain(|target| past.has_changed(target));
        targets.iter_mut().for_each(|target| target.chosen = Chosen::Changed);
        Ok(targets)
    }
}

/// What goes before the keys and request IDs of one spec's review. Journals hold it.
pub(super) fn name_of(target: &Target) -> String {
    format!("spec{}", &hash::of_bytes(&target.path)[..8])
}

pub(super) fn drive(review: &Review, run: &mut Run<'_>) -> Ending<Detail> {
    let shown: Vec<String> = review.targets().map(|it| it.shown(&it.path)).collect();
    run.announce(&format!("Reviewing {} specs: {}", shown.len(), shown.join(", ")));
    let mut all = Report::new(Review::COMMAND, Status::Clean, Detail::default());
    if let Err(failure) = run.require_models(&[REVIEWER]) {
        let config = Config::load(&review.target.root, &review.options.config)?;
        for briefing in review.targets().flat_map(|target| Briefing::read(target, &config)) {
            all.specs.push(briefing.survey.summary);
            all.findings.extend(briefing.survey.findings);
            all.sources.extend(briefing.sources);
        }
        return Err(Halt::from(failure).with(all));
    }
    let mut failure = None;
    for target in review.targets() {
        let one = Review::of(target.clone(), review.options.clone());
        if let Nested::Ended(report) = run.nest(&name_of(target), &one)? {
            if let (None, Some(error)) = (&failure, &report.error) {
                let message = format!("{}: {error}", target.shown(&target.path));
                let help = report.help.clone().unwrap_or_default();
                failure = Some(Failure::new(report.status, message, help));
            }
            add(&mut all, target, *report);
        }
    }
    let is_small_slip = |rule: &str, severity| rule == SLIP && severity < Severity::Medium;
    all.findings.sort_by_key(|it| (is_small_slip(&it.rule, it.severity), Reverse(it.severity)));
    match run.join().err().or(failure.map(Halt::from)) {
        Some(halt) => Err(halt.with(all)),
        None => Ok(all),
    }
}

fn add(all: &mut Report<Detail>, target: &Target, one: Report<Detail>) {
    let weight = |it: &Report<Detail>| (it.exit_code, it.status == Status::Findings);
    if weight(&one) > weight(all) {
        all.status = one.status;
        all.exit_code = one.exit_code;
    }
    let (name, detail, own) = (target.shown(&target.path), &mut all.detail, one.detail);
    detail.reviews.push(SpecOutcome {
        spec: target.path.clone(),
        status: one.status,
        findings: one.findings.iter().map(|finding| finding.id.clone()).collect(),
        builds_on: own.builds_on,
        hora: own.hora,
    });
    for mut reading in own.readings {
        reading.error = reading.error.map(|error| format!("{name}: {error}"));
        match detail.readings.iter_mut().find(|known| known.name == reading.name) {
            Some(known) if reading.status == ReadingStatus::Failed => *known = reading,
            Some(_) => {}
            None => detail.readings.push(reading),
        }
    }
    detail.parts = detail.parts.max(own.parts);
    let (code, own_code) = (&mut detail.read.code, own.read.code);
    if code.status != CodeStatus::Read {
        code.status = own_code.status;
    }
    code.access = code.access.or(own_code.access);
    code.look_ups += own_code.look_ups;
    for (files, more) in
        [(&mut code.files, own_code.files), (&mut detail.read.documents, own.read.documents)]
    {
        files.extend(more);
        files.sort();
        files.dedup();
    }
    if let Some(own) = own.read.sweep {
        let sweep = detail.read.sweep.get_or_insert_default();
        sweep.listed += own.listed;
        sweep.unaccounted.extend(own.unaccounted);
    }
    if let Some(own) = own.since_last {
        let since = detail.since_last.get_or_insert_default();
        since.new.extend(own.new);
        since.open.extend(own.open);
        since.fixed.extend(own.fixed);
        since.not_repeated.extend(own.not_repeated);
    }
    detail.unverified.extend(own.unverified);
    detail.refuted.extend(own.refuted);
    detail.dismissed.extend(own.dismissed);
    detail.notes.extend(own.notes.into_iter().map(|note| format!("{name}: {note}")));
    all.specs.extend(one.specs);
    all.findings.extend(one.findings);
    all.sources.extend(one.sources);
}
