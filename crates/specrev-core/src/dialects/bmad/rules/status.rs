use crate::dialects::bmad::Role;
use crate::lint::{Context, Rule};
use crate::spec::Project;
use crate::syntax::Document;
use crate::syntax::yaml::{Unreadable, Yaml};
use crate::text::{self, Source, Span, path};

pub(super) const RULE: Rule = Rule {
    name: "bmad-status",
    summary: "A story whose status is not the one in the sprint file",
    explanation: "BMAD picks the next story to build or review from `sprint-status.yaml`, and people \
        read the story. Words for one state, such as `Done` and `complete`, agree. The rule also \
        reports a sprint file that is not valid YAML.",
    bad: "=== _bmad-output/implementation-artifacts/1-1-holds.md\nStatus: review\n\
        === _bmad-output/implementation-artifacts/sprint-status.yaml\ndevelopment_status:\n  1-1-holds: done\n",
    good: "=== _bmad-output/implementation-artifacts/1-1-holds.md\nStatus: done\n\
        === _bmad-output/implementation-artifacts/sprint-status.yaml\ndevelopment_status:\n  1-1-holds: done\n",
    run,
    ..super::BASE
};

/// Each state, after the ways in which it is written without spaces or hyphens.
const STATES: &[(&str, &str)] = &[
    ("readyforreview", "review"),
    ("inreview", "review"),
    ("review", "review"),
    ("ready", "ready-for-dev"),
    ("approved", "ready-for-dev"),
    ("draft", "drafted"),
    ("inprogress", "in-progress"),
    ("done", "done"),
    ("complete", "done"),
    ("backlog", "backlog"),
];

fn state(written: &str) -> Option<&'static str> {
    let letters: String =
        written.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    STATES.iter().find(|(start, _)| letters.starts_with(start)).map(|(_, state)| *state)
}

/// The status in the frontmatter, after `Status:`, or under the heading "Status".
fn stated(file: &Document) -> Option<(&'static str, Span)> {
    const FIRST_BLOCKS: usize = 12;
    if let Some(value) = file.fields().ok().and_then(|it| it.fields.get("status")) {
        return Some((state(value.scalar()?)?, value.span.clone()));
    }
    let lines: Vec<_> =
        file.blocks.iter().take(FIRST_BLOCKS).flat_map(|it| file.lines(it)).collect();
    lines.iter().enumerate().find_map(|(position, line)| {
        let rest = text::after_words(file.all_text()[line.clone()].trim_end(), "status")?;
        let value = match rest.trim_start() {
            "" | ":" => lines.get(position + 1)?.clone(),
            _ => {
                line.start + "status".len() + rest.len()
                    - rest.trim_start().strip_prefix(':')?.trim_start().len()
                    ..line.end
            }
        };
        let words = file.all_text()[value.clone()].trim_end();
        Some((state(words)?, file.span_of(value.start..value.start + words.len())))
    })
}

/// The sprint files that a folder of stories goes with.
struct Sprints(Vec<(Source, Result<Option<Yaml>, Unreadable>)>);

fn sprints(project: &dyn Project, stories: &str) -> Sprints {
    let files = [stories, path::parent(stories)].into_iter().flat_map(|folder| {
        let names = project
            .list(folder)
            .into_iter()
            .filter(|it| it.starts_with("sprint-status") && it.ends_with("ml"));
        names.filter_map(move |name| project.source(&path::join(folder, &name)))
    });
    let parsed = |source: Source| {
        let yaml = Yaml::parse(&source, 0..source.text().len());
        (source, yaml)
    };
    Sprints(files.map(parsed).collect())
}

fn run(context: &mut Context<'_>) {
    let [file] = context.spec.documents() else { return };
    let Some((own, span)) = stated(file).filter(|_| Role::of(file.path()) == Some(Role::Story))
    else {
        return;
    };
    let folder = path::parent(file.path());
    let sprints = context.once_per_project(folder, |project| sprints(project, folder));
    let key = path::name(file.path()).trim_end_matches(".md");
    for (source, yaml) in &sprints.0 {
        let entry = match yaml {
            Ok(yaml) => yaml.as_ref().and_then(|it| it.get("development_status")?.get(key)),
            Err(Unreadable { span, reason }) => {
                context
                    .report_in(source, span.clone(), reason)
                    .help("correct it, so that the stories' statuses can be read");
                continue;
            }
        };
        if let Some(entry) = entry
            && let Some(listed) = entry.scalar().and_then(state).filter(|&listed| listed != own)
        {
            let related = source.location(source.line_span(source.line_of(entry.span.start)));
            context
                .report(
                    0,
                    span.clone(),
                    format!("this story says `{own}`, but the sprint file says `{listed}`"),
                )
                .help("set both to the state that it is in")
                .related([related]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn a_status_is_read_in_each_of_its_forms() {
        let sprint = "=== docs/sprint-status.yaml\ndevelopment_status:\n  1-1-a: done # merged\n";
        for status in [
            "Status: «review»",
            "- **Status:** «In Progress»",
            "## Status\n\n**«Draft»**",
            "Status: ✅ Completed",
        ] {
            check(
                &RULE,
                &format!("=== docs/stories/1-1-a.md\n# Story 1.1: A\n\n{status}\n{sprint}"),
            );
        }
        check(&RULE, &format!("=== docs/stories/1-1-a.md\n---\nstatus: «review»\n---\n{sprint}"));
        check(
            &RULE,
            "=== docs/stories/1-1-a.md\nStatus: done\n=== docs/sprint-status.yaml\na: 1\n«b: c: d»\n",
        );
    }
}
