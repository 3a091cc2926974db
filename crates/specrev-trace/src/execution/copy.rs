//! A copy of the project in a temporary folder, in which its tests can run on other code.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use specrev_core::path;
use specrev_project::snapshot::{self, Snapshot};
use specrev_project::{Failure, files, outbound};

use super::{Plan, tree};

/// A larger file that git ignores is a build's output, and no generated source.
const MAX_IGNORED_BYTES: u64 = 20 << 20;
const PYTHON_PROJECTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

/// It is removed when dropped.
pub(crate) struct ProjectCopy {
    pub root: PathBuf,
    scratch: tempfile::TempDir,
}

impl ProjectCopy {
    pub(crate) fn of_commit(root: &Path, commit: &str) -> Result<Self, Failure> {
        let scratch = files::scratch_folder()?;
        Ok(Self { root: snapshot::check_out(root, commit, scratch.path())?, scratch })
    }

    /// The work tree, with the ignored files that lie beside its own, such as generated sources.
    pub(crate) fn of_work_tree(root: &Path) -> Result<Self, Failure> {
        let scratch = files::scratch_folder()?;
        let top =
            scratch.path().canonicalize().map_err(|it| Failure::io("open", scratch.path(), &it))?;
        let copy = Self { root: top.join("tree"), scratch };
        let paths = tree::paths(root, &[])?;
        let snapshot = Snapshot::work_tree(root)?;
        let folders: BTreeSet<&str> = paths.iter().map(|file| path::parent(file)).collect();
        for folder in folders {
            let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
            for entry in entries {
                let file = path::join(folder, &entry.file_name().to_string_lossy());
                let is_loose = || {
                    entry.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_IGNORED_BYTES)
                        && entry.file_name() != ".git"
                        && !outbound::is_secret_file(&file, "")
                };
                if snapshot.get(&file).is_some() || is_loose() {
                    copy.take(root, &file)?;
                }
            }
        }
        Ok(copy)
    }

    /// Copies one file from the project at `root`.
    pub(crate) fn take(&self, root: &Path, file: &str) -> Result<(), Failure> {
        let (from, to) = (root.join(file), self.root.join(file));
        // A folder that is a link could lead out of the copy.
        if path::ancestors(file).any(|folder| self.root.join(folder).is_symlink()) {
            return Ok(());
        }
        let attempt = || -> io::Result<()> {
            fs::create_dir_all(self.root.join(path::parent(file)))?;
            if let Ok(target) = fs::read_link(&from) {
                link(&self.within(root, target), &to);
            } else if from.is_file() {
                fs::copy(&from, &to)?;
            }
            Ok(())
        };
        attempt().map_err(|error| Failure::io("copy", &from, &error))
    }

    /// Links in what is installed for the project at `root`, whose files are `paths`.
    pub(crate) fn borrow_packages(&self, root: &Path, paths: &[String]) {
        let folders = |names: &[&str]| -> BTreeSet<&str> {
            let manifests = paths.iter().filter(|file| names.contains(&path::name(file)));
            manifests.map(|file| path::parent(file)).chain([""]).collect()
        };
        for folder in folders(&["package.json"]) {
            self.borrow_modules(root, &Path::new(folder).join("node_modules"));
        }
        for folder in folders(&[&PYTHON_PROJECTS[..], &["requirements.txt", "pytest.ini"]].concat())
        {
            for environment in [".venv", "venv"].map(|name| Path::new(folder).join(name)) {
                if root.join(&environment).exists() {
                    link(&root.join(&environment), &self.root.join(environment));
                }
            }
        }
    }

    fn borrow_modules(&self, root: &Path, folder: &Path) {
        // A link that came with the project's files would lead to the user's own folder.
        if self.root.join(folder).is_symlink() {
            let _ = fs::remove_file(self.root.join(folder));
        }
        for entry in fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
            let (name, module) = (entry.file_name(), folder.join(entry.file_name()));
            let name = name.to_string_lossy();
            if name.starts_with('@') {
                self.borrow_modules(root, &module);
            // Runners keep caches beside the packages, and those must land in the copy.
            } else if !name.starts_with(".vite") && name != ".cache" {
                // A workspace's own package is a link into the project, and must be the copy's.
                let real = entry.path().canonicalize().unwrap_or(entry.path());
                let is_own = !real.iter().any(|part| part == "node_modules");
                link(&if is_own { self.within(root, real) } else { real }, &self.root.join(module));
            }
        }
    }

    /// The copy's own place for an absolute path into the project. Any other path stays as it is.
    fn within(&self, root: &Path, place: PathBuf) -> PathBuf {
        place.strip_prefix(root).map(|inside| self.root.join(inside)).unwrap_or(place)
    }

    /// What keeps the tools from bringing in the project's own code, or from writing to its folders.
    pub(crate) fn variables(&self, plan: &Plan, paths: &[String]) -> Vec<(&'static str, OsString)> {
        let projects = paths.iter().filter(|file| PYTHON_PROJECTS.contains(&path::name(file)));
        let suites = plan.suites().iter().map(|suite| suite.folder.as_str());
        let folders = suites.chain(projects.map(|file| path::parent(file)));
        let sources = folders.flat_map(|it| [self.root.join(it).join("src"), self.root.join(it)]);
        let earlier = env::var_os("PYTHONPATH").unwrap_or_default();
        // These come before an editable install.
        let search_path = env::join_paths(sources.chain(env::split_paths(&earlier)));
        vec![
            ("PYTHONPATH", search_path.unwrap_or(earlier)),
            // Python takes a cached file for current if its source has the same size and second.
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
            // uv would install the copy into the borrowed environment.
            ("UV_NO_SYNC", "1".into()),
            ("CARGO_TARGET_DIR", self.scratch.path().join("target").into()),
        ]
    }
}

/// If the link cannot be made, the tests do not run, and nothing is concluded from them.
fn link(from: &Path, to: &Path) {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_dir as symlink;
    if to.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok()) {
        let _ = symlink(from, to);
    }
}
