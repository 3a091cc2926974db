//! The defects that a program can plant. They use only what every dialect and language has.

use specrev_core::edit::Splice;
use specrev_core::{Document, Item, Span, Spec};

use super::mutated::PlannedDefect;

type Planner = fn(&Spec) -> Vec<PlannedDefect>;

const KINDS: [(&str, Planner); 4] = [
    ("broken-link", broken_link),
    ("dangling-ref", dangling_reference),
    ("duplicate-id", duplicate_id),
    ("placeholder", placeholder),
];

pub(super) fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|(kind, _)| *kind)
}

/// Every way to plant one defect of this kind.
pub(super) fn candidates(kind: &'static str, spec: &Spec) -> Vec<PlannedDefect> {
    let planners = KINDS.iter().filter(|(name, _)| *name == kind);
    planners
        .flat_map(|(_, plan)| plan(spec))
        .map(|defect| PlannedDefect { kind, ..defect })
        .collect()
}

/// A defect of one edit. [`candidates`] sets its kind.
fn replacing(document: &Document, span: Span, text: String, note: String) -> PlannedDefect {
    let edits = vec![(document.path().to_owned(), Splice { span, text })];
    PlannedDefect { kind: "", is_mechanical: true, note, edits, witnesses: Vec::new() }
}

/// A pointer to another section, after a section's first line, with an anchor that is wrong.
fn broken_link(spec: &Spec) -> Vec<PlannedDefect> {
    let mut candidates = Vec::new();
    for document in spec.documents() {
        let text = document.source().text();
        for pair in document.headings().windows(2) {
            let (own, next) = (&pair[0], &pair[1]);
            let body = text.get(own.span.end..next.span.start).unwrap_or_default();
            let words = next.title.split(|c: char| !c.is_alphanumeric());
            let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
            let anchor = format!("{}-details", words.join("-").to_lowercase());
            let line = body.trim_start().lines().next().unwrap_or_default().trim_end();
            let is_prose = line.starts_with(char::is_alphabetic) && line.ends_with(['.', '。']);
            if is_prose && !words.is_empty() && !text.contains(&anchor) {
                let end = next.span.start - body.trim_start().len() + line.len();
                let note = format!("The link to `#{anchor}` matches no heading.");
                let link = format!(" ([{}](#{anchor}))", words.join(" "));
                candidates.push(replacing(document, end..end, link, note));
            }
        }
    }
    candidates
}

/// A citation of an ID, with a number that nothing has.
fn dangling_reference(spec: &Spec) -> Vec<PlannedDefect> {
    let mentions = spec.mentions().iter().filter(|mention| mention.target.is_some());
    let in_range = |span: &Span| {
        spec.mentions().iter().any(|other| {
            other.is_implied && other.span.start <= span.end && span.start <= other.span.end
        })
    };
    let plan = |mention: &specrev_core::Mention| {
        let document = &spec.documents()[mention.document];
        let written = document.source().text().get(mention.span.clone())?;
        let stem = written.trim_end_matches(|c: char| c.is_ascii_digit());
        let digits = written.len() - stem.len();
        if written != mention.id {
            return None;
        }
        let number: u64 = written[stem.len()..].parse().ok()?;
        let is_unused =
            |id: &String| spec.documents().iter().all(|file| !file.source().text().contains(id));
        let id = (20..90)
            .map(|step| format!("{stem}{:0digits$}", number.saturating_add(step)))
            .find(is_unused)?;
        let note = format!("`{id}` is cited and defined nowhere; `{written}` was meant.");
        Some(replacing(document, mention.span.clone(), id, note))
    };
    mentions.filter(|mention| !in_range(&mention.span)).filter_map(plan).collect()
}

/// An item that takes the ID of the one before it. Nothing cites it, so nothing else breaks.
fn duplicate_id(spec: &Spec) -> Vec<PlannedDefect> {
    let items = spec.items();
    let written = |item: &Item| {
        let span = item.id_span.clone()?;
        Some((spec.documents()[item.document].source().text().get(span.clone())?, span))
    };
    let plan = |(index, item): (usize, &Item)| {
        let is_sibling = |other: &&Item| {
            (other.kind, other.parent, other.document) == (item.kind, item.parent, item.document)
        };
        let earlier = items[..index].iter().rfind(is_sibling)?;
        let ((own, span), (id, first)) = (written(item)?, written(earlier)?);
        let is_cited = |cited: usize| cited == index || items[cited].parent == Some(index);
        if own == id || spec.mentions().iter().filter_map(|mention| mention.target).any(is_cited) {
            return None;
        }
        let document = &spec.documents()[item.document];
        let note = format!("`{id}` is defined twice; the second was `{own}`.");
        let witnesses = vec![(document.path().to_owned(), first)];
        Some(PlannedDefect { witnesses, ..replacing(document, span, id.to_owned(), note) })
    };
    items.iter().enumerate().filter_map(plan).collect()
}

/// `TBD` in place of a stated quantity.
fn placeholder(spec: &Spec) -> Vec<PlannedDefect> {
    let plan = |fact: specrev_core::Fact| {
        let document =
            spec.documents().iter().find(|document| document.path() == fact.location.file)?;
        let at = fact.location.quote.find(&fact.name)?;
        let start = fact.location.span.start + at;
        let note = "`TBD` stands where a quantity belongs.".to_owned();
        Some(replacing(document, start..start + fact.name.len(), "TBD".to_owned(), note))
    };
    spec.quantities().into_iter().filter_map(plan).collect()
}
