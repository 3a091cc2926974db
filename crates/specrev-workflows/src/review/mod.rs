//! `review`: the offline pass, the readings, the skeptic, and one ranked list.

mod change;
mod history;
mod past;
mod ranking;
mod readings;
mod report;
mod several;
mod skeptic;
mod small;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity};
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::Target;
use specrev_project::{Failure, Report, files};
use specrev_run::{Ending, Halt, Run, SUBJECT_SEPARATOR, Site, Workflow};

use self::change::SpecChange;
pub use self::history::Since;
pub(crate) use self::past::{PastReview, Reported, last, reported};
pub(crate) use self::ranking::with_earlier;
use self::readings::{Answers, Readings};
pub use self::readings::{ReadingOutcome, ReadingStatus, built_in_readings};
pub use self::report::{Detail, SetAside, SpecOutcome, nothing_changed};
pub use self::several::Selection;
use self::small::{Coverage, SmallResult, SmallReview};
use crate::exports::hora::{self, FinishedReview, StageSeven};
pub use crate::exports::hora::{Question, StageReport};
use crate::judge::dismissal::Dismissals;
use crate::judge::sweep::{SLIP, Sweep, SweepReport};
use crate::judge::{self, Briefing, Claim, Code, Extent, Extras, RECHECK, REVIEWER};

/// Stored in the journal, with its options.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Review {
    target: Target,
    options: Options,
    /// The further specs of a run that has several, which are all in one project.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    others: Vec<Target>,
    /// The paths of them all, if there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
}

impl Review {
    pub fn of(target: Target, options: Options) -> Self {
        Self { target, options, others: Vec::new(), subject: None }
    }

    /// Adds more specs to the run.
    pub fn and(mut self, others: &[Target]) -> Self {
        self.others.extend_from_slice(others);
        let paths: Vec<&str> = self.targets().map(|target| target.path.as_str()).collect();
        self.subject = (paths.len() > 1).then(|| paths.join(SUBJECT_SEPARATOR));
        self
    }

    fn targets(&self) -> impl Iterator<Item = &Target> {
        std::iter::once(&self.target).chain(&self.others)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub config: ConfigChoice,
    /// Empty for all of them.
    pub readings: Vec<String>,
    /// A call for each reading, and a skeptic. Otherwise one call does all the readings.
    pub thorough: bool,
    pub base: Option<String>,
    pub fail_on: Option<Severity>,
    /// Leaves a Hora version's stage 7 table and question log alone.
    pub no_write: bool,
    pub extent: Extent,
}

impl Options {
    fn wants(&self, reading: &str) -> bool {
        self.readings.is_empty() || self.readings.iter().any(|name| name == reading)
    }
}

impl Workflow for Review {
    const COMMAND: &'static str = "review";
    const REUSES_ANSWERS: bool = true;
    type Detail = Detail;

    fn site(&mut self) -> Site<'_> {
        let site = Site::of(&mut self.target);
        Site { subject: self.subject.as_deref().unwrap_or(site.subject), ..site }
    }

    fn writes(&self) -> bool {
        self.targets().any(hora::applies_to) && !self.options.no_write
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        // The quoter, and the skeptic.
        (1 + u64::from(self.options.thorough)) * self.targets().count() as u64
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Detail> {
        if !self.others.is_empty() {
            return several::drive(self, run);
        }
        let (input, code) = ReviewInput::read(self, run)?;
        let input = &input;
        let (findings, detail) = (input.offline_findings(), Detail::default());
        let mut results = Results { input, code, findings, extras: HashMap::new(), detail };
        match results.gather(run) {
            Ok(()) => Ok(results.into_report()),
            Err(halt) => Err(halt.with(results.into_report())),
        }
    }
}

/// All that a review reads before it asks a model.
struct ReviewInput<'a> {
    target: &'a Target,
    options: &'a Options,
    config: Config,
    briefing: Briefing,
    readings: Readings,
    sweep: Option<Sweep>,
    change: Option<SpecChange>,
    hora: Option<StageSeven<'a>>,
    coverage: Option<Coverage>,
    small: Option<SmallReview>,
}

