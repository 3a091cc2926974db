//! A spec that is too long for the model, cut into parts. Each part comes with the statements
//! from elsewhere that share its rarest terms, so that both sides of a conflict meet in one prompt.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use specrev_core::passage::{self, terms};
use specrev_core::{Document, Location, Source, Span};
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{enclose, without_images};

use super::{ShownClaim, parts};

const GAP: &str = "[…]\n";
const GAP_TOKENS: u64 = 3;
/// Only so many shared terms make a passage more relevant, so that length alone earns nothing.
const MOST_COUNTED_TERMS: usize = 4;

pub(super) struct Passages<'a> {
    sources: Vec<&'a Source>,
    /// How many of them, from the first, are the spec's. The rest only go with it.
    spec_files: usize,
    /// They cover every byte, in order.
    all: Vec<Passage>,
    /// High for a term that few passages have.
    rarity: HashMap<String, f64>,
    pub outline: String,
}

struct Passage {
    file: usize,
    span: Span,
    tokens: u64,
    terms: BTreeSet<String>,
    /// The passage that heads its section; for a heading, itself.
    heading: Option<usize>,
}

impl<'a> Passages<'a> {
    pub(super) fn of(sources: Vec<&'a Source>, room: u64) -> Self {
        let mut all: Vec<Passage> = Vec::new();
        let mut headings = Vec::new();
        for (file, &source) in sources.iter().enumerate() {
            let mut heading = None;
            // Parsing cannot fail here, as the offline pass has parsed the same text.
            let Ok(document) = Document::parse(source.clone()) else { continue };
            headings.extend(
                document.headings().iter().map(|h| (usize::from(h.level), h.title.clone())),
            );
            for passage::Passage { span, is_heading } in document.passages() {
                if is_heading {
                    heading = Some(all.len());
                }
                // A picture takes no room, so a passage is cut only if it is long without one.
                let is_short =
                    estimate_tokens(&without_images(&source.text()[span.clone()])) <= room / 8;
                for span in
                    if is_short { vec![span] } else { pieces(source.text(), span, room / 8) }
                {
                    let text = &without_images(&source.text()[span.clone()]);
                    let tokens = estimate_tokens(text) + GAP_TOKENS;
                    all.push(Passage { file, span, tokens, terms: terms(text), heading });
                }
            }
        }
        let mut rarity: HashMap<String, f64> = HashMap::new();
        for term in all.iter().flat_map(|passage| &passage.terms) {
            *rarity.entry(term.clone()).or_default() += 1.0;
        }
        rarity.values_mut().for_each(|count| *count = (all.len() as f64 / *count).ln());
        let outline = outline(&headings, room / 8);
        Self { spec_files: sources.len(), sources, all, rarity, outline }
    }

    /// As [`Self::of`], with documents that are shown only where they bear closely on a place.
    pub(super) fn with_context(spec: Vec<&'a Source>, context: Vec<&'a Source>, room: u64) -> Self {
        Self { spec_files: spec.len(), ..Self::of([spec, context].concat(), room) }
    }

    /// Whether any of these passages is from a document that only goes with the spec.
    pub(super) fn has_context(&self, chosen: &[usize]) -> bool {
        chosen.iter().any(|&index| self.all[index].file >= self.spec_files)
    }

    /// The passages of each part. Every passage is in one part as its own, and may be in others.
    pub(super) fn parts(&self, room: u64) -> Vec<Vec<usize>> {
        let own_room = room * 3 / 5;
        let size = |passage: &Passage| {
            let opens_file = passage.span.start == 0;
            passage.tokens + if opens_file { self.tag_tokens(passage.file) } else { 0 }
        };
        let ends_at_heading = |own: &Range<usize>, used: u64| {
            self.all[own.end].heading == Some(own.end) && used > own_room * 3 / 4
        };
        let with_related = |own: Range<usize>| {
            let wanted = self.all[own.clone()].iter().flat_map(|passage| &passage.terms);
            self.fill(own, self.by_relevance(&wanted.cloned().collect()), room)
        };
        let groups = parts::group(self.all.iter().map(size), own_room, ends_at_heading);
        groups.into_iter().map(with_related).collect()
    }

