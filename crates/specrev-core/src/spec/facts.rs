//! Lists a spec's terms, actors and quantities, so that a reviewer can compare them.

use foldhash::HashSet;

use super::Spec;
use crate::syntax::{Block, BlockKind, Document, TextRange};
use crate::text::words::{self, List};
use crate::text::{self, Location};

/// A name or value, and what the spec says of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fact {
    /// The term, the actor, or the quantity as written.
    pub name: String,
    /// Its definition, or the sentence in which it stands.
    pub statement: String,
    pub location: Location,
}

impl Spec {
    /// The terms that a glossary or a list of entities defines.
    pub fn terms(&self) -> Vec<Fact> {
        let entries = |document| {
            entries_under(document, List::Glossary)
                .map(move |(name, all)| fact(document, name, all))
        };
        distinct(self.documents().iter().flat_map(entries))
    }

    /// The entries of a list of actors or roles, and the role in each "As a …, I want" story.
    pub fn actors(&self) -> Vec<Fact> {
        distinct(self.documents().iter().flat_map(|document| {
            let told = document.blocks.iter().filter_map(move |block| story_actor(document, block));
            entries_under(document, List::Actors)
                .chain(told)
                .map(move |(name, all)| fact(document, name, all))
        }))
    }

    /// Every duration, size and share, and every count that is a limit.
    pub fn quantities(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        for document in self.documents() {
            let lower = document.lower();
            let bounds = [List::AtMost, List::AtLeast].map(|name| document.words(name));
            for number in document.numbers() {
                let before = lower[..number.text.start].trim_end_matches(' ');
                let before = before.strip_suffix(" of").unwrap_or(before);
                if number.dimension.is_some()
                    || bounds.iter().any(|bound| bound.strip_end(before).is_some())
                {
                    let sentence = text::sentence_at(lower, number.text.clone());
                    facts.push(fact(document, number.text.clone(), sentence));
                }
            }
        }
        facts
    }
}

fn fact(document: &Document, name: TextRange, statement: TextRange) -> Fact {
    let words = |range: TextRange| document.all_text()[range].trim().replace('\t', " | ");
    let location = document.source().location(document.span_of(name.clone()));
    Fact { name: words(name), statement: words(statement), location }
}

fn distinct(facts: impl Iterator<Item = Fact>) -> Vec<Fact> {
    let mut seen = HashSet::default();
    facts.filter(|fact| seen.insert(text::lower(&fact.name))).collect()
}

/// The name and the whole text of each entry in the sections whose title is in a word list.
pub(crate) fn entries_under<'a>(
    document: &'a Document,
    list: List,
) -> impl Iterator<Item = (TextRange, TextRange)> + use<'a> {
    const LONGEST_NAME: usize = 60;
    let titles = words::list(list);
    let may_have_one = !document.find(titles).is_empty();
    let is_listing =
        move |title: &str| may_have_one && title.len() <= LONGEST_NAME && titles.occurs_in(title);
    let sections = document.headings().iter().filter(move |heading| {
        heading.level > 1 && is_listing(document.lower_of(&document.blocks[heading.blocks.start]))
    });
    sections.flat_map(|heading| heading.blocks.clone().skip(1)).filter_map(|index| {
        let block = &document.blocks[index];
        let start = block.text.start;
        let words = document.text(block);
        let end = match block.kind {
            BlockKind::Row { header } if header != index => start + words.find('\t')?,
            BlockKind::Item { .. } if block.parent.is_none() => {
                document.bold_from(start).or_else(|| Some(start + words.find([':', '—'])?))?
            }
            BlockKind::Paragraph => {
                document.bold_from(start).filter(|&end| end < block.text.end)?
            }
            _ => return None,
        };
        let name = document.all_text()[start..end].trim_end_matches([':', ' ']);
        (!name.is_empty() && name.len() <= LONGEST_NAME)
            .then(|| (start..start + name.len(), block.text.clone()))
    })
}

/// In "As a librarian, I want…", the librarian.
fn story_actor(document: &Document, block: &Block) -> Option<(TextRange, TextRange)> {
    const LONGEST_NAME: usize = 60;
    let whole = document.text(block);
    let opening = &whole[..whole.floor_char_boundary(LONGEST_NAME)];
    let after_label = opening.find(':').map(|colon| whole[colon + 1..].trim_start());
    let rest = [whole]
        .into_iter()
        .chain(after_label)
        .find_map(|text| words::list(List::AsA).strip(text))?
        .trim_start();
    let end = [rest.find(','), rest.find(" I ")]
        .into_iter()
        .flatten()
        .min()
        .filter(|&end| end <= LONGEST_NAME)?;
    let wish = rest[end..].trim_start_matches([',', ' ']);
    let is_story =
        text::starts_with_any(wish, &["I ", "we ", "我", "quiero", "eu ", "quero", "tôi"]);
    let start = block.text.end - rest.len();
    is_story.then(|| (start..start + end, block.text.clone()))
}

#[cfg(test)]
mod tests {
    use crate::spec::Fact;
    use crate::testing::parse;

    #[test]
    fn lists_terms_actors_and_quantities() {
        let (spec, _) = parse(
            "## Glossary\n- **Hold**: a book set aside\n## Roles\n| Role | Does |\n|-|-|\n| Clerk | Lends |\n\
             ## Stories\n**Story:** As a member, I want at most 3 holds. Step 2 takes 5 days.\n\nAs a result, it works.\n",
        );
        let names = |facts: Vec<Fact>| facts.into_iter().map(|fact| fact.name).collect::<Vec<_>>();
        assert_eq!(names(spec.terms()), ["Hold"]);
        assert_eq!(names(spec.actors()), ["Clerk", "member"]);
        assert_eq!(spec.quantities()[1].statement, "Step 2 takes 5 days");
        assert_eq!(names(spec.quantities()), ["3", "5 days"]);
    }
}
