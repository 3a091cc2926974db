//! What a project says about its tests, apart from running them: their sources, the claims in the
//! map file, the pins, and the specs that are not traced.

use std::collections::BTreeSet;

use rayon::prelude::*;
use specrev_core::{Finding, Spec};
use specrev_project::Failure;
use specrev_project::load::{self, Disk, Filter, Target};

use super::Tracer;
use crate::claims::{self, Specs, map::Map};
use crate::criteria::Criterion;
use crate::criteria::archive::ArchivedDelta;
use crate::suite::Suite;
use crate::suite::evidence::{MatchedTests, TestRef};

pub(super) struct Reading {
    pub suite: Suite,
    pub deltas: Vec<ArchivedDelta>,
    others: Vec<Spec>,
}

impl Reading {
    /// `tracers` are of one project, and there is at least one. `paths` are its files.
    pub(super) fn of(tracers: &[Tracer], paths: &[String]) -> Result<Self, Failure> {
        let first = &tracers[0];
        let root = first.root();
        let traced: BTreeSet<&String> = tracers.iter().flat_map(|it| &it.target.files).collect();
        // These could lay claim to the same addresses. One that cannot be read has none.
        let found = load::search(&Disk::new(root), "", None, &Filter::new(&first.config)?);
        let is_other = |other: &&Target| {
            !other.dialect.criteria_are_tests()
                && !other.files.iter().any(|file| traced.contains(file))
        };
        let others = found.targets.par_iter().filter(is_other);
        Ok(Self {
            others: others.filter_map(|other| other.load(&first.config).ok()).collect(),
            suite: Suite::read(root, paths, &first.settings.assertions),
            deltas: ArchivedDelta::all(root, paths),
        })
    }

    /// The tests that claim each criterion of all the specs in turn, and the findings about claims.
    pub(super) fn claims(
        &self,
        tracers: &[Tracer],
        tests: MatchedTests,
        map: &Map,
    ) -> (Vec<BTreeSet<TestRef>>, Vec<Finding>) {
        let scenarios = self.suite.scenarios();
        let own_tests = |Criterion { location, .. }: &Criterion| {
            scenarios.get(&(location.file.as_str(), location.line)).cloned().unwrap_or_default()
        };
        // A feature that no runner runs is a spec like any other, which tests may claim.
        let has_run = |tracer: &Tracer| {
            let mut own = tracer.criteria.iter().flat_map(own_tests);
            own.any(|test| !tests.matches.cases[test].is_empty())
        };
        let claimable = tracers.iter().filter(|tracer| !has_run(tracer));
        let traced = claimable.map(|tracer| (&tracer.spec, &tracer.criteria[..])).collect();
        let specs = Specs { traced, others: &self.others, deltas: &self.deltas };
        let (claimed, findings) = claims::find(&specs, tests, map);

        let (mut claimed, mut all) = (claimed.into_iter(), Vec::new());
        for tracer in tracers {
            let has_run = has_run(tracer);
            for criterion in &tracer.criteria {
                let claimants = if has_run { None } else { claimed.next() };
                let own =
                    own_tests(criterion).into_iter().filter(|_| criterion.exemption.is_none());
                let own = || own.map(TestRef::Test).collect();
                all.push(claimants.filter(|it| !it.is_empty()).unwrap_or_else(own));
            }
        }
        (all, findings)
    }
}
