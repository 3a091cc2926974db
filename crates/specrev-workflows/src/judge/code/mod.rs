//! Shows a model the code that a spec is about, and checks what it says of that code.
//!
//! The program looks first, and gives the model [`leads`]. The model then asks for [`look_up`]s, in a
//! few [`turns`]. Last, [`verify`] holds its quotations of the code, and its claims that something
//! is absent, against the files.

mod cited;
mod leads;
mod look_up;
mod surroundings;
mod turns;
mod verify;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::{Source, path};
use specrev_project::Failure;
use specrev_project::codebase::{self, Codebase};
use specrev_project::config::ReviewTable;
use specrev_project::outbound::Withheld;
use specrev_project::paths::{HasPaths, Visit};
use specrev_run::Run;
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{Prompt, enclose};

use self::leads::Lead;
use self::turns::Allowance;
pub(crate) use self::turns::Inquiry;
pub(crate) use self::verify::{Absence, CodeEvidence};
use super::parts::Piece;
use super::{Briefing, Room, render};

/// Stored in journals, and printed as JSON.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CodeStatus {
    Read,
    #[default]
    Off,
    /// The project has no code yet.
    Absent,
}

/// How a reader could get at the code, beyond the leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// The host was told where the project is. It may have had look-ups too.
    OwnTools,
    LookUps,
    /// The model's context has no room for look-ups, or the request has no place for them.
    LeadsOnly,
}

/// What a report says of the code that was sent.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CodeReport {
    pub status: CodeStatus,
    /// The files of which some text was sent, or that a finding quotes.
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    pub look_ups: usize,
}

impl HasPaths for CodeReport {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.files.iter_mut().for_each(visit);
    }
}

/// What the program learned of the code before it asked anything. Stored in journals.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct CodeSurvey {
    pub status: CodeStatus,
    /// The project's absolute path, if a host may read there by itself.
    folder: Option<String>,
    /// Of all the code. A host's answer is reused only while this stays the same, as nobody knows
    /// which files it read.
    pub hash: String,
    /// The most useful first.
    leads: Vec<Lead>,
    withheld: Vec<Withheld>,
}

impl CodeSurvey {
    pub(crate) fn is_read(&self) -> bool {
        self.status == CodeStatus::Read
    }

    /// As many leads as fit in so many tokens, as a prompt shows them. Empty if there are none.
    pub(crate) fn shown(&self, tokens: u64) -> Result<String, Failure> {
        let lines = self.fitting(tokens);
        if lines.is_empty() {
            return Ok(String::new());
        }
        let list = enclose("leads", "what the program found", &lines.join("\n"));
        let facts = json!({"leads": list, "left_out": self.leads.len() - lines.len()});
        render(include_str!("../../../prompts/judge/leads.md"), &facts)
    }

    /// The first leads, as many as fit in so many tokens.
    pub(crate) fn fitting(&self, tokens: u64) -> Vec<&str> {
        let (mut lines, mut used) = (Vec::new(), 0);
        for Lead { text, .. } in &self.leads {
            used += estimate_tokens(text);
            if used > tokens.min(leads::MOST_TOKENS) {
                break;
            }
            lines.push(text.as_str());
        }
        lines
    }
}

/// One run's way to the code.
pub(crate) struct Code {
    root: PathBuf,
    /// The config's `[review]`.
    table: ReviewTable,
    /// The model has these already, and they are no evidence of what the code does.
    spec_files: Vec<String>,
    pub survey: CodeSurvey,
    /// Opened when a step first needs it, so that a replay lists no files.
    codebase: OnceCell<Codebase>,
    allowance: Allowance,
    sent: BTreeSet<String>,
    access: Option<Access>,
    look_ups: usize,
}

impl Code {
    /// Code that is not read.
    pub(crate) fn off() -> Self {
        Self::new(Path::new(""), &ReviewTable::default(), &[])
    }

    /// Just these files, through look-ups alone.
    pub(crate) fn of(codebase: Codebase) -> Self {
        let survey = CodeSurvey { status: CodeStatus::Read, ..CodeSurvey::default() };
        Self { survey, codebase: codebase.into(), ..Self::off() }
    }

    fn new(root: &Path, table: &ReviewTable, spec: &[Source]) -> Self {
        Self {
            root: root.to_owned(),
            table: table.clone(),
            spec_files: spec.iter().map(|source| source.path().to_owned()).collect(),
            survey: CodeSurvey::default(),
            codebase: OnceCell::new(),
            allowance: Allowance::USUAL,
            sent: BTreeSet::new(),
            access: None,
            look_ups: 0,
        }
    }

    /// Looks up what `spec` cites. `role` is that of the model that will read the code.
    pub(crate) fn survey(
        run: &mut Run<'_>,
        role: &str,
        root: &Path,
        table: &ReviewTable,
        spec: &[Source],
    ) -> Result<Self, Failure> {
        let mut code = Self::new(root, table, spec);
        let is_host = run.options().models.for_role(role).is_ok_and(|model| model.is_host());
        code.survey = run.step("code", || code.look(is_host, |all| leads::of(spec, all)))?;
        run.withhold(&code.survey.withheld);
        Ok(code)
    }

