//! Finds where written IDs are defined, and tells that from where they are only listed again.

use std::mem::{Discriminant, discriminant};

use foldhash::{HashMap, HashSet};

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
#[derive(Clone, Copy, PartialEq, Eq)]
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
        let mut homes: HashMap<String, usize> = HashMap::default();
        for item in &self.items {
            if let Some(key) = item.key.as_ref().filter(|key| !homes.contains_key(key.family())) {
                homes.insert(key.family().to_owned(), item.document);
            }
        }
        let mut firsts: HashMap<ItemKey, FirstDefinition<'a>> = HashMap::default();
        let taken: HashSet<ItemKey> =
            self.items.iter().filter_map(|item| item.key.clone()).collect();
        for document in documents {
            let file = &self.documents[document];
            let mut found = candidates(file);
            found.retain(|c| {
                self.opened_by(document, c.block).is_none() && !taken.contains(&c.id.key())
            });
            found.retain(|c| !self.families.is_foreign(c.id.family()));
            let mut sizes: HashMap<&str, usize> = HashMap::default();
            for candidate in &found {
                *sizes.entry(candidate.id.family()).or_default() += 1;
            }
            // One `S3` or `H2` that opens a line is a word, not a family.
            found.retain(|c| {
                sizes[c.id.family()] > 1 || c.id.prefix.len() > 2 || c.id.number.len() > 2
            });
            let restates = |c: &Candidate<'_>| is_in_restating_section(file, c.block);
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
                && !is_in_restating_section(file, block)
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
        let declared = self.families.own.get(group[0].id.family()).copied();
        let kind = declared.unwrap_or_else(|| kind_of(file, &group[0]));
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

fn is_in_restating_section(file: &Document, block: usize) -> bool {
    let restating = words::list(List::Restating);
    let mut over = file.headings_over(&file.blocks[block]).filter(|heading| heading.level > 1);
    over.any(|h| WrittenId::read(&h.title).is_none() && restating.occurs_in(&text::lower(&h.title)))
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
        let Some(id) = WrittenId::read(rest) else { continue };
        let is_set_off = block.kind == BlockKind::Heading
            || block.checkbox().is_some()
            || file.bold_from(block.text.start + start).is_some();
        let at = block.text.start + start;
        if !opens_definition(&rest[id.whole.len()..], is_set_off) || file.link_at(at).is_some() {
            continue;
        }
        let table_header = match block.kind {
            BlockKind::Row { header } if header == index => continue,
            BlockKind::Row { header } => file.text(&file.blocks[header]),
            _ => "",
        };
        let layout = Layout {
            kind: discriminant(&block.kind),
            has_checkbox: block.checkbox().is_some(),
            table_header,
        };
        let mut in_block = vec![Candidate { id, block: index, start, lines: None, layout }];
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

fn kind_of(file: &Document, candidate: &Candidate<'_>) -> ItemKind {
    let block = &file.blocks[candidate.block];
    let is_under = |list| {
        let mut over = file.headings_over(block);
        over.any(|heading| words::list(list).occurs_in(&text::lower(&heading.title)))
    };
    match candidate.id.family().split(['-', '_']).next().unwrap_or_default() {
        "FR" | "NFR" | "REQ" | "RF" | "RNF" | "BR" | "SR" | "UR" => ItemKind::Requirement,
        "AC" => ItemKind::Criterion,
        "SC" => ItemKind::Outcome,
        "US" | "HU" => ItemKind::Story,
        "TASK" => ItemKind::Task,
        "T" if block.checkbox().is_some() || is_under(List::Task) => ItemKind::Task,
        "CHK" => ItemKind::Other,
        _ if is_under(List::Criteria) => ItemKind::Criterion,
        _ if is_under(List::Requirement) => ItemKind::Requirement,
        _ => ItemKind::Other,
    }
}
