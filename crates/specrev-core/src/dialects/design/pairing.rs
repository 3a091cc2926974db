//! Which design a plan builds.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{is_dated, is_design, is_in_plans};
use crate::spec::{Memo, Project};
use crate::text::{self, path};

/// The design of each plan in one folder that has one.
struct Pairs(BTreeMap<String, String>);

/// A file's name without its date and the words that say what kind of file it is.
fn topic(file: &str) -> &str {
    let name = path::name(file).trim_end_matches(".md");
    let name = if is_dated(name) { &name["2000-00-00-".len()..] } else { name };
    ["-design", "-plan", "-implementation", "-impl"]
        .iter()
        .fold(name, |name, kind| name.trim_end_matches(kind))
}

/// The design that a plan names after a label, or else the one that has its topic, or else one
/// of its day whose topic starts its own, or else one that it names and that shares most of its topic.
fn choose<'a>(plan: &str, words: &str, designs: &'a [String]) -> Option<&'a String> {
    const HEADER_LINES: usize = 40;
    let is_label = |line: &&str| {
        let label = line.split_once(':').map_or(String::new(), |(label, _)| text::label(label));
        label.len() < 30
            && text::has_any_word(&label, &["spec", "design"])
            && !text::has_any_word(&label, &["related", "parent", "prior", "see"])
    };
    let named_in =
        |text: &str| designs.iter().filter(|it| text.contains(path::name(it))).collect::<Vec<_>>();
    let likeness = |design: &String| {
        let [own, other] = [plan, design].map(|file| text::sorted_set(topic(file).split('-')));
        text::likeness(&own, &other)
    };
    let likest =
        |all: Vec<&'a String>| all.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let labelled = words.lines().take(HEADER_LINES).filter(is_label).flat_map(named_in).collect();
    let day = |file: &str| path::name(file).get(..10).map(str::to_owned);
    let of_topic = designs.iter().filter(|design| topic(design) == topic(plan));
    likest(labelled)
        .or_else(|| of_topic.max_by_key(|design| (day(design) <= day(plan), day(design))))
        .or_else(|| {
            let is_twin = |design: &&String| {
                day(design) == day(plan) && topic(plan).starts_with(&format!("{}-", topic(design)))
            };
            likest(designs.iter().filter(is_twin).collect())
        })
        .or_else(|| likest(named_in(words)).filter(|design| likeness(design) >= 0.4))
}

fn pairs(plans: &str, project: &dyn Project) -> Arc<Pairs> {
    let own = Memo::default();
    let (project, memo) = project.shared().unwrap_or((project, &own));
    memo.get(plans, || {
        let mut designs = project.markdown_in(&path::join(path::parent(plans), "specs"));
        designs.extend(project.markdown_in(plans));
        designs.retain(|file| is_design(file));
        let pair = |plan: String| {
            let source = project.source(&plan).filter(|_| !designs.is_empty())?;
            let design = choose(&plan, source.text(), &designs)?.clone();
            Some((plan, design))
        };
        let all = project
            .markdown_in(plans)
            .into_iter()
            .filter(|file| is_in_plans(file) && !is_design(file));
        Pairs(all.filter_map(pair).collect())
    })
}

pub(super) fn design_of(plan: &str, project: &dyn Project) -> Option<String> {
    pairs(path::parent(plan), project).0.get(plan).cloned()
}

pub(super) fn plans_of(design: &str, project: &dyn Project) -> Vec<String> {
    let pairs = pairs(&path::join(path::parent(path::parent(design)), "plans"), project);
    pairs.0.iter().filter(|(_, own)| *own == design).map(|(plan, _)| plan.clone()).collect()
}
