//! From what the user typed, or from nothing, to one spec.

use std::fs;
use std::path::{Path, PathBuf};

use specrev_core::{Dialect, Project, path};

use super::search::{markdown_below, search};
use super::{Chosen, Disk, Filter, Target, convert, project_root};
use crate::config::{Config, ConfigChoice};
use crate::paths::{current_folder, shown, with_slashes};
use crate::{Failure, Status};

fn unresolved(message: impl std::fmt::Display, help: impl std::fmt::Display) -> Failure {
    Failure::new(Status::ResolveFailed, message, help)
}

/// The spec that `argument` names or, without one, the evident spec below the current folder.
pub fn resolve(argument: Option<&Path>, dialect: Option<Dialect>) -> Result<Target, Failure> {
    if let Some(target) = resolve_if_any(argument, dialect)? {
        return Ok(target);
    }
    let (root, path) = locate(argument.unwrap_or(Path::new(".")))?;
    let message = format!("there is no spec in `{}`", shown(&root.join(path)));
    Err(unresolved(message, "name a Markdown file, or a spec's folder"))
}

/// As [`resolve`], but a folder that holds no spec gives `None`.
pub fn resolve_if_any(
    argument: Option<&Path>,
    dialect: Option<Dialect>,
) -> Result<Option<Target>, Failure> {
    let (root, path) = locate(argument.unwrap_or(Path::new(".")))?;
    let disk = Disk::new(&root);
    if !root.join(&path).is_dir() {
        return Ok(Some(target_of(&disk, &path, dialect)));
    }
    let filter = if argument.is_none() { projects_filter(&root) } else { Filter::default() };
    let mut targets = search(&disk, &path, dialect, &filter).targets;
    let place = shown(&root.join(&path));
    let choice = match argument {
        Some(_) => targets
            .iter()
            .position(|target| target.path == path)
            .or((targets.len() == 1).then_some(0))
            .map(|at| (at, Chosen::Named)),
        None => choose(&disk, &targets),
    };
    match choice {
        Some((index, chosen)) => {
            Ok(Some(Target { chosen, ..targets.swap_remove(index).whole(&disk, &path, dialect) }))
        }
        None if targets.is_empty() => Ok(None),
        None => Err(unresolved(
            format!("`{place}` holds {} specs", targets.len()),
            name_one_of(&targets),
        )),
    }
}

/// A broken configuration is for the command to report: it knows of `--isolated`.
fn projects_filter(root: &Path) -> Filter {
    let config = Config::load(root, &ConfigChoice::Project).unwrap_or_default();
    Filter::new(&config).unwrap_or_default()
}

fn choose(disk: &Disk, targets: &[Target]) -> Option<(usize, Chosen)> {
    let indexed = || targets.iter().enumerate();
    let designs = indexed().filter(|(_, target)| {
        path::ends_with(path::parent(&target.path), "docs/superpowers/specs")
    });
    // A clone gives every file one time, so the date in the name comes first.
    let age = |target: &Target| {
        let date = path::name(&target.path)
            .get(..10)
            .filter(|date| date.parse::<jiff::civil::Date>().is_ok());
        let modified = fs::metadata(target.absolute()).and_then(|metadata| metadata.modified());
        (date.map(str::to_owned), modified.ok())
    };
    if let Some((index, _)) = designs.max_by_key(|(_, target)| age(target)) {
        return Some((index, Chosen::NewestDesign));
    }
    let active: Vec<_> =
        indexed().filter(|(_, target)| target.dialect.is_active(&target.path, disk)).collect();
    match (&active[..], targets) {
        ([(index, _)], _) => Some((*index, Chosen::Active)),
        (_, [_]) => Some((0, Chosen::Only)),
        _ => None,
    }
}

fn name_one_of(targets: &[Target]) -> String {
    const MOST_LISTED: usize = 20;
    let mut lines = vec!["name one of them:".to_owned()];
    lines.extend(
        targets.iter().take(MOST_LISTED).map(|target| format!("  {}", target.shown(&target.path))),
    );
    if targets.len() > MOST_LISTED {
        lines.push(format!("  and {} more", targets.len() - MOST_LISTED));
    }
    lines.join("\n")
}

