//! A Conductor track: `spec.md` and `plan.md` in `conductor/tracks/NAME/`.

use crate::spec::index::Index;
use crate::spec::{Grammar, Project};
use crate::text::path;

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "conductor",
    claim,
    is_folder: true,
    has_loose_parts: true,
    main_files: &["spec.md", "plan.md"],
    principles: &[
        "conductor/product.md",
        "conductor/product-guidelines.md",
        "conductor/tech-stack.md",
    ],
    is_by_product: |file| {
        let in_track = path::ends_with(path::parent(path::parent(file)), "conductor/tracks");
        in_track && path::name(file) == "index.md"
            || ["conductor/workflow.md", "conductor/tracks.md", "conductor/index.md"]
                .iter()
                .chain(GRAMMAR.principles)
                .any(|own| path::ends_with(file, own))
            || path::ends_with(path::parent(file), "conductor/code_styleguides")
    },
    is_plan: |file| path::name(file) == "plan.md",
    gather: |track, files, project| {
        let all = GRAMMAR.main_files.iter().map(|name| path::join(track, name));
        *files = all.filter(|file| files.contains(file) || project.exists(file)).collect();
    },
    read,
    ..Grammar::BASE
};

fn claim(file: &str, _: &dyn Project) -> Option<String> {
    let track = path::parent(file);
    let holders = ["conductor/tracks", "conductor/archive"];
    let is_track = holders.iter().any(|holder| path::ends_with(path::parent(track), holder));
    (is_track && GRAMMAR.main_files.contains(&path::name(file))).then(|| track.to_owned())
}

fn read(index: &mut Index<'_>) {
    let plan = index.named("plan.md");
    if let Some(plan) = plan {
        index.read_numbered_tasks(plan);
        index.read_unnumbered_tasks(plan);
        index.read_task_file(plan);
    }
    index.read_definitions(0..index.documents.len());
    for document in (0..index.documents.len()).filter(|&document| Some(document) != plan) {
        index.read_criteria(document, 0..index.documents[document].blocks.len());
    }
    index.read_mentions();
}

#[cfg(test)]
mod tests {
    use crate::testing::counts;

    #[test]
    fn a_track_is_one_spec() {
        let track = "=== conductor/tracks/a/plan.md\n## Phase 1\n- [x] Task: Draw\n- [~] Task: Paint\n\
            === conductor/tracks/a/spec.md\n## Acceptance Criteria\n- It hangs.\n";
        assert_eq!(counts(track), "conductor: 1 criteria, 2 tasks");
    }
}
