//! `eval plant`: makes labelled cases by putting defects into copies of sound specs.
//!
//! The program plants the [`mechanical`] kinds. Those that only a reader can find are written
//! [`by_model`]. The random seed chooses the kinds, and the places of the mechanical ones.

mod by_model;
mod mechanical;
mod mutated;
mod surroundings;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use specrev_core::{hash, path};
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::{self, Target};
use specrev_project::paths::{self, HasPaths};
use specrev_project::store::records;
use specrev_project::{Failure, Report, Status, files};
use specrev_run::{Ending, Halt, OnFailure, Run, Site, Workflow};

use self::mutated::MutatedSpec;
use super::case::{self, Defect, Labels};

/// The inputs of a run. Stored in the journal, with its [`PlantOptions`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plant {
    root: PathBuf,
    targets: Vec<Target>,
    options: PlantOptions,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlantOptions {
    /// The absolute path of the folder that gets the cases.
    pub into: PathBuf,
    /// How many defects each spec gets.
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
    pub fn new(targets: Vec<Target>, options: PlantOptions, cwd: &Path) -> Result<Self, Failure> {
        let known: Vec<&str> = by_model::kinds().chain(mechanical::kinds()).collect();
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
        let stem = match name.rsplit_once('.') {
            Some((stem, _)) if path::is_markdown(name) => stem,
            _ => name,
        };
        let stem = match stem.trim_start_matches('.') {
            "" => "spec",
            stem => stem,
        };
        let is_namesake = |other: &&Target| path::name(&other.path) == name;
        let earlier = self.targets.iter().take_while(|other| !std::ptr::eq(*other, target));
        let suffix = match earlier.filter(is_namesake).count() {
            0 => String::new(),
            count => format!("-{}", count + 1),
        };
        self.options.into.join(format!("{stem}{suffix}-seed{}", self.options.seed))
    }

    /// The wanted kinds among `all`, shuffled in an order that depends on the spec.
    fn kinds(&self, all: impl Iterator<Item = &'static str>, target: &Target) -> Vec<&'static str> {
        let wanted = &self.options.kinds;
        let mut kinds: Vec<_> = all
            .filter(|kind| wanted.is_empty() || wanted.iter().any(|name| name == kind))
            .collect();
        kinds.sort_by_cached_key(|kind| self.shuffle_key(&[&target.path, kind]));
        kinds
    }

    /// Sorting by this shuffles, the same way on every machine.
    fn shuffle_key(&self, fields: &[&str]) -> String {
        hash::of_fields(&[&self.options.seed.to_string(), &hash::of_fields(fields)])
    }

    /// The kinds to ask a model for: two thirds of the defects, or all if no other kind is wanted.
    fn kinds_for_model(&self, target: &Target) -> Vec<&'static str> {
        let all = self.options.defects;
        let has_mechanical = !self.kinds(mechanical::kinds(), target).is_empty();
        let count = if has_mechanical { all - all / 3 } else { all };
        self.kinds(by_model::kinds(), target).into_iter().cycle().take(count).collect()
    }

    /// Takes the kinds in turn, until there are enough defects or no kind has a place left.
    fn add_mechanical_defects(
        &self,
        mutated: &mut MutatedSpec,
        target: &Target,
        config: &Config,
    ) -> Result<(), Failure> {
        let mut kinds = self.kinds(mechanical::kinds(), target);
        while mutated.defect_count() < self.options.defects && !kinds.is_empty() {
            let kind = kinds.remove(0);
            let spec = target.parse(mutated.sources().to_vec(), &config.settings())?;
            let mut candidates = mechanical::candidates(kind, &spec);
            candidates.retain(|it| it.edits.iter().all(|(file, _)| target.is_in_focus(file)));
            candidates.sort_by_cached_key(|it| self.shuffle_key(&[&format!("{:?}", it.edits)]));
            for candidate in &candidates {
                if mutated.apply(candidate).is_ok() {
                    kinds.push(kind);
                    break;
                }
            }
        }
        Ok(())
    }

    fn write(
        &self,
        target: &Target,
        mutated: &MutatedSpec,
        config: &Config,
    ) -> Result<(), Failure> {
        let folder = self.folder_for(target);
        surroundings::copy(target, config, &folder)?;
        for source in mutated.sources() {
            files::write(&folder.join(source.path()), source.text().as_bytes())?;
        }
        let labels = Labels {
            version: case::VERSION,
            target: target.named.clone().unwrap_or_else(|| target.path.clone()),
            defects: mutated.defects(),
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
        let has_model = run.options().models.for_role(by_model::ROLE).is_ok() || run.is_estimate();
        let asks_model =
            run.step("asks-model", || Ok(has_model || !self.options.kinds.is_empty()))?;
        let mut results = PlantResults::default();
        let ending = self
            .add_model_defects(run, asks_model)
            .and_then(|specs| Ok(self.write_cases(run, specs, &mut results)?));

        let PlantResults { cases, shortfalls: mut notes } = results;
        let status = if notes.is_empty() { Status::Planted } else { Status::Incomplete };
        if !asks_model {
            notes.insert(0, "No model is named, so only mechanical kinds were planted.".to_owned());
        }
        let report = Report::new(Self::COMMAND, status, Planted { cases, notes });
        match ending {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

#[derive(Default)]
struct PlantResults {
    cases: Vec<NewCase>,
    /// A note for each spec that had places for too few defects.
    shortfalls: Vec<String>,
}

impl Plant {
    /// Reads the specs and, if a model is asked, puts its defects in them.
    fn add_model_defects(
        &self,
        run: &mut Run<'_>,
        asks_model: bool,
    ) -> Result<Vec<MutatedSpec>, Halt> {
        let (mut specs, mut asks) = (Vec::new(), Vec::new());
        for (target, number) in self.targets.iter().zip(1..) {
            target.admit(&self.options.config)?;
            let spec = MutatedSpec::new(run.step(&format!("spec{number}"), || target.read())?);
            let kinds = self.kinds_for_model(target);
            if asks_model && !kinds.is_empty() {
                asks.push(by_model::ask(number, target, spec.clone(), kinds, self.options.seed)?);
            }
            specs.push(spec);
        }
        run.stage("planting");
        let written: Vec<_> = run.ask(&asks, OnFailure::Halt)?.into_iter().flatten().collect();
        if run.is_estimate() {
            return Err(Halt::Estimated(Vec::new(), written.len() as u64));
        }
        Ok(if written.is_empty() { specs } else { written })
    }

    fn write_cases(
        &self,
        run: &mut Run<'_>,
        specs: Vec<MutatedSpec>,
        results: &mut PlantResults,
    ) -> Result<(), Failure> {
        for ((target, mut mutated), number) in self.targets.iter().zip(specs).zip(1..) {
            let config = Config::load(&target.root, &self.options.config)?;
            self.add_mechanical_defects(&mut mutated, target, &config)?;
            let (count, wanted) = (mutated.defect_count(), self.options.defects);
            if count < wanted {
                let spec = target.shown(&target.path);
                results
                    .shortfalls
                    .push(format!("`{spec}` had a place for {count} of {wanted} defects."));
            }
            if count > 0 {
                let folder = self.folder_for(target);
                run.effect(&format!("case{number}"), &folder, |_| {
                    self.write(target, &mutated, &config)
                })?;
                results
                    .cases
                    .push(NewCase { folder: paths::shown(&folder), defects: mutated.defects() });
            }
        }
        Ok(())
    }
}

impl HasPaths for Planted {}
