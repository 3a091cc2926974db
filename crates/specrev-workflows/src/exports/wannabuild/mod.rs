//! What only a WannaBuild project needs from the gate: its state, repairs, hand-offs and
//! checkpoints.

pub(crate) mod handoff;
mod repair;
mod state;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use specrev_core::{Source, path};
use specrev_project::load::Target;
use specrev_project::store::records::RecordFolder;

pub(crate) use self::repair::set_aside_broken;

pub(crate) const CONFIG_FILE: &str = ".wannabuild/config.json";
pub(crate) const LOOP_STATE: &str = "loop-state.json";
/// The three files of a spec, each named after the phase that writes it.
const ARTIFACTS: [&str; 3] = ["requirements", "design", "tasks"];

/// A project's `.wannabuild` folder.
pub(crate) struct WannaBuild<'a> {
    target: &'a Target,
    folder: RecordFolder,
}

impl<'a> WannaBuild<'a> {
    /// `None` if the spec is not that of a WannaBuild project.
    pub(crate) fn of(target: &'a Target) -> Option<Self> {
        (target.dialect.name() == "wannabuild" && path::name(&target.path) == ".wannabuild")
            .then(|| Self { target, folder: RecordFolder::new(&target.root, &target.path) })
    }

    pub(crate) fn max_rounds(&self) -> Option<usize> {
        self.config()["max_review_iterations"].as_u64()?.try_into().ok()
    }

    fn config(&self) -> Value {
        self.folder.read_json("config.json").unwrap_or_default()
    }

    /// The path of each artifact that the spec has.
    fn artifacts(&self) -> BTreeMap<&'static str, String> {
        let files = ARTIFACTS.map(|name| (name, self.folder.path(&format!("spec/{name}.md"))));
        files.into_iter().filter(|(_, file)| self.target.files.contains(file)).collect()
    }

    /// The checkpoints of the task that was worked on last.
    pub(crate) fn latest_checkpoints(&self) -> Vec<Source> {
        let numbered = |name: String| {
            let (task, step) =
                name.strip_prefix("task-")?.strip_suffix(".md")?.split_once("-step-")?;
            Some((task.parse::<u32>().ok()?, step.parse::<u32>().ok()?, name))
        };
        let mut all: Vec<_> =
            self.folder.list("checkpoints").into_iter().filter_map(numbered).collect();
        all.sort();
        let latest = all.chunk_by(|a, b| a.0 == b.0).next_back().unwrap_or_default();
        latest
            .iter()
            .flat_map(|(.., name)| self.folder.read(&format!("checkpoints/{name}")))
            .collect()
    }
}

/// What the records call a reviewer. WannaBuild's own names have a prefix.
pub(crate) fn agent_name(target: &Target, reviewer: &str) -> String {
    if WannaBuild::of(target).is_some() { format!("wb-{reviewer}") } else { reviewer.to_owned() }
}

/// The present time, as WannaBuild's records write it.
pub(crate) fn now() -> String {
    format!("{:.0}", Timestamp::now())
}
