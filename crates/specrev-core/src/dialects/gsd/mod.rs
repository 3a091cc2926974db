//! GSD's `.planning/`. The milestone is its requirements and roadmap. A phase is its own folder,
//! read with its part of those two.

mod plan;
mod roadmap;
pub(crate) mod rules;

use self::plan::is_plan;
use crate::spec::index::Index;
use crate::spec::{Grammar, ItemKind, Project, Spec};
use crate::syntax::Document;
use crate::text::{self, Location, path};

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "gsd",
    claim,
    is_folder: true,
    has_loose_parts: true,
    main_files: &[REQUIREMENTS, ROADMAP],
    principles: &[".planning/PROJECT.md"],
    hidden_folders: &[TOP],
    is_by_product: |file| file.split('/').any(|part| part == TOP),
    ids_have_gaps: true,
    borrows: |spec, file| phase_folder(spec).is_some_and(|phase| !path::is_within(file, phase)),
    is_plan,
    unlisted_criteria: plan::criteria,
    gather,
    resolve,
    read,
    is_false_alarm,
    ..Grammar::BASE
};

const TOP: &str = ".planning";
const REQUIREMENTS: &str = "REQUIREMENTS.md";
const ROADMAP: &str = "ROADMAP.md";

/// The planning tree that holds a path: `.planning`, or one of its workstreams.
fn tree_of(place: &str) -> Option<&str> {
    let is_tree = |folder: &&str| {
        path::name(folder) == TOP || path::ends_with(path::parent(folder), ".planning/workstreams")
    };
    std::iter::once(place).chain(path::ancestors(place)).find(is_tree)
}

/// The folder of the phase, or of the quick job, that a spec or one of its files is.
fn phase_folder(place: &str) -> Option<&str> {
    let folder = if path::is_markdown(place) { path::parent(place) } else { place };
    let holder = path::below(path::parent(folder), tree_of(folder)?)?;
    (matches!(holder, "phases" | "quick")
        || holder.starts_with("milestones/") && holder.ends_with("-phases"))
    .then_some(folder)
}

fn is_of_phase(file: &str) -> bool {
    is_plan(file)
        || text::ends_with_any(file, &["-CONTEXT.md", "-SPEC.md"]) && !file.ends_with("UI-SPEC.md")
}

fn claim(file: &str, _: &dyn Project) -> Option<String> {
    let tree = tree_of(file)?;
    if path::parent(file) == tree {
        return GRAMMAR.main_files.contains(&path::name(file)).then(|| tree.to_owned());
    }
    let is_shipped = path::below(file, tree)?.starts_with("milestones/");
    phase_folder(file).filter(|_| is_of_phase(file) && !is_shipped).map(str::to_owned)
}

/// The files of this name that the tree has: today's, and then those of shipped milestones.
fn of_every_milestone(tree: &str, name: &str, project: &dyn Project) -> Vec<String> {
    let shipped = path::join(tree, "milestones");
    let names = project.list(&shipped).into_iter().filter(|it| it.ends_with(name));
    let all =
        std::iter::once(path::join(tree, name)).chain(names.map(|it| path::join(&shipped, &it)));
    all.filter(|file| project.exists(file)).collect()
}

fn gather(spec: &str, files: &mut Vec<String>, project: &dyn Project) {
    let Some(tree) = tree_of(spec) else { return };
    let is_own = |file: &String| claim(file, project).is_some_and(|own| own == spec);
    files.extend(project.paths_in(spec).into_iter().filter(is_own));
    files.sort_by_cached_key(|file| (is_plan(file), file.clone()));
    files.dedup();
    let Some(number) = roadmap::number_of_folder(spec) else { return };
    let has_phase = |file: &String| {
        project.document(file).is_some_and(|it| roadmap::section(&it, &number).is_some())
    };
    if let Some(roadmap) = of_every_milestone(tree, ROADMAP, project).into_iter().find(has_phase) {
        let requirements =
            Some(roadmap.replace(ROADMAP, REQUIREMENTS)).filter(|it| project.exists(it));
        files.splice(0..0, requirements.into_iter().chain([roadmap]));
    }
}

/// Leaves a phase only its own section of the roadmap, and the requirements that are cited.
fn resolve(spec: &str, documents: Vec<Document>) -> Vec<Document> {
    let Some(number) = phase_folder(spec).and_then(roadmap::number_of_folder) else {
        return documents;
    };
    let only_phase = |file: Document| match roadmap::section(&file, &number)
        .filter(|_| file.path().ends_with(ROADMAP))
    {
        Some(phase) => {
            let (kept, length) = (phase.section.clone(), file.source().text().len());
            file.blanked((0..kept.start).chain(kept.end..length))
        }
        None => file,
    };
    let documents: Vec<Document> = documents.into_iter().map(only_phase).collect();
    let is_requirements = |file: &Document| file.path().ends_with(REQUIREMENTS);
    let citing = documents.iter().filter(|file| !is_requirements(file));
    let cited: Vec<_> =
        text::sorted_set(citing.flat_map(|file| roadmap::ids_in(file.source().text())));
    let only_cited = |file: Document| {
        if !is_requirements(&file) {
            return file;
        }
        let is_cited = |block: &&crate::syntax::Block| {
            let id = crate::spec::index::WrittenId::read(file.text(block));
            block.is_item()
                && block.parent.is_none()
                && id.is_some_and(|id| cited.binary_search(&id.key()).is_ok())
        };
        let mut done = 0;
        let mut gaps = Vec::new();
        for block in file.blocks.iter().filter(is_cited) {
            gaps.push(done..block.span.start.max(done));
            done = block.span.end;
        }
        gaps.push(done..file.source().text().len());
        file.blanked(gaps.into_iter().flatten())
    };
    documents.into_iter().map(only_cited).collect()
}

