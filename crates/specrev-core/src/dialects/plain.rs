//! Any Markdown document: an RFC, a PRD, an ADR, a runbook, an SRS.

use crate::spec::{Grammar, Project, Spec};
use crate::text::path;

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "plain",
    claim: |file, _| Some(file.to_owned()),
    neighbours: design_of_plan,
    takes_loose_files: true,
    is_installed: |file| file.split('/').any(|part| part == "_bmad") || file.starts_with("bmad/"),
    ..Grammar::BASE
};

/// For a file in `plans/`, the designs that it names, or else the one that has its own name.
fn design_of_plan(spec: &Spec, project: &dyn Project) -> Vec<String> {
    let (folder, name) = (path::parent(spec.path()), path::name(spec.path()));
    if path::name(folder) != "plans" {
        return Vec::new();
    }
    let mut designs = Vec::new();
    for place in [&path::join(path::parent(folder), "specs"), folder] {
        let names = project.list(place).into_iter().filter(|name| name.ends_with("-design.md"));
        designs.extend(names.map(|name| path::join(place, &name)));
    }
    let is_named = |design: &String| {
        spec.documents().iter().any(|plan| plan.source().text().contains(path::name(design)))
    };
    if designs.iter().any(is_named) {
        designs.retain(is_named);
    } else {
        let stem = name.trim_end_matches(".md").trim_end_matches("-plan");
        let own = format!("{}-design.md", stem.trim_end_matches("-implementation"));
        designs.retain(|design| path::name(design) == own);
    }
    designs
}
