//! The gate from start to end: inputs, criteria, then tests, review and fix, round after round.

use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_project::config::{Config, GateTable};
use specrev_project::outbound::FileReader;
use specrev_project::{Failure, Report, Status, check};
use specrev_run::{Halt, Run, prompt};
use specrev_trace::tree::Tree;
use specrev_trace::{TestEvidence, Traced, Tracer};

use super::base::Base;
use super::books::Books;
use super::change::Change;
use super::fixer::{Fixer, Job};
use super::pinned::Pinned;
use super::reviewers::{self, Dossier, Material};
use super::{
    DEFAULT_ROUNDS, Detail, Feedback, Gate, approval, interview, runner_settings, setup, tester,
    wannabuild,
};

/// What is settled before anything is asked or changed.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Start {
    pub base: Base,
    pub settings: GateTable,
    pub fixer: Option<Fixer>,
    max_rounds: usize,
}

pub(super) struct Session<'a> {
    pub gate: &'a Gate,
    pub start: Start,
    pub books: Books,
    pub pinned: Pinned,
    pub tracer: Tracer,
}

pub(super) fn drive(
    gate: &Gate,
    run: &mut Run<'_>,
    report: &mut Report<Detail>,
) -> Result<(), Halt> {
    let target = &gate.target;
    specrev_trace::choice_of(target).inspect(|line| run.announce(line));
    approval::require_replaceable(target)?;
    target.admit(&gate.options.config)?;
    let has_host = Fixer::is_host(run);
    let start = run.step("start", || Start::read(gate, has_host))?;
    report.detail.base.clone_from(&start.base.id);
    if let Err(failure) = run.require_models(&reviewers::roles()) {
        let config = Config::load(&target.root, &gate.options.config)?;
        if let Ok(offline) =
            target.read().and_then(|sources| check::offline(target, sources, &config))
        {
            report.findings = offline.findings;
            Tracer::of(target.clone(), config, &gate.options.flags, offline.spec).complete(report);
        }
        return Err(failure.into());
    }
    if gate.options.fix && start.fixer.is_none() && !run.is_estimate() {
        let help = "set `fix-command` under `[gate]` in specrev.toml, pass `--fix-command`, or use `--model host`";
        return Err(Failure::new(
            Status::PreconditionFailed,
            "`--fix` has nobody to hand the findings to",
            help,
        )
        .into());
    }

    let books = Books::of(target);
    if !run.is_estimate() {
        wannabuild::validate(gate, run, &books, report)?;
        interview::settle(gate, run, &start.base, &books)?;
    }
    let pinned = run.step("pinned", || Pinned::read(gate))?;
    run.withhold(&pinned.withheld);
    pinned.plan.announcement.iter().for_each(|line| run.announce(line));
    let session = Session { gate, tracer: pinned.tracer(gate)?, start, books, pinned };
    let ending = session.iterate(run, report);
    session.tracer.complete(report);
    ending
}

impl Start {
    fn read(gate: &Gate, has_host: bool) -> Result<Self, Failure> {
        let Gate { target, options, .. } = gate;
        let config = Config::load(&target.root, &options.config)?;
        let base = Base::find(&target.root, options.base.as_deref())?;
        base.change(
            &target.root,
            &specrev_trace::settings(&config.trace, &options.flags, target).junit,
        )?;
        let settings = config.gate;
        let max_rounds =
            options.max_rounds.or(settings.max_rounds).or_else(|| wannabuild::max_rounds(target));
        // The fix command is run only if the user asked for fixes.
        let command = options
            .fix_command
            .clone()
            .or_else(|| settings.fix_command.clone())
            .filter(|_| options.fix);
        let fixer = command.map(Fixer::Command).or(has_host.then_some(Fixer::Host));
        Ok(Self { base, fixer, max_rounds: max_rounds.unwrap_or(DEFAULT_ROUNDS).max(1), settings })
    }
}

