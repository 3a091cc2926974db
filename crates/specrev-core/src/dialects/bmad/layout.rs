//! Where BMAD keeps its files, in each of its three layouts.

use crate::spec::{Project, Spec};
use crate::text::{self, Source, path};

const OUTPUT: &str = "_bmad-output";
const STORY_FOLDERS: [&str; 3] = ["implementation-artifacts", "sprint-artifacts", "stories"];
const RECORD_WORDS: &[&str] =
    &["readiness", "report", "retro", "retrospective", "review", "validation"];

/// In the order in which a product's files are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Prd,
    Epics,
    Architecture,
    Story,
}

/// The role that a file's or folder's name gives, and what follows it: `tool` in `prd-tool.md`.
fn role_in(name: &str) -> Option<(Role, &str)> {
    let stem = name.strip_suffix(".md").unwrap_or(name);
    let (word, rest) = stem.split_once('-').unwrap_or((stem, ""));
    let role = match &*word.to_ascii_lowercase() {
        "prd" => Role::Prd,
        "epics" => Role::Epics,
        "epic" if text::digits(rest) > 0 => return Some((Role::Epics, "")),
        "architecture" => Role::Architecture,
        _ => return None,
    };
    Some((role, rest))
}

fn has_record_name(file: &str) -> bool {
    let name = path::name(file);
    // A story may be about a report or a review. Its own review has its name, and an ending.
    const ENDINGS: &[&str] =
        &["-REVIEW.md", "-code-review.md", "-test-review.md", "-validation-report.md"];
    match story_number(name) {
        Some(_) => text::ends_with_any(name, ENDINGS),
        None => name.split(['-', '.']).any(|word| RECORD_WORDS.contains(&word)),
    }
}

/// The story's number that a name such as `2-6a-title.md` or `1.2.story.md` starts with.
pub(super) fn story_number(name: &str) -> Option<String> {
    let mut parts = name.split(['-', '.']);
    let is_number = |part: &&str| {
        part.len() <= 5 && part.contains(|c: char| c.is_ascii_digit()) && text::digits(part) < 4
    };
    let (epic, story) = (parts.next().filter(is_number)?, parts.next().filter(is_number)?);
    (text::digits(story) > 0 && (story == "0" || !story.starts_with('0')))
        .then(|| format!("{epic}.{story}"))
}

/// The folder of a document that was split into a file for each section.
fn split_document(file: &str) -> Option<(Role, &str)> {
    let folder = path::parent(file);
    let (role, rest) = role_in(path::name(folder))?;
    (rest.is_empty() && role != Role::Architecture).then_some((role, folder))
}

/// Some teams sort their stories into a folder for each epic.
fn is_among_stories(file: &str) -> bool {
    path::ancestors(file).take(3).any(|folder| STORY_FOLDERS.contains(&path::name(folder)))
}

/// A story whose file's name does not start with its number has that in its title.
fn is_titled_story(file: &str, project: &dyn Project) -> bool {
    let is_story = |source: Source| {
        let title = source.text().lines().find_map(|line| line.strip_prefix("# "));
        let number = title.and_then(|it| it.strip_prefix("Story ")?.split([' ', ':']).next());
        number.is_some_and(|number| number.contains(char::is_numeric))
    };
    is_among_stories(file) && project.source(file).is_some_and(is_story)
}

impl Role {
    pub(super) fn of(file: &str) -> Option<Self> {
        let name = path::name(file);
        if is_among_stories(file) {
            let is_build_spec = text::starts_with_any(name, &["spec-", "tech-spec-"])
                && file.contains(STORY_FOLDERS[0]);
            let is_story = story_number(name).is_some() || name.ends_with(".story.md");
            return (is_story || is_build_spec).then_some(Self::Story);
        } else if name == "SPEC.md" && file.contains(OUTPUT) {
            return Some(Self::Prd);
        }
        let own = role_in(name).filter(|_| !has_record_name(file));
        own.map(|(role, _)| role).or_else(|| Some(split_document(file)?.0))
    }
}

/// Briefs, research, reports and retrospectives pile up beside the specs.
pub(super) fn is_record(file: &str) -> bool {
    let folders = || path::parent(file).split('/');
    let is_notes =
        folders().any(|name| matches!(name, "brainstorming" | "research" | "test-artifacts"));
    folders().any(|name| name == OUTPUT || name == "sprint-artifacts")
        && (has_record_name(file) || is_notes)
}

fn is_bmad_project(file: &str, project: &dyn Project) -> bool {
    let has = |folder: &str, name: &str| project.exists(&path::join(folder, name));
    let is_story = |name: &String| name.ends_with(".md") && story_number(name).is_some();
    file.split('/').any(|part| {
        matches!(
            part,
            OUTPUT | "planning-artifacts" | "implementation-artifacts" | "sprint-artifacts"
        )
    }) || path::name(file).ends_with(".story.md")
        || path::ancestors(file).take(4).any(|folder| {
            [".bmad-core", ".bmad", "_bmad"].iter().any(|name| has(folder, name))
                || path::name(folder) == "docs"
                    && project.list(&path::join(folder, "stories")).iter().any(is_story)
        })
}