    /// Looks up the callers and definitions around `diffs`, in the step `key`. `is_host` says
    /// whether every reader is the host.
    pub(crate) fn around_change(
        run: &mut Run<'_>,
        key: &str,
        is_host: bool,
        root: &Path,
        table: &ReviewTable,
        diffs: &[Piece],
    ) -> Result<Self, Failure> {
        let mut code = Self { allowance: Allowance::SMALL, ..Self::new(root, table, &[]) };
        code.survey = run.step(key, || code.look(is_host, |all| surroundings::of(diffs, all)))?;
        Ok(code)
    }

    /// Whether a look-up could show this file.
    pub(crate) fn has_file(&self, file: &str) -> bool {
        self.survey.is_read() && self.codebase().is_ok_and(|all| all.source(file).is_ok())
    }

    fn look(
        &self,
        is_host: bool,
        leads: impl FnOnce(&Codebase) -> Vec<Lead>,
    ) -> Result<CodeSurvey, Failure> {
        if self.table.code == Some(false) {
            return Ok(CodeSurvey::default());
        }
        let codebase = self.codebase()?;
        // Contracts and settings that stand among the specs do not show that anything is built.
        let is_among_specs = |file: &str| {
            path::ancestors(file).any(|folder| matches!(path::name(folder), "specs" | "openspec"))
        };
        if !codebase.paths().any(|file| codebase::is_code(file) && !is_among_specs(file)) {
            return Ok(CodeSurvey { status: CodeStatus::Absent, ..CodeSurvey::default() });
        }
        // Only look-ups can keep a reader away from the excluded files.
        let may_roam = is_host && self.table.exclude.is_empty();
        Ok(CodeSurvey {
            status: CodeStatus::Read,
            folder: may_roam.then(|| self.root.display().to_string()),
            hash: codebase.hash()?,
            leads: leads(codebase),
            withheld: codebase.secret_files.clone(),
        })
    }

    fn codebase(&self) -> Result<&Codebase, Failure> {
        if let Some(open) = self.codebase.get() {
            return Ok(open);
        }
        // The config may have changed since a run began, and withholding applies at once.
        let is_withheld = self.table.code == Some(false);
        let is_left_out = |file: &str| is_withheld || self.spec_files.iter().any(|own| own == file);
        let open = Codebase::open(&self.root, &self.table.exclude)?.without(is_left_out);
        Ok(self.codebase.get_or_init(|| open))
    }

    /// Where a host may read the project by itself, with a mark of the state that the code is in.
    pub(crate) fn whereabouts(&self) -> Option<serde_json::Value> {
        let CodeSurvey { folder, hash, .. } = &self.survey;
        Some(json!({"folder": folder.as_ref()?, "state": hash.get(..12)}))
    }

    /// What a reader is told of how to get at the code. `quotes_in` names the field for its
    /// quotations of the code, if it has one.
    pub(crate) fn instructions(
        &self,
        has_look_ups: bool,
        quotes_in: &str,
    ) -> Result<String, Failure> {
        let facts = json!({
            "host": self.whereabouts(),
            "turns": if has_look_ups { self.allowance.turns } else { 0 },
            "quotes_in": quotes_in,
            "most": look_up::MOST_AT_ONCE,
        });
        render(include_str!("../../../prompts/judge/look-ups.md"), &facts)
    }

    /// For each task, the prompts for the parts of the spec, and whether they offer look-ups. Only
    /// the task at `reader` is told how to get at the code.
    pub(crate) fn prompts(
        &self,
        briefing: &Briefing,
        room: Room,
        tasks: &[String],
        reader: Option<usize>,
    ) -> Result<(Vec<Vec<Prompt>>, bool), Failure> {
        let Some(reader) = reader else { return Ok((briefing.whole(room, tasks)?, false)) };
        let prompts = |has_look_ups| {
            let quotes_in = "its `evidence`, after the spec's words,";
            let mut tasks = tasks.to_vec();
            tasks[reader] += &format!("\n{}", self.instructions(has_look_ups, quotes_in)?);
            briefing.whole(room, &tasks)
        };
        if let Ok(all) = prompts(true)
            && let [whole] = &all[reader][..]
            && self.has_room(room, whole.tokens())
        {
            return Ok((all, true));
        }
        Ok((prompts(false)?, false))
    }

    /// Whether the model has room for look-ups beside a prompt of so many tokens.
    pub(crate) fn has_room(&self, room: Room, prompt_tokens: u64) -> bool {
        self.survey.is_read() && room.left_beside(prompt_tokens) >= turns::LEAST_TOKENS
    }

    pub(crate) fn report(&self) -> CodeReport {
        let files = self.sent.iter().cloned().collect();
        CodeReport {
            status: self.survey.status,
            files,
            access: self.access,
            look_ups: self.look_ups,
        }
    }
}
