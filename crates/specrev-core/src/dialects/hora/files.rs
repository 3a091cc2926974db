//! Version folders, and which of their files are spec text.

use std::collections::BTreeSet;

use super::roles::{self, Role};
use crate::spec::{Project, Since};
use crate::syntax::linked_file;
use crate::text::{self, Span, path};

pub(super) const ENTRY: &str = "spec.md";

pub(super) type VersionNumber = [u64; 3];

/// The version that a folder is named for.
pub(super) fn number(folder: &str) -> Option<VersionNumber> {
    text::version(path::name(folder))
}

/// The version folder, beside `spec` or itself, that holds a file.
pub(super) fn folder_of<'a>(file: &'a str, spec: &str) -> Option<&'a str> {
    path::ancestors(file).find(|&folder| {
        folder == spec || path::parent(folder) == path::parent(spec) && number(folder).is_some()
    })
}

/// A path in the project that holds `specs/`.
pub(super) fn in_project(spec: &str, name: &str) -> String {
    path::join(path::parent(path::parent(spec)), name)
}

/// `.hora/<kind>/<version>/<name>`.
pub(super) fn record(spec: &str, kind: &str, name: &str) -> String {
    in_project(spec, &format!(".hora/{kind}/{}/{name}", path::name(spec)))
}

/// Every version of the project, oldest first.
pub(super) fn versions(spec: &str, project: &dyn Project) -> Vec<String> {
    let mut folders = project.paths_in(path::parent(spec));
    folders.retain(|folder| number(folder).is_some() && project.exists(&path::join(folder, ENTRY)));
    folders.sort_by_key(|folder| number(folder));
    folders
}

/// The versions that `spec` builds on, oldest first, and then itself.
pub(super) fn chain(spec: &str, project: &dyn Project) -> Vec<String> {
    let mut folders = versions(spec, project);
    folders.retain(|folder| number(folder) < number(spec));
    folders.push(spec.to_owned());
    folders
}

pub(super) fn is_past(spec: &str, project: &dyn Project) -> bool {
    number(spec).is_some()
        && versions(spec, project).last().is_some_and(|last| number(last) > number(spec))
}

pub(super) fn is_released(spec: &str, project: &dyn Project) -> bool {
    number(spec).is_some() && project.changed(Since::Tag(path::name(spec)), spec).is_some()
}

pub(super) fn reason_to_skip(spec: &str, project: &dyn Project) -> Option<&'static str> {
    match number(spec) {
        None if path::name(path::parent(spec)) == "specs" => Some("not in a version's folder"),
        _ => {
            is_past(spec, project).then_some("a past version, which is read as part of the newest")
        }
    }
}

pub(super) fn claim(file: &str, project: &dyn Project) -> Option<String> {
    let is_annotated = |folder: &String| {
        project.document(&path::join(folder, ENTRY)).is_some_and(|entry| {
            let is_id = |span: &Span| {
                entry.source().text()[span.clone()]
                    .trim_start_matches(['<', '!', '-', ' '])
                    .starts_with("id:")
            };
            entry.comments.iter().any(is_id)
                || roles::PRODUCT_VERSION
                    .iter()
                    .any(|name| entry.lower().contains(&format!("\n{name}\t")))
        })
    };
    let is_version = |folder: &&str| {
        let has_records = || project.exists(&in_project(folder, ".hora"));
        path::name(path::parent(folder)) == "specs"
            && match number(folder) {
                Some(_) => {
                    project.exists(&path::join(folder, ENTRY))
                        && (has_records() || versions(folder, project).iter().any(is_annotated))
                }
                // A numbered folder is another tool's feature.
                None => text::digits(path::name(folder)) < 3 && has_records(),
            }
    };
    path::ancestors(file).filter(is_version).last().map(str::to_owned)
}