/// The root of the project that holds a typed path, and the path within it.
pub fn locate(argument: &Path) -> Result<(PathBuf, String), Failure> {
    // A pasted path may have come with spaces around it.
    let argument = match argument.to_str() {
        Some(text) if !argument.exists() => Path::new(text.trim()),
        _ => argument,
    };
    let typed = argument.display().to_string();
    if typed.contains("://") {
        let help =
            "save the page as Markdown, as with `pandoc URL -t gfm -o spec.md`, and name that file";
        return Err(unresolved(format!("`{typed}` is a URL, and specrev reads only files"), help));
    }
    if let Some(command) = convert::command(&typed).filter(|_| !argument.is_dir()) {
        return Err(unresolved(
            format!("`{typed}` is not Markdown"),
            format!("convert it first: `{command}`"),
        ));
    }
    let failure =
        |error| Failure { status: Status::ResolveFailed, ..Failure::io("read", argument, &error) };
    let real = fs::canonicalize(argument).map_err(failure)?;
    // A link is judged by where it stands: a cloned project must not bring in files from outside.
    let stands = current_folder().join(argument);
    if argument.is_symlink()
        && let Some(folder) = stands.parent().and_then(|folder| fs::canonicalize(folder).ok())
        && !real.starts_with(project_root(&folder))
    {
        let message = format!("cannot read `{typed}`: it is a link that leaves the project");
        return Err(unresolved(message, "name the file that it leads to"));
    }
    let root = project_root(&real);
    let path = with_slashes(real.strip_prefix(&root).unwrap_or(&real));
    Ok((root, path))
}

/// As [`locate`], for a file that need not exist.
pub(crate) fn locate_unsaved(name: &Path) -> (PathBuf, String) {
    let typed = current_folder().join(name);
    let mut known = typed
        .ancestors()
        .filter_map(|part| Some(fs::canonicalize(part).ok()?.join(typed.strip_prefix(part).ok()?)));
    let real: PathBuf = known.next().as_ref().unwrap_or(&typed).components().collect();
    let root = project_root(&real);
    let path = with_slashes(real.strip_prefix(&root).unwrap_or(&real));
    (root, path)
}

/// A file's dialect, and the path of its spec.
pub(super) fn assign(
    project: &dyn Project,
    file: &str,
    dialect: Option<Dialect>,
) -> (Dialect, String) {
    let Some(dialect) = dialect else { return Dialect::detect(file, project) };
    let is_main = dialect.is_folder() && dialect.main_files().contains(&path::name(file));
    let fallback = || if is_main { path::parent(file) } else { file }.to_owned();
    (dialect, dialect.claim(file, project).unwrap_or_else(fallback))
}

/// The spec to which one file of a project belongs. The file need not be on disk yet.
pub fn target_of(disk: &Disk, file: &str, dialect: Option<Dialect>) -> Target {
    let forced = dialect;
    let (dialect, mut path) = assign(disk, file, forced);
    let mut files = vec![file.to_owned()];
    if dialect.has_loose_parts() {
        dialect.gather(&path, &mut files, disk);
        // What is stored of it, and what may be edited, stay that file's.
        path = file.to_owned();
    } else if path != file {
        let siblings = markdown_below(disk, &path).into_iter();
        files.extend(
            siblings.filter(|other| other != file && assign(disk, other, forced).1 == path),
        );
        dialect.gather(&path, &mut files, disk);
        if !files.iter().any(|own| own == file) {
            files.push(file.to_owned());
        }
    }
    let (named, principles) = (
        (path != file || files.len() > 1).then(|| file.to_owned()),
        dialect.principles(&path, disk),
    );
    Target {
        root: disk.root().to_owned(),
        path,
        dialect,
        files,
        named,
        chosen: Chosen::Named,
        principles,
    }
}
