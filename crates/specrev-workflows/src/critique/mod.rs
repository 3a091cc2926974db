//! `critique`: is this worth building? Four lenses, and one opinionated report.

mod bundle;
mod choose;
mod citation;
mod consent;
mod consolidation;
mod context;
mod decisions;
mod drift;
mod floor;
mod judge;
mod lenses;
mod markdown;
mod memory;
mod opinion;
mod page;
mod preferences;
mod recall;
mod register;
mod remark;
mod research;
mod reuse;
mod save;
mod scope;
mod subject;
mod voice;
mod wording;

use serde::{Deserialize, Serialize};
use specrev_core::assign_ids;
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::Target;
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Failure, Report, Status};
use specrev_run::{Ending, Halt, Run, RunInfo, RunReport, Site, Workflow};

pub use self::bundle::no_bundle;
use self::choose::Choices;
use self::context::{Child, Inherited};
pub use self::decisions::{OPEN, Offer};
pub use self::drift::{Drift, drift, reminder, snapshot};
use self::judge::Judge;
pub use self::lenses::Lens;
use self::lenses::LensOutcome;
use self::memory::{Home, Reader};
use self::opinion::Point;
pub use self::preferences::Inherit;
use self::preferences::Preferences;
use self::recall::Recalled;
use self::remark::{Dropped, Remark};
use self::research::Web;
use self::reuse::Record;
pub use self::reuse::Reuse;
use self::scope::Scope;
use self::subject::Subject;
pub use self::voice::Lang;
use self::voice::Voice;