/// What the links of a version lead to.
#[derive(Default)]
pub(super) struct LinkedFiles {
    /// Files and folders, by their paths within a version: a diff inherits its predecessors' links.
    pub names: BTreeSet<String>,
    /// Those that are declared under `Sources`.
    sources: BTreeSet<String>,
    /// Declared sources that lie outside `specs/`.
    outside: BTreeSet<String>,
}

impl LinkedFiles {
    pub(super) fn from_entry(chain: &[String], project: &dyn Project) -> Self {
        let mut reached = Self::default();
        for folder in chain {
            reached.follow(folder, project);
        }
        reached
    }

    fn follow(&mut self, folder: &str, project: &dyn Project) {
        self.names.insert(ENTRY.to_owned());
        let mut pending: Vec<String> = self.names.iter().cloned().collect();
        while let Some(name) = pending.pop() {
            if !path::is_markdown(&name) {
                continue;
            }
            let Some(document) = project.document(&path::join(folder, &name)) else { continue };
            let links_before = |at| document.links.partition_point(|link| link.span.start < at);
            let declaring = document.headings().iter().filter(|heading| {
                name == ENTRY
                    && heading.level == 2
                    && links_before(heading.section.start) < links_before(heading.section.end)
                    && roles::of(&document, heading, None) == Some(Role::Sources)
            });
            let declaring: Vec<_> = declaring.collect();
            for link in &document.links {
                let Some(file) = linked_file(&document, &link.target) else { continue };
                let is_source =
                    declaring.iter().any(|heading| heading.section.contains(&link.span.start));
                match path::below(&file, folder) {
                    Some(name) if path::below(name, "request").is_none() => {
                        if is_source {
                            self.sources.insert(name.to_owned());
                        }
                        if self.names.insert(name.to_owned()) {
                            pending.push(name.to_owned());
                        }
                    }
                    None if is_source
                        && folder_of(&file, folder).is_none()
                        && !file.split('/').any(|part| part.starts_with('.')) =>
                    {
                        self.outside.insert(file);
                    }
                    _ => {}
                }
            }
        }
    }
}

/// The spec text of a version and its predecessors, newest first. Background files are left out.
pub(super) fn gather(spec: &str, files: &mut Vec<String>, project: &dyn Project) {
    if !project.exists(&path::join(spec, ENTRY)) {
        return;
    }
    let chain = chain(spec, project);
    let reached = LinkedFiles::from_entry(&chain, project);
    let mut sources_taken = BTreeSet::new();
    files.clear();
    for folder in chain.iter().rev() {
        files.push(path::join(folder, ENTRY));
        for name in reached.names.iter().filter(|name| *name != ENTRY && path::is_markdown(name)) {
            let file = path::join(folder, name);
            let is_feature = path::name(name) == ENTRY && !name.starts_with("annex/");
            // Feature files merge section by section; a source is replaced whole.
            let is_source = reached.sources.contains(name) && !sources_taken.contains(name);
            if (is_feature || is_source) && project.exists(&file) {
                sources_taken.insert(name);
                files.push(file);
            }
        }
    }
    files.extend(
        reached.outside.into_iter().filter(|file| path::is_markdown(file) && project.exists(file)),
    );
}

/// Every file below a folder, by its path within it, except hidden files and `request/`.
pub(super) fn all_below(folder: &str, project: &dyn Project) -> Vec<String> {
    // A link to a folder above would otherwise be walked for ever.
    const MOST_ENTRIES: usize = 20_000;
    let mut files = Vec::new();
    let mut pending = project.list(folder);
    pending.retain(|name| name != "request");
    for _ in 0..MOST_ENTRIES {
        let Some(name) = pending.pop() else { break };
        if path::name(&name).starts_with('.') {
            continue;
        }
        let inside = project.list(&path::join(folder, &name));
        // An empty folder lists nothing either, but has no extension and cannot be read.
        if inside.is_empty()
            && (path::extension(&name).is_some()
                || project.source(&path::join(folder, &name)).is_some())
        {
            files.push(name.clone());
        }
        pending.extend(inside.iter().map(|inner| path::join(&name, inner)));
    }
    files.sort_unstable();
    files
}