impl<'a> ReviewInput<'a> {
    fn read(
        Review { target, options, .. }: &'a Review,
        run: &mut Run<'_>,
    ) -> Result<(Self, Code), Failure> {
        run.announce(&format!("Reviewing {}", target.introduced()));
        let config = Config::load(&target.root, &options.config)?;
        target.admit(&options.config)?;
        let mut briefing = run.step("spec", || Briefing::read(target, &config))?;
        run.withhold(&briefing.withheld);
        let mut extent = options.extent.clone();
        extent.code &= options.wants(readings::CODE);
        extent.sweep &= options.wants(SLIP);
        extent.add_neighbours(run, target, &config, &mut briefing)?;
        // Hora's stage 7 is complete only after its own readings.
        let (coverage, baseline) = if hora::applies_to(target) {
            (None, None)
        } else {
            small::plan(run, target, options, &config, &briefing)?
        };
        let small = baseline.and_then(|baseline| SmallReview::new(baseline, &briefing));
        let (code, sweep) = match &small {
            Some(small) => {
                let changed = small.changed_text(&briefing);
                (extent.add_code(run, target, &config, &mut briefing, &changed)?, None)
            }
            None => extent.prepare(run, target, &config, &mut briefing)?,
        };
        let has_code = briefing.has_code();
        let all = run.step("readings", || readings::all(&target.root, &config.review, has_code))?;
        let readings = Readings::choose(all, options, sweep.is_some())?;
        let mut change = None;
        if let Some(base) = &options.base {
            change =
                Some(run.step("change", || SpecChange::since(base, target, &briefing, &config))?);
        }
        let hora = StageSeven::of(target, &briefing, &config)?;
        Ok((
            Self {
                target,
                options,
                config,
                briefing,
                readings,
                sweep,
                change,
                hora,
                coverage,
                small,
            },
            code,
        ))
    }

    fn offline_findings(&self) -> Vec<Finding> {
        let mut findings = self.briefing.survey.findings.clone();
        if let Some(change) = &self.change {
            findings.retain(|finding| change.concerns_offline(finding));
        }
        findings
    }
}

/// What a review has found so far. A run that halts reports this much.
struct Results<'a> {
    input: &'a ReviewInput<'a>,
    code: Code,
    findings: Vec<Finding>,
    /// What the reviewer added to each finding for an export, by the finding's ID.
    extras: HashMap<String, Extras>,
    detail: Detail,
}

