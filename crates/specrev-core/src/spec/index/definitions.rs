//! Finds where written IDs are defined, and tells that from where they are only listed again.

use std::mem::{Discriminant, discriminant};
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::families::{is_numbering, usual_kind};
use super::{Index, ItemKey, WrittenId};
use crate::spec::ItemKind;
use crate::syntax::{BlockKind, Document, TextRange};
use crate::text;
use crate::text::words::{self, List};

/// A block, or a line of a paragraph, that opens with an ID.
struct Candidate<'a> {
    id: WrittenId<'a>,
    block: usize,
    /// Where the ID starts in the block's text.
    start: usize,
    /// Set when the paragraph holds one definition to a line.
    lines: Option<TextRange>,
    layout: Layout<'a>,
}

/// How a definition is laid out. A team defines each family in one way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Layout<'a> {
    kind: Discriminant<BlockKind>,
    has_checkbox: bool,
    table_header: &'a str,
}

/// The first definition of an ID.
#[derive(Clone, Copy)]
struct FirstDefinition<'a> {
    document: usize,
    layout: Layout<'a>,
    heading: Option<usize>,
}

impl<'a> Index<'a> {
    /// Reads the definitions of written IDs, document by document in the order given. A family
    /// belongs to the first document that defines it; later ones can only add their own families.
    pub(crate) fn read_definitions(&mut self, documents: impl IntoIterator<Item = usize>) {
        let all = self.documents;
        self.read_definitions_among(documents.into_iter().map(|it| (it, 0..all[it].blocks.len())));
    }

    /// As [`Self::read_definitions`], for some blocks of one document.
    pub(crate) fn read_definitions_in(&mut self, document: usize, blocks: Range<usize>) {
        self.read_definitions_among([(document, blocks)].into_iter());
    }

    fn read_definitions_among(&mut self, parts: impl Iterator<Item = (usize, Range<usize>)>) {
        let mut homes: HashMap<String, usize> = HashMap::default();
        for item in &self.items {
            if let Some(key) = item.key.as_ref().filter(|key| !homes.contains_key(key.family())) {
                homes.insert(key.family().to_owned(), item.document);
            }
        }
        let mut firsts: HashMap<ItemKey, FirstDefinition<'a>> = HashMap::default();
        let taken: HashSet<ItemKey> =
            self.items.iter().filter_map(|item| item.key.clone()).collect();
        for (document, blocks) in parts {
            let file = &self.documents[document];
            self.read_id_fields(document);
            let mut found = candidates(file);
            found.retain(|c| blocks.contains(&c.block));
            found.retain(|c| {
                self.opened_by(document, c.block).is_none() && !taken.contains(&c.id.key())
            });
            found.retain(|c| !self.families.is_foreign(c.id.family()));
            let mut alike: HashMap<_, Vec<WrittenId<'_>>> = HashMap::default();
            for Candidate { id, layout, .. } in &found {
                alike.entry((id.family(), *layout)).or_default().push(*id);
            }
            alike.retain(|(family, _), ids| {
                self.families.own.contains_key(*family) || is_numbering(ids)
            });
            // One way of writing that numbers its lines shows that the family is IDs.
            let numbering: HashSet<&str> = alike.keys().map(|(family, _)| *family).collect();
            found.retain(|c| {
                let family = c.id.family();
                alike.contains_key(&(family, c.layout))
                    || c.id.prefix != family
                        && (numbering.contains(family) || homes.contains_key(family))
            });
            let restates = |c: &Candidate<'_>| file.is_restating(c.block);
            let by_section =
                found.chunk_by(|a, b| file.blocks[a.block].heading == file.blocks[b.block].heading);
            let mut groups = Vec::new();
            let mut late = Vec::new();
            for section in by_section {
                let list = if restates(&section[0]) { &mut late } else { &mut groups };
                list.extend(
                    section.chunk_by(|a, b| a.id.family() == b.id.family() && a.layout == b.layout),
                );
            }
            let early = groups.len();
            for (position, group) in groups.into_iter().chain(late).enumerate() {
                let home = *homes.entry(group[0].id.family().to_owned()).or_insert(document);
                self.read_group(document, group, &mut firsts, home == document && position < early);
            }
            if self.name_of(document) != "tasks.md" {
                self.read_trailing_ids(document);
            }
        }
    }