fn read(index: &mut Index<'_>) {
    let documents = index.documents;
    let all = || documents.iter().enumerate();
    let defining =
        all().filter(|(_, file)| !file.path().ends_with(ROADMAP) && !is_plan(file.path()));
    index.read_definitions(defining.map(|(document, _)| document));
    for item in &mut index.items {
        // A family is the author's own word, so `US` and `SC` are requirements like the rest.
        if documents[item.document].path().ends_with(REQUIREMENTS) {
            item.kind = ItemKind::Requirement;
        }
    }
    for (document, file) in all() {
        if file.path().ends_with(ROADMAP) {
            roadmap::read(index, document);
        } else if is_plan(file.path()) {
            plan::read(index, document);
        } else if file.path().ends_with("-SPEC.md") {
            index.read_criteria(document, 0..file.blocks.len());
        }
    }
    index.read_mentions();
}

fn is_false_alarm(spec: &Spec, rule: &str, place: &Location, project: &dyn Project) -> bool {
    let Some(tree) = tree_of(spec.path()) else { return false };
    let holds_it = |file: &String| {
        project.source(file).is_some_and(|it| text::has_word(it.text(), &place.quote))
    };
    let file = spec.documents().iter().find(|file| file.path() == place.file);
    let line = file.map_or("", |it| &it.source().text()[it.source().line_span(place.line)]);
    match rule {
        // A phase is shown only the requirements of one milestone, and its own decisions.
        "dangling-reference" if phase_folder(spec.path()).is_some() => {
            !place.quote.contains('-')
                || place.quote.starts_with("D-")
                || of_every_milestone(tree, REQUIREMENTS, project).iter().any(holds_it)
        }
        "dangling-reference" => of_every_milestone(tree, REQUIREMENTS, project)
            .iter()
            .filter(|it| it.contains("milestones/"))
            .any(holds_it),
        // A phase that is not yet planned says so.
        "placeholder" => {
            place.file.ends_with(ROADMAP)
                && (text::label(line).starts_with("plans")
                    || text::contains_any(line, &["- [ ]", "/TBD"]))
        }
        // `gsd-coverage` knows where a plan cites requirements.
        "uncovered-requirement" => true,
        // A plan is never rendered, and its tasks are found by their tags whatever its fences do.
        "stray-markup" => is_plan(&place.file) && place.quote.starts_with(['`', '~']),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check_proved, counts, parse};

    const MILESTONE: &str = "=== .planning/REQUIREMENTS.md\n## v1 Requirements\n- [ ] **HOLD-01**: Place.\n- [ ] **HOLD-02**: Drop.\n- [ ] **US-01**: Show.\n\
        ## Traceability\n| Requirement | Phase |\n|-|-|\n| HOLD-01 | Phase 2 |\n\
        === .planning/ROADMAP.md\n- [ ] **Phase 2: Holds**\n### Phase 2: Holds\n**Requirements**: HOLD-01\n**Success Criteria** (what must be TRUE):\n  1. It is held\n  2. It is shown\n**Plans**: TBD\n\n\
        ### Phase 2.1: More (INSERTED)\n**Success Criteria:**\n1. It is dropped\n";

    #[test]
    fn the_milestone_has_the_requirements_and_the_success_criteria() {
        assert_eq!(counts(MILESTONE), "gsd: 3 criteria, 3 requirements");
        let criteria: Vec<_> = parse(MILESTONE)
            .0
            .criteria()
            .map(|it| format!("{}={}", it.id.as_ref().unwrap(), it.statement))
            .collect();
        assert_eq!(criteria, ["P2/SC1=It is held", "P2/SC2=It is shown", "P2.1/SC1=It is dropped"]);
        check_proved(crate::Rule::named("placeholder").unwrap(), MILESTONE);
    }

    #[test]
    fn a_phase_is_read_with_its_own_part_of_the_milestone() {
        let plan = "=== .planning/phases/02-holds/02-01-PLAN.md\n---\nwave: 1\n---\n<tasks>\n<task type=\"auto\">\n  <name>Task 1: Add</name>\n  <action>\n```\n<task>\n```\n  </action>\n</task>\n\
            <task type=\"checkpoint:human-verify\">\n  <what-built>A queue</what-built>\n</task>\n</tasks>\n";
        let text = format!("{plan}{MILESTONE}");
        assert_eq!(counts(&text), "gsd: 2 tasks");
        let (spec, _) = parse(&text);
        let ids: Vec<_> = spec.items().iter().filter_map(|item| item.id.as_deref()).collect();
        assert_eq!(ids, ["HOLD-01", "P2/SC1", "P2/SC2", "02-01/1", "02-01/2"]);
    }

    #[test]
    fn a_shipped_requirement_does_not_dangle() {
        let text = "=== .planning/REQUIREMENTS.md\n- [ ] **HOLD-01**: As HOLD-07 and «HOLD-09» say.\n- [ ] **HOLD-02**: B.\n\
            === .planning/milestones/v1.0-REQUIREMENTS.md\n- [x] **HOLD-07**: A.\n";
        check_proved(crate::Rule::named("dangling-reference").unwrap(), text);
    }
}
