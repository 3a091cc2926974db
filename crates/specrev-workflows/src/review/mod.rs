//! `review`: the offline pass, the readings, the skeptic, and one ranked list.

mod change;
mod history;
mod hora;
mod readings;
mod skeptic;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use specrev_core::{Document, Finding, Severity, assign_ids};
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::Target;
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Failure, Report, Status, files};
use specrev_run::{Ending, Halt, Run, Site, Workflow};

use self::change::Change;
pub use self::history::Since;
pub(crate) use self::history::{last, reported};
use self::hora::StageSeven;
pub use self::hora::{Question, StageReport};
pub use self::readings::{ReadingOutcome, ReadingStatus};
use crate::judge::dismissal::Dismissals;
use crate::judge::{self, Briefing, Claim, REVIEWER};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Review {
    pub target: Target,
    pub options: Options,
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
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Detail {
    pub readings: Vec<ReadingOutcome>,
    /// How many parts the spec was read in. More than one if it was too long for the model.
    pub parts: usize,
    pub unverified: Vec<Claim>,
    pub refuted: Vec<SetAside>,
    pub dismissed: Vec<SetAside>,
    /// How this differs from the last review of the spec, if there was one.
    pub since_last: Option<Since>,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hora: Option<StageReport>,
}

/// A finding that does not count, and why.
#[derive(Debug, Clone, Serialize)]
pub struct SetAside {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
    /// The words that refute it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refuted_by: Vec<specrev_core::Location>,
}

impl Workflow for Review {
    const COMMAND: &'static str = "review";
    const REUSES_ANSWERS: bool = true;
    type Detail = Detail;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.target)
    }

    fn writes(&self) -> bool {
        hora::applies_to(&self.target) && !self.options.no_write
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        // The quoter, and the skeptic.
        1 + u64::from(self.options.thorough)
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Detail> {
        let mut report = Report::new(Self::COMMAND, Status::Error, Detail::default());
        match self.fill(run, &mut report) {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

impl Review {
    fn fill(&self, run: &mut Run<'_>, report: &mut Report<Detail>) -> Result<(), Halt> {
        let Self { target, options } = self;
        run.announce(&format!("Reviewing {}", target.introduced()));
        let config = Config::load(&target.root, &options.config)?;
        target.admit(&options.config)?;
        let briefing = run.step("spec", || Briefing::read(target, &config))?;
        run.withhold(&briefing.withheld);
        let readings = run.step("readings", || readings::all(&target.root, &config.review))?;
        let chosen = readings::choose(&readings, &options.readings)?;
        let change =
            |base: &String| run.step("change", || Change::since(base, target, &briefing, &config));
        let change = options.base.as_ref().map(change).transpose()?;

        briefing.describe(report);
        report.findings.clone_from(&briefing.survey.findings);
        if let Some(change) = &change {
            report.findings.retain(|finding| change.concerns_offline(finding));
        }
        run.require_models(&[REVIEWER])?;
        if change.as_ref().is_some_and(Change::is_empty) {
            report
                .detail
                .notes
                .push("The spec has not changed since the base, so it was not read.".to_owned());
            self.conclude(report, &config);
            return Ok(());
        }
        if run.is_continued() {
            let (root, sources) = (target.root.clone(), briefing.sources.clone());
            run.require(move || files::verify(&root, &sources));
        }

        let mut hora = StageSeven::of(target, &briefing, &config)?;
        let detail = &mut report.detail;
        let mut claims = readings::read(
            run,
            &briefing,
            &chosen,
            options.thorough,
            change.as_ref(),
            hora.as_ref(),
            detail,
        )?;
        detail.readings.extend(readings::left_out(&readings, &chosen));
        judge::ground(run, "quote", &briefing, &mut claims)?;
        let mut claims = self.sift(claims, &briefing, change.as_ref(), detail);
        if options.thorough {
            claims = skeptic::test(run, &briefing, claims, detail)?;
        }
        let is_continued = run.is_continued();
        let is_saved_meanwhile =
            run.step("saved-meanwhile", || match files::verify(&target.root, &briefing.sources) {
                Err(failure) if is_continued => Err(failure),
                verdict => Ok(verdict.is_err()),
            })?;
        self.rank(&claims, &briefing, hora.as_mut(), report);
        self.set_dismissed_aside(run, &briefing, report)?;
        history::compare(run, &briefing, &config, change.is_none(), report)?;
        if let Some(hora) = &hora {
            hora.record(run, self, &briefing, report)?;
        }

        if is_saved_meanwhile {
            let note =
                "The spec was saved during the review. Lines are those of the text as it was read.";
            report.detail.notes.push(note.to_owned());
        }
        self.conclude(report, &config);
        Ok(())
    }
}

impl Review {
    /// Keeps the claims that have a place and concern what is under review, each once.
    fn sift(
        &self,
        claims: Vec<Claim>,
        briefing: &Briefing,
        change: Option<&Change>,
        detail: &mut Detail,
    ) -> Vec<Claim> {
        let offline: Vec<Claim> = briefing.survey.findings.iter().map(Claim::from).collect();
        let (placed, unplaced): (Vec<_>, Vec<_>) =
            claims.into_iter().partition(|claim| !claim.places.is_empty());
        let (mut kept, mut elsewhere) = (Vec::new(), 0);
        for mut claim in placed {
            // The place to change comes first, and must be one that is under review.
            claim.places.sort_by_key(|place| {
                !(self.target.is_in_focus(&place.file) && self.target.files.contains(&place.file))
            });
            let is_wanted = self.target.is_in_focus(&claim.places[0].file)
                && change.is_none_or(|change| change.concerns(&claim));
            if !is_wanted {
                elsewhere += 1;
            } else if !offline
                .iter()
                .any(|known| known.severity >= claim.severity && known.is_same_defect(&claim))
            {
                merge_into(&mut kept, claim);
            }
        }
        for claim in unplaced {
            let is_grounded_elsewhere =
                |placed: &Claim| placed.severity >= claim.severity && placed.is_same_defect(&claim);
            if !kept.iter().any(is_grounded_elsewhere) {
                merge_into(&mut detail.unverified, claim);
            }
        }
        if elsewhere > 0 {
            let scope = if change.is_some() { "the change" } else { "the named file" };
            detail.notes.push(format!(
                "Findings that do not concern {scope}, and are not shown: {elsewhere}."
            ));
        }
        kept
    }

    /// By severity. Within one, offline findings lead, as they are proved, and a reader's keep the
    /// order given. A rule's later findings follow all that is `medium`, so that twenty broken
    /// links do not bury the rest.
    fn rank(
        &self,
        claims: &[Claim],
        briefing: &Briefing,
        hora: Option<&mut StageSeven>,
        report: &mut Report<Detail>,
    ) {
        let mut findings: Vec<Finding> = claims.iter().filter_map(Claim::to_finding).collect();
        let refuted = &mut report.detail.refuted;
        findings.extend(refuted.iter().map(|refuted| refuted.finding.clone()));
        assign_ids(&mut findings);
        for (refuted, finding) in refuted.iter_mut().zip(findings.split_off(claims.len())) {
            refuted.finding = finding;
        }
        report.findings.sort_by_key(|finding| Reverse(finding.severity));
        let mut rules = HashSet::new();
        let is_first: HashMap<String, bool> = report
            .findings
            .iter()
            .map(|finding| (finding.id.clone(), rules.insert(&finding.rule)))
            .collect();
        findings.append(&mut report.findings);
        if let Some(hora) = hora {
            hora.route(&mut findings, claims);
        }
        findings.sort_by_key(|finding| match is_first.get(&finding.id) {
            Some(true) => (Reverse(finding.severity), 0),
            None => (Reverse(finding.severity), 1),
            Some(false) => (Reverse(finding.severity.min(Severity::Medium)), 2),
        });

        let documents: Vec<Document> =
            briefing.quotable().cloned().flat_map(Document::parse).collect();
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.question.is_none() && finding.owner.is_none())
        {
            let place = &finding.location;
            let document = documents.iter().find(|document| document.path() == place.file);
            let section = document.and_then(|document| document.section_at(place.span.start));
            let file = self.target.shown(&place.file);
            finding.owner =
                Some(section.map_or(file.clone(), |section| format!("{file} § {}", section.title)));
        }
        report.findings = findings;
    }

    fn set_dismissed_aside(
        &self,
        run: &mut Run<'_>,
        briefing: &Briefing,
        report: &mut Report<Detail>,
    ) -> Result<(), Failure> {
        let dismissals =
            run.step("dismissals", || Dismissals::read(&self.target.root, &self.target.path))?;
        let dismissals = dismissals.over(briefing);
        for finding in std::mem::take(&mut report.findings) {
            match dismissals.reason(&finding.id, &Claim::from(&finding)) {
                Some(reason) => {
                    let dismissed =
                        SetAside { finding, reason: reason.to_owned(), refuted_by: Vec::new() };
                    report.detail.dismissed.push(dismissed);
                }
                None => report.findings.push(finding),
            }
        }
        Ok(())
    }

    fn conclude(&self, report: &mut Report<Detail>, config: &Config) {
        let fail_on = self.options.fail_on.or(config.review.fail_on).unwrap_or(Severity::Medium);
        let fails = report.findings.iter().any(|finding| finding.severity >= fail_on);
        let detail = &report.detail;
        let is_in_doubt = detail.unverified.iter().any(Claim::matters)
            || detail.readings.iter().any(|reading| reading.status == ReadingStatus::Failed);

        if is_in_doubt && !fails {
            report.set_status(Status::Inconclusive);
        } else {
            report.set_status(if report.findings.is_empty() {
                Status::Clean
            } else {
                Status::Findings
            });
            report.exit_code = u8::from(fails);
        }
    }
}

/// Duplicates merge at the higher severity.
fn merge_into(claims: &mut Vec<Claim>, claim: Claim) {
    match claims.iter_mut().find(|earlier| earlier.is_same_defect(&claim)) {
        Some(earlier) => earlier.absorb(claim),
        None => claims.push(claim),
    }
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        for aside in self.refuted.iter_mut().chain(&mut self.dismissed) {
            aside.finding.visit_paths(visit);
            aside.refuted_by.iter_mut().for_each(|place| visit(&mut place.file));
        }
        if let Some(since) = &mut self.since_last {
            since.fixed.visit_paths(visit);
            since.not_repeated.visit_paths(visit);
        }
        self.hora.iter_mut().flat_map(|stage| &mut stage.written).for_each(visit);
    }
}
