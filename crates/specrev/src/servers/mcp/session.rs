//! What the user settled when starting the server, and no tool call can change.

use std::fs;
use std::path::{Path, PathBuf};

use specrev_project::config::ConfigChoice;
use specrev_project::load::{self, Target};
use specrev_project::{Failure, Status, files, outbound};
use specrev_run::model::Model;
use specrev_run::{Frontend, RunOptions, RunReport, Saved, Waiting, Workflow};

use crate::render::AnyReport;
use crate::running::{self, RunArgs};

pub(crate) struct Session {
    cwd: PathBuf,
    root: PathBuf,
    pub(super) config: ConfigChoice,
    flags: RunArgs,
}

impl Session {
    pub(crate) fn new(config: ConfigChoice, flags: RunArgs) -> Result<Self, Failure> {
        let cwd = running::current_folder()?;
        let root = load::project_root(&cwd);
        if root.parent().is_none() {
            let message = "the server was started at the top of the file system";
            let help = "name the project: `specrev mcp FOLDER`";
            return Err(Failure::new(Status::Error, message, help));
        }
        Ok(Self { cwd, root, config, flags })
    }

    /// A tool's path argument, once it is known to lead to something in the project.
    pub(super) fn resolve(&self, path: &str) -> Result<PathBuf, Failure> {
        self.require_inside(path)?;
        fs::canonicalize(self.cwd.join(path)).map_err(|error| Failure {
            status: Status::ResolveFailed,
            ..Failure::io("read", Path::new(path), &error)
        })
    }

    /// Fails for a path that leads out of the project. It looks only at the nearest ancestor that
    /// exists, so that the failure does not reveal which files exist outside.
    pub(super) fn require_inside(&self, path: &str) -> Result<(), Failure> {
        let nearest = self.cwd.join(path).ancestors().find_map(|part| fs::canonicalize(part).ok());
        if nearest.is_some_and(|real| real.starts_with(&self.root)) {
            Ok(())
        } else {
            Err(self.outside_failure(path))
        }
    }

    fn outside_failure(&self, path: &str) -> Failure {
        let help = format!("name a path in `{}`", self.root.display());
        Failure::new(Status::ResolveFailed, format!("`{path}` is outside the project"), help)
    }

    pub(super) fn resolve_optional(&self, path: Option<&str>) -> Result<Option<PathBuf>, Failure> {
        path.filter(|path| !path.is_empty()).map(|path| self.resolve(path)).transpose()
    }

    /// The text of a file that a tool's argument names, unless it is an answer to a request that
    /// was read only in part.
    pub(super) fn read(&self, file: Option<&str>) -> Result<Option<String>, Failure> {
        let Some(place) = self.resolve_optional(file)? else { return Ok(None) };
        outbound::refuse_secret_file(&place)?;
        let text = files::read_text(&place)?;
        Waiting::require_read_whole(&place, &text)?;
        Ok(Some(text))
    }

    pub(super) fn target(&self, spec: &super::tools::SpecInput) -> Result<Target, Failure> {
        load::resolve(self.resolve_optional(spec.spec.as_deref())?.as_deref(), spec.dialect)
    }

    /// Whether no spec will be sent to a model other than the caller.
    pub(super) fn is_host_only(&self) -> bool {
        self.options().is_ok_and(|options| options.models.all().all(Model::is_host))
    }

    fn options(&self) -> Result<RunOptions, Failure> {
        self.flags.for_new_run(RunOptions::default()).map(or_host)
    }

    pub(super) fn start<W: Workflow>(
        &self,
        mut workflow: W,
        fresh: bool,
        frontend: &dyn Frontend,
    ) -> Result<RunReport<W::Detail>, Failure> {
        // A file that an argument names may itself name a spec, as a hand-off does.
        let site = workflow.site();
        if !site.root.starts_with(&self.root) {
            return Err(self.outside_failure(site.subject));
        }
        let options = RunOptions { fresh, ..self.options()? };
        Ok(specrev_run::start(workflow, options, &self.cwd, frontend))
    }

    /// The named run, or else the latest unfinished one.
    pub(super) fn open(&self, run: Option<&str>) -> Result<Saved, Failure> {
        let run = run.map(str::trim).filter(|run| !run.is_empty());
        // A run may also be named by its folder.
        if let Some(name) = run.filter(|name| name.contains(['/', '\\'])) {
            self.resolve(name)?;
        }
        let saved = Saved::open(&self.cwd, run)?;
        if !saved.root().starts_with(&self.root) {
            return Err(self.outside_failure(run.unwrap_or("the latest run")));
        }
        Ok(saved)
    }

    pub(super) fn resume(
        &self,
        saved: Saved,
        frontend: &dyn Frontend,
    ) -> Result<Box<dyn AnyReport>, Failure> {
        let options = or_host(self.flags.for_resumed_run(saved.options())?);
        running::resume(saved, options, frontend)
    }
}

/// Makes the calling agent the default model, unless the user has named one.
fn or_host(mut options: RunOptions) -> RunOptions {
    let host = Model { name: "host".to_owned(), ..Model::default() };
    options.models.default.get_or_insert(host);
    options
}
