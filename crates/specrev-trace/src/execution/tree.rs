//! The files that evidence is about: the project's, less records, caches and test reports.

use std::collections::BTreeMap;
use std::path::Path;

use specrev_core::{encoding, hash, path};
use specrev_project::snapshot::{Change, File, Snapshot};
use specrev_project::store::{lockfile, state};
use specrev_project::{Failure, outbound};

/// Enough of a file to tell what kind it is.
const START_BYTES: u64 = 8000;

/// The work as it stood at one moment.
#[derive(Debug)]
pub struct Tree {
    files: Snapshot,
    hash: String,
}

impl Tree {
    /// `reports` are files and folders that the test command writes.
    pub fn read(root: &Path, reports: &[String]) -> Result<Self, Failure> {
        let mut files = work(root, reports)?;
        // A clone lacks these, and committing one must end an approval.
        files.retain(|path, file| !is_local_secret(path, file));
        Ok(Self { hash: files.hash()?, files })
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.paths()
    }

    pub fn hash(&self) -> String {
        self.hash.clone()
    }

    /// The first of these files that is different or gone in `later`, but for the output of tests.
    pub(crate) fn first_change(self, later: &Self) -> Result<Option<String>, Failure> {
        let change = Change::between(self.files, later.files.clone())?;
        let was_input = |path: &&str| {
            let file = change.before.get(path);
            file.is_some_and(|file| file.is_tracked || !is_test_output(path, file))
        };
        Ok(change.files().find(was_input).map(str::to_owned))
    }
}

/// Whether a record with this hash is of the work as it is now.
pub(crate) fn has_hash(root: &Path, reports: &[String], hash: &str) -> Result<bool, Failure> {
    Ok(Tree::read(root, reports)?.hash == hash || hash_of_bytes_alone(root, reports)? == hash)
}

/// The hash in records that have no `settings_hash`. It covers the files' bytes, not their modes.
fn hash_of_bytes_alone(root: &Path, reports: &[String]) -> Result<String, Failure> {
    let files = work(root, reports)?;
    let hashes: BTreeMap<_, _> =
        files.files().filter_map(|(path, file)| Some((path, file.sha256()?))).collect();
    let fields = hashes.iter().flat_map(|(path, hash)| [*path, hash]);
    Ok(hash::of_fields(&fields.collect::<Vec<_>>()))
}

fn work(root: &Path, reports: &[String]) -> Result<Snapshot, Failure> {
    let mut files = Snapshot::work_tree(root)?;
    files.retain(|path, file| is_work(root, reports, path, file));
    Ok(files)
}

pub fn paths(root: &Path, reports: &[String]) -> Result<Vec<String>, Failure> {
    Ok(work(root, reports)?.paths())
}

pub fn is_work(root: &Path, reports: &[String], path: &str, file: &File) -> bool {
    let is_report = |report: &String| {
        report == path
            || report == path::parent(path) && is_xml(path) && start_of(file).contains("<testsuite")
    };
    !is_record_or_cache(root, path, file) && !reports.iter().any(is_report)
}

/// A secret file that git does not track.
pub fn is_local_secret(path: &str, file: &File) -> bool {
    !file.is_tracked && outbound::is_secret_file(path, &start_of(file))
}

pub(crate) fn is_xml(file: &str) -> bool {
    path::extension(file) == Some("xml")
}

fn start_of(file: &File) -> String {
    encoding::lossy(&file.read(START_BYTES).unwrap_or_default())
}

/// The name of a folder is not enough: source code, or a file that git tracks, may be inside it.
fn is_record_or_cache(root: &Path, path: &str, file: &File) -> bool {
    let extension = path::extension(path).unwrap_or_default();
    let belongs_to = |folder: &str| {
        let inside = path::below(path, folder).unwrap_or_default();
        match path::name(folder) {
            ".wannabuild" => {
                let is_record =
                    matches!(extension, "json" | "jsonl" | "md" | "log" | "db" | "lock")
                        || extension.starts_with("broken-");
                is_record && inside != "config.json" && !inside.starts_with("spec/")
            }
            "__pycache__" => extension == "pyc",
            "target" => !file.is_tracked && root.join(folder).join(".rustc_info.json").exists(),
            ".pytest_cache" | state::FOLDER => !file.is_tracked,
            _ => false,
        }
    };
    path == lockfile::FILE || path::ancestors(path).any(belongs_to)
}

/// What test runs rewrite in a project that forgot to ignore it: logs, coverage and built programs.
fn is_test_output(path: &str, file: &File) -> bool {
    const EXTENSIONS: [&str; 7] = ["coverage", "info", "lcov", "log", "out", "tmp", "tsbuildinfo"];
    const FOLDERS: [&str; 4] = [".nyc_output", "coverage", "htmlcov", "test-results"];
    let start = start_of(file);
    path::extension(path).is_some_and(|extension| EXTENSIONS.contains(&extension))
        || path::ancestors(path).any(|folder| FOLDERS.contains(&path::name(folder)))
        || start.contains('\0')
        || is_xml(path) && (start.contains("<testsuite") || start.contains("<coverage"))
}