    /// Reads headings such as `4.1 Performance (NFR-01)`, where nothing else defines the family,
    /// or only the parts of this ID.
    fn read_trailing_ids(&mut self, document: usize) {
        let file = &self.documents[document];
        let trailing = file.headings().iter().filter_map(|heading| {
            let (before, inside) =
                heading.title.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
            let id = WrittenId::read(inside)
                .filter(|id| id.whole == inside && id.prefix.ends_with('-'))?;
            Some((heading.blocks.start, before.len() + 1, id))
        });
        let trailing: Vec<_> =
            trailing.filter(|(.., id)| !self.families.is_foreign(id.family())).collect();
        if trailing.len() < 2 {
            return;
        }
        let keys = || self.items.iter().filter_map(|item| item.key.as_ref());
        let whole: HashSet<String> = keys()
            .filter(|key| !key.number().contains('.'))
            .map(|key| key.family().to_owned())
            .collect();
        for (block, start, id) in trailing
            .into_iter()
            .filter(|(.., id)| !whole.contains(id.family()) && !id.number.contains('.'))
        {
            // Only requirements are defined like this. Any other ID here is a mention.
            if matches!(id.family().split('-').next(), Some("FR" | "NFR" | "REQ"))
                && !file.is_restating(block)
            {
                let kind = if self.opened_by(document, block).is_some() {
                    ItemKind::Other
                } else {
                    ItemKind::Requirement
                };
                let item =
                    self.define(kind, (document, block), start..start + id.whole.len(), id.key());
                item.statement = file.text(&file.blocks[block])[..start - 1].trim_end().to_owned();
                if kind == ItemKind::Other {
                    item.span = file.blocks[block].span.clone();
                }
            }
        }
    }

    /// What an ID names, by the config, by its prefix, or else by the section that it stands in.
    pub(super) fn kind_of(&self, document: usize, block: usize, family: &str) -> ItemKind {
        let file = &self.documents[document];
        if let Some(kind) = self.families.own.get(family).copied().or(usual_kind(family)) {
            return kind;
        }
        let is_under = |list| file.is_under(block, words::list(list));
        // A title such as "Acceptance scoring" names the feature, and not what the file lists.
        let is_titled = |list| {
            let title = file.headings().first().map(|title| text::label(&title.title));
            title.is_some_and(|title| {
                words::list(list).strip_end(&title).is_some()
                    || words::list(list).occurs_in(&title) && list != List::Criteria
            })
        };
        let is_in = |list| is_under(list) || is_titled(list);
        match family {
            "T" if file.blocks[block].checkbox().is_some() || is_in(List::Task) => ItemKind::Task,
            _ if is_in(List::Criteria) => ItemKind::Criterion,
            // A PRD also numbers its decisions, questions, priorities and milestones.
            "AD" | "ADR" | "OQ" | "P" | "Q" => ItemKind::Other,
            "M" if !is_under(List::Requirement) => ItemKind::Other,
            _ if is_in(List::Requirement) => ItemKind::Requirement,
            _ => ItemKind::Other,
        }
    }

