//! The tools that start work.

use std::num::{NonZeroU16, NonZeroU32};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use specrev_core::Dialect;
use specrev_project::load::Target;
use specrev_project::{Failure, Status, paths};
use specrev_run::Frontend;
use specrev_workflows::critique::{self, Lang, Lens};
use specrev_workflows::mutate::Mutate;
use specrev_workflows::revise::{self, LoopKind, Start};
use specrev_workflows::suggest::Suggest;
use specrev_workflows::{Extent, gate, review};

use super::{Effects, Session, SpecInput, Tool, run_name};
use crate::render::to_json;

// What `review` and `revise` read beyond the spec.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ExtentInput {
    /// Do not read the project's code.
    no_code: bool,
    /// Leave out the line-by-line reader.
    no_sweep: bool,
    /// Files or folders to send along with the spec.
    context: Vec<String>,
}

impl ExtentInput {
    fn extent(&self, session: &Session, target: &Target) -> Result<Extent, Failure> {
        let context = self.context.iter().map(|path| target.project_path(&session.resolve(path)?));
        let context = Some(context.collect::<Result<_, _>>()?);
        Ok(Extent { code: !self.no_code, sweep: !self.no_sweep, context })
    }
}

/// Test whether a spec's parts agree, suffice and fit the code. Never changes the spec. May return requests for
/// you to answer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Review {
    #[serde(flatten)]
    spec: SpecInput,
    /// Several specs, for one run and one report.
    #[serde(default)]
    specs: Vec<String>,
    /// Review the specs that have changed since this commit.
    changed: Option<String>,
    #[schemars(description = format!("Run only these: {}, or the team's own.", review::built_in_readings()))]
    #[serde(default)]
    readings: Vec<String>,
    /// Give each reading a request of its own, and have a skeptic test the findings: up to
    /// eight requests in place of one.
    #[serde(default)]
    thorough: bool,
    /// Report only what has been touched or broken since this commit.
    base: Option<String>,
    #[serde(flatten)]
    extent: ExtentInput,
    /// Reuse no answer from an earlier run.
    #[serde(default)]
    fresh: bool,
}

impl Tool for Review {
    const NAME: &'static str = "review";
    const EFFECTS: Effects = Effects::Records;

    fn run(self, session: &Session, host: &dyn Frontend) -> Result<Value, Failure> {
        let Self { spec, specs, changed, readings, thorough, base, extent, fresh } = self;
        let named = spec.spec.iter().chain(&specs).filter(|path| !path.is_empty());
        let paths = named.map(|path| session.resolve(path)).collect::<Result<Vec<_>, _>>()?;
        let config = session.config.clone();
        let selection = review::Selection {
            paths: &paths,
            dialect: spec.dialect,
            changed: changed.as_deref(),
            base: base.as_deref(),
            config: &config,
        };
        let targets = selection.targets()?;
        let Some((target, others)) = targets.split_first() else {
            return Ok(to_json(review::nothing_changed(&changed.unwrap_or_default())));
        };
        let extent = extent.extent(session, target)?;
        let options =
            review::Options { config, extent, readings, thorough, base, ..Default::default() };
        let workflow = review::Review::of(target.clone(), options).and(others);
        Ok(to_json(session.start(workflow, fresh, host)?))
    }
}

/// Fix a spec: the findings of a review (`from`, `only`), the answers in a questions file
/// (`answers`), or with neither whatever it finds, round after round. Edits the spec, and commits.
/// May return requests for you to answer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Revise {
    #[serde(flatten)]
    spec: SpecInput,
    /// The `run` of a review, or `last`. Its findings are fixed, and one reading checks the fixes.
    from: Option<String>,
    /// The IDs of the review's findings to fix. A rule's name, such as `slip`, stands for all of its.
    #[serde(default)]
    only: Vec<String>,
    /// Put each of the review's findings to the user, with its proposed edit.
    #[serde(default)]
    interactive: bool,
    /// A file that `questions` wrote and the owner has filled in.
    answers: Option<String>,
    /// The `run` of a dry run, whose edits are now to be made.
    apply: Option<String>,
    /// `debate`, the default, has an author who may dispute, and commits each round. `passes` are
    /// each blind to the last, and leave git alone.
    #[serde(default, rename = "loop")]
    kind: LoopKind,
    max_rounds: Option<NonZeroU32>,
    /// Work on a copy, and return the diff.
    #[serde(default)]
    dry_run: bool,
    /// Whether to commit each round, whatever the loop.
    commit: Option<bool>,
    /// Change only the section under this heading.
    section: Option<String>,
    /// A file in the project that holds the team's own prompt for the reviewer.
    reviewer_prompt: Option<String>,
    #[serde(flatten)]
    extent: ExtentInput,
}

