//! The gate from start to end: inputs, criteria, then tests, review and fix, round after round.

mod fixer;
mod setup;
mod stop;

use serde::{Deserialize, Serialize};
use specrev_project::config::{Config, GateTable};
use specrev_project::{Failure, Status, check};
use specrev_run::{Halt, Run};
use specrev_trace::Tracer;

use self::fixer::Fixer;
use self::stop::RoundResult;
use super::change::base::BaseCommit;
use super::pinned::{PinnedInputs, runner_settings};
use super::records::GateRecords;
use super::report::Progress;
use super::reviewers::{ChangedFiles, REVIEWERS, ReviewInput};
use super::{DEFAULT_ROUNDS, Gate, approval, criteria};
use crate::exports::wannabuild::WannaBuild;

const READ_THE_CHANGE: &str = "read the change, keep or undo it";

/// What is settled before anything is asked or changed. Journals store it.
#[derive(Debug, Serialize, Deserialize)]
struct RunPlan {
    base: BaseCommit,
    settings: GateTable,
    fixer: Option<Fixer>,
    max_rounds: usize,
}

/// The rounds of one run. Only the last two fields change from one to the next.
struct GateLoop<'a> {
    gate: &'a Gate,
    plan: RunPlan,
    records: GateRecords<'a>,
    pinned: PinnedInputs,
    tracer: Tracer,
    /// It counts from 1 in each run.
    round: usize,
    progress: &'a mut Progress,
}

pub(super) fn drive(
    gate: &Gate,
    run: &mut Run<'_>,
    progress: &mut Progress,
) -> Result<Status, Halt> {
    let Gate { target, options, .. } = gate;
    if let Some(line) = specrev_trace::chosen_spec_notice(target) {
        run.announce(&line);
    }
    let records = GateRecords::of(target);
    // These two checks are not steps, as they must hold again whenever the run is resumed.
    records.last_result()?;
    target.admit(&options.config)?;

    let has_host = run.options().models.for_role(fixer::ROLE).is_ok_and(|model| model.is_host());
    let plan = run.step("start", || RunPlan::read(gate, has_host))?;
    progress.base.clone_from(&plan.base.id);
    if let Err(failure) = run.require_models(&REVIEWERS.map(|reviewer| reviewer.role)) {
        let config = Config::load(&target.root, &options.config)?;
        if let Ok(offline) = target.read().and_then(|files| check::offline(target, files, &config))
        {
            progress.offline_findings = offline.findings;
            progress.tracer =
                Some(Tracer::of(target.clone(), config, &options.flags, offline.spec));
        }
        return Err(failure.into());
    }
    if !run.is_estimate() {
        if options.fix && plan.fixer.is_none() {
            let message = "`--fix` has nobody to hand the findings to";
            let help = "set `fix-command` under `[gate]` in specrev.toml, pass `--fix-command`, or use `--model host`";
            return Err(Failure::new(Status::PreconditionFailed, message, help).into());
        }
        if let Some(project) = &records.wannabuild {
            progress.repairs = run.effect("repairs", &(), |_| {
                let repairs = project.repair(|| records.rebuild_loop_state())?;
                repairs.iter().try_for_each(|repair| records.note(repair))?;
                Ok(repairs)
            })?;
            run.step("inputs", || {
                progress.offline_findings = project.invalid_records()?;
                project.require_ready(&progress.offline_findings)
            })?;
        }
        criteria::confirm(gate, run, &plan.base, &records)?;
    }

    let pinned = run.step("pinned", || PinnedInputs::read(gate))?;
    run.withhold(&pinned.withheld);
    pinned.plan.notices().for_each(|line| run.announce(&line));
    let tracer = pinned.tracer(gate)?;
    let mut rounds = GateLoop { gate, plan, records, pinned, tracer, round: 1, progress };
    let ending = rounds.run(run);
    rounds.progress.tracer = Some(rounds.tracer);
    ending
}

impl RunPlan {
    fn read(Gate { target, options, .. }: &Gate, has_host: bool) -> Result<Self, Failure> {
        let config = Config::load(&target.root, &options.config)?;
        let base = BaseCommit::find(&target.root, options.base.as_deref())?;
        let reports = specrev_trace::settings(&config.trace, &options.flags, target).junit;
        // This fails if there is nothing to review.
        base.change(&target.root, &reports)?;
        let settings = config.gate;
        let fixer = match options.fix_command.as_ref().or(settings.fix_command.as_ref()) {
            Some(command) if options.fix => Some(Fixer::Command(command.clone())),
            _ => has_host.then_some(Fixer::Host),
        };
        let stated = options.max_rounds.or(settings.max_rounds);
        let max_rounds = stated.or_else(|| WannaBuild::of(target)?.max_rounds());
        Ok(Self { base, fixer, max_rounds: max_rounds.unwrap_or(DEFAULT_ROUNDS).max(1), settings })
    }
}