impl Session<'_> {
    fn iterate(&self, run: &mut Run<'_>, report: &mut Report<Detail>) -> Result<(), Halt> {
        let earlier = run.step("earlier-iterations", || Ok(self.books.last_iteration()))?;
        report.detail.records = self.books.folder().to_owned();
        let (mut status, mut earlier_tests) = (Status::Failed, Vec::new());
        for round in 1..=self.start.max_rounds {
            status = self.judge(run, report, round, earlier + round, &mut earlier_tests)?;
            if status != Status::Failed || !self.gate.options.fix {
                break;
            }
            if !self.fix(run, &mut report.detail, round)? {
                status = self.close(
                    run,
                    &mut report.detail,
                    &format!("{round}-unfixed"),
                    Status::Escalated,
                )?;
                break;
            }
        }
        // A finished run can be replayed, long after its approval has lapsed.
        if let Some(reason) = approval::staleness(&self.tracer, &report.detail)?
            .filter(|_| status == Status::Approved)
        {
            report.detail.trace.problems.push(reason);
            (status, report.detail.handoff) = (Status::Failed, None);
        }
        report.set_status(status);
        Ok(())
    }

    /// One iteration: the tests, then all six reviewers.
    fn judge(
        &self,
        run: &mut Run<'_>,
        report: &mut Report<Detail>,
        round: usize,
        iteration: usize,
        earlier_tests: &mut Vec<TestEvidence>,
    ) -> Result<Status, Halt> {
        let detail = &mut report.detail;
        let attempts_before = detail.attempts.len();
        let traced = if run.is_estimate() {
            Traced::default()
        } else {
            self.test(run, round, &mut detail.attempts)?
        };
        detail.trace = traced.detail.clone();
        (detail.verdicts, report.findings) = (Vec::new(), Vec::new());
        detail.feedback = Feedback::of(iteration, &[]);
        if setup::could_not_run(&traced) && detail.attempts.len() > attempts_before {
            return Ok(self.close(run, detail, &round.to_string(), Status::Blocked)?);
        }

        let key = format!("material-{round}");
        if run.recall::<Material>(&key)?.is_none() {
            self.require_same_tests(run, round, earlier_tests, &traced)?;
        }
        earlier_tests.extend_from_slice(&traced.tests);

        let material = run.step(&key, || self.material(&traced))?;
        run.withhold(&material.change.withheld);
        run.withhold(&material.withheld);
        detail.changed_files = material.change.files();
        detail.deleted_tests.clone_from(&material.change.deleted_tests);
        detail.summarised.clone_from(&material.change.summarised);
        let dossier = Dossier {
            round,
            tracer: &self.tracer,
            principles: &self.pinned.principles,
            command: &self.pinned.plan.command,
            traced: &traced,
            material: &material,
            handoff: self.gate.handoff.as_ref().map(|handoff| &handoff.implementation),
            prefix: self.books.agent_prefix(),
        };
        let reviewed = dossier.review(run)?;
        let passes = reviewed.verdicts.iter().filter(|verdict| verdict.passes()).count();
        run.announce(&format!("Iteration {round}: [{passes}/{} PASS]", reviewed.verdicts.len()));
        detail.pass_counts.push(passes);
        detail.feedback = Feedback::of(iteration, &reviewed.verdicts);
        (detail.verdicts, detail.trace.coverage_map) = (reviewed.verdicts, reviewed.coverage_map);
        report.findings = [reviewed.findings, traced.findings].concat();

        let mut status =
            if round < self.start.max_rounds { Status::Failed } else { Status::Escalated };
        if passes == detail.verdicts.len() {
            self.require_pins(run, &format!("approval-{round}"))?;
            match run
                .step(&format!("staleness-{round}"), || approval::staleness(&self.tracer, detail))?
            {
                Some(reason) => {
                    detail.trace.problems.push(reason);
                    self.close(run, detail, &round.to_string(), Status::Failed)?;
                    let help = "leave the work tree alone while the gate runs, and run it again";
                    return Err(Failure::new(
                        Status::Failed,
                        "the work changed after its tests ran",
                        help,
                    )
                    .into());
                }
                None => status = Status::Approved,
            }
        }
        Ok(self.close(run, detail, &round.to_string(), status)?)
    }

    fn material(&self, traced: &Traced) -> Result<Material, Failure> {
        let root = self.tracer.root();
        let (mut reader, mut checkpoints) = (FileReader::new(root), Vec::new());
        for checkpoint in wannabuild::latest_checkpoints(&self.gate.target) {
            if reader.allows(&checkpoint.file)? {
                checkpoints.push(checkpoint);
            }
        }
        Ok(Material {
            change: Change::read(root, &self.start.base, &self.pinned.plan.all_reports())?,
            test_files: tester::test_files(&self.tracer, traced, &mut reader)?,
            checkpoints,
            withheld: reader.withheld,
        })
    }

    /// Stops for the user if the tests pass only because a fix has kept some from running.
    fn require_same_tests(
        &self,
        run: &mut Run<'_>,
        round: usize,
        earlier: &[TestEvidence],
        traced: &Traced,
    ) -> Result<(), Failure> {
        const MOST_NAMED: usize = 5;
        let silenced = runner_settings::silenced(earlier, &traced.tests);
        if silenced.is_empty() || !traced.detail.problems.is_empty() {
            return Ok(());
        }
        let named = silenced[..silenced.len().min(MOST_NAMED)].join("`, `");
        let message = format!(
            "tests that ran before the fix no longer do, and only you may allow that: `{named}`"
        );
        Err(self.stop_for_user(
            run,
            &format!("silenced-{round}"),
            message,
            "read the change, keep or undo it",
        ))
    }

    /// Puts how things stand on the record.
    fn close(
        &self,
        run: &mut Run<'_>,
        detail: &mut Detail,
        key: &str,
        status: Status,
    ) -> Result<Status, Failure> {
        if status == Status::Approved {
            wannabuild::hand_over(&self.gate.target, detail);
        }
        let record = |_| {
            approval::record(&self.gate.target, &self.books, detail, status, self.start.max_rounds)
        };
        run.effect(&format!("record-{key}"), &status, record).map(|()| status)
    }

    /// Returns whether there is anything new to judge.
    fn fix(&self, run: &mut Run<'_>, detail: &mut Detail, round: usize) -> Result<bool, Halt> {
        let Some(fixer) = &self.start.fixer else { return Ok(false) };
        let plan = &self.pinned.plan;
        let facts = json!({"spec": self.gate.target.path, "command": plan.command});
        let job = Job {
            id: format!("fix-{round}"),
            instructions: prompt::render(include_str!("../../prompts/gate/fix.md"), &facts)?,
            facts: json!(detail.feedback),
            tracer: &self.tracer,
            plan,
            settings: &self.start.settings,
        };
        run.announce(&format!(
            "Handing {} issues to {}",
            detail.feedback.total_issues,
            fixer.name()
        ));
        let question = fixer.hand(run, &job)?.question;
        if !question.trim().is_empty() {
            return Err(self
                .stop_for_user(
                    run,
                    &job.id,
                    format!("the fixer needs your decision: {question}"),
                    "settle it",
                )
                .into());
        }
        self.require_pins(run, &job.id)?;
        let tree = run.step(&format!("fixed-{round}"), || {
            Ok(Tree::read(self.tracer.root(), &plan.all_reports())?.hash())
        })?;
        // A kinder verdict on the same code would be noise. Failing tests may have had another cause.
        let is_same =
            detail.trace.evidence.as_ref().is_some_and(|evidence| evidence.tree_hash == tree);
        if is_same && detail.trace.problems.is_empty() {
            detail.trace.problems.push("the fix changed nothing, so the verdicts stand".to_owned());
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn require_pins(&self, run: &mut Run<'_>, key: &str) -> Result<(), Failure> {
        let key = format!("{key}-pins");
        let changes = run.step(&key, || self.pinned.changes(self.gate, &self.start.base))?;
        if changes.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{} changed during the run, and only you may change that",
            changes.join(" and ")
        );
        Err(self.stop_for_user(run, &key, message, "read the change, keep or undo it"))
    }

    fn stop_for_user(
        &self,
        run: &mut Run<'_>,
        key: &str,
        message: String,
        advice: &str,
    ) -> Failure {
        let noted =
            run.effect(&format!("{key}-stop"), &message, |_| self.books.stop_for_user(&message));
        noted.err().unwrap_or_else(|| {
            Failure::new(Status::NeedsInput, message, format!("{advice}, and run the gate again"))
        })
    }
}