impl Results<'_> {
    fn gather(&mut self, run: &mut Run<'_>) -> Result<(), Halt> {
        let ReviewInput { target, briefing, change, .. } = self.input;
        run.require_models(&[REVIEWER])?;
        if change.as_ref().is_some_and(SpecChange::is_empty) {
            let note = "The spec has not changed since the base, so it was not read.";
            self.detail.notes.push(note.to_owned());
            return Ok(());
        }
        let is_continued = run.is_continued();
        if is_continued {
            let (root, sources) = (target.root.clone(), briefing.sources.clone());
            run.require(move || files::verify(&root, &sources));
        }

        let SmallResult { open, fixed, new: claims } = match &self.input.small {
            Some(small) => self.ask_about_edit(run, small)?,
            None => SmallResult { new: self.ask_models(run)?, ..SmallResult::default() },
        };
        let is_saved_meanwhile =
            run.step("saved-meanwhile", || match files::verify(&target.root, &briefing.sources) {
                Err(failure) if is_continued => Err(failure),
                verdict => Ok(verdict.is_err()),
            })?;

        let found = ranking::to_findings(&claims, &mut self.detail.refuted);
        self.extras =
            found.iter().zip(claims).map(|(it, claim)| (it.id.clone(), claim.extras)).collect();
        self.findings =
            ranking::rank(self.input.offline_findings(), ranking::with_earlier(&open, found));
        ranking::assign_owners(&mut self.findings, self.input, &self.extras);
        self.set_dismissed_aside(run)?;
        self.detail.since_last =
            history::compare(run, self.input, &mut self.findings, &self.detail, &fixed)?;
        self.detail.hora = self.export(run)?;
        if is_saved_meanwhile {
            let note =
                "The spec was saved during the review. Lines are those of the text as it was read.";
            self.detail.notes.push(note.to_owned());
        }
        Ok(())
    }

    fn ask_about_edit(
        &mut self,
        run: &mut Run<'_>,
        small: &SmallReview,
    ) -> Result<SmallResult, Halt> {
        let SmallResult { mut open, fixed, mut new } =
            small.ask(run, &self.input.briefing, &mut self.code)?;
        let (name, status) = (RECHECK.to_owned(), ReadingStatus::Ran);
        self.detail.readings = vec![ReadingOutcome { name, status, error: None }];
        self.detail.parts = 1;
        let earlier = &small.baseline.run;
        self.detail.builds_on = Some(earlier.clone());
        self.detail.notes.push(format!(
            "The edit since run {earlier} is small, so only the change and the passages that bear on it were read. `--fresh` reads everything."
        ));

        let known: Vec<Claim> = open.iter().map(|(_, claim)| claim.clone()).collect();
        new.retain(|claim| !ranking::is_covered(claim, &known));
        let sifted = ranking::sift(new, self.input);
        let unplaced = open.extract_if(.., |(_, claim)| claim.places.is_empty());
        self.detail.unverified =
            unplaced.map(|(_, claim)| claim).chain(sifted.unverified).collect();
        self.detail.notes.extend(sifted.note);
        Ok(SmallResult { open, fixed, new: sifted.kept })
    }

    /// Returns the claims that count, each with a place in the spec.
    fn ask_models(&mut self, run: &mut Run<'_>) -> Result<Vec<Claim>, Halt> {
        let input = self.input;
        let prompts = readings::prompts(run, input, &self.code)?;
        self.detail.parts = prompts.of_calls.first().map_or(1, Vec::len);
        if let Some(first) = prompts.of_calls.iter().flatten().next() {
            let (sent, note) = input.briefing.documents_in(&first.text);
            self.detail.read.documents = sent;
            self.detail.notes.extend(note);
        }
        let Answers { mut claims, outcomes, sweep } = match input.hora {
            Some(_) => readings::ask::<hora::Routing>(run, input, &mut self.code, prompts)?,
            None => readings::ask::<()>(run, input, &mut self.code, prompts)?,
        };
        self.detail.readings = outcomes;
        self.detail.notes.extend(sweep.as_ref().and_then(SweepReport::note));
        self.detail.read.sweep = sweep;
        judge::ground(run, "quote", &input.briefing, &mut claims)?;

        let sifted = ranking::sift(claims, input);
        self.detail.unverified = sifted.unverified;
        self.detail.notes.extend(sifted.note);
        if !input.options.thorough || sifted.kept.is_empty() {
            return Ok(sifted.kept);
        }
        let tested = skeptic::test(run, &input.briefing, sifted.kept)?;
        self.detail.refuted = tested.refuted;
        self.detail.notes.extend(tested.notes);
        Ok(tested.upheld)
    }

    fn set_dismissed_aside(&mut self, run: &mut Run<'_>) -> Result<(), Failure> {
        let Target { root, path, .. } = self.input.target;
        let dismissals = run.step("dismissals", || Dismissals::read(root, path))?;
        let dismissals = dismissals.over(&self.input.briefing);
        for finding in std::mem::take(&mut self.findings) {
            if let Some(reason) = dismissals.reason(&finding.id, &Claim::from(&finding)) {
                let reason = reason.to_owned();
                self.detail.dismissed.push(SetAside { finding, reason, refuted_by: Vec::new() });
            } else {
                self.findings.push(finding);
            }
        }
        Ok(())
    }

    fn export(&self, run: &mut Run<'_>) -> Result<Option<StageReport>, Failure> {
        let Self { input, findings, extras, detail, .. } = self;
        let Some(hora) = &input.hora else { return Ok(None) };
        let missed = detail.readings.iter().filter(|reading| !reading.ran());
        let review = FinishedReview {
            findings,
            extras,
            dismissed: detail.dismissed.iter().map(|aside| &aside.finding).collect(),
            refuted: detail.refuted.iter().map(|aside| &aside.finding).collect(),
            missed_readings: missed.map(|reading| reading.name.as_str()).collect(),
            has_checked: &|rule| detail.has_checked(rule),
            has_unverified: detail.unverified.iter().any(Claim::matters),
            is_of_change: input.change.is_some(),
            may_write: !input.options.no_write,
        };
        hora.export(run, &review).map(Some)
    }

    fn into_report(self) -> Report<Detail> {
        let Self { input, code, findings, mut detail, .. } = self;
        detail.read.code = code.report();
        let fail_on = input.options.fail_on.or(input.config.review.fail_on);
        let (status, exit_code) = detail.status(&findings, fail_on.unwrap_or(Severity::Medium));
        let mut report = Report::new(Review::COMMAND, status, detail);
        input.briefing.describe(&mut report);
        report.findings = findings;
        report.exit_code = exit_code;
        report
    }
}