impl Revise {
    fn start(&self, session: &Session) -> Result<(Target, Start), Failure> {
        let (from, apply) =
            (run_name(session, self.from.as_deref())?, run_name(session, self.apply.as_deref())?);
        let answers = session.resolve_optional(self.answers.as_deref())?;
        let is_from_review = from.is_some() || self.interactive || !self.only.is_empty();
        let named = session.resolve_optional(self.spec.spec.as_deref())?;
        let (named, cwd) =
            (named.map(|_| session.target(&self.spec)).transpose()?, paths::current_folder());
        let has_rounds = self.kind != LoopKind::Debate
            || self.max_rounds.is_some()
            || self.reviewer_prompt.as_ref().is_some_and(|file| !file.is_empty());
        match (is_from_review, answers, apply, has_rounds) {
            (false, None, None, _) => Ok((session.target(&self.spec)?, Start::Reading)),
            (true, None, None, false) => {
                Start::findings(&cwd, named, from, &self.only, self.interactive)
            }
            (false, Some(file), None, false) => {
                Start::answers(&cwd, named, Some(&file), &session.config)
            }
            (false, None, Some(run), false) => Start::dry_run(&cwd, run),
            _ => {
                let help = "give one of `from`, `answers` and `apply`, and with it none of `loop`, `max_rounds` and `reviewer_prompt`";
                Err(Failure::new(Status::Error, "these arguments do not go together", help))
            }
        }
    }
}

impl Tool for Revise {
    const NAME: &'static str = "revise";
    const EFFECTS: Effects = Effects::Edits;

    fn run(self, session: &Session, host: &dyn Frontend) -> Result<Value, Failure> {
        let (target, start) = self.start(session)?;
        let Self { kind, max_rounds, dry_run, commit, section, reviewer_prompt, extent, .. } = self;
        let options = revise::Options {
            start,
            config: session.config.clone(),
            max_rounds: max_rounds.map(NonZeroU32::get),
            reviewer_prompt: session.read(reviewer_prompt.as_deref())?,
            extent: extent.extent(session, &target)?,
            kind,
            dry_run,
            commit,
            section,
        };
        let workflow = revise::Revise { target, options };
        Ok(to_json(session.start(workflow, false, host)?))
    }
}

/// Run the project's tests, and tie each acceptance criterion to one that ran and passed. The test
/// command comes from `specrev.toml`, or is the project's usual one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Trace {
    #[serde(flatten)]
    spec: SpecInput,
    /// `run`, the default, runs the tests. `list` gives each criterion's address. `verify` says
    /// whether the last trace still holds. `suggest` asks which tests show the unclaimed criteria.
    /// `mutate` asks for faults in the code, and sees whether each criterion's tests notice them.
    #[serde(default)]
    mode: TraceMode,
    /// Also run today's tests on the code at this commit, to see whether they can fail.
    prove_against: Option<String>,
    /// Accept the gaps that were there when this branch left this commit.
    changed: Option<String>,
    /// With `mutate` or `prove_against`, fail unless every criterion in scope is proven.
    #[serde(default)]
    require_proof: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TraceMode {
    #[default]
    Run,
    List,
    Verify,
    Suggest,
    Mutate,
}

impl Tool for Trace {
    const NAME: &'static str = "trace";
    const EFFECTS: Effects = Effects::Runs;

