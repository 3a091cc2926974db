//! What the open OpenSpec changes do to a capability, read once for all of them.

use std::sync::Arc;

use foldhash::HashMap;

use super::{DeltaEntry, Operation, entries};
use crate::lint::Context;
use crate::spec::Project;
use crate::text::{Location, path};

/// A change's first entry for a requirement.
pub(super) struct OpenEdit {
    pub change: String,
    pub operation: Operation,
    pub location: Location,
}

/// By a requirement's name and whether it is created, in the order of the changes' names.
pub(super) struct OpenEdits(HashMap<(String, bool), Vec<OpenEdit>>);

/// The changes that have a folder for each capability of one depth.
struct Capabilities(HashMap<String, Vec<String>>);

impl Capabilities {
    fn read(project: &dyn Project, changes: &str, depth: usize) -> Self {
        let mut all: HashMap<String, Vec<String>> = HashMap::default();
        for change in project.list(changes) {
            let specs = path::join(changes, &format!("{change}/specs"));
            let inside = |folder: String| {
                let place = if folder.is_empty() { &specs } else { &path::join(&specs, &folder) };
                project.list(place).into_iter().map(move |name| path::join(&folder, &name))
            };
            let mut level = vec![String::new()];
            for _ in 0..depth {
                level = level.into_iter().flat_map(inside).collect();
            }
            for capability in level {
                all.entry(capability).or_default().push(change.clone());
            }
        }
        Self(all)
    }
}

impl OpenEdits {
    /// Those of the changes beside the one that is being checked, and its own as it was saved.
    pub(super) fn on(context: &Context<'_>, capability: &str) -> Arc<Self> {
        let changes = path::parent(context.spec.path());
        let depth = capability.split('/').count();
        context.once_per_project(&format!("{changes}//{capability}"), |project| {
            let capabilities = context
                .once_per_project(&format!("{changes}//{depth}"), |project| {
                    Capabilities::read(project, changes, depth)
                });
            let mut edits: HashMap<_, Vec<OpenEdit>> = HashMap::default();
            for change in capabilities.0.get(capability).into_iter().flatten() {
                let file = path::join(changes, &format!("{change}/specs/{capability}/spec.md"));
                let Some(delta) = project.document(&file) else { continue };
                for DeltaEntry { operation, name, span, .. } in entries(&delta) {
                    let earlier = edits.entry((name.to_owned(), operation.creates())).or_default();
                    if earlier.last().is_none_or(|edit| edit.change != *change) {
                        let location = delta.source().location(span);
                        earlier.push(OpenEdit { change: change.clone(), operation, location });
                    }
                }
            }
            Self(edits)
        })
    }

    /// The first edit to a requirement by a change other than the one at `own`.
    pub(super) fn conflicting(&self, own: &str, name: &str, creates: bool) -> Option<&OpenEdit> {
        let edits = self.0.get(&(name.to_owned(), creates))?;
        edits.iter().find(|edit| edit.change != path::name(own))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use crate::check;
    use crate::lint::Settings;
    use crate::spec::{Dialect, Memo, Project, Spec};
    use crate::text::Source;

    #[derive(Default)]
    struct Counting {
        files: Vec<Source>,
        memo: Memo,
        /// Files read and names listed.
        looks: AtomicUsize,
    }

    impl Project for Counting {
        fn exists(&self, path: &str) -> bool {
            self.files.exists(path)
        }

        fn source(&self, path: &str) -> Option<Source> {
            self.looks.fetch_add(1, Ordering::Relaxed);
            self.files.source(path)
        }

        fn list(&self, folder: &str) -> Vec<String> {
            let names = self.files.list(folder);
            self.looks.fetch_add(names.len(), Ordering::Relaxed);
            names
        }

        fn paths(&self) -> Vec<String> {
            self.files.paths()
        }

        fn shared(&self) -> Option<(&dyn Project, &Memo)> {
            Some((self, &self.memo))
        }

        fn is_ignored(&self, _: &str) -> bool {
            false
        }
    }

    #[test]
    fn ten_times_the_changes_take_ten_times_the_looks() {
        let [few, many] = [4, 40].map(|count| {
            let text = "## MODIFIED Requirements\n### Requirement: Expiry\n";
            let delta = |n| Source::new(format!("openspec/changes/c{n}/specs/holds/spec.md"), text);
            let project =
                Counting { files: (0..count).map(delta).collect(), ..Counting::default() };
            for file in &project.files {
                let (dialect, path) = Dialect::detect(file.path(), &project);
                let spec = Spec::parse(path, dialect, vec![file.clone()]).unwrap();
                let findings = check(&spec, &project, &Settings::default());
                assert!(findings.iter().any(|finding| finding.rule == "openspec-overlap"));
            }
            project.looks.into_inner()
        });
        assert!(many <= few * 10, "{few} and {many}");
    }
}