    /// The passages that the claims quote, their neighbours, and whatever else is relevant.
    pub(super) fn about(&self, claims: &[ShownClaim<'_>], room: u64) -> Vec<usize> {
        let places: Vec<&Location> = claims.iter().flat_map(|claim| claim.places).collect();
        let words = |claim: &ShownClaim<'_>| terms(&format!("{} {}", claim.title, claim.problem));
        self.around(&places, claims.iter().flat_map(words).collect(), room)
    }

    /// The passages that hold these places, their neighbours, and those that share their terms or
    /// the `wanted` ones.
    pub(super) fn around(
        &self,
        places: &[&Location],
        mut wanted: BTreeSet<String>,
        room: u64,
    ) -> Vec<usize> {
        let is_quoted = |passage: &Passage| {
            places.iter().any(|place| {
                place.file == self.sources[passage.file].path()
                    && place.span.start < passage.span.end
                    && passage.span.start < place.span.end
            })
        };
        let quoted: Vec<usize> =
            (0..self.all.len()).filter(|&index| is_quoted(&self.all[index])).collect();
        wanted.extend(quoted.iter().flat_map(|&index| self.all[index].terms.clone()));
        let last = self.all.len().saturating_sub(1);
        let neighbours =
            quoted.iter().flat_map(|&index| [index.saturating_sub(1), last.min(index + 1)]);
        let order = quoted.iter().copied().chain(neighbours).chain(self.by_relevance(&wanted));
        let said: BTreeSet<String> = places.iter().flat_map(|place| terms(&place.quote)).collect();
        let belongs = |&index: &usize| {
            let passage = &self.all[index];
            passage.file < self.spec_files || is_quoted(passage) || self.is_close(passage, &said)
        };
        self.fill(0..0, order.filter(belongs).collect(), room)
    }

    /// Whether a passage shares two terms with these that few other passages have.
    fn is_close(&self, passage: &Passage, wanted: &BTreeSet<String>) -> bool {
        let count = self.all.len() as f64;
        let least_rarity = (count / (count / 50.0).max(4.0)).ln();
        let shared = passage.terms.intersection(wanted);
        shared.filter(|term| self.rarity[*term] >= least_rarity).count() >= 2
    }

    /// The chosen passages as a prompt shows them, with a mark for each gap.
    pub(super) fn text(&self, chosen: &[usize]) -> String {
        let same_file = |a: &usize, b: &usize| self.all[*a].file == self.all[*b].file;
        let of_file = |chosen: &[usize]| {
            let source = self.sources[self.all[chosen[0]].file];
            let (mut text, mut shown_to) = (String::new(), 0);
            for span in chosen.iter().map(|&index| self.all[index].span.clone()) {
                text.push_str(if span.start > shown_to { GAP } else { "" });
                shown_to = span.end;
                text.push_str(&source.text()[span]);
            }
            text.push_str(if shown_to < source.text().len() { GAP } else { "" });
            let kind = if self.has_context(chosen) { "context" } else { "spec" };
            enclose(kind, source.path(), &without_images(&text))
        };
        chosen.chunk_by(same_file).map(of_file).collect()
    }

    /// `own`, and as many of `others` as fit, each under its heading.
    fn fill(&self, own: Range<usize>, others: Vec<usize>, room: u64) -> Vec<usize> {
        let mut chosen = BTreeSet::new();
        let (mut files, mut used) = (BTreeSet::new(), 0);
        for (position, index) in own.clone().chain(others).enumerate() {
            let passage = &self.all[index];
            let with_heading = passage.heading.into_iter().chain([index]);
            let adding: BTreeSet<_> = with_heading.filter(|new| !chosen.contains(new)).collect();
            let tags =
                if files.contains(&passage.file) { 0 } else { self.tag_tokens(passage.file) };
            let tokens = tags + adding.iter().map(|&new| self.all[new].tokens).sum::<u64>();
            if position < own.len() || used + tokens <= room {
                chosen.extend(adding);
                files.insert(passage.file);
                used += tokens;
            }
        }
        chosen.into_iter().collect()
    }

    fn by_relevance(&self, wanted: &BTreeSet<String>) -> Vec<usize> {
        let relevance = |passage: &Passage| {
            let shared = passage.terms.iter().filter(|term| wanted.contains(*term));
            let mut rarities: Vec<f64> = shared.map(|term| self.rarity[term]).collect();
            rarities.sort_by(|a, b| b.total_cmp(a));
            rarities.iter().take(MOST_COUNTED_TERMS).map(|rarity| rarity * rarity).sum::<f64>()
        };
        let mut ranked: Vec<(usize, f64)> = self.all.iter().map(relevance).enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.into_iter().map(|(index, _)| index).collect()
    }

    fn tag_tokens(&self, file: usize) -> u64 {
        estimate_tokens(&enclose("spec", self.sources[file].path(), GAP))
    }
}

/// `span` in pieces of at most `room` tokens, cut after a line or else a word where possible.
fn pieces(text: &str, mut span: Span, room: u64) -> Vec<Span> {
    // No character takes more than a token, and none of three bytes or more takes less.
    let most_bytes = (room as usize).saturating_mul(2).max(16);
    let mut pieces = Vec::new();
    while span.len() > most_bytes {
        let head = &text[span.start..text.floor_char_boundary(span.start + most_bytes)];
        let cut = head.rfind('\n').or(head.rfind(' ')).map_or(head.len(), |at| at + 1);
        pieces.push(span.start..span.start + cut);
        span.start += cut;
    }
    pieces.push(span);
    pieces
}

/// The headings down to the deepest level that fits.
fn outline(headings: &[(usize, String)], room: u64) -> String {
    let down_to = |deepest: usize| {
        let shown = headings.iter().filter(|(level, _)| *level <= deepest);
        let lines = shown.map(|(level, title)| format!("{} {title}", "#".repeat(*level)));
        lines.collect::<Vec<_>>().join("\n")
    };
    (0..=6).rev().map(down_to).find(|text| estimate_tokens(text) <= room).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn long_spec() -> Source {
        let filler =
            |n: usize| format!("\n## Shelf {n}\n\n- Shelf {n} holds the tools of aisle {n}.\n");
        let middle: String = (0..300).map(filler).collect();
        let first = "# Shed\n\nDeposits are refunded within 3 days.\n";
        Source::new("a.md", format!("{first}{middle}\n## Money\n\nA deposit is never refunded.\n"))
    }

    #[test]
    fn parts_fit_lose_nothing_and_bring_far_statements_together() {
        let sources = [long_spec()];
        let passages = Passages::of(sources.iter().collect(), 800);
        let texts: Vec<String> =
            passages.parts(800).iter().map(|part| passages.text(part)).collect();
        assert!(texts.len() > 5 && texts.iter().all(|text| estimate_tokens(text) <= 800));
        for line in sources[0].text().lines() {
            assert!(texts.iter().any(|text| text.contains(line)), "{line}");
        }
        for text in [&texts[0], &texts[texts.len() - 1]] {
            assert!(text.contains("within 3 days") && text.contains("never refunded"), "{text}");
        }
    }

    #[test]
    fn a_document_beside_the_spec_is_shown_as_context_and_only_where_it_bears() {
        let spec = Source::new("a.md", "Deposits are refunded in cash.\n");
        let epics =
            Source::new("b.md", "## A\n\nA deposit is never refunded.\n\n## B\n\nCash is blue.\n");
        let passages = Passages::with_context(vec![&spec], vec![&epics], 4000);
        let place = spec.location(spec.line_span(1));
        let text = passages.text(&passages.around(&[&place], BTreeSet::new(), 4000));
        let (own, context) = text.split_once("<context-").unwrap();
        assert!(own.starts_with("<spec-") && own.contains("in cash"), "{text}");
        assert!(context.contains("never refunded") && !context.contains("blue"), "{text}");
    }

    #[test]
    fn one_endless_line_is_cut_between_characters() {
        let sources = [Source::new("a.md", "工具".repeat(3000))];
        let passages = Passages::of(sources.iter().collect(), 400);
        assert!(
            passages.parts(400).iter().all(|part| estimate_tokens(&passages.text(part)) <= 400)
        );
    }
}