const COMMAND: &str = "critique";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Critique {
    pub target: Target,
    /// An artifact's ID or `all`, as it was typed.
    scope: Option<String>,
    options: Options,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub config: ConfigChoice,
    /// Empty for all four.
    pub lenses: Vec<Lens>,
    pub level: Option<u8>,
    pub lang: Option<Lang>,
    pub no_web: bool,
    pub refresh_web: bool,
    pub inherit: Option<Inherit>,
    pub no_rollup: bool,
    pub interactive: bool,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Detail {
    pub scope: String,
    pub level: u8,
    pub lang: Lang,
    pub reuse: Reuse,
    pub changed_ids: Vec<String>,
    /// The Markdown report, once there is one.
    pub report: Option<String>,
    pub verdict: String,
    /// The report's findings in the format's terms, in the same order.
    pub critique: Vec<Point>,
    pub lenses: Vec<LensOutcome>,
    /// `None` if the market lens did not run.
    pub web: Option<Web>,
    pub dropped: Vec<Dropped>,
    pub inherited_context: Vec<Inherited>,
    pub descendant_rollup: Vec<Child>,
    pub decisions: Vec<Offer>,
    pub notes: Vec<String>,
}

/// What is read before the scope is known.
#[derive(Serialize, Deserialize)]
struct Opening {
    subject: Subject,
    preferences: Preferences,
    notes: Vec<String>,
}

impl Options {
    fn refreshes_web(&self) -> bool {
        self.refresh_web && !self.no_web
    }
}

/// The report where there is no spec, or nothing in it.
pub fn nothing() -> RunReport<Detail> {
    let note = "There is nothing to critique here yet. Write down what you mean to build, in \
        `docs/product/` or any Markdown file, and run this again.";
    let detail = Detail { notes: vec![note.to_owned()], ..Detail::default() };
    Report::new(COMMAND, Status::Empty, detail).with_run(RunInfo::default())
}

impl Workflow for Critique {
    const COMMAND: &'static str = COMMAND;
    type Detail = Detail;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.target)
    }

    fn writes(&self) -> bool {
        true
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        // The research, the consolidation and the polish.
        3
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Detail> {
        let mut report = Report::new(Self::COMMAND, Status::Error, Detail::default());
        match self.fill(run, &mut report) {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

impl Critique {
    fn fill(&self, run: &mut Run<'_>, report: &mut Report<Detail>) -> Result<(), Halt> {
        self.target.admit(&self.options.config)?;
        let Opening { subject, preferences, notes } = run.step("spec", || self.open())?;
        let home = Home::of(&self.target);
        report.specs = vec![subject.summary.clone()];
        report.sources.clone_from(&subject.sources);
        report.detail.notes = notes;
        if subject.artifacts.is_empty() {
            report.detail.notes.extend(nothing().detail.notes);
            report.set_status(Status::Empty);
            return Ok(());
        }

        let Choices { scope, lenses, level } = self.choose(run, &subject)?;
        home.require_replaceable(&scope.id)?;
        let lang = self.language(&scope, &preferences);
        let (level, on_level) =
            consent::settle(run, level.unwrap_or(preferences.level), level.is_none(), lang)?;
        let voice = Voice::new(level, lang, &preferences);
        let recalled =
            run.step("memory", || Ok(Recalled::read(&self.target, &scope, Reader::new(&home))))?;
        let is_fresh =
            run.options().fresh || self.options.refreshes_web() && lenses.contains(&Lens::Market);
        let provenance = reuse::decide(&scope, &recalled, &lenses, &voice, is_fresh);

        let detail = &mut report.detail;
        (detail.scope, detail.level, detail.lang) = (scope.id.clone(), level, lang);
        (detail.reuse, detail.changed_ids) = (provenance.reuse, provenance.changed_ids);
        (detail.inherited_context, detail.descendant_rollup) =
            self.context(&scope, &recalled, &preferences);
        detail.notes.extend(recalled.notes.iter().cloned().chain(on_level));
        self.announce(run, &scope, &recalled, detail.reuse);

        // These stand if no model can be reached.
        report.findings = scope.structural().into_iter().cloned().collect();
        let judge = Judge {
            scope: &scope,
            recalled: &recalled,
            home: &home,
            options: &self.options,
            lenses: &lenses,
            voice: &voice,
        };
        let outcome = judge.run(run, detail);
        if matches!(outcome, Err(Halt::Waiting(_) | Halt::Estimated(..))) {
            report.findings.clear();
        }
        let (mut record, remarks) = outcome?;
        record.report = provenance.report.unwrap_or_default();
        detail.notes.extend(record.caveats.iter().cloned().chain(structural_note(&scope, lang)));
        publish(run, &judge, &mut record, &remarks, detail)?;
        detail.report = Some(record.report.clone());
        conclude(&record, &scope, report);

        if report.detail.reuse != Reuse::Full {
            let open: Vec<&Point> = record
                .opinion
                .points
                .iter()
                .filter(|point| !recalled.answered.contains(&point.fingerprint))
                .collect();
            let offering = decisions::Offering {
                home: &home,
                remarks: &remarks,
                report: &record.report,
                lang,
            };
            offering.run(run, &open, &mut report.detail.decisions)?;
        }
        Ok(())
    }
}

impl Critique {
    fn open(&self) -> Result<Opening, Failure> {
        let config = Config::load(&self.target.root, &self.options.config)?;
        let subject = Subject::read(&self.target, &config)?;
        let home = Home::of(&self.target);
        home.vet()?;
        let mut reader = Reader::new(&home);
        let preferences = Preferences::read(&mut reader, subject.is_tree);
        let mut notes = reader.notes;
        notes.extend(
            subject
                .left_out
                .iter()
                .map(|(file, reason)| format!("`{file}` was left out: {reason}.")),
        );
        let rings = subject
            .structural
            .iter()
            .filter(|finding| matches!(&*finding.rule, "dep-cycle" | "self-reference"));
        notes.extend(rings.map(|finding| {
            format!("`{}` is in a cycle: {}.", finding.location.file, finding.message)
        }));
        Ok(Opening { subject, preferences, notes })
    }

    fn language(&self, scope: &Scope<'_>, preferences: &Preferences) -> Lang {
        self.options.lang.or(preferences.lang).unwrap_or_else(|| subject::language(&scope.targets))
    }

    fn context(
        &self,
        scope: &Scope<'_>,
        recalled: &Recalled,
        preferences: &Preferences,
    ) -> (Vec<Inherited>, Vec<Child>) {
        let inherited = context::inherited(
            scope,
            recalled,
            self.options.inherit.unwrap_or(preferences.inherit),
        );
        let rolls_up = preferences.rollup && !self.options.no_rollup;
        (inherited, if rolls_up { context::rollup(scope, recalled) } else { Vec::new() })
    }

    fn announce(&self, run: &Run<'_>, scope: &Scope<'_>, recalled: &Recalled, reuse: Reuse) {
        let spec = self.target.shown(&self.target.path);
        let is_reading = matches!(reuse, Reuse::None | Reuse::Relens);
        run.announce(&match (&*scope.id, scope.targets.len()) {
            (scope::ALL, count @ 2..) if is_reading && scope.subject.is_tree => {
                format!("Critiquing all {count} artifacts in {spec}. This is the expensive scope; an artifact's ID costs less.")
            }
            (scope::ALL, _) => format!("Critiquing {}", self.target.introduced()),
            (id, _) => format!("Critiquing {id} in {spec}"),
        });
        if is_reading && !recalled.is_reviewed {
            run.announce("No review covers this text. A `specrev review` first would give the lenses more to build on.");
        }
    }
}

fn structural_note(scope: &Scope<'_>, lang: Lang) -> Option<String> {
    let count = Some(scope.structural().len()).filter(|count| *count > 0)?;
    Some(lang.pick(
        format!("Findings of `specrev check`, which are not counted here: {count}."),
        format!("Số phát hiện của `specrev check`, không tính ở đây: {count}."),
    ))
}

/// Writes a new report, unless the one that `record` names still says all that there is to say.
fn publish(
    run: &mut Run<'_>,
    judge: &Judge<'_>,
    record: &mut Record,
    remarks: &[Remark],
    detail: &Detail,
) -> Result<(), Failure> {
    let Judge { scope, recalled, home, .. } = *judge;
    let Detail { inherited_context: inherited, descendant_rollup: rollup, notes, reuse, .. } =
        detail;
    let context_hash = subject::digest(&(inherited, rollup));
    let is_there = recalled.reports.iter().any(|report| report.path == record.report);
    let is_current = *reuse == Reuse::Full
        && is_there
        && (recalled.record.is_none() || record.context_hash == context_hash);
    if is_current || run.is_estimate() {
        return Ok(());
    }
    let second = run.step("time", || Ok(save::free_second(home)))?;
    let time = jiff::Timestamp::from_second(second).unwrap_or_default();
    (record.report, record.context_hash) = (save::report_path(home, time, &scope.id), context_hash);
    let page = page::Page { scope, record, inherited, rollup, notes }.render();
    let is_new_reading = matches!(reuse, Reuse::None | Reuse::Relens);
    let saving = save::Saving { home, scope, record, remarks, is_new_reading, time };
    run.effect("report", &record.report, |_| saving.write(&page))
}

/// A critique is advice, so whatever it finds the exit code is 0.
fn conclude(record: &Record, scope: &Scope<'_>, report: &mut Report<Detail>) {
    let detail = &mut report.detail;
    (detail.verdict, detail.critique) =
        (record.opinion.verdict.clone(), record.opinion.points.clone());
    detail.lenses.clone_from(&record.lenses);
    report.findings = detail.critique.iter().filter_map(|point| point.to_finding(scope)).collect();
    assign_ids(&mut report.findings);
    report.status = match report.findings[..] {
        [] if record.lenses.iter().any(|lens| lens.error.is_some()) => Status::Inconclusive,
        [] => Status::Clean,
        _ => Status::Findings,
    };
    report.exit_code = 0;
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.report.iter_mut().for_each(visit);
    }
}
