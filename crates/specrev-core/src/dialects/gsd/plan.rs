//! A plan: YAML, and then tags that look like XML but hold Markdown.

use super::roadmap::Number;
use crate::spec::index::Index;
use crate::spec::{ItemKind, Project};
use crate::syntax::Document;
use crate::text::{self, path};

const ENDING: &str = "PLAN.md";

pub(super) fn is_plan(file: &str) -> bool {
    path::name(file).strip_suffix(ENDING).is_some_and(|rest| rest.is_empty() || rest.ends_with('-'))
}

/// `02-01` for `02-01-PLAN.md`.
pub(super) fn name(file: &str) -> &str {
    path::name(file).trim_end_matches(ENDING).trim_end_matches('-')
}

/// The phase's number and the plan's own in `02-01`. In `01`, the phase is left unsaid.
pub(super) fn numbers(name: &str) -> Option<(Option<Number>, Number)> {
    let mut numbers =
        name.split('-').skip_while(|part| text::digits(part) == 0).map_while(Number::read);
    match (numbers.next()?, numbers.next()) {
        (phase, Some(own)) => Some((Some(phase), own)),
        (own, None) => Some((None, own)),
    }
}

/// GSD writes a summary beside a plan once it has been carried out.
pub(super) fn is_finished(file: &str, project: &dyn Project) -> bool {
    let stem = file.trim_end_matches(ENDING);
    // Some have the phase's name before the plan's number.
    let number = path::name(stem).trim_end_matches('-').rsplit_once('-').map(|(_, number)| number);
    let is_own =
        |name: &String| number.is_some_and(|it| name.ends_with(&format!("-{it}-SUMMARY.md")));
    project.exists(&format!("{stem}SUMMARY.md"))
        || project.list(path::parent(file)).iter().any(is_own)
}

/// Where each of a plan's `truths` starts, and each entry of its lists of criteria.
pub(super) fn criteria(file: &Document) -> Vec<usize> {
    let must_haves = file.fields().ok().and_then(|it| it.fields.get("must_haves"));
    let truths = must_haves.into_iter().flat_map(|it| it.list("truths"));
    let mut starts: Vec<usize> = truths.map(|truth| truth.span.start).collect();
    for element in file.elements().into_iter().filter(|it| it.name.ends_with("_criteria")) {
        let mut at = element.span.start;
        for line in file.source().text()[element.span].split_inclusive('\n') {
            let mark = line.split_whitespace().next().unwrap_or_default();
            if matches!(mark, "-" | "*") || mark.ends_with('.') && text::digits(mark) > 0 {
                starts.push(at);
            }
            at += line.len();
        }
    }
    starts
}

fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    text.split_once(&format!("<{tag}>"))?.1.split("</").next()
}

pub(super) fn read(index: &mut Index<'_>, document: usize) {
    let file: &Document = &index.documents[document];
    let source = file.source().text();
    let opens_task = |&at: &usize| {
        let before = source[..at].trim_end_matches([' ', '\t']);
        let is_in_fence =
            file.block_from(at).is_some_and(|it| at < it.span.end && file.code_of(it).is_some());
        source[at + "<task".len()..].starts_with([' ', '>'])
            && (before.ends_with(['\n', '\r']) || before.ends_with("<tasks>"))
            // A task with a type is no sample, even where an unclosed fence has swallowed it.
            && (!is_in_fence || source[at..].starts_with("<task type="))
    };
    let starts: Vec<usize> =
        text::occurrences(source, "<task").map(|it| it.start).filter(opens_task).collect();
    for (position, &start) in starts.iter().enumerate().filter(|_| !file.blocks.is_empty()) {
        let limit = starts.get(position + 1).copied().unwrap_or(source.len());
        let length =
            source[start..limit].find("</task>").map_or(limit - start, |at| at + "</task>".len());
        let words = &source[start..start + length];
        let title =
            ["name", "what-built", "decision", "action"].iter().find_map(|tag| inside(words, tag));
        let statement = text::excerpt(&text::single_spaced(title.unwrap_or_default()), 200);
        let block = |at: usize| {
            file.blocks.partition_point(|block| block.span.end <= at).min(file.blocks.len() - 1)
        };
        let blocks = block(start)..block(start + length - 1).max(block(start)) + 1;
        let item =
            index.add_part(ItemKind::Task, (document, blocks, start..start + length), statement);
        index.items[item].id = Some(format!("{}/{}", name(file.path()), position + 1));
    }
}
