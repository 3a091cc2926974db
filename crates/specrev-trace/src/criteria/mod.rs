//! What must be shown: a spec's criteria, each with an address and a hash of its words.

pub(crate) mod address;
pub(crate) mod archive;
pub(crate) mod pins;

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Item, ItemKind, Location, Severity, Spec, hash, path, quote};
use specrev_project::pattern;

const ADDRESS_WORDS: usize = 6;
const MAX_ADDRESS_WORDS: usize = 40;

/// In a comment of Markdown or MDX.
static EXEMPTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)(?:<!--|\{/\*)\s*specrev:\s*exempt\b(.*?)(?:-->|\*/\})"));
static GHERKIN_EXEMPTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"#[ \t]*specrev:[ \t]*exempt\b(.*)"));
/// What may change without changing a criterion: its number, bullet, tick and comments.
static DECORATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?ms)^[ \t]*(#+|[-*+]|\d+[.)])\s+(\[[ xX]\])?|<!--.*?-->"));

/// One thing that the tests must show. Journals store it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criterion {
    /// Its address.
    pub id: String,
    pub text: String,
    pub hash: String,
    pub location: Location,
    /// Why no test can show it.
    pub exemption: Option<String>,
    /// An index into [`Spec::items`].
    pub item: usize,
}

/// The criteria in reading order. Items of the ID `families` count too.
pub fn of(spec: &Spec, families: &[String]) -> Vec<Criterion> {
    let in_family = |item: &Item| {
        let family =
            item.id.as_deref().and_then(|id| id.split(|c: char| c.is_ascii_digit()).next());
        let family = family.unwrap_or_default().trim_end_matches(['-', '_']);
        families.iter().any(|wanted| {
            let wanted = wanted.trim_end_matches(['-', '_']).to_uppercase();
            !wanted.is_empty() && (family == wanted || family.starts_with(&format!("{wanted}-")))
        })
    };
    let items = spec.items().iter().enumerate();
    let items = items.filter(|(_, item)| item.kind == ItemKind::Criterion || in_family(item));
    let mut criteria: Vec<_> = items
        .map(|(index, item)| {
            let location = spec.location(item);
            let words = quote::normalise(&DECORATION.replace_all(&location.quote, " "));
            Criterion {
                id: item.id.clone().unwrap_or_default(),
                text: item.statement.clone(),
                hash: hash::of_bytes(words)[..16].to_owned(),
                location,
                exemption: None,
                item: index,
            }
        })
        .collect();
    qualify_repeated_names(spec, &mut criteria);
    if spec.dialect().criteria_are_tests() {
        number_namesakes(&mut criteria);
    }
    derive_addresses(&mut criteria);
    criteria
}

/// One hash for the whole list, addresses included.
pub fn hash(criteria: &[Criterion]) -> String {
    let fields = criteria.iter().flat_map(|criterion| [criterion.id.as_str(), &criterion.hash]);
    hash::of_fields(&fields.collect::<Vec<_>>())[..16].to_owned()
}

/// Two requirements may each have a scenario called `Success`.
fn qualify_repeated_names(spec: &Spec, criteria: &mut [Criterion]) {
    let uses = count(criteria.iter().map(|criterion| address::name_key(&criterion.id)));
    for criterion in
        criteria.iter_mut().filter(|c| !c.id.is_empty() && uses[&address::name_key(&c.id)] > 1)
    {
        if let Some(parent) = parent_id(spec, criterion.item) {
            criterion.id = format!("{parent}/{}", criterion.id);
        }
    }
}

/// Gherkin lets scenarios share a name, and each needs an address for its pin and its gap.
fn number_namesakes(criteria: &mut [Criterion]) {
    let mut seen: HashMap<String, usize> = HashMap::new();
    for criterion in criteria.iter_mut().filter(|criterion| !criterion.id.is_empty()) {
        let number = seen.entry(criterion.id.clone()).or_default();
        *number += 1;
        if *number > 1 {
            criterion.id += &format!(" ({number})");
        }
    }
}

pub(crate) fn parent_id(spec: &Spec, item: usize) -> Option<&str> {
    spec.items()[spec.items()[item].parent?].id.as_deref()
}

/// Takes as many words as it needs to tell each criterion from the rest.
fn derive_addresses(criteria: &mut [Criterion]) {
    let mut open: Vec<_> =
        criteria.iter_mut().filter(|criterion| criterion.id.is_empty()).collect();
    for words in ADDRESS_WORDS..=MAX_ADDRESS_WORDS {
        open.iter_mut()
            .for_each(|criterion| criterion.id = address::derived(&criterion.text, words));
        let uses = count(open.iter().map(|criterion| criterion.id.clone()));
        open.retain(|criterion| criterion.id.is_empty() || uses[&criterion.id] > 1);
    }
    let mut seen: HashMap<String, usize> = HashMap::new();
    for criterion in open {
        let stem = address::derived(&criterion.text, ADDRESS_WORDS);
        let stem = if stem.is_empty() { "criterion".to_owned() } else { stem };
        let number = seen.entry(stem.clone()).or_default();
        *number += 1;
        criterion.id = format!("{stem}-{number}");
    }
}

fn count(keys: impl Iterator<Item = String>) -> HashMap<String, usize> {
    let mut uses = HashMap::new();
    keys.for_each(|key| *uses.entry(key).or_default() += 1);
    uses
}

/// Applies each `<!-- specrev: exempt -- reason -->` to the criterion that it stands in, or names.
/// Returns findings for those that exempt nothing.
pub(crate) fn exempt(spec: &Spec, criteria: &mut [Criterion]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for source in spec.documents().iter().map(|document| document.source()) {
        let (form, help) = if path::is_feature(source.path()) {
            (&GHERKIN_EXEMPTION, "put `# specrev: exempt -- why` below the scenario's first line")
        } else {
            (
                &EXEMPTION,
                "end the criterion's line with `<!-- specrev: exempt -- why no test can show it -->`",
            )
        };
        for note in form.captures_iter(source.text()) {
            let span = note.get(0).map_or(0..0, |whole| whole.range());
            let line_start = source.line_span(source.line_of(span.start)).start;
            if source.text()[line_start..span.start].matches('`').count() % 2 == 1 {
                continue;
            }
            let (name, reason) =
                note[1].split_once("--").or(note[1].split_once('—')).unwrap_or((&note[1], ""));
            let (name, line) = (address::name_key(name), source.line_of(span.start));
            let is_meant = |criterion: &&mut Criterion| {
                if !name.is_empty() {
                    return address::name_key(&criterion.id) == name;
                }
                let place = &criterion.location;
                place.file == source.path() && (place.line..=place.end_line).contains(&line)
            };
            let message = if reason.trim().is_empty() {
                "this exemption gives no reason, so it does not count"
            } else if let Some(criterion) = criteria.iter_mut().rev().find(is_meant) {
                criterion.exemption = Some(specrev_core::single_spaced(reason));
                continue;
            } else {
                "this exemption belongs to no criterion"
            };
            let mut finding =
                Finding::new("unused-exemption", Severity::Medium, source.location(span), message);
            finding.help = help.to_owned();
            findings.push(finding);
        }
    }
    findings
}