    fn run(self, session: &Session, host: &dyn Frontend) -> Result<Value, Failure> {
        let has_proof = self.prove_against.is_some() || matches!(self.mode, TraceMode::Mutate);
        if self.require_proof && !has_proof {
            let help = "set `mode` to `mutate`, or give `prove_against`";
            return Err(Failure::new(Status::Error, "there is no proof to require", help));
        }
        let options = specrev_trace::Options {
            specs: Vec::from_iter(session.resolve_optional(self.spec.spec.as_deref())?),
            dialect: self.spec.dialect,
            config: session.config.clone(),
            prove_against: self.prove_against,
            gaps: specrev_trace::GapRules { changed: self.changed, ..Default::default() },
            require_proof: self.require_proof,
            ..specrev_trace::Options::default()
        };
        let announce = |line: &str| host.announce(line);
        Ok(match self.mode {
            TraceMode::Run => to_json(specrev_trace::run(&options, &announce)?),
            TraceMode::List => to_json(specrev_trace::list(&options, &announce)?),
            TraceMode::Verify => to_json(specrev_trace::verify(&options, &announce)?),
            TraceMode::Suggest => to_json(session.start(Suggest::new(options)?, false, host)?),
            TraceMode::Mutate => to_json(session.start(Mutate::new(options)?, false, host)?),
        })
    }
}

/// Run the project's tests, then have six reviewers judge the change against the spec; all must
/// pass. May return requests for you to answer, and questions for the user.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Gate {
    #[serde(flatten)]
    spec: SpecInput,
    /// Review what changed since this commit. The default is the merge base with the default branch.
    base: Option<String>,
    /// Hand the findings to the project's fix command, or else to you, and review again.
    #[serde(default)]
    fix: bool,
    max_rounds: Option<NonZeroU16>,
    /// A file in the project that holds WannaBuild's hand-off from its implement phase.
    handoff: Option<String>,
    /// Only say whether the recorded approval still holds.
    #[serde(default)]
    verify: bool,
}

impl Tool for Gate {
    const NAME: &'static str = "gate";
    const EFFECTS: Effects = Effects::Runs;

    fn run(self, session: &Session, host: &dyn Frontend) -> Result<Value, Failure> {
        let Self { spec: SpecInput { spec, dialect }, base, fix, max_rounds, handoff, verify } =
            self;
        let max_rounds = max_rounds.map(|rounds| rounds.get().into());
        // Only the user may confirm criteria, consent or override, so no argument does so.
        let config = session.config.clone();
        let options = gate::Options { config, base, fix, max_rounds, ..Default::default() };
        let spec = session.resolve_optional(spec.as_deref())?;
        if verify {
            return Ok(to_json(gate::verify(spec.as_deref(), dialect, &options)?));
        }
        let handoff = session.read(handoff.as_deref())?;
        let workflow = gate::Gate::new(spec.as_deref(), dialect, handoff.as_deref(), options)?;
        Ok(to_json(session.start(workflow, false, host)?))
    }
}

/// Say whether a spec is worth building, through product, tech, market and craft lenses. Writes a
/// report, and never changes the spec. May return requests for you to answer.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Critique {
    /// An artifact's ID, a path, or `all`, which is the default.
    scope: Option<String>,
    /// Only if the detected dialect is wrong.
    dialect: Option<Dialect>,
    /// Without any, all four are used.
    lenses: Vec<Lens>,
    /// How blunt the report is. Above 5, the user is asked for consent. 9 needs a terminal, so
    /// here it counts as 8.
    #[schemars(range(min = 1, max = 9))]
    level: Option<u8>,
    /// The report's language.
    lang: Option<Lang>,
    /// Do not search the web.
    no_web: bool,
    /// Do not read the project's code.
    no_code: bool,
    /// Reuse nothing from an earlier critique.
    fresh: bool,
}

impl Tool for Critique {
    const NAME: &'static str = "critique";
    const EFFECTS: Effects = Effects::Records;

    fn run(self, session: &Session, host: &dyn Frontend) -> Result<Value, Failure> {
        let Self { scope, dialect, mut lenses, level, lang, no_web, no_code, fresh } = self;
        if level.is_some_and(|level| !(1..=9).contains(&level)) {
            let help = "choose from 1 to 9";
            return Err(Failure::new(Status::Error, "there is no such level", help));
        }
        let scope = scope.as_deref().map(str::trim).filter(|scope| !scope.is_empty());
        if let Some(scope) = scope {
            session.require_inside(scope)?;
        }
        lenses.sort();
        lenses.dedup();
        let config = session.config.clone();
        let options = critique::Options {
            config,
            lenses,
            level,
            lang,
            no_web,
            reads_code: !no_code,
            ..Default::default()
        };
        Ok(match critique::Critique::of(scope, dialect, options)? {
            Some(workflow) => to_json(session.start(workflow, fresh, host)?),
            None => to_json(critique::nothing()),
        })
    }
}