impl GateLoop<'_> {
    fn run(&mut self, run: &mut Run<'_>) -> Result<Status, Halt> {
        let earlier = run.step("earlier-iterations", || Ok(self.records.last_iteration()))?;
        self.progress.records.clone_from(&self.records.path);
        loop {
            let round = self.round;
            let result = self.test_and_review(run, earlier + round)?;
            let ending = stop::decide(result, round, self.plan.max_rounds, self.gate.options.fix);
            self.record(run, &round.to_string(), ending.unwrap_or(Status::Failed))?;
            match ending {
                Some(Status::Approved) => return Ok(self.recheck_approval()?),
                Some(status) => return Ok(status),
                None => {}
            }
            if !self.fix(run)? {
                self.record(run, &format!("{round}-unfixed"), Status::Escalated)?;
                return Ok(Status::Escalated);
            }
            self.round += 1;
        }
    }

    /// This is not a step, as a finished run can be replayed long after its approval has lapsed.
    fn recheck_approval(&mut self) -> Result<Status, Failure> {
        let trace = &mut self.progress.latest.traced.detail;
        let Some(reason) = approval::staleness(&self.tracer, trace)? else {
            return Ok(Status::Approved);
        };
        trace.problems.push(reason);
        Ok(Status::Failed)
    }

    fn test_and_review(&mut self, run: &mut Run<'_>, number: usize) -> Result<RoundResult, Halt> {
        let (round, attempts_before) = (self.round, self.progress.attempts.len());
        let traced = if run.is_estimate() { self.tracer.untested()? } else { self.test(run)? };
        self.progress.begin_iteration(number, traced);
        let traced = &self.progress.latest.traced;
        if setup::could_not_run(traced) && self.progress.attempts.len() > attempts_before {
            return Ok(RoundResult::Blocked);
        }

        let key = format!("material-{round}");
        if run.recall::<ChangedFiles>(&key)?.is_none() {
            self.require_same_tests(run)?;
        }
        let files = run.step(&key, || {
            ChangedFiles::read(&self.tracer, &self.plan.base, &self.pinned.plan, traced)
        })?;
        run.withhold(&files.change.withheld);
        run.withhold(&files.withheld);
        self.progress.diffs = files.change.clone();
        let (tracer, pinned) = (&self.tracer, &self.pinned);
        let handoff = self.gate.handoff.as_ref().map(|handoff| &handoff.implementation);
        let input = ReviewInput { round, tracer, pinned, traced, files: &files, handoff };
        let review = input.review(run)?;

        let latest = &mut self.progress.latest;
        latest.verdicts = review.verdicts;
        latest.findings = [review.findings, latest.traced.findings.clone()].concat();
        latest.traced.detail.coverage_map = review.coverage_map;
        let (passes, reviewers) = (latest.pass_count(), latest.verdicts.len());
        run.announce(&format!("Iteration {round}: [{passes}/{reviewers} PASS]"));
        if passes < reviewers {
            return Ok(RoundResult::SomeFailed);
        }
        self.require_tested_work(run)?;
        Ok(RoundResult::AllPassed)
    }

    /// Fails if the work that is about to be approved is not the work that was tested.
    fn require_tested_work(&mut self, run: &mut Run<'_>) -> Result<(), Failure> {
        let round = self.round;
        self.require_pins(run, &format!("approval-{round}"))?;
        let trace = &mut self.progress.latest.traced.detail;
        let key = format!("staleness-{round}");
        let Some(reason) = run.step(&key, || approval::staleness(&self.tracer, trace))? else {
            return Ok(());
        };
        trace.problems.push(reason);
        self.record(run, &round.to_string(), Status::Failed)?;
        let help = "leave the work tree alone while the gate runs, and run it again";
        Err(Failure::new(Status::Failed, "the work changed after its tests ran", help))
    }

    /// Stops for the user if the tests pass only because a fix has kept some from running.
    fn require_same_tests(&self, run: &mut Run<'_>) -> Result<(), Failure> {
        const MOST_NAMED: usize = 5;
        let earlier = self.progress.earlier.iter().flat_map(|iteration| &iteration.traced.tests);
        let now = &self.progress.latest.traced;
        let silenced = runner_settings::silenced(earlier, &now.tests);
        if silenced.is_empty() || !now.detail.problems.is_empty() {
            return Ok(());
        }
        let named = silenced[..silenced.len().min(MOST_NAMED)].join("`, `");
        let message = format!(
            "tests that ran before the fix no longer do, and only you may allow that: `{named}`"
        );
        self.stop_for_user(run, &format!("silenced-{}", self.round), message, READ_THE_CHANGE)
    }

    /// Stops for the user if anything that was pinned has changed.
    fn require_pins(&self, run: &mut Run<'_>, key: &str) -> Result<(), Failure> {
        let key = format!("{key}-pins");
        let changes = run.step(&key, || self.pinned.changes(self.gate, &self.plan.base))?;
        if changes.is_empty() {
            return Ok(());
        }
        let changes = changes.join(" and ");
        let message = format!("{changes} changed during the run, and only you may change that");
        self.stop_for_user(run, &key, message, READ_THE_CHANGE)
    }

    /// Records why the user is needed, and always fails.
    fn stop_for_user(
        &self,
        run: &mut Run<'_>,
        key: &str,
        message: String,
        advice: &str,
    ) -> Result<(), Failure> {
        run.effect(&format!("{key}-stop"), &message, |_| self.records.record_stop(&message))?;
        Err(Failure::new(Status::NeedsInput, message, format!("{advice}, and run the gate again")))
    }

    /// Writes the latest iteration to the records, and its approval, if any, to `specrev.lock`.
    fn record(&self, run: &mut Run<'_>, key: &str, status: Status) -> Result<(), Failure> {
        run.effect(&format!("record-{key}"), &status, |_| {
            let detail = self.progress.detail(&self.gate.target, status);
            self.records.record(&detail, status, self.plan.max_rounds)?;
            approval::record(&self.gate.target, &detail, status)
        })
    }
}
