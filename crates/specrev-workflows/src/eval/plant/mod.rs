//! `eval plant`: makes labelled cases by putting defects into copies of sound specs.
//!
//! The program plants the [`mechanical`] kinds. Those that only a reader can find take a
//! [`writer`]. The seed chooses the kinds, and the places of the mechanical ones.

mod bed;
mod mechanical;
mod surroundings;
mod writer;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specrev_core::{hash, path};
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::{self, Target};
use specrev_project::paths::{self, HasPaths};
use specrev_project::store::records;
use specrev_project::{Failure, Report, Status, files};
use specrev_run::{Ending, Halt, OnFailure, Run, Site, Workflow};

use self::bed::Bed;
use super::case::{self, Defect, Labels};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plant {
    root: PathBuf,
    targets: Vec<Target>,
    options: PlantOptions,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlantOptions {
    /// Absolute.
    pub into: PathBuf,
    /// For each spec.
    pub defects: usize,
    /// Empty for all of them.
    pub kinds: Vec<String>,
    pub seed: u64,
    pub config: ConfigChoice,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Planted {
    pub cases: Vec<NewCase>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct NewCase {
    pub folder: String,
    pub defects: Vec<Defect>,
}

impl Plant {
    pub fn new(
        targets: Vec<Target>,
        options: PlantOptions,
        cwd: &std::path::Path,
    ) -> Result<Self, Failure> {
        let known: Vec<&str> = writer::kinds().chain(mechanical::kinds()).collect();
        if let Some(kind) = options.kinds.iter().find(|kind| !known.contains(&kind.as_str())) {
            let help = format!("the kinds are {}", known.join(", "));
            return Err(Failure::new(Status::Error, format!("there is no kind `{kind}`"), help));
        }
        let plant = Self { root: load::project_root(cwd), targets, options };
        for target in &plant.targets {
            let folder = plant.folder_for(target);
            if folder.exists() {
                let message = format!("`{}` exists already", paths::shown(&folder));
                let help = "give another `--seed` or `--into`, or remove it";
                return Err(Failure::new(Status::Error, message, help));
            } else if folder.starts_with(target.root.join(&target.path)) {
                let message =
                    format!("the cases would lie inside `{}`", target.shown(&target.path));
                return Err(Failure::new(Status::Error, message, "give another `--into`"));
            }
        }
        Ok(plant)
    }

    fn folder_for(&self, target: &Target) -> PathBuf {
        let name = path::name(&target.path);
        let stem = name
            .rsplit_once('.')
            .filter(|_| path::is_markdown(name))
            .map_or(name, |(stem, _)| stem);
        let stem =
            Some(stem.trim_start_matches('.')).filter(|stem| !stem.is_empty()).unwrap_or("spec");
        let is_namesake = |other: &&Target| path::name(&other.path) == name;
        let earlier = self.targets.iter().take_while(|other| !std::ptr::eq(*other, target));
        let suffix = match earlier.filter(is_namesake).count() {
            0 => String::new(),
            count => format!("-{}", count + 1),
        };
        self.options.into.join(format!("{stem}{suffix}-seed{}", self.options.seed))
    }

    /// The wanted ones of `all`, in this spec's order.
    fn kinds(&self, all: impl Iterator<Item = &'static str>, target: &Target) -> Vec<&'static str> {
        let wanted = &self.options.kinds;
        let mut kinds: Vec<_> = all
            .filter(|kind| wanted.is_empty() || wanted.iter().any(|name| name == kind))
            .collect();
        kinds.sort_by_cached_key(|kind| self.lot(&[&target.path, kind]));
        kinds
    }

    /// Sorting by this shuffles, the same way on every machine.
    fn lot(&self, fields: &[&str]) -> String {
        hash::of_fields(&[&self.options.seed.to_string(), &hash::of_fields(fields)])
    }

    /// The kinds to ask a model for: two thirds of the defects, or all if no other kind is wanted.
    fn order(&self, target: &Target) -> Vec<&'static str> {
        let all = self.options.defects;
        let has_mechanical = !self.kinds(mechanical::kinds(), target).is_empty();
        let count = if has_mechanical { all - all / 3 } else { all };
        self.kinds(writer::kinds(), target).into_iter().cycle().take(count).collect()
    }

    /// Takes the kinds in turn, until there are enough defects or no kind has a place left.
    fn fill_up(&self, bed: &mut Bed, target: &Target, config: &Config) -> Result<(), Failure> {
        let mut kinds = self.kinds(mechanical::kinds(), target);
        while bed.len() < self.options.defects && !kinds.is_empty() {
            let kind = kinds.remove(0);
            let spec = target.parse(bed.sources().to_vec(), &config.settings())?;
            let mut seeds = mechanical::seeds(kind, &spec);
            seeds.retain(|seed| seed.edits.iter().all(|(file, _)| target.is_in_focus(file)));
            seeds.sort_by_cached_key(|seed| self.lot(&[&format!("{:?}", seed.edits)]));
            if seeds.iter().any(|seed| bed.sow(seed).is_ok()) {
                kinds.push(kind);
            }
        }
        Ok(())
    }

    fn write(&self, target: &Target, bed: &Bed, config: &Config) -> Result<(), Failure> {
        let folder = self.folder_for(target);
        surroundings::copy(target, config, &folder)?;
        for source in bed.sources() {
            files::write(&folder.join(source.path()), source.text().as_bytes())?;
        }
        let labels = Labels {
            version: case::VERSION,
            target: target.named.clone().unwrap_or_else(|| target.path.clone()),
            defects: bed.defects(),
            labels: format!(
                "planted with seed {}; those that are not mechanical are model-labelled",
                self.options.seed
            ),
        };
        // Last, as this is what makes the folder a case.
        records::write_json(&folder.join(case::LABELS), &labels)
    }
}

impl Workflow for Plant {
    const COMMAND: &'static str = "eval plant";
    const REUSES_ANSWERS: bool = true;
    type Detail = Planted;

    fn site(&mut self) -> Site<'_> {
        Site {
            root: &mut self.root,
            subject: self.targets.first().map_or("", |target| &target.path),
        }
    }

    fn writes(&self) -> bool {
        false
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        0
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Planted> {
        let mut report = Report::new(Self::COMMAND, Status::Error, Planted::default());
        match self.fill(run, &mut report) {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

impl Plant {
    fn fill(&self, run: &mut Run<'_>, report: &mut Report<Planted>) -> Result<(), Halt> {
        let detail = &mut report.detail;
        let has_model = run.options().models.for_role(writer::ROLE).is_ok() || run.is_estimate();
        let asks_model =
            run.step("asks-model", || Ok(has_model || !self.options.kinds.is_empty()))?;
        if !asks_model {
            detail
                .notes
                .push("No model is named, so only mechanical kinds were planted.".to_owned());
        }
        let (mut beds, mut asks) = (Vec::new(), Vec::new());
        for (target, number) in self.targets.iter().zip(1..) {
            target.admit(&self.options.config)?;
            let bed = Bed::new(run.step(&format!("spec{number}"), || target.read())?);
            let order = self.order(target);
            if asks_model && !order.is_empty() {
                asks.push(writer::ask(number, target, bed.clone(), order, self.options.seed)?);
            }
            beds.push(bed);
        }
        if run.is_estimate() && asks.is_empty() {
            return Err(Halt::Estimated(Vec::new(), 0));
        }
        run.stage("planting");
        let written: Vec<_> = run.ask(&asks, OnFailure::Halt)?.into_iter().flatten().collect();
        if run.is_estimate() {
            return Err(Halt::Estimated(Vec::new(), written.len() as u64));
        } else if !written.is_empty() {
            beds = written;
        }

        let mut is_short = false;
        for ((target, mut bed), number) in self.targets.iter().zip(beds).zip(1..) {
            let config = Config::load(&target.root, &self.options.config)?;
            self.fill_up(&mut bed, target, &config)?;
            if bed.len() < self.options.defects {
                is_short = true;
                let (spec, wanted) = (target.shown(&target.path), self.options.defects);
                detail
                    .notes
                    .push(format!("`{spec}` had a place for {} of {wanted} defects.", bed.len()));
            }
            if bed.len() > 0 {
                let folder = self.folder_for(target);
                run.effect(&format!("case{number}"), &folder, |_| {
                    self.write(target, &bed, &config)
                })?;
                detail
                    .cases
                    .push(NewCase { folder: paths::shown(&folder), defects: bed.defects() });
            }
        }
        report.set_status(if is_short { Status::Incomplete } else { Status::Planted });
        Ok(())
    }
}

impl HasPaths for Planted {}
