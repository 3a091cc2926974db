//! All that is read and decided before a model is called.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use specrev_project::Failure;
use specrev_project::config::Config;
use specrev_run::{Halt, Run};

use super::choose::Choices;
use super::findings::Lens;
use super::memory::related::{self, ChildSummary, Inherited};
use super::memory::reuse::{self, ReuseDecision};
use super::memory::{CritiqueStore, MemoryReader, Preferences, Recalled};
use super::spec::{CritiquedSpec, Scope};
use super::voice::{Voice, consent};
use super::{Critique, Options};
use crate::judge::Code;

/// What is read before the scope is known. Stored in the journal.
#[derive(Serialize, Deserialize)]
pub(super) struct Loaded {
    #[serde(rename = "subject")]
    pub spec: CritiquedSpec,
    pub preferences: Preferences,
    pub notes: Vec<String>,
}

pub(super) struct CritiquePlan<'a> {
    pub options: &'a Options,
    pub scope: Scope<'a>,
    pub lenses: Vec<Lens>,
    pub voice: Voice,
    pub store: CritiqueStore,
    pub recalled: Recalled,
    pub reuse: ReuseDecision,
    pub inherited: Vec<Inherited>,
    pub rollup: Vec<ChildSummary>,
    /// The tech lens's way to the code.
    pub code: RefCell<Code>,
    /// What the user should know of the files that were read, and of the level.
    pub notes: Vec<String>,
}

impl<'a> CritiquePlan<'a> {
    pub(super) fn new(
        options: &'a Options,
        preferences: &Preferences,
        Choices { scope, lenses, level, lang }: Choices<'a>,
        store: CritiqueStore,
        recalled: Recalled,
        code: Code,
        is_fresh: bool,
    ) -> Self {
        let voice = preferences.voice(level.unwrap_or(preferences.level), lang);
        let reuse = if is_fresh {
            ReuseDecision::default()
        } else {
            reuse::decide(&scope, &recalled, &lenses, &voice, &code.survey.hash)
        };
        let depth = options.inherit.unwrap_or(preferences.inherit);
        let inherited = related::inherited(&scope, &recalled, depth);
        let rolls_up = preferences.rollup && !options.no_rollup;
        let rollup = if rolls_up { related::rollup(&scope, &recalled) } else { Vec::new() };
        let (code, notes) = (RefCell::new(code), Vec::new());
        Self {
            options,
            scope,
            lenses,
            voice,
            store,
            recalled,
            reuse,
            inherited,
            rollup,
            code,
            notes,
        }
    }
}

impl Critique {
    pub(super) fn load(&self) -> Result<Loaded, Failure> {
        let config = Config::load(&self.target.root, &self.options.config)?;
        let spec = CritiquedSpec::read(&self.target, &config)?;
        let store = CritiqueStore::open(&self.target)?;
        let mut reader = MemoryReader::new(&store);
        let preferences = Preferences::read(&mut reader, spec.is_tree);
        let mut notes = reader.notes;
        for (file, reason) in &spec.left_out {
            notes.push(format!("`{file}` was left out: {reason}."));
        }
        for finding in &spec.structural {
            if matches!(&*finding.rule, "dep-cycle" | "self-reference") {
                let file = &finding.location.file;
                notes.push(format!("`{file}` is in a cycle: {}.", finding.message));
            }
        }
        Ok(Loaded { spec, preferences, notes })
    }

    pub(super) fn plan<'a>(
        &'a self,
        run: &mut Run<'_>,
        Loaded { spec, preferences, notes }: &'a Loaded,
    ) -> Result<CritiquePlan<'a>, Halt> {
        let mut choices = self.choose(run, spec, preferences)?;
        let store = CritiqueStore::open(&self.target)?;
        store.require_replaceable(&choices.scope.id)?;
        let wanted = choices.level.unwrap_or(preferences.level);
        let (level, level_notes) =
            consent::allowed_level(run, wanted, choices.level.is_none(), choices.lang)?;
        choices.level = Some(level);
        let recalled =
            run.step("memory", || Ok(Recalled::read(&self.target, &choices.scope, &store)))?;
        let notes = [&notes[..], &recalled.notes, &level_notes].concat();
        let is_fresh = run.options().fresh
            || self.options.refreshes_web() && choices.lenses.contains(&Lens::Market);
        let mut code = Code::off();
        if self.options.reads_code && choices.lenses.contains(&Lens::Tech) {
            let (root, role) = (&self.target.root, super::findings::LENS_ROLE);
            let table = Config::load(root, &self.options.config)?.review;
            code = Code::survey(run, role, root, &table, &spec.sources)?;
        }
        let plan =
            CritiquePlan::new(&self.options, preferences, choices, store, recalled, code, is_fresh);
        Ok(CritiquePlan { notes, ..plan })
    }
}
