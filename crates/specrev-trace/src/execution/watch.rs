//! The reports that one run writes. They are watched while it lasts, because a command that starts
//! a runner twice writes the second report over the first.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use specrev_core::encoding;

use crate::results::{Case, Results};

const REPORT_LIMIT_BYTES: u64 = 256 << 20;
/// No runner starts and reports again within this time.
const LEAST_PAUSE: Duration = Duration::from_millis(10);

type Stamp = (SystemTime, u64);

pub(super) struct Watch {
    /// Files, and folders of them.
    places: Vec<PathBuf>,
    /// Only here may a report be JSON.
    scratch: PathBuf,
    earlier: HashMap<PathBuf, Stamp>,
    not_before: SystemTime,
    /// What each file has held, oldest first, or why it cannot be read.
    versions: BTreeMap<PathBuf, (Stamp, Vec<Result<String, String>>)>,
}

/// What became of a place at which a report was looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Found {
    Written,
    Old,
    Nothing,
}

impl Watch {
    pub(super) fn before_run(places: Vec<PathBuf>, scratch: &Path) -> Self {
        let mut watch = Self {
            places,
            scratch: scratch.to_owned(),
            earlier: HashMap::new(),
            // File systems round times down, some by two seconds.
            not_before: SystemTime::now() - Duration::from_secs(2),
            versions: BTreeMap::new(),
        };
        watch.earlier = watch.places.iter().flat_map(|place| watch.stamped(place)).collect();
        watch
    }

    /// Returns when the sender is dropped.
    pub(super) fn keep_watch(&mut self, run: &Receiver<()>) {
        let mut pause = LEAST_PAUSE;
        while run.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let started = Instant::now();
            self.look(false);
            pause = LEAST_PAUSE.max(started.elapsed() * 10);
        }
    }

    /// `more` are reports that the run's output names.
    pub(super) fn finish(&mut self, more: Vec<PathBuf>) {
        self.places.extend(more);
        self.look(true);
    }

    fn look(&mut self, is_last: bool) {
        let files: Vec<_> = self.places.iter().flat_map(|place| self.stamped(place)).collect();
        for (file, stamp) in files {
            let is_old = self.earlier.get(&file) == Some(&stamp) || stamp.0 < self.not_before;
            let is_known = self.versions.get(&file).is_some_and(|(known, _)| *known == stamp);
            if is_old || is_known && !is_last {
                continue;
            }
            let text = if stamp.1 > REPORT_LIMIT_BYTES {
                Err(format!("it is over {} MB", REPORT_LIMIT_BYTES >> 20))
            } else {
                fs::read(&file)
                    .map(|bytes| encoding::lossy(&bytes))
                    .map_err(|error| error.to_string())
            };
            let (known, versions) = self.versions.entry(file).or_insert((stamp, Vec::new()));
            *known = stamp;
            // What was seen while it was being written is no version of its own.
            versions.pop_if(|last| match (last, &text) {
                (Ok(last), Ok(text)) => text.starts_with(last.trim_end()),
                (last, _) => last.is_err(),
            });
            versions.push(text);
        }
    }

    /// Adds the results at one place. `name` is what a message calls one of its files.
    pub(super) fn read(
        &mut self,
        place: &Path,
        name: impl Fn(&Path) -> String,
        results: &mut Results,
    ) -> Found {
        let mut found = Found::Nothing;
        for (file, _) in self.stamped(place) {
            let Some((_, mut versions)) = self.versions.remove(&file) else {
                found = if found == Found::Nothing { Found::Old } else { found };
                continue;
            };
            found = Found::Written;
            let (name, first) = (name(&file), results.cases.len());
            match versions.pop() {
                Some(Ok(text)) => results.read_report(&name, &text),
                Some(Err(why)) => {
                    results.faults.push(format!("the report `{name}` is refused: {why}"))
                }
                None => {}
            }
            for text in versions.into_iter().flatten() {
                let mut overwritten = Results::default();
                overwritten.read_report(&name, &text);
                // A project's own report may grow by being written again.
                if !file.starts_with(&self.scratch) {
                    let key = |case: &Case| (case.label(), case.suites.clone(), case.outcome as u8);
                    let kept: HashSet<_> = results.cases[first..].iter().map(key).collect();
                    overwritten.cases.retain(|case| !kept.contains(&key(case)));
                }
                results.cases.append(&mut overwritten.cases);
            }
        }
        found
    }

    /// The file, or the reports in the folder, each with its time and size.
    fn stamped(&self, place: &Path) -> Vec<(PathBuf, Stamp)> {
        let is_report = |file: &PathBuf| {
            super::tree::is_xml(&file.to_string_lossy()) || file.starts_with(&self.scratch)
        };
        let mut files: Vec<PathBuf> = match fs::read_dir(place) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(is_report).collect(),
            Err(_) => vec![place.to_owned()],
        };
        files.sort();
        let stamp = |file: PathBuf| {
            let metadata = fs::metadata(&file).ok().filter(fs::Metadata::is_file)?;
            Some((file, (metadata.modified().ok()?, metadata.len())))
        };
        files.into_iter().filter_map(stamp).collect()
    }
}
