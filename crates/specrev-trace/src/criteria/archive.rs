//! Where the criteria of an OpenSpec change went when it was archived.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use specrev_project::{files, pattern};

/// What one archived change did to one main spec.
#[derive(Debug)]
pub(crate) struct ArchivedDelta {
    /// The change's folder while it was open.
    pub change: String,
    /// Its folder now.
    pub archived: String,
    /// The main spec.
    pub spec: String,
    pub text: String,
}

impl ArchivedDelta {
    /// `paths` are the project's files.
    pub(crate) fn all(root: &Path, paths: &[String]) -> Vec<Self> {
        static DELTA: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(((?:.*/)?openspec)/changes/archive/(?:\d{4}-\d\d-\d\d-)?([^/]+))/(specs/.+/spec\.md)$",
            )
        });
        let delta = |file: &String| {
            let (_, [archived, top, name, spec]) = DELTA.captures(file)?.extract();
            Some(Self {
                change: format!("{top}/changes/{name}"),
                archived: archived.to_owned(),
                spec: format!("{top}/{spec}"),
                text: files::read(root, file).ok()?.text().to_owned(),
            })
        };
        paths.iter().filter_map(delta).collect()
    }
}

/// A spec's path, then those under which its criteria stood before.
pub(crate) fn paths_of<'a>(
    spec: &'a str,
    deltas: &'a [ArchivedDelta],
) -> impl Iterator<Item = &'a str> {
    let own = deltas.iter().filter(move |delta| delta.spec == spec);
    std::iter::once(spec).chain(own.map(|delta| delta.change.as_str()))
}
