//! The phases of a roadmap.

use crate::spec::ItemKind;
use crate::spec::index::{Index, ItemKey, WrittenId};
use crate::syntax::{Document, Heading, TextRange};
use crate::text::{self, path};

/// The number of a phase or a plan, part by part, so that `02.1` is `2.1`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Number(Vec<u32>);

impl Number {
    /// The number that `text` starts with.
    pub(super) fn read(text: &str) -> Option<Self> {
        let parts = text::dotted_number(text)?.split('.').map(|part| part.parse().ok());
        parts.collect::<Option<_>>().map(Self)
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("."))
    }
}

/// The number in `phases/02-holds`, or in `phases/ABC-02-holds`.
pub(super) fn number_of_folder(folder: &str) -> Option<Number> {
    let name = path::name(folder)
        .trim_start_matches(|c: char| c.is_ascii_uppercase())
        .trim_start_matches('-');
    Number::read(name).filter(|_| path::parent(folder).ends_with("phases"))
}

/// Each phase's heading. A checklist or a table may name a phase too, but does not define it.
pub(super) fn phases(file: &Document) -> impl Iterator<Item = (Number, &Heading)> {
    file.headings().iter().filter_map(|heading| {
        let title = heading.title.trim_start_matches(|c: char| !c.is_alphabetic());
        let rest = text::after_words(title, "phase")?.trim_start();
        let after = rest[text::dotted_number(rest)?.len()..].trim_start();
        let is_set_off = after.is_empty() || after.starts_with([':', '-', '–', '—', '(']);
        Some((Number::read(rest).filter(|_| is_set_off)?, heading))
    })
}

pub(super) fn section<'a>(file: &'a Document, number: &Number) -> Option<&'a Heading> {
    phases(file).find(|(own, _)| own == number).map(|(_, heading)| heading)
}

/// What follows a label such as `**Depends on**:` in a phase, to the end of its line.
pub(super) fn field(file: &Document, phase: &Heading, label: &str) -> Option<TextRange> {
    let mut lines = file.blocks[phase.blocks.clone()].iter().flat_map(|block| file.lines(block));
    lines.find_map(|line| {
        let rest = text::after_words(&file.all_text()[line.clone()], label)?
            .trim_start()
            .strip_prefix(':')?;
        Some(line.end - rest.trim_start().len()..line.end)
    })
}

/// The IDs in some text, with those between the ends of a range.
pub(super) fn ids_in(text: &str) -> Vec<ItemKey> {
    const LONGEST_RANGE: u32 = 50;
    let mut keys = Vec::new();
    let mut done = 0;
    for (at, _) in text.match_indices(|c: char| c.is_ascii_uppercase()) {
        let Some(id) =
            WrittenId::read(&text[at..]).filter(|_| at >= done && text::is_whole(text, at..at))
        else {
            continue;
        };
        done = at + id.whole.len();
        keys.push(id.key());
        let marks = ["..", "–", "-", " through ", " to ", " - "];
        let rest =
            marks.iter().find_map(|mark| text[done..].strip_prefix(mark)).unwrap_or_default();
        let rest = rest.strip_prefix(id.prefix).unwrap_or(rest);
        if let (Ok(low), Ok(high)) =
            (id.number.parse::<u32>(), rest[..text::digits(rest)].parse::<u32>())
            && high.saturating_sub(low) <= LONGEST_RANGE
        {
            keys.extend(
                (low..=high).map(|number| ItemKey::numbered(id.family(), &number.to_string())),
            );
        }
    }
    keys
}

/// Success criteria have no IDs, so each is known by its phase and its position.
pub(super) fn read(index: &mut Index<'_>, document: usize) {
    let file = &index.documents[document];
    for (number, phase) in phases(file) {
        let opens = |line: TextRange| file.lower()[line].starts_with("success criteria");
        let Some(label) = phase.blocks.clone().find(|&at| file.lines(&file.blocks[at]).any(opens))
        else {
            continue;
        };
        let listed = file.blocks[label + 1..phase.blocks.end]
            .iter()
            .take_while(|it| it.is_item() || it.parent.is_some());
        for (position, block) in (1..).zip(listed.filter(|block| block.parent.is_none())) {
            // Markdown takes the field on the line after the list for part of its last item.
            let is_field = |line: &TextRange| {
                file.bold_from(line.start).is_some_and(|end| {
                    file.all_text()[end - 1..].starts_with(':')
                        || file.all_text()[end..].starts_with(':')
                })
            };
            let field = file.lines(block).skip(1).find(is_field);
            let text = block.text.start..field.as_ref().map_or(block.text.end, |line| line.start);
            let item = index.add_text(ItemKind::Criterion, document, text);
            index.items[item].id = Some(format!("P{number}/SC{position}"));
            if field.is_some() {
                break;
            }
        }
    }
}
