//! How far a review looks beyond one reading of the spec, and the report of what it read there.

use serde::{Deserialize, Serialize};
use specrev_core::Source;
use specrev_project::Failure;
use specrev_project::config::Config;
use specrev_project::load::Target;
use specrev_project::paths::{HasPaths, Visit};
use specrev_run::Run;

use super::neighbours::Neighbours;
use super::sweep::{Sweep, SweepReport};
use super::{Briefing, Code, CodeReport, REVIEWER, Room};

/// Stored in journals. The default reads nothing but the spec, as runs did that lack this record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extent {
    pub code: bool,
    pub sweep: bool,
    /// The files and folders that the user named to go with the spec. With `None`, not even the
    /// dialect's own neighbouring documents are sent.
    pub context: Option<Vec<String>>,
}

/// The fields that say what a model was shown beside the spec.
#[derive(Debug, Clone, Default, Serialize)]
pub struct WhatWasRead {
    pub code: CodeReport,
    /// The documents that were sent as context, such as principles.
    pub documents: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<SweepReport>,
}

impl HasPaths for WhatWasRead {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.code.visit_paths(visit);
        self.documents.iter_mut().for_each(visit);
    }
}

impl Extent {
    /// Whether the reviewer is pressed to find every problem, and not only the main ones. A small
    /// model would invent them. A run without this record keeps its prompt's length, on which the
    /// number of its recorded parts depends.
    pub(crate) fn asks_for_all(&self, room: Room) -> bool {
        self.context.is_some() && !room.is_tight()
    }

    /// Adds the neighbouring documents and the leads into the code to a briefing.
    pub(crate) fn prepare(
        &self,
        run: &mut Run<'_>,
        target: &Target,
        config: &Config,
        briefing: &mut Briefing,
    ) -> Result<(Code, Option<Sweep>), Failure> {
        self.add_neighbours(run, target, config, briefing)?;
        let mut spec: Vec<Source> = briefing.in_force().cloned().collect();
        // Where not all the leads fit, those of the files under review must.
        spec.sort_by_key(|file| briefing.is_context(file.path()));
        let code = self.add_code(run, target, config, briefing, &spec)?;
        let sweep = if self.sweep { Sweep::of(run, target, briefing, config)? } else { None };
        Ok((code, sweep))
    }

    pub(crate) fn add_neighbours(
        &self,
        run: &mut Run<'_>,
        target: &Target,
        config: &Config,
        briefing: &mut Briefing,
    ) -> Result<(), Failure> {
        if let Some(named) = &self.context {
            let found =
                run.step("neighbours", || Neighbours::read(target, briefing, config, named))?;
            run.withhold(&found.withheld);
            briefing.neighbours = found.sources;
        }
        Ok(())
    }

    /// Adds the leads for what `citing` names. It has all of the spec's files, whole or in part.
    pub(crate) fn add_code(
        &self,
        run: &mut Run<'_>,
        target: &Target,
        config: &Config,
        briefing: &mut Briefing,
        citing: &[Source],
    ) -> Result<Code, Failure> {
        if !self.code {
            return Ok(Code::off());
        }
        let code = Code::survey(run, REVIEWER, &target.root, &config.review, citing)?;
        briefing.code = code.survey.clone();
        Ok(code)
    }
}