/// The folder that holds a product's documents, and the name that sets it apart from others there.
fn product_of(file: &str) -> (&str, &str) {
    let folder = path::parent(file);
    let own_name = role_in(path::name(file)).map_or("", |(_, rest)| rest);
    match split_document(file) {
        // Such a folder may also hold several whole documents.
        Some(_) => (path::parent(folder), own_name),
        // The newest layout gives each PRD and architecture a dated folder.
        None if matches!(
            path::name(path::parent(folder)),
            "prds" | "architecture" | "architectures"
        ) =>
        {
            (path::parent(path::parent(folder)), "")
        }
        None => (folder, own_name),
    }
}

/// A product's files, in reading order. Where a document is there both whole and split, the whole.
fn members(folder: &str, name: &str, project: &dyn Project) -> Vec<String> {
    let mut files = project.markdown_in(folder);
    files.retain(|file| {
        Role::of(file).is_some()
            && path::name(file) != "SPEC.md"
            && product_of(file) == (folder, name)
    });
    for (role, split) in [(Role::Prd, "prd"), (Role::Epics, "epics")] {
        let is_whole =
            |file: &String| path::name(file).eq_ignore_ascii_case(&format!("{split}.md"));
        if !files.iter().any(is_whole) || !name.is_empty() {
            let mut inside = project.markdown_in(&path::join(folder, split));
            let has_whole = inside.iter().any(is_whole);
            inside.retain(|file| {
                product_of(file).1 == name && (!has_whole || role_in(path::name(file)).is_some())
            });
            files.extend(inside);
        }
        if name.is_empty()
            && role == Role::Prd
            && !files.iter().any(|it| Role::of(it) == Some(role))
        {
            let dated = path::join(folder, "prds");
            let latest = project.list(&dated).pop().map(|it| format!("{dated}/{it}/prd.md"));
            files.extend(latest.filter(|file| project.exists(file)));
        }
    }
    files.sort_by_cached_key(|file| (Role::of(file), file.clone()));
    files
}

/// Whether a folder such as `prd/` is one document in sections, and not several whole ones.
fn is_split(folder: &str, project: &dyn Project) -> bool {
    !project.exists(&format!("{folder}/{}.md", path::name(folder)))
}

/// A product is known by its first file.
pub(super) fn claim(file: &str, project: &dyn Project) -> Option<String> {
    let role = Role::of(file).or_else(|| is_titled_story(file, project).then_some(Role::Story));
    let role = role.filter(|_| path::is_markdown(file) && is_bmad_project(file, project))?;
    if role == Role::Story || path::name(file) == "SPEC.md" {
        return Some(file.to_owned());
    }
    let (folder, name) = product_of(file);
    let members = members(folder, name, project);
    match (members.iter().any(|member| member == file), split_document(file)) {
        (true, _) => {
            members.into_iter().next().filter(|it| Role::of(it) != Some(Role::Architecture))
        }
        (false, Some((_, split))) if is_split(split, project) => Some(split.to_owned()),
        (false, _) => (role != Role::Architecture).then(|| file.to_owned()),
    }
}

pub(super) fn gather(spec: &str, files: &mut Vec<String>, project: &dyn Project) {
    if !path::is_markdown(spec) {
        files.extend(project.markdown_in(spec));
    } else if Role::of(spec).is_some_and(|role| role != Role::Story) {
        let (folder, name) = product_of(spec);
        let members = members(folder, name, project);
        if members.first().is_some_and(|first| first == spec) {
            files.extend(members);
        }
    }
    files.sort_by_cached_key(|file| (Role::of(file), file.clone()));
    files.dedup();
}

/// For a story, the epics that it comes from. For a `SPEC.md`, its companions.
pub(super) fn neighbours(spec: &Spec, project: &dyn Project) -> Vec<String> {
    let file = spec.path();
    let Some(number) =
        story_number(path::name(file)).filter(|_| Role::of(file) == Some(Role::Story))
    else {
        let fields = spec.documents().iter().filter_map(|it| it.fields().ok());
        let companions =
            fields.flat_map(|it| it.fields.list("companions")).filter_map(|it| it.scalar());
        return companions.filter_map(|name| path::resolve(path::parent(file), name)).collect();
    };
    let above = path::ancestors(file).skip(1).take(4);
    let folders = above
        .flat_map(|it| ["planning-artifacts", "epics", "prd", ""].map(|name| path::join(it, name)));
    let mut files: Vec<String> =
        folders.flat_map(|it| project.markdown_in(it.trim_end_matches('/'))).collect();
    let title = text::lower(&format!("story {number}"));
    files.retain(|file| {
        Role::of(file).is_some_and(|role| role <= Role::Epics)
            && project
                .source(file)
                .is_some_and(|it| text::has_word(&text::lower(it.text()), &title))
    });
    files.sort_by_key(|file| Role::of(file) != Some(Role::Epics));
    files.truncate(1);
    files
}