    /// Reads neighbouring candidates of one family and shape.
    fn read_group(
        &mut self,
        document: usize,
        group: &[Candidate<'a>],
        firsts: &mut HashMap<ItemKey, FirstDefinition<'a>>,
        may_redefine: bool,
    ) {
        let file = &self.documents[document];
        let heading = file.blocks[group[0].block].heading;
        let outer = |heading: Option<usize>| heading.and_then(|h| file.headings()[h].parent);
        let known = group.iter().filter(|c| firsts.contains_key(&c.id.key())).count();
        let is_mostly_new = known * 2 <= group.len();
        // `AC1` under each story is a new scope, not a repeat.
        let restarts = known > 0 && group[0].id.number.trim_start_matches('0') == "1";
        let kind = self.kind_of(document, group[0].block, group[0].id.family());
        let mut here = HashSet::default();
        for candidate in group {
            let key = candidate.id.key();
            let is_repeat_here = !here.insert(key.clone());
            let mut scoped = key.clone();
            if let Some(first) = firsts.get(&key) {
                let is_alike = first.document == document && first.layout == candidate.layout;
                let is_same_section = is_alike && first.heading == heading;
                let is_near = is_alike && (is_mostly_new || outer(first.heading) == outer(heading));
                let is_scoped = restarts && !is_same_section && candidate.id.number.len() < 3;
                if is_scoped && is_alike && kind == ItemKind::Criterion {
                    let scope = format!("{} in {document}:{}", key.family(), group[0].block);
                    scoped = ItemKey::named(&scope, key.number());
                } else if !may_redefine || is_scoped || !(is_near || is_repeat_here && is_alike) {
                    continue;
                }
            } else {
                firsts.insert(key, FirstDefinition { document, layout: candidate.layout, heading });
            }
            let Candidate { id, block, start, .. } = *candidate;
            match candidate.lines.clone() {
                Some(lines) => self.define_lines(kind, document, lines, (id.whole, scoped)),
                None => {
                    self.define(kind, (document, block), start..start + id.whole.len(), scoped);
                }
            }
        }
    }
}

fn candidates(file: &Document) -> Vec<Candidate<'_>> {
    let mut found = Vec::new();
    for (index, block) in file.blocks.iter().enumerate().filter(|(_, block)| !block.is_quoted) {
        let prose = file.prose(block);
        let mut rest = prose;
        if block.kind == BlockKind::Heading {
            rest = text::dotted_number(rest).map_or(rest, |number| &rest[number.len()..]);
        }
        let rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric() && !"`\"(\t".contains(c));
        let start = prose.len() - rest.len();
        let (start, rest) = match WrittenId::read(rest) {
            Some(_) => (start, rest),
            // The first ID may be on the line after a label.
            None if block.kind == BlockKind::Paragraph => {
                let mut later = file.lines(block).skip(1).map(|line| line.start - block.text.start);
                let follows_label = |&at: &usize| {
                    prose[..at].trim_end().ends_with(':')
                        || file.bold_from(block.text.start + at).is_some()
                };
                let Some(at) = later.next().filter(follows_label) else { continue };
                (at, &prose[at..])
            }
            None => continue,
        };
        let Some(id) = WrittenId::read(rest) else { continue };
        let is_set_off = block.kind == BlockKind::Heading
            || block.checkbox().is_some()
            || file.bold_from(block.text.start + start).is_some();
        let at = block.text.start + start;
        if !opens_definition(&rest[id.whole.len()..], is_set_off) || file.link_at(at).is_some() {
            continue;
        }
        let table_header = match block.kind {
            BlockKind::Row { header } => {
                // A table from a word processor may have no row of titles.
                let is_like_next = file.blocks.get(header + 1).is_some_and(|next| {
                    WrittenId::read(file.prose(next)).is_some_and(|it| it.family() == id.family())
                });
                if header == index && !is_like_next {
                    continue;
                }
                file.text(&file.blocks[header])
            }
            _ => "",
        };
        let layout = Layout {
            kind: discriminant(&block.kind),
            has_checkbox: block.checkbox().is_some(),
            table_header,
        };
        let lines = file.is_wrapped_at(block, at).then_some(at..block.text.end);
        let mut in_block = vec![Candidate { id, block: index, start, lines, layout }];
        if block.kind == BlockKind::Paragraph {
            let mut from = at;
            for line in file.lines(block).filter(|line| line.start > at) {
                let words = &file.all_prose()[line.start..block.text.end];
                let next = WrittenId::read(words).filter(|next| next.family() == id.family());
                let is_bold = file.bold_from(line.start).is_some();
                if let Some(id) =
                    next.filter(|id| is_bold || words[id.whole.len()..].starts_with(':'))
                {
                    if let Some(last) = in_block.last_mut() {
                        last.lines = Some(from..line.start);
                    }
                    from = line.start;
                    let lines = Some(from..block.text.end);
                    in_block.push(Candidate { id, block: index, start, lines, layout });
                }
            }
        }
        found.append(&mut in_block);
    }
    found
}

/// Whether what follows an ID makes it the name of a statement, not the subject of a sentence.
fn opens_definition(after: &str, is_set_off: bool) -> bool {
    let next = after.trim_start_matches(' ');
    let joined = next.trim_start_matches([',', '/', '-', '–', '~', '→', '&', '+', '.', '…', ' ']);
    let joined = joined.strip_prefix("and ").unwrap_or(joined);
    let is_list = joined.len() < next.len() && WrittenId::read(joined).is_some()
        || after.starts_with(['-', '–', '/'])
            && !after[..].trim_start_matches(['-', '–', '/']).starts_with(' ');
    if is_list || after.starts_with('\'') {
        return false;
    }
    is_set_off
        || next.starts_with([':', '\t', '—', '–', ']', ')'])
        || next.starts_with("- ")
        || after.starts_with(". ")
        || after.is_empty()
        || after.starts_with(" [")
        || next.starts_with('(')
            && next.split_once(')').is_some_and(|(_, rest)| rest.starts_with(':'))
}
